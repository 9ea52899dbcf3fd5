-- Writes the C that fills an argument. A generator becomes a loop with the same numbers as lib/data/generator.h gives,
-- so that an input of any size takes one line. Lists and files are written out.
local core = require "opencl.core"
local check = require "opencl.check"
local literal = require "cldrive.internal.cgen.literal"
local numbers = require "cldrive.internal.cgen.numbers"
local recipes = require "cldrive.internal.plan.recipe"

local content = {}

local MAX_EMBEDDED_MIB = 64
-- A half starts again from 0 here, where it would become infinite.
local HALF_OVERFLOW = 65520

local FLOATS = {
  half = { width = 16, fraction = 10, largest = 65504.0 },
  float = { width = 32, fraction = 23, largest = 0x1.fffffep127 },
  double = { width = 64, fraction = 52, largest = 0x1.fffffffffffffp1023 },
}

local function is_signed(scalar) return scalar ~= "bool" and not scalar:find("^u") end

---The least and the greatest value of an integer type. That of ulong is a float, which is one too high.
local function integer_limits(scalar)
  local bits = 8 * core.type(scalar).size
  if scalar == "bool" then return 0, 1 end
  if scalar == "ulong" then return 0, 2.0 ^ bits end
  if is_signed(scalar) then return -(1 << bits - 1), (1 << bits - 1) - 1 end
  return 0, (1 << bits) - 1
end

---Returns a C constant with the bits of a whole number from the least long to one more than the greatest ulong.
local function whole_constant(number)
  if number >= 2.0 ^ 64 then return "UINT64_MAX" end
  if number >= 2.0 ^ 63 then number = number - 2.0 ^ 64 end
  if number < 0 and number > math.mininteger then return ("%d"):format(number) end
  return literal.unsigned(math.tointeger(number) --[[@as integer]])
end

---What one generator gives for a scalar type: a C expression, and true if that is a float's bits and not its value.
---@type table<string, fun(scalar: string, key: string, options: opencl.GenerateOptions, count: integer): string, true?>
local EXPRESSIONS = {}

local function wrapped(scalar, whole)
  if scalar == "half" then return ("%s %% %d"):format(whole, HALF_OVERFLOW) end
  return whole
end

function EXPRESSIONS.ones() return "1" end

function EXPRESSIONS.arange(scalar, _, options)
  return wrapped(scalar, options.limit and "i % " .. options.limit or "i")
end

function EXPRESSIONS.rand(scalar, key, options, count)
  if FLOATS[scalar] and not options.limit then
    if scalar == "float" then return ("draw_float(draw64(%s, i >> 24), (uint32_t)i)"):format(key) end
    return ("draw_fraction(%s, i, %d)"):format(key, FLOATS[scalar].fraction + 1)
  end

  local bound = options.limit or count
  if not FLOATS[scalar] then
    local _, greatest = integer_limits(scalar)
    if bound > greatest then bound = greatest + 1 end
  end
  return wrapped(scalar, ("draw_below(%s, i, %d)"):format(key, bound))
end

function EXPRESSIONS.normal(scalar, key)
  if FLOATS[scalar] then return ("draw_normal(%s, i)"):format(key) end
  return ("draw_normal_whole(%s, i, %d)"):format(key, is_signed(scalar) and 1 or 0)
end

function EXPRESSIONS.edge(scalar, key)
  local float = FLOATS[scalar]
  if float then return ("draw_edge_float(%s, i, %d, %d)"):format(key, float.width, float.fraction), true end
  return ("draw_edge_whole(%s, i, %d)"):format(key, 8 * core.type(scalar).size)
end

function EXPRESSIONS.full(scalar, key)
  local float = FLOATS[scalar]
  if float then return ("draw_finite(%s, i, %d, %d)"):format(key, float.width, float.fraction), true end
  return ("draw64(%s, i)"):format(key)
end

function EXPRESSIONS.range(scalar, key, options)
  local float = FLOATS[scalar]
  if float then
    local low = math.max(options.low, -float.largest) --[[@as number]]
    local high = math.min(options.high, float.largest) --[[@as number]]
    return ("draw_between(%s, i, %s, %s)"):format(key, literal.real(low), literal.real(high))
  end

  local least, greatest = integer_limits(scalar)
  local low, high = math.max(math.ceil(options.low), least), math.min(math.floor(options.high), greatest)
  return ("draw_whole(%s, i, %s, %s)"):format(key, whole_constant(low), whole_constant(high))
end

---Returns the statement that stores what a generator gives.
---@param variable cldrive.cgen.Variable
---@param number cldrive.cgen.Number
local function store(variable, number, expression, is_bits)
  local c_type = numbers.c_type(number.scalar)
  if is_bits then
    c_type = numbers.bits_type(number.scalar)
  elseif number.scalar == "half" then
    expression = ("half_from_double(%s)"):format(expression)
  elseif number.scalar == "bool" then
    expression = ("(%s) & 1"):format(expression)
  end

  if not number.lvalue then
    return ("STORE(%s, %s + %s, %s);"):format(c_type, variable.name, number.offset, expression)
  end
  if is_bits then return ("STORE(%s, &%s, %s);"):format(c_type, number.lvalue, expression) end
  return ("%s = %s;"):format(number.lvalue, expression)
end

---Writes an array into the program, and returns its name there.
---@param program cldrive.cgen.Parts
---@param name string
---@param array opencl.Array
---@return string
function content.embed(program, name, array)
  table.insert(program.constants, literal.array(name, array))
  return name
end

---Raises if an argument's bytes would bring the program past its limit.
---@param program cldrive.cgen.Parts
---@param argument string
---@param bytes integer
function content.reserve(program, argument, bytes)
  program.embedded_bytes = program.embedded_bytes + bytes
  if program.embedded_bytes > MAX_EMBEDDED_MIB << 20 then
    check.fail("value", "argument %s: a reproducer carries at most %d MiB of listed inputs and files; use a generator",
      argument, MAX_EMBEDDED_MIB)
  end
end

---Returns the statements that fill a variable, which starts as zeros.
---@param program cldrive.cgen.Parts
---@param variable cldrive.cgen.Variable
---@param plan cldrive.Plan
---@param parameter cldrive.KernelArg
---@param position integer
---@return string[]
function content.statements(program, variable, plan, parameter, position)
  local recipe = plan.args[position]
  local function array_of(count)
    local sample = setmetatable({ count = count }, { __index = recipe })
    return recipes.array(sample, parameter, plan.seed, position) --[[@as opencl.Array]]
  end

  if recipes.constant(recipe) then
    local element = content.embed(program, "values_" .. position, array_of(1))
    return { ("for (size_t i = 0; i < %d; i++) memcpy((char *)%s + i * %d, %s, %d);"):format(
      variable.count, variable.name, variable.type.size, element, variable.type.size) }
  end

  local generator, options = recipes.generation(recipe, plan.seed, position)
  if not generator then
    content.reserve(program, recipe.name, variable.size)
    local values = content.embed(program, "values_" .. position, array_of(variable.count))
    return { ("memcpy(%s, %s, %d);"):format(variable.name, values, variable.size) }
  end
  if generator == "zeros" then return {} end

  -- This raises where a run would, as for a range that has no number of the type.
  array_of(1)
  local key = ("key_of(%s, %d)"):format(literal.unsigned(plan.seed), position)
  return numbers.each(variable, function(number)
    return store(variable, number, EXPRESSIONS[generator](number.scalar, key, options, variable.count))
  end)
end

return content
