-- Functions of each element: operators, OpenCL C's built-ins, conversions, and a user's own function.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local complex = require "opencl.runtime.complex"
local dtypes = require "opencl.runtime.dtypes"
local graph = require "opencl.runtime.graph"
local operations = require "opencl.runtime.operations"
local user_function = require "opencl.runtime.user_function"

---@class opencl.ndarray
local elements = {}

---An operand of arithmetic. A list is converted to an array, and a Buffer is wrapped.
---@alias opencl.Operand opencl.NDArray|number|boolean|opencl.Complex|table|opencl.Array|opencl.Buffer

local is_array, is_element = array.is, array.is_element

-- The session and type of the first array among the operands. Without one, the first operand becomes one.
local function find_first_array(operands, count)
  for i = 1, count do
    if is_array(operands[i]) then return operands[i].session, operands[i]._dtype end
  end
  operands[1] = array.from(operands[1], array.session_for())
  return operands[1].session, operands[1]._dtype
end

-- Replaces each operand that is more than one Lua value with its node, and returns the session.
local function to_nodes(operands, count)
  local session, dtype = find_first_array(operands, count)
  for i = 1, count do
    if not is_element(operands[i]) then operands[i] = array.from(operands[i], session, dtype) end
  end
  for i = 1, count do
    if is_array(operands[i]) then operands[i] = array.node(operands[i]) end
  end
  return session
end

-- The time of an expression on small arrays is mostly the host's, so the usual operands take a shorter way: arrays of
-- one queue, and numbers. For others this returns nil.
local function apply_to_reals(name, count, a, b)
  if is_array(a) then
    if count == 1 or type(b) == "number" then return graph.apply_to_reals(name, array.node(a), b) end
    if is_array(b) and b.session == a.session then return graph.apply_to_reals(name, array.node(a), array.node(b)) end
  elseif type(a) == "number" and is_array(b) then
    return graph.apply_to_reals(name, a, array.node(b))
  end
  return nil
end

local function define(name, arity, has_shortcut)
  return function(...)
    local count = select("#", ...)
    if count ~= arity then
      check.fail("value", "%s takes %d operand%s, but was given %d", name, arity, arity == 1 and "" or "s", count)
    end
    local node = has_shortcut and apply_to_reals(name, count, ...)
    if node then return array.of_node(node.session, node) end

    local operands = { ... }
    local session = to_nodes(operands, arity)
    return array.of_node(session, graph.apply(name, table.unpack(operands)))
  end
end

for name, definition in pairs(operations.definitions) do
  elements[name] = define(name, definition.arity, definition.arity <= 2 and definition.keeps_reals)
end

-- Other names for the same functions: short ones for the comparisons, and numpy's where OpenCL's differ.
local ALIASES = {
  eq = "equal", ne = "not_equal", lt = "less", le = "less_equal", gt = "greater", ge = "greater_equal",
  absolute = "abs", conjugate = "conj", remainder = "mod", pow = "power", deg2rad = "radians",
  rad2deg = "degrees", arcsin = "asin", arccos = "acos", arctan = "atan", arctan2 = "atan2",
  arcsinh = "asinh", arccosh = "acosh", arctanh = "atanh",
}
for alias, name in pairs(ALIASES) do elements[alias] = elements[name] end

local round_to_whole = elements.round

---The elements rounded to a number of decimal places. Halves go to the even neighbour, as in numpy.
---@param x opencl.Operand
---@param decimals? integer 0 by default. With -1 the results are multiples of 10.
---@return opencl.NDArray
function elements.round(x, decimals)
  decimals = check.type(decimals or 0, "integer", "the number of decimals")
  if decimals == 0 then return round_to_whole(x) end

  x = is_array(x) and x or array.from(x, array.session_for())
  local scale = 10.0 ^ math.abs(decimals)
  if decimals < 0 then return elements.astype(round_to_whole(x / scale) * scale, x.type) end
  if dtypes.is_integer(x._dtype) then return round_to_whole(x) end
  return round_to_whole(x * scale) / scale
end

local complex_array = elements.complex

---A complex number from two Lua numbers, or an array of them if either part is an array.
---@param re opencl.Operand
---@param im? opencl.Operand 0 by default.
---@return any
function elements.complex(re, im)
  if im == nil then im = 0 end
  if type(re) == "number" and type(im) == "number" then return complex.new(re, im) end
  return complex_array(re, im)
end

---A new array with the same elements, side by side in C's order.
---@param x opencl.NDArray
---@return opencl.NDArray
function elements.copy(x)
  return array.copy(array.check(x))
