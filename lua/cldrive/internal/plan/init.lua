-- The launch plan: everything that decides what a run computes, as plain data. Running, fitting, emit_c,
-- batches and replay all work from it, and it goes into the JSON record unchanged.

---@class cldrive.Plan
---@field file? string The source's path, as the user gave it.
---@field source? string The source itself, if it did not come from a file.
---@field digest string The digest of the source.
---@field includes cldrive.FileDigest[] The files that the source includes.
---@field build_options string All the options that the compiler gets: defines, include folders and the rest.
---@field include_dirs? string[] Internal: a capture's include folders, which reading moves into `build_options`.
---@field kernel string The kernel's name.
---@field dimensions integer 1 to 3: what get_work_dim() returns.
---@field gsize integer[] The global size, always as three numbers.
---@field lsize integer[] The local size, always as three numbers.
---@field auto_lsize? boolean The driver chooses the local size, and `lsize` is only one that would suit.
---@field offset? integer[] The global offset as three numbers, unless they are all 0.
---@field program? cldrive.ProgramParts Where the source alone is not the program.
---@field seed integer The seed of the random generators.
---@field args cldrive.Recipe[] One for each parameter, in order.
---@field fixed { gsize?: boolean, lsize?: boolean } True for a size that the user or the source chose.

---A program that an application did not build from one source. It has one of the first three fields.
---@class cldrive.ProgramParts
---@field binary? string The file of a driver's binary. The plan's source then only declares the kernel.
---@field il? string Likewise, the file of SPIR-V.
---@field units? { file: string, build_options: string }[] The sources that the plan's own is linked with.
---@field link_options? string
---@field digest? string Of the binary or the SPIR-V.

---@class cldrive.FileDigest
---@field file string
---@field digest string

---How to make one argument. A value, a buffer or an image has exactly one of `generator`, `values` and
---`file`; local memory, a sampler, a null pointer and an alias have none of them.
---@class cldrive.Recipe
---@field name string The parameter's name.
---@field kind "value"|"buffer"|"local"|"image"|"sampler"|"null"
---@field type? string The element's type: "uchar" for void; "float4", "int4" or "uint4" for a pixel.
---@field count? integer The number of elements: 1 for a value, the pixels of an image, 0 for a null pointer.
---@field generator? string A name such as "rand", or a range such as "-5..5".
---@field limit? integer Generated numbers stay below this: arange starts again from 0, and rand draws integers.
---@field values? (number|string)[]|opencl.Array A flat list. A single number fills every lane and field.
---@field file? string A .npy, PNG or raw file.
---@field digest? string The digest of the elements that were read from that file.
---@field verbatim? boolean A capture wrote that file. Its bytes are taken as they are, and must have that digest.
---@field same_as? string For an alias: the name of the argument whose memory it is given.
---@field origin? integer With `same_as`: the byte of that memory where it begins. Without this it is the whole.
---@field format? cldrive.ImageFormat Unless it is RGBA of 32 bits. `type` is then that of a stored pixel.
---@field shape? integer[] An image's width, then height, then depth or layers, as far as it has them.
---@field sampler? { normalized: boolean, addressing: string, filter: string }
---@field fixed? boolean True if the user chose this input, so that fitting must keep it.

local plan = {}

---Returns a deep copy, which shares no table with the original.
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
