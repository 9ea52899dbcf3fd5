-- `--emit-c`: finds the plan that the command would run, and hands it to the C writer.
local check = require "opencl.check"
local call = require "cldrive.internal.driver.call"
local engine = require "cldrive.internal.engine"
local options = require "cldrive.internal.options"
local programs = require "cldrive.internal.engine.program"
local report = require "cldrive.internal.record.report"
local sessions = require "cldrive.internal.engine.session"

local reproducer = {}

---A source that the driver rejects or crashes on is the best reason for a reproducer, so its
---signatures then come from the parser, and its limits from the device alone.
---@param program cldrive.Program
---@param session cldrive.Session
---@param settings cldrive.RunOptions
---@return cldrive.Program
local function build_or_parse(program, session, settings)
  local built = programs.build(program, session, settings)
  if not built.failure then return built end
  local parsed = programs.parse(program)
  if parsed.failure then return parsed end
  report.notes { built.failure.outcome .. ": " .. built.failure.message }
  settings.fit = nil
  parsed.device, parsed.facts = built.device or session:device(settings), {}
  for _, kernel in ipairs(parsed.kernels) do
    parsed.facts[kernel.name] = { work_group_size = parsed.device.max_work_group_size }
  end
  return parsed
end

---@return cldrive.Plan? plan
---@return cldrive.StepResult|table failure_or_options
local function plan_run(program, settings)
  local session <close> = sessions.open(settings)
  local built = build_or_parse(program, session, settings)
  if built.failure then return nil, built.failure end
  local kernel = programs.kernel(built, settings.kernel)
  local plan, failure, notes = engine.plan(built, kernel, settings)
  report.notes { built.device.note }
  report.notes(notes)
  -- Unless the user chose a device, the program takes the default one wherever it runs.
  local chosen = next(sessions.choice(settings)) and built.device or {}
  return plan, failure or { kernel = kernel, choice = { platform = chosen.platform, device = chosen.name } }
end

---@return cldrive.Plan? plan
---@return cldrive.StepResult|table failure_or_options
local function plan_build(program, settings, with_kernel)
  local plan = require("cldrive.internal.plan").copy(program.origin)
  plan.kernel = with_kernel and settings.kernel or nil
  if with_kernel and not plan.kernel then
    local parsed = programs.find_kernels(program, settings)
    if parsed.failure then return nil, parsed.failure end
    plan.kernel = programs.kernel(parsed).name
  end
  return plan, { compile_only = true, create_kernel = with_kernel or false, choice = sessions.choice(settings) }
end

---@param program cldrive.Program One that has been read.
---@param settings cldrive.RunOptions
---@param modes { compile_only?: boolean, with_kernel?: boolean }
---@return string? text
---@return cldrive.StepResult? failure
function reproducer.create(program, settings, modes)
  if program.failure then return nil, program.failure end
  local plan, how = (modes.compile_only and plan_build or plan_run)(program, settings, modes.with_kernel)
  if not plan then return nil, how end
  how.text, plan.build_options = program.unit.text, program.unit.options
  how.timeout, how.profiling, how.debug = settings.timeout, settings.profiling, settings.debug
  return require("cldrive.internal.cgen.program").to_c(plan, how --[[@as cldrive.cgen.PlanOptions]])
end

---Does the work of `cldrive.emit_c`.
---@param env cldrive.Env
---@param src string|table
---@param inputs any[]?
---@param gsize any
---@param lsize any
---@param given cldrive.EmitOptions?
---@return string
function reproducer.for_inputs(env, src, inputs, gsize, lsize, given)
  local chosen = options.resolve(call.emit_options, given)
  local modes = { compile_only = chosen.compile_only, with_kernel = chosen.create_kernel ~= false }
  chosen.compile_only, chosen.create_kernel = nil, nil
  local settings = call.settings(env, src, chosen)
  -- The program may run on another machine, where the device has its name but other numbers.
  settings.device = check.type(env.device, "string", "the environment's device")
  local program = programs.read(settings)
  if not modes.compile_only then
    local parsed = programs.find_kernels(program, settings)
    call.raise(parsed.failure)
    call.add_launch(settings, programs.kernel(parsed, settings.kernel), inputs, gsize, lsize)
  end
  local text, failure = reproducer.create(program, settings, modes)
  call.raise(failure)
  return text --[[@as string]]
end

return reproducer
