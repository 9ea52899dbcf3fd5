-- The launch plan: all that decides what a run computes, as plain data. Running, fitting, emit_c,
-- batches and replay consume it, and it goes into the JSON record as it is.

---@class cldrive.Plan
---@field file? string The source's path, as the user gave it.
---@field source? string The source itself, where it came from no file.
---@field digest string Of the source.
---@field includes cldrive.FileDigest[] The files that the source includes.
---@field build_options string All that the compiler gets: defines, include folders and the rest.
---@field kernel string
---@field dimensions integer 1 to 3: what get_work_dim() returns.
---@field gsize integer[] Always three numbers.
---@field lsize integer[] Always three numbers.
---@field seed integer
---@field args cldrive.Recipe[] One for each parameter, in order.
---@field fixed { gsize?: boolean, lsize?: boolean } The sizes that the user or the source chose.

---@class cldrive.FileDigest
---@field file string
---@field digest string

---How to make one argument. A value, a buffer or an image has just one of `generator`, `values` and
---`file`; local memory, a sampler and a null pointer have none.
---@class cldrive.Recipe
---@field name string
---@field kind "value"|"buffer"|"local"|"image"|"sampler"|"null"
---@field type? string The element's type: "uchar" for void, "float4", "int4" or "uint4" for a pixel.
---@field count? integer Elements of that type: 1 for a value, the pixels of an image, 0 for a null pointer.
---@field generator? "arange"|"zeros"|"ones"|"rand"
---@field limit? integer Generated numbers stay below it: arange starts again, rand draws integers.
---@field values? (number|string)[]|opencl.Array Flat. A single number fills every lane and field.
---@field file? string A .npy, PNG or raw file.
---@field digest? string Of that file.
---@field shape? integer[] An image's width, then height, then depth or layers, as far as it has them.
---@field sampler? { normalized: boolean, addressing: string, filter: string }
---@field fixed? boolean The user chose it, so fitting keeps it.

local plan = {}

---A copy that shares no table with the original.
---@generic T
---@param value T
---@return T
function plan.copy(value)
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do copy[key] = plan.copy(item) end
  return setmetatable(copy, getmetatable(value))
end

return plan
