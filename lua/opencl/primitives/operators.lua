-- The operators with which reductions and scans combine elements.
local dtypes = require "opencl.runtime.dtypes"
local ordering = require "opencl.primitives.ordering"
local tuning = require "opencl.primitives.tuning"
local user_function = require "opencl.runtime.user_function"

local operators = {}

---@class opencl.primitives.Operator
---@field key string Differs for each source.
---@field dtype table The type of the elements, and of what they are combined into.
---@field source string Defines the associative C function `combine(a, b)`.
---@field is_commutative boolean
---@field has_position? boolean Whether it combines structs of the type `located_t`: an element and its position.

-- Integers are combined as unsigned ones, since only those wrap round in C.
local function wrapping(dtype, symbol)
  local unsigned = dtype.size == 8 and "ulong" or "uint"
  return ("(%s)((%s)a %s (%s)b)"):format(dtype.c, unsigned, symbol, unsigned)
end

-- For each operator, a function that gives the C expression which combines `a` and `b` of a type.
local EXPRESSIONS = {}

function EXPRESSIONS.sum(dtype)
  if dtype.kind == "bool" then return "a | b" end
  if dtype.kind == "signed" or dtype.kind == "unsigned" then return wrapping(dtype, "+") end
  return "a + b"
end

function EXPRESSIONS.prod(dtype)
  if dtype.kind == "bool" then return "a & b" end
  if dtype.kind == "real" then return "a * b" end
  if dtype.kind == "complex" then return ("(%s)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)"):format(dtype.c) end
  return wrapping(dtype, "*")
end

-- A NaN wins over any number, in both directions.
local function extreme(dtype, symbol)
  if dtype.kind == "real" then return ("((a %s b) | (a != a)) ? a : b"):format(symbol) end
  if dtype.kind ~= "complex" then return ("a %s b ? a : b"):format(symbol) end
  return ("is_nan(a) || (!is_nan(b) && (a.x %s b.x || (a.x == b.x && a.y %s b.y))) ? a : b"):format(symbol, symbol)
end

function EXPRESSIONS.min(dtype) return extreme(dtype, "<") end
function EXPRESSIONS.max(dtype) return extreme(dtype, ">") end

-- Of equal elements, and of NaNs, the first one wins.
local LOCATING = [[
typedef struct {
  value_t value;
  long position;
} located_t;

static bool wins(value_t a, value_t b) { return !is_nan(b) && (is_nan(a) || %s); }

static located_t combine(located_t a, located_t b) {
  if (wins(a.value, b.value) || (a.position < b.position && !wins(b.value, a.value)))
    return a;
  return b;
}
]]
local IS_BETTER = { argmin = "is_less(a, b)", argmax = "is_less(b, a)" }

local function make(name, dtype)
  local source
  if IS_BETTER[name] then
    source = LOCATING:format(IS_BETTER[name])
  else
    source = ("static value_t combine(value_t a, value_t b) { return %s; }\n"):format(EXPRESSIONS[name](dtype))
  end
  return { key = name .. " " .. dtype.name, dtype = dtype, source = ordering.comparison(dtype) .. source,
    is_commutative = true, has_position = IS_BETTER[name] ~= nil }
end

local known = { sum = {}, prod = {}, min = {}, max = {}, argmin = {}, argmax = {} }

---@param name "sum"|"prod"|"min"|"max"|"argmin"|"argmax"
---@return opencl.primitives.Operator
function operators.get(name, dtype)
  local operator = known[name][dtype] or make(name, dtype)
  known[name][dtype] = operator
  return operator
end

---The operator of a user's Lua function of two elements.
---@param is_commutative boolean
---@return opencl.primitives.Operator
function operators.of_function(combine, dtype, is_commutative)
  local recorded = user_function.record(combine, { dtype, dtype }, { what = "the combining function", result = dtype })
  return { key = recorded.key, dtype = dtype, source = recorded:source("combine"), is_commutative = is_commutative }
end

-- `fetch(i, k)` reads the input's element i, which is at position k of its line. Both count from 0.
local PLAIN_ACCESS = [[
typedef input1_t total_t;
#define fetch(i, k) input1(i)
#define OUTPUT_PARAMETERS global STORED *restrict output
#define store(i, total) STORE_VALUE(i, total)
]]

-- After the first pass the positions are a second input. Stored positions count from 1.
local LOCATED_ACCESS = [[
typedef located_t total_t;
static total_t locate(value_t value, long position) {
  total_t total = {value, position};
  return total;
}
#define fetch(i, k) locate(input1(i), %s)
#define OUTPUT_PARAMETERS global STORED *restrict output, global long *restrict positions
#define store(i, total) (STORE_VALUE(i, (total).value), positions[i] = (total).position)
]]

---The C that comes before the kernel of a reduction or a scan. Besides what the input and the operator define, it has
---`total_t`, `fetch(i, k)`, `OUTPUT_PARAMETERS` and `store(i, total)`.
---@param operator opencl.primitives.Operator
---@param has_positions? boolean Whether the input has a second node, with the positions.
---@param batch? integer As for `input:source`.
function operators.prelude(operator, input, has_positions, batch)
  local access = PLAIN_ACCESS
  if operator.has_position then access = LOCATED_ACCESS:format(has_positions and "input2(i)" or "(k) + 1") end

  local storing = tuning.defines {
    STORED = operator.dtype.stored,
    ["STORE_VALUE(i, value)"] = dtypes.store(operator.dtype, "output", "(i)", "(value)"),
  }
  return input:source(batch) .. operator.source .. storing .. access
end

---The bytes of a `total_t`.
---@param operator opencl.primitives.Operator
function operators.total_size(operator)
  local FLOAT_SIZE, LONG_SIZE = 4, 8
  if operator.has_position then return 2 * math.max(operator.dtype.size, LONG_SIZE) end
  if operator.dtype.name == "half" then return FLOAT_SIZE end
  return operator.dtype.size
end

return operators
