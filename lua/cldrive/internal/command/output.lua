-- How the commands that run one kernel show its record.
local check = require "opencl.check"

local output = {}

---@type cldrive.Option
output.quiet = { name = "quiet", flags = "-q --quiet", kind = "switch", group = "Output",
  help = "print no values; failures, notes and times are still shown" }

---@type cldrive.Option[]
output.options = {
  { name = "format", flags = "--format", kind = "choice", choices = { "text", "json" }, default = "text",
    group = "Output", help = "a line for each argument, or the whole record" },
  { name = "binary", flags = "-b --binary", kind = "switch", group = "Output",
    help = "write the outputs as a pickled numpy array" },
  output.quiet,
}

---Takes the values out of a record, which keeps their digests.
---@param record cldrive.Record
function output.drop_values(record)
  for _, arg in ipairs(record.args) do arg.values = nil end
end

---Takes these options out of `given`, and returns what shows a record and gives its exit status.
---@param given table
---@param streams cldrive.Streams
---@return fun(record: cldrive.Record): integer
function output.take(given, streams)
  if given.binary and given.format then check.fail("value", "give either --binary or --format, not both") end
  if given.binary and given.quiet then check.fail("value", "give either --binary or --quiet, not both") end
  local format, quiet = given.binary and "binary" or given.format or "text", given.quiet
  given.binary, given.format, given.quiet = nil, nil, nil

  return function(record)
    local report = require "cldrive.internal.record.report"
    report.messages(record)
    if quiet then output.drop_values(record) end
    report.formats[format](record, streams.write)
    streams.flush()
    return require("cldrive.internal.record.outcome").status(record.outcome)
  end
end

return output
