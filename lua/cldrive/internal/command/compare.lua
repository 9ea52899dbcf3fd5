local core = require "opencl.core"
local compare = require "cldrive.internal.compare"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local output = require "cldrive.internal.command.output"
local records = require "cldrive.internal.record"
local report = require "cldrive.internal.record.report"

local KEY_ORDER = { "format", "name", "outcome", "message", "failed", "mismatches" }

---@param result cldrive.Comparison
local function print_messages(result)
  local said = {}
  for position, record in ipairs(result.records) do
    local shown = setmetatable({ notes = {} }, { __index = record })
    if result.failed and position == #result.records then shown.message = result.message end

    -- A note about what the sides share, such as their device, is in both records.
    for _, note in ipairs(record.notes or {}) do
      if not said[note] then table.insert(shown.notes, note) end
      said[note] = true
    end
    report.messages(shown)
  end
  report.notes(result.notes)
end

---@param result cldrive.Comparison
local function print_verdict(result, write)
  if result.outcome == "PASS" then write("PASS: the results agree\n") end
  for _, mismatch in ipairs(result.mismatches) do write(("MISMATCH: %s\n"):format(mismatch.message)) end
end

---@type cldrive.Command
return {
  description = "Runs two kernels on identical inputs, and says where their results differ. The sides are two files,\n"
    .. "or what a flag chooses when it is given twice: -k A -k B, -d X -d Y, --build-options '' --build-options O.",
  operand = { name = "file", value = "FILE [FILE]", count = "*", help = "the OpenCL C source (default: stdin)" },
  options = options.join(compare.options, {
    { name = "format", flags = "--format", kind = "choice", choices = { "text", "json" }, default = "text",
      group = "Output", help = "the verdict, or that and both records" },
    output.quiet,
  }),
  main = function(given, streams)
    local format, quiet = given.format, given.quiet
    given.format, given.quiet = nil, nil
    if not given.file[1] or (#given.file == 1 and given.file[1] == "-") then
      given.file, given.source = nil, core.read_source()
    end
    local result = compare.run(given)
    print_messages(result)
    if format == "json" then
      for position, record in ipairs(result.records) do
        if quiet then output.drop_values(record) end
        result.records[position] = records.for_json(record)
      end
      core.json_encode(result, { order = KEY_ORDER, write = streams.write })
      streams.write("\n")
    else
      print_verdict(result, streams.write)
    end
    return outcome.status(result.outcome)
  end,
}
