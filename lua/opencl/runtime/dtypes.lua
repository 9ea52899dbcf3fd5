-- The element types of arrays, and numpy's rules for mixing them. There is one record for each type, so that
-- == compares them. Sizes and numpy's names come from the library's type table.
local check = require "opencl.check"
local complex = require "opencl.runtime.complex"
local core = require "opencl.core"

local dtypes = {}

---@class opencl.runtime.Dtype
---@field name string
---@field kind "bool"|"signed"|"unsigned"|"real"|"complex"|"vector"
---@field c string The type of a value in a kernel.
---@field stored string The type of an element in memory.
---@field type opencl.Type The same, as the type of a buffer.
---@field size integer In bytes.
---@field part? opencl.runtime.Dtype The type of a complex number's parts.
---@field min? integer
---@field max? integer That of ulong is -1, as Lua holds it.
local Dtype = { __name = "dtype", __tostring = function(self) return self.name end }

local by_name = {}

local function define(name, kind, stored, c)
  local type = core.type(stored)
  local dtype = setmetatable({ name = name, kind = kind, stored = stored, c = c or stored, type = type,
    size = type.size }, Dtype)
  by_name[name] = dtype
  return dtype
end

for _, name in ipairs { "char", "short", "int", "long" } do
  local signed, unsigned = define(name, "signed", name), define("u" .. name, "unsigned", "u" .. name)
  local bits = signed.size * 8
  signed.min, signed.max = -(1 << (bits - 1)), (1 << (bits - 1)) - 1
  unsigned.min, unsigned.max = 0, (1 << bits) - 1
  dtypes[signed.name], dtypes[unsigned.name] = signed, unsigned
end

-- OpenCL C 1.2 cannot compute with half, and has no bool in a buffer.
dtypes.half = define("half", "real", "half", "float")
dtypes.float = define("float", "real", "float")
dtypes.double = define("double", "real", "double")
dtypes.bool = define("bool", "bool", "uchar")
dtypes.cfloat = define("complex float", "complex", "float2")
dtypes.cdouble = define("complex double", "complex", "double2")
dtypes.cfloat.part, dtypes.cdouble.part = dtypes.float, dtypes.double

local NAMES = table.concat(check.keys(by_name), ", ")

-- numpy's names, PyOpenCL's, and those of the vectors that hold complex numbers.
local aliases = { complex64 = dtypes.cfloat, cfloat = dtypes.cfloat, float2 = dtypes.cfloat,
  complex128 = dtypes.cdouble, cdouble = dtypes.cdouble, double2 = dtypes.cdouble }
for _, dtype in pairs(by_name) do
  if dtype.kind ~= "complex" and dtype.kind ~= "bool" then aliases[dtype.type.dtype] = dtype end
end

---The record for a type's name or a Type.
---@param name string|opencl.Type|opencl.runtime.Dtype
---@return opencl.runtime.Dtype
function dtypes.get(name)
  if getmetatable(name) == Dtype then return name --[[@as opencl.runtime.Dtype]] end
  local text = tostring(check.type(name, "string|Type", "a type"))
  local builtin = not by_name[text] and core.find_type(text)
  if builtin then text = builtin.name end

  local dtype = by_name[text] or aliases[text]
  if not dtype then check.fail("type", "an ndarray cannot hold '%s'; its types are: %s", text, NAMES) end
  return dtype
end

local vectors = {}

---The record for a buffer of scalars or vectors. To this function float2 is a vector, and no complex number.
---@param type opencl.Type
---@return opencl.runtime.Dtype
function dtypes.of_buffer(type)
  local name = type.name
  if by_name[name] then return by_name[name] end
  vectors[name] = vectors[name] or
    setmetatable({ name = name, kind = "vector", stored = name, c = name, type = type, size = type.size }, Dtype)
  return vectors[name]
end

function dtypes.is_integer(dtype)
  return dtype.kind == "signed" or dtype.kind == "unsigned"
end

local SIGNED_OF_SIZE = { [2] = dtypes.short, [4] = dtypes.int, [8] = dtypes.long }
local REAL_FOR_INTEGER_SIZE = { [1] = dtypes.half, [2] = dtypes.float, [4] = dtypes.double, [8] = dtypes.double }

