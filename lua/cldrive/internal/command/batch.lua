local core = require "opencl.core"
local batch = require "cldrive.internal.batch"
local files = require "cldrive.internal.batch.files"
local options = require "cldrive.internal.batch.options"
local progress = require "cldrive.internal.jobs.progress"
local report = require "cldrive.internal.record.report"

local function take_paths(given)
  if given.from == "-" then
    local listed = files.of_list(nil)
    table.move(listed, 1, #listed, #given.paths + 1, given.paths)
    given.from = nil
  elseif not given.paths[1] then
    given.paths = nil
  end
end

---@type cldrive.Command
return {
  description = "Runs every kernel of every file, and writes a record for each kernel, size and device.\n"
    .. "It exits with 0 once they are all written, whatever the kernels did.",
  operand = { name = "paths", value = "PATH...", count = "*", help = "files, and folders to search for *.cl" },
  options = options.rows,
  main = function(given, streams)
    take_paths(given)
    if given.output == "-" then given.output = nil end
    local format = options.format(given)
    local header = not given.output and format.header or ""
    given.on_record = not given.output and function(record)
      streams.write(header .. format.encode(record))
      streams.flush()
      header = ""
    end or nil
    local result = batch.run(given)
    streams.write(header)
    streams.flush()
    report.notes(result.notes)
    core.write("messages", progress.tally("record", result.written + result.resumed, result.resumed, result.counts))
    return 0
  end,
}
