-- Arithmetic on shapes and strides. A shape is a list of lengths, the slowest axis first, and is never changed once
-- it is made. Strides count elements.
local check = require "opencl.check"

local shapes = {}

---The shape of a single element.
shapes.NONE = {}

---A shape as the user writes it: "{ 2, 3 }".
function shapes.text(dims)
  if #dims == 0 then return "{}" end
  return "{ " .. table.concat(dims, ", ") .. " }"
end

function shapes.copy(list)
  return table.move(list, 1, #list, 1, {})
end

---The shape of that many axes, which are all of length 1 but for one.
function shapes.along_axis(rank, axis, length)
  local dims = {}
  for each = 1, rank do dims[each] = each == axis and length or 1 end
  return dims
end

-- More elements than any memory holds, and few enough that no position overflows.
local MAX_SIZE = 1 << 48

---The number of elements.
function shapes.size(dims)
  local size, nonzero = 1, 1.0
  for axis = 1, #dims do
    size = size * dims[axis]
    if dims[axis] > 0 then nonzero = nonzero * dims[axis] end
  end
  if nonzero > MAX_SIZE then check.fail("value", "the shape %s has more than 2^48 elements", shapes.text(dims)) end
  return size
end

function shapes.equal(a, b)
  if #a ~= #b then return false end
  for axis = 1, #a do
    if a[axis] ~= b[axis] then return false end
  end
  return true
end

---The shape that two shapes broadcast to.
function shapes.broadcast(a, b)
  if #b == 0 or shapes.equal(a, b) then return a end
  if #a == 0 then return b end

  local rank, dims = math.max(#a, #b), {}
  for axis = 1, rank do
    local from_a, from_b = a[axis - rank + #a] or 1, b[axis - rank + #b] or 1
    if from_a ~= from_b and from_a ~= 1 and from_b ~= 1 then
      check.fail("value", "the shapes %s and %s do not broadcast: from the last axis on, their lengths must be equal "
        .. "or 1", shapes.text(a), shapes.text(b))
    end
    dims[axis] = from_a == 1 and from_b or from_a
  end
  return dims
end

---Whether `from` broadcasts to exactly `to`. Leading axes of length 1 do not count.
function shapes.fits(from, to)
  for axis = 1, #from do
    if from[axis] ~= 1 and from[axis] ~= to[axis - #from + #to] then return false end
  end
  return true
end

---The strides of elements that lie side by side in C's order.
function shapes.dense_strides(dims)
  local strides, stride = shapes.copy(dims), 1
  for axis = #dims, 1, -1 do
    strides[axis] = stride
    stride = stride * dims[axis]
  end
  return strides
end

---Whether the elements lie side by side in C's order.
function shapes.is_dense(dims, strides)
  local expected = 1
  for axis = #dims, 1, -1 do
    if dims[axis] ~= 1 and strides[axis] ~= expected then return shapes.size(dims) == 0 end
    expected = expected * dims[axis]
  end
  return true
end

---The strides with which a view is read when it is broadcast to the shape `to`.
function shapes.broadcast_strides(dims, strides, to)
  local result = {}
  for axis = 1, #to do
    local own = axis - #to + #dims
    result[axis] = (dims[own] or 1) == 1 and 0 or strides[own]
  end
  return result
end

---Drops the axes of length 1, and joins each pair of neighbouring axes that every view steps through evenly.
---@param dims integer[]
---@param views integer[][] The strides of each view.
---@return integer[] dims
---@return integer[][] views
function shapes.simplify(dims, views)
  local new_dims, new_views = {}, {}
  for i = 1, #views do new_views[i] = {} end

  for axis = 1, #dims do
    if dims[axis] ~= 1 then
      local rank = #new_dims
      local joins = rank > 0
      for i = 1, #views do joins = joins and new_views[i][rank] == views[i][axis] * dims[axis] end

      if not joins then rank = rank + 1 end
      new_dims[rank] = (new_dims[rank] or 1) * dims[axis]
      for i = 1, #views do new_views[i][rank] = views[i][axis] end
    end
  end
  return new_dims, new_views
end

return shapes
