-- Constructors of expression nodes. They check their operands, and add a node for each conversion.
-- Operators mean here what they do in C. Where an operand is expected, a Lua number stands for a
-- literal, and a symbol for a reference to it.
local builtins = require "opencl.ir.builtins"
local check = require "opencl.check"
local node = require "opencl.ir.node"
local types = require "opencl.ir.types"

local expressions = {}

-- The value that a literal of the type holds. This raises if the value does not fit.
local function literal_value(value, datatype)
  if datatype == types.bool then return check.type(value, "boolean", "a bool") end
  if datatype.lanes > 1 or not types.is_number(datatype) or type(value) ~= "number" then
    check.fail("type", "a Lua %s cannot be a literal of type %s", type(value), datatype)
  end
  if datatype.class == "integer" then
    local integer = math.tointeger(value)
    -- Any Lua integer fits a ulong, since Lua holds those of 2^63 or more as negative ones.
    if integer and (datatype.bits == 64 or types.holds(datatype, integer)) then return integer end
  elseif datatype.bits == 64 then
    return value * 1.0
  elseif types.to_float(value) then
    return types.to_float(value)
  end
  return check.fail("value", "%s does not fit in %s", value, datatype)
end

function expressions.literal(value, datatype)
  check.type(value, "number|boolean", "a literal")
  if datatype then
    datatype = types.get(datatype)
  elseif type(value) == "boolean" then
    datatype = types.bool
  else
    datatype = types.of_number(value)
  end
  return node.new("literal", { value = literal_value(value, datatype), type = datatype })
end

---@return table
function expressions.reference(symbol)
  check.type(symbol, "ir.Symbol", "what is referred to")
  if symbol.shape then check.fail("type", "the array '%s' needs a subscript", symbol.name) end
  return node.new("reference", { symbol = symbol, type = symbol.type })
end

---Makes a node of an operand. A Lua number takes its type from `beside`.
---@return table
function expressions.operand(value, beside)
  if type(value) == "number" then return expressions.literal(value, types.of_number(value, beside)) end
  if check.class_of(value) == "ir.Symbol" then return expressions.reference(value) end
  if not (node.is(value) and value.type) then
    check.fail("type", "an operand must be a number or an expression, not %s",
      node.is(value) and "a node of kind " .. value.kind or check.class_of(value))
  end
  return value
end
local operand = expressions.operand

-- Whether a literal can be converted now, rather than by a cast in the kernel.
local function can_fold(literal, to)
  if to.lanes > 1 or not types.is_number(literal.type) then return false end
  if literal.type.unsigned and literal.value < 0 then return false end -- It is a ulong of 2^63 or more.
  return to.class == "real" or literal.type.class == "integer" and types.holds(to, literal.value)
end

local function is_choice_of_literals(value)
  return value.kind == "conditional" and value.if_true.kind == "literal" and value.if_false.kind == "literal"
end

-- Converts a node to a type, without asking whether that is allowed.
local function convert(value, to)
  if value.type == to then return value end
  if value.kind == "literal" and can_fold(value, to) then return expressions.literal(value.value, to) end

  -- A scalar is converted to the lanes' type before it is spread over them.
  if value.type.lanes ~= to.lanes then value = convert(value, types.with_lanes(to, 1)) end

  -- Converting the two constants keeps doubles out of a kernel that only has floats.
  if is_choice_of_literals(value) and value.type.weak and to.class == "real" then
    return expressions.conditional(value.condition, convert(value.if_true, to), convert(value.if_false, to))
  end
  return node.new("cast", { operand = value, type = to })
end

function expressions.cast(to, value)
  to = types.get(to)
  if type(value) == "boolean" or math.type(value) == "integer" and to.name == "ulong" then
    return expressions.literal(value, to)
  end
  value = operand(value)
  local from = value.type
  local numeric = types.is_number(to) and (types.is_number(from) or from == types.bool)
  if from ~= to and not (numeric and (from.lanes == to.lanes or from.lanes == 1)) then
    check.fail("type", "cannot convert %s to %s", from, to)
  end

  -- A real constant is checked here. If it does not fit the integer type, C leaves the result undefined.
  if value.kind == "literal" and from.class == "real" and to.class == "integer" and to.name ~= "ulong" then
    return expressions.coerce((math.modf(value.value)), to)
  end
  return convert(value, to)
