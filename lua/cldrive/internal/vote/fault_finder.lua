-- Looks for a kernel's own faults, which must never be blamed on a driver.
--
-- Oclgrind sees the most, and is independent of the drivers that vote. Where it is missing, too slow or unable to run
-- the kernel, a checked build on one of those drivers and the compiler's warnings take its place.
local core = require "opencl.core"
local engine = require "cldrive.internal.engine"
local merge = require("cldrive.internal.options").merge
local programs = require "cldrive.internal.engine.program"
local analyses = require "cldrive.internal.vote.static_analysis"

local fault_finders = {}

-- A worker has to restart to change between sanitizing and voting, so the sanitizer has one of its own.
local SANITIZER = "oclgrind,label=sanitizer"
local MAX_SANITIZER_SECONDS = 10
fault_finders.DEFAULT_MAX_ITERATIONS = 10000000

---Why a kernel is not judged.
---@class cldrive.Exclusion
---@field reason string Such as "data_race".
---@field message string

local REASONS = { OUT_OF_BOUNDS = "out_of_bounds", DATA_RACE = "data_race", BARRIER_DIVERGENCE = "barrier_divergence",
  UNINITIALIZED = "uninitialized" }
-- The faults of a checked launch whose outcome does not say what they are.
local IS_OWN_REASON = { endless_loop = true, division_by_zero = true, signed_overflow = true,
  invalid_conversion = true, data_race = true, barrier_divergence = true }

---@class cldrive.FaultFinder
---@field session cldrive.Session
---@field voters cldrive.Voter[] Those whose build has succeeded, the most suitable for a checked build first.
---@field analysis cldrive.StaticAnalysis
---@field max_iterations integer
---@field sanitized? cldrive.Program|false The source on Oclgrind; false if that cannot build it.
---@field checked table<string, cldrive.Program> The checked builds so far.
---@field is_too_slow table<string, true> The kernels on which Oclgrind has run out of time at the first trial.
local FaultFinder = {}
FaultFinder.__index = FaultFinder

---Whether a run ended in an integer division that has no result. The worker makes such a division trap.
---@param record cldrive.Record
---@return boolean
function fault_finders.is_trapped_division(record)
  return record.outcome == "CRASH" and record.message:find(" divided ", 1, true) ~= nil
end

---The fault that a record shows, if any.
---@param record cldrive.Record
---@return cldrive.Exclusion?
local function fault_of(record)
  local finding = record.findings and record.findings[1]
  local reason = REASONS[record.outcome]
  if finding and IS_OWN_REASON[finding.kind] then reason = finding.kind end
  if fault_finders.is_trapped_division(record) then reason = "division_by_zero" end
  return reason and { reason = reason, message = record.message }
end

local function run(built, plan, settings)
  local record = engine.execute(built, plan, settings)
  for _, output in ipairs(record.args) do
    if output.digest then output.values:release() end
  end
  return record
end

local function has_kernel(built, name) return not built.failure and built.facts[name] ~= nil end

---@return cldrive.Program?
function FaultFinder:sanitized_build()
  if self.sanitized == nil then
    local first = self.voters[1]
    local ok, built = pcall(function()
      return programs.build(first.job.unbuilt, self.session:for_driver(SANITIZER),
        { sanitize = true, timeout = first.settings.timeout })
    end)
    if not ok and not (core.is_error(built) and built.no_device) then error(built, 0) end
    self.sanitized = ok and not built.failure and built
  end
  return self.sanitized or nil
end

---@return cldrive.Record?
function FaultFinder:sanitize(plan, limit)
  local built = self:sanitized_build()
  if not built or not has_kernel(built, plan.kernel) or self.is_too_slow[plan.kernel] then return nil end

  local timeout = math.min(limit or math.huge, MAX_SANITIZER_SECONDS)
  local record = run(built, plan, { sanitize = true, timeout = timeout })
  if record.outcome == "TIMEOUT" and not limit then self.is_too_slow[plan.kernel] = true end
  return record
end

---Runs a checked build on the first voter that can, and returns a record that passed or shows a fault.
---@param checks table The settings that choose the checks.
---@param voters cldrive.Voter[]
---@return cldrive.Record?
function FaultFinder:run_checked(plan, checks, voters, limit)
  local settings = merge(checks, { check_bounds = true, max_iterations = self.max_iterations })
  for _, voter in ipairs(voters) do
    local key = voter.configuration.label .. core.json_encode(checks)
    self.checked[key] = self.checked[key] or voter:build_variant({}, settings)

    local built = self.checked[key]
    if has_kernel(built, plan.kernel) then
      local record = run(built, plan, merge(voter.settings, settings, { timeout = limit and limit + built.seconds }))
      if record.outcome == "PASS" or fault_of(record) then return record end
      if record.outcome == "TIMEOUT" and limit then return nil end
    end
  end
  return nil
end

---@param kernel cldrive.Kernel
---@param warnings string[]
---@return cldrive.Exclusion?
function FaultFinder:warning(kernel, warnings)
  local warning = self.analysis:warning_about(warnings, kernel, self.voters[1].job.built.kernels)
  if not warning then return nil end
  return { reason = warning:find("uninitialized") and "uninitialized" or "undefined", message = warning }
end

---Looks for overruns, races, divergent barriers, unset variables, endless loops and divisions by zero.
---@param kernel cldrive.Kernel
---@param plan cldrive.Plan
---@param limit? number How long a run may take, in place of the timeout.
---@return cldrive.Exclusion? fault
---@return "sanitizer"|"checks"|nil method What has run the plan to its end. Nil if nothing could.
function FaultFinder:find_fault(kernel, plan, limit)
  local sanitized = self:sanitize(plan, limit)
  if sanitized and (sanitized.outcome == "PASS" or fault_of(sanitized)) then return fault_of(sanitized), "sanitizer" end

  local checked = self:run_checked(plan, { check_races = true }, self.voters, limit)
  local fault = checked and fault_of(checked) or self:warning(kernel, { "uninitialized" })
  return fault, checked and "checks"
end

---Looks for the undefined behaviour that is worth its cost only once the drivers disagree.
---@param kernel cldrive.Kernel
---@param plan cldrive.Plan
---@param method string? What `find_fault` returned.
---@param trusted cldrive.Voter[] The voters on which the checked build may run.
---@return cldrive.Exclusion?
function FaultFinder:find_undefined(kernel, plan, method, trusted)
  local warning = self:warning(kernel, analyses.UNDEFINED)
  if not warning and method ~= "sanitizer" then warning = self:warning(kernel, { "conditional-uninitialized" }) end
  if warning then return warning end

  local checked = self:run_checked(plan, { check_arithmetic = true }, trusted)
  return checked and fault_of(checked)
end

---@param session cldrive.Session
---@param voters cldrive.Voter[] At least one, each with a build that has succeeded.
---@param analysis cldrive.StaticAnalysis
---@param max_iterations? integer
---@return cldrive.FaultFinder
function fault_finders.create(session, voters, analysis, max_iterations)
  return setmetatable({ session = session, voters = voters, analysis = analysis, checked = {}, is_too_slow = {},
    max_iterations = max_iterations or fault_finders.DEFAULT_MAX_ITERATIONS }, FaultFinder)
end

return fault_finders
