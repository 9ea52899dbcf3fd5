---@meta

---@class opencl.core
local core = {}

---An element type: a scalar, a vector, or a struct, union or fixed array of them. It prints as its
---name. Two types are equal when they have the same members at the same offsets.
---@class opencl.Type: opencl.Object
---@field name string Such as "float4", "struct particle" or "int[4]".
---@field kind "scalar"|"vector"|"struct"|"union"|"array"
---@field size integer In bytes, with padding: 16 for float3.
---@field alignment integer
---@field scalar? string The name of a scalar, or of a vector's lanes.
---@field dtype? string What numpy calls that scalar, such as "float32".
---@field count integer Lanes, fields or items; 1 for a scalar.
---@field numbers integer How many numbers fill one element; a union counts its main member.
---@field main_member? integer The position of the first of a union's largest members.
---@field has_pointers boolean Whether it is a pointer ("pointer32" or "pointer64"), or has one among its members.
---@field is_opaque boolean Whether it has pointers, or "byte" in place of a type that the host lacks.
---@field element? opencl.Type Of a vector or a fixed array.
---@field fields? opencl.Field[] Of a struct or a union.
---@operator concat(any): string
local Type = {}

---@class opencl.Field
---@field name string Empty for an anonymous struct or union.
---@field type opencl.Type
---@field offset integer In bytes.

---A type or its name.
---@alias opencl.TypeLike opencl.Type|string

---Whether memory of this type may be passed where `wanted` is declared, as float may for float4.
---@param wanted opencl.TypeLike
---@return boolean
function Type:serves(wanted) end

---The type with this name, such as "float4" or "unsigned int". Given a list of fields, each
---`{ name, type }` or `{ name, type, length }`, it lays out a struct as a compiler would. A kernel's
---own structs are at `kernel.args[i].type`.
---@param name opencl.TypeLike|table[]
---@param options? { name?: string, union?: boolean, packed?: boolean } For a list of fields.
---@return opencl.Type
function core.type(name, options) end

---@param name string
---@return opencl.Type? type Nil unless it names a scalar or a vector.
function core.find_type(name) end

---The type in which the host holds the pixels of an image format, such as uchar4 for "rgba" and "unorm_int8".
---@param order string
---@param channel_type string
---@return opencl.Type type
---@return integer size The bytes of a pixel. One of three channels is held as three of `type`.
function core.pixel_type(order, channel_type) end

---One typed element: a `cl.value`, or a vector or struct inside an array. Assigning to the latter changes
---the array. Lanes are `v[1]`, `v.x` to `v.w` and `v.s0` to `v.sF`; fields go by their names, which
---hide the members below.
---@class opencl.Value
---@field type opencl.Type
---@field value any A copy as a plain number or table.
---@field [integer|string] any
---@operator len: integer
local Value = {}

---A copy as plain tables.
---@return any
function Value:totable() end

---A copy of its memory, padding included.
---@return string
function Value:bytes() end

---A value with a type, for an argument whose type is not known from the source.
---@param type opencl.TypeLike
---@param value number|boolean|table|opencl.Value A list for a vector; fields by name for a struct.
---@return opencl.Value
function core.value(type, value) end
