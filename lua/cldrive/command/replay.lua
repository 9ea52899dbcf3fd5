local core = require "opencl.core"
local options = require "cldrive.options"
local output = require "cldrive.command.output"
local replay = require "cldrive.record.replay"

---@type cldrive.Command
return {
  description = "Repeats the run of each record in FILE, on the recorded device unless you name another,\n"
    .. "and says what has changed since.",
  operand = { name = "file", value = "FILE", count = 1, help = "what --format json or a batch wrote; - is stdin" },
  options = options.join(replay.options, output.options),
  main = function(given, streams)
    local show, file = output.take(given, streams), given.file
    given.file = nil
    local session <close> = require("cldrive.engine.session").open(given)
    local text, status = file == "-" and streams.read() or core.read_file(file), 0
    for _, record in ipairs(require("cldrive.record.reader").read(text, file == "-" and "<stdin>" or file)) do
      status = math.max(status, show(replay.run(session, record, given)))
    end
    return status
  end,
}
