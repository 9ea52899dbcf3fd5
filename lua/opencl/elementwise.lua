-- cl.elementwise: computes each element of a buffer from a Lua function, with the kernel that ndarrays use.
local assignment = require "opencl.runtime.assignment"
local check = require "opencl.check"
local core = require "opencl.core"
local graph = require "opencl.runtime.graph"
local sessions = require "opencl.runtime.session"
local user_function = require "opencl.runtime.user_function"

-- Unlike a session's launches, this one has an event, and leaves the order of commands to the user.
local function launch(queue, kernel, global_size, local_size, input, first_argument)
  return core.launch_once(kernel, queue, global_size, { local_work_size = local_size }, input.arguments, first_argument)
end

local function is_operand(target, node)
  for _, operand in ipairs(node.operands) do
    if operand.storage and operand.storage.buffer == target.storage.buffer then return true end
  end
  return false
end

---Makes a function `(queue, output, ...)` that sets each element of the buffer `output` to `operation` of the
---operands: typed buffers as long as `output`, numbers and `cl.value`s. It returns the launch's event.
---`operation` is recorded as a kernel is, and again whenever something that it reads may have changed.
---Its arithmetic is as wide as the output's type.
---@param operation fun(...: opencl.ir.Value): opencl.ir.Value
---@return fun(queue: opencl.CommandQueue, output: opencl.Buffer, ...: any): opencl.Event
local function elementwise(operation)
  check.type(operation, "function", "the operation")

  return function(queue, output, ...)
    local session = sessions.of(check.type(queue, "CommandQueue", "the queue"))
    local target = user_function.buffer_node(session, output, "the output", "write")
    local node = user_function.over_buffers(session, operation, table.pack(...), {
      what = "the operation",
      result = target.dtype,
      size = target.size,
      may_return = true,
      unchanged = graph.memory(target.storage, target.dims, target.size, 0),
    })
    return launch(queue, assignment.prepare(session, target, node, is_operand(target, node)))
  end
end

return elementwise
