-- A storage is a buffer together with what is known about its users. An array and its views share one.
local core = require "opencl.core"

local storages = {}

---@class opencl.runtime.Storage
---@field session opencl.runtime.Session
---@field buffer opencl.Buffer
---@field dtype opencl.runtime.Dtype
---@field count integer How many of the buffer's elements are in use.
---@field bytes integer The size of those.
---@field readers? table The weak set of the nodes that must keep seeing the present elements.
---@field is_shared? boolean Other code has the buffer, and may write it without notice.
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
