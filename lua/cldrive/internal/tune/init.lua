-- `cldrive tune`: searches a kernel's macros and local sizes for the fastest variant whose results are right.
--
-- A search has three steps. It runs the reference; then it runs the variants on the pool of workers, and checks each
-- against the reference; and last it times the fastest ones again (see leaders.lua).
local core = require "opencl.core"
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local file = require "cldrive.internal.tune.file"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local jobs = require "cldrive.internal.jobs.job"
local journal = require "cldrive.internal.jobs.journal"
local leaders = require "cldrive.internal.tune.leaders"
local median = require "cldrive.internal.record.median"
local merge = require("cldrive.internal.options").merge
local options = require "cldrive.internal.tune.options"
local paired_run = require "cldrive.internal.compare.paired_run"
local pool = require "cldrive.internal.jobs.pool"
local programs = require "cldrive.internal.engine.program"
local progress = require "cldrive.internal.jobs.progress"
local sessions = require "cldrive.internal.engine.session"
local spaces = require "cldrive.internal.tune.space"
local variant = require "cldrive.internal.tune.variant"

---@class cldrive.Variant
---@field number integer Its position among all the combinations, from 1.
---@field params table<string, integer|string>
---@field gsize? integer[] With as many numbers as the launch has dimensions.
---@field lsize? integer[]
---@field outcome cldrive.Outcome
---@field message string
---@field time_ns? integer The median time, if it passed.
---@field rounds_ns? integer[] For a leader, which is timed again: the median of each round, in rising order.
---@field tied? boolean For each leader but the best: true if its time is too close to the best's to tell them apart.

---@class cldrive.TuneResult
---@field format integer 1.
---@field device string
---@field parameters string[] Their names, in order.
---@field best? cldrive.Variant Nil if none passed.
---@field variants cldrive.Variant[] The leaders by time, then the others that passed, then the failures.
---@field reference? cldrive.Record Without its values. If a reference that you chose fails, no variant is tried.
---@field counts table<cldrive.Outcome, integer>
---@field resumed integer How many variants had a valid record in the resumed file.
---@field notes string[] What else the user should know.

local tune = {}

---A variant is identified here by its index in the space, which counts from 0.
---@class cldrive.Search
---@field settings table The resolved options.
---@field space cldrive.Space
---@field result cldrive.TuneResult
---@field started number The clock's time when the search began.
---@field indices integer[] The variants to try, in order.
---@field variants table<integer, cldrive.Variant> By index: those that have run, now or before resuming.
---@field early_failures table<integer, cldrive.Record> By index: those that failed when tried as the reference.
---@field baseline? cldrive.Baseline The reference, once it has passed.
---@field user_chose_reference? boolean
---@field digests { kernel: string, content: string, reference_plan: string, reference_outputs: string } For tags.
---@field format cldrive.LineFormat The format of the output file, if there is one.
local Search = {}
Search.__index = Search

function Search:candidate(index) return variant.prepare(self.space, self.space:point(index), self.settings) end

function Search:note(format, ...) table.insert(self.result.notes, format:format(...)) end

function Search:out_of_time()
  local budget = self.settings.time_budget
  return budget ~= nil and core.clock() - self.started > budget
end

---Runs a variant as the reference, and returns its baseline if it passes. A failure is kept as the variant's result.
function Search:try_as_reference(session, index)
  if self.early_failures[index] then return nil end

  local record, baseline = variant.run_as_reference(session, self:candidate(index), false)
  if not baseline then self.early_failures[index] = record end
  return baseline
end

---Returns the baseline of the first variant that passes. The first of the whole space is tried before the search's own
---variants, so that the reference does not depend on the seed or the budget.
function Search:find_reference(session, first_index)
  local baseline = self:try_as_reference(session, first_index)
  for _, index in ipairs(self.indices) do
    if baseline or self:out_of_time() then break end
    baseline = self:try_as_reference(session, index)
  end
  return baseline
end

---Runs the reference, and sets `baseline` if it passes.
function Search:run_reference(session)
  local first_index = self.space:choose(1)[1] or self.indices[1]
  local users_choice = variant.prepare_reference(self.space, self.space:point(first_index), self.settings)
  self.user_chose_reference = users_choice ~= nil

  if users_choice then
    local is_other_kernel = self.settings.reference ~= nil or self.settings.reference_kernel ~= nil
    self.result.reference, self.baseline = variant.run_as_reference(session, users_choice, is_other_kernel)
  else
    self.baseline = self:find_reference(session, first_index)
    self.result.reference = self.baseline and self.baseline.record
  end
