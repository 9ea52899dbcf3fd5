-- `cldrive [FILE]`: runs one kernel or, with one of the flags below, does something else with it.
local core = require "opencl.core"
local check = require "opencl.check"
local options = require "cldrive.internal.options"
local output = require "cldrive.internal.command.output"
local sessions = require "cldrive.internal.engine.session"

local INSTEAD = "Instead of running"
local FOR_A_RUN = "format binary quiet save check runs"

---@type cldrive.Option[]
local MODES = {
  { name = "clinfo", flags = "--clinfo", kind = "switch", group = INSTEAD,
    help = "list the devices, and why a driver has none" },
  { name = "signature", flags = "--signature", kind = "switch", group = INSTEAD,
    help = "print each kernel's name and parameters" },
  { name = "emit_c", flags = "--emit-c", kind = "switch", group = INSTEAD,
    help = "print a C program that repeats the run and needs only OpenCL" },
  { name = "compile_only", flags = "--compile-only", kind = "switch", group = INSTEAD,
    help = "with --emit-c: a program that only builds the source" },
  { name = "with_kernel", flags = "--with-kernel", kind = "switch", group = INSTEAD,
    help = "with --compile-only: it also creates the kernel" },
}

---Takes the flags above out of `given`.
local function take_modes(given)
  local modes = {}
  for _, row in ipairs(MODES) do modes[row.name], given[row.name] = given[row.name], nil end
  if modes.compile_only and not modes.emit_c then check.fail("value", "--compile-only needs --emit-c") end
  if modes.with_kernel and not modes.compile_only then check.fail("value", "--with-kernel needs --compile-only") end
  if modes.signature and modes.emit_c then check.fail("value", "give either --signature or --emit-c, not both") end
  for _, row in ipairs(options.select(options.join(options.run, output.options), FOR_A_RUN)) do
    if next(modes) and given[row.name] then
      check.fail("value", "%s is for a run, and cannot go with --%s", options.flag(row),
        modes.clinfo and "clinfo" or modes.signature and "signature" or "emit-c")
    end
  end
  return modes
end

local function list_devices(streams)
  local env, listed = require "cldrive.env", false
  env.clinfo { file = { write = function(_, text)
    listed = text:find("\nPlatform")
    streams.write(text)
  end } }
  -- Where there is no device, this raises the error that says what to install.
  if not listed then env.make_env() end
  return 0
end

---@param settings cldrive.RunOptions
---@return cldrive.Program
local function read_program(settings)
  local programs = require "cldrive.internal.engine.program"
  if settings.file == "-" then settings.file = nil end
  if settings.file then return programs.read(settings) end
  if core.terminal_width("input") then
    core.write("messages", "[cldrive] type a kernel and then Ctrl-D, or see cldrive --help\n")
  end
  local ok, text = pcall(core.read_source)
  settings.source = ok and text or ""
  local program = programs.read(settings)
  if not ok then
    program.unit, program.failure = nil, require("cldrive.internal.record.outcome").of_error(text, { value = "UNREADABLE" })
  end
  return program
end

---Shows why there is nothing to print, and gives the exit status.
---@param failure cldrive.StepResult
local function refuse(failure)
  require("cldrive.internal.record.report").messages { outcome = failure.outcome, message = failure.message,
    log = failure.error and failure.error.log }
  return require("cldrive.internal.record.outcome").status(failure.outcome)
end

local function print_signatures(settings, streams)
  local programs = require "cldrive.internal.engine.program"
  local program = programs.find_kernels(read_program(settings), settings)
  if program.failure then return refuse(program.failure) end
  for _, kernel in ipairs(settings.kernel and { programs.kernel(program, settings.kernel) } or program.kernels) do
    streams.write(tostring(kernel) .. "\n")
  end
  return 0
end

local function emit_c(settings, modes, streams)
  local text, failure = require("cldrive.internal.cgen.reproducer").create(read_program(settings), settings, modes)
  if not text then return refuse(failure --[[@as cldrive.StepResult]]) end
  streams.write(text)
  return 0
end

local function run(settings)
  -- The worker starts its driver while the source is read and the rest of the modules load.
  local session <close> = sessions.open(settings)
  local built = require("cldrive.internal.engine.program").build(read_program(settings), session, settings)
  local engine = require "cldrive.internal.engine"
  return engine.save_and_profile(engine.run(built, settings.kernel, settings), settings)
end

---@type cldrive.Command
return {
  description = "Reads an OpenCL kernel, makes inputs for it, runs it, and prints its outputs.",
  operand = { name = "file", value = "FILE", count = "?", help = "the OpenCL C source (default: stdin)" },
  options = options.join(options.run, output.options, MODES),
  main = function(given, streams)
    local modes = take_modes(given)
    local values_only = given.format ~= "json"
    local show = output.take(given, streams)
    local settings = options.resolve(options.run, given)
    if modes.clinfo then return list_devices(streams) end
    if modes.signature then return print_signatures(settings, streams) end
    if modes.emit_c then return emit_c(settings, modes, streams) end
    -- Only the record shows the digests, each of which costs a pass over an output.
    settings.values_only = values_only
    return show(run(settings))
  end,
}
