-- The default device, context and queue. Each is made on first use, and again when the user assigns
-- one that it depends on.
local check = require "opencl.check"
local cl = require "opencl"

local session = {
  ---The prompt's globals, with any `device`, `context` and `queue` of the user's own.
  scope = {},
}

-- The device, context and queue that this module has made, for use where the user has assigned none.
local defaults = {}

---The user's global of that name, if it holds an object of that class.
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
  -- An object tells that it has been released only in the way it prints.
  local printed, text = pcall(tostring, value)
  return printed and not text:find(": released>$")
end

---@return opencl.Device
function session.device()
  local device, queue = assigned("device", "Device"), assigned("queue", "CommandQueue")
  local context = assigned("context", "Context")
  if device then return device end
  if queue then return queue.device end
  if context then return context.devices[1] end

  if not session.is_usable(defaults.device, "Device") then
    local found, message = cl.device()
    if not found then check.fail("lookup", "%s", message) end
    defaults.device = found
  end
  return defaults.device
end

---The text that names a device to a worker. A sub-device is named as the device that it is part of.
---@param device opencl.Device
---@return string
function session.name_for_worker(device)
  while device.parent_device do device = device.parent_device --[[@as opencl.Device]] end
  -- Unless Oclgrind is registered, its numbers mean another device to a worker.
  if device.is_simulator then return "oclgrind" end
  return ("%d:%d"):format(device.platform.number, device.number)
end

---Whether the user has chosen the device, by assigning it, a context or a queue.
---@return boolean
function session.has_assigned_device()
  return (assigned("device", "Device") or assigned("context", "Context") or assigned("queue", "CommandQueue")) ~= nil
end

---@return opencl.Context
function session.context()
  local context, queue = assigned("context", "Context"), assigned("queue", "CommandQueue")
  if context then return context end
  if queue then return queue.context end

  local device = session.device()
  if not session.is_usable(defaults.context, "Context") or defaults.context.devices[1] ~= device then
    defaults.context = cl.create_context(device)
  end
  return defaults.context
end

---@return opencl.CommandQueue
function session.queue()
  local queue = assigned("queue", "CommandQueue")
  if queue then return queue end

  local context, device = session.context(), session.device()
  queue = defaults.queue
  if not session.is_usable(queue, "CommandQueue") or queue.context ~= context or queue.device ~= device then
    defaults.queue = context:create_command_queue(device, { profiling = true })
  end
  return defaults.queue
end

---A queue for a context. It is the default queue if possible, so that a command waits for the user's earlier ones.
---@param context opencl.Context
---@return opencl.CommandQueue
function session.queue_in(context)
  local queue = assigned("queue", "CommandQueue") or defaults.queue
  if session.is_usable(queue, "CommandQueue") and queue.context == context then return queue end
  return context:create_command_queue(nil, { profiling = true })
end

return session
