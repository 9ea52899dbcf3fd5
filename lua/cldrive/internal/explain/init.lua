-- Explains a kernel: one run of its counting build, and some timed runs of the plain one.
local check = require "opencl.check"
local binary = require "cldrive.internal.engine.binary"
local check_output_file = require "cldrive.internal.engine.output_file"
local engine = require "cldrive.internal.engine"
local lcov = require "cldrive.internal.explain.lcov"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local peaks = require "cldrive.internal.explain.peaks"
local performance = require "cldrive.internal.explain.performance"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local report = require "cldrive.internal.explain.report"
local sessions = require "cldrive.internal.engine.session"
local sources = require "cldrive.internal.explain.sources"

---What `cldrive.explain` takes: the options of a run, and these.
---@class cldrive.ExplainOptions: cldrive.RunOptions

---@class cldrive.Record
---@field performance? cldrive.Performance From `explain`.

local explain = {}

local DEFAULT_RUNS = 5

---@type cldrive.Option[]
explain.options = options.join(options.run, {
  options.merge(options.find(options.run, "runs"), { default = DEFAULT_RUNS }),
  { name = "measure_peaks", flags = "--measure-peaks", kind = "switch", group = "Running",
    help = "measure the device's peaks again, and keep the new ones" },
  { name = "lcov", flags = "--lcov", kind = "text", value = "FILE", group = "Output",
    help = "write the lines and branches that ran to this file, for genhtml" },
  { name = "emit_binary", flags = "--emit-binary", kind = "text", value = "FILE", group = "Output",
    help = "write the binary of the plain build to this file" },
})

---Checks the options that the user gave, and fills in the defaults.
---@param given cldrive.ExplainOptions
---@return cldrive.ExplainOptions
function explain.resolve(given)
  if check.type(given, "table", "the options").sanitize then
    check.fail("value", "explain counts on the device itself, so it cannot go with --sanitize; use --check-races")
  end
  return operand.resolve(explain.options, options.merge(given, { counts = true }))
end

---@param record cldrive.Record Of a kernel that passed.
---@param built cldrive.Program
---@param settings cldrive.ExplainOptions
local function add_performance(record, built, settings)
  local observation = { counts = record.counts, kernel_ns = record.kernel_ns, gsize = record.gsize,
    lsize = record.lsize, parameters = record.args, device = built.device, host_clock = record.host_clock }

  record.performance = performance.of(observation, function()
    local found, note = peaks.of(built.device --[[@as cldrive.DeviceFacts]], settings)
    records.add_notes(record, { note })
    return found
  end)
end

---Runs a program that has been read. If the kernel passes, the record has `performance` and prints as the report.
---@param program cldrive.Program
---@param session cldrive.Session
---@param settings cldrive.ExplainOptions
---@return cldrive.Record
function explain.program(program, session, settings)
  check_output_file(program, settings.lcov, "--lcov")
  check_output_file(program, settings.emit_binary, "--emit-binary")

  local built = programs.build(program, session, settings)
  if settings.emit_binary and not built.failure then binary.save(built, settings.emit_binary, settings.timeout) end
  local record = engine.save_and_profile(engine.run(built, settings.kernel, settings), settings)
  if record.outcome ~= "PASS" then return record end

  local texts = sources.of(programs.name(built), program.text, built.unit)
  if settings.lcov then records.add_notes(record, lcov.write(settings.lcov, record.counts, texts)) end

  add_performance(record, built, settings)
  return report.attach(record --[[@as any]], texts) --[[@as cldrive.Record]]
end

---@param given cldrive.ExplainOptions
---@return cldrive.Record
function explain.run(given)
  local settings = explain.resolve(given)
  local session <close> = sessions.open(settings)
  return explain.program(programs.read(settings), session, settings)
end

return explain
