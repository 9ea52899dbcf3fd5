-- How the prompt describes the objects of these modules.
local check = require "opencl.check"
local core = require "opencl.core"
local session = require "clsh.session"
local style = require "clsh.style"
local watch = require "clsh.watch"

local objects = {}

-- About how many numbers of a long array are shown at each end.
local NUMBERS_PER_END = 8
-- Where elements are large structs, their text is cut after this many bytes.
local MAX_TEXT = 400
-- A short command is given this long to end, so that its event has a time to show.
local EVENT_SECONDS = 0.05

---@param type opencl.Type
---@return integer
local function elements_per_end(type)
  return math.max(1, NUMBERS_PER_END // type.numbers)
end

---@param array opencl.Array
---@return string
local function elements_text(array)
  local text = tostring(array):sub(2, -2)
  if #text > MAX_TEXT then text = text:sub(1, MAX_TEXT):match("^(.*) ") .. " ..." end
  return style.paint("number", text)
end

---@param array opencl.Array
---@return string
local function abridged(array)
  local shown = elements_per_end(array.type)
  if #array <= 2 * shown then return "[" .. elements_text(array) .. "]" end
  local first, last = array:slice(1, shown), array:slice(#array - shown + 1)
  return ("[%s ... %s]"):format(elements_text(first), elements_text(last))
end

-- For each class that has a description of its own, the function that gives it.
local describers = {}

---@param array opencl.Array
function describers.Array(array)
  return style.paint("type", ("%s[%d]"):format(array.type.name, #array)) .. " " .. abridged(array)
end

---A kernel's fault is raised only once, by the first wait for it. So describing a value must pass it on.
---@param err any
local function raise_unless_harmless(err)
  check.raise_if_interrupted(err)
  if core.is_error(err) and err.kind == "fault" then error(err, 0) end
end

---@param buffer opencl.Buffer
function describers.Buffer(buffer)
  local type = buffer.type or core.type("uchar")
  local count, queue = math.min(#buffer, 2 * elements_per_end(type)), session.queue_in(buffer.context)
  local ok, first = pcall(queue.read, queue, buffer, nil, { size = count * type.size })
  if ok then return ("%s [%s%s]"):format(buffer, elements_text(first), count < #buffer and " ..." or "") end

  local err = first --[[@as opencl.Error]]
  raise_unless_harmless(err)
  return ("%s %s"):format(buffer, style.paint("faint", "(unread: " .. err.message .. ")"))
end

---@param kernel opencl.Kernel
function describers.Kernel(kernel)
  local declarations = {}
  for index, arg in ipairs(kernel.args) do declarations[index] = tostring(arg):match(": (.*)>$") end

  local head = ("%s %s("):format(style.paint("type", "kernel void"), style.paint("name", kernel.name))
  local line = head .. table.concat(declarations, ", ") .. ")"
  if style.length(line) <= style.width() then return line end
  return head .. "\n  " .. table.concat(declarations, ",\n  ") .. ")"
end

---@param program opencl.Program
function describers.Program(program)
  local lines = { tostring(program) }
  for _, kernel in ipairs(program.kernels) do lines[#lines + 1] = describers.Kernel(kernel) end
  return (table.concat(lines, "\n"):gsub("\n", "\n  "))
end

---@param event opencl.Event
function describers.Event(event)
  local deadline = core.clock() + EVENT_SECONDS
  repeat until event.status == "complete" or core.clock() > deadline
  if event.status ~= "complete" then return tostring(event) end

  -- Only an event of a profiling queue has a duration.
  local ok, result = pcall(function() return event.duration end)
  if ok then return ("%s in %s>"):format(tostring(event):sub(1, -2), style.duration(result / 1e9)) end
  raise_unless_harmless(result)
  return tostring(event)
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
  local lines = {}
  if record.message ~= "" then
    lines[1] = outcome .. ": " .. record.message
  else
    local time = record.kernel_ns[1] and " in " .. style.duration(record.kernel_ns[1] / 1e9) or ""
    lines[1] = ("%s: %s%s on %s"):format(outcome, record.kernel, time, record.device)
  end

  if record.log and not record.message:find(record.log, 1, true) then lines[2] = record.log:match("^.*%S") end
  for _, arg in ipairs(record.args) do
    if session.is_usable(arg.values, "Array") then
      lines[#lines + 1] = arg.name .. ": " .. describers.Array(arg.values --[[@as opencl.Array]])
    end
  end
  return table.concat(lines, "\n")
end

---Describes an object, a list of devices or a record. It returns nil for any other value.
---@param value any
---@return string?
function objects.describe(value)
  local class = check.class_of(value)
  value = watch.unwrap(value)
  if describers[class] and session.is_usable(value, class) then return describers[class](value) end
  if class ~= "table" then return nil end

  if is_device_list(value) then return device_table(value) end
  if is_record(value) then return record_text(value) end
  return nil
end

return objects
