-- C's types and conversions, as the model needs them. Beyond what the host holds, it has pointers.
local core = require "opencl.core"

---@class cldrive.fit.Type
---@field kind "int"|"float"|"vector"|"pointer"|"array"|"struct"|"void"
---@field size integer
---@field alignment integer
---@field unsigned? boolean
---@field format? string How string.unpack reads the scalar.
---@field element? cldrive.fit.Type Of a vector, a pointer or an array.
---@field count? integer Of a vector or an array.
---@field fields? { name: string?, type: cldrive.fit.Type, offset: integer }[]

local types = {}
local number_type = math.type

local FLOAT_FORMATS = { half = false, float = "f", double = "d" }
local ALIASES = {
  size_t = "ulong", uintptr_t = "ulong", ptrdiff_t = "long", intptr_t = "long", _Bool = "bool",
  sampler_t = "uint", event_t = "ulong", cl_mem_fence_flags = "uint", atomic_flag = "int",
  memory_order = "int", memory_scope = "int",
}

types.void = { kind = "void", size = 1, alignment = 1 }

---@return cldrive.fit.Type
function types.pointer(element) return { kind = "pointer", size = 8, alignment = 8, element = element } end

---@return cldrive.fit.Type
function types.array(element, count)
  return { kind = "array", size = element.size * (count or 0), alignment = element.alignment,
    element = element, count = count }
end

---@return cldrive.fit.Type
function types.vector(element, count)
  if count == 1 then return element end
  local size = element.size * (count == 3 and 4 or count)
  return { kind = "vector", size = size, alignment = size, element = element, count = count }
end

---The type that OpenCL C itself gives this name, if any.
---@param name string
---@return cldrive.fit.Type?
function types.named(name)
  if name:find("^image%dd[%w_]*_t$") then return types.pointer(types.void) end
  name = ALIASES[name] or name:match("^atomic_(%a+)$") or name
  local scalar, width = name:match("^(%l+)(%d*)$")
  if not scalar or not core.find_type(name) then return nil end
  local size, unsigned = core.type(scalar).size, scalar:find("^[ub]") ~= nil
  local type = { kind = "int", size = size, alignment = size, unsigned = unsigned, boolean = scalar == "bool",
    format = (unsigned and "I" or "i") .. size }
  if FLOAT_FORMATS[scalar] ~= nil then type.kind, type.format = "float", FLOAT_FORMATS[scalar] end
  return types.vector(type, tonumber(width) or 1)
end

for _, name in ipairs { "int", "uint", "long", "ulong", "float" } do types[name] = types.named(name) end

---Places the fields of a struct or union, and completes it.
function types.lay_out(record, fields, is_union, packed)
  local size, alignment = 0, 1
  for _, field in ipairs(fields) do
    local boundary = packed and 1 or field.type.alignment
    field.offset = is_union and 0 or (size + boundary - 1) // boundary * boundary
    size, alignment = math.max(size, field.offset + field.type.size), math.max(alignment, boundary)
  end
  record.fields, record.alignment, record.size = fields, alignment, (size + alignment - 1) // alignment * alignment
end

---A field's type and offset, also inside anonymous members.
function types.field(record, name)
  for _, field in ipairs(record.fields) do
    if field.name == name then return field.type, field.offset end
    if not field.name then
      local type, offset = types.field(field.type, name)
      if type then return type, field.offset + offset end
    end
  end
end

---The lanes, from 1, that a selector such as `xy`, `s3` or `hi` picks from a vector.
---@return integer[]
function types.lanes(selector, count)
  local half, lanes = (count + 1) // 2, {}
  local part = ({ lo = { 0, 1 }, hi = { half, 1 }, even = { -1, 2 }, odd = { 0, 2 } })[selector]
  for i = 1, part and half or 0 do lanes[i] = math.min(count, part[1] + i * part[2]) end
  for digit in (selector:match("^[sS](%x+)$") or ""):gmatch(".") do lanes[#lanes + 1] = tonumber(digit, 16) + 1 end
  for i = 1, #lanes == 0 and #selector or 0 do
    lanes[i] = (("xyzwrgba"):find(selector:sub(i, i), 1, true) - 1) % 4 + 1
  end
  return lanes
end

function types.is_address(type) return type.kind == "pointer" or type.kind == "array" end

---The type in which two operands meet.
---@return cldrive.fit.Type
function types.common(a, b)
  if a.kind ~= "int" and a.kind ~= "float" then return a end
  if b.kind ~= "int" and b.kind ~= "float" then return b end
  if a.kind ~= b.kind then return a.kind == "float" and a or b end
  if a.kind == "int" and a.size < 4 and b.size < 4 then return types.int end
  return (a.size > b.size or a.size == b.size and a.unsigned) and a or b
end

local function integer_converter(type)
  local mask, sign = ~(-1 << 8 * type.size), type.unsigned and 0 or 1 << 8 * type.size - 1
  return function(value)
    if number_type(value) ~= "integer" then
      -- What does not fit becomes the most negative number, as it does on a CPU.
      value = number_type(value) and (math.tointeger((math.modf(value))) or -0x80000000) or 1
    end
    return ((value + sign) & mask) - sign
  end
end

local function same(value) return value end
local function to_float(value) return number_type(value) and value + 0.0 or 0.0 end
local function to_boolean(value) return value ~= 0 and 1 or 0 end

---A function that makes any value one of `type`. A scalar fills a vector.
---@return fun(value: any): any
function types.converter(type)
  if type.kind == "int" then return type.boolean and to_boolean or integer_converter(type) end
  if type.kind == "float" then return to_float end
  if type.kind ~= "vector" then return same end
  local convert, count = types.converter(type.element), type.count
  return function(value)
    local lanes, scalar = {}, number_type(value) and value
    for i = 1, count do lanes[i] = convert(scalar or value[i] or 0) end
    return lanes
  end
end

return types
