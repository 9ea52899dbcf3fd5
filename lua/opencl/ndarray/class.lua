-- Gives arrays their operators, fields and subscripts.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local core = require "opencl.core"
local elements = require "opencl.ndarray.elements"
local indexing = require "opencl.ndarray.indexing"
local lending = require "opencl.ndarray.lending"
local printing = require "opencl.ndarray.printing"
local shapes = require "opencl.runtime.shapes"
local views = require "opencl.ndarray.views"

---An [array on the device](arrays.md). It has Lua's arithmetic and bitwise operators, and `#x` is the length of its
---first axis. `x[key]` reads or assigns by position, slice, mask or index array.
---@class opencl.NDArray
---@field shape integer[] The length of each axis, in a new list that prints and compares by its items.
---@field ndim integer How many axes it has.
---@field size integer How many elements it has.
---@field nbytes integer
---@field type string The name of its elements' type.
---@field queue opencl.CommandQueue
---@field context opencl.Context
---@field T opencl.NDArray A view with the axes reversed.
---@field buffer opencl.Buffer Its memory. From then on the array is shared, and expressions on it run at once.
---@field [integer|table] any An element, or a part.
---@field [string] any A function of `opencl.ndarray`, as a method.
---@operator len: integer
---@operator unm: opencl.NDArray
---@operator bnot: opencl.NDArray
---@operator add(any): opencl.NDArray
---@operator sub(any): opencl.NDArray
---@operator mul(any): opencl.NDArray
---@operator div(any): opencl.NDArray
---@operator idiv(any): opencl.NDArray
---@operator mod(any): opencl.NDArray
---@operator pow(any): opencl.NDArray
---@operator band(any): opencl.NDArray
---@operator bor(any): opencl.NDArray
---@operator bxor(any): opencl.NDArray
---@operator shl(any): opencl.NDArray
---@operator shr(any): opencl.NDArray
local methods = {}

local Shape = { __tostring = shapes.text, __eq = shapes.equal }

local fields = {
  shape = function(x) return setmetatable(shapes.copy(x.dims), Shape) end,
  size = function(x) return x._size end,
  dtype = function(x) return x._dtype end,
  ndim = function(x) return #x.dims end,
  nbytes = function(x) return x._size * x._dtype.size end,
  type = function(x) return x._dtype.name end,
  queue = function(x) return x.session.queue end,
  context = function(x) return x.session.context end,
  T = function(x) return views.transpose(x) end,
  buffer = function(x) return lending.lend(x, "keep"):as(x._dtype.type) end,
}

local metatable = array.metatable

-- ipairs reads until it gets nil, while for anyone else a position past the end is an error.
local IPAIRS_ITERATOR = ipairs {}

function metatable.__index(x, key)
  if methods[key] then return methods[key] end
  if fields[key] then return fields[key](x) end
  if type(key) == "string" then
    check.fail("lookup", "an ndarray has no member '%s'%s", key, key:find(":") and "; use x:slice(first, last)" or "")
  end

  local is_past_end = math.type(key) and x.dims[1] == key - 1
  if is_past_end and core.debug.getinfo(2, "f").func == IPAIRS_ITERATOR then return nil end
  return indexing.get(x, key)
end

function metatable.__newindex(x, key, value)
  if type(key) == "string" then
    check.fail("type", "the members of an ndarray cannot be set; reshape and astype give new arrays")
  end
  indexing.set(x, key, value)
end

function metatable.__len(x)
  if #x.dims == 0 then check.fail("value", "an array without axes has no length; x:item() gives its element") end
  return x.dims[1]
end

function metatable.__pairs(x)
  return function(_, position)
    if position < #x then return position + 1, x[position + 1] end
  end, x, 0
end

metatable.__tostring = printing.text

function metatable.__concat(a, b)
  return tostring(a) .. tostring(b)
end

for event, name in pairs { add = "add", sub = "subtract", mul = "multiply", div = "divide", idiv = "floor_divide",
  mod = "mod", pow = "power", band = "bitwise_and", bor = "bitwise_or", bxor = "bitwise_xor", shl = "left_shift",
  shr = "right_shift" } do
  metatable["__" .. event] = elements[name]
end

function metatable.__unm(x) return elements.negative(x) end

function metatable.__bnot(x) return elements.invert(x) end

local function refuse_comparison(operators, functions)
  check.fail("type", "%s cannot compare elements, as Lua makes their result one boolean; use %s", operators, functions)
end

function metatable.__lt() refuse_comparison("< and >", "x:lt(y) or x:gt(y)") end

function metatable.__le() refuse_comparison("<= and >=", "x:le(y) or x:ge(y)") end

function metatable.__eq(a, b)
  if array.is(a) and array.is(b) then refuse_comparison("== and ~=", "x:eq(y), x:ne(y) or rawequal(x, y)") end
  return false
end

core.set_lender(metatable, lending.lend, lending.lend_argument)

return methods
