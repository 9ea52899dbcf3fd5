-- `--emit-c`: finds the plan that the command would run, and has program.lua write it as C.
local check = require "opencl.check"
local c_program = require "cldrive.internal.cgen.program"
local call = require "cldrive.internal.driver.call"
local drivers = require "cldrive.internal.options.drivers"
local engine = require "cldrive.internal.engine"
local expect = require "cldrive.internal.engine.expect"
local options = require "cldrive.internal.options"
local planner = require "cldrive.internal.plan.planner"
local plans = require "cldrive.internal.plan"
local programs = require "cldrive.internal.engine.program"
local report = require "cldrive.internal.record.report"
local sessions = require "cldrive.internal.engine.session"

local reproducer = {}

---Builds a program. A reproducer is most useful when the driver rejects the source or crashes on it, so in that case
---the kernels' signatures come from the parser, and their limits from the device alone.
---@param program cldrive.Program
---@param session cldrive.Session
---@param settings cldrive.RunOptions Loses `fit` if the build fails, since fitting has to run the kernel.
---@return cldrive.Program
local function build_or_parse(program, session, settings)
  local built = programs.build(program, session, settings)
  if not built.failure then return built end

  local parsed = programs.parse(program)
  if parsed.failure then return parsed end
  report.notes { built.failure.outcome .. ": " .. built.failure.message }
  settings.fit = nil

  parsed.device = built.device or session:device(settings)
  parsed.facts = {}
  for _, kernel in ipairs(parsed.kernels) do
    parsed.facts[kernel.name] = { work_group_size = parsed.device.max_work_group_size }
  end
  return parsed
end

---Returns the assignments with which a shell runs a program on one driver.
---@param driver string
---@return string
local function environment_of(driver)
  local variables = drivers.parse(driver).variables
  variables.OCL_ICD_VENDORS = drivers.environment(driver).OCL_ICD_VENDORS

  local words = {}
  for _, name in ipairs(check.keys(variables)) do
    table.insert(words, name .. "=" .. planner.shell_quote(variables[name]))
  end
  if drivers.is_oclgrind(driver) then table.insert(words, "oclgrind") end
  return table.concat(words, " ")
end

---Returns the C text for a plan.
---@param program cldrive.Program
---@param settings cldrive.RunOptions
---@param plan cldrive.Plan
---@param extra table The fields of cldrive.cgen.PlanOptions that the program and the settings do not give.
---@return string
function reproducer.write(program, settings, plan, extra)
  -- The text has its includes written in, so it needs the build options that go with that form.
  plan = options.merge(plan, { build_options = program.unit.options })

  local common = { text = program.unit.text, timeout = settings.timeout, profiling = settings.profiling,
    debug = settings.debug, environment = settings.driver and environment_of(settings.driver) }
  return c_program.to_c(plan, options.merge(common, extra))
end

---Writes a program that builds the source and launches a kernel.
---@return string? text
---@return cldrive.StepResult? failure
local function for_launch(program, settings)
  local session <close> = sessions.open(settings)
  local built = build_or_parse(program, session, settings)
  if built.failure then return nil, built.failure end

  local kernel = programs.kernel(built, settings.kernel)
  local plan, failure, notes = engine.plan(built, kernel, settings)
  report.notes { built.device.note }
  report.notes(notes)
  if not plan then return nil, failure end

  -- Unless the user chose a device, the program takes the default one wherever it runs.
  local choice = {}
  if next(sessions.choice(settings)) then choice = { platform = built.device.platform, device = built.device.name } end

  local expected = {}
  for position, values in pairs(settings.expect and expect.read(settings.expect, kernel, plan) or {}) do
    expected[position] = { values = values, tolerances = settings }
  end
  return reproducer.write(program, settings, plan, { kernel = kernel, choice = choice, expected = expected })
end

---Writes a program that only builds the source and, with `with_kernel`, creates the kernel.
---@return string? text
---@return cldrive.StepResult? failure
local function for_build(program, settings, with_kernel)
  local plan = plans.copy(program.origin)
  if with_kernel and settings.kernel then
    plan.kernel = settings.kernel
  elseif with_kernel then
    local parsed = programs.find_kernels(program, settings)
    if parsed.failure then return nil, parsed.failure end
    plan.kernel = programs.kernel(parsed).name
  end

  local extra = { compile_only = true, create_kernel = with_kernel, choice = sessions.choice(settings) }
  return reproducer.write(program, settings, plan, extra)
end

---Returns the text of a reproducer, or nil and the reason why there is none.
---@param program cldrive.Program One that has been read, and not built.
---@param settings cldrive.RunOptions
---@param modes { compile_only?: boolean, with_kernel?: boolean }
---@return string? text
---@return cldrive.StepResult? failure
function reproducer.create(program, settings, modes)
  if program.failure then return nil, program.failure end
  if program.origin.program then
    check.fail("value", "the record's program is a binary or is linked from several sources, and a reproducer holds "
      .. "one source; give that with --source")
  end
  if modes.compile_only then return for_build(program, settings, modes.with_kernel) end
  return for_launch(program, settings)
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
  -- The device is chosen by its name, since its indices may differ on the machine where the program runs.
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
