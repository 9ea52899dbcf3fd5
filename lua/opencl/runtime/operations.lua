-- The operations on elements, under numpy's names: the types that each takes and gives, and its tree in opencl.ir.
local builtins = require "opencl.ir.builtins"
local check = require "opencl.check"
local dtypes = require "opencl.runtime.dtypes"
local expressions = require "opencl.ir.expressions"
local functions = require "opencl.runtime.functions"
local memo = require "opencl.runtime.memo"
local node = require "opencl.ir.node"
local types = require "opencl.ir.types"

local operations = {}

local binary, cast, choose = expressions.binaryoperation, expressions.cast, expressions.conditional

---An operation for one type of operands.
---@class opencl.runtime.Operation
---@field key string The same for operations that compute the same.
---@field dtype opencl.runtime.Dtype The type of the result.
---@field input? opencl.runtime.Dtype The type that the operands must have.
---@field build? fun(...: opencl.ir.Node): opencl.ir.Node Makes the tree from those of the operands. A gather has none.

---A node that calls a function outside the tree. `define(definitions)` adds its text to a list, and returns its name.
function operations.call(define, result, arguments)
  return node.new("helpercall", { define = define, type = types.get(result.c), arguments = arguments })
end

local function call_function(name, dtype, result, ...)
  return operations.call(function(definitions) return functions.define(definitions, name, dtype) end, result, { ... })
end

local function builtin(name, ...)
  return expressions.intrinsiccall(name, { ... })
end

local function part(value, name)
  return expressions.member(value, name)
end

-- The condition that a value is not zero.
local function truth(dtype, value)
  if dtype.kind ~= "complex" then return binary("!=", value, 0) end
  return binary("||", binary("!=", part(value, "x"), 0), binary("!=", part(value, "y"), 0))
end

-- Converts a computed value to the type of a result. A half is rounded after every operation, as it would be if it
-- were stored, so that fusing changes nothing.
local function as_result(value, dtype)
  if dtype == dtypes.half then return call_function("round_to_half", dtypes.get(value.type.name), dtype, value) end
  return cast(dtype.c, value)
end
operations.as_result = as_result

-- Each definition has these fields:
--   arity    the number of operands
--   input    a function from their common type to the one that they are converted to; by default they are not
--   result   a function from that type to the result's; by default the same
--   takes_int    whether the second operand is an int, whatever the type of the first
--   bool, integer, real, complex    for each kind of type that it takes, a function (dtype, ...) that builds the tree
-- A function of opencl.runtime.functions with the operation's name serves for a kind that has none here.
local definitions = {}
operations.definitions = definitions

local function to_bool() return dtypes.bool end
local function to_part(dtype) return dtype.part or dtype end
local function bool_to_char(dtype) return dtype == dtypes.bool and dtypes.char or dtype end
local function same(_, a) return a end

local function operator(symbol)
  return function(_, a, b) return binary(symbol, a, b) end
end

local function named_builtin(name)
  return function(_, ...) return builtin(name, ...) end
end

-- Only unsigned integers wrap round in C.
local function wrapping(symbol)
  return function(dtype, a, b)
    local unsigned = dtype.size == dtypes.long.size and "ulong" or "uint"
    return binary(symbol, cast(unsigned, a), cast(unsigned, b))
  end
end

-- Arithmetic

definitions.add = { arity = 2, bool = operator "|", integer = wrapping "+", real = operator "+",
  complex = operator "+" }
definitions.subtract = { arity = 2, integer = wrapping "-", real = operator "-", complex = operator "-" }
definitions.multiply = { arity = 2, bool = operator "&", integer = wrapping "*", real = operator "*" }
definitions.divide = {
  arity = 2,
  input = function(dtype) return dtypes.inexact(dtype) == dtype and dtype or dtypes.double end,
  real = operator "/",
}
definitions.floor_divide = { arity = 2, input = bool_to_char }
definitions.mod = { arity = 2, input = bool_to_char }
definitions.fmod = { arity = 2, input = bool_to_char, real = named_builtin "fmod" }
definitions.power = { arity = 2, input = bool_to_char, real = named_builtin "pow" }
definitions.square = {
  arity = 1,
  input = bool_to_char,
  integer = function(dtype, a) return wrapping "*" (dtype, a, a) end,
  real = function(_, a) return binary("*", a, a) end,
  complex = function(dtype, a) return call_function("multiply", dtype, dtype, a, a) end,
}

