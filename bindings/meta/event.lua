---@meta

---@class opencl.core
local core = {}

---@class opencl.Context
local Context = {}

---@alias opencl.Status "queued"|"submitted"|"running"|"complete"|integer

---The progress of one command, or a user event that commands can wait for.
---@class opencl.Event: opencl.Object
---@field status opencl.Status A negative number where the command has failed.
---@field duration integer Nanoseconds from start to end. Waits for the end; needs a profiling queue.
---@field command_queue? opencl.CommandQueue Nil for a user event.
---@field context opencl.Context
---@field platform opencl.Platform
local Event = {}

---Makes an event that `set_status` ends. If it is released or collected before that, it fails.
---@return opencl.Event
function Context:create_user_event() end

---Waits for the command, and raises if it has failed. It raises at once if the wait could never end:
---the command depends on a user event whose status is not set, and no callback is pending that could set it.
---@return opencl.Event self
function Event:wait() end

---Ends a user event.
---@param status? "complete"|integer A negative number fails the commands that wait for it.
---@return opencl.Event self
function Event:set_status(status) end

---Calls `callback(event, status)` once the event has reached a status, or has failed. It runs on
---this thread, in a wait or in `cl.poll()`; an error in it is raised from there.
---@param status "submitted"|"running"|"complete" May be left out, for "complete".
---@param callback fun(event: opencl.Event, status: opencl.Status)
---@return opencl.Event self
---@overload fun(self: opencl.Event, callback: fun(event: opencl.Event, status: opencl.Status)): opencl.Event
function Event:set_callback(status, callback) end

---Waits for each of the events.
---@param events opencl.Event|opencl.Event[]
function core.wait_for_events(events) end

---Runs the callbacks that are due and releases the arrays of finished transfers, without waiting.
function core.poll() end
