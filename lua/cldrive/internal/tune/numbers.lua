-- Arrays as sequences of numbers, for variants whose arguments have different types.
local core = require "opencl.core"
local check = require "opencl.check"
local recipes = require "cldrive.internal.plan.recipe"

local numbers = {}

-- Numbers pass through Lua lists of about this length, so that a large array needs little more memory.
local CHUNK = 1 << 16

-- Two types are compared in the one that comes first here: the coarser float, or else the wider integer.
local PREFERENCE = { half = 1, float = 2, double = 3, long = 4, ulong = 4, int = 5, uint = 5, short = 6, ushort = 6 }
local LAST_PREFERENCE = 7

---How many numbers an array has, over all its lanes and fields.
---@param array opencl.Array
---@return integer
function numbers.count(array) return #array * array.type.numbers end

---Returns the name of the type that all of a type's numbers have, or "double" if they have several.
---@param type opencl.Type
---@return string
local function scalar_of(type)
  local spans = recipes.spans(type)
  for _, span in ipairs(spans) do
    if span.scalar ~= spans[1].scalar then return "double" end
  end
  return spans[1].scalar
end

---Calls `action` with one list after another, which together hold an array's numbers in order.
---@param array opencl.Array
---@param action fun(list: number[])
---@param multiple? integer The length of each list but the last is a multiple of this.
function numbers.each_chunk(array, action, multiple)
  local flat <close> = core.array(scalar_of(array.type), array)
  local length = math.max(1, CHUNK // (multiple or 1)) * (multiple or 1)

  for first = 1, #flat, length do
    local chunk <close> = flat:slice(first, math.min(first + length - 1, #flat))
    action(chunk:totable())
  end
end

local function has_finite(array)
  local found = false
  numbers.each_chunk(array, function(list)
    for _, number in ipairs(list) do found = found or number - number == 0 end
  end)
  return found
end

---Whether an array has numbers, and each of them is NaN or infinite.
---@param array opencl.Array
---@return boolean
function numbers.are_none_finite(array)
  if numbers.count(array) == 0 then return false end

  -- The first element nearly always settles it.
  local first <close> = array:slice(1, 1)
  return not has_finite(first) and not has_finite(array)
end

---Returns a new array of another type with the same numbers. Floats are rounded to that type. Raises if it cannot
---hold a number, or if the numbers do not make whole elements.
---@param array opencl.Array
---@param type opencl.Type
---@return opencl.Array
function numbers.convert(array, type)
  local count = numbers.count(array)
  if count % type.numbers ~= 0 then
    check.fail("value", "%d numbers do not make whole elements of %s, which has %d", count, type.name, type.numbers)
  end

  -- The library's conversion is fast, and pairs the fields of structs by name. But it refuses to round.
  local ok, exact = pcall(core.array, type, array)
  if ok and numbers.count(exact) == count then return exact end
  if not ok then check.raise_if_interrupted(exact) end

  local pieces = {}
  numbers.each_chunk(array, function(list)
    local piece <close> = core.array(type, list)
    table.insert(pieces, piece:bytes())
  end, type.numbers)
  return core.array(type, table.concat(pieces))
end

local function preference_of(array) return PREFERENCE[scalar_of(array.type)] or LAST_PREFERENCE end

---Returns two arrays of as many numbers in one type, in which they can be compared.
---@param first opencl.Array
---@param second opencl.Array
---@return opencl.Array
---@return opencl.Array
function numbers.in_common_type(first, second)
  if first.type == second.type then return first, second end

  local type = preference_of(second) < preference_of(first) and second.type or first.type
  local ok, a, b = pcall(function() return numbers.convert(first, type), numbers.convert(second, type) end)
  if ok then return a, b end

  -- One has a number that the other's type cannot hold.
  check.raise_if_interrupted(a)
  return numbers.convert(first, core.type("double")), numbers.convert(second, core.type("double"))
end

return numbers
