-- cl.elementwise: makes a kernel that computes each element of a buffer, from a Lua function.
local check = require "opencl.check"
local element = require "opencl.ir.element"
local ir = require "opencl.ir"
local kernel_cache = require "opencl.runtime.kernel_cache"
local operands = require "opencl.runtime.operands"
local parameters = require "opencl.ir.parameters"
local widening = require "opencl.ir.widening"

local function record(operation, output_type, arguments, index_type)
  parameters.check_count(operation, #arguments, "the operation")
  local output = ir.array("result", output_type, { "n" }, { restrict = false }) -- It may be an operand too.

  return ir.kernel("elementwise", { ir.scalar("n", "long"), output, table.unpack(arguments) },
    { ir.scalar("i", "long") }, function(n, result, ...)
      local inputs = { ... }
      local i = table.remove(inputs)
      local scope = { what = "the operation", index = i, count = n, index_type = index_type,
        goal = widening.goal_for(output_type) }

      ir.if_(ir.lt(i, n), function()
        result[i] = element.call(scope, operation, operands.at(i, table.unpack(inputs)))
      end)
    end)
end

---Makes a function `(queue, output, ...)` that sets each element of the buffer `output` to `operation` of the
---operands: typed buffers as long as `output`, numbers and `cl.value`s. It returns the launch's event.
---`operation` is recorded as a kernel is, and again whenever something that it reads may have changed.
---Its arithmetic is as wide as the output's type.
---@param operation fun(...: opencl.ir.Value): opencl.ir.Value
---@return fun(queue: opencl.CommandQueue, output: opencl.Buffer, ...: any): opencl.Event
local function elementwise(operation)
  check.type(operation, "function", "the operation")
  local find_kernel = kernel_cache.new()

  return function(queue, output, ...)
    check.type(queue, "CommandQueue", "the queue")
    local output_type = operands.element_type(output, "the output")
    local arguments, count, key = operands.describe(table.pack(...), #output, output_type)
    local kernel = find_kernel(queue, output_type.name .. "=" .. key, function()
      return record(operation, output_type, arguments, operands.index_type(count))
    end)

    if count == 0 then return queue:enqueue_marker() end
    return kernel(queue, operands.global_size(count), count, output, ...)
  end
end

return elementwise
