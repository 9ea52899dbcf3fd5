-- Searching a kernel's macros and local sizes for the fastest variant whose results are right.
local core = require "opencl.core"
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local file = require "cldrive.internal.tune.file"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local job = require "cldrive.internal.jobs.job"
local merge = require("cldrive.internal.options").merge
local journal = require "cldrive.internal.jobs.journal"
local leaders = require "cldrive.internal.tune.leaders"
local median = require "cldrive.internal.record.median"
local options = require "cldrive.internal.tune.options"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local sessions = require "cldrive.internal.engine.session"
local spaces = require "cldrive.internal.tune.space"
local twin = require "cldrive.internal.compare.paired_run"
local variant = require "cldrive.internal.tune.variant"

---@class cldrive.Variant
---@field number integer Its place among all the combinations, from 1.
---@field params table<string, integer|string>
---@field gsize? integer[] With as many numbers as the launch has dimensions.
---@field lsize? integer[]
---@field outcome cldrive.Outcome
---@field message string
---@field time_ns? integer The median, where it passed.
---@field rounds_ns? integer[] Of a leader: the median of each round in which it was timed again, in rising order.
---@field tied? boolean Of a later leader: whether it cannot be told from the first.

---@class cldrive.TuneResult
---@field format integer 1.
---@field device string
---@field parameters string[] Their names, in order.
---@field best? cldrive.Variant Nil where none passed.
---@field variants cldrive.Variant[] The leaders by time, then the others that passed, then the failures.
---@field reference? cldrive.Record Without its values. Nothing is tried where the one that you chose fails.
---@field counts table<cldrive.Outcome, integer>
---@field resumed integer How many variants had their record already.
---@field notes string[] What else the user should know.

local tune = {}

local Search = {}
Search.__index = Search

function Search:candidate(index) return variant.prepare(self.space, self.space:point(index), self.settings) end

function Search:note(format, ...) table.insert(self.result.notes, format:format(...)) end

function Search:begin(total, unit)
  self.bar = progress.create(total, unit, self.settings)
  self.bar:draw()
  return self.bar
end

function Search:step()
  self.bar.done = self.bar.done + 1
  self.bar:draw()
end

function Search:out_of_time() return core.clock() - self.started > (self.settings.time_budget or math.huge) end

---Tries the first variant and then the chosen ones, until one runs. Those that fail need no second try.
function Search:find_reference(session, first)
  for position = 0, #self.chosen do
    local index = self.chosen[position] or first
    if position > 0 and self:out_of_time() then return end
    if not self.failed[index] then
      local record, base = variant.baseline(session, self:candidate(index), false)
      if base then return base end
      self.failed[index] = record
    end
  end
end

---Returns false where the reference that the user chose has failed.
function Search:run_reference(session)
  local first = self.space:choose(1)[1] or self.chosen[1]
  local chosen = variant.reference(self.space, self.space:point(first), self.settings)
  if chosen then
    local separate = self.settings.reference ~= nil or self.settings.reference_kernel ~= nil
    self.result.reference, self.base = variant.baseline(session, chosen, separate)
  else
    self.base = self:find_reference(session, first)
    self.result.reference = self.base and self.base.record
  end
  self.trusted = chosen ~= nil
  return self.base ~= nil or not chosen
end

---A tag has digests of the variant's place, of its source and options, and two of the reference.
function Search:tag(index)
  local point, sizes = self.space:point(index), {}
  for name, size in pairs(point.sizes) do
    local ok, result = pcall(size, point.params)
    sizes[name] = ok and result or {}
  end
  local place = fingerprint.of { self.place, point.params, sizes }
  return table.concat({ place, self.content, self.judge, self.results }, "-")
end

---A verdict holds while the reference is the same launch, whose results may vary within the tolerance,
---or gives the same results.
function Search:identify(read, device)
  local settings, reference, outputs = self.settings, self.base and self.base.record or { args = {}, plan = {} }, {}
  for position, arg in ipairs(reference.args) do outputs[position] = arg.digest or "" end
  self.results = fingerprint.of(outputs)
  self.judge = fingerprint.of(merge(reference.plan, { args = false }))
  self.place = fingerprint.of { settings.file or "", settings.kernel or "", fingerprint.device(device) }
  self.content = fingerprint.of { source = fingerprint.source(read, settings, device), driver = device.driver_version,
    options = fingerprint.options(merge(settings, { save = false })),
    size = settings.size, ulp = settings.ulp, rtol = settings.rtol, atol = settings.atol }
end

---@param index integer
---@param record cldrive.Record
function Search:take(index, record)
  local dimensions = record.plan.dimensions
  local time = record.outcome == "PASS" and check.type(median(record.kernel_ns), "integer", "its time") or nil
  self.variants[index] = {
    number = index + 1, params = setmetatable(self.space:point(index).params, { __jsontype = "object" }),
    gsize = dimensions and table.move(record.gsize, 1, dimensions, 1, {}),
    lsize = dimensions and table.move(record.lsize, 1, dimensions, 1, {}),
    outcome = record.outcome, message = check.type(record.message, "string", "its message"), time_ns = time,
  }
