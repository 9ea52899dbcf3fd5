-- A search of a kernel's variants.
--
-- It runs the baseline. Then it runs the variants on the pool of workers, and groups them by their outputs. The
-- largest group, or that of the user's reference, is right. Last, it times the fastest of those again, and runs the
-- winner once with checks.
local core = require "opencl.core"
local check = require "opencl.check"
local baselines = require "cldrive.internal.tune.baseline"
local drivers = require "cldrive.internal.options.drivers"
local engine = require "cldrive.internal.engine"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local inputs = require "cldrive.internal.tune.inputs"
local jobs = require "cldrive.internal.jobs.job"
local judges = require "cldrive.internal.tune.judge"
local median = require "cldrive.internal.record.median"
local merge = require("cldrive.internal.options").merge
local options = require "cldrive.internal.tune.options"
local outputs = require "cldrive.internal.tune.outputs"
local pool = require "cldrive.internal.jobs.pool"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local sessions = require "cldrive.internal.engine.session"
local tags = require "cldrive.internal.tune.tags"
local variant = require "cldrive.internal.tune.variant"
local winners = require "cldrive.internal.tune.winner"

local kernel = {}

-- No kernel is this fast.
local SHORTEST_KERNEL_NS = 10

---@class cldrive.KernelSearch
---@field search cldrive.Search
---@field settings cldrive.TuneOptions
---@field session cldrive.Session For all that runs outside the pool.
---@field candidates cldrive.Candidates
---@field found cldrive.BaselineSearch
---@field judge? cldrive.Judge Once the baseline has passed.
---@field has_host_clock? boolean True if a record has times by the host's clock.
local KernelSearch = {}
KernelSearch.__index = KernelSearch

---Returns what stands for `verify` in a fingerprint. A function is known by its code, but not by its upvalues.
local function describe_verify(settings)
  if not outputs.are_compared(settings) then return "none" end
  if type(settings.verify) ~= "function" then return settings.verify end

  local ok, code = pcall(string.dump, settings.verify, true)
  return core.digest(ok and code or tostring(settings.verify))
end

---@param program cldrive.Program
---@param device opencl.WorkerDevice
---@return cldrive.TagDigests
function KernelSearch:digests(program, device)
  local settings = self.settings
  local baseline = self.found.baseline and self.found.baseline.record or { args = {}, plan = {} }
  local output_digests = {}
  for position, arg in ipairs(baseline.args) do output_digests[position] = arg.digest or "" end

  return {
    kernel = fingerprint.of { settings.file or "", settings.kernel or "", fingerprint.device(device), settings.driver },
    content = fingerprint.of {
      source = fingerprint.source(program, settings, device),
      driver = device.driver_version,
      driver_files = settings.driver and drivers.identity(settings.driver),
      options = fingerprint.options(options.rows, merge(settings, { save = false })),
      size = settings.size,
      ulp = settings.ulp,
      rtol = settings.rtol,
      atol = settings.atol,
      verify = describe_verify(settings),
      recorded = settings.recorded and settings.recorded.plan,
    },
    baseline_plan = fingerprint.of(merge(baseline.plan, { args = false })),
    baseline_outputs = fingerprint.of(output_digests),
  }
end

---Lets metrics use the kernel's scalar arguments, and raises for a mistake in one.
function KernelSearch:prepare_metrics()
  local search, baseline = self.search, self.found.baseline --[[@as cldrive.Baseline]]
  function search.constants_of(index)
    local computed = self.candidates.computed_args(search.space:point(index).params)
    return merge(search.space.constants, inputs.scalars(baseline, computed))
  end
  search.metrics:check(baseline.record.params, merge(search.space.constants, inputs.scalars(baseline, {})))
end

