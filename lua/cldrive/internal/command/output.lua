-- The flags that choose how a record is printed, which the single run and `cldrive replay` share.
local check = require "opencl.check"

local output = {}

---@type cldrive.Option
output.quiet = { name = "quiet", flags = "-q --quiet", kind = "switch", group = "Output", needs_run = true,
  help = "print no values; failures, notes and times are still shown" }

---@type cldrive.Option[]
output.options = {
  { name = "format", flags = "--format", kind = "choice", choices = { "text", "json" }, default = "text",
    group = "Output", needs_run = true, help = "a line for each argument, or the whole record" },
  { name = "binary", flags = "-b --binary", kind = "switch", group = "Output", needs_run = true,
    help = "write the outputs as a pickled numpy array" },
  output.quiet,
}

---Removes the values from a record. Their digests stay.
---@param record cldrive.Record
function output.drop_values(record)
  for _, arg in ipairs(record.args) do arg.values = nil end
end

---Removes the options above from `given`, and returns a function that prints a record as they ask.
---@param given table
---@param streams cldrive.Streams
---@return fun(record: cldrive.Record): integer printer It returns the exit status for the record.
function output.take_printer(given, streams)
  if given.binary and given.format then check.fail("value", "give either --binary or --format, not both") end
  if given.binary and given.quiet then check.fail("value", "give either --binary or --quiet, not both") end

  local format, quiet = given.format or "text", given.quiet
  if given.binary then format = "binary" end
  for _, row in ipairs(output.options) do given[row.name] = nil end

  return function(record)
    -- These load only now, so that they do not delay the start of the worker.
    local outcome = require "cldrive.internal.record.outcome"
    local report = require "cldrive.internal.record.report"

    report.messages(record)
    if quiet then output.drop_values(record) end
    report.formats[format](record, streams.write)
    streams.flush()
    return outcome.status(record.outcome)
  end
end

return output
