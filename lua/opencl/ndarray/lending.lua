-- Lets an array serve as a Buffer: as a kernel's argument, in a transfer, or for the host. The bindings call these.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local core = require "opencl.core"
local hazards = require "opencl.runtime.hazards"
local shapes = require "opencl.runtime.shapes"
local storages = require "opencl.runtime.storage"
local writing = require "opencl.ndarray.writing"

local lending = {}

-- The storage of each buffer that a kernel has been given. A kernel keeps its arguments, and may be launched again.
local storage_of = setmetatable({}, { __mode = "kv" })

-- Gets a storage ready for other code. `access` is "read" or "write" for one command on `queue`, or else "keep".
local function prepare(storage, access, queue)
  local session = storage.session
  if queue and queue ~= session.queue and queue.context ~= session.context then
    check.fail("value", "this ndarray belongs to another context; make it with the option queue, or copy it with "
      .. "nd.array(x, { queue = queue })")
  end

  if storage.borrowers then storages.reclaim(storage) end
  if access ~= "read" and not storage.is_shared then hazards.before_write(storage) end

  if access == "keep" and not storage.is_shared then
    storage.is_shared, storage.is_pinned = true, true
    core.pool_detach(storage.buffer)
    session.queue:finish()
  end
  if queue and queue ~= session.queue then
    storage.borrowers, storage.is_pinned = { [queue] = true }, true
    core.pool_detach(storage.buffer)
    storages.order(session.queue, queue)
  end
end

local function refuse(x, reason)
  check.fail("value", "this view of the shape %s %s, so it cannot serve as a buffer; give x:copy() instead, and "
    .. "write a result back with x:assign(copy)", shapes.text(x.dims), reason)
end

local function base_alignment(context)
  local bits = 8
  for _, device in ipairs(context.devices) do bits = math.max(bits, device.mem_base_addr_align) end
  return bits // 8
end

-- The buffer that holds the array's elements and no others.
local function buffer_of(x)
  local storage, element_size = array.storage(x), x._dtype.size
  if x._size == 0 then check.fail("value", "an empty array has no buffer; test x.size first") end
  if x.strides then refuse(x, "has gaps between its elements, or has them in another order") end
  if x._size == #storage.buffer then return storage.buffer end

  if not rawget(x, "part") then
    local alignment = base_alignment(x.session.context)
    if x.offset * element_size % alignment ~= 0 then
      refuse(x, ("starts at byte %d, which is no multiple of %d"):format(x.offset * element_size, alignment))
    end
    rawset(x, "part", storage.buffer:create_sub_buffer(x.offset * element_size, x._size * element_size))
    storage.is_pinned = true
  end
  return x.part
end

---@param access "read"|"write"|"keep"|"argument"
---@param queue? opencl.CommandQueue
---@return opencl.Buffer
function lending.lend(x, access, queue)
  if access == "write" then writing.check_writable(x) end
  local buffer, storage = buffer_of(x), x.storage
  if access == "argument" then
    storage.is_pinned, storage_of[buffer], storage_of[storage.buffer] = true, storage, storage
  else
    prepare(storage, access, queue)
  end
  return buffer
end

---Called before a launch for each of the kernel's buffers.
---@param root opencl.Buffer The buffer of which it is a part or an alias, or else the same one.
function lending.lend_argument(buffer, root, access, queue)
  local storage = storage_of[buffer] or storage_of[root]
  if storage then return prepare(storage, access, queue) end

  -- The array may be gone, while the kernel still has its memory.
  local home = core.pool_queue_of(root)
  if home and home ~= queue then
    core.pool_detach(root)
    if queue then storages.order(home, queue) else home:finish() end
  end
end

return lending
