-- Stable sorting along an axis.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local dtypes = require "opencl.runtime.dtypes"
local graph = require "opencl.runtime.graph"
local shapes = require "opencl.runtime.shapes"
local sort = require "opencl.primitives.sort"
local tuning = require "opencl.primitives.tuning"

---@class opencl.ndarray
local nd = {}

---@class opencl.ndarray.SortOptions
---@field axis? integer The last one by default.
---@field descending? boolean Puts the greatest first. Equal elements still keep their order, and NaN comes first.

local OPTIONS = { axis = "integer", descending = "boolean" }

-- Returns the options, with the axis checked and filled in.
local function check_options(x, options)
  options = array.options(options, OPTIONS)
  if #x.dims == 0 then check.fail("value", "an array with no axes cannot be sorted; give it one with reshape { 1 }") end
  return { axis = array.check_axis(x, options.axis or -1), descending = options.descending or false }
end

local function move_axis(x, from, to)
  if from == to then return x end
  return x:moveaxis(from, to)
end

-- Returns the sorted keys, and the values if there are any.
local function sort_arrays(keys, values, options)
  local session, axis, last = keys.session, options.axis, #keys.dims
  if keys.size == 0 then return keys:copy(), values and values:copy() end

  keys, values = move_axis(keys, axis, last), values and move_axis(values, axis, last)
  local dims = keys.dims
  local key_buffer, value_buffer = sort.lines({
    session = session,
    outer = keys.size // dims[last],
    length = dims[last],
    key_type = keys.dtype,
    value_type = values and values.dtype,
    is_descending = options.descending,
  }, array.contiguous(keys), values and array.contiguous(values))

  local function restore(dtype, buffer)
    local sorted = array.adopt(session, dtype, dims, buffer)
    if axis == last then return sorted end
    return sorted:moveaxis(last, axis):copy()
  end
  return restore(keys.dtype, key_buffer), values and restore(values.dtype, value_buffer)
end

---A sorted copy. The sort is stable: NaN comes last, and 0.0 and -0.0 keep their order.
---@param x opencl.NDArray
---@param options? opencl.ndarray.SortOptions
---@return opencl.NDArray
function nd.sort(x, options)
  return (sort_arrays(array.check(x, "the array"), nil, check_options(x, options)))
end

---The positions along the axis from which `sort` takes its elements.
---@param x opencl.NDArray
---@param options? opencl.ndarray.SortOptions
---@return opencl.NDArray
function nd.argsort(x, options)
  options = check_options(array.check(x, "the array"), options)
  local session, strides = x.session, {}
  for axis = 1, #x.dims do strides[axis] = axis == options.axis and 1 or 0 end

  -- Narrow positions halve the bytes that each pass moves for them.
  local narrow = tuning.count_type(session, x.dims[options.axis])
  local positions = array.of_node(session, graph.cast(graph.position(session, x.dims, 1, strides), narrow))
  local _, sorted = sort_arrays(x, positions, options)
  return array.of_node(session, graph.cast(array.node(sorted), dtypes.long))
end

---Sorts the keys as `sort` does, and puts the values, which have the same shape, in the same order.
---@param keys opencl.NDArray
---@param values opencl.NDArray
---@param options? opencl.ndarray.SortOptions
---@return opencl.NDArray keys
---@return opencl.NDArray values
function nd.sort_by_key(keys, values, options)
  keys = array.check(keys, "the keys")
  values = array.from(array.check(values, "the values"), keys.session)
  if not shapes.equal(keys.dims, values.dims) then
    check.fail("value", "the keys have the shape %s, but the values %s; for rows, use take with the keys' argsort",
      shapes.text(keys.dims), shapes.text(values.dims))
  end
  return sort_arrays(keys, values, check_options(keys, options))
end

---The middle element in sorted order, or the mean of the two middle ones. It is NaN if any element is.
---@param x opencl.NDArray
---@param options? { axis?: integer, on_device?: boolean } As for `mean`.
---@return any
function nd.median(x, options)
  options = array.options(options, { axis = "integer", on_device = "boolean" })
  if not options.axis then x = array.check(x):ravel() end
  local along = { axis = array.check_axis(array.check(x), options.axis or 1) }
  local length, sorted = x.dims[along.axis], nd.sort(x, along)
  if length == 0 then
    check.fail("value", "median needs at least one element along its axis, but the shape is %s", shapes.text(x.dims))
  end

  -- A NaN is sorted to the end.
  local middle, last = sorted:slice((length + 1) // 2, length // 2 + 1, along), sorted:slice(-1, -1, along)
  return last:ne(last):where(last, middle):mean { axis = along.axis, on_device = options.on_device }
end

return nd
