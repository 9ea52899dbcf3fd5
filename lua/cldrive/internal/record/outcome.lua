-- The outcomes that a kernel can have, and the rules that map errors and a worker's findings to them.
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
---| "CRASH" # The kernel or the driver's compiler crashed, or an integer division trapped.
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
---| "FAILED" # In a search with `measure`: the function gave no time.

---How one step of a run ended: reading, building, planning, launching or checking.
---@class cldrive.StepResult
---@field outcome cldrive.Outcome
---@field message string
---@field error? opencl.Error The error behind it, where there was one.
---@field refused_by? "driver"|"libclang"|"cldrive" Who refused a source that does not build.

local outcome = {}

-- The outcome for each kind of error. Any other kind is a "CL_ERROR".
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

-- The outcome for each kind of Oclgrind's findings. The first row that has a finding decides, because an invalid access
-- or a divergent barrier often causes races and uninitialized values too.
local OF_FINDING = {
  { kind = "invalid_access", outcome = "OUT_OF_BOUNDS" },
  { kind = "barrier_divergence", outcome = "BARRIER_DIVERGENCE" },
  { kind = "data_race", outcome = "DATA_RACE" },
  { kind = "uninitialized", outcome = "UNINITIALIZED" },
  { kind = "other", outcome = "CL_ERROR" },
}

-- The outcome for each kind of fault in a checked launch.
local OF_FAULT = {
  out_of_bounds = "OUT_OF_BOUNDS",
  null_pointer = "OUT_OF_BOUNDS",
  misaligned = "OUT_OF_BOUNDS",
  division_by_zero = "CRASH",
  endless_loop = "TIMEOUT",
  barrier_divergence = "BARRIER_DIVERGENCE",
  data_race = "DATA_RACE",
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

---Turns a caught error into a kernel's outcome. An error that says nothing about the kernel is raised again: an
---interruption, trouble with the machine, or a bug in cldrive.
---@param err any
---@param overrides? table<opencl.ErrorKind, cldrive.Outcome> The kinds that have another outcome at this step.
---@return cldrive.StepResult
function outcome.of_error(err, overrides)
  if not core.is_error(err) or err.kind == "interrupted" or err.no_device then error(err, 0) end
  if err.name == "COMPILER_NOT_AVAILABLE" or is_shortage(err) then error(err, 0) end

  local name = (overrides or {})[err.kind] or OF_KIND[err.kind] or "CL_ERROR"
  return { outcome = name, message = err.message, error = err }
end

---The error for a timeout.
---@param subject string What timed out, such as "kernel blur".
---@param timeout number
---@return opencl.Error
function outcome.timeout(subject, timeout)
  local message = ("%s timed out after %s s"):format(subject, core.format_number(timeout))
  return core.make_error { kind = "timeout", message = message, timeout = timeout }
end

---An `--arg` flag that makes a generated buffer large enough for an overrun, if that can help.
---@param overrun opencl.Overrun
---@param recipe cldrive.Recipe
---@return string?
local function larger_buffer_flag(overrun, recipe)
  if overrun.lowest < 0 or recipe.kind ~= "buffer" or not recipe.generator then return nil end

  local count = math.max(overrun.count, 1)
  while count <= overrun.highest do count = count * 2 end
  return ("--arg %s=%s:%d"):format(recipe.name, overrun.write and "zeros" or recipe.generator, count)
end

---A `-g` flag for an overrun that looks like one work-item for each element of a buffer that is too short.
---New users often give `-s` alone, and do not expect the global size to keep its default.
---@param overrun opencl.Overrun
---@param plan cldrive.Plan
---@return string?
local function smaller_launch_flag(overrun, plan)
  local is_size_chosen = plan.fixed and (plan.fixed.gsize or plan.fixed.lsize)
  if is_size_chosen or overrun.lowest < 0 then return nil end

  local work_items = plan.gsize[1]
  if overrun.count >= work_items or overrun.highest < work_items - 1 then return nil end
  return "-g " .. overrun.count
end

---An overrun's message, with the flags that may avoid it.
---@param overrun opencl.Overrun
---@param plan cldrive.Plan
---@param is_fitted? boolean
---@return string
local function overrun_message(overrun, plan, is_fitted)
  local fixes = {}
  if not is_fitted then fixes[#fixes + 1] = "--fit" end
  fixes[#fixes + 1] = larger_buffer_flag(overrun, plan.args[overrun.argument])
  if not is_fitted then fixes[#fixes + 1] = smaller_launch_flag(overrun, plan) end

  if not fixes[1] then return overrun.message end
  return overrun.message .. "; try " .. table.concat(fixes, " or ")
end

---The failure for the most serious of Oclgrind's findings, if there is one.
---@param findings opencl.Finding[]
---@param settings cldrive.RunOptions
---@return cldrive.StepResult?
local function of_findings(findings, settings)
  local ignores_accesses = settings.guard == false and not settings.sanitize
  for _, row in ipairs(OF_FINDING) do
    if not (ignores_accesses and row.kind == "invalid_access") then
      for _, finding in ipairs(findings) do
        if finding.kind == row.kind then return { outcome = row.outcome, message = finding.message } end
      end
    end
  end
  return nil
end

---The outcome of a run, from the worker's reply.
---@param reply opencl.WorkerReply
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@return cldrive.StepResult
function outcome.of_reply(reply, plan, settings)
  if reply.faulted then
    local fault = reply.findings[1]
    return { outcome = OF_FAULT[fault.kind] or "CL_ERROR", message = fault.message }
  end

  local finding = reply.findings and of_findings(reply.findings, settings)
  local overrun = reply.overruns and reply.overruns[1]

  -- One access can be both an overrun and a finding. The overrun's message suggests a fix, so it is usually the better
  -- one. But the finding's names the source line, which is what a user of `sanitize` wants.
  if overrun and not (finding and settings.sanitize) then
    return { outcome = "OUT_OF_BOUNDS", message = overrun_message(overrun, plan, settings.fit) }
  end

  if reply.division_by_zero then
    return { outcome = "CRASH", message = ("kernel %s divided an integer by zero"):format(plan.kernel) }
  end
  if reply.division_overflow then
    local message = "kernel %s divided the smallest integer of its type by -1, and the quotient overflows"
    return { outcome = "CRASH", message = message:format(plan.kernel) }
  end

  if finding then return finding end
  if reply.error then return outcome.of_error(reply.error) end
  return { outcome = "PASS", message = "" }
end

return outcome
