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
local MAX_LISTED_INPUTS = 8
local NS_PER_MS = 1000000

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

---Says on stderr which inputs an agreement covers.
---@param result cldrive.Comparison
---@param has_trials boolean Whether the user asked for several.
local function print_coverage(result, has_trials)
  if result.outcome ~= "PASS" then return end
  if not has_trials then
    return report.notes { ("this covers only %s; --trials 8 adds negative numbers and edge cases"):format(
      result.covered[1]) }
  end

  local kinds, is_listed = {}, {}
  for _, inputs in ipairs(result.covered) do
    if not is_listed[inputs] and #kinds < MAX_LISTED_INPUTS then table.insert(kinds, "\n    " .. inputs) end
    is_listed[inputs] = true
  end
  local count = #result.covered
  local notes = { ("this covers %d trial%s%s:%s"):format(count, count == 1 and "" or "s",
    #kinds < count and ", such as" or "", table.concat(kinds)) }
  if result.passed_over > 0 then
    table.insert(notes, ("%d more passed over, as a kernel faults with their inputs"):format(result.passed_over))
  end
  report.notes(notes)
end

---Formats a time from integers, because `%f` would write a decimal comma in some locales.
local function milliseconds(ns) return ("%d.%06d ms"):format(ns // NS_PER_MS, ns % NS_PER_MS) end

---@param result cldrive.Comparison
---@param has_trials boolean
local function print_text(result, has_trials, write)
  if result.outcome == "PASS" then write("PASS: the results agree\n") end
  for _, mismatch in ipairs(result.mismatches) do write(("MISMATCH: %s\n"):format(mismatch.message)) end
  if result.flags and has_trials then write(("with %s\n"):format(result.flags)) end

  if result.kernel_ns then
    local ratio = result.ratio and (", ratio %.3g"):format(result.ratio):gsub("(%d),", "%1.") or ""
    write(("time: %s for the first, %s for the second%s\n"):format(
      milliseconds(result.kernel_ns[1]), milliseconds(result.kernel_ns[2]), ratio))
  end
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
    local has_trials = (given.trials or 1) > 1
    print_text(result, has_trials, streams.write)
    streams.flush()
    print_coverage(result, has_trials)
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
