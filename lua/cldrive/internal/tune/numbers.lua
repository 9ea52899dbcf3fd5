-- Arrays as sequences of numbers, for variants whose arguments have different types.
local core = require "opencl.core"
local check = require "opencl.check"
local recipes = require "cldrive.internal.plan.recipe"

local numbers = {}

-- Numbers pass through Lua lists of about this length, so that a large array needs little more memory.
local CHUNK = 1 << 16

local MAX_SAMPLES = 1 << 16
local LARGE_PRIME = 2654435761

-- Two types are compared in the one that comes first here: the coarser float, or else the wider integer.
local PREFERENCE = { half = 1, float = 2, double = 3, long = 4, ulong = 4, int = 5, uint = 5, short = 6, ushort = 6 }
local LAST_PREFERENCE = 7

local IS_FLOAT = { half = true, float = true, double = true }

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

---Says whether a type has integers among its numbers, and whether it has floats.
---@param type opencl.Type
---@return boolean has_integers
---@return boolean has_floats
function numbers.kinds(type)
  local has_integers, has_floats = false, false
  for _, span in ipairs(recipes.spans(type)) do
    if IS_FLOAT[span.scalar] then has_floats = true else has_integers = true end
  end
  return has_integers, has_floats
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

---Estimates which shares of an array's numbers are NaN and infinite, from 0 to 1. It is exact for a short array.
---@param array opencl.Array
---@return number nan
---@return number infinite
function numbers.shares_not_finite(array)
  local flat <close> = core.array(scalar_of(array.type), array)
  local samples, nans, infinities = math.min(#flat, MAX_SAMPLES), 0, 0
  if samples == 0 then return 0, 0 end

  -- A step of a large prime visits all the columns and lanes alike, as an even spacing would not.
  for sample = 1, samples do
    local number = flat[sample * LARGE_PRIME % #flat + 1]
    if number ~= number then
      nans = nans + 1
    elseif math.abs(number) == math.huge then
      infinities = infinities + 1
    end
  end
  return nans / samples, infinities / samples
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
