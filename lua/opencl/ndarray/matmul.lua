-- The product of matrices. CLBlast computes those of real and complex matrices. A product with a vector, or of
-- integers, is a fused sum.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local core = require "opencl.core"
local creation = require "opencl.ndarray.creation"
local dtypes = require "opencl.runtime.dtypes"
local elements = require "opencl.ndarray.elements"
local reductions = require "opencl.ndarray.reductions"
local shapes = require "opencl.runtime.shapes"
local views = require "opencl.ndarray.views"

---@class opencl.ndarray
local matmul = {}

local function converted(x, dtype)
  return x.dtype == dtype and x or elements.astype(x, dtype)
end

local function stack_shape(x)
  return table.move(x.dims, 1, #x.dims - 2, 1, {})
end

local function with_axes(stack_dims, ...)
  local dims = shapes.copy(stack_dims)
  for _, length in ipairs { ... } do table.insert(dims, length) end
  return dims
end

-- Returns an operand as core.matmul takes it: a buffer, whether it is transposed, and whether it is repeated.
local function describe(x, stack_dims)
  local is_repeated = shapes.size(stack_shape(x)) == 1
  if not is_repeated then x = views.broadcast_to(x, with_axes(stack_dims, x.dims[#x.dims - 1], x.dims[#x.dims])) end

  local transposed = views.swapaxes(x, -1, -2)
  local is_transposed = x.strides ~= false and not transposed.strides
  return array.contiguous(is_transposed and transposed or x), is_transposed, is_repeated
end

local function multiply_with_clblast(a, b, stack_dims)
  local session, rows, inner, columns = a.session, a.dims[#a.dims - 1], a.dims[#a.dims], b.dims[#b.dims]
  -- CLBlast adds 0 times the old elements, which must therefore not be NaN.
  local product = creation.zeros(with_axes(stack_dims, rows, columns), { type = a.dtype.name, queue = session.queue })
  if product.size == 0 or inner == 0 then return product end

  local a_buffer, a_is_transposed, a_is_repeated = describe(a, stack_dims)
  local b_buffer, b_is_transposed, b_is_repeated = describe(b, stack_dims)
  session:keep_order()
  core.matmul(session.queue, product.storage.buffer, shapes.size(stack_dims), rows, inner, columns,
    a_buffer, a_is_transposed, a_is_repeated, b_buffer, b_is_transposed, b_is_repeated)
  session:keep_order()
  return product
end

local function multiply_by_summing(a, b)
  local products = elements.multiply(views.expand_dims(a, -1), views.expand_dims(b, -3))
  return converted(reductions.sum(products, { axis = -2 }), a.dtype)
end

---The product of matrices, as numpy's `@`. An array of more axes is a stack of matrices, and stacks are broadcast.
---One of one axis is a row on the left and a column on the right, and two of those give a number. The product of two
---real or complex matrices needs CLBlast.
---@param a opencl.NDArray
---@param b opencl.NDArray
---@return any
function matmul.matmul(a, b)
  b = array.from(array.check(b, "the second operand"), array.check(a, "the first operand").session)
  if #a.dims == 0 or #b.dims == 0 or a.dims[#a.dims] ~= b.dims[math.max(#b.dims - 1, 1)] then
    check.fail("value", "cannot multiply the shapes %s and %s: the first's rows must be as long as the second's "
      .. "columns", shapes.text(a.dims), shapes.text(b.dims))
  end

  local dtype = a.session:nearest_type(dtypes.promote(a.dtype, b.dtype))
  local working = dtype == dtypes.half and dtypes.float or dtype
  local left = converted(#a.dims == 1 and views.expand_dims(a, 1) or a, working)
  local right = converted(#b.dims == 1 and views.expand_dims(b, 2) or b, working)
  local stack_dims = shapes.broadcast(stack_shape(left), stack_shape(right))

  local product
  if #a.dims > 1 and #b.dims > 1 and dtypes.inexact(working) == working then
    product = multiply_with_clblast(left, right, stack_dims)
  else
    product = multiply_by_summing(left, right)
  end

  product = converted(product, dtype)
  if #a.dims == 1 then product = views.squeeze(product, { axis = -2 }) end
  if #b.dims == 1 then product = views.squeeze(product, { axis = -1 }) end
  if #product.dims == 0 then return array.read(product, product.offset) end
  return product
end

---The matrix of the products of each element of `a` with each of `b`.
---@param a opencl.NDArray
---@param b opencl.NDArray
---@return opencl.NDArray
function matmul.outer(a, b)
  return views.expand_dims(views.ravel(a), 2) * views.ravel(b)
end

return matmul
