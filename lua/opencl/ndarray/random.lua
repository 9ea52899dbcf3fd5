-- Arrays of random numbers.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local dtypes = require "opencl.runtime.dtypes"
local random = require "opencl.primitives.random"

---@class opencl.ndarray
local nd = {}

---A seed gives the same numbers on every device, and a longer array begins with those of a shorter one.
---@class opencl.ndarray.RandomOptions
---@field seed? integer By default `math.random` draws one, so `math.randomseed` makes a whole script repeatable.
---@field type? string
---@field queue? opencl.CommandQueue

local OPTIONS = { seed = "integer", type = array.TYPE_OPTION, queue = "CommandQueue" }

local function generate(distribution, dtype, shape, options, low, range)
  local session = array.session_for(options.queue)
  local result, buffer = array.new(session, session:check_type(dtype), array.check_dims(shape))
  if buffer then
    random.fill(session, buffer, dtype, result.size, distribution, options.seed or math.random(0), low, range)
  end
  return result
end

local function generate_reals(name, distribution, shape, options)
  options = array.options(options, OPTIONS)
  local dtype = dtypes.get(options.type or "float")
  if dtype.kind ~= "real" then
    check.fail("type", "%s makes half, float or double, not %s; randint makes integers", name, dtype)
  end
  return generate(distribution, dtype, shape, options)
end

---Reals that are uniform from 0 up to, but not including, 1. They are floats by default.
---@param shape integer|integer[]
---@param options? opencl.ndarray.RandomOptions
---@return opencl.NDArray
function nd.rand(shape, options)
  return generate_reals("rand", "uniform", shape, options)
end

---Reals from the normal distribution with mean 0 and variance 1. They are floats by default.
---@param shape integer|integer[]
---@param options? opencl.ndarray.RandomOptions
---@return opencl.NDArray
function nd.randn(shape, options)
  return generate_reals("randn", "normal", shape, options)
end

---Integers that are uniform from `low` up to, but not including, `high`, as numpy's are. They are longs by default.
---@param low integer
---@param high integer
---@param shape integer|integer[]
---@param options? opencl.ndarray.RandomOptions
---@return opencl.NDArray
function nd.randint(low, high, shape, options)
  if shape == nil then check.fail("value", "randint takes both ends and a shape, as in nd.randint(0, 10, { 2, 3 })") end
  low, high = check.type(low, "integer", "low"), check.type(high, "integer", "high")
  options = array.options(options, OPTIONS)
  if low >= high then check.fail("value", "randint leaves out high, so that must be above %d, not %d", low, high) end

  local dtype = dtypes.get(options.type or "long")
  local least, greatest = dtype.min, dtype.max
  if dtype == dtypes.bool then least, greatest = 0, 1 end
  if dtype == dtypes.ulong then greatest = math.maxinteger end
  if not least then check.fail("type", "randint makes integers, not %s; convert them with astype", dtype) end
  if low < least or high - 1 > greatest then
    check.fail("value", "%s does not hold all the integers from %d to %d; use a wider type", dtype, low, high - 1)
  end
  return generate("integers", dtype, shape, options, low, high - low)
end

return nd
