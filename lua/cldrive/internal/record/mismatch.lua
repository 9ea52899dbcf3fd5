-- Finds and describes where an argument's values differ from others: those of a second run, or expected ones.
local core = require "opencl.core"

local mismatch = {}

---An argument in which two runs disagree.
---@class cldrive.Mismatch
---@field name string The argument's name in the first kernel.
---@field index integer The first element that disagrees, from 0.
---@field member string Where in that element, such as ".pos.s1"; empty for a scalar.
---@field values (number|string)[] The number there in the first run, and in the second.
---@field count integer How many elements disagree.
---@field absolute number The largest absolute error.
---@field relative number The largest relative error.
---@field ulp number The largest error in steps between neighbouring floats.
---@field message string

---Returns the name of the member that holds a byte of an element, such as ".pos.s1".
local function member_at(type, offset)
  if type.kind == "scalar" then return "" end

  if type.element then
    local index = offset // type.element.size
    local selector = type.kind == "vector" and ".s%x" or "[%d]"
    return selector:format(index) .. member_at(type.element, offset % type.element.size)
  end

  -- In a union, the search starts at the member that is compared.
  for position = type.main_member or 1, type.count do
    local field = type.fields[position]
    if offset >= field.offset and offset < field.offset + field.type.size then
      local selector = field.name == "" and "" or "." .. field.name
      return selector .. member_at(field.type, offset - field.offset)
    end
  end
  return ""
end

---Returns a number as the output prints it. A ulong from 2^63 on is returned as text, since Lua would make it negative.
local function as_printed(value, text)
  if math.type(value) ~= "integer" then return core.parse_number(text) end
  if value < 0 and not text:find("^%-") then return text end
  return value
end

---Formats a number with three significant digits, and with a decimal point in every locale.
local function three_digits(number) return (("%.3g"):format(number):gsub(",", ".")) end

---@param difference opencl.Difference
local function largest_error_text(difference)
  if math.type(difference.a) == "integer" then return core.format_number(difference.absolute) end
  return ("%s (relative %s, %s ULP)"):format(
    three_digits(difference.absolute), three_digits(difference.relative), three_digits(difference.ulp))
end

---@param arg cldrive.RecordArg The first run's argument.
---@param difference opencl.Difference
---@param labels string[]
---@return cldrive.Mismatch
local function describe_mismatch(arg, difference, labels)
  local index = difference.index - 1
  local member = member_at((arg.values --[[@as opencl.Array]]).type, difference.offset)
  local message = ("%s[%d]%s is %s in %s and %s in %s; %d of %d elements differ%s, and the largest error is %s"):format(
    arg.name, index, member, difference.a_text, labels[1], difference.b_text, labels[2],
    difference.count, arg.count, difference.count == 1 and "s" or "", largest_error_text(difference))

  return {
    name = arg.name,
    index = index,
    member = member,
    values = { as_printed(difference.a, difference.a_text), as_printed(difference.b, difference.b_text) },
    count = difference.count,
    absolute = difference.absolute,
    relative = difference.relative,
    ulp = difference.ulp,
    message = message,
  }
end

---Compares an argument's values with others.
---@param arg cldrive.RecordArg It must have its values.
---@param other opencl.Array As many bytes, which are read as the argument's type.
---@param tolerances cldrive.Tolerances
---@param labels string[] What the message calls the argument's values, and the others.
---@return cldrive.Mismatch? mismatch Nil where they agree.
function mismatch.find(arg, other, tolerances, labels)
  local values = arg.values --[[@as opencl.Array]]
  local other_values <close> = other:as(values.type)
  local difference =
    values:compare(other_values, { ulp = tolerances.ulp, relative = tolerances.rtol, absolute = tolerances.atol })
  return difference and describe_mismatch(arg, difference, labels)
end

return mismatch
