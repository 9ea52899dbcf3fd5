-- Runs the plans that `--fit` wants to try. The search in fit/ gets a runner from here, so it does not depend on
-- the engine.
local core = require "opencl.core"
local launch = require "cldrive.internal.engine.launch"
local limits = require "cldrive.internal.engine.limits"
local merge = require("cldrive.internal.options").merge
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"
local sizes = require "cldrive.internal.plan.sizes"

---What became of one plan. It holds no arrays.
---@class cldrive.Trial: cldrive.StepResult
---@field finding? opencl.Finding The fault or the race of a checked launch.
---@field overruns? opencl.Overrun[] What the guard pages saw.
---@field counts? opencl.Counts From a checked launch.
---@field changed? integer How many elements changed, if it passed.

---@class cldrive.TrialOptions
---@field is_checked boolean Whether to run the checked, counting build, and not the plain one between guard pages.
---@field max_iterations? integer
---@field timeout? number

---One kernel, what is known about it, and a function that runs a plan on it.
---@class cldrive.TrialRunner
---@field kernel cldrive.Kernel
---@field text string The source, with its includes written in.
---@field listing { text: string } The source's syntax trees. All kernels of a program share this table.
---@field device opencl.WorkerDevice The limits that the plan must suit.
---@field facts opencl.WorkerKernel
---@field settings cldrive.RunOptions
---@field started number When the timeout began to count, by `core.clock`.
---@field is_simulated boolean Whether the trials run on Oclgrind.
---@field clamps_image_reads boolean Whether the checked build keeps reads inside an image where the plain one may not.
---@field unchecked_reason? string Why there is no checked build.
---@field try fun(plan: cldrive.Plan, options: cldrive.TrialOptions): cldrive.Trial

---What the searches for all kernels of a program share.
---@class cldrive.TrialBuilds
---@field plain cldrive.Program
---@field checked? cldrive.Program
---@field unchecked_reason? string
---@field listing { text: string }
---@field narrowed cldrive.Program Has the limits of both the user's device and that of the trials.

---@class cldrive.Program
---@field trial_builds? cldrive.TrialBuilds

local trials = {}

local CHECK_OPTIONS = { "check_bounds", "check_races", "check_arithmetic", "counts", "max_iterations", "sanitize" }

local function is_real_cpu(device) return device.type == "cpu" and not device.simulator end

---Whether two devices see the same kernels, which their macros can prevent.
local function have_same_kernels(a, b)
  if #a.kernels ~= #b.kernels then return false end
  for number, kernel in ipairs(a.kernels) do
    local other = b.kernels[number]
    if tostring(kernel) ~= tostring(other) then return false end
    for position, parameter in ipairs(kernel.args) do
      if sizes.element(parameter) ~= sizes.element(other.args[position]) then return false end
    end
  end
  return true
end

---The plain program to run the trials on. A GPU does not recover from every mistake, and Oclgrind is slow, so for
---those this builds the source on a CPU, if there is one and the source means the same there.
---@param built cldrive.Program
---@param settings cldrive.RunOptions
---@return cldrive.Program
local function plain_build(built, settings)
  if not is_real_cpu(built.device) then
    local session = built.session:second()
    for _, device in ipairs(session:devices()) do
      if is_real_cpu(device) then
        local on_cpu = programs.build(built, session, { device = device.id, timeout = settings.timeout })
        if not on_cpu.failure and have_same_kernels(built, on_cpu) then return on_cpu end
        break
      end
    end
  end

  local plain = merge(built)
  for _, option in ipairs(CHECK_OPTIONS) do plain[option] = nil end
  return plain
end

---Asks for a build with its syntax trees.
---@param program cldrive.Program
---@param settings cldrive.RunOptions
---@return opencl.WorkerReply
local function build_with_listing(program, settings)
  local request = merge(programs.request(program, "build"), { listing = true, quick_compile = program.counts })
  return program.session:ask(request, settings.timeout ~= 0 and settings.timeout or nil)
end

---@param built cldrive.Program
---@param settings cldrive.RunOptions
---@return cldrive.TrialBuilds
local function make_builds(built, settings)
  local plain = plain_build(built, settings)
  plain.seconds = 0
  local builds = { plain = plain, narrowed = limits.common { built, plain } }

  local checked = merge(plain, { check_bounds = true, check_races = true, counts = true })
  local reply = build_with_listing(checked, settings)
  if reply.error then
    builds.unchecked_reason = reply.error.message:gsub("^the program cannot be checked: ", "")
    if reply.error.kind == "unsupported" then reply = build_with_listing(plain, settings) end
  else
    builds.checked = checked
  end

  builds.listing = { text = reply.listing or "" }
  return builds
end

---@param result cldrive.Launch
---@return cldrive.Trial
local function summarize(result)
  local reply = result.reply or {}
  local trial = { outcome = result.outcome, message = result.message, error = result.error, overruns = reply.overruns,
    counts = reply.counts }
  if reply.faulted then trial.finding = reply.findings[1] end

  if result.outputs then
    trial.changed = 0
    for position in pairs(result.outputs) do trial.changed = trial.changed + launch.changed(result, position) end
  end
  return trial
end

local function log_trial(session, plan, trial)
  local reached = trial.counts and (", %d of %d branches"):format(trial.counts.branches_taken, trial.counts.branches)
  session:log("tried %s: %s%s %s", planner.flags(plan), trial.outcome, reached or "", trial.message)
end

---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.TrialRunner
function trials.create(built, kernel, settings)
  local started = core.clock() - built.seconds
  built.trial_builds = built.trial_builds or make_builds(built, settings)
  local builds = built.trial_builds --[[@as cldrive.TrialBuilds]]

  local function try(plan, options)
    local program, extra = builds.plain, { any_local_size = true }
    if options.is_checked then
      program = builds.checked --[[@as cldrive.Program]]
      extra.max_iterations, extra.quick_compile = options.max_iterations, true
    end

    local result = launch.run(program, plan, { timeout = options.timeout, fit = true }, extra)
    local trial = summarize(result)
    launch.discard(result)
    if settings.debug then log_trial(built.session, plan, trial) end
    return trial
  end

  local device = builds.plain.device
  return { kernel = kernel, text = built.unit.text, listing = builds.listing, device = builds.narrowed.device,
    facts = builds.narrowed.facts[kernel.name], settings = settings, started = started,
    is_simulated = device.simulator, unchecked_reason = builds.unchecked_reason, try = try,
    clamps_image_reads = is_real_cpu(device) and device.platform ~= "Portable Computing Language" }
end

return trials
