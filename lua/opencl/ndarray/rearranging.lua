-- New arrays whose elements come from other positions.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local creation = require "opencl.ndarray.creation"
local dtypes = require "opencl.runtime.dtypes"
local elements = require "opencl.ndarray.elements"
local indexing = require "opencl.ndarray.indexing"
local joining = require "opencl.ndarray.joining"
local shapes = require "opencl.runtime.shapes"
local views = require "opencl.ndarray.views"

---@class opencl.ndarray
local rearranging = {}

local AXIS_OPTION = { axis = "integer" }

---A copy of the elements at some positions: of the flattened array, or along an axis.
---@param x opencl.NDArray
---@param positions opencl.NDArray|table|integer An array or a list of integers, or one.
---@param options? { axis?: integer }
---@return any
function rearranging.take(x, positions, options)
  local axis = array.options(options, AXIS_OPTION).axis
  if not axis then x = views.ravel(x) end
  axis = array.check_axis(array.check(x), axis or 1)

  local is_one = type(check.type(positions, "number|table|Array|Buffer", "the positions")) == "number"
  positions = array.from(positions, x.session, dtypes.long)
  if positions.dtype == dtypes.bool then check.fail("type", "take needs positions; a mask is used as x[mask]") end

  local taken = indexing.get(x, indexing.key_for_axis(axis, positions))
  if is_one and #taken.dims == 0 then return taken:item() end
  return taken
end

---For each line along an axis, its elements at the positions that the same line of `positions` has. This applies
---the result of `argsort`, or that of `argmax` with `keepdims`.
---@param x opencl.NDArray
---@param positions opencl.NDArray With as many axes as `x`.
---@param options? { axis?: integer } The last axis by default.
---@return opencl.NDArray
function rearranging.take_along_axis(x, positions, options)
  local along = array.check_axis(array.check(x), array.options(options, AXIS_OPTION).axis or -1)
  if #array.check(positions, "the positions").dims ~= #x.dims or positions.dtype == dtypes.bool then
    check.fail("value", "the shape %s needs integer positions with as many axes, not %s of the shape %s",
      shapes.text(x.dims), positions.dtype, shapes.text(positions.dims))
  end

  local key = {}
  for axis, length in ipairs(x.dims) do
    if axis == along then
      key[axis] = positions
    else
      local all_positions = creation.arange(1, length + 1, { queue = x.queue })
      key[axis] = views.reshape(all_positions, shapes.along_axis(#x.dims, axis, length))
    end
  end
  return indexing.get(x, key)
end

---The elements moved `shift` places on, so that the last ones come round to the front.
---@param x opencl.NDArray
---@param shift integer
---@param options? { axis?: integer } Without an axis it goes through all the elements in C's order.
---@return opencl.NDArray
function rearranging.roll(x, shift, options)
  shift, options = check.type(shift, "integer", "the shift"), array.options(options, AXIS_OPTION)
  if not options.axis then return views.reshape(rearranging.roll(views.ravel(x), shift, { axis = 1 }), x.dims) end

  local length = x.dims[array.check_axis(array.check(x), options.axis)]
  local staying = length - shift % math.max(length, 1)
  local front, back = views.slice(x, staying + 1, length, options), views.slice(x, 1, staying, options)
  return joining.concatenate({ front, back }, options)
end

---The whole array, repeated.
---@param x opencl.NDArray
---@param counts integer|integer[] How often along each of the last axes. More counts than axes add axes in front.
---@return opencl.NDArray
function rearranging.tile(x, counts)
  counts = array.check_dims(counts)
  local rank = math.max(#array.check(x).dims, #counts)

  -- Each axis gets another before it, along which the array is broadcast.
  local spaced, repeated, dims = {}, {}, {}
  for axis = 1, rank do
    local length, count = x.dims[axis - rank + #x.dims] or 1, counts[axis - rank + #counts] or 1
    spaced[2 * axis - 1], spaced[2 * axis] = 1, length
    repeated[2 * axis - 1], repeated[2 * axis] = count, length
    dims[axis] = count * length
  end
  return views.reshape(array.copy(views.broadcast_to(views.reshape(x, spaced), repeated)), dims)
end

---Each element less the one before it, so the axis is one shorter. For bool it is whether the two differ.
---@param x opencl.NDArray
---@param options? { axis?: integer } The last axis by default.
---@return opencl.NDArray
function rearranging.diff(x, options)
  if type(options) == "number" then
    check.fail("type", "diff takes no order, so call it once for each; an axis is given as { axis = N }")
  end

  local along = { axis = array.options(options, AXIS_OPTION).axis or -1 }
  local later, earlier = views.slice(x, 2, -1, along), views.slice(x, 1, -2, along)
  if x.dtype == dtypes.bool then return elements.not_equal(later, earlier) end
  return later - earlier
end

return rearranging
