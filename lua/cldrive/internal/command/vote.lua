-- `cldrive vote PATH...`: runs every kernel on every driver, and prints which of them is the odd one out.
local core = require "opencl.core"
local files = require "cldrive.internal.batch.files"
local options = require "cldrive.internal.vote.options"
local report = require "cldrive.internal.record.report"
local summary = require "cldrive.internal.vote.summary"
local vote = require "cldrive.internal.vote"

local function main(given, streams)
  files.take_paths(given)

  -- The text for a reader goes to stdout, unless the records do.
  local prints_records = given.output == "-" or (given.format and not given.output)
  if given.output == "-" then given.output = nil end
  local function say(text)
    if prints_records then return core.write("messages", text) end
    streams.write(text)
    streams.flush()
  end

  -- A CSV header is written with the first record, so that a vote that is refused prints nothing.
  local format = options.format(given)
  local pending_header, separator = prints_records and format.header or "", ""
  given.on_record = function(record, is_news)
    if prints_records then
      streams.write(pending_header .. format.encode(record))
      streams.flush()
      pending_header = ""
    elseif is_news and record.verdict ~= "AGREE" then
      say(summary.lines(record))
      separator = "\n"
    end
  end

  local result = vote.run(given)
  streams.write(pending_header)
  report.notes(result.notes)
  say(separator .. summary.text(result))
  return 0
end

---@type cldrive.Command
return {
  description = "Runs every kernel of every file on every driver and device with identical inputs, and names the odd one\n"
    .. "out. A kernel with a fault of its own is set aside. It exits with 0 once all are judged, whatever the verdicts.\n"
    .. "Example: cldrive vote kernels/ --driver a.icd --driver b.icd --driver oclgrind --opts both -o votes.jsonl",
  operand = { name = "paths", value = "PATH...", count = "*", help = "files, and folders to search for *.cl" },
  options = options.rows,
  main = main,
}