end

---A new array with the elements converted to a type. Reals are rounded to the nearest of a narrower real type, and
---towards zero for an integer type, where they stop at its ends and NaN gives 0. Integers wrap round.
---@param x opencl.NDArray
---@param type opencl.TypeLike
---@return opencl.NDArray
function elements.astype(x, type)
  local dtype = array.check(x).session:check_type(dtypes.get(type))
  return array.of_node(x.session, graph.cast(array.node(x), dtype))
end

---The elements of `if_true` where `condition` is true or not zero, and those of `if_false` elsewhere.
---@param condition opencl.Operand
---@param if_true opencl.Operand
---@param if_false opencl.Operand
---@return opencl.NDArray
function elements.where(condition, if_true, if_false)
  if if_true == nil or if_false == nil then
    check.fail("value", "where takes a condition and two values; nonzero gives the positions of a condition")
  end
  local operands = { condition, if_true, if_false }
  local session = find_first_array(operands, #operands)
  operands[1] = array.from(operands[1], session)

  -- A list takes its type from the other value, as a number does. The condition's type has no part in that.
  local beside = dtypes.bool
  for i = 2, #operands do
    if is_array(operands[i]) then beside = operands[i]._dtype end
  end
  for i = 2, #operands do
    if not is_element(operands[i]) then operands[i] = array.from(operands[i], session, beside) end
  end
  to_nodes(operands, #operands)
  return array.of_node(session, graph.where(table.unpack(operands)))
end

---The elements, kept from `low` to `high`.
---@param x opencl.Operand
---@param low? opencl.Operand
---@param high? opencl.Operand
---@return opencl.NDArray
function elements.clip(x, low, high)
  if low == nil and high == nil then check.fail("value", "clip needs a lower or an upper limit") end
  if low ~= nil then x = elements.maximum(x, low) end
  if high ~= nil then x = elements.minimum(x, high) end
  return x --[[@as opencl.NDArray]]
end
elements.clamp = elements.clip

-- A node for each axis, with each element's position along it, from 1.
local function position_nodes(session, dims)
  local nodes = {}
  for axis = 1, #dims do
    local strides = {}
    for other = 1, #dims do strides[other] = other == axis and 1 or 0 end
    nodes[axis] = graph.position(session, dims, 1, #dims > 1 and strides or nil)
  end
  return nodes
end

---The array of `f` of some nodes and Lua numbers, and then of the positions if `options.index` is set.
function elements._map(session, f, operands, dims, size, options)
  check.type(f, "function", "the function")
  local result = options.type and session:check_type(dtypes.get(options.type))
  for i, operand in ipairs(operands) do
    if not math.type(operand) and (type(operand) == "boolean" or complex.is(operand) or operand.dtype.part) then
      check.fail("type", "operand %d of a function must be a real number or an array of them; pass the parts of a "
        .. "complex array, z:real() and z:imag()", i)
    end
  end
  if options.index then table.move(position_nodes(session, dims), 1, #dims, #operands + 1, operands) end

  local node = user_function.apply(session, f, operands, dims, size,
    { what = "the function", result = result, index_type = "long" })
  if node.dtype.kind == "vector" then
    check.fail("type", "the function must return a number or a condition, not %s", node.dtype)
  end
  return array.of_node(session, node)
end

---@class opencl.MapOptions
---@field type? opencl.TypeLike The result's type, which the arithmetic is then as wide as. By default it is that of
---what the function returns.
---@field index? boolean Also gives the function the element's position along each axis, from 1.

---Applies a Lua function to the elements of arrays and numbers, which are broadcast. The function is recorded as one
---for `cl.elementwise` is, and is fused with the expressions around it. The options may come last.
---@param f fun(...: opencl.ir.Value): opencl.ir.Value
---@param ... opencl.Operand|opencl.MapOptions
---@return opencl.NDArray
function elements.map(f, ...)
  -- As a method, it gets the array first.
  if is_array(f) then return elements.map((...) --[[@as function]], f --[[@as any]], select(2, ...)) end

  local operands, count, options = { ... }, select("#", ...), nil
  if check.class_of(operands[count]) == "table" and #operands[count] == 0 then
    options, operands[count], count = operands[count], nil, count - 1
  end
  options = array.options(options, { type = array.TYPE_OPTION, index = "boolean" })
  if count == 0 then check.fail("value", "map needs an array; nd.fromfunction makes one from positions alone") end

  to_nodes(operands, count)
  local session, dims, size = graph.broadcast(operands)
  return elements._map(session, f, operands, dims, size, options)
end

return elements
