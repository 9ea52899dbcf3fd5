---@meta

---@class opencl.core
local core = {}

---The kernels that a piece of OpenCL C defines.
---@class opencl.Source: opencl.Object
---@field kernels opencl.Signature[] In order of definition. Each read makes a new list.
local Source = {}

---The signatures as one line of JSON, which `source_from_json` reads.
---@return string
function Source:to_json() end

---A kernel as its source declares it.
---@class opencl.Signature
---@field name string
---@field file string
---@field line integer
---@field args opencl.Parameter[]
---@field required_size? integer[] The three numbers of its `reqd_work_group_size`.

---One of a kernel's parameters as its source declares it.
---@class opencl.Parameter
---@field name string
---@field declaration string Such as "global const float * a".
---@field type_name string As written, without qualifiers or the star: "real", "image2d_t".
---@field kind "value"|"pointer"|"image"|"sampler"|"pipe"|"other"
---@field type? opencl.Type Of the value, pointee or packet; nil for `void` and what the host cannot hold.
---@field type_error? string Why `type` is nil, where a device has built the kernel but its layout is not known.
---@field address_space "private"|"global"|"local"|"constant"
---@field access? "read_only"|"write_only"|"read_write" Of an image or a pipe.
---@field image_type? "image1d"|"image1d_array"|"image1d_buffer"|"image2d"|"image2d_array"|"image3d"
---@field pixel_type? "float4"|"int4"|"uint4" Of an image: how the kernel, or a helper, reads or writes it.
---@field is_const boolean
---@field is_restrict boolean
---@field is_volatile boolean

---A source that needs no other file, and the options to build it with.
---@class opencl.Unit
---@field text string The includes are written in, with `#line` to keep the user's names and lines.
---@field options string The build options, without the parts that some drivers misread.
---@field includes { path: string, text: string }[] The files that were written in.
---@field repeatable boolean False where more than the text and options decide the build, as with `__TIME__`.

---@class opencl.SourceOptions
---@field name? string The source's path. Messages give it, and includes are sought beside it.
---@field options? string Build options, such as "-DN=4 -I include".

---Reads a kernel file, or standard input without `path`. Drops a byte-order mark and normalizes line
---ends; raises for a folder, an empty file, UTF-16, a NUL byte or more than 64 MiB.
---@param path? string
---@return string
function core.read_source(path) end

---Cleans a source as `read_source` does, and writes its includes into it.
---@param text string
---@param options? opencl.SourceOptions
---@return opencl.Unit
function core.prepare_source(text, options) end

---Finds the kernels in a source, with no device. Raises `syntax` or `preprocess` with a `log`.
---@param text string
---@param options? opencl.SourceOptions
---@return opencl.Source
function core.parse_source(text, options) end

---A source as the parser understood it: plain C with no comment, directive or macro. Statements that
---the parser cannot read are left out.
---@param text string
---@param options? opencl.SourceOptions
---@return string
function core.print_source(text, options) end

---@param json string What `Source:to_json` gave.
---@return opencl.Source
function core.source_from_json(json) end

---Quotes a word, such as a folder's name, so that it stays one word in build options.
---@param word string
---@return string
function core.quote_option(word) end