end

---Converts a value for storing as `to`, or raises where that needs a cast.
---@return table
function expressions.coerce(value, to)
  if type(value) == "boolean" then return expressions.literal(value, to) end
  if type(value) == "number" and types.is_number(to) then
    return convert(expressions.literal(value, types.with_lanes(to, 1)), to)
  end
  value = operand(value)
  if not types.assignable(value.type, to) then
    check.fail("type", "cannot store %s in %s%s", value.type, to,
      types.is_number(to) and ("; convert it with ir.cast(%q, ...)"):format(to.name) or "")
  end
  return convert(value, to)
end

---Converts numbers to their common type, which `adjust` may change. Returns them and that type.
function expressions.unify(what, values, adjust)
  local common ---@type any
  local function include(value)
    local datatype = operand(value, common).type
    if not types.is_number(datatype) then check.fail("type", "%s needs numbers, not %s", what, datatype) end
    common = common and types.common(common, datatype) or datatype
  end

  -- Lua numbers come last, since they take their type from the others.
  for _, value in ipairs(values) do
    if type(value) ~= "number" then include(value) end
  end
  for _, value in ipairs(values) do
    if type(value) == "number" then include(value) end
  end
  if adjust then common = adjust(common) end

  local converted = {}
  for i, value in ipairs(values) do converted[i] = convert(operand(value, common), common) end
  return converted, common
end

---As `unify`, for two values. Returns both, and their type.
local function unify_pair(what, a, b, adjust)
  -- `operand` raises for nil, which would otherwise end the list early.
  local both, datatype = expressions.unify(what, { a or operand(a), b or operand(b) }, adjust)
  return both[1], both[2], datatype
end
expressions.unify_pair = unify_pair

local function need_integer(what, datatype)
  if datatype.class ~= "integer" then check.fail("type", "%s needs integers, not %s", what, datatype) end
end

---Checks a condition. With `per_lane`, a comparison of vectors will do.
function expressions.condition(value, per_lane)
  if type(value) == "boolean" then
    check.fail("type", "the condition is Lua's own %s, as == and ~= give beside a number; use ir.eq or ir.ne", value)
  end
  value = operand(value)
  if value.type.class ~= "boolean" then
    check.fail("type", "a condition must be a comparison, not %s; use ir.ne(x, 0)", value.type)
  elseif value.type.lanes > 1 and not per_lane then
    check.fail("type", "this condition has %d lanes; use ir.any or ir.all", value.type.lanes)
  end
  return value
end

---Turns a Lua float such as 2.0 into an integer, and returns anything else as it is.
function expressions.integer_if_whole(value)
  return type(value) == "number" and math.tointeger(value) or value
end

---Checks a subscript. A constant one must also be below `count`, if that is a constant too.
function expressions.index(value, count, what)
  local index = operand(expressions.integer_if_whole(value))
  if index.type.class ~= "integer" or index.type.lanes > 1 then
    check.fail("type", "a subscript of %s must be an integer, not %s; use // or ir.cast", what, index.type)
  end
  if index.kind == "literal" and (index.value < 0 or math.type(count) and index.value >= count) then
    check.fail("value", "subscript %d is outside %s, whose subscripts start at 0", index.value, what)
  end
  return index
end