---Earlier releases took times from a false timer, and refused a variant whose argument had another type than the
---baseline's. Those records are of no use.
---@param record table
---@return boolean
local function is_outdated(record)
  if record.outcome == "INVALID_DYNAMIC_PARAMS" then return record.message:find("cannot take the input of") ~= nil end
  return (median(record.kernel_ns) or SHORTEST_KERNEL_NS) < SHORTEST_KERNEL_NS
end

---@return cldrive.ResumeHooks
function KernelSearch:resume_hooks()
  local function on_record(index, record, group)
    self.has_host_clock = self.has_host_clock or record.host_clock
    if self.judge then self.judge:restore(index, record, group) end
  end
  return { is_outdated = is_outdated, on_record = on_record }
end

---Judges the record of a variant that has just run, and adds it to the search.
---@param index integer
---@param record cldrive.Record
function KernelSearch:add_record(index, record)
  local group
  if record.outcome == "PASS" then
    group = self.judge:vote(index, record)
  elseif record.outcome == "MISMATCH" then
    group = tags.NO_GROUP
  end

  self.has_host_clock = self.has_host_clock or record.host_clock
  engine.save_and_profile(record, { profiling = self.settings.profiling })
  if not self.found.failures[index] then jobs.release_outputs(record) end
  self.search:add_record(index, record, group)
end

