---@meta

---@class opencl.Context
local Context = {}

---A queue of commands for one device. Every `enqueue_*` returns its event first.
---@class opencl.CommandQueue: opencl.Object
---@field context opencl.Context
---@field device opencl.Device
---@field platform opencl.Platform
local CommandQueue = {}

---@class opencl.QueueOptions
---@field profiling? boolean Records when each command starts and ends.
---@field out_of_order? boolean Lets commands run in any order that their wait lists allow.

---The options of every command.
---@class opencl.EnqueueOptions
---@field event_wait_list? opencl.Event|opencl.Event[] Must end before the command starts.
---@field event? boolean When false, the command returns nil for its event, which is cheaper.
---@field blocking? boolean Waits for the command. By default reads, writes and maps do, and no others.

---Makes a queue. Either argument may be left out.
---@param device? opencl.Device The context's first by default.
---@param options? opencl.QueueOptions
---@return opencl.CommandQueue
---@overload fun(self: opencl.Context, options: opencl.QueueOptions): opencl.CommandQueue
function Context:create_command_queue(device, options) end

---Sends the commands to the device, without waiting for them.
---@return opencl.CommandQueue self
function CommandQueue:flush() end

---Waits until all its commands have ended, and runs the callbacks that are due.
---@return opencl.CommandQueue self
function CommandQueue:finish() end

---Reads memory into a new array, or into the one given. Takes the options of that class's
---`enqueue_read_*`.
---@param memory opencl.Buffer|opencl.NDArray|opencl.Image|opencl.Pointer
---@param array? opencl.Array|table If it is left out, the options may come here.
---@param options? table
---@return opencl.Array
function CommandQueue:read(memory, array, options) end

---Writes an array, a table of values or a string of bytes into memory. Takes the options of that
---class's `enqueue_write_*`.
---@param memory opencl.Buffer|opencl.NDArray|opencl.Image|opencl.Pointer
---@param data opencl.Array|table|string
---@param options? table
---@return opencl.Event
function CommandQueue:write(memory, data, options) end

---A command that ends when its wait list has, or without one when all earlier commands have.
---@param options? opencl.EnqueueOptions
---@return opencl.Event
function CommandQueue:enqueue_marker(options) end

---A marker that also holds back all later commands.
---@param options? opencl.EnqueueOptions
---@return opencl.Event
function CommandQueue:enqueue_barrier(options) end

---`enqueue_marker`, with the wait list as an argument.
---@param events? opencl.Event|opencl.Event[]
---@param options? { event?: boolean, blocking?: boolean }
---@return opencl.Event
function CommandQueue:enqueue_marker_with_wait_list(events, options) end

---`enqueue_barrier`, with the wait list as an argument.
---@param events? opencl.Event|opencl.Event[]
---@param options? { event?: boolean, blocking?: boolean }
---@return opencl.Event
function CommandQueue:enqueue_barrier_with_wait_list(events, options) end

---OpenCL 1.1's name for `enqueue_barrier_with_wait_list`.
---@param events? opencl.Event|opencl.Event[]
---@param options? { event?: boolean, blocking?: boolean }
---@return opencl.Event
function CommandQueue:enqueue_wait_for_events(events, options) end
