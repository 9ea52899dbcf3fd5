-- Trial runs for `--fit`. A bench is one kernel, built where its plans can be tried.
local launch = require "cldrive.internal.engine.launch"
local programs = require "cldrive.internal.engine.program"

---@class cldrive.Trial: cldrive.StepResult
---@field overruns? opencl.Overrun[]
---@field findings? opencl.Finding[]
---@field division_by_zero? boolean
---@field args { name: string, count?: integer, changed?: integer }[]

---@class cldrive.TrialRunner
---@field kernel cldrive.Kernel
---@field text string The source, with its includes written in.
---@field options string The build options that go with that text.
---@field device opencl.WorkerDevice The one that the plan must suit.
---@field facts opencl.WorkerKernel
---@field settings cldrive.RunOptions
---@field try fun(plan: cldrive.Plan, options?: { timeout?: number }): cldrive.Trial

local trials = {}

---Only a CPU's guard pages show stray reads, so a search for another device runs on one if it can.
---@param built cldrive.Program
---@param settings cldrive.RunOptions
---@return cldrive.Program
local function on_cpu(built, settings)
  if built.device.type == "cpu" or built.device.simulator then return built end
  local ok, other = pcall(programs.build, built, built.session, { devtype = "cpu", timeout = settings.timeout })
  if not ok and not (other --[[@as opencl.Error]]).no_device then error(other, 0) end
  return ok and not other.failure and other or built
end

---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.TrialRunner
function trials.create(built, kernel, settings)
  local stand_in = on_cpu(built, settings)
  local function try(plan, options)
    local timeout = options and options.timeout
    local result = launch.run(stand_in, plan, { timeout = timeout and timeout + stand_in.seconds, fit = true })
    local reply, args = result.reply or {}, {}
    for position, recipe in ipairs(plan.args) do
      local changed = result.outputs and result.outputs[position] and launch.changed(result, position) or nil
      args[position] = { name = recipe.name, count = recipe.count, changed = changed }
    end
    launch.discard(result)
    if settings.debug then
      built.session:note("tried %s: %s %s", require("cldrive.internal.plan.planner").flags(plan), result.outcome, result.message)
    end
    return { outcome = result.outcome, message = result.message, args = args, overruns = reply.overruns,
      findings = reply.findings, division_by_zero = reply.division_by_zero }
  end
  return { kernel = kernel, text = built.unit.text, options = built.unit.options, device = built.device,
    facts = built.facts[kernel.name], settings = settings, try = try }
end

return trials
