-- Prints a record as the command does: messages to stderr, and results to stdout.
local core = require "opencl.core"
local records = require "cldrive.internal.record"

local report = {}

local NS_PER_MS = 1000000

---@alias cldrive.Writer fun(text: string)

---Writes text to stderr, and ends its last line.
local function say(text) core.write("messages", text:find("\n$") and text or text .. "\n") end

---The time is formatted from integers, because `%f` would write a decimal comma in some locales.
---@param label string
---@param ns integer
local function print_time(label, ns)
  say(("[cldrive] %s time: %d.%06d ms"):format(label, ns // NS_PER_MS, ns % NS_PER_MS))
end

---The note about the host's clock is printed once, and only to a user who has asked for times: with the other notes
---after `runs`, and otherwise beside the times.
local function asked_for_runs(record) return record.options ~= nil and record.options.runs ~= nil end

---Prints the times of the transfers and the kernel, for `profiling`. A kernel that did not run has none.
---@param record { upload_ns?: integer, kernel_ns?: integer[], download_ns?: integer, host_clock?: boolean,
---options?: table }
function report.times(record)
  if not record.upload_ns then return end

  print_time("Host -> Device transfers", record.upload_ns)
  for _, ns in ipairs(record.kernel_ns) do print_time("Kernel execution", ns) end
  print_time("Device -> Host transfers", record.download_ns)
  if record.host_clock and not asked_for_runs(record) then report.notes { records.HOST_CLOCK_NOTE } end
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

---Prints notes, which inform the user and are not errors.
---@param notes string[]?
function report.notes(notes)
  for _, note in ipairs(notes or {}) do say("[cldrive] " .. note) end
end

---Prints all that goes to stderr: what the kernel printed, the notes, and why it failed.
---@param record cldrive.Record|{ outcome: cldrive.Outcome, message: string, log?: string }
function report.messages(record)
  if record.printf then say(record.printf) end
  for _, note in ipairs(record.notes or {}) do
    if note ~= records.HOST_CLOCK_NOTE or asked_for_runs(record) then report.notes { note } end
  end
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
  if record.outcome ~= "PASS" then return end

  for _, arg in ipairs(record.args) do
    if type(arg.values) == "userdata" then
      write(arg.name .. ": ")
      arg.values:format(write)
      write("\n")
    elseif arg.values then
      -- A sampler's one value is its description.
      write(("%s: [%s]\n"):format(arg.name, arg.values[1]))
    end
  end
end

function report.formats.json(record, write)
  records.to_json(record, write)
  write("\n")
end

function report.formats.binary(record, write)
  if record.outcome ~= "PASS" then return end
  require("cldrive.internal.record.pickle").encode(records.outputs(record), write)
end

return report
