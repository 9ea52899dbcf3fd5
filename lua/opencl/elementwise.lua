local check = require "opencl.check"
local closures = require "opencl.ir.closures"
local ir = require "opencl.ir"
local operands = require "opencl.ir.operands"

local function record(operation, output_type, arguments)
  closures.check_count(operation, #arguments, "the operation")
  local output = ir.array("result", output_type, { "n" }, { restrict = false }) -- It may be an operand too.
  return ir.kernel("elementwise", { ir.scalar("n", "long"), output, table.unpack(arguments) },
    { ir.scalar("i", "long") }, function(n, result, ...)
      local inputs = table.pack(...)
      local i = table.remove(inputs)
      ir.if_(ir.lt(i, n), function()
        local value, extra = operation(operands.at(i, table.unpack(inputs)))
        if type(value) == "nil" or type(extra) ~= "nil" then
          check.fail("value", "the operation must return one value, the element's")
        end
        result[i] = value
      end)
    end)
end

---Makes a function `(queue, output, ...)` that sets each element of the buffer `output` to `operation` of the
---operands: typed buffers as long as `output`, numbers and `cl.value`s. It returns the launch's event.
---`operation` is recorded as a kernel is, for each context and list of types, and again when a Lua variable
---that it uses has changed.
---@param operation fun(...: opencl.ir.Value): opencl.ir.Value
---@return fun(queue: opencl.CommandQueue, output: opencl.Buffer, ...: any): opencl.Event
local function elementwise(operation)
  check.type(operation, "function", "the operation")
  local find = operands.kernel_cache(operation)
  return function(queue, output, ...)
    check.type(queue, "CommandQueue", "the queue")
    local output_type = operands.element_type(output, "the output")
    local arguments, count, key = operands.describe(table.pack(...), #output, output_type)
    local kernel = find(queue, output_type.name .. "=" .. key, function()
      return record(operation, output_type, arguments)
    end)
    if count == 0 then return queue:enqueue_marker() end
    return kernel(queue, operands.global_size(count), count, output, ...)
  end
end

return elementwise
