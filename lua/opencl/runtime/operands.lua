-- Turns the operands of cl.elementwise and cl.reduce into a kernel's arguments.
local check = require "opencl.check"
local symbols = require "opencl.ir.symbols"
local types = require "opencl.ir.types"

local operands = {}

-- Launches are padded to a multiple of this, so that the driver can choose a good local size for any length.
local GLOBAL_SIZE_STEP = 64

---The element type of a typed buffer of numbers.
function operands.element_type(buffer, what)
  local element = check.type(buffer, "Buffer", what).type
  if not element then check.fail("type", "%s is raw bytes; give it a type with buffer:as(type)", what) end
  if not element.scalar then
    check.fail("unsupported", "%s must hold scalars or vectors, not %s", what, element.name)
  end
  return types.get(element.name)
end

-- Any real type counts as wider than any integer type.
local function is_wider(a, b)
  if a.class ~= b.class then return a.class == "real" end
  return a.bits > b.bits
end

-- A Lua number takes the type that a literal would beside the widest buffer. There are two exceptions.
local function type_of_number(number, widest, result)
  -- A uint would wrap when it is negated, which is right only if the result wraps too.
  if widest and widest.scalar == "uint" and not (result and result.unsigned) then widest = types.long end
  -- A float would lose digits that the result has room for.
  if widest and widest.scalar == "float" and result and result.scalar == "double" then return types.weak_double end
  return types.of_number(number, widest)
end

---The type that the work-item functions return for `count` elements.
function operands.index_type(count)
  return types.holds(types.int, count) and "int" or "long"
end

---Checks a packed list of buffers, numbers and typed values. Returns a symbol for each, the length of the buffers,
---and a key that is the same for lists that one kernel can serve.
---@param count? integer The length that the buffers must have.
---@param result? opencl.ir.Type The type of the result, if it is known.
function operands.describe(list, count, result)
  local arguments, widest = {}, nil
  for i = 1, list.n do
    local what = "operand " .. i
    if check.class_of(check.type(list[i], "Buffer|Value|number", what)) == "Buffer" then
      local element = operands.element_type(list[i], what)
      count = count or #list[i]
      if #list[i] ~= count then check.fail("value", "%s has %d elements, not %d", what, #list[i], count) end
      arguments[i] = symbols.array("x" .. i, element, { "n" }, { const = true, restrict = false })
      if not widest or is_wider(element, widest) then widest = element end
    end
  end
  if not count then check.fail("value", "at least one operand must be a buffer") end

  local key = {}
  for i = 1, list.n do
    if math.type(list[i]) then
      arguments[i] = symbols.scalar("x" .. i, type_of_number(list[i], widest, result))
    elseif not arguments[i] then
      arguments[i] = symbols.scalar("x" .. i, list[i].type.name)
    end
    key[i] = tostring(arguments[i]) .. (arguments[i].type.weak and " weak" or "")
  end
  return arguments, count, operands.index_type(count) .. " ids, " .. table.concat(key, ", ")
end

---Inside a kernel: each buffer's element at `index`, and the other operands as they are.
function operands.at(index, ...)
  local list = table.pack(...)
  for i = 1, list.n do
    if check.class_of(list[i]) == "ir.Array" then list[i] = list[i][index] end
  end
  return table.unpack(list, 1, list.n)
end

---The global size for `count` work-items.
function operands.global_size(count)
  return (count + GLOBAL_SIZE_STEP - 1) // GLOBAL_SIZE_STEP * GLOBAL_SIZE_STEP
end

return operands