function expressions.arrayreference(symbol, indices)
  check.type(symbol, "ir.Symbol", "what is referred to")
  local shape, checked = symbol.shape or {}, {}
  if #check.type(indices, "table", "the subscripts") ~= #shape or #shape == 0 then
    check.fail("value", "'%s' has rank %d, but is given %d subscripts", symbol.name, #shape, #indices)
  end
  for i, bounds in ipairs(shape) do
    checked[i] = expressions.index(indices[i], bounds.upper, "'" .. symbol.name .. "'")
  end
  return node.new("arrayreference", { symbol = symbol, indices = checked, type = symbol.type })
end

-- A copy of a chain of members, such as `.a.b`, with one more at its end.
local function append(chain, last)
  if not chain then return last end
  return node.new("member", { name = chain.name, indices = chain.indices, member = append(chain.member, last) })
end

---The reference to a member of what `base` refers to. A member that is an array takes an index.
function expressions.member(base, name, index)
  local field = types.member(base.type, check.type(name, "string", "a member's name"))
  if (field.count == nil) ~= (index == nil) then
    check.fail("type", "the member '%s' %s subscript", name, field.count and "needs a" or "takes no")
  end
  local indices = index and { expressions.index(index, field.count, "'" .. name .. "'") }
  return node.new(base.indices and "arrayofstructuresreference" or "structurereference", {
    symbol = base.symbol,
    indices = base.indices,
    member = append(base.member, node.new("member", { name = name, indices = indices })),
    type = field.type,
    repeats = base.repeats or field.repeats,
    is_lane = base.type.lanes > 1,
  })
end

local REFERENCES = { reference = true, arrayreference = true, structurereference = true,
  arrayofstructuresreference = true }

function expressions.is_reference(value)
  return REFERENCES[value.kind] or false
end

---Checks a reference that is to be written.
function expressions.target(value)
  value = operand(value)
  if not expressions.is_reference(value) then check.fail("type", "cannot assign to a node of kind %s", value.kind) end
  if value.symbol.const then check.fail("value", "'%s' is read-only", value.symbol.name) end
  if value.repeats then check.fail("value", "cannot assign to a swizzle that names a lane twice, such as xx") end
  return value
end

function expressions.unaryoperation(operator, value)
  if operator == "!" then
    value = expressions.condition(value, true)
  elseif operator == "-" or operator == "~" then
    value = expressions.unify(operator, { operand(value) }, types.promote)[1]
    if operator == "~" then need_integer(operator, value.type) end
  else
    check.fail("unsupported", "there is no unary operator '%s'", tostring(operator))
  end
  return node.new("unaryoperation", { operator = operator, operand = value, type = value.type })
end

-- The family of each binary operator.
local OPERATORS = {}
for family, list in pairs { arithmetic = "+ - * / %", bitwise = "& | ^ << >>", comparison = "< <= > >= == !=",
  logic = "&& ||" } do
  for operator in list:gmatch("%S+") do OPERATORS[operator] = family end
end

local function logic_operands(lhs, rhs)
  lhs, rhs = expressions.condition(lhs, true), expressions.condition(rhs, true)
  if lhs.type.lanes ~= rhs.type.lanes then
    check.fail("type", "%s and %s differ in their number of lanes; use vectors of one length", lhs.type, rhs.type)
  end
  return lhs, convert(rhs, lhs.type), lhs.type
end

function expressions.binaryoperation(operator, lhs, rhs)
  local family = OPERATORS[operator]
  local datatype
  if not family then check.fail("unsupported", "there is no binary operator '%s'", tostring(operator)) end
  if family == "logic" then
    lhs, rhs, datatype = logic_operands(lhs, rhs)
  else
    lhs, rhs, datatype = unify_pair(operator, lhs, rhs, types.promote)
  end

  if family == "bitwise" then need_integer(operator, datatype) end
  if (operator == "/" or operator == "%") and datatype.class == "integer" and rhs.value == 0 then
    check.fail("value", "integer division by zero")
  end
  if operator == "%" and datatype.class == "real" then return expressions.intrinsiccall("fmod", { lhs, rhs }) end
  if family == "comparison" then datatype = types.condition(datatype) end
  return node.new("binaryoperation", { operator = operator, lhs = lhs, rhs = rhs, type = datatype })
end

function expressions.conditional(condition, if_true, if_false)
  condition = expressions.condition(condition, true)
  local lanes, datatype = condition.type.lanes, node.is(if_true) and if_true.type or nil

  if datatype and not types.is_number(datatype) and lanes == 1 then -- It is a choice of structs or conditions.
    if_false = expressions.coerce(if_false, datatype)
  else
    if_true, if_false, datatype = unify_pair("a choice", if_true, if_false, function(common)
      return types.promote(types.common(common, types.with_lanes(common, lanes)))
    end)
  end

  -- OpenCL C wants the lanes of a vector condition to be as wide as those of the result.
  if lanes > 1 then condition = convert(condition, types.condition(datatype)) end
  return node.new("conditional", { condition = condition, if_true = if_true, if_false = if_false, type = datatype })
end

function expressions.vector(datatype, parts)
  datatype = types.get(datatype)
  if datatype.lanes == 1 then check.fail("type", "%s is not a vector type", datatype) end
  local arguments, lanes = {}, 0
  for i, part in ipairs(check.type(parts, "table", "a vector's parts")) do
    local width = operand(part).type.lanes
    arguments[i] = expressions.coerce(part, types.with_lanes(datatype, width))
    lanes = lanes + width
  end

  if lanes == 1 then return convert(arguments[1], datatype) end
  if lanes ~= datatype.lanes then check.fail("value", "%s has %d lanes, not %d", datatype, datatype.lanes, lanes) end
  return node.new("vector", { arguments = arguments, type = datatype })
end

local DIMENSIONS = 3
local MAX_GEOMETRIC_LANES, MIN_CROSS_LANES = 4, 3

-- For each family of built-in functions, a function that checks the arguments. It returns them converted, and the
-- type of the result.
local FAMILIES = {}

function FAMILIES.real(name, arguments)
  local converted, datatype = expressions.unify(name, arguments, types.real)
  local geometric = name == "normalize" or name == "cross" or builtins[name].family == "geometric"
  if geometric and datatype.lanes > MAX_GEOMETRIC_LANES or name == "cross" and datatype.lanes < MIN_CROSS_LANES then
    check.fail("type", "%s does not take %s", name, datatype)
  end
  return converted, datatype
end

function FAMILIES.number(name, arguments)
  return expressions.unify(name, arguments, types.promote)
end

-- The results of these functions depend on the width, so all their arguments must have one type.
function FAMILIES.integer(name, arguments)
  local first = operand(arguments[1]).type
  if name == "rotate" and first.class == "integer" then
    need_integer(name, operand(arguments[2]).type)
    arguments = { arguments[1], expressions.cast(first, arguments[2]) }
  end
  local converted, datatype = expressions.unify(name, arguments)
  need_integer(name, datatype)
  for _, argument in ipairs(arguments) do
    local was_converted = type(argument) ~= "number" and operand(argument).type.scalar ~= datatype.scalar
    if datatype.weak or was_converted then
      check.fail("type", "%s depends on its operands' width; give them one type with ir.cast", name)
    end
  end
  return converted, datatype
end

function FAMILIES.geometric(name, arguments)
  local converted, datatype = FAMILIES.real(name, arguments)
  return converted, types.with_lanes(datatype, 1)
end

function FAMILIES.predicate(name, arguments)
  local converted, datatype = FAMILIES.real(name, arguments)
  return converted, types.condition(datatype)
end

function FAMILIES.mask(name, arguments)
  local mask = expressions.condition(arguments[1], true)
  if mask.type.lanes == 1 then check.fail("type", "%s needs a comparison of vectors", name) end
  return { mask }, types.bool
end

function FAMILIES.work_item(name, arguments)
  return { expressions.index(arguments[1], DIMENSIONS, "the dimensions of " .. name) }, types.int
end

local ATOMIC_TYPES = { int = true, uint = true, long = true, ulong = true }

function FAMILIES.atomic(name, arguments)
  local target = expressions.target(arguments[1])
  local datatype, space = target.type, target.symbol.space
  local is_float_exchange = name == "atomic_xchg" and datatype.name == "float"
  if not (ATOMIC_TYPES[datatype.name] or is_float_exchange) then
    check.fail("type", "%s needs an int, uint, long or ulong, not %s; cl.reduce combines any type", name, datatype)
  elseif space ~= "global" and space ~= "local" then
    check.fail("type", "%s needs an element of a global or local array", name)
  elseif target.is_lane then
    check.fail("type", "%s cannot change a lane of a vector, which has no address; declare '%s' with scalars instead",
      name, target.symbol.name)
  end
  local converted = { target }
  for i = 2, #arguments do converted[i] = expressions.coerce(arguments[i], datatype) end
  return converted, datatype
end

function expressions.intrinsiccall(name, arguments)
  local builtin = builtins[name]
  if not builtin then check.fail("unsupported", "there is no intrinsic called '%s'", tostring(name)) end
  if #check.type(arguments, "table", "the arguments") ~= builtin.arity then
    check.fail("value", "%s takes %d argument%s, not %d", name, builtin.arity, builtin.arity == 1 and "" or "s",
      #arguments)
  end
  for i = 1, builtin.arity do check.type(arguments[i], "number|boolean|table", "an argument of " .. name) end
  local converted, datatype = FAMILIES[builtin.family](name, arguments)
  return node.new("intrinsiccall", { name = name, builtin = builtin, arguments = converted, type = datatype })
end

return expressions
