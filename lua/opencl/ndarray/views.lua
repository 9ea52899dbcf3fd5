-- Other ways to look at an array's elements. A view shares them, so writing to it changes the array.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local indexing = require "opencl.ndarray.indexing"
local shapes = require "opencl.runtime.shapes"
local tables = require "opencl.ndarray.tables"
local writing = require "opencl.ndarray.writing"

---@class opencl.ndarray
local views = {}

local function view(x, dims, strides)
  return array.view_of(x, dims, x.offset, strides)
end

-- Checks a new shape for `x`, in which one length may be -1 for whatever is left.
local function resolve_shape(x, shape)
  if type(check.type(shape, "number|table", "the shape")) == "number" then shape = { shape } end
  if not array.is(shape) then tables.check_list(shape, "the shape") end
  local lengths, open_axis = shapes.copy(shape), nil
  for axis, length in ipairs(lengths) do
    if length == -1 and not open_axis then lengths[axis], open_axis = 1, axis end
  end

  local dims = array.check_dims(lengths)
  local known = shapes.size(dims)
  if open_axis and known > 0 then dims[open_axis] = x.size // known end
  if shapes.size(dims) ~= x.size or open_axis and known == 0 then
    check.fail("value", "cannot reshape the %d elements of the shape %s to the shape %s", x.size, shapes.text(x.dims),
      shapes.text(shape))
  end
  return dims
end

-- The strides with which a strided array can be seen in another shape, or nil if there are none. Each of the array's
-- evenly spaced runs must be made up of whole new axes.
local function strides_for_shape(x, dims)
  local runs, run_strides = shapes.simplify(x.dims, { x.strides })
  local strides, run, taken = shapes.copy(dims), #runs, 1
  for axis = #dims, 1, -1 do
    if dims[axis] > 1 and taken == runs[run] then run, taken = run - 1, 1 end
    strides[axis] = run_strides[1][run] * taken
    taken = taken * dims[axis]
    if runs[run] % taken ~= 0 then return nil end
  end
  return strides
end

---The same elements in another shape. It is a view where the strides allow, and otherwise a copy.
---@param x opencl.NDArray
---@param shape integer|integer[] One length may be -1, for whatever is left.
---@param ... integer More lengths, if the first is given alone.
---@return opencl.NDArray
function views.reshape(x, shape, ...)
  local dims = resolve_shape(array.check(x), ... and { shape, ... } or shape)
  if not x.strides then return view(x, dims) end

  local strides = strides_for_shape(x, dims)
  return strides and view(x, dims, strides) or view(array.copy(x), dims)
end

---The elements along one axis, as a view where the strides allow.
---@param x opencl.NDArray
---@return opencl.NDArray
function views.ravel(x)
  return views.reshape(x, -1)
end

---A copy of the elements along one axis.
---@param x opencl.NDArray
---@return opencl.NDArray
function views.flatten(x)
  return view(array.copy(array.check(x)), { x.size })
end

local function permute(x, order)
  local dims, strides, old_strides = {}, {}, array.strides(x)
  for axis, old in ipairs(order) do dims[axis], strides[axis] = x.dims[old], old_strides[old] end
  return view(x, dims, strides)
end

local function all_axes(x)
  local order = {}
  for axis = 1, #x.dims do order[axis] = axis end
  return order
end

