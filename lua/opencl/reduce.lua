-- cl.reduce: makes a kernel that combines the elements of a buffer, from a Lua function.
local check = require "opencl.check"
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"
local operators = require "opencl.primitives.operators"
local parameters = require "opencl.ir.parameters"
local reductions = require "opencl.primitives.reduce"
local sessions = require "opencl.runtime.session"
local types = require "opencl.ir.types"
local user_function = require "opencl.runtime.user_function"

---Makes a function `(queue, ...)` that combines all the elements of a typed buffer, and returns the result as a
---number (a list for vectors). With `map` it takes several operands, as `cl.elementwise` does, and combines what
---`map` makes of them. The work is done in `type`: by default that of the elements, with integers widened to long.
---@param combine fun(a: opencl.ir.Value, b: opencl.ir.Value): opencl.ir.Value Associative and commutative.
---@param options? {map: function?, type: string?}
---@return fun(queue: opencl.CommandQueue, ...: any): any
local function reduce(combine, options)
  check.type(combine, "function", "the combining function")
  parameters.check_count(combine, 2, "the combining function")
  options = check.options(options, { map = "function", type = "string" })
  local mapping = { what = "map", result = options.type and dtypes.of_buffer(core.type(types.get(options.type).name)) }

  return function(queue, ...)
    local session, operands = sessions.of(check.type(queue, "CommandQueue", "the queue")), table.pack(...)
    if operands.n > 1 and not options.map then
      check.fail("value", "a reduction of several operands needs the option map")
    end

    local node = user_function.over_buffers(session, options.map, operands, mapping)
    if node.size == 0 then check.fail("value", "there are no elements to reduce") end
    local operator = operators.of_function(combine, node.dtype, true)
    local total <close> = reductions.lines(session, operator, node, { outer = 1, length = node.size, inner = 1 })
    return session:read(total, node.dtype, 0)
  end
end

return reduce
