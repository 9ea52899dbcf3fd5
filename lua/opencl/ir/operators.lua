-- Lua's operators, with their Lua meaning, in terms of C's. Each takes nodes and Lua numbers.
local expressions = require "opencl.ir.expressions"
local types = require "opencl.ir.types"

local binary, choose, pair = expressions.binaryoperation, expressions.conditional, expressions.pair

local operators = {}

-- Lua holds the upper half of ulong as negative integers, and the operators below wrap as its own do.
local function wrapped(value, other)
  local upper = math.type(value) == "integer" and value < 0 and type(other) == "table" and other.type.scalar == "ulong"
  return upper and expressions.literal(value, "ulong") or value
end

for name, operator in pairs { add = "+", sub = "-", mul = "*", band = "&", bor = "|", bxor = "^" } do
  operators[name] = function(a, b) return binary(operator, wrapped(a, b), wrapped(b, a)) end
end

function operators.unm(a)
  return expressions.unaryoperation("-", a)
end

function operators.bnot(a)
  return expressions.unaryoperation("~", a)
end

function operators.div(a, b)
  a, b = pair("/", a, b, types.real)
  return binary("/", a, b)
end

function operators.pow(a, b)
  a, b = pair("^", a, b, types.real)
  return b.value == 2 and binary("*", a, a) or expressions.intrinsiccall("pow", { a, b })
end

-- Whether C's remainder has the wrong sign: C rounds the quotient towards zero, and Lua down.
local function overshoots(remainder, divisor)
  if divisor.kind == "literal" then return binary(divisor.value > 0 and "<" or ">", remainder, 0) end
  return binary("||", binary("&&", binary("<", remainder, 0), binary(">", divisor, 0)),
    binary("&&", binary(">", remainder, 0), binary("<", divisor, 0)))
end

function operators.mod(a, b)
  a, b = pair("%", a, b, types.promote)
  local remainder = binary("%", a, b)
  if a.type.unsigned then return remainder end
  return choose(overshoots(remainder, b), binary("+", remainder, b), remainder)
end

function operators.idiv(a, b)
  a, b = pair("//", a, b, types.promote)
  local quotient = binary("/", a, b)
  if a.type.class == "real" then return expressions.intrinsiccall("floor", { quotient }) end
  if a.type.unsigned then return quotient end
  return binary("-", quotient, choose(overshoots(binary("%", a, b), b), 1, 0))
end

-- Lua shifts zeros in, gives 0 past the width, and turns round for a negative count.
-- OpenCL C would keep the sign, and take the count modulo the width.
local function shift(forward, backward, value, count)
  local type = math.type(value) and types.weak_long or types.promote(expressions.operand(value).type)
  type = types.with_lanes(type, math.max(type.lanes, expressions.operand(count).type.lanes))
  binary(forward, value, 1) -- Both must be integers.
  binary(forward, 1, count)
  local unsigned = type.unsigned and type or types.get("u" .. type.name)
  local bits, width = expressions.cast(unsigned, value), type.bits
  local function by(operator, amount) return binary(operator, bits, expressions.cast(unsigned, amount)) end
  local shifted
  if math.type(count) then
    shifted = (count >= width or count <= -width) and expressions.cast(unsigned, 0)
      or count >= 0 and by(forward, count) or by(backward, -count)
  else
    shifted = by(forward, count)
    local inside = binary("<", count, width)
    if not count.type.unsigned then
      shifted = choose(binary(">=", count, 0), shifted, by(backward, operators.unm(count)))
      inside = binary("&&", inside, binary(">", count, -width))
    end
    shifted = choose(inside, shifted, 0)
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
