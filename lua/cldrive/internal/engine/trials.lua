-- Runs the plans that `--fit` wants to try. The search in fit/ gets a runner from here, so it does not depend on
-- the engine.
local launch = require "cldrive.internal.engine.launch"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"

---What became of one plan. It holds no arrays.
---@class cldrive.Trial: cldrive.StepResult
---@field overruns? opencl.Overrun[]
---@field findings? opencl.Finding[]
---@field division_by_zero? boolean
---@field args { name: string, count?: integer, changed?: integer }[]

---One kernel, what is known about it, and a function that runs a plan on it.
---@class cldrive.TrialRunner
---@field kernel cldrive.Kernel
---@field text string The source, with its includes written in.
---@field options string The build options that go with that text.
---@field device opencl.WorkerDevice The one that the plan must suit.
---@field facts opencl.WorkerKernel
---@field settings cldrive.RunOptions
---@field try fun(plan: cldrive.Plan, options?: { timeout?: number }): cldrive.Trial

local trials = {}

---The program to run the trials on. Reads out of bounds are detected only on a CPU or a simulator, so for any other
---device this builds the source on a CPU, if there is one and the source builds there.
---@param built cldrive.Program
---@param settings cldrive.RunOptions
---@return cldrive.Program
local function on_cpu(built, settings)
  if built.device.type == "cpu" or built.device.simulator then return built end

  local ok, other = pcall(programs.build, built, built.session, { devtype = "cpu", timeout = settings.timeout })
  if not ok and not (other --[[@as opencl.Error]]).no_device then error(other, 0) end
  if not ok or other.failure then return built end
  return other
end

---@param plan cldrive.Plan
---@param result cldrive.Launch
---@return cldrive.Trial
local function summarize(plan, result)
  local args = {}
  for position, recipe in ipairs(plan.args) do
    args[position] = { name = recipe.name, count = recipe.count }
    if result.outputs and result.outputs[position] then args[position].changed = launch.changed(result, position) end
  end

  local reply = result.reply or {}
  return { outcome = result.outcome, message = result.message, args = args, overruns = reply.overruns,
    findings = reply.findings, division_by_zero = reply.division_by_zero }
end

---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.TrialRunner
function trials.create(built, kernel, settings)
  local program = on_cpu(built, settings)

  local function try(plan, options)
    -- A trial's timeout is for the run alone, but that of a launch includes the build.
    local timeout = options and options.timeout
    if timeout then timeout = timeout + program.seconds end

    -- The search needs the whole range of each overrun, and a checked launch reports only one access.
    local result = launch.run(program, plan, { timeout = timeout, fit = true }, { pause_checks = program.check_bounds })
    local trial = summarize(plan, result)
    launch.discard(result)
    if settings.debug then built.session:log("tried %s: %s %s", planner.flags(plan), trial.outcome, trial.message) end
    return trial
  end

  return { kernel = kernel, text = built.unit.text, options = built.unit.options, device = built.device,
    facts = built.facts[kernel.name], settings = settings, try = try }
end

return trials
