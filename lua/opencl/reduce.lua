-- Each pass has every work-item fold a few elements into one, until one is left. That needs no
-- neutral element, barrier or local size, and rounding errors grow with the logarithm of the length.
local check = require "opencl.check"
local closures = require "opencl.ir.closures"
local core = require "opencl.core"
local ir = require "opencl.ir"
local operands = require "opencl.ir.operands"
local types = require "opencl.ir.types"

local FAN_IN = 64

local function identity(value, extra)
  if type(extra) ~= "nil" then check.fail("value", "a reduction of several operands needs the option map") end
  return value
end

-- The type of what `map` returns. Integers are widened, so that sums do not overflow sooner than Lua's.
local function result_type(map, arguments)
  local name
  ir.kernel("probe", { ir.scalar("n", "long"), table.unpack(arguments) }, {}, function(n, ...)
    name = ir.type_of(map(operands.at(n, ...)))
  end)
  if name:find("^bool") then check.fail("type", "map must return a number; count with ir.cast('int', condition)") end
  local found = types.get(name)
  if found.class ~= "integer" or found.bits == 64 then return found end
  return types.with_lanes(types.long, found.lanes)
end

local function record(combine, map, type, arguments)
  local function long(name) return ir.scalar(name, "long") end
  local partial = ir.array("partial", type, { "groups" })
  return ir.kernel("reduce",
    { partial, long "n", long "groups", long "spacing", long "stride", table.unpack(arguments) },
    { long "i" }, function(partials, n, groups, spacing, stride, ...)
      local inputs = table.pack(...)
      local i = table.remove(inputs)
      ir.if_(ir.lt(i, groups), function()
        local function item(k) return ir.var("item", type, map(operands.at(k, table.unpack(inputs)))).value end
        local first = i * spacing
        local total = ir.var("total", type, item(first))
        ir.loop(first + stride, ir.min(first + stride * (FAN_IN - 1), n - 1), stride, function(k)
          total.value = combine(total.value, item(k))
        end)
        partials[i] = total.value
      end)
    end)
end

---Makes a function `(queue, ...)` that combines all the elements of a typed buffer, and returns the result as a
---number (a list for vectors). With `map` it takes several operands, as `cl.elementwise` does, and combines what
---`map` makes of them. The work is done in `type`: by default that of the elements, with integers widened to long.
---@param combine fun(a: opencl.ir.Value, b: opencl.ir.Value): opencl.ir.Value Associative and commutative.
---@param options? {map: function?, type: string?}
---@return fun(queue: opencl.CommandQueue, ...: any): any
local function reduce(combine, options)
  check.type(combine, "function", "the combining function")
  closures.check_count(combine, 2, "the combining function")
  options = check.options(options, { map = "function", type = "string" })
  local find, stated = operands.kernel_cache(combine, options.map), options.type and types.get(options.type)

  local function pass(queue, map, type, ...)
    local arguments, count, key = operands.describe(table.pack(...), nil, type)
    if count == 0 then check.fail("value", "there are no elements to reduce") end
    local kernel, tree = find(queue, (map == identity and "" or "map ") .. key, function()
      if map ~= identity then closures.check_count(map, #arguments, "map") end
      return record(combine, map, type or result_type(map, arguments), arguments)
    end)
    local groups = (count + FAN_IN - 1) // FAN_IN
    local partials = queue.context:create_buffer(core.type(tree.symbol_table:lookup("partial").type.name), groups)
    -- A CPU's cache likes a work-item to read neighbours; a GPU likes neighbouring work-items to.
    local spacing, stride = 1, groups
    if queue.device.type == "cpu" then spacing, stride = FAN_IN, 1 end
    kernel(queue, operands.global_size(groups), partials, count, groups, spacing, stride, ...)
    queue:enqueue_barrier { event = false } -- The queue may be out of order.
    return partials
  end

  return function(queue, ...)
    check.type(queue, "CommandQueue", "the queue")
    local partials = pass(queue, options.map or identity, stated, ...)
    while #partials > 1 do partials = pass(queue, identity, types.get(partials.type.name), partials) end
    return queue:read(partials):totable()[1]
  end
end

return reduce
