-- Builds Lua's operators out of C's, so that they keep their Lua meaning. Each function has the name of
-- a metamethod, and takes nodes and Lua numbers.
local expressions = require "opencl.ir.expressions"
local types = require "opencl.ir.types"

local binary, choose, unify_pair = expressions.binaryoperation, expressions.conditional, expressions.unify_pair

local operators = {}

-- Lua has no unsigned integers, so it holds a ulong of 2^63 or more as a negative one. Beside a ulong, a negative
-- Lua integer is therefore taken as the ulong with the same bits.
local function as_ulong_if_needed(value, other)
  local is_negative = math.type(value) == "integer" and value < 0
  if is_negative and type(other) == "table" and other.type.scalar == "ulong" then
    return expressions.literal(value, "ulong")
  end
  return value
end

for name, operator in pairs { add = "+", sub = "-", mul = "*", band = "&", bor = "|", bxor = "^" } do
  operators[name] = function(a, b) return binary(operator, as_ulong_if_needed(a, b), as_ulong_if_needed(b, a)) end
end

function operators.unm(a)
  return expressions.unaryoperation("-", a)
end

function operators.bnot(a)
  return expressions.unaryoperation("~", a)
end

function operators.div(a, b)
  a, b = unify_pair("/", a, b, types.real)
  return binary("/", a, b)
end

function operators.pow(a, b)
  a, b = unify_pair("^", a, b, types.real)
  if b.value == 2 then return binary("*", a, a) end
  return expressions.intrinsiccall("pow", { a, b })
end

-- The condition that C's remainder and the divisor have different signs. Only then do C and Lua disagree, since C
-- rounds the quotient towards zero and Lua rounds it down.
local function signs_differ(remainder, divisor)
  if divisor.kind == "literal" then return binary(divisor.value > 0 and "<" or ">", remainder, 0) end
  return binary("||", binary("&&", binary("<", remainder, 0), binary(">", divisor, 0)),
    binary("&&", binary(">", remainder, 0), binary("<", divisor, 0)))
end

function operators.mod(a, b)
  a, b = unify_pair("%", a, b, types.promote)
  local remainder = binary("%", a, b)
  if a.type.unsigned then return remainder end
  return choose(signs_differ(remainder, b), binary("+", remainder, b), remainder)
end

function operators.idiv(a, b)
  a, b = unify_pair("//", a, b, types.promote)
  local quotient = binary("/", a, b)
  if a.type.class == "real" then return expressions.intrinsiccall("floor", { quotient }) end
  if a.type.unsigned then return quotient end
  return binary("-", quotient, choose(signs_differ(binary("%", a, b), b), 1, 0))
end

-- The type of a shift's result. A Lua number has Lua's 64 bits, and a vector of counts makes the result a vector.
local function shift_type(value, count)
  local type = types.weak_long
  if not math.type(value) then type = types.promote(expressions.operand(value).type) end
  return types.with_lanes(type, math.max(type.lanes, expressions.operand(count).type.lanes))
end

-- Lua shifts zeros in, gives 0 for a count of the width or more, and shifts the other way for a negative count.
-- OpenCL C would keep the sign, and take the count modulo the width.
local function shift(operator, opposite, value, count)
  local type = shift_type(value, count)
  -- These two raise unless the value and the count are integers.
  binary(operator, value, 1)
  binary(operator, 1, count)

  local unsigned = type.unsigned and type or types.get("u" .. type.name)
  local bits, width = expressions.cast(unsigned, value), type.bits
  local function shift_bits(direction, amount) return binary(direction, bits, expressions.cast(unsigned, amount)) end

  local shifted
  if not math.type(count) then
    shifted = shift_bits(operator, count)
    local in_range = binary("<", count, width)
    if not count.type.unsigned then
      shifted = choose(binary(">=", count, 0), shifted, shift_bits(opposite, operators.unm(count)))
      in_range = binary("&&", in_range, binary(">", count, -width))
    end
    shifted = choose(in_range, shifted, 0)
  elseif count >= width or count <= -width then
    shifted = expressions.cast(unsigned, 0)
  elseif count >= 0 then
    shifted = shift_bits(operator, count)
  else
    shifted = shift_bits(opposite, -count)
  end
  return expressions.cast(type, shifted)
end

function operators.shl(value, count)
  return shift("<<", ">>", value, count)
end

function operators.shr(value, count)
  return shift(">>", "<<", value, count)
end

return operators
