-- Computes an array, and brings its elements to the host.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local shapes = require "opencl.runtime.shapes"
local tables = require "opencl.ndarray.tables"

---@class opencl.ndarray
local transfers = {}

---Starts computing the array now, if it is a pending expression. It does not wait. Results never depend on this, so
---it is for timing, and for choosing where one kernel ends.
---@param x opencl.NDArray
---@return opencl.NDArray x
function transfers.eval(x)
  array.storage(array.check(x))
  return x
end

---The elements in a new host Array, flat and in C's order. Complex numbers are pairs, and bool is uchar.
---@param x opencl.NDArray
---@return opencl.Array
function transfers.get(x)
  return array.download(array.check(x))
end

---The elements as nested lists. An array without axes gives its one element.
---@param x opencl.NDArray
---@return any
function transfers.totable(x)
  return tables.nest(array.check(x).dtype, x.dims, array.download(x))
end
transfers.tolist = transfers.totable

---The only element of an array, as a Lua value.
---@param x opencl.NDArray
---@return any
function transfers.item(x)
  if array.check(x).size ~= 1 then
    check.fail("value", "item needs an array of one element, not one of the shape %s", shapes.text(x.dims))
  end
  return array.read(x, x.offset)
end

return transfers
