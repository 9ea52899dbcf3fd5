-- Complex numbers on the host: the elements and the sums of complex arrays.
local check = require "opencl.check"
local core = require "opencl.core"

local complex = {}

---A complex number, made by `nd.complex(re, im)`. Its parts are also `z[1]` and `z[2]`. It has `+`, `-`, `*`, `/` and
---`==`, and is an operand of arrays as any number is.
---@class opencl.Complex
---@field re number
---@field im number
---@field [integer] number
local Complex = { __name = "Complex" }

local PART_POSITIONS = { re = 1, im = 2 }

---@param re number
---@param im number
---@return opencl.Complex
function complex.new(re, im)
  return setmetatable({ re * 1.0, im * 1.0 }, Complex)
end

function complex.is(value)
  return getmetatable(value) == Complex
end

function Complex:__index(key)
  return PART_POSITIONS[key] and rawget(self, PART_POSITIONS[key])
end

function Complex:__tostring()
  local im = core.format_number(self[2])
  return core.format_number(self[1]) .. (im:find("^%-") and "" or "+") .. im .. "i"
end

function Complex:__eq(other)
  return complex.is(self) and complex.is(other) and self[1] == other[1] and self[2] == other[2]
end

function Complex:__unm()
  return complex.new(-self[1], -self[2])
end

local function parts_of(value)
  if complex.is(value) then return value[1], value[2] end
  return check.type(value, "number", "an operand of a complex number"), 0
end

-- Each function takes the parts of two numbers, a + bi and c + di.
local ARITHMETIC = {}

function ARITHMETIC.__add(a, b, c, d) return a + c, b + d end

function ARITHMETIC.__sub(a, b, c, d) return a - c, b - d end

function ARITHMETIC.__mul(a, b, c, d) return a * c - b * d, a * d + b * c end

-- This is Smith's method, which does not overflow on the way to a result that fits.
function ARITHMETIC.__div(a, b, c, d)
  if d == 0 then return a / c, b / c end
  if math.abs(c) >= math.abs(d) then
    local ratio = d / c
    return (a + b * ratio) / (c + d * ratio), (b - a * ratio) / (c + d * ratio)
  end
  local ratio = c / d
  return (a * ratio + b) / (c * ratio + d), (b * ratio - a) / (c * ratio + d)
end

local ARRAY_FUNCTIONS = { __add = "add", __sub = "subtract", __mul = "multiply", __div = "divide" }

for event, compute in pairs(ARITHMETIC) do
  Complex[event] = function(left, right)
    -- Lua asks the left operand first, but beside an array the array has to answer.
    if check.class_of(right) == "ndarray" then return right[ARRAY_FUNCTIONS[event]](left, right) end

    local a, b = parts_of(left)
    return complex.new(compute(a, b, parts_of(right)))
  end
end

return complex
