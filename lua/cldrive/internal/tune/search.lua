-- What a search of a kernel and a search with `measure` share: the space, the variants' results, and the output file.
local core = require "opencl.core"
local check = require "opencl.check"
local file = require "cldrive.internal.tune.file"
local importance = require "cldrive.internal.tune.importance"
local input_files = require "cldrive.internal.tune.input_files"
local journal = require "cldrive.internal.jobs.journal"
local leaders = require "cldrive.internal.tune.leaders"
local median = require "cldrive.internal.record.median"
local metrics = require "cldrive.internal.tune.metrics"
local progress = require "cldrive.internal.jobs.progress"
local schedules = require "cldrive.internal.tune.schedule"
local spaces = require "cldrive.internal.tune.space"
local tags = require "cldrive.internal.tune.tags"

local search = {}

---@class cldrive.Record
---@field params? table<string, cldrive.ParameterValue> In a search: the variant's parameters.
---@field metrics? table<string, number> In a search: the metrics, if it was timed.

---A variant is identified here by its index in the space, which counts from 0.
---@class cldrive.Search
---@field settings table The resolved options.
---@field space cldrive.Space
---@field schedule cldrive.Schedule
---@field metrics cldrive.Metrics
---@field constants_of fun(index: integer): table<string, number> What a metric may use besides the parameters.
---@field result cldrive.TuneResult
---@field indices integer[] The variants that have a result, from now or from before resuming.
---@field variants table<integer, cldrive.Variant> Their entries in the result, by index.
---@field times table<integer, integer> By index: the time of each that ran to its end, even if it was wrong.
---@field revisions table<integer, cldrive.Revision> By index: the records whose outcome has changed.
---@field tags cldrive.Tags
---@field format? cldrive.TuneFormat
---@field output? cldrive.Journal
---@field input_files? cldrive.InputFiles
local Search = {}
Search.__index = Search

function Search:note(format, ...) table.insert(self.result.notes, format:format(...)) end

---@param index integer
---@param ns integer?
---@return table<string, number>?
function Search:metrics_of(index, ns)
  if not ns or #self.metrics.names == 0 then return nil end
  return self.metrics:compute(self.space:point(index).params, self.constants_of(index), ns)
end

---Makes a variant's entry in the result from its record. Raises if a record from the resumed file is malformed.
---@param index integer
---@param record cldrive.Record
function Search:set_variant(index, record)
  local entry = {
    number = index + 1,
    params = setmetatable(self.space:point(index).params, { __jsontype = "object" }),
    outcome = record.outcome,
    message = check.type(record.message, "string", "its message"),
  }
  local time = check.type(median(record.kernel_ns), record.outcome == "PASS" and "integer" or "integer?", "its time")
  if record.outcome == "PASS" then entry.time_ns = time end

  local dimensions = record.plan.dimensions
  if dimensions then
    entry.gsize = table.move(record.gsize, 1, dimensions, 1, {})
    entry.lsize = record.lsize and record.lsize[1] and table.move(record.lsize, 1, dimensions, 1, {})
  end

  self.variants[index], self.times[index] = entry, time
  table.insert(self.indices, index)
end

---Takes the record of a variant that has just run.
---@param index integer
---@param record cldrive.Record
---@param group string? See tags.lua.
function Search:add_record(index, record, group)
  if self.output then
    record.tag = self.tags:format(index, group)
    record.metrics = self:metrics_of(index, median(record.kernel_ns))
    if self.input_files then self.input_files:shorten(record) end
    self.output:add(record)
  end
  self:set_variant(index, record)
end

---Changes a variant's outcome, in the result now and in the output file at the end.
---@param index integer
---@param revision cldrive.Revision
function Search:revise(index, revision)
  local entry = self.variants[index]
  entry.outcome, entry.message = revision.outcome, revision.message
  entry.time_ns = revision.outcome == "PASS" and self.times[index] or nil
  entry.rounds_ns = nil
  self.revisions[index] = revision
end

---@class cldrive.ResumeHooks
---@field is_outdated? fun(record: table): boolean Whether a record is of no use, although its tag is current.
---@field on_record? fun(index: integer, record: table, group: string?) Gets each record that is used.

