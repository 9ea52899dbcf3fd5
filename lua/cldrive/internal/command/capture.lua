-- `cldrive capture -o DIR -- PROGRAM ARGS...`: runs an application, and writes records of its launches.
local core = require "opencl.core"
local capture = require "cldrive.internal.capture"
local options = require "cldrive.internal.capture.options"
local report = require "cldrive.internal.record.report"
local summary = require "cldrive.internal.capture.summary"

-- What a shell adds to the number of a signal that has ended a program.
local SHELL_SIGNAL_BASE = 128

local function main(given)
  local result = capture.run(given)
  report.notes(summary.lines(result))

  local status = result.status or 0
  if status >= 0 then return status end
  core.end_by_signal(-status)
  return SHELL_SIGNAL_BASE - status
end

---@type cldrive.Command
return {
  description = "Runs an application as it is, and writes DIR/records.jsonl: the first launch of each kernel,\n"
    .. "with its source and data. The summary goes to stderr, and the exit status is the application's.",
  operand = { name = "command", value = "PROGRAM [ARGS...]", count = "*", is_command = true,
    help = "the application" },
  options = options.rows,
  main = main,
}