---The narrowest real or complex type that holds the values of `dtype`.
function dtypes.inexact(dtype)
  if dtype.kind == "real" or dtype.kind == "complex" then return dtype end
  return REAL_FOR_INTEGER_SIZE[dtype.size]
end

---The narrowest complex type that holds the values of `dtype`.
function dtypes.complex_of(dtype)
  if dtype.kind == "complex" then return dtype end
  return dtypes.inexact(dtype) == dtypes.double and dtypes.cdouble or dtypes.cfloat
end

local function larger(a, b)
  return a.size >= b.size and a or b
end

---The type of a result that is computed from two arrays.
function dtypes.promote(a, b)
  if a == b or b.kind == "bool" then return a end
  if a.kind == "bool" then return b end
  if a.kind == b.kind then return larger(a, b) end
  if a.kind == "complex" or b.kind == "complex" then return larger(dtypes.complex_of(a), dtypes.complex_of(b)) end
  if a.kind == "real" or b.kind == "real" then return larger(dtypes.inexact(a), dtypes.inexact(b)) end

  local signed, unsigned = a, b
  if a.kind == "unsigned" then signed, unsigned = b, a end
  if signed.size > unsigned.size then return signed end
  return SIGNED_OF_SIZE[2 * unsigned.size] or dtypes.double
end

---The type of a result that is computed from an array and a Lua value. The value's size never counts, and its kind
---only if that is a higher one than the array's.
function dtypes.promote_value(dtype, value)
  local is_exact = dtype.kind ~= "real" and dtype.kind ~= "complex"
  if math.type(value) == "integer" and dtype.kind == "bool" then return dtypes.long end
  if math.type(value) == "float" and is_exact then return dtypes.double end
  if complex.is(value) then return is_exact and dtypes.cdouble or dtypes.complex_of(dtype) end
  return dtype
end

---Whether an integer type holds a Lua integer. Lua holds a ulong of 2^63 or more as a negative one.
function dtypes.holds(dtype, integer)
  return dtype.size == dtypes.long.size or dtype.min <= integer and integer <= dtype.max
end

---C text that reads an element.
function dtypes.load(dtype, pointer, index)
  if dtype == dtypes.half then return ("vload_half(%s, %s)"):format(index, pointer) end
  if dtype == dtypes.bool then return ("(uchar)(%s[%s] != 0)"):format(pointer, index) end
  return ("%s[%s]"):format(pointer, index)
end

---C text that writes an element, without a semicolon.
function dtypes.store(dtype, pointer, index, value)
  if dtype == dtypes.half then return ("vstore_half_rte(%s, %s, %s)"):format(value, index, pointer) end
  return ("%s[%s] = %s"):format(pointer, index, value)
end

---The Lua value for an element of a host Array of the type `dtype.stored`.
function dtypes.to_lua(dtype, element)
  if dtype.kind == "bool" then return element ~= 0 end
  if dtype.kind == "complex" then return complex.new(element[1], element[2]) end
  if dtype.kind == "vector" then return element.value end
  return element
end

-- For half and float: the least magnitude that rounds to infinity.
local OVERFLOW = { half = 65520.0, float = 0x1.ffffffp127 }

local function rounded(dtype, number)
  local overflow = OVERFLOW[dtype.name]
  if not overflow then return number * 1.0 end
  if math.abs(number * 1.0) >= overflow then return number * math.huge end
  if dtype == dtypes.half then return core.value("half", number).value end
  return number -- It is rounded when it is stored.
end

---Converts a Lua number, boolean or complex number for storing as `dtype.c`. A real is rounded. This raises if an
---integer type does not hold the value.
function dtypes.from_lua(dtype, value)
  if dtype.kind == "real" and type(value) == "number" then return rounded(dtype, value) end
  if type(value) == "boolean" then value = value and 1 or 0 end
  if dtype.kind == "complex" then
    if not complex.is(value) then value = complex.new(value, 0) end
    return { rounded(dtype.part, value[1]), rounded(dtype.part, value[2]) }
  end

  if complex.is(value) and dtype.kind == "bool" then return value == complex.new(0, 0) and 0 or 1 end
  if complex.is(value) then
    check.fail("type", "the complex number %s does not fit %s; use its part re, or a complex type", value, dtype)
  end
  if dtype.kind == "real" then return rounded(dtype, value) end
  if dtype.kind == "bool" then return value ~= 0 and 1 or 0 end
  return core.value(dtype.type, value).value
end

return dtypes
