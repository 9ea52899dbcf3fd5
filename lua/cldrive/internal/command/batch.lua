-- `cldrive batch PATH...`: runs every kernel of many files, and writes the records to a file or to stdout.
local core = require "opencl.core"
local batch = require "cldrive.internal.batch"
local files = require "cldrive.internal.batch.files"
local join = require("cldrive.internal.options").join
local options = require "cldrive.internal.batch.options"
local outcome = require "cldrive.internal.record.outcome"
local progress = require "cldrive.internal.jobs.progress"
local report = require "cldrive.internal.record.report"

local function main(given, streams)
  local is_strict = given.strict
  given.strict = nil
  files.take_paths(given)
  if given.output == "-" then given.output = nil end

  -- On stdout, a CSV header is written with the first record, so that a batch that is refused prints nothing.
  local pending_header = ""
  if not given.output then
    local format = options.format(given)
    pending_header = format.header or ""
    given.on_record = function(record)
      streams.write(pending_header .. format.encode(record))
      streams.flush()
      pending_header = ""
    end
  end

  local result = batch.run(given)
  streams.write(pending_header)
  streams.flush()

  report.notes(result.notes)
  core.write("messages", progress.tally("record", result.written + result.resumed, result.resumed, result.counts))

  local passed = result.counts.PASS or 0
  if is_strict and passed < result.written + result.resumed then return outcome.EXIT.failed end
  return outcome.EXIT.passed
end

---@type cldrive.Command
return {
  description = "Runs every kernel of every file, and writes a record for each kernel, size and device.\n"
    .. "It exits with 0 once they are all written, whatever the kernels did, unless you give --strict.",
  operand = { name = "paths", value = "PATH...", count = "*", help = "files, and folders to search for *.cl" },
  options = join(options.rows, {
    { name = "strict", flags = "--strict", kind = "switch", group = "Expected results",
      help = "exit with 1 if any record is no PASS, including those from before --resume" },
  }),
  main = main,
}
