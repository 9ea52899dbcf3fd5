---@meta

---Pixels that kernels read and write as `image2d_t` and the like.
---@class opencl.Image: opencl.Object
---@field context opencl.Context
---@field platform opencl.Platform
---@field type? opencl.Type How the host holds a pixel: `uchar4` for "rgba", "unorm_int8".
---@field nbytes integer The bytes of its pixels, packed tightly.
---@field buffer? opencl.Buffer Where the pixels of an "image1d_buffer" lie.
---@field associated_memobject? opencl.Buffer The same as `buffer`.

---How a kernel reads an image.
---@class opencl.Sampler: opencl.Object
---@field context opencl.Context
---@field platform opencl.Platform

---Packets on their way from one kernel to another.
---@class opencl.Pipe: opencl.Object
---@field context opencl.Context
---@field platform opencl.Platform
---@field type? opencl.Type A packet's type; nil for raw bytes.
---@field nbytes integer
---@field associated_memobject nil

---@alias opencl.ImageType "image1d"|"image1d_buffer"|"image1d_array"|"image2d"|"image2d_array"|"image3d"

---@class opencl.ImageShape
---@field type? opencl.ImageType By default, the one that has the sizes given.
---@field width integer
---@field height? integer
---@field depth? integer
---@field array_size? integer
---@field buffer? opencl.Buffer Holds the pixels of an "image1d_buffer".

---@class opencl.ImageOptions
---@field flags? opencl.FlagsLike As for a buffer.
---@field data? opencl.Array|table|string The pixels, row by row. Zeros by default.

---Coordinates count pixels from 0. An array's layer is y for a 1D array, and z for a 2D array.
---@class opencl.RegionOptions: opencl.EnqueueOptions
---@field origin? integer|integer[] The region's first corner; the image's by default.
---@field region? integer|integer[] Its size, 1 where left out of the list. To the edges by default.

---@class opencl.ImageTransferOptions: opencl.RegionOptions
---@field row_pitch? integer The array's bytes from a row to the next; no gap by default.
---@field slice_pitch? integer Its bytes from a slice or layer to the next.

---@class opencl.ImageCopyOptions: opencl.EnqueueOptions
---@field src_origin? integer|integer[] Where the source is an image.
---@field dst_origin? integer|integer[] Where the target is an image.
---@field src_offset? integer In bytes, where the source is a buffer.
---@field dst_offset? integer In bytes, where the target is a buffer.
---@field region? integer|integer[] In pixels; to the edges by default.

---@class opencl.SamplerOptions
---@field normalized_coords? boolean Whether coordinates run from 0 to 1; true by default.
---@field addressing_mode? "none"|"clamp_to_edge"|"clamp"|"repeat"|"mirrored_repeat"|integer "clamp" by default.
---@field filter_mode? "nearest"|"linear"|integer "nearest" by default.

---@class opencl.Context
local Context = {}

---Makes an image of any of the six types.
---@param format opencl.ImageFormat|string[] Such as `{ "rgba", "float" }`.
---@param shape opencl.ImageShape
---@param options? opencl.ImageOptions
---@return opencl.Image
function Context:create_image(format, shape, options) end

---Makes an `image1d_t`.
---@param format opencl.ImageFormat|string[]
---@param width integer
---@param options? opencl.ImageOptions
---@return opencl.Image
function Context:create_image_1d(format, width, options) end

---Makes an `image2d_t`.
---@param format opencl.ImageFormat|string[]
---@param width integer
---@param height integer
---@param options? opencl.ImageOptions
---@return opencl.Image
function Context:create_image_2d(format, width, height, options) end

---Makes an `image3d_t`.
---@param format opencl.ImageFormat|string[]
---@param width integer
---@param height integer
---@param depth integer
---@param options? opencl.ImageOptions
---@return opencl.Image
function Context:create_image_3d(format, width, height, depth, options) end

---The formats in which images of one type can be made.
---@param type? opencl.ImageType "image2d" by default.
---@param options? { flags?: opencl.FlagsLike }
---@return opencl.ImageFormat[]
function Context:supported_image_formats(type, options) end

---Makes a `sampler_t`.
---@param options? opencl.SamplerOptions
---@return opencl.Sampler
function Context:create_sampler(options) end

---Makes a pipe. Needs OpenCL 2.0, or 3.0 with pipes.
---@param packet string|opencl.Type|integer A packet's type, or its size in bytes.
---@param max_packets integer
---@return opencl.Pipe
function Context:create_pipe(packet, max_packets) end

---@class opencl.CommandQueue
local CommandQueue = {}

---Reads pixels into an array, or into a new one.
---@param image opencl.Image
---@param array? opencl.Array
---@param options? opencl.ImageTransferOptions
---@return opencl.Event
---@return opencl.Array
function CommandQueue:enqueue_read_image(image, array, options) end

---Writes pixels.
---@param image opencl.Image
---@param data opencl.Array|table|string
---@param options? opencl.ImageTransferOptions
---@return opencl.Event
function CommandQueue:enqueue_write_image(image, data, options) end

---Copies pixels between images of one format.
---@param source opencl.Image
---@param target opencl.Image
---@param options? opencl.ImageCopyOptions
---@return opencl.Event
function CommandQueue:enqueue_copy_image(source, target, options) end

---Copies pixels into a buffer, packed tightly.
---@param image opencl.Image
---@param buffer opencl.Buffer|opencl.NDArray
---@param options? opencl.ImageCopyOptions
---@return opencl.Event
function CommandQueue:enqueue_copy_image_to_buffer(image, buffer, options) end

---Copies tightly packed pixels out of a buffer.
---@param buffer opencl.Buffer|opencl.NDArray
---@param image opencl.Image
---@param options? opencl.ImageCopyOptions
---@return opencl.Event
function CommandQueue:enqueue_copy_buffer_to_image(buffer, image, options) end

---Sets pixels to one color, given as a kernel would write it: from 0 to 1 for a "unorm" format.
---@param image opencl.Image
---@param color number|number[] Red, green, blue and alpha, or one number for them all.
---@param options? opencl.RegionOptions
---@return opencl.Event
function CommandQueue:enqueue_fill_image(image, color, options) end

---Gives a view of pixels, until `enqueue_unmap_mem_object`. Its rows may have gaps between them.
---@param image opencl.Image
---@param flags? opencl.FlagsLike "read", "write" (both by default) or "write_invalidate_region".
---@param options? opencl.RegionOptions
---@return opencl.Event
---@return opencl.Array view
---@return integer row_pitch In bytes.
---@return integer slice_pitch In bytes; 0 for an image with no slices or layers.
function CommandQueue:enqueue_map_image(image, flags, options) end
