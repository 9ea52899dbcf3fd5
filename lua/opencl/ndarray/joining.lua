-- Makes arrays from several others.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local dtypes = require "opencl.runtime.dtypes"
local shapes = require "opencl.runtime.shapes"
local tables = require "opencl.ndarray.tables"
local views = require "opencl.ndarray.views"
local writing = require "opencl.ndarray.writing"

---@class opencl.ndarray
local joining = {}

-- Returns a list of arrays on one queue, and their common type.
local function check_parts(list)
  if check.class_of(list) ~= "table" or #list == 0 then
    check.fail("type", "the arrays to join must be given as a list of at least one, such as { x, y }")
  end
  tables.check_list(list, "the list of arrays")

  local first
  for i = 1, #list do first = first or array.is(list[i]) and list[i] end
  local parts, dtype, session = {}, dtypes.bool, first and first.session or array.session_for()
  for i = 1, #list do
    parts[i] = array.from(list[i], session, first and first.dtype or nil)
    dtype = dtypes.promote(dtype, parts[i].dtype)
  end
  return parts, session:nearest_type(dtype)
end

---Joins arrays along an axis, which is the first by default. Their other lengths must be equal.
---@param arrays opencl.Operand[]
---@param options? { axis?: integer }
---@return opencl.NDArray
function joining.concatenate(arrays, options)
  local parts, dtype = check_parts(arrays)
  local axis = array.check_axis(parts[1], array.options(options, { axis = "integer" }).axis or 1)

  local dims = shapes.copy(parts[1].dims)
  local total = 0
  for _, part in ipairs(parts) do
    dims[axis] = part.dims[axis] or 0
    if not shapes.equal(dims, part.dims) then
      check.fail("value", "cannot join the shapes %s and %s along axis %d, as they differ on another",
        shapes.text(parts[1].dims), shapes.text(part.dims), axis)
    end
    total = total + part.dims[axis]
  end

  dims[axis] = total
  local result, filled = array.new(parts[1].session, dtype, dims), 0
  for _, part in ipairs(parts) do
    writing.assign(views.slice(result, filled + 1, filled + part.dims[axis], { axis = axis }), part)
    filled = filled + part.dims[axis]
  end
  return result
end

---Joins arrays of one shape along a new axis, which is the first by default.
---@param arrays opencl.Operand[]
---@param options? { axis?: integer }
---@return opencl.NDArray
function joining.stack(arrays, options)
  local parts, axis = check_parts(arrays), array.options(options, { axis = "integer" }).axis or 1
  local expanded = {}
  for i, part in ipairs(parts) do
    if not shapes.equal(part.dims, parts[1].dims) then
      check.fail("value", "cannot stack the shapes %s and %s, as they differ", shapes.text(parts[1].dims),
        shapes.text(part.dims))
    end
    expanded[i] = views.expand_dims(part, axis)
  end
  return joining.concatenate(expanded, { axis = axis })
end

---For vectors of coordinates, an array for each with that coordinate of every point of their grid. As in numpy, the
---first vector runs along the columns and the second along the rows.
---@param ... opencl.NDArray
---@return opencl.NDArray ...
function joining.meshgrid(...)
  local vectors, dims, axes = table.pack(...), {}, {}
  for i = 1, vectors.n do
    vectors[i], axes[i] = views.ravel(vectors[i]), i
  end
  if vectors.n > 1 then axes[1], axes[2] = 2, 1 end
  for i, vector in ipairs(vectors) do dims[axes[i]] = vector.size end

  local grids = {}
  for i, vector in ipairs(vectors) do
    local view = views.broadcast_to(views.reshape(vector, shapes.along_axis(#dims, axes[i], vector.size)), dims)
    grids[i] = array.of_node(view.session, array.node(view)) -- This is a copy, which is made only if it is needed.
  end
  return table.unpack(grids)
end

return joining
