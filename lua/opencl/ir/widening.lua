-- Does the arithmetic of cl.elementwise and cl.reduce in the width of their result, so that `u * u`
-- on ints does not overflow on its way to a long.
--
-- An expression keeps its own type, which decides where it may be stored, and what `ir.rotate` or
-- `ir.type_of` make of it. Beside that it gets a wide form: the same computation in 64 bits. Each
-- operation picks the form that it needs, and the recorder drops the one that nothing uses.
local builtins = require "opencl.ir.builtins"
local expressions = require "opencl.ir.expressions"
local types = require "opencl.ir.types"

local widening = {}

local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do set[word] = true end
  return set
end

-- Operations have the names of Lua's metamethods or of the functions of `ir`.
local CAN_OVERFLOW = set_of "add sub mul unm"
local RETURNS_AN_OPERAND = set_of "select min max fmin fmax clamp abs fabs"

---Says what to widen for a result of type `result`, or returns nil if nothing. A reduction whose type was not
---stated gives nil for `result`: it adds integers as long, and leaves reals as they are.
function widening.goal_for(result)
  if not result then return {} end
  if result.class == "integer" and result.bits < 64 then return nil end
  return { doubles = result.scalar == "double" }
end

---The type of the wide form of a value of `type`. It is `type` itself where there is nothing to widen.
function widening.type_for(goal, type)
  local scalar
  if type.class == "integer" and type.bits < 64 then
    scalar = "long"
  elseif type.scalar == "float" and goal.doubles then
    scalar = "double"
  else
    return type
  end
  return types.with_lanes(types.get(scalar), type.lanes)
end

-- Whether an operand would be rounded if it became a float.
local function is_finer_than_float(operand)
  if math.type(operand) then return types.to_float(operand) ~= operand end
  return operand.type == types.weak_double
end

-- Whether the operation can overflow or round in `type`, even if its operands have not.
local function can_lose(goal, name, type, operands)
  if widening.type_for(goal, type) == type then return false end
  if type.class == "integer" then
    if name == "bnot" then return type.unsigned end
    if name == "abs" then return not type.unsigned end
    return CAN_OVERFLOW[name] or name == "shl"
  end

  for _, operand in ipairs(operands) do
    if is_finer_than_float(operand) then return true end
  end
  return not RETURNS_AN_OPERAND[name]
end

local function is_numeric_node(operand)
  return type(operand) == "table" and types.is_number(operand.type)
end

local function is_shift(name)
  return name == "shl" or name == "shr"
end

-- Builds the operation on operands that are converted to `type`. A shift's count is not converted.
local function build_in(type, name, build, operands, wide_forms)
  -- Lua's integers wrap round. In C only unsigned ones do, and a compiler may assume that a long never overflows.
  if type.scalar == "long" and CAN_OVERFLOW[name] then
    local unsigned = types.with_lanes(types.get("ulong"), type.lanes)
    return expressions.cast(type, build_in(unsigned, name, build, operands, wide_forms))
  end

  local converted = {}
  for i, operand in ipairs(operands) do
    converted[i] = wide_forms[i] or operand
    if is_numeric_node(operand) and not (is_shift(name) and i == 2) then
      converted[i] = expressions.cast(types.with_lanes(type, operand.type.lanes), converted[i])
    end
  end
  return build(table.unpack(converted))
end

-- `>>` brings in zeros at the top of a signed value's own type, as in `(u - 1) >> 31`. So it is done in that type
-- whenever the value fits it.
local function shift_right(build, wide, operands, wide_forms)
  local wide_value, count = wide_forms[1] or operands[1], wide_forms[2] or operands[2]
  local narrowed = expressions.cast(operands[1].type, wide_value)
  local fits = expressions.binaryoperation("==", wide_value, narrowed)
  return expressions.conditional(fits, build(narrowed, count), wide)
end

local function depends_on_width(name)
  return name == "nextafter" or builtins[name] ~= nil and builtins[name].family == "integer"
end

-- Whether a shift by a constant would leave none of the bits of `type`.
local function shifts_all_out(name, type, count)
  return is_shift(name) and math.type(count) and math.abs(count) >= type.bits and type.bits < 64
end

-- Whether a float meets a constant such as 1e300, which only a double holds. Then there is only the wide form.
local function needs_double(operands)
  local has_float, has_large_constant = false, false
  for _, operand in ipairs(operands) do
    if math.type(operand) and not types.to_float(operand) then has_large_constant = true end
    if is_numeric_node(operand) and operand.type.scalar == "float" then has_float = true end
  end
  return has_float and has_large_constant
end

---Builds an operation from its operands (nodes and Lua numbers) and the wide forms that they have.
---Returns its node, and its wide form if it has one.
function widening.apply(goal, name, build, operands, wide_forms)
  if not goal or depends_on_width(name) then return build(table.unpack(operands)) end
  if goal.doubles and needs_double(operands) then
    return build_in(types.get("double"), name, build, operands, wide_forms)
  end

  local own = build(table.unpack(operands))
  if name == "select" and not types.is_number(own.type) or name == "any" or name == "all" then return own end

  local is_comparison = own.type.class == "boolean"
  local type = own.type
  if is_comparison then type = select(2, expressions.unify(name, operands, types.promote)) end
  local wide_type = widening.type_for(goal, type)
  if shifts_all_out(name, type, operands[2]) then return build_in(wide_type, name, build, operands, wide_forms) end

  if not next(wide_forms) and (is_comparison or not can_lose(goal, name, type, operands)) then return own end

  local wide = build_in(wide_type, name, build, operands, wide_forms)
  if is_comparison then return wide end
  if name == "shr" and not type.unsigned and type.bits < 64 then
    wide = shift_right(build, wide, operands, wide_forms)
  end
  return own, wide
end

return widening
