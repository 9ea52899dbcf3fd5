-- `cldrive explain [FILE]`: prints a kernel's source with what each line did, and what limits its speed.
local options = require "cldrive.internal.options"
local explain = require "cldrive.internal.explain"
local outcome = require "cldrive.internal.record.outcome"
local output = require "cldrive.internal.command.output"
local read_program = require "cldrive.internal.command.read_program"
local report = require "cldrive.internal.record.report"
local sessions = require "cldrive.internal.engine.session"
local summary = require("cldrive.internal.explain.report").summary

local function main(given, streams)
  local format, quiet = given.format, given.quiet
  given.format, given.quiet = nil, nil
  local settings = explain.resolve(given)
  settings.values_only = format ~= "json"

  local session <close> = sessions.open(settings)
  local record = explain.program(read_program(settings), session, settings)
  report.messages(record)

  if format == "json" then
    output.drop_values(record)
    report.formats.json(record, streams.write)
  elseif record.outcome == "PASS" then
    streams.write((quiet and summary(record --[[@as any]]) or tostring(record)) .. "\n")
  end
  return outcome.status(record.outcome)
end

---@type cldrive.Command
return {
  description = "Runs a kernel, and shows its source with how often each line ran and the bytes that it moved.\n"
    .. "Above that it compares the kernel's speed with the device's peaks, and says what limits it.",
  operand = { name = "file", value = "FILE", count = "?", help = "the OpenCL C source, or a record (default: stdin)" },
  options = options.join(explain.options, {
    { name = "format", flags = "--format", kind = "choice", choices = { "text", "json" }, default = "text",
      group = "Output", help = "the report, or the record with its counts and without its values" },
    options.merge(output.quiet, { help = "leave out the source" }),
  }),
  main = main,
}