---Handles a record of the resumed file, and returns whether it should stay in that file.
---@param record table
---@param hooks cldrive.ResumeHooks
---@return boolean
function Search:add_earlier_record(record, hooks)
  local function is_wanted(index) return not self.variants[index] and self.schedule:includes(index) end
  local index, is_current, group = self.tags:read(record, is_wanted)
  if not index then return true end
  if not is_current then return false end

  local well_formed, is_used = pcall(function()
    if hooks.is_outdated and hooks.is_outdated(record) then return false end
    self:set_variant(index, record)
    return true
  end)
  if not well_formed then check.raise_if_interrupted(is_used) end
  if not (well_formed and is_used) then return false end

  if hooks.on_record then hooks.on_record(index, record, group) end
  self.result.resumed = self.result.resumed + 1
  return true
end

---Creates the output file, or takes the results from the one that is resumed.
---@param digests cldrive.TagDigests
---@param hooks? cldrive.ResumeHooks
function Search:open_output(digests, hooks)
  if not self.format then return end

  self.tags = tags.create(self.space, digests)
  local function keep(record) return self:add_earlier_record(record, hooks or {}) end
  self.output = journal.open(self.settings, self.format, keep)
  if self.format.has_plans then self.input_files = input_files.beside(self.output.path) end
end

---Returns a line of the output file with its variant's final outcome and the present metrics.
---@param line string
---@return string
function Search:revise_line(line)
  local record = self.format.decode(line)
  if not record then return line end
  local index, is_current = self.tags:read(record, function(index) return self.variants[index] end)
  if not index or not is_current then return line end

  local revision = self.revisions[index]
  if not revision and #self.metrics.names == 0 then return line end
  return self.format.revise(line, revision, self:metrics_of(index, self.times[index]))
end

function Search:close_output()
  if not self.output then return end

  local has_stale_metrics = self.result.resumed > 0 and #self.metrics.names > 0
  if next(self.revisions) or has_stale_metrics then
    local info = core.file_info(self.output.path)
    if info and info.kind == "file" then
      self.output:rewrite(function(line) return self:revise_line(line) end)
    else
      self:note("%s is no regular file, so some records in it have an outcome that has changed since", self.output.path)
    end
  end
  self.output:close(self.result.notes)
end

function Search:__close() local _ <close> = self.output end

---Returns a progress bar for the variants that remain.
---@return cldrive.Progress
function Search:create_bar()
  local bar = progress.create(math.max(0, self.schedule.remaining), "variants", self.settings)
  bar:draw()
  return bar
end

---Counts one variant as done. With a time budget, the bar's total becomes the number that will probably fit in it.
---@param bar cldrive.Progress
function Search:advance(bar)
  bar.done = bar.done + 1
  bar:draw()

  local budget = self.settings.time_budget
  if budget then
    local elapsed = math.max(core.clock() - bar.started, 1e-9)
    local limit = self.schedule.started + self.schedule.remaining
    bar.total = math.ceil(math.min(limit, bar.done * math.max(1, budget / elapsed)))
  end
end

---Finds the best variant, and completes the result and the output file.
---@param trials cldrive.LeaderTrials
function Search:finish(trials)
  local result = self.result
  for position, index in ipairs(self.indices) do result.variants[position] = self.variants[index] end
  leaders.rank(result.variants, self.settings, trials)

  local passed = {}
  for _, entry in ipairs(result.variants) do
    result.counts[entry.outcome] = (result.counts[entry.outcome] or 0) + 1
    entry.metrics = self:metrics_of(entry.number - 1, entry.time_ns)
    if entry.outcome == "PASS" then table.insert(passed, entry) end
  end
  result.best = passed[1]
  result.importance = importance.compute(self.space, passed)

  if self.metrics.failure then self:note("a metric is nan for some variants: %s", self.metrics.failure) end
  if self.schedule.timed_out then self:note("the time was up after %d variants", #result.variants) end
  self:close_output()
end

---@param settings cldrive.TuneOptions
---@return cldrive.Search
function search.create(settings)
  local space = spaces.create(settings)
  local self = setmetatable({ settings = settings, space = space,
    metrics = metrics.create(settings.metrics --[[@as table?]]),
    schedule = schedules.create(space, settings), indices = {}, variants = {}, times = {}, revisions = {} }, Search)
  self.constants_of = function() return space.constants end

  local result = { format = 1, parameters = {}, metrics = self.metrics.names, variants = {}, importance = {},
    counts = setmetatable({}, { __jsontype = "object" }), resumed = 0, notes = {} }
  for position, axis in ipairs(space.axes) do result.parameters[position] = axis.name end
  self.result = result

  if settings.output then self.format = file.format(settings, space.axes, self.metrics.names, result.notes) end
  return self
end

return search
