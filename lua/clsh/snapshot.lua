-- A copy of the memory that a launch may write, so that the launch can be repeated on the same inputs.
local check = require "opencl.check"
local core = require "opencl.core"

local snapshot = {}

---@class clsh.Snapshot
---@field queue opencl.CommandQueue
---@field copies table<any, opencl.Buffer|opencl.Array> By the memory that they were taken from.
local Snapshot = {}
Snapshot.__index = Snapshot

---Puts the contents back, and waits for that.
function Snapshot:restore()
  for memory, copy in pairs(self.copies) do
    if check.class_of(copy) == "Buffer" then
      self.queue:enqueue_copy_buffer(copy --[[@as opencl.Buffer]], memory, { event = false })
    else
      self.queue:write(memory, copy)
    end
  end
  self.queue:finish()
end

function Snapshot:__close()
  for _, copy in pairs(self.copies) do copy:release() end
end

---@param queue opencl.CommandQueue
---@param memory any An argument that the kernel may write.
---@return opencl.Buffer|opencl.Array|nil copy Nil for what is no memory, which the launch will refuse.
local function copy_of(queue, memory)
  local class = check.class_of(memory)
  if class == "Pointer" or class == "Image" then return queue:read(memory) end
  if class ~= "Buffer" or memory.context ~= queue.context then return nil end

  local copy = queue.context:create_buffer(memory.nbytes)
  queue:enqueue_copy_buffer(memory, copy, { event = false })
  return copy
end

---An image that the kernel only writes needs no copy, as each launch leaves the same in it.
---@param queue opencl.CommandQueue
---@param kernel opencl.Kernel
---@param args table
---@return clsh.Snapshot
function snapshot.take(queue, kernel, args)
  local self = setmetatable({ queue = queue, copies = {} }, Snapshot)
  for position, parameter in ipairs(kernel.args) do
    local memory, may_change = args[position], parameter.access_qualifier == "read_write"
    if check.class_of(memory) ~= "Image" then
      may_change = parameter.address_qualifier == "global"
        and (not parameter.type_qualifier.const or core.may_write_const(kernel, position))
    end

    if may_change and (type(memory) == "userdata" or type(memory) == "table") then
      memory = core.lend(memory, "write", queue)
      self.copies[memory] = self.copies[memory] or copy_of(queue, memory)
    end
  end
  return self
end

return snapshot
