-- A record as the command shows it.
local core = require "opencl.core"
local records = require "cldrive.internal.record"

local report = {}

---@alias cldrive.Writer fun(text: string)

local function say(text) core.write("messages", text:find("\n$") and text or text .. "\n") end

---Prints what `profiling` asks for.
---@param record { upload_ns?: integer, kernel_ns?: integer[], download_ns?: integer }
function report.times(record)
  -- In integers, since a host's locale may write a decimal comma.
  local function line(label, ns) say(("[cldrive] %s time: %d.%06d ms"):format(label, ns // 1000000, ns % 1000000)) end
  if not record.upload_ns then return end
  line("Host -> Device transfers", record.upload_ns)
  for _, ns in ipairs(record.kernel_ns) do line("Kernel execution", ns) end
  line("Device -> Host transfers", record.download_ns)
end

---The log without its first line, where the message already quotes that line.
---@param log string
---@param message string
---@return string
local function rest_of_log(log, message)
  -- Intel's compiler announces itself before its first error.
  log = log:gsub("^%s*Compilation started\n", "")
  local first, rest = log:match("^%s*([^\n]*)\n?(.*)")

  -- POCL writes "error: " before the place, and the message has it after.
  local reordered = first:gsub("^error: (.-:%d+:%d+): ", "%1: error: ")
  if message:find(first, 1, true) or message:find(reordered, 1, true) then return rest end
  return first .. "\n" .. rest
end

---Prints a message, and after it the compiler's log.
---@param failure { message: string, log?: string }
function report.failure(failure)
  say("cldrive: " .. failure.message)
  local log = rest_of_log(failure.log or "", failure.message)
  if log:find("%S") then say(log) end
end

---Prints lines that are no failure.
---@param notes string[]?
function report.notes(notes)
  for _, note in ipairs(notes or {}) do say("[cldrive] " .. note) end
end

---Prints all that goes to stderr: what the kernel printed, the notes, and why it failed.
---@param record cldrive.Record|{ outcome: cldrive.Outcome, message: string, log?: string }
function report.messages(record)
  if record.printf then say(record.printf) end
  report.notes(record.notes)
  if record.outcome == "PASS" then return end
  report.failure { message = record.outcome .. ": " .. record.message, log = record.log }
  for _, finding in ipairs(record.findings or {}) do
    if finding.message ~= record.message then say("cldrive: " .. finding.message) end
    if finding.code then say("    " .. finding.code:match("^%s*(.*)")) end
  end
end

---The ways of writing a record to stdout.
---@type table<string, fun(record: cldrive.Record, write: cldrive.Writer)>
report.formats = {}

function report.formats.text(record, write)
  for _, arg in ipairs(record.outcome == "PASS" and record.args or {}) do
    if type(arg.values) == "userdata" then
      write(arg.name .. ": ")
      arg.values:format(write)
      write("\n")
    elseif arg.values then
      write(("%s: [%s]\n"):format(arg.name, arg.values[1]))
    end
  end
end

function report.formats.json(record, write)
  records.to_json(record, write)
  write("\n")
end

function report.formats.binary(record, write)
  if record.outcome == "PASS" then require("cldrive.internal.record.save").pickle(records.outputs(record), write) end
end

return report
