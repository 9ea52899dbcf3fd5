-- sum, min, mean, dot and the other functions that combine an array's elements, whole or along axes.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local dtypes = require "opencl.runtime.dtypes"
local graph = require "opencl.runtime.graph"
local lines = require "opencl.ndarray.lines"
local operators = require "opencl.primitives.operators"
local reduce = require "opencl.primitives.reduce"
local shapes = require "opencl.runtime.shapes"

---@class opencl.ndarray
local nd = {}

---A reduction that leaves no axis returns a Lua value, and so waits for the device.
---@class opencl.ndarray.ReduceOptions
---@field axis? integer|integer[] The axes that are combined, from 1, or from -1 for the last. All by default.
---@field keepdims? boolean Keeps those axes with length 1, so that the result broadcasts against the array.
---@field on_device? boolean Returns an array with no axes instead of a Lua value, without waiting.

---@class opencl.ndarray.SumOptions: opencl.ndarray.ReduceOptions
---@field type? string That of the result, to which each element is converted first.

---@class opencl.ndarray.VarianceOptions: opencl.ndarray.SumOptions
---@field ddof? number The squares are divided by the count less this. It is 0 by default.

local OPTIONS = { axis = "integer|table", keepdims = "boolean", on_device = "boolean" }
local POSITION_OPTIONS = { axis = "integer", keepdims = "boolean", on_device = "boolean" }
local SUM_OPTIONS = { axis = "integer|table", keepdims = "boolean", on_device = "boolean", type = array.TYPE_OPTION }
local VARIANCE_OPTIONS = { axis = "integer|table", keepdims = "boolean", on_device = "boolean", ddof = "number",
  type = array.TYPE_OPTION }

local NEUTRAL_ELEMENTS = { sum = 0, prod = 1 }

