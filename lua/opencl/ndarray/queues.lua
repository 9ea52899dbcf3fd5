-- Chooses the queue of an array that is made without one.
local check = require "opencl.check"
local core = require "opencl.core"

local queues = {}

---@type opencl.CommandQueue|(fun(): opencl.CommandQueue)|nil
local default

---@param queue opencl.CommandQueue|(fun(): opencl.CommandQueue)|nil
function queues.set_default(queue)
  default = check.type(queue, "CommandQueue|function?", "the queue")
end

-- A queue that nothing refers to any more must not count.
local function live_queues(context)
  if core.queues()[2] and collectgarbage("isrunning") then collectgarbage() end

  local found = {}
  for _, queue in ipairs(core.queues()) do
    if not context or queue.context == context then table.insert(found, queue) end
  end
  return found
end

---@return opencl.CommandQueue
function queues.default()
  if type(default) == "function" then return check.type(default(), "CommandQueue", "the default queue") end
  if not default then
    local found = live_queues()
    default = #found == 1 and found[1] or core.create_context(core.find_device()):create_command_queue()
  end
  return default --[[@as opencl.CommandQueue]]
end

---The queue for an array that wraps a buffer of this context. It must be the one that the buffer's other commands
---use, or the array could be read before they have run.
---@param context opencl.Context
---@return opencl.CommandQueue
function queues.for_context(context)
  if default and queues.default().context == context then return queues.default() end

  local found = live_queues(context)
  if #found > 1 then
    check.fail("value", "this buffer's context has %d queues; say which one the array uses, with the option queue",
      #found)
  end
  return found[1] or context:create_command_queue()
end

return queues