local function negate(_, a) return expressions.unaryoperation("-", a) end
local function negate_integer(dtype, a) return wrapping "-" (dtype, expressions.literal(0), a) end

definitions.copy = { arity = 1, bool = same, integer = same, real = same, complex = same }
definitions.negative = { arity = 1, integer = negate_integer, real = negate, complex = negate }
definitions.sign = { arity = 1 }
definitions.abs = {
  arity = 1,
  result = to_part,
  bool = same,
  integer = function(dtype, a)
    if dtype.kind == "unsigned" then return a end
    return choose(binary("<", a, 0), cast(dtype.c, negate_integer(dtype, a)), a)
  end,
  real = named_builtin "fabs",
  complex = function(_, a) return builtin("hypot", part(a, "x"), part(a, "y")) end,
}

for name, builtin_name in pairs { minimum = "min", maximum = "max" } do
  local build = named_builtin(builtin_name)
  definitions[name] = { arity = 2, bool = build, integer = build }
  definitions["f" .. builtin_name] = { arity = 2, bool = build, integer = build, real = build }
end

for _, name in ipairs { "floor", "ceil", "trunc" } do
  definitions[name] = { arity = 1, bool = same, integer = same, real = named_builtin(name) }
end

-- numpy rounds halves to the even neighbour, where OpenCL's round goes away from zero.
definitions.round = { arity = 1, integer = same, real = named_builtin "rint", complex = named_builtin "rint" }

-- Bits and logic

for name, symbol in pairs { bitwise_and = "&", bitwise_or = "|", bitwise_xor = "^" } do
  definitions[name] = { arity = 2, bool = operator(symbol), integer = operator(symbol) }
end
definitions.left_shift = { arity = 2, input = bool_to_char }
definitions.right_shift = { arity = 2, input = bool_to_char }

local function is_zero(_, a) return binary("==", a, 0) end

definitions.invert = { arity = 1, bool = is_zero,
  integer = function(_, a) return expressions.unaryoperation("~", a) end }
definitions.logical_not = { arity = 1, input = to_bool, bool = is_zero }
for name, symbol in pairs { logical_and = "&", logical_or = "|", logical_xor = "^" } do
  definitions[name] = { arity = 2, input = to_bool, bool = operator(symbol) }
end

-- Comparisons

for name, symbol in pairs { less = "<", less_equal = "<=", greater = ">", greater_equal = ">=", equal = "==",
  not_equal = "!=" } do
  local build = operator(symbol)
  definitions[name] = { arity = 2, result = to_bool, bool = build, integer = build, real = build, compares = symbol }
end

function definitions.equal.complex(_, a, b) return builtin("all", binary("==", a, b)) end

function definitions.not_equal.complex(_, a, b) return builtin("any", binary("!=", a, b)) end

for name, quantifier in pairs { isnan = "any", isinf = "any", isfinite = "all" } do
  definitions[name] = { arity = 1, input = dtypes.inexact, result = to_bool, real = named_builtin(name),
    complex = function(_, a) return builtin(quantifier, builtin(name, a)) end }
end
definitions.signbit = { arity = 1, input = dtypes.inexact, result = to_bool, real = named_builtin "signbit" }

-- Complex numbers

local function zero(dtype) return cast(dtype.c, 0) end

definitions.real = { arity = 1, result = to_part, bool = same, integer = same, real = same,
  complex = function(_, a) return part(a, "x") end }
definitions.imag = { arity = 1, result = to_part, bool = zero, integer = zero, real = zero,
  complex = function(_, a) return part(a, "y") end }
definitions.conj = { arity = 1, input = bool_to_char, integer = same, real = same }
definitions.angle = {
  arity = 1,
  input = dtypes.inexact,
  result = to_part,
  real = function(_, a) return builtin("atan2", 0, a) end,
  complex = function(_, a) return builtin("atan2", part(a, "y"), part(a, "x")) end,
}
definitions.complex = {
  arity = 2,
  input = function(dtype) return dtype.part and dtype or dtypes.complex_of(dtype).part end,
  result = dtypes.complex_of,
  real = function(dtype, re, im) return expressions.vector(dtypes.complex_of(dtype).c, { re, im }) end,
}

