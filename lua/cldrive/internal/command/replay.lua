-- `cldrive replay FILE`: repeats the run of each record in a file.
local core = require "opencl.core"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local output = require "cldrive.internal.command.output"
local replay = require "cldrive.internal.replay"
local report = require "cldrive.internal.record.report"
local sessions = require "cldrive.internal.engine.session"

---@type cldrive.Option[]
local OWN_OPTIONS = {
  { name = "kernel", flags = "-k --kernel", kind = "text", value = "NAME", group = "Source",
    help = "replay only the records of this kernel" },
  options.find(options.run, "record"),
  { name = "strict", flags = "--strict", kind = "switch", group = "Expected results",
    help = "exit with 1 if any outcome or result is not the recorded one" },
}

---Replays one of several records: says which it is, and saves its outputs to a folder of its own.
---@param session cldrive.Session
---@param record cldrive.Record
---@param number integer
---@param given table
---@return cldrive.Record? record Nil where the source no longer has the kernel. That must not stop the other records.
---@return boolean? differs
local function replay_one_of_many(session, record, number, given)
  local title = record.plan.file or "<stdin>"
  if record.plan.kernel then title = title .. ", " .. record.plan.kernel end
  report.notes { ("record %d: %s"):format(number, title) }

  local own_options = options.merge(given, { save = given.save and given.save .. "/" .. number })
  local ok, result, differs = pcall(replay.run, session, record, own_options)
  if ok then return result, differs end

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
  local choice, is_strict = { record = given.record, kernel = given.kernel }, given.strict
  given.file, given.record, given.kernel, given.strict = nil, nil, nil, nil

  local session <close> = sessions.open(given)
  local records = operand.read(path)

  local highest, same = outcome.EXIT.passed, 0
  local numbers = operand.select(records, path or "<stdin>", choice)
  for _, number in ipairs(numbers) do
    local replayed, differs
    if #records == 1 then
      replayed, differs = replay.run(session, records[1], given)
    else
      replayed, differs = replay_one_of_many(session, records[number], number, given)
    end

    local status = outcome.EXIT.bad_input
    if replayed then status = show(replayed) end
    if is_strict and differs then status = math.max(status, outcome.EXIT.failed) end
    highest = math.max(highest, status)
    if replayed and not differs then same = same + 1 end
  end

  if is_strict then report.notes { ("%d of %d had the recorded outcome and results"):format(same, #numbers) } end
  return highest
end

---@type cldrive.Command
return {
  description = "Repeats the run of each record in FILE, on the recorded device unless you name another,\n"
    .. "and says what has changed since.",
  operand = { name = "file", value = "FILE", count = 1,
    help = "what --format json, a batch or a capture wrote; - is stdin" },
  options = options.join(OWN_OPTIONS, replay.options, output.options),
  main = main,
}
