-- `--emit-c`: finds the plan that the command would run, and hands it to the C writer.
local core = require "opencl.core"
local engine = require "cldrive.engine"
local programs = require "cldrive.program"
local session = require "cldrive.session"

local reproducer = {}

---A source that the driver rejects or crashes on is the best reason for a reproducer, so its
---signatures then come from the parser, and its limits from the device alone.
---@param program cldrive.Program
---@param host cldrive.Session
---@param settings cldrive.RunOptions
---@return cldrive.Program
local function build_or_parse(program, host, settings)
  local built = programs.build(program, host, settings)
  if not built.failure then return built end
  local parsed = programs.parse(program)
  if parsed.failure then return parsed end
  core.write("messages", ("[cldrive] %s: %s\n"):format(built.failure.outcome, built.failure.message))
  settings.fit = nil
  parsed.device, parsed.facts = built.device or host:device(settings), {}
  for _, kernel in ipairs(parsed.kernels) do
    parsed.facts[kernel.name] = { work_group_size = parsed.device.max_work_group_size, local_mem_size = 0,
      private_mem_size = 0 }
  end
  return parsed
end

---@return cldrive.Plan? plan
---@return cldrive.Verdict|table failure_or_options
local function plan_run(program, settings)
  local host <close> = session.open(settings)
  local built = build_or_parse(program, host, settings)
  if built.failure then return nil, built.failure end
  local kernel = programs.kernel(built, settings.kernel)
  local plan, failure, notes = engine.plan(built, kernel, settings)
  for _, note in ipairs(notes) do core.write("messages", "[cldrive] " .. note .. "\n") end
  -- Unless the user chose a device, the program takes the default one wherever it runs.
  local chosen = next(session.choice(settings)) and built.device or {}
  return plan, failure or { kernel = kernel, platform = chosen.platform, device = chosen.name }
end

---@return cldrive.Plan? plan
---@return cldrive.Verdict|table failure_or_options
local function plan_build(program, settings, with_kernel)
  local plan = require("cldrive.plan").copy(program.origin)
  plan.kernel = with_kernel and settings.kernel or nil
  if with_kernel and not plan.kernel then
    local parsed = programs.parse(program)
    if parsed.failure then return nil, parsed.failure end
    plan.kernel = programs.kernel(parsed).name
  end
  return plan, { compile_only = true, create_kernel = with_kernel or false, platform = settings.platform,
    device = settings.device }
end

---@param program cldrive.Program One that has been read.
---@param settings cldrive.RunOptions
---@param modes { compile_only?: boolean, with_kernel?: boolean }
---@return string? text
---@return cldrive.Verdict? failure
function reproducer.create(program, settings, modes)
  if program.failure then return nil, program.failure end
  local plan, how = (modes.compile_only and plan_build or plan_run)(program, settings, modes.with_kernel)
  if not plan then return nil, how end
  how.text, plan.build_options = program.unit.text, program.unit.options
  how.timeout, how.profiling, how.debug = settings.timeout, settings.profiling, settings.debug
  return require("cldrive.cgen").from_plan(plan, how)
end

return reproducer
