-- `cldrive shrink RECORD -o DIR`: makes a failing kernel small, and writes a folder for a bug report.
local report = require "cldrive.internal.record.report"
local shrink = require "cldrive.internal.shrink"

local function main(given, streams)
  local result = shrink.run(given)
  streams.write((result.source:gsub("%s*$", "\n", 1)))
  streams.flush()

  report.notes(result.notes)
  report.notes { ("from %d lines to %d in %d tries; the bug report is %s/README.md"):format(
    result.original_lines, result.lines, result.tries, (given.output:gsub("/+$", ""))) }
  return 0
end

---@type cldrive.Command
return {
  description = "Makes the source and the launch of a failing record small while the same failure stays, with C-Vise.\n"
    .. "It prints the source, and writes it to a folder with a C reproducer and what was expected and seen.\n"
    .. "Example: cldrive shrink votes.jsonl -k blur -o report",
  operand = { name = "file", value = "RECORD", count = 1,
    help = "what cldrive vote, batch or --format json wrote; - is stdin" },
  options = shrink.options,
  main = main,
}
