-- A storage is a buffer together with what is known about its users. An array and its views share one.
local check = require "opencl.check"
local core = require "opencl.core"

local storages = {}

---@class opencl.runtime.Storage
---@field session opencl.runtime.Session
---@field buffer opencl.Buffer
---@field dtype opencl.runtime.Dtype
---@field count integer How many of the buffer's elements are in use.
---@field bytes integer The size of those.
---@field readers? table The weak set of the nodes that must keep seeing the present elements.
---@field last_node? table The memory node that was last made for it, which serves again until the next write.
---@field is_shared? boolean Other code has the buffer, and may write it without notice.
---@field flags? table<string, boolean> The set of the flags of a buffer that the user made.
---@field is_pinned? boolean Other code refers to the buffer, so it cannot be exchanged for another.
---@field borrowers? table The set of the other queues that have used the buffer since its own queue last did.

---@return opencl.runtime.Storage
function storages.new(session, buffer, dtype, count)
  return { session = session, buffer = buffer, dtype = dtype, count = count, bytes = count * dtype.size }
end

local WEAK_KEYS = { __mode = "k" }

---Notes that a node reads the storage, or has an operand that does.
function storages.add_reader(storage, node)
  storage.readers = storage.readers or setmetatable({}, WEAK_KEYS)
  storage.readers[node] = true
end

---Raises if the buffer's flags forbid a kernel to write it, or else to read it.
function storages.check_access(storage, is_write)
  local flag = is_write and "read_only" or "write_only"
  if storage.flags and storage.flags[flag] then
    check.fail("value", "this array wraps a %s buffer, which no kernel may %s; make the buffer without that flag",
      flag, is_write and "write" or "read")
  end
end

local NO_EVENT = { event = false }

---Makes the later commands of one queue wait for the earlier commands of another.
function storages.order(earlier, later)
  later:enqueue_barrier_with_wait_list(earlier:enqueue_marker(), NO_EVENT)
end

---Makes the storage's own queue wait for the other queues that have used it.
function storages.reclaim(storage)
  for queue in pairs(storage.borrowers) do
    -- The user may have released the queue. Its commands then had to be waited for before.
    if pcall(core.pool_has_idle, queue, 0) then storages.order(queue, storage.session.queue) end
  end
  storage.borrowers = nil
end

return storages
