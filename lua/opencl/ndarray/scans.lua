-- cumsum, cumprod, and the scan with a user's function.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local complex = require "opencl.runtime.complex"
local dtypes = require "opencl.runtime.dtypes"
local graph = require "opencl.runtime.graph"
local lines = require "opencl.ndarray.lines"
local operators = require "opencl.primitives.operators"
local scan = require "opencl.primitives.scan"
local shapes = require "opencl.runtime.shapes"

---@class opencl.ndarray
local nd = {}

---@class opencl.ndarray.CumulativeOptions
---@field axis? integer Without it, the result has one axis and goes through all the elements in C's order.
---@field type? string That of the result, to which each element is converted first.
---@field exclusive? boolean Leaves each element out of its own result, so that the first is the neutral element.

---@class opencl.ndarray.ScanOptions: opencl.ndarray.CumulativeOptions
---@field neutral? any The number that changes nothing when it is combined with another. `exclusive` needs it.

local CUMULATIVE_OPTIONS = { axis = "integer", type = array.TYPE_OPTION, exclusive = "boolean" }
local SCAN_OPTIONS = { axis = "integer", type = array.TYPE_OPTION, exclusive = "boolean", neutral = "any" }

-- The elements of a dense buffer, each moved one place along its line, with `first` in the first place.
local function shifted(session, buffer, dtype, dims, axis, first)
  local strides, along_axis = shapes.dense_strides(dims), {}
  for each = 1, #dims do along_axis[each] = each == axis and 1 or 0 end

  local is_first = graph.apply("equal", graph.position(session, dims, 0, along_axis), 0)
  local earlier = graph.apply("maximum", graph.position(session, dims, -strides[axis]), 0)
  local storage = graph.of_buffer(session, buffer, dtype, dims).storage
  return graph.where(is_first, graph.scalar(dtype, first), graph.gather(storage, earlier))
end

-- Scans `x`, converted to `dtype`, with an operator that may work in a wider type.
local function run(x, operator, dtype, options, neutral)
  local session, dims, axis = x.session, { x._size }, 1
  if options.axis then dims, axis = x.dims, array.check_axis(x, options.axis) end
  if x._size == 0 then return (array.new(session, dtype, dims)) end

  local buffer = scan.lines(session, operator, graph.cast(array.node(x), dtype), lines.along(dims, axis, axis))
  local result
  if options.exclusive then
    result = array.of_node(session, shifted(session, buffer, operator.dtype, dims, axis, neutral))
  else
    result = array.adopt(session, operator.dtype, dims, buffer)
  end
  return operator.dtype == dtype and result or result:astype(dtype.name)
end

local function cumulate(x, name, neutral, options)
  x, options = array.check(x, "the array"), array.options(options, CUMULATIVE_OPTIONS)
  local dtype = lines.total_type(x, options.type)
  return run(x, operators.get(name, dtype == dtypes.half and dtypes.float or dtype), dtype, options, neutral)
end

---The running sums, in the type that `sum` uses.
---@param x opencl.NDArray
---@param options? opencl.ndarray.CumulativeOptions
---@return opencl.NDArray
function nd.cumsum(x, options)
  return cumulate(x, "sum", 0, options)
end

---The running products, in the type that `prod` uses.
---@param x opencl.NDArray
---@param options? opencl.ndarray.CumulativeOptions
---@return opencl.NDArray
function nd.cumprod(x, options)
  return cumulate(x, "prod", 1, options)
end

---Each element combined with all those before it: `x:scan(ir.max)` gives the running maximum.
---@param x opencl.NDArray
---@param combine fun(earlier: opencl.ir.Value, later: opencl.ir.Value): opencl.ir.Value Associative, but it need
---not be commutative. It is recorded as that of `cl.reduce` is.
---@param options? opencl.ndarray.ScanOptions The type is by default that of `x`.
---@return opencl.NDArray
function nd.scan(x, combine, options)
  x, options = array.check(x, "the array"), array.options(options, SCAN_OPTIONS)
  check.type(combine, "function", "the combining function")
  if options.exclusive and options.neutral == nil then
    check.fail("value", "an exclusive scan needs the option neutral, which is its first result")
  end
  if options.neutral ~= nil and not complex.is(options.neutral) then
    check.type(options.neutral, "number|boolean", "neutral")
  end

  local dtype = options.type and x.session:check_type(dtypes.get(options.type)) or x._dtype
  return run(x, operators.of_function(combine, dtype, false), dtype, options, options.neutral)
end

return nd
