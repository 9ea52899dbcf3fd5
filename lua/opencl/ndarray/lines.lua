-- What reductions, scans and sorting share: seeing an array as lines along some axes.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local dtypes = require "opencl.runtime.dtypes"
local tables = require "opencl.ndarray.tables"

local lines = {}

---The lines along the neighbouring axes from `first` to `last`.
---@param dims integer[]
---@return opencl.primitives.Lines
function lines.along(dims, first, last)
  local outer, length, inner = 1, 1, 1
  for axis = 1, #dims do
    if axis < first then
      outer = outer * dims[axis]
    elseif axis <= last then
      length = length * dims[axis]
    else
      inner = inner * dims[axis]
    end
  end
  return { outer = outer, length = length, inner = inner }
end

---Checks one axis or a list of them, and returns a sorted list.
---@param given integer|integer[]
---@return integer[]
function lines.check_axes(x, given)
  if type(given) ~= "table" then return { array.check_axis(x, given) } end
  if array.is(given) then check.fail("type", "axis must be an integer or a Lua list of them, not an ndarray") end

  local axes = {}
  for i, axis in ipairs(tables.check_list(given, "the list of axes")) do axes[i] = array.check_axis(x, axis) end
  table.sort(axes)
  for i = 2, #axes do
    if axes[i] == axes[i - 1] then check.fail("value", "axis %d is given twice", axes[i]) end
  end
  return axes
end

---The type of a sum or a product of an array's elements: the stated one, or else numpy's default.
---@param stated? string|opencl.Type
---@return opencl.runtime.Dtype
function lines.total_type(x, stated)
  if stated then return x.session:check_type(dtypes.get(stated)) end
  if x._dtype.kind == "unsigned" then return dtypes.ulong end
  if x._dtype.kind == "signed" or x._dtype.kind == "bool" then return dtypes.long end
  return x._dtype
end

return lines
