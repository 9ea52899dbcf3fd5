-- `cldrive compare FILE [FILE]`: runs two kernels on identical inputs, and prints where their results differ.
local core = require "opencl.core"
local compare = require "cldrive.internal.compare"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local output = require "cldrive.internal.command.output"
local records = require "cldrive.internal.record"
local report = require "cldrive.internal.record.report"

-- In the JSON output, these keys come first and in this order.
local KEY_ORDER = { "format", "name", "outcome", "message", "failed", "mismatches" }

---Prints the messages of each side's record to stderr, and then the comparison's notes.
---@param result cldrive.Comparison
local function print_messages(result)
  local printed = {}
  for position, record in ipairs(result.records) do
    local shown = options.merge(record, { notes = {} })
    -- The comparison's message for a failure is used, because it also says which side failed.
    if result.failed and position == #result.records then shown.message = result.message end

    -- A note about what the sides share, such as their device, is in both records. It is printed once.
    for _, note in ipairs(record.notes or {}) do
      if not printed[note] then table.insert(shown.notes, note) end
      printed[note] = true
    end
    report.messages(shown)
  end
  report.notes(result.notes)
end

---@param result cldrive.Comparison
local function print_text(result, write)
  if result.outcome == "PASS" then write("PASS: the results agree\n") end
  for _, mismatch in ipairs(result.mismatches) do write(("MISMATCH: %s\n"):format(mismatch.message)) end
end

---@param result cldrive.Comparison
---@param quiet boolean? Leave out the values.
local function print_json(result, quiet, write)
  for position, record in ipairs(result.records) do
    if quiet then output.drop_values(record) end
    result.records[position] = records.for_json(record)
  end
  core.json_encode(result, { order = KEY_ORDER, write = write })
  write("\n")
end

local function main(given, streams)
  local format, quiet = given.format, given.quiet
  given.format, given.quiet = nil, nil

  local reads_stdin = #given.file == 0 or (#given.file == 1 and given.file[1] == "-")
  if reads_stdin then given.file, given.source = nil, core.read_source() end

  local result = compare.run(given)
  print_messages(result)
  if format == "json" then
    print_json(result, quiet, streams.write)
  else
    print_text(result, streams.write)
  end
  return outcome.status(result.outcome)
end

---@type cldrive.Command
return {
  description = "Runs two kernels on identical inputs, and says where their results differ. The sides are two files,\n"
    .. "or what a flag chooses when it is given twice: -k A -k B, -d X -d Y, --build-options '' --build-options O.",
  operand = { name = "file", value = "FILE [FILE]", count = "*", help = "the OpenCL C source (default: stdin)" },
  options = options.join(compare.options, {
    { name = "format", flags = "--format", kind = "choice", choices = { "text", "json" }, default = "text",
      group = "Output", help = "whether the results agree, or that and both records" },
    output.quiet,
  }),
  main = main,
}
