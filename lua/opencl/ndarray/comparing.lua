-- Compares whole arrays, exactly or within a tolerance.
local array = require "opencl.ndarray.array"
local dtypes = require "opencl.runtime.dtypes"
local elements = require "opencl.ndarray.elements"
local reductions = require "opencl.ndarray.reductions"
local shapes = require "opencl.runtime.shapes"

---@class opencl.ndarray
local comparing = {}

---@class opencl.ndarray.CloseOptions
---@field rtol? number The tolerance relative to `y`, which is 1e-5 by default.
---@field atol? number The absolute tolerance that is added to it, which is 1e-8 by default.
---@field equal_nan? boolean Whether two NaNs are close.

local CLOSE_OPTIONS = { rtol = "number", atol = "number", equal_nan = "boolean" }
local DEFAULT_RELATIVE, DEFAULT_ABSOLUTE = 1e-5, 1e-8

---For each pair of elements, whether `abs(x - y) <= atol + rtol * abs(y)`. An infinity is close only to itself.
---@param x opencl.NDArray
---@param y opencl.Operand
---@param options? opencl.ndarray.CloseOptions
---@return opencl.NDArray
function comparing.isclose(x, y, options)
  options = array.options(options, CLOSE_OPTIONS)
  local other = array.from(y, array.check(x).session, x.dtype)

  -- The difference of two integers could wrap round.
  if dtypes.inexact(other.dtype) ~= other.dtype then other = elements.astype(other, x.session.widest_real.name) end

  local tolerance = (options.rtol or DEFAULT_RELATIVE) * elements.abs(other) + (options.atol or DEFAULT_ABSOLUTE)
  local is_close = elements.le(elements.abs(x - other), tolerance) & elements.isfinite(other) | elements.eq(x, other)
  if options.equal_nan then return is_close | elements.isnan(x) & elements.isnan(other) end
  return is_close
end

---Whether `isclose` holds for all the elements.
---@param x opencl.NDArray
---@param y opencl.Operand
---@param options? opencl.ndarray.CloseOptions
---@return boolean
function comparing.allclose(x, y, options)
  return reductions.all(comparing.isclose(x, y, options))
end

---Whether two arrays have the same shape and equal elements. A NaN equals nothing.
---@param x opencl.NDArray
---@param y opencl.Operand
---@return boolean
function comparing.array_equal(x, y)
  local other = array.from(y, array.check(x).session, x.dtype)
  return shapes.equal(x.dims, other.dims) and reductions.all(elements.eq(x, other))
end

return comparing
