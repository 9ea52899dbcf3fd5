-- What can become of a kernel, and which outcome each error and each finding of a worker is.
local core = require "opencl.core"

---@alias cldrive.Outcome
---| "PASS"
---| "UNREADABLE" # The source or an input file cannot be read.
---| "PROGRAM_COMPILATION_FAILURE"
---| "NO_KERNELS_IN_PROGRAM"
---| "UNSUPPORTED_ARGUMENTS" # No input can be made for a parameter.
---| "INVALID_DYNAMIC_PARAMS" # The sizes or inputs cannot work.
---| "CL_ERROR"
---| "TIMEOUT"
---| "CRASH" # An integer division that the processor traps too.
---| "OUT_OF_BOUNDS"
---| "DATA_RACE"
---| "BARRIER_DIVERGENCE"
---| "UNINITIALIZED" # The kernel used a value that it never set.
---| "NO_ARGUMENTS"
---| "NO_MUTABLE_ARGUMENTS"
---| "NO_OUTPUT"
---| "INPUT_INSENSITIVE"
---| "NONDETERMINISTIC"
---| "MISMATCH"

---How a step ended.
---@class cldrive.StepResult
---@field outcome cldrive.Outcome
---@field message string
---@field error? opencl.Error The error behind it, where there was one.
---@field refused_by? "driver"|"libclang"|"cldrive" Who refused a source that does not build.

local outcome = {}

local OF_KIND = {
  io = "UNREADABLE",
  syntax = "PROGRAM_COMPILATION_FAILURE",
  preprocess = "PROGRAM_COMPILATION_FAILURE",
  build = "PROGRAM_COMPILATION_FAILURE",
  unsupported = "UNSUPPORTED_ARGUMENTS",
  type = "INVALID_DYNAMIC_PARAMS",
  value = "INVALID_DYNAMIC_PARAMS",
  lookup = "INVALID_DYNAMIC_PARAMS",
  memory = "INVALID_DYNAMIC_PARAMS",
  timeout = "TIMEOUT",
  crash = "CRASH",
}

-- Worst first: a stray access or a divergent barrier often causes races and uninitialized values too.
local OF_FINDING = {
  { "invalid_access", "OUT_OF_BOUNDS" },
  { "barrier_divergence", "BARRIER_DIVERGENCE" },
  { "data_race", "DATA_RACE" },
  { "uninitialized", "UNINITIALIZED" },
  { "other", "CL_ERROR" },
}

---The exit statuses of the command that an outcome can lead to.
outcome.EXIT = { passed = 0, failed = 1, bad_input = 2 }

---The command's exit status for an outcome.
---@param name cldrive.Outcome
---@return integer
function outcome.status(name)
  if name == "PASS" then return outcome.EXIT.passed end
  if name == "UNREADABLE" or name == "INVALID_DYNAMIC_PARAMS" then return outcome.EXIT.bad_input end
  return outcome.EXIT.failed
end

---Whether an error says that the machine has run out of something, which could happen to any kernel.
---@param err opencl.Error
---@return boolean
local function is_shortage(err)
  if err.name == "OUT_OF_HOST_MEMORY" then return true end
  if err.kind == "memory" then return err.message:find("out of host memory", 1, true) ~= nil end
  return err.kind == "io" and err.message:find(": Too many open files", 1, true) ~= nil
end

---Raises again what is no outcome of a kernel: an interruption, trouble with the machine, a bug of ours.
---@param err any
---@param instead? table<opencl.ErrorKind, cldrive.Outcome> What some kinds mean at this step.
---@return cldrive.StepResult
function outcome.of_error(err, instead)
  if not core.is_error(err) or err.kind == "interrupted" or err.no_device then error(err, 0) end
  if err.name == "COMPILER_NOT_AVAILABLE" or is_shortage(err) then error(err, 0) end
  local name = instead and instead[err.kind] or OF_KIND[err.kind] or "CL_ERROR"
  return { outcome = name, message = err.message, error = err }
end

---@param doing string Such as "kernel blur".
---@param timeout number
---@return opencl.Error
function outcome.timeout(doing, timeout)
  local message = ("%s timed out after %s s"):format(doing, core.format_number(timeout))
  return core.make_error { kind = "timeout", message = message, timeout = timeout }
end

---@param overrun opencl.Overrun
---@param plan cldrive.Plan
---@param fitted? boolean
---@return string
local function overrun_message(overrun, plan, fitted)
  local recipe, fixes = plan.args[overrun.argument], { not fitted and "--fit" or nil }
  if overrun.lowest >= 0 and recipe.kind == "buffer" and recipe.generator then
    local count = math.max(overrun.count, 1)
    while count <= overrun.highest do count = count * 2 end
    fixes[#fixes + 1] = ("--arg %s=%s:%d"):format(recipe.name, overrun.write and "zeros" or recipe.generator, count)
  end
  -- The default global size does not follow -s, which is the first slip of most new users.
  local chosen = fitted or plan.fixed and (plan.fixed.gsize or plan.fixed.lsize)
  local items = plan.gsize[1]
  if not chosen and overrun.lowest >= 0 and overrun.count < items and overrun.highest >= items - 1 then
    fixes[#fixes + 1] = "-g " .. overrun.count
  end
  return overrun.message .. (fixes[1] and "; try " .. table.concat(fixes, " or ") or "")
end

---@param findings opencl.Finding[]?
---@param settings cldrive.RunOptions
---@return cldrive.StepResult?
local function of_findings(findings, settings)
  for _, row in ipairs(OF_FINDING) do
    local ignored = row[1] == "invalid_access" and settings.guard == false and not settings.sanitize
    for _, finding in ipairs(not ignored and findings or {}) do
      if finding.kind == row[1] then return { outcome = row[2], message = finding.message } end
    end
  end
end

---Judges a worker's reply to a run.
---@param reply opencl.WorkerReply
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@return cldrive.StepResult
function outcome.of_reply(reply, plan, settings)
  -- An overrun has the fix, and a finding has the source line, which is what `sanitize` is for.
  local found, overrun = of_findings(reply.findings, settings), reply.overruns and reply.overruns[1]
  if overrun and not (found and settings.sanitize) then
    return { outcome = "OUT_OF_BOUNDS", message = overrun_message(overrun, plan, settings.fit) }
  elseif reply.division_by_zero then
    return { outcome = "CRASH", message = ("kernel %s divided an integer by zero"):format(plan.kernel) }
  elseif reply.division_overflow then
    local message = "kernel %s divided the smallest integer of its type by -1, and the quotient overflows"
    return { outcome = "CRASH", message = message:format(plan.kernel) }
  end
  if found then return found end
  return reply.error and outcome.of_error(reply.error) or { outcome = "PASS", message = "" }
end

return outcome
