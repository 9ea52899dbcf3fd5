-- How the prompt describes the objects of these modules.
local check = require "opencl.check"
local core = require "opencl.core"
local session = require "clsh.session"
local style = require "clsh.style"
local watch = require "clsh.watch"

local objects = {}

-- About how many numbers of a long array are shown at each end.
local EDGE = 8
-- A short command is given this long to end, so that its event has a time to show.
local EVENT_SECONDS = 0.05

---@param type opencl.Type
---@return integer
local function edge_of(type)
  return math.max(1, EDGE // type.numbers)
end

---@param array opencl.Array
---@return string
local function numbers(array)
  local text = tostring(array):sub(2, -2)
  return style.paint("number", #text > 400 and text:sub(1, 400):match("^(.*) ") .. " ..." or text)
end

---@param array opencl.Array
---@return string
local function abridged(array)
  local edge = edge_of(array.type)
  if #array <= 2 * edge then return "[" .. numbers(array) .. "]" end
  return ("[%s ... %s]"):format(numbers(array:slice(1, edge)), numbers(array:slice(#array - edge + 1)))
end

local by_class = {}

---@param array opencl.Array
function by_class.Array(array)
  return style.paint("type", ("%s[%d]"):format(array.type.name, #array)) .. " " .. abridged(array)
end

---@param buffer opencl.Buffer
function by_class.Buffer(buffer)
  local type = buffer.type or core.type("uchar")
  local count, queue = math.min(#buffer, 2 * edge_of(type)), session.queue_in(buffer.context)
  local ok, first = pcall(queue.read, queue, buffer, nil, { size = count * type.size })
  if ok then return ("%s [%s%s]"):format(buffer, numbers(first), count < #buffer and " ..." or "") end
  local err = first --[[@as opencl.Error]]
  if err.kind == "interrupted" then error(err, 0) end
  return ("%s %s"):format(buffer, style.paint("faint", "(unread: " .. err.message .. ")"))
end

---@param kernel opencl.Kernel
function by_class.Kernel(kernel)
  local declarations = {}
  for index, arg in ipairs(kernel.args) do declarations[index] = tostring(arg):match(": (.*)>$") end
  local head = ("%s %s("):format(style.paint("type", "kernel void"), style.paint("name", kernel.name))
  local line = head .. table.concat(declarations, ", ") .. ")"
  return style.length(line) <= style.width() and line or head .. "\n  " .. table.concat(declarations, ",\n  ") .. ")"
end

---@param program opencl.Program
function by_class.Program(program)
  local lines = { tostring(program) }
  for _, kernel in ipairs(program.kernels) do lines[#lines + 1] = by_class.Kernel(kernel) end
  return (table.concat(lines, "\n"):gsub("\n", "\n  "))
end

---@param event opencl.Event
function by_class.Event(event)
  local deadline = core.clock() + EVENT_SECONDS
  repeat until event.status == "complete" or core.clock() > deadline
  local text = tostring(event)
  local timed, nanoseconds = pcall(function() return event.status == "complete" and event.duration end)
  return timed and nanoseconds and ("%s in %s>"):format(tostring(event):sub(1, -2), style.duration(nanoseconds / 1e9))
    or text
end

---@param devices opencl.Device[]
---@return string
local function device_table(devices)
  local rows = { { "id", "type", "name", "OpenCL", "units", "memory" } }
  for column, title in ipairs(rows[1]) do rows[1][column] = style.paint("faint", title) end
  for _, device in ipairs(devices) do
    rows[#rows + 1] = {
      ("%d:%d"):format(device.platform.number, device.number),
      device.is_simulator and "simulator" or device.type,
      style.paint("name", device.name),
      ("%.1f"):format(device.version_number),
      tostring(device.max_compute_units),
      ("%.1f GiB"):format(device.global_mem_size / 2 ^ 30),
    }
  end
  return style.table(rows)
end

---@param list table
---@return boolean
local function is_device_list(list)
  for index, item in next, list do
    if math.type(index) ~= "integer" or not session.is_usable(item, "Device") then return false end
  end
  return rawget(list, 1) ~= nil
end

---@param value table
---@return boolean
local function is_record(value)
  return rawget(value, "format") and rawget(value, "outcome") and rawget(value, "plan") and rawget(value, "args")
end

---@param record cldrive.Record
---@return string
local function record_text(record)
  local outcome = style.paint(record.outcome == "PASS" and "string" or "error", record.outcome)
  local time = record.kernel_ns[1] and " in " .. style.duration(record.kernel_ns[1] / 1e9) or ""
  local lines = { record.message ~= "" and outcome .. ": " .. record.message
    or ("%s: %s%s on %s"):format(outcome, record.kernel, time, record.device) }
  if record.log and not record.message:find(record.log, 1, true) then lines[2] = record.log:match("^.*%S") end
  for _, arg in ipairs(record.args) do
    if session.is_usable(arg.values, "Array") then
      lines[#lines + 1] = arg.name .. ": " .. by_class.Array(arg.values --[[@as opencl.Array]])
    end
  end
  return table.concat(lines, "\n")
end

---Nil for a value that has no description of its own.
---@param value any
---@return string?
function objects.describe(value)
  local class = check.class_of(value)
  value = watch.unwrap(value)
  if by_class[class] and session.is_usable(value, class) then return by_class[class](value) end
  if class ~= "table" then return nil end
  return is_device_list(value) and device_table(value) or is_record(value) and record_text(value) or nil
end

return objects
