-- `cldrive [FILE]`: runs one kernel or, with one of the flags in MODES, does something else with it.
--
-- The larger modules are required where they are first needed. A run then starts its worker first, and they load
-- while the worker starts its driver.
local check = require "opencl.check"
local flags = require "cldrive.internal.options.flags"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local output = require "cldrive.internal.command.output"
local read_program = require "cldrive.internal.command.read_program"
local sessions = require "cldrive.internal.engine.session"

local INSTEAD = "Instead of running"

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
  { name = "emit_binary", flags = "--emit-binary", kind = "text", value = "FILE", group = INSTEAD,
    help = "write the binary that the device's compiler makes of the source to this file" },
}

local ROWS = options.join(options.run, output.options, MODES)

---Removes the flags of MODES from `given` and returns them. Refuses flags that do not go together.
---@param given table
---@return table<string, any> modes
local function take_modes(given)
  local modes, first_mode = {}, nil
  for _, row in ipairs(MODES) do
    modes[row.name] = given[row.name]
    given[row.name] = nil
    if modes[row.name] and not first_mode then first_mode = row end
  end
  if not first_mode then return modes end

  if modes.compile_only and not modes.emit_c then check.fail("value", "--compile-only needs --emit-c") end
  if modes.with_kernel and not modes.compile_only then check.fail("value", "--with-kernel needs --compile-only") end
  if modes.signature and modes.emit_c then check.fail("value", "give either --signature or --emit-c, not both") end
  if modes.emit_binary and first_mode.name ~= "emit_binary" then
    check.fail("value", "give either %s or --emit-binary, not both", flags.long(first_mode))
  end
  for _, row in ipairs(options.having(ROWS, "needs_run")) do
    if given[row.name] then
      check.fail("value", "%s is for a run, and cannot go with %s", flags.long(row), flags.long(first_mode))
    end
  end
  return modes
end

---@param settings cldrive.RunOptions
---@param streams cldrive.Streams
---@return integer status
local function list_devices(settings, streams)
  local session <close> = sessions.open { driver = settings.driver }
  local text, count = require("cldrive.internal.engine.devices").describe(session)
  streams.write(text)

  -- Asking for the default device raises the error that says what to install.
  if count == 0 then session:device {} end
  return 0
end

---@param failure cldrive.StepResult
---@return integer status
local function report_failure(failure)
  local outcome = require "cldrive.internal.record.outcome"
  local report = require "cldrive.internal.record.report"
  report.messages { outcome = failure.outcome, message = failure.message, log = failure.error and failure.error.log }
  return outcome.status(failure.outcome)
end

---@param settings cldrive.RunOptions
---@param streams cldrive.Streams
---@return integer status
local function print_signatures(settings, streams)
  local programs = require "cldrive.internal.engine.program"
  local program = programs.find_kernels(read_program(settings), settings)
  if program.failure then return report_failure(program.failure) end

  local kernels = program.kernels
  if settings.kernel then kernels = { programs.kernel(program, settings.kernel) } end
  for _, kernel in ipairs(kernels) do streams.write(tostring(kernel) .. "\n") end
  return 0
end

---@param settings cldrive.RunOptions
---@param modes table<string, boolean>
---@param streams cldrive.Streams
---@return integer status
local function emit_c(settings, modes, streams)
  local text, failure = require("cldrive.internal.cgen.reproducer").create(read_program(settings), settings, modes)
  if not text then return report_failure(failure --[[@as cldrive.StepResult]]) end
  streams.write(text)
  return 0
end

---@param settings cldrive.RunOptions
---@param path string
---@return integer status
local function emit_binary(settings, path)
  local session <close> = sessions.open(settings)
  local program = read_program(settings)
  require "cldrive.internal.engine.output_file"(program, path, "--emit-binary")

  local built = require("cldrive.internal.engine.program").build(program, session, settings)
  if built.failure then return report_failure(built.failure) end
  require("cldrive.internal.engine.binary").save(built, path, settings.timeout)
  return 0
end

---@param settings cldrive.RunOptions
---@return cldrive.Record
local function run(settings)
  local session <close> = sessions.open(settings)
  local built = require("cldrive.internal.engine.program").build(read_program(settings), session, settings)

  local engine = require "cldrive.internal.engine"
  return engine.save_and_profile(engine.run(built, settings.kernel, settings), settings)
end

local function main(given, streams)
  local modes = take_modes(given)
  local prints_record = given.format == "json"
  local show = output.take_printer(given, streams)
  local settings = operand.resolve(options.run, given)
  for _, row in ipairs(options.having(options.run, "tolerance")) do
    if given[row.name] and not settings.expect then check.fail("value", "%s needs --expect", flags.long(row)) end
  end

  if modes.clinfo then return list_devices(settings, streams) end
  if modes.signature then return print_signatures(settings, streams) end
  if modes.emit_c then return emit_c(settings, modes, streams) end
  if modes.emit_binary then return emit_binary(settings, modes.emit_binary) end

  -- Each digest costs a pass over an output, and only the JSON record shows them.
  settings.values_only = not prints_record
  return show(run(settings))
end

---@type cldrive.Command
return {
  description = "Reads an OpenCL kernel, makes inputs for it, runs it, and prints its outputs.",
  operand = { name = "file", value = "FILE", count = "?",
    help = "the OpenCL C source (default: stdin), or a record" },
  options = ROWS,
  main = main,
}
