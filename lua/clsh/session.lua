-- The default device, context and queue. Each is made on first use, and again when the user assigns
-- one that it depends on.
local check = require "opencl.check"
local cl = require "opencl"

local session = {
  ---The prompt's globals, with any `device`, `context` and `queue` of the user's own.
  scope = {},
}

local made = {}

---@param name string
---@param class string
---@return any
local function assigned(name, class)
  local value = rawget(session.scope, name)
  return check.class_of(value) == class and value or nil
end

---Whether a value is an object of that class which has not been released.
---@param value any
---@param class string
---@return boolean
function session.is_usable(value, class)
  if getmetatable(value) ~= class then return false end
  local printed, text = pcall(tostring, value)
  return printed and not text:find(": released>$")
end

---@return opencl.Device
function session.device()
  local queue, context = assigned("queue", "CommandQueue"), assigned("context", "Context")
  local device = assigned("device", "Device") or queue and queue.device or context and context.devices[1]
  if device then return device end
  if not session.is_usable(made.device, "Device") then
    local found, message = cl.device()
    made.device = found or check.fail("lookup", "%s", message)
  end
  return made.device
end

---`cldrive.run`, by default on the device that the user has assigned.
---@param options cldrive.RunOptions
---@return cldrive.Record
function session.run(options)
  local copy = {}
  for key, value in pairs(check.type(options, "table", "the options")) do copy[key] = value end
  local chosen = assigned("device", "Device") or assigned("context", "Context") or assigned("queue", "CommandQueue")
  if chosen and not (copy.platform or copy.device or copy.devtype or copy.sanitize) then
    local device = session.device()
    while device.parent_device do device = device.parent_device --[[@as opencl.Device]] end
    -- Unless Oclgrind is registered, its numbers mean another device to a worker.
    copy.device = device.is_simulator and "oclgrind" or ("%d:%d"):format(device.platform.number, device.number)
  end
  return require("cldrive").run(copy)
end

---@return opencl.Context
function session.context()
  local queue = assigned("queue", "CommandQueue")
  local context = assigned("context", "Context") or queue and queue.context
  if context then return context end
  local device = session.device()
  if not session.is_usable(made.context, "Context") or made.context.devices[1] ~= device then
    made.context = cl.create_context(device)
  end
  return made.context
end

---@return opencl.CommandQueue
function session.queue()
  local queue = assigned("queue", "CommandQueue")
  if queue then return queue end
  local context, device = session.context(), session.device()
  queue = made.queue
  if not session.is_usable(queue, "CommandQueue") or queue.context ~= context or queue.device ~= device then
    made.queue = context:create_command_queue(device, { profiling = true })
  end
  return made.queue
end

---The default queue where it is of that context, so that its work comes first; or else a new one.
---@param context opencl.Context
---@return opencl.CommandQueue
function session.queue_in(context)
  local queue = assigned("queue", "CommandQueue") or made.queue
  if session.is_usable(queue, "CommandQueue") and queue.context == context then return queue end
  return context:create_command_queue(nil, { profiling = true })
end

return session
