---@meta

---@class opencl.Context
local Context = {}

---@class opencl.CommandQueue
local CommandQueue = {}

---Device memory: elements of one type, or raw bytes. `#buffer` counts them.
---@class opencl.Buffer: opencl.Object
---@field type? opencl.Type Nil for raw bytes, which can be passed as any type.
---@field nbytes integer
---@field associated_memobject? opencl.Buffer The buffer that this is a part or a view of.
---@field context opencl.Context
---@field platform opencl.Platform
---@operator len: integer
local Buffer = {}

---@class opencl.BufferOptions
---@field flags? opencl.FlagsLike Such as "read_only". With "use_host_ptr" the buffer is the array's own memory.

---Makes a buffer: `(array)` copies an array, `(type, count)` is zeroed, `(type, values)` takes a table
---or a string of bytes, and `(bytes)` is raw and zeroed. The options come last.
---@param type opencl.TypeLike
---@param content integer|table|string
---@param options? opencl.BufferOptions
---@return opencl.Buffer
---@overload fun(self: opencl.Context, content: opencl.Array|integer, options?: opencl.BufferOptions): opencl.Buffer
function Context:create_buffer(type, content, options) end

---A buffer over a part of this one.
---@param origin integer In bytes: a multiple of the device's `mem_base_addr_align` bits.
---@param size? integer In bytes; the rest by default.
---@param options? opencl.BufferOptions
---@return opencl.Buffer
function Buffer:create_sub_buffer(origin, size, options) end

---The same memory as elements of another type.
---@param type opencl.TypeLike
---@return opencl.Buffer
function Buffer:as(type) end

---@class opencl.RangeOptions: opencl.EnqueueOptions
---@field offset? integer Where in the buffer to start, in bytes.
---@field size? integer In bytes. By default the whole array or, with none, the rest of the buffer.

---Reads a buffer. Touching the array waits until the read has ended.
---@param buffer opencl.Buffer|opencl.NDArray
---@param array? opencl.Array A new one by default.
---@param options? opencl.RangeOptions
---@return opencl.Event
---@return opencl.Array
function CommandQueue:enqueue_read_buffer(buffer, array, options) end

---Writes a buffer. The data is kept until the write has ended.
---@param buffer opencl.Buffer|opencl.NDArray
---@param data opencl.Array|table|string
---@param options? opencl.RangeOptions
---@return opencl.Event
function CommandQueue:enqueue_write_buffer(buffer, data, options) end

---@class opencl.CopyOptions: opencl.EnqueueOptions
---@field src_offset? integer In bytes.
---@field dst_offset? integer In bytes.
---@field size? integer In bytes; the rest of the source by default.

---Copies between buffers, or between ranges of one that do not overlap.
---@param source opencl.Buffer|opencl.NDArray
---@param target opencl.Buffer|opencl.NDArray
---@param options? opencl.CopyOptions
---@return opencl.Event
function CommandQueue:enqueue_copy_buffer(source, target, options) end

---Fills a buffer with one element, or with an array or a string of bytes repeated.
---@param buffer opencl.Buffer|opencl.NDArray
---@param pattern any
---@param options? opencl.RangeOptions
---@return opencl.Event
function CommandQueue:enqueue_fill_buffer(buffer, pattern, options) end

---Maps a buffer into host memory. The view is an array, which raises once it is unmapped.
---@param buffer opencl.Buffer|opencl.NDArray
---@param flags? opencl.FlagsLike "read", "write" or "write_invalidate_region"; the first two by default.
---@param options? opencl.RangeOptions
---@return opencl.Event
---@return opencl.Array view
function CommandQueue:enqueue_map_buffer(buffer, flags, options) end

---Ends a mapping. Releasing its view does the same.
---@param memory opencl.Buffer|opencl.NDArray|opencl.Image
---@param view opencl.Array
---@param options? opencl.EnqueueOptions
---@return opencl.Event
function CommandQueue:enqueue_unmap_mem_object(memory, view, options) end

---@class opencl.MigrateOptions: opencl.EnqueueOptions
---@field flags? opencl.FlagsLike "host", "content_undefined" or both.

---Moves buffers and images to the queue's device, ahead of their use.
---@param memories opencl.Buffer|opencl.Image|(opencl.Buffer|opencl.Image)[]
---@param options? opencl.MigrateOptions
---@return opencl.Event
function CommandQueue:enqueue_migrate_mem_objects(memories, options) end

---Origins are (bytes, rows, slices). Pitches are in bytes, and by default leave no gaps.
---@class opencl.RectOptions: opencl.EnqueueOptions
---@field buffer_origin? integer[]
---@field buffer_row_pitch? integer
---@field buffer_slice_pitch? integer
---@field host_origin? integer[]
---@field host_row_pitch? integer
---@field host_slice_pitch? integer

---Reads a rectangular region of a buffer.
---@param buffer opencl.Buffer|opencl.NDArray
---@param array opencl.Array
---@param region integer[] Bytes in a row, rows, and slices.
---@param options? opencl.RectOptions
---@return opencl.Event
---@return opencl.Array
function CommandQueue:enqueue_read_buffer_rect(buffer, array, region, options) end

---Writes a rectangular region of a buffer.
---@param buffer opencl.Buffer|opencl.NDArray
---@param data opencl.Array|table|string
---@param region integer[] Bytes in a row, rows, and slices.
---@param options? opencl.RectOptions
---@return opencl.Event
function CommandQueue:enqueue_write_buffer_rect(buffer, data, region, options) end

---@class opencl.CopyRectOptions: opencl.EnqueueOptions
---@field src_origin? integer[]
---@field src_row_pitch? integer
---@field src_slice_pitch? integer
---@field dst_origin? integer[]
---@field dst_row_pitch? integer
---@field dst_slice_pitch? integer

---Copies a rectangular region between buffers.
---@param source opencl.Buffer|opencl.NDArray
---@param target opencl.Buffer|opencl.NDArray
---@param region integer[] Bytes in a row, rows, and slices.
---@param options? opencl.CopyRectOptions
---@return opencl.Event
function CommandQueue:enqueue_copy_buffer_rect(source, target, region, options) end