---A view with the axes in another order.
---@param x opencl.NDArray
---@param axes? integer|integer[] For each new axis, the old one. By default the order is reversed.
---@param ... integer More axes, if the first is given alone.
---@return opencl.NDArray
function views.transpose(x, axes, ...)
  if type(axes) == "number" then axes = { axes, ... } end
  local rank, order, seen = #array.check(x).dims, {}, {}
  if check.type(axes, "table?", "the axes") and #axes ~= rank then
    check.fail("value", "the shape %s needs a list of %d axes, not of %d", shapes.text(x.dims), rank, #axes)
  end

  for axis = 1, rank do
    order[axis] = axes and array.check_axis(x, axes[axis]) or rank + 1 - axis
    if seen[order[axis]] then check.fail("value", "axis %d is listed twice", order[axis]) end
    seen[order[axis]] = true
  end
  return permute(x, order)
end

---A view with one axis moved to another place.
---@param x opencl.NDArray
---@param from integer
---@param to integer
---@return opencl.NDArray
function views.moveaxis(x, from, to)
  local order = all_axes(array.check(x))
  local moved = table.remove(order, array.check_axis(x, from))
  table.insert(order, array.check_axis(x, to), moved)
  return permute(x, order)
end

---A view with two axes exchanged.
---@param x opencl.NDArray
---@param first integer
---@param second integer
---@return opencl.NDArray
function views.swapaxes(x, first, second)
  local order = all_axes(array.check(x))
  first, second = array.check_axis(x, first), array.check_axis(x, second)
  order[first], order[second] = second, first
  return permute(x, order)
end

---A view with a new axis of length 1, which is how a column is made to broadcast.
---@param x opencl.NDArray
---@param axis integer Its place in the new shape.
---@return opencl.NDArray
function views.expand_dims(x, axis)
  axis = array.check_axis(array.check(x), axis, #x.dims + 1)
  local dims, strides = shapes.copy(x.dims), shapes.copy(array.strides(x))
  table.insert(dims, axis, 1)
  table.insert(strides, axis, 0)
  return view(x, dims, strides)
end

---A view without the axes of length 1.
---@param x opencl.NDArray
---@param options? { axis?: integer } Drops only that axis.
---@return opencl.NDArray
function views.squeeze(x, options)
  local only = array.options(options, { axis = "integer" }).axis
  only = only and array.check_axis(array.check(x), only)
  if only and x.dims[only] ~= 1 then
    check.fail("value", "axis %d of the shape %s is not of length 1", only, shapes.text(x.dims))
  end

  local kept = {}
  for axis, length in ipairs(array.check(x).dims) do
    if length ~= 1 or only and axis ~= only then table.insert(kept, axis) end
  end
  return permute(x, kept)
end

---A view that repeats the elements to fill a shape. It cannot be written, and nor can its own views.
---@param x opencl.NDArray
---@param shape integer|integer[]
---@return opencl.NDArray
function views.broadcast_to(x, shape)
  local dims = array.check_dims(shape)
  if #array.check(x).dims > #dims or not shapes.fits(x.dims, dims) then
    check.fail("value", "the shape %s does not broadcast to the shape %s", shapes.text(x.dims), shapes.text(dims))
  end
  local repeated = view(x, dims, shapes.broadcast_strides(x.dims, array.strides(x), dims))
  return rawset(repeated, "is_read_only", true)
end

---A view of the positions from `first` to `last` of an axis, which is the first by default. Negative positions count
---from the end, and a slice is cut to fit the axis.
---@param x opencl.NDArray
---@param first? integer
---@param last? integer It is included.
---@param options? integer|{ step?: integer, axis?: integer } A number is the step.
---@return opencl.NDArray
function views.slice(x, first, last, options)
  if type(options) == "number" then options = { step = options } end
  options = array.options(options, { step = "integer", axis = "integer" })
  local axis = array.check_axis(array.check(x), options.axis or 1)
  return indexing.view(x, indexing.key_for_axis(axis, { first, last, options.step }))
end

---A view with the elements in reverse order along every axis, or along one.
---@param x opencl.NDArray
---@param options? { axis?: integer }
---@return opencl.NDArray
function views.flip(x, options)
  local only, key = array.options(options, { axis = "integer" }).axis, {}
  only = only and array.check_axis(array.check(x), only)
  for axis = 1, #array.check(x).dims do key[axis] = (not only or axis == only) and { nil, nil, -1 } or {} end
  return indexing.view(x, key)
end

---A view of a matrix's diagonal.
---@param x opencl.NDArray
---@return opencl.NDArray
function views.diagonal(x)
  if #array.check(x).dims ~= 2 then
    check.fail("value", "diagonal needs a matrix, not the shape %s", shapes.text(x.dims))
  end
  local strides = array.strides(x)
  return view(x, { math.min(x.dims[1], x.dims[2]) }, { strides[1] + strides[2] })
end

---Sets all the elements, from a number or from an array that broadcasts to the shape. `x[{}] = value` does the same.
---@param x opencl.NDArray
---@param value opencl.Operand
---@return opencl.NDArray x
function views.assign(x, value)
  writing.assign(array.check(x), value)
  return x
end
views.fill = views.assign

return views