end

function Search:open_journal()
  local places = {}
  for _, index in ipairs(self.settings.resume and self.chosen or {}) do
    places[self:tag(index):match("^%x+")] = index
  end
  return journal.open(self.settings, self.format, function(record)
    local place, content, judge, results = record.tag:match("^(%x+)%-(%x+)%-(%x+)%-(%x+)$")
    local index = places[place]
    if not index then return true end
    if content ~= self.content or (judge ~= self.judge and results ~= self.results) then return false end
    if not pcall(self.take, self, index, record) then return false end
    self.result.resumed = self.result.resumed + 1
    return true
  end)
end

function Search:add(index, record, output)
  record.tag = self:tag(index)
  job.strip(engine.save_and_profile(record, { profiling = self.settings.profiling }))
  if output then output:add(record) end
  self:take(index, record)
end

function Search:try_all()
  local output <close> = self.settings.output and self:open_journal()
  local waiting, taken = {}, 0
  for _, index in ipairs(self.chosen) do
    if self.failed[index] and not self.variants[index] then self:add(index, self.failed[index], output) end
    if self.base and not self.variants[index] then waiting[#waiting + 1] = index end
  end
  local bar <close> = self:begin(#waiting, "variants")
  pool.run(self.settings, function()
    if taken == #waiting or taken > 0 and self:out_of_time() then return nil end
    taken = taken + 1
    local index = waiting[taken]
    return function(session)
      self:add(index, variant.run(session, self:candidate(index), self.base), output)
      self:step()
      local elapsed, budget = core.clock() - bar.started, self.settings.time_budget
      if budget then bar.total = math.min(#waiting, math.ceil(bar.done * math.max(1, budget / elapsed))) end
    end
  end, function() bar:draw() end)
  if output then output:close(self.result.notes) end
end

function Search:conclude(session)
  local result = self.result
  for _, index in ipairs(self.chosen) do result.variants[#result.variants + 1] = self.variants[index] end
  leaders.settle(session, result.variants, self)
  for _, it in ipairs(result.variants) do result.counts[it.outcome] = (result.counts[it.outcome] or 0) + 1 end
  result.best = result.counts.PASS and result.variants[1]
  if result.best and self.settings.save then
    job.strip(engine.save_and_profile(variant.run(session, self:candidate(result.best.number - 1), self.base),
      { save = self.settings.save }))
  end
  if #result.variants < #self.chosen then self:note("the time was up after %d variants", #result.variants) end
  if self.base and twin.is_idle(self.base.record) then
    self:note("the reference changed no argument, so agreeing with it says little; try --fit or other inputs")
  elseif not self.trusted and (result.counts.MISMATCH or 0) > (result.counts.PASS or 0) then
    self:note("most variants disagree with the first, which may be the wrong one; choose a --reference")
  end
end

local function check_source(self, read)
  if read.failure and read.failure.outcome == "UNREADABLE" then error(read.failure.error) end
  for _, axis in ipairs(self.space.axes) do
    self.result.parameters[#self.result.parameters + 1] = axis.name
    local word = "%f[%w_]" .. axis.name .. "%f[^%w_]"
    if read.unit and not self.space.used[axis.name] and not (read.unit.text .. read.unit.options):find(word) then
      self:note("neither the source nor a size mentions %s", axis.name)
    end
  end
end

---@param given cldrive.TuneOptions
---@return cldrive.TuneResult
function tune.run(given)
  local settings = options.settle(given)
  local result = { format = 1, parameters = {}, variants = {}, counts = {}, resumed = 0, notes = {} }
  local self = setmetatable({ settings = settings, space = spaces.create(settings), result = result,
    variants = {}, failed = {}, started = core.clock() }, Search)
  self.chosen = self.space:choose(settings.budget or settings.time_budget and spaces.MAX_VARIANTS,
    settings.search == "random" and settings.seed or nil)
  if not self.chosen[1] then check.fail("value", "no variant satisfies the constraints") end
  local read = require("cldrive.internal.engine.program").read(settings)
  check_source(self, read)
  if settings.output then self.format = file.format(settings, result.parameters, result.notes) end
  local session <close> = sessions.open(settings)
  local device = session:device(settings)
  result.device = device.name

  -- A choice that fits several devices is noted once, and not for each variant.
  result.notes[#result.notes + 1] = device.note
  settings.device, settings.platform, settings.devtype = device.id, nil, nil

  if self:run_reference(session) then
    self:identify(read, device)
    self:try_all()
    self:conclude(session)
  end
  if result.reference then job.strip(result.reference) end
  return result
end

return tune
