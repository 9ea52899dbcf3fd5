-- Fourier transforms, through clFFT. A long transform is split into short ones, which clFFT does. One whose length has
-- a large prime factor is first turned into a convolution.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local complex = require "opencl.runtime.complex"
local core = require "opencl.core"
local creation = require "opencl.ndarray.creation"
local dtypes = require "opencl.runtime.dtypes"
local elements = require "opencl.ndarray.elements"
local shapes = require "opencl.runtime.shapes"
local views = require "opencl.ndarray.views"

---@class opencl.ndarray
local fft = {}

local LAST_AXIS = { axis = -1 }
-- This is far above rounding errors, and far below what a wrong kernel gives.
local TEST_TOLERANCE = 0.01

local function has_small_factors(length)
  for _, prime in ipairs { 2, 3, 5, 7 } do
    while length % prime == 0 do length = length // prime end
  end
  return length == 1
end

-- A complex copy of `x` whose last axis is cut, or padded with zeros, to that length.
local function resized(x, length, dtype)
  local dims, own_length = shapes.copy(x.dims), x.dims[#x.dims]
  dims[#dims] = length
  local make = length > own_length and creation.zeros or creation.empty
  local copy = make(dims, { type = dtype.name, queue = x.session.queue })
  views.assign(views.slice(copy, 1, own_length, LAST_AXIS), views.slice(x, 1, length, LAST_AXIS))
  return copy
end

-- exp(-i pi steps / parts), or for the inverse transform its conjugate.
local function rotations(steps, parts, dtype, is_inverse)
  local half_turns = elements.astype(steps, steps.session.widest_real) / (is_inverse and parts or -parts)
  return elements.astype(elements.complex(elements.cospi(half_turns), elements.sinpi(half_turns)), dtype)
end

-- Transforms the powers of a number, whose transform is a geometric sum, and says whether clFFT's result is that sum.
local function passes_test(session, dtype, length, is_inverse)
  local ratio, powers = 1 - 1 / length, {}
  for position = 1, length do powers[position] = { ratio ^ (position - 1), 0 } end

  local buffer <close> = session.queue.context:create_buffer(dtype == dtypes.cdouble and "double2" or "float2", powers)
  core.fft(session.queue, buffer, length, is_inverse)
  session:keep_order()
  for position, z in ipairs(session.queue:read(buffer):totable()) do
    -- z (1 - ratio exp(i angle)) must be 1 - ratio^length.
    local angle = (is_inverse and 2 or -2) * math.pi * (position - 1) / length
    local re, im = 1 - ratio * math.cos(angle), -ratio * math.sin(angle)
    local miss = math.abs(z[1] * re - z[2] * im - (1 - ratio ^ length)) + math.abs(z[1] * im + z[2] * re)
    if miss ~= miss or miss > TEST_TOLERANCE then return false end
  end
  return true
end

-- For each session, the results of that test.
local tested = setmetatable({}, { __mode = "k" })

-- Whether clFFT does this length in one kernel, and rightly. On POCL 7.1 its kernel for 1,024 gives zeros.
local function is_direct(x, length, is_inverse)
  if not core.fft_takes_length(length) then return false end

  tested[x.session] = tested[x.session] or {}
  local results, key = tested[x.session], ("%s %d %s"):format(x.dtype.name, length, is_inverse)
  if results[key] == nil then results[key] = passes_test(x.session, x.dtype, length, is_inverse) end
  return results[key]
end

-- The largest length for clFFT that divides `length`, and is at most its square root.
local function short_factor(x, length, is_inverse)
  for factor = math.floor(math.sqrt(length)), 2, -1 do
    if length % factor == 0 and is_direct(x, factor, is_inverse) then return factor end
  end
  check.fail("unsupported", "clFFT gives wrong results on this device for the length %d; try another driver", length)
end

local function transposed_copy(x)
  return array.copy(views.swapaxes(x, -1, -2))
end

-- Returns the transform along the last axis, whose length has small factors. It may overwrite `x`, which must be a
-- dense complex array that no expression reads yet.
local function transform_smooth(x, is_inverse)
  local session, length = x.session, x.dims[#x.dims]
  if x.size == 0 or length == 1 then return x end
  if is_direct(x, length, is_inverse) then
    session:keep_order()
    core.fft(session.queue, x.storage.buffer, length, is_inverse)
    session:keep_order()
    return x
  end

  -- This is Cooley and Tukey's step. Each line is seen as a matrix, whose columns and then rows are transformed.
  local rows, on_queue = short_factor(x, length, is_inverse), { queue = session.queue }
  local columns = length // rows
  local by_columns = transform_smooth(transposed_copy(views.reshape(x, { -1, rows, columns })), is_inverse)

  local steps = views.expand_dims(creation.arange(0, 2 * rows, 2, on_queue), 2) * creation.arange(columns, on_queue)
  local rotated = views.swapaxes(by_columns, -1, -2) * rotations(steps, length, x.dtype, is_inverse)
  return views.reshape(transposed_copy(transform_smooth(array.copy(rotated), is_inverse)), x.dims)
end

-- This is Bluestein's algorithm. Since 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp.
local function transform_by_convolution(x, is_inverse)
  local session, dtype, length = x.session, x.dtype, x.dims[#x.dims]
  local padded_length = 1
  while padded_length < 2 * length - 1 do padded_length = 2 * padded_length end

  -- Reducing the squares as integers keeps the angles small, and so exact.
  local k = creation.arange(length, { queue = session.queue })
  local chirp = rotations(k * k % (2 * length), length, dtype, is_inverse)

  local filter = resized(elements.conj(chirp), padded_length, dtype)
  views.assign(views.slice(filter, -1, 1 - length, -1), views.slice(elements.conj(chirp), 2))
  local spectrum = transform_smooth(resized(x * chirp, padded_length, dtype), false) * transform_smooth(filter, false)

  local convolution = transform_smooth(array.copy(spectrum), true)
  return views.slice(convolution, 1, length, LAST_AXIS) * chirp * complex.new(1 / padded_length, 0)
end

local function transform(x, options, is_inverse)
  options = array.options(options, { axis = "integer", n = "integer" })
  local axis = array.check_axis(array.check(x), options.axis or -1)
  local length = options.n or x.dims[axis]
  if length < 1 then check.fail("value", "a transform needs a length of at least 1, not %d", length) end

  local is_exact = dtypes.inexact(x.dtype) ~= x.dtype
  local dtype = x.session:nearest_type(is_exact and dtypes.cdouble or dtypes.complex_of(x.dtype))
  local result = resized(views.moveaxis(x, axis, -1), length, dtype)
  if has_small_factors(length) then
    result = transform_smooth(result, is_inverse)
  else
    result = transform_by_convolution(result, is_inverse)
  end

  if is_inverse then result = result / length end
  if axis == #x.dims then return result end
  return array.copy(views.moveaxis(result, -1, axis))
end

---@class opencl.FftOptions
---@field axis? integer The last by default.
---@field n? integer Cuts the axis, or pads it with zeros, to this length.

---The discrete Fourier transform along an axis of any length, as complex numbers. It needs clFFT.
---@param x opencl.NDArray
---@param options? opencl.FftOptions
---@return opencl.NDArray
function fft.fft(x, options)
  return transform(x, options, false)
end

---The inverse of `fft`, which divides by the length.
---@param x opencl.NDArray
---@param options? opencl.FftOptions
---@return opencl.NDArray
function fft.ifft(x, options)
  return transform(x, options, true)
end

local function transform_axes(x, options, is_inverse)
  local axes = array.options(options, { axes = "table" }).axes
  if not axes then
    axes = {}
    for axis = 1, #array.check(x).dims do axes[axis] = axis end
  end
  if #axes == 0 then check.fail("value", "a transform needs at least one axis") end

  for _, axis in ipairs(axes) do x = transform(x, { axis = axis }, is_inverse) end
  return x
end

---The transform along several axes.
---@param x opencl.NDArray
---@param options? { axes?: integer[] } All of them by default.
---@return opencl.NDArray
function fft.fftn(x, options)
  return transform_axes(x, options, false)
end

---The inverse of `fftn`.
---@param x opencl.NDArray
---@param options? { axes?: integer[] } All of them by default.
---@return opencl.NDArray
function fft.ifftn(x, options)
  return transform_axes(x, options, true)
end

return fft
