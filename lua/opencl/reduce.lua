-- cl.reduce: makes a kernel that combines the elements of a buffer, from a Lua function.
--
-- A reduction runs in passes. In each, every work-item combines a few elements into one, until one
-- is left. That needs no neutral element, barrier or local size, and rounding errors grow only with
-- the logarithm of the length.
local access = require "opencl.ir.access"
local check = require "opencl.check"
local core = require "opencl.core"
local element = require "opencl.ir.element"
local ir = require "opencl.ir"
local kernel_cache = require "opencl.runtime.kernel_cache"
local operands = require "opencl.runtime.operands"
local parameters = require "opencl.ir.parameters"
local recorder = require "opencl.ir.recorder"
local types = require "opencl.ir.types"
local widening = require "opencl.ir.widening"

local ELEMENTS_PER_WORK_ITEM = 64

-- The type in which items are combined by default. Integers are widened, so that sums do not overflow sooner
-- than Lua's.
local function default_type(item)
  if type(item) == "boolean" or ir.type_of(item):find("^bool") then
    check.fail("type", "map must return a number; count with ir.cast('int', condition)")
  end

  local found = types.get(ir.type_of(item))
  if found.class ~= "integer" or found.bits == 64 then return found end
  return types.with_lanes(types.long, found.lanes)
end

-- The recorded loop ends with `if (k == first) ... else ...`. Writing its first iteration out before it removes that
-- test, which costs a CPU up to half as much again.
local function peel_first_iteration(statements)
  local position = #statements
  while statements[position].kind ~= "loop" do position = position - 1 end
  local loop = statements[position]
  local test = table.remove(loop.body)

  local peeled = { ir.nodes.assignment(loop.symbol, loop.start) }
  table.move(loop.body, 1, #loop.body, #peeled + 1, peeled)
  table.move(test.body, 1, #test.body, #peeled + 1, peeled)
  for i, statement in ipairs(peeled) do table.insert(statements, position + i - 1, statement) end

  loop.start = ir.nodes.binaryoperation("+", loop.start, loop.step)
  table.move(test.else_body, 1, #test.else_body, #loop.body + 1, loop.body)
end

-- Records one pass. Work-item i combines the elements i * spacing, i * spacing + stride and so on.
local function record(combine, map, stated_type, arguments, index_type)
  if map then
    parameters.check_count(map, #arguments, "map")
  elseif #arguments > 1 then
    check.fail("value", "a reduction of several operands needs the option map")
  end

  local function long(name) return ir.scalar(name, "long") end
  local all_arguments = { long "n", long "groups", long "spacing", long "stride", table.unpack(arguments) }

  local kernel = ir.kernel("reduce", all_arguments, { long "i" }, function(n, groups, spacing, stride, ...)
    local inputs = { ... }
    local i = table.remove(inputs)

    local function item_at(k)
      if not map then return inputs[1][k] end
      local scope = { what = "map", index = k, count = n, index_type = index_type,
        goal = widening.goal_for(stated_type) }
      return element.call(scope, map, operands.at(k, table.unpack(inputs)))
    end

    ir.if_(ir.lt(i, groups), function()
      local first = i * spacing
      local last = ir.min(first + stride * (ELEMENTS_PER_WORK_ITEM - 1), n - 1)
      local type, total

      -- The loop serves the first element too, so that `map` is called only once. The total and the
      -- output are declared as soon as `map` has shown their type.
      ir.loop(first, last, stride, function(k)
        local mapped = item_at(k)
        type = stated_type or default_type(mapped)
        local item = ir.var("item", type, mapped)
        total = access.kernel_variable("total", type)

        ir.if_(ir.eq(k, first), function() total.value = item.value end, function()
          total.value = element.call({ what = "the combining function" }, combine, total.value, item.value)
        end)
      end)

      local output = recorder.current().symtab:add(ir.array("partial", type, { "groups" }), "arguments")
      access.of_symbol(output)[i] = total.value
    end)
  end)

  local guard = kernel.body[#kernel.body]
  peel_first_iteration(guard.body)
  return kernel
end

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
  local find_kernel, stated_type = kernel_cache.new(), options.type and types.get(options.type)

  -- Runs one pass, and returns a buffer with a result for each work-item.
  local function run_pass(queue, map, type, ...)
    local arguments, count, key = operands.describe(table.pack(...), nil, type)
    if count == 0 then check.fail("value", "there are no elements to reduce") end
    local kernel, tree = find_kernel(queue, (map and "map, " or "") .. key, function()
      return record(combine, map, type, arguments, operands.index_type(count))
    end)

    -- A CPU's cache works best when a work-item reads neighbouring elements, and a GPU's when neighbouring
    -- work-items do.
    local groups = (count + ELEMENTS_PER_WORK_ITEM - 1) // ELEMENTS_PER_WORK_ITEM
    local spacing, stride = 1, groups
    if queue.device.type == "cpu" then spacing, stride = ELEMENTS_PER_WORK_ITEM, 1 end

    local partial_type = tree.symbol_table:lookup("partial").type
    local partials = queue.context:create_buffer(core.type(partial_type.name), groups)
    local launch_arguments = { count, groups, spacing, stride, ... }
    table.insert(launch_arguments, partials)
    kernel(queue, operands.global_size(groups), table.unpack(launch_arguments))
    queue:enqueue_barrier { event = false } -- The queue may be out of order.
    return partials
  end

  return function(queue, ...)
    check.type(queue, "CommandQueue", "the queue")
    local partials = run_pass(queue, options.map, stated_type, ...)
    while #partials > 1 do partials = run_pass(queue, nil, types.get(partials.type.name), partials) end
    return queue:read(partials):totable()[1]
  end
end

return reduce