-- Returns the array with the axes to combine side by side, its lines, and the shape of the result.
local function arrange(x, options)
  if not options.axis and not options.keepdims then
    return x, { outer = 1, length = x._size, inner = 1 }, shapes.NONE
  end

  local axes, is_combined = {}, {}
  if options.axis then
    axes = lines.check_axes(x, options.axis)
  else
    for axis = 1, #x.dims do axes[axis] = axis end
  end
  for _, axis in ipairs(axes) do is_combined[axis] = true end

  local dims, order = {}, {}
  for axis, length in ipairs(x.dims) do
    if not is_combined[axis] then table.insert(order, axis) end
    if options.keepdims or not is_combined[axis] then table.insert(dims, is_combined[axis] and 1 or length) end
  end

  local first, last = axes[1], axes[#axes]
  if first and last - first + 1 == #axes then return x, lines.along(x.dims, first, last), dims end
  local kept = #order
  if first then x = x:transpose(table.move(axes, 1, #axes, kept + 1, order)) end
  return x, lines.along(x.dims, kept + 1, #x.dims), dims
end

local function constant(session, dtype, dims, value)
  local result = array.new(session, dtype, dims)
  return result:fill(value)
end

-- The result as the user gets it.
local function finish(result, options)
  if #result.dims > 0 or options.on_device then return result end
  return result:item()
end

-- Combines the elements in the type `dtype`. `if_empty` is the result for no elements; without it that is an error.
local function combine(x, name, dtype, options, if_empty)
  local session, operator = x.session, operators.get(name, dtype)
  local result_type = operator.has_position and dtypes.long or dtype
  local arranged, along, dims = arrange(x, options)

  if along.length == 0 and not if_empty then
    check.fail("value", "%s needs at least one element along its axes, but the shape is %s", name, shapes.text(x.dims))
  end
  if x._size == 0 then return finish(constant(session, result_type, dims, if_empty or 0), options) end

  local buffer = reduce.lines(session, operator, array.node(arranged), along)
  if #dims > 0 or options.on_device then return array.adopt(session, result_type, dims, buffer) end
  local _ <close> = buffer
  return session:read(buffer, result_type, 0)
end

local function staying_on_device(options)
  return { axis = options.axis, keepdims = options.keepdims, on_device = true }
end

local function cast(x, dtype)
  if x._dtype == dtype then return x end
  return array.of_node(x.session, graph.cast(array.node(x), dtype))
end

-- A sum or a product of the type `dtype`. Halves are accumulated as floats.
local function accumulate(x, name, dtype, options)
  if dtype ~= dtypes.half then return combine(x, name, dtype, options, NEUTRAL_ELEMENTS[name]) end
  local total = combine(cast(x, dtype), name, dtypes.float, staying_on_device(options), NEUTRAL_ELEMENTS[name])
  return finish(cast(total, dtype), options)
end

local function accumulate_with_options(x, name, options)
  x, options = array.check(x, "the array"), array.options(options, SUM_OPTIONS)
  return accumulate(x, name, lines.total_type(x, options.type), options)
end

---The sum of the elements. Integers and booleans are added as long, or as ulong if they are unsigned.
---@param x opencl.NDArray
---@param options? opencl.ndarray.SumOptions
---@return any
function nd.sum(x, options)
  return accumulate_with_options(x, "sum", options)
end

---The product of the elements, in the type that `sum` uses.
---@param x opencl.NDArray
---@param options? opencl.ndarray.SumOptions
---@return any
function nd.prod(x, options)
  return accumulate_with_options(x, "prod", options)
end

---The least element, or NaN if there is one. It raises if there are no elements.
---@param x opencl.NDArray
---@param options? opencl.ndarray.ReduceOptions
---@return any
function nd.min(x, options)
  if array.is(options) then check.fail("type", "min takes one array; use minimum for two") end
  return combine(array.check(x, "the array"), "min", x._dtype, array.options(options, OPTIONS))
end

---The greatest element, or NaN if there is one. It raises if there are no elements.
---@param x opencl.NDArray
---@param options? opencl.ndarray.ReduceOptions
---@return any
function nd.max(x, options)
  if array.is(options) then check.fail("type", "max takes one array; use maximum for two") end
  return combine(array.check(x, "the array"), "max", x._dtype, array.options(options, OPTIONS))
end

---The position of the first least element, or of the first NaN. Without an axis it counts all elements, in C's order.
---@param x opencl.NDArray
---@param options? opencl.ndarray.ReduceOptions With one axis at most.
---@return any
function nd.argmin(x, options)
  return combine(array.check(x, "the array"), "argmin", x._dtype, array.options(options, POSITION_OPTIONS))
end

---The position of the first greatest element, as for `argmin`.
---@param x opencl.NDArray
---@param options? opencl.ndarray.ReduceOptions With one axis at most.
---@return any
function nd.argmax(x, options)
  return combine(array.check(x, "the array"), "argmax", x._dtype, array.options(options, POSITION_OPTIONS))
end

---Whether any element is true, or not zero.
---@param x opencl.NDArray
---@param options? opencl.ndarray.ReduceOptions
---@return any
function nd.any(x, options)
  return accumulate(array.check(x, "the array"), "sum", dtypes.bool, array.options(options, OPTIONS))
end

---Whether every element is true, or not zero.
---@param x opencl.NDArray
---@param options? opencl.ndarray.ReduceOptions
---@return any
function nd.all(x, options)
  return accumulate(array.check(x, "the array"), "prod", dtypes.bool, array.options(options, OPTIONS))
end

---How many elements are true, or not zero.
---@param x opencl.NDArray
---@param options? opencl.ndarray.ReduceOptions
---@return any
function nd.count_nonzero(x, options)
  return accumulate(cast(array.check(x, "the array"), dtypes.bool), "sum", dtypes.long, array.options(options, OPTIONS))
end

-- Returns the type of a mean, and the type in which it is computed.
local function mean_types(x, stated)
  local dtype = stated and x.session:check_type(dtypes.get(stated)) or x._dtype
  if dtype == dtypes.half then return dtype, dtypes.float end
  if dtype.kind == "real" or dtype.kind == "complex" then return dtype, dtype end

  if stated then check.fail("type", "the type of a mean or a variance must be real or complex, not %s", dtype) end
  return x.session.widest_real, x.session.widest_real
end

-- The sum divided by the count less `ddof`, as an array.
local function average(x, dtype, options, ddof)
  local _, along = arrange(x, options)
  return accumulate(x, "sum", dtype, staying_on_device(options)) / (math.max(along.length - ddof, 0) * 1.0)
end

---The mean of the elements. That of integers is a double, or a float on a device without doubles.
---@param x opencl.NDArray
---@param options? opencl.ndarray.SumOptions
---@return any
function nd.mean(x, options)
  x, options = array.check(x, "the array"), array.options(options, SUM_OPTIONS)
  local dtype, working_type = mean_types(x, options.type)
  return finish(cast(average(x, working_type, options, 0), dtype), options)
end

local function squared_magnitudes(node)
  if node.dtype.kind ~= "complex" then return array.of_node(node.session, graph.apply("square", node)) end
  return array.of_node(node.session, graph.apply("real", graph.apply("multiply", node, graph.apply("conj", node))))
end

-- Returns the variance in its working type, and the type that it is to have. It takes two passes, since the mean of
-- the squares less the square of the mean loses all digits when the mean is large.
local function variance(x, options)
  local dtype, working_type = mean_types(x, options.type)
  local mean = average(x, working_type, { axis = options.axis, keepdims = true }, 0)
  local distance = graph.apply("subtract", graph.cast(array.node(x), working_type), array.node(mean))
  local squares = squared_magnitudes(distance)
  return average(squares, squares.dtype, options, options.ddof or 0), dtype.part or dtype
end

---The variance: the mean of the squared distances from the mean.
---@param x opencl.NDArray
---@param options? opencl.ndarray.VarianceOptions
---@return any
function nd.var(x, options)
  x, options = array.check(x, "the array"), array.options(options, VARIANCE_OPTIONS)
  return finish(cast(variance(x, options)), options)
end

---The standard deviation: the square root of `var`.
---@param x opencl.NDArray
---@param options? opencl.ndarray.VarianceOptions
---@return any
function nd.std(x, options)
  x, options = array.check(x, "the array"), array.options(options, VARIANCE_OPTIONS)
  local squared, dtype = variance(x, options)
  return finish(cast(squared:sqrt(), dtype), options)
end

---The square root of the sum of the squared magnitudes: the default of numpy's `linalg.norm`.
---@param x opencl.NDArray
---@param options? opencl.ndarray.ReduceOptions
---@return any
function nd.norm(x, options)
  x, options = array.check(x, "the array"), array.options(options, OPTIONS)
  local dtype, working_type = mean_types(x)
  local squares = squared_magnitudes(graph.cast(array.node(x), working_type))
  local total = accumulate(squares, "sum", squares.dtype, staying_on_device(options))
  return finish(cast(total:sqrt(), dtype.part or dtype), options)
end

-- Reshapes the operands of numpy's dot so that they broadcast, and returns them and the axis to sum along.
local function align_for_dot(x, y)
  local x_rank, y_rank = #x.dims, #y.dims
  local y_axis = math.max(y_rank - 1, 1)
  if x.dims[x_rank] ~= y.dims[y_axis] then
    check.fail("value", "the shapes %s and %s do not fit dot: axis %d of the first has length %d, and axis %d of the "
      .. "second %d", shapes.text(x.dims), shapes.text(y.dims), x_rank, x.dims[x_rank], y_axis, y.dims[y_axis])
  end
  if y_rank == 1 then return x, y, x_rank end

  -- The axis to sum along comes last but one, where y has it. x gets length 1 along y's other axes.
  local dims = table.move(x.dims, 1, x_rank - 1, 1, {})
  for axis = 1, y_rank do table.insert(dims, axis == y_axis and x.dims[x_rank] or 1) end
  return x:reshape(dims), y, #dims - 1
end

-- From this many multiplications on, a sum of products is far slower than CLBlast, and its partial sums get large.
local MIN_LARGE_PRODUCT = 1 << 24

local function is_large_product(x, y, dtype)
  if #x.dims ~= 2 or #y.dims ~= 2 or dtypes.inexact(dtype) ~= dtype then return false end
  return x._size * 1.0 * y.dims[2] >= MIN_LARGE_PRODUCT
end

-- The usual dot product, with the least work on the host before the launch. It returns nil for any other operands.
local function dot_of_real_vectors(x, y)
  if #x.dims ~= 1 or #y.dims ~= 1 or x._size ~= y._size or x._size == 0 or x._dtype ~= y._dtype then return nil end
  local products = graph.apply_to_reals("multiply", array.node(x), array.node(y))
  if not products then return nil end

  local along = { outer = 1, length = x._size, inner = 1 }
  local total <close> = reduce.lines(x.session, operators.get("sum", x._dtype), products, along)
  return x.session:read(total, x._dtype, 0)
end

---The sum of the products of two arrays' elements, with none conjugated. With an axis, the arrays broadcast and are
---summed along it. Without one it is numpy's `dot`: a number for two vectors, and a matrix product for matrices.
---That is left to `matmul` if they are real or complex, and need at least 2^24 multiplications.
---@param x opencl.NDArray
---@param y opencl.NDArray
---@param options? opencl.ndarray.SumOptions The type is by default that of `x * y`.
---@return any
function nd.dot(x, y, options)
  local session = array.check(x, "the first array").session
  y = array.from(y, session, x._dtype)
  local total = options == nil and dot_of_real_vectors(x, y)
  if total then return total end

  options = array.options(options, SUM_OPTIONS)
  local dtype = session:nearest_type(dtypes.promote(x._dtype, y._dtype))
  if options.type then dtype = session:check_type(dtypes.get(options.type)) end

  if is_large_product(x, y, dtype) and not options.axis and not options.keepdims then
    return cast(x, dtype):matmul(cast(y, dtype))
  end

  if not options.axis then
    ---@type integer|integer[]
    local axis = {} -- With a single number, dot is a plain product.
    if #x.dims > 0 and #y.dims > 0 then x, y, axis = align_for_dot(x, y) end
    options = { axis = axis, keepdims = options.keepdims, on_device = options.on_device }
  end

  if dtype ~= dtypes.half then return accumulate(cast(x, dtype) * cast(y, dtype), "sum", dtype, options) end
  local products = cast(x, dtypes.float) * cast(y, dtypes.float)
  return finish(cast(accumulate(products, "sum", dtypes.float, staying_on_device(options)), dtype), options)
end

return nd
