-- A voter is one source, built on one configuration. An answer is what became of one plan there.
local core = require "opencl.core"
local configurations = require "cldrive.internal.vote.configurations"
local engine = require "cldrive.internal.engine"
local jobs = require "cldrive.internal.jobs.job"
local merge = require("cldrive.internal.options").merge
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"

local voters = {}

---@alias cldrive.Vote
---| "agrees"
---| "differs" # Its results are not those of some others, but it is not accused.
---| "abstains" # It cannot run the kernel, or it was not asked.
---| "wrong_result"
---| "build_failure"
---| "compiler_crash"
---| "runtime_crash"
---| "timeout"

---@class cldrive.Answer
---@field voter cldrive.Voter
---@field vote cldrive.Vote At first this is "agrees" for any run that passed.
---@field record? cldrive.Record Nil if the voter was not asked.
---@field seconds? number What the build and the run took.
---@field mismatches? cldrive.Mismatch[] Where its results are not the majority's.

---@class cldrive.Voter
---@field configuration cldrive.Configuration
---@field settings cldrive.RunOptions
---@field job cldrive.Job
local Voter = {}
Voter.__index = Voter

-- With these errors a device says that a launch is beyond its limits. The last is a bug of our own.
local LIMIT_ERRORS = { "INVALID_", "NOT_SUPPORTED", "ALLOCATION_FAILURE", "internal error in cldrive" }

local function is_limit_error(message)
  for _, text in ipairs(LIMIT_ERRORS) do
    if message:find(text, 1, true) then return true end
  end
  return false
end

---@param record cldrive.Record
---@param is_simulator boolean
---@return cldrive.Vote
local function vote_of(record, is_simulator)
  local outcome = record.outcome
  if outcome == "PASS" then return "agrees" end
  if outcome == "TIMEOUT" then return "timeout" end
  if outcome == "CRASH" then return record.stage == "build" and "compiler_crash" or "runtime_crash" end
  if outcome == "OUT_OF_BOUNDS" or outcome == "BARRIER_DIVERGENCE" then return "runtime_crash" end
  if outcome == "PROGRAM_COMPILATION_FAILURE" and record.refused_by ~= "cldrive" then return "build_failure" end
  if outcome == "CL_ERROR" and not is_simulator and not is_limit_error(record.message) then return "runtime_crash" end
  return "abstains"
end

---The kernel with this name, if the source has built and defines it on this device.
---@param name string?
---@return cldrive.Kernel?
function Voter:kernel(name)
  local built = self.job.built
  if built.failure then return nil end
  for _, kernel in ipairs(built.kernels) do
    if kernel.name == name then return kernel end
  end
  return nil
end

---@return boolean
function Voter:is_simulator() return (self.job.built.device or {}).simulator == true end

---Whether a kernel's fault is contained here, so that it may run before it has been checked.
---@return boolean
function Voter:is_contained() return self:is_simulator() or (self.job.built.device or {}).type == "cpu" end

---Returns a plan with this voter's source and build options.
---@param plan cldrive.Plan
---@return cldrive.Plan
function Voter:own_plan(plan)
  local origin = self.job.unbuilt.origin
  local own = merge(plan, origin)
  own.file, own.source = origin.file, origin.source
  return own
end

---@param record cldrive.Record
---@param seconds? number
---@return cldrive.Answer
function Voter:answer(record, seconds)
  return { voter = self, vote = vote_of(record, self:is_simulator()), record = record, seconds = seconds }
end

---The answer of a voter whose build has failed.
---@param name string?
---@param plan cldrive.Plan? It goes into the record, so that a replay on another device has the same launch.
---@return cldrive.Answer
function Voter:failed_answer(name, plan)
  local built = self.job.built
  local record = records.of_failure(built, name, self.settings, built.failure)
  if plan then record.plan = self:own_plan(plan) end
  return self:answer(record)
end

---Runs a plan. A timeout that an earlier kernel may have caused is tried again, unless a shorter limit is given.
---@param plan cldrive.Plan
---@param limit? number Seconds, in place of the timeout.
---@return cldrive.Answer
function Voter:run(plan, limit)
  if self.job.built.failure then return self:failed_answer(plan.kernel, plan) end

  local settings = merge(self.settings, { timeout = limit })
  local function execute(built) return engine.execute(built, self:own_plan(plan), settings) end

  local started = core.clock()
  local run = limit and self.job.run_once or self.job.run
  local record = run(self.job, plan.kernel, settings, execute)
  record.options.timeout = self.settings.timeout
  -- The overrun may be the driver's, so the advice to enlarge the buffer is dropped.
  if record.outcome == "OUT_OF_BOUNDS" then record.message = record.message:gsub("; try %-%-.*", "") end
  return self:answer(record, core.clock() - started + self.job.built.seconds)
end

---Builds another text, or the same with other settings, on this voter's device.
---@param changes { text?: string, options?: string } They replace the unit's. The text has its includes written in.
---@param settings? table More settings, such as `check_bounds`.
---@return cldrive.Program
function Voter:build_variant(changes, settings)
  local unbuilt = self.job.unbuilt
  local unit = merge(unbuilt.unit, { text = changes.text, options = changes.options })
  return programs.build(merge(unbuilt, { unit = unit }), self.job.session, merge(self.settings, settings or {}))
end

---Builds a source on one configuration.
---@param session cldrive.Session
---@param configuration cldrive.Configuration
---@param settings table With `file` or `source`.
---@return cldrive.Voter
function voters.create(session, configuration, settings)
  local own_settings = configurations.settings(configuration, settings)
  local job = jobs.start(session:for_driver(configuration.driver), programs.read(own_settings), own_settings)
  return setmetatable({ configuration = configuration, settings = own_settings, job = job }, Voter)
end

---Frees the outputs of some answers.
---@param answers cldrive.Answer[]
function voters.release(answers)
  for _, answer in ipairs(answers) do
    for _, arg in ipairs(answer.record and answer.record.args or {}) do
      if arg.digest and arg.values then arg.values:release() end
      arg.values = nil
    end
  end
end

return voters