---Runs the variants that have no record yet, on the pool of workers.
function KernelSearch:run_variants()
  local search, schedule, judge = self.search, self.search.schedule, self.judge --[[@as cldrive.Judge]]
  schedule:start {
    workers = pool.size(self.settings),
    time_of = function(index) return judge:is_right(index) and search.times[index] or nil end,
    stored = table.move(search.indices, 1, #search.indices, 1, {}),
    failed = self.found.failed,
  }
  local bar <close> = search:create_bar()

  local function next_task()
    local index = schedule:next()
    if not index then return nil end

    return function(session)
      local record = self.found.failures[index] or variant.run(session, self.candidates:at(index), self.found.baseline)
      pool.wait_until(function() return schedule:is_turn_of(index) end)

      local leader = judge.majority.leader
      self:add_record(index, record)
      if judge.majority.leader ~= leader then schedule:teach_again() end
      schedule:finish(index)
      search:advance(bar)
    end
  end
  pool.run(self.settings, next_task, function() bar:draw() end)
end

---Runs a variant once more, outside the pool and without timing it.
---@param index integer
---@param changes? table Other settings.
---@return cldrive.Record
function KernelSearch:run_again(index, changes)
  local candidate = self.candidates:at(index)
  candidate.settings = merge(candidate.settings, changes or {})
  candidate.settings.runs, candidate.settings.check = nil, nil
  return (variant.run(self.session, candidate, self.found.baseline))
end

---Returns a function that times a leader for one round. Its outputs are compared again too, so it may still fail.
---@param index integer
---@return fun(): integer?
function KernelSearch:timer(index)
  -- The extra runs of `--check` were made in the search, and need not be repeated in each round.
  local candidate = self.candidates:at(index)
  candidate.settings.check = nil

  local job
  return function()
    local record
    record, job = variant.run(self.session, candidate, self.found.baseline, job)
    self.has_host_clock = self.has_host_clock or record.host_clock
    self.judge:check_again(record)
    jobs.release_outputs(record)
    if record.outcome == "PASS" then return median(record.kernel_ns) end

    self.search:revise(index,
      { outcome = record.outcome, message = record.message, mismatches = record.mismatches, group = tags.NO_GROUP })
    return nil
  end
end

---Adds to each variant that passed the inputs that were computed for it, with which a single run repeats it.
function KernelSearch:add_computed_inputs()
  for _, entry in ipairs(self.search.result.variants) do
    local computed = entry.outcome == "PASS" and self.candidates.computed_args(entry.params) or {}
    for key, limit in pairs(inputs.borrowed_limits(self.found.baseline, computed)) do
      computed[key] = computed[key] .. ":" .. limit
    end

    for key, text in pairs(computed) do
      entry.args = entry.args or {}
      entry.args[tostring(key)] = text
    end
  end
end

---Warns if a variant may have left a buffer only because its random integers are those of a longer input.
function KernelSearch:note_borrowed_limits()
  for _, entry in ipairs(self.search.result.variants) do
    local has_strayed = entry.outcome == "OUT_OF_BOUNDS" or entry.outcome == "CRASH"
    local computed = has_strayed and self.candidates.computed_args(entry.params) or {}
    local limits = inputs.borrowed_limits(self.found.baseline, computed)
    local key = check.keys(limits)[1]
    if key then
      return self.search:note("argument %s has random integers below %d in every variant; if they are indices into "
        .. "a shorter buffer, give a limit, as in rand:COUNT:LIMIT", key, limits[key])
    end
  end
end

---Decides which variants are right, finds the best, and completes the result.
function KernelSearch:finish()
  local search, judge = self.search, self.judge --[[@as cldrive.Judge]]
  judge:settle()

  local winner = winners.create(search, judge, function(index, changes) return self:run_again(index, changes) end)
  search:finish { timer = function(index) return self:timer(index) end, check = winner.check }
  self:add_computed_inputs()
  judge:report()
  self:note_borrowed_limits()
  winner.report()
  if self.has_host_clock then search:note("%s", records.HOST_CLOCK_NOTE) end

  local best = search.result.best
  if best and self.settings.save then
    local record = self:run_again(best.number - 1)
    engine.save_and_profile(record, { save = self.settings.save })
    jobs.release_outputs(record)
  end
end

---Warns of each parameter that nothing mentions, as its name is probably mistyped.
---@param search cldrive.Search
---@param program cldrive.Program
local function note_unused_parameters(search, program)
  if not program.unit then return end

  local text = program.unit.text .. program.unit.options
  for _, name in ipairs(search.result.parameters) do
    local whole_word = "%f[%w_]" .. name .. "%f[^%w_]"
    if not search.space.used[name] and not text:find(whole_word) then
      search:note("neither the source nor a size mentions %s", name)
    end
  end
end

---Makes all the runs use one device. A note about the choice is then given once, and not for each variant.
---@param search cldrive.Search
---@param session cldrive.Session
---@return opencl.WorkerDevice
local function choose_device(search, session)
  local settings = search.settings
  local device = session:device(settings)
  settings.device, settings.platform, settings.devtype = device.id, nil, nil

  search.result.device = device.name
  if device.note then table.insert(search.result.notes, device.note) end
  return device
end

---@param search cldrive.Search
function kernel.run(search)
  local settings, result = search.settings, search.result
  local candidates = variant.candidates(search.space, settings)
  local read_outputs = outputs.reader(settings, search.space.constants)

  local program = programs.read(settings)
  if program.failure and program.failure.outcome == "UNREADABLE" then error(program.failure.error) end
  note_unused_parameters(search, program)

  local session <close> = sessions.open(settings)
  local device = choose_device(search, session)
  local found = baselines.find(session, candidates, search.schedule, read_outputs)
  result.reference = found.record
  if found.record and not found.baseline then return end

  local self = setmetatable(
    { search = search, settings = settings, session = session, candidates = candidates, found = found }, KernelSearch)
  local judge <close> = found.baseline
    and judges.create(search, found, read_outputs, function(index) return self:run_again(index) end)
  self.judge = judge
  if judge then
    self:prepare_metrics()
    jobs.release_outputs(found.record)
  end

  search:open_output(self:digests(program, device), self:resume_hooks())
  for _, index in ipairs(found.failed) do
    if not search.variants[index] then self:add_record(index, found.failures[index]) end
  end

  if judge then
    judge:finish_restoring()
    self:run_variants()
    self:finish()
  else
    -- No variant has passed, but their failures are still the result.
    search.schedule.timed_out = search.schedule:is_out_of_time()
    search:finish {}
  end
end

return kernel
