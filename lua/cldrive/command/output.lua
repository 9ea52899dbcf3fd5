-- How the commands that run one kernel show its record.
local check = require "opencl.check"

local output = {}

---@type cldrive.Option[]
output.options = {
  { name = "format", flags = "--format", kind = "choice", choices = { "text", "json" }, default = "text",
    group = "Output", help = "a line for each argument, or the whole record" },
  { name = "binary", flags = "-b --binary", kind = "switch", group = "Output",
    help = "write the outputs as a pickled numpy array" },
}

---Takes these options out of `given`, and returns what shows a record and gives its exit status.
---@param given table
---@param streams cldrive.Streams
---@return fun(record: cldrive.Record): integer
function output.take(given, streams)
  if given.binary and given.format then check.fail("value", "give either --binary or --format, not both") end
  local format = given.binary and "binary" or given.format or "text"
  given.binary, given.format = nil, nil
  return function(record)
    local report = require "cldrive.record.report"
    report.messages(record)
    report.formats[format](record, streams.write)
    streams.flush()
    return require("cldrive.record.outcome").status(record.outcome)
  end
end

return output
