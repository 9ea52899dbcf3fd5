local core = require "opencl.core"
local options = require "cldrive.internal.options"
local output = require "cldrive.internal.command.output"
local reader = require "cldrive.internal.record.reader"
local replay = require "cldrive.internal.replay"
local report = require "cldrive.internal.record.report"

local BAD_INPUT = 2

---Replays one of several records, which says what it is and saves to a folder of its own. One whose
---kernel is no longer there does not stop the others.
local function replay_among_many(session, record, number, given)
  local plan = record.plan
  report.notes { ("record %d: %s%s"):format(number, plan.file or "<stdin>", plan.kernel and ", " .. plan.kernel or "") }
  local own = options.merge(given, { save = given.save and given.save .. "/" .. number })
  local ok, result = pcall(replay.run, session, record, own)
  if ok then return result end
  local err = result --[[@as opencl.Error]]
  if not core.is_error(err) or err.kind ~= "lookup" or err.no_device then error(err, 0) end
  report.failure(err)
end

---@type cldrive.Command
return {
  description = "Repeats the run of each record in FILE, on the recorded device unless you name another,\n"
    .. "and says what has changed since.",
  operand = { name = "file", value = "FILE", count = 1, help = "what --format json or a batch wrote; - is stdin" },
  options = options.join(replay.options, output.options),
  main = function(given, streams)
    local show, path = output.take(given, streams), given.file ~= "-" and given.file or nil
    given.file = nil
    local session <close> = require("cldrive.internal.engine.session").open(given)
    local records, status = reader.read(core.read_file(path), path or "<stdin>"), 0
    if #records == 1 then return show(replay.run(session, records[1], given)) end
    for number, record in ipairs(records) do
      local again = replay_among_many(session, record, number, given)
      status = math.max(status, again and show(again) or BAD_INPUT)
    end
    return status
  end,
}