-- OpenCL C's other built-in functions. Those on whole vectors have no meaning for an element, and `remainder` is
-- numpy's name for `mod`.
local LEFT_OUT = { normalize = true, cross = true, remainder = true }

for name, facts in pairs(builtins) do
  if not definitions[name] and not LEFT_OUT[name] then
    if facts.family == "real" then
      definitions[name] = { arity = facts.arity, input = dtypes.inexact, real = named_builtin(name) }
    elseif facts.family == "integer" then
      definitions[name] = { arity = facts.arity, integer = named_builtin(name) }
    end
  end
end

definitions.isnormal = { arity = 1, input = dtypes.inexact, result = to_bool, real = named_builtin "isnormal" }

-- The built-ins of a real and an int, which opencl.ir does not have.
for _, name in ipairs { "ldexp", "pown", "rootn" } do
  definitions[name] = { arity = 2, input = dtypes.inexact, takes_int = true,
    real = function(dtype, a, n) return operations.call(function() return name end, dtype, { a, n }) end }
end

-- Whether real operands go to the operation as they are. graph.apply treats some powers apart.
for name, definition in pairs(definitions) do
  local keeps_type = not definition.input or definition.input(dtypes.float) == dtypes.float
  definition.keeps_reals = keeps_type and name ~= "power" and not definition.takes_int
end

local function builder_for(name, dtype, result)
  local build = definitions[name][dtypes.is_integer(dtype) and "integer" or dtype.kind]
  if build or not functions.has(name, dtype) then return build end
  return function(_, ...) return call_function(name, dtype, result, ...) end
end

local ADVICE = { bool = "convert with astype, or use ~, & and |", complex = "use its abs, real or imag" }

local function specialize(name, input)
  local definition = definitions[name]
  local result = definition.result and definition.result(input) or input
  local build = builder_for(name, input, result)
  if not build then
    check.fail("type", "%s does not take elements of type %s; %s", name, input,
      ADVICE[input.kind] or "convert with astype")
  end

  return {
    key = name .. ":" .. input.name,
    input = input,
    dtype = result,
    build = function(...)
      if build == same then return (...) end
      return as_result(build(input, ...), result)
    end,
  }
end

local specialized = memo(function(name)
  return memo(function(input) return specialize(name, input) end)
end)

---The operation of that name for operands of type `input`. This raises if it does not take that type.
---@return opencl.runtime.Operation
function operations.get(name, input)
  return specialized[name][input]
end

local function convert(value, from, to)
  if to.kind == "bool" then return cast(to.c, truth(from, value)) end
  if to.kind == "complex" and from.kind ~= "complex" then
    return expressions.vector(to.c, { cast(to.part.c, value), 0 })
  end

  -- C leaves a real that is out of range undefined. Here it gives the nearest integer of the type, and NaN gives 0.
  if from.kind == "real" and dtypes.is_integer(to) then
    local saturated = operations.call(function() return ("convert_%s_sat"):format(to.c) end, to, { value })
    return cast(to.c, choose(builtin("isnan", value), 0, saturated))
  end

  if to == dtypes.half and from.kind ~= "real" then value = cast("float", value) end
  return as_result(value, to)
end

local casts = memo(function(from)
  return memo(function(to)
    if from.kind == "complex" and to.kind ~= "complex" and to.kind ~= "bool" then
      check.fail("type", "%s cannot be converted to %s; take its real, imag or abs first", from, to)
    end
    return { key = "cast:" .. to.name, dtype = to, build = function(value) return convert(value, from, to) end }
  end)
end)

---The conversion from one type to another.
---@return opencl.runtime.Operation
function operations.cast(from, to)
  return casts[from][to]
end

---For each type, the choice between two values by a bool.
operations.where = memo(function(dtype)
  return {
    key = "where",
    dtype = dtype,
    build = function(condition, a, b) return cast(dtype.c, choose(binary("!=", condition, 0), a, b)) end,
  }
end)

return operations
