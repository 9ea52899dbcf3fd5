-- C's binary operators on the model's values.
local types = require "cldrive.internal.fit.model.types"

local operators = {}

local ARITHMETIC = {
  ["+"] = function(a, b) return a + b end,
  ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end,
  ["/"] = function(a, b) return a / b end,
  ["&"] = function(a, b) return a & b end,
  ["|"] = function(a, b) return a | b end,
  ["^"] = function(a, b) return a ~ b end,
}

local TESTS = {
  ["=="] = function(a, b) return a == b end,
  ["!="] = function(a, b) return a ~= b end,
  ["<"] = function(a, b) return a < b end,
  [">"] = function(a, b) return a > b end,
  ["<="] = function(a, b) return a <= b end,
  [">="] = function(a, b) return a >= b end,
  ["&&"] = function(a, b) return a ~= 0 and b ~= 0 end,
  ["||"] = function(a, b) return a ~= 0 or b ~= 0 end,
}

local function integer_operator(machine, operator, type)
  local bits = 8 * type.size - 1
  if operator == "<<" then return function(a, b) return a << (b & bits) end end
  if operator == ">>" then
    return function(a, b) return a < 0 and not type.unsigned and ~(~a >> (b & bits)) or a >> (b & bits) end
  end
  if operator ~= "/" and operator ~= "%" then return ARITHMETIC[operator] end
  return function(a, b)
    if b == 0 then return machine:fault("divides by zero", 0, true) or 0 end
    -- A ulong from 2^63 up is negative in Lua.
    local quotient = type.unsigned and a < 0 and (a >> 1) // b << 1 or (a - math.fmod(a, b)) // b
    if type.unsigned and not math.ult(a - quotient * b, b) then quotient = quotient + 1 end
    return operator == "/" and quotient or a - quotient * b
  end
end

local function scalar_operator(machine, operator, type, truth)
  local test = TESTS[operator]
  if test and type.unsigned and type.size == 8 and operator:find("[<>]") then
    return function(a, b) return test(a ~ math.mininteger, b ~ math.mininteger) and truth or 0 end
  end
  if test then return function(a, b) return test(a, b) and truth or 0 end end
  if type.kind == "float" then return ARITHMETIC[operator] end
  local apply, wrap = integer_operator(machine, operator, type), types.converter(type)
  return function(a, b) return wrap(apply(a, b)) end
end

local function pointer_operator(operator, left, right)
  local function offset(pointer) return type(pointer) == "table" and pointer[2] or math.mininteger end
  if TESTS[operator] then
    return function(a, b) return TESTS[operator](offset(a), offset(b)) and 1 or 0 end, types.int
  end
  if types.is_address(left) and types.is_address(right) then
    return function(a, b) return (offset(a) - offset(b)) // left.element.size end, types.long
  end
  local element = (types.is_address(left) and left or right).element
  local step = operator == "-" and -element.size or element.size
  return function(a, b)
    if type(b) == "table" then a, b = b, a end
    return type(a) == "table" and { a[1], a[2] + b * step } or 0
  end, types.pointer(element)
end

---@return fun(a: any, b: any): any apply
---@return cldrive.fit.Type result
---@return cldrive.fit.Type? operands The type to which both must be converted first.
function operators.binary(machine, operator, left, right)
  if types.is_address(left) or types.is_address(right) then return pointer_operator(operator, left, right) end
  local type = types.common(left, (operator == "<<" or operator == ">>") and left or right)
  if type.kind ~= "vector" then
    return scalar_operator(machine, operator, type, 1), TESTS[operator] and types.int or type, type
  end
  local apply, count = scalar_operator(machine, operator, type.element, -1), type.count
  return function(a, b)
    local lanes = {}
    for i = 1, count do lanes[i] = apply(a[i], b[i]) end
    return lanes
  end, TESTS[operator] and types.vector(types.int, count) or type, type
end

return operators
