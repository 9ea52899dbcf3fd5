---@meta

---@class opencl.core
local core = {}

---A buffer from the queue's pool, with undefined content. Its memory goes back when it is released or collected.
---@param queue opencl.CommandQueue
---@param type opencl.TypeLike
---@param count integer
---@return opencl.Buffer
function core.pool_allocate(queue, type, count) end

---Whether the queue's pool has idle memory of exactly that size.
---@param queue opencl.CommandQueue
---@param bytes integer
---@return boolean
function core.pool_has_idle(queue, bytes) end

---Frees the idle memory of the queue's pool.
---@param queue opencl.CommandQueue
function core.pool_clear(queue) end

---The queue to whose pool a buffer's memory will go back.
---@param buffer opencl.Buffer
---@return opencl.CommandQueue?
function core.pool_queue_of(buffer) end

---Makes a pooled buffer an ordinary one.
---@param buffer opencl.Buffer
function core.pool_detach(buffer) end

---The bytes of device memory that this Lua state holds, and the host's limit on them, which is 0 for none.
---@return integer used
---@return integer limit
function core.memory_use() end

---The queues that this Lua state has.
---@return opencl.CommandQueue[]
function core.queues() end

---Launches a kernel, and then unsets its buffer arguments, so that it does not keep them alive.
---@param kernel opencl.Kernel
---@param queue opencl.CommandQueue
---@param global_size integer
---@param options table Those of a launch.
---@param last_arguments any[]
---@param ... any The first arguments.
---@return opencl.Event?
function core.launch_once(kernel, queue, global_size, options, last_arguments, ...) end

---Lets the tables with this metatable serve as buffers. `access` is "read", "write", "keep" or "argument".
---@param metatable table
---@param lend fun(array: table, access: string, queue: opencl.CommandQueue?): opencl.Buffer
---@param lend_argument fun(buffer: opencl.Buffer, root: opencl.Buffer, access: string, queue: opencl.CommandQueue?)
---Called before the launch of a kernel that has been given such a table, for each of its buffers. `root` is the
---buffer of which that is a part or an alias, or else the same one.
function core.set_lender(metatable, lend, lend_argument) end

---The Buffer of an ndarray, ready for one command on that queue. Any other value is returned as it is.
---@param value any
---@param access "read"|"write"
---@param queue opencl.CommandQueue
---@return any
function core.lend(value, access, queue) end
