---@meta

---@class opencl.core
---@field json_null lightuserdata Stands for null, which in an object decodes to nil.
local core = {}

---@class opencl.core.JsonOptions
---@field order? string[] Keys that go first in every object; the rest are sorted.
---@field write? fun(piece: string) Takes the text piece by piece, in place of the result.

---Writes a value as one line of JSON. Integers are exact, floats are as short as they can be, and
---those that are not finite become "nan", "inf" and "-inf". A byte that is not UTF-8 stands as a
---private character from U+EF80 on, which `json_decode` turns back. An Array is a list of its values
---and a Type is its name. An empty table is a list unless its metatable has `__jsontype = "object"`;
---a metatable's `__jsonorder` lists the keys that go first in that table.
---@param value any
---@param options? opencl.core.JsonOptions
---@return string
function core.json_encode(value, options) end

---Raises kind "value" unless the text is JSON. Integers from 2^63 on wrap, as a ulong does.
---@param text string
---@return any
function core.json_decode(text) end
