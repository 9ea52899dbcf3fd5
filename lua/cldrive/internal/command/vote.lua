-- `cldrive vote PATH...`: runs every kernel on every driver, and prints which of them is the odd one out.
local core = require "opencl.core"
local files = require "cldrive.internal.batch.files"
local join = require("cldrive.internal.options").join
local options = require "cldrive.internal.vote.options"
local outcome = require "cldrive.internal.record.outcome"
local report = require "cldrive.internal.record.report"
local summary = require "cldrive.internal.vote.summary"
local vote = require "cldrive.internal.vote"

local BLAMES_NOBODY = { AGREE = true, TOO_SENSITIVE = true, SET_ASIDE = true }

local function main(given, streams)
  local is_strict = given.strict
  given.strict = nil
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
  given.on_record = function(record, is_new)
    if prints_records then
      streams.write(pending_header .. format.encode(record))
      streams.flush()
      pending_header = ""
    elseif is_new and record.verdict ~= "AGREE" then
      say(summary.lines(record))
      separator = "\n"
    end
  end

  local result = vote.run(given)
  streams.write(pending_header)
  report.notes(result.notes)
  say(separator .. summary.text(result))

  for verdict in pairs(result.counts) do
    if is_strict and not BLAMES_NOBODY[verdict] then return outcome.EXIT.failed end
  end
  return outcome.EXIT.passed
end

---@type cldrive.Command
return {
  description = "Runs every kernel of every file on every driver and device with identical inputs,\n"
    .. "and names the odd one out. A kernel with a fault of its own is set aside.\n"
    .. "It exits with 0 once all are judged, whatever the verdicts, unless you give --strict.\n"
    .. "Example: cldrive vote kernels/ --driver a.icd --driver b.icd --opts both -o votes.jsonl",
  operand = { name = "paths", value = "PATH...", count = "*", help = "files, and folders to search for *.cl" },
  options = join(options.rows, {
    { name = "strict", flags = "--strict", kind = "switch", group = "Output",
      help = "exit with 1 if a configuration is accused or there is no majority, also from before --resume" },
  }),
  main = main,
}