end

-- Each record has a tag of four digests, by which `--resume` recognizes it:
--
--   VARIANT-CONTENT-REFERENCE_PLAN-REFERENCE_OUTPUTS
--
-- VARIANT says which variant it is, of which kernel and on which device. CONTENT covers the source and the options.
-- The last two describe the reference that the variant was checked against.

---Computes the digests that are the same for all the variants.
function Search:compute_digests(program, device)
  local settings = self.settings
  local reference = self.baseline and self.baseline.record or { args = {}, plan = {} }
  local output_digests = {}
  for position, arg in ipairs(reference.args) do output_digests[position] = arg.digest or "" end

  self.digests = {
    kernel = fingerprint.of { settings.file or "", settings.kernel or "", fingerprint.device(device) },
    content = fingerprint.of {
      source = fingerprint.source(program, settings, device),
      driver = device.driver_version,
      options = fingerprint.options(options.rows, merge(settings, { save = false })),
      size = settings.size,
      ulp = settings.ulp,
      rtol = settings.rtol,
      atol = settings.atol,
    },
    reference_plan = fingerprint.of(merge(reference.plan, { args = false })),
    reference_outputs = fingerprint.of(output_digests),
  }
end

function Search:variant_digest(index)
  local point, sizes = self.space:point(index), {}
  for name, size_of in pairs(point.sizes) do
    -- A variant whose size is invalid gets a record too, and so needs a digest.
    local ok, size = pcall(size_of, point.params)
    if not ok then check.raise_if_interrupted(size) end
    sizes[name] = ok and size or {}
  end
  return fingerprint.of { self.digests.kernel, point.params, sizes }
end

function Search:tag(index)
  local digests = self.digests
  return table.concat(
    { self:variant_digest(index), digests.content, digests.reference_plan, digests.reference_outputs }, "-")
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
  if record.outcome == "PASS" then entry.time_ns = check.type(median(record.kernel_ns), "integer", "its time") end

  local dimensions = record.plan.dimensions
  if dimensions then
    entry.gsize = table.move(record.gsize, 1, dimensions, 1, {})
    entry.lsize = table.move(record.lsize, 1, dimensions, 1, {})
  end
  self.variants[index] = entry
end

---Handles a record of the resumed file, and returns whether it should stay in that file.
---@param record table
---@param index_by_digest table<string, integer> The variants of this search.
---@return boolean
function Search:add_earlier_record(record, index_by_digest)
  local variant_digest, content, reference_plan, reference_outputs = record.tag:match("^(%x+)%-(%x+)%-(%x+)%-(%x+)$")
  local index = index_by_digest[variant_digest]
  if not index then return true end
  if content ~= self.digests.content then return false end

  -- The reference counts as unchanged if it has the same outputs. It also does if it is the same launch, since the
  -- outputs of one launch may vary within the tolerance.
  if reference_plan ~= self.digests.reference_plan and reference_outputs ~= self.digests.reference_outputs then
    return false
  end

  local well_formed, err = pcall(self.set_variant, self, index, record)
  if not well_formed then
    check.raise_if_interrupted(err)
    return false
  end
  self.result.resumed = self.result.resumed + 1
  return true
end

---@return cldrive.Journal? journal Nil if there is no output file.
function Search:open_journal()
  if not self.settings.output then return nil end

  local index_by_digest = {}
  if self.settings.resume then
    for _, index in ipairs(self.indices) do index_by_digest[self:variant_digest(index)] = index end
  end

  local function keep(record) return self:add_earlier_record(record, index_by_digest) end
  return journal.open(self.settings, self.format, keep)
end

---@param index integer
---@param record cldrive.Record
---@param output cldrive.Journal?
function Search:add_record(index, record, output)
  record.tag = self:tag(index)
  engine.save_and_profile(record, { profiling = self.settings.profiling })
  jobs.release_outputs(record)

  if output then output:add(record) end
  self:set_variant(index, record)
end

---Counts one variant as done. With a time budget, the bar's total becomes the number that will probably fit in it.
function Search:advance_progress(bar, pending_count)
  bar.done = bar.done + 1
  bar:draw()

  local budget = self.settings.time_budget
  if budget then
    local elapsed = core.clock() - bar.started
    bar.total = math.min(pending_count, math.ceil(bar.done * math.max(1, budget / elapsed)))
  end
end

