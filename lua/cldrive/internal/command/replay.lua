-- `cldrive replay FILE`: repeats the run of each record in a file.
local core = require "opencl.core"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local output = require "cldrive.internal.command.output"
local reader = require "cldrive.internal.record.reader"
local replay = require "cldrive.internal.replay"
local report = require "cldrive.internal.record.report"
local sessions = require "cldrive.internal.engine.session"

---Replays one of several records: says which it is, and saves its outputs to a folder of its own.
---@param session cldrive.Session
---@param record cldrive.Record
---@param number integer
---@param given table
---@return cldrive.Record? record Nil where the source no longer has the kernel. That must not stop the other records.
local function replay_one_of_many(session, record, number, given)
  local title = record.plan.file or "<stdin>"
  if record.plan.kernel then title = title .. ", " .. record.plan.kernel end
  report.notes { ("record %d: %s"):format(number, title) }

  local own_options = options.merge(given, { save = given.save and given.save .. "/" .. number })
  local ok, result = pcall(replay.run, session, record, own_options)
  if ok then return result end

  local err = result --[[@as opencl.Error]]
  local is_kernel_missing = core.is_error(err) and err.kind == "lookup" and not err.no_device
  if not is_kernel_missing then error(err, 0) end
  report.failure(err)
  return nil
end

local function main(given, streams)
  local show = output.take_printer(given, streams)
  local path = given.file
  if path == "-" then path = nil end
  given.file = nil

  local session <close> = sessions.open(given)
  local records = reader.read(core.read_file(path), path or "<stdin>")
  if #records == 1 then return show(replay.run(session, records[1], given)) end

  local highest = outcome.EXIT.passed
  for number, record in ipairs(records) do
    local replayed = replay_one_of_many(session, record, number, given)
    local status = outcome.EXIT.bad_input
    if replayed then status = show(replayed) end
    highest = math.max(highest, status)
  end
  return highest
end

---@type cldrive.Command
return {
  description = "Repeats the run of each record in FILE, on the recorded device unless you name another,\n"
    .. "and says what has changed since.",
  operand = { name = "file", value = "FILE", count = 1, help = "what --format json or a batch wrote; - is stdin" },
  options = options.join(replay.options, output.options),
  main = main,
}
