---@meta

-- What the prompt's tools need in order to watch launches, and to build a kernel again.

---@class opencl.core
local core = {}

---@alias opencl.Interceptor
---| fun(queue: opencl.CommandQueue, kernel: opencl.Kernel, gsize: integer[], options: table?): opencl.Event?

---Has a function called in place of each launch from Lua, once the kernel's arguments are set. Nil ends that.
---@param interceptor opencl.Interceptor?
---@return opencl.Interceptor? previous
function core.intercept_launches(interceptor) end

---Makes the launch that an interceptor was given.
---@param queue opencl.CommandQueue
---@param kernel opencl.Kernel
---@param gsize integer[]
---@param options opencl.LaunchOptions Without `event = false`.
---@return opencl.Event
---@return opencl.Event copy The same event. It stays usable when the first is released.
function core.launch_intercepted(queue, kernel, gsize, options) end

---What a kernel or a program was built from. Raises if that is not known.
---@param subject opencl.Kernel|opencl.Program
---@return opencl.Unit
---@return string? name What messages call the source.
---@return string source Without its includes.
function core.unit_of(subject) end