---Runs the variants that have no record yet, on the pool of workers.
function Search:run_variants()
  local output <close> = self:open_journal()

  local pending = {}
  for _, index in ipairs(self.indices) do
    if not self.variants[index] then
      if self.early_failures[index] then
        self:add_record(index, self.early_failures[index], output)
      elseif self.baseline then
        table.insert(pending, index)
      end
    end
  end

  local bar <close> = progress.create(#pending, "variants", self.settings)
  bar:draw()

  local started = 0
  local function next_task()
    if started == #pending then return nil end
    -- One variant runs even if the reference has used up the time.
    if started > 0 and self:out_of_time() then return nil end

    started = started + 1
    local index = pending[started]
    return function(session)
      local record = variant.run(session, self:candidate(index), self.baseline)
      self:add_record(index, record, output)
      self:advance_progress(bar, #pending)
    end
  end
  pool.run(self.settings, next_task, function() bar:draw() end)

  if output then output:close(self.result.notes) end
end

---Runs the best variant once more, since the search has kept no outputs.
function Search:save_best(session)
  local record = variant.run(session, self:candidate(self.result.best.number - 1), self.baseline)
  engine.save_and_profile(record, { save = self.settings.save })
  jobs.release_outputs(record)
end

function Search:add_final_notes()
  local result = self.result
  if #result.variants < #self.indices then self:note("the time was up after %d variants", #result.variants) end

  if self.baseline and paired_run.changed_nothing(self.baseline.record) then
    self:note("the reference changed no argument, so agreeing with it says little; try --fit or other inputs")
  elseif not self.user_chose_reference and (result.counts.MISMATCH or 0) > (result.counts.PASS or 0) then
    self:note("most variants disagree with the first, which may be the wrong one; choose a --reference")
  end
end

---Times the leaders again, and completes the result.
function Search:finish(session)
  local result = self.result
  for _, index in ipairs(self.indices) do
    if self.variants[index] then table.insert(result.variants, self.variants[index]) end
  end
  leaders.rank(session, result.variants, self)

  for _, entry in ipairs(result.variants) do result.counts[entry.outcome] = (result.counts[entry.outcome] or 0) + 1 end
  if result.counts.PASS then
    result.best = result.variants[1]
    if self.settings.save then self:save_best(session) end
  end
  self:add_final_notes()
end

---Warns of each parameter that nothing mentions, as its name is probably mistyped.
---@param program cldrive.Program
function Search:note_unused_parameters(program)
  if not program.unit then return end

  local text = program.unit.text .. program.unit.options
  for _, name in ipairs(self.result.parameters) do
    local whole_word = "%f[%w_]" .. name .. "%f[^%w_]"
    if not self.space.used[name] and not text:find(whole_word) then
      self:note("neither the source nor a size mentions %s", name)
    end
  end
end

---Makes all the runs use one device. A note about the choice is then given once, and not for each variant.
---@return opencl.WorkerDevice
function Search:choose_device(session)
  local settings = self.settings
  local device = session:device(settings)
  settings.device, settings.platform, settings.devtype = device.id, nil, nil

  self.result.device = device.name
  if device.note then table.insert(self.result.notes, device.note) end
  return device
end

---@param settings cldrive.TuneOptions
---@return cldrive.Search
local function create_search(settings)
  local space = spaces.create(settings)
  local result = { format = 1, parameters = {}, variants = {}, counts = {}, resumed = 0, notes = {} }
  for position, axis in ipairs(space.axes) do result.parameters[position] = axis.name end

  local self = setmetatable(
    { settings = settings, space = space, result = result, variants = {}, early_failures = {}, started = core.clock() },
    Search)

  local budget = settings.budget
  if not budget and settings.time_budget then budget = spaces.MAX_VARIANTS end
  local seed = settings.search == "random" and settings.seed or nil
  self.indices = space:choose(budget, seed)
  if #self.indices == 0 then check.fail("value", "no variant satisfies the constraints") end
  return self
end

---@param given cldrive.TuneOptions
---@return cldrive.TuneResult
function tune.run(given)
  local settings = options.resolve(given)
  local search = create_search(settings)
  local result = search.result

  local program = programs.read(settings)
  if program.failure and program.failure.outcome == "UNREADABLE" then error(program.failure.error) end
  search:note_unused_parameters(program)
  if settings.output then search.format = file.format(settings, result.parameters, result.notes) end

  local session <close> = sessions.open(settings)
  local device = search:choose_device(session)
  search:run_reference(session)

  -- If no variant passed as the reference, their failures are still recorded.
  if search.baseline or not search.user_chose_reference then
    search:compute_digests(program, device)
    search:run_variants()
    search:finish(session)
  end

  if result.reference then jobs.release_outputs(result.reference) end
  return result
end

return tune
