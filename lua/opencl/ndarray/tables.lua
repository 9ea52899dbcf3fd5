-- Converts between nested Lua lists and the flat elements of a host Array.
local check = require "opencl.check"
local complex = require "opencl.runtime.complex"
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"
local shapes = require "opencl.runtime.shapes"

local tables = {}

-- Deeper nesting than this is a list that holds itself.
local MAX_DEPTH = 64

local function is_list(value)
  return check.class_of(value) == "table"
end

-- Raises about the item at the positions `place[1]` to `place[depth]`.
local function fail_at(place, depth, kind, format, ...)
  local where = depth == 0 and "the list" or "the item at " .. shapes.text(table.move(place, 1, depth, 1, {}))
  check.fail(kind, "%s " .. format, where, ...)
end

---Raises if a list has anything besides its items, such as an option that was written inside its braces.
---@param list table
---@param what string Names the list in the message.
---@return table list
function tables.check_list(list, what)
  local length = #list
  for key, value in pairs(list) do
    if math.type(key) then
      if key < 1 or key > length or math.type(key) == "float" then
        check.fail("value", "%s must have its items at the positions from 1 on, without gaps, but has one at %s", what,
          key)
      end
    elseif key ~= "n" or value ~= length then -- table.pack adds the length.
      check.fail("type", "%s cannot have the field '%s'; options come after it, in a table of their own", what, key)
    end
  end
  return list
end

---Returns the shape of a nested list or of one element, and a flat list of the elements.
function tables.flatten(value)
  if is_list(value) then tables.check_list(value, "the list") end

  local dims, first = {}, value
  while is_list(first) and #dims < MAX_DEPTH do
    dims[#dims + 1] = #first
    first = first[1]
  end

  local elements, count, place = {}, 0, {}
  local function add(item, depth)
    if depth == #dims then
      if type(item) ~= "number" and type(item) ~= "boolean" and not complex.is(item) then
        local advice = check.class_of(item) == "ndarray" and "; join arrays with nd.stack" or ""
        fail_at(place, depth, "type", "must be a number, not %s%s", check.class_of(item), advice)
      end
      count = count + 1
      elements[count] = item
      return
    end

    if not is_list(item) or #item ~= dims[depth + 1] then
      fail_at(place, depth, "value", "must be a list of %d, as the first is, not %s", dims[depth + 1],
        is_list(item) and "of " .. #item or check.class_of(item))
    elseif #item == 0 and next(item) then
      fail_at(place, depth, "type", "has named fields; it must be a list, and options come last")
    end
    for i = 1, #item do
      place[depth + 1] = i
      add(item[i], depth + 1)
    end
  end

  add(value, 0)
  return dims, elements
end

---Raises if a float cannot hold an integer. numpy would keep it exactly, and it is likely to be a count or an id.
function tables.refuse_rounding(integer)
  if string.unpack("f", string.pack("f", integer)) == integer then return end
  check.fail("value", 'float, the default type, cannot hold the integer %d; give { type = "long" }, or '
    .. '{ type = "float" } to round it', integer)
end

---The type for a flat list of elements, beside an array of type `beside`. Alone, numbers are floats.
function tables.type_of(elements, beside)
  local dtype = beside or dtypes.bool
  if not beside and #elements == 0 then return dtypes.float end

  for _, element in ipairs(elements) do
    if not beside and dtype == dtypes.bool and type(element) ~= "boolean" then dtype = dtypes.float end
    if not beside and math.type(element) == "integer" then tables.refuse_rounding(element) end
    dtype = dtypes.promote_value(dtype, element)
  end
  return dtype
end

function tables.empty(dtype)
  return core.array(dtype.type, 0)
end

---A host Array of the type `dtype.stored`, from a flat list, which is changed. This raises if a number does not fit.
function tables.pack(dtype, elements)
  local takes_numbers = dtype.kind ~= "bool" and dtype.kind ~= "complex"
  for i = 1, #elements do
    if not takes_numbers or type(elements[i]) ~= "number" then elements[i] = dtypes.from_lua(dtype, elements[i]) end
  end
  return core.array(dtype.type, elements)
end

---The elements of a host Array as nested lists of that shape.
function tables.nest(dtype, dims, host_array)
  local elements, taken = host_array:totable(), 0
  local function build(axis)
    if axis > #dims then
      taken = taken + 1
      return dtypes.to_lua(dtype, elements[taken])
    end

    local list = {}
    for i = 1, dims[axis] do list[i] = build(axis + 1) end
    return list
  end
  return build(1)
end

return tables
