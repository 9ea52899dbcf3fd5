---@meta

---Memory with one address for the host and for kernels. Pass it wherever a kernel takes a global
---pointer, and `#pointer` counts its elements. It is freed once it is released and no kernel or
---command needs it.
---@class opencl.Pointer: opencl.Object
---@field context opencl.Context
---@field platform opencl.Platform
---@field kind "svm"|"host"|"device"|"shared" OpenCL's shared virtual memory, or one of Intel's three.
---@field type? opencl.Type Its elements' type; nil for raw bytes.
---@field nbytes integer
---@field address integer For storing in other shared memory, as a `ulong`.
---@field device? opencl.Device The device that Intel's device or shared memory was allocated for.
---@field flags opencl.Flags
local Pointer = {}

---A pointer to a part of the same memory.
---@param offset integer In bytes.
---@param size? integer In bytes; the rest by default.
---@return opencl.Pointer
function Pointer:region(offset, size) end

---@class opencl.AllocationOptions
---@field alignment? integer In bytes, up to 128.
---@field flags? opencl.FlagsLike For `svm_alloc`: "svm_fine_grain_buffer", "svm_atomics", "read_only" and so on.
---@field device? opencl.Device For Intel's device and shared memory; the context's first by default.

---@class opencl.PointerRangeOptions: opencl.EnqueueOptions
---@field offset? integer In bytes.
---@field size? integer In bytes; by default the array's, or else the rest.

---@class opencl.PointerCopyOptions: opencl.EnqueueOptions
---@field size? integer In bytes; by default the array's, or else the source's.

---@class opencl.PointerMigrationOptions: opencl.EnqueueOptions
---@field flags? opencl.FlagsLike "host", "content_undefined".

---@class opencl.Context
local Context = {}

---Allocates shared virtual memory: zeroed, or a copy of an array. Needs OpenCL 2.0.
---@param what integer|opencl.Array|string|opencl.Type A size in bytes, an array, or a type.
---@param count? integer|table|string After a type: a count or the contents. Otherwise the options.
---@param options? opencl.AllocationOptions
---@return opencl.Pointer
function Context:svm_alloc(what, count, options) end

---As `svm_alloc`, for host memory that devices reach. Needs cl_intel_unified_shared_memory.
---@param what integer|opencl.Array|string|opencl.Type
---@param count? integer|table|string
---@param options? opencl.AllocationOptions
---@return opencl.Pointer
function Context:host_mem_alloc_intel(what, count, options) end

---As `svm_alloc`, for one device's memory. Needs cl_intel_unified_shared_memory.
---@param what integer|opencl.Array|string|opencl.Type
---@param count? integer|table|string
---@param options? opencl.AllocationOptions
---@return opencl.Pointer
function Context:device_mem_alloc_intel(what, count, options) end

---As `svm_alloc`, for memory that moves to where it is used. Needs cl_intel_unified_shared_memory.
---@param what integer|opencl.Array|string|opencl.Type
---@param count? integer|table|string
---@param options? opencl.AllocationOptions
---@return opencl.Pointer
function Context:shared_mem_alloc_intel(what, count, options) end

---@class opencl.CommandQueue
local CommandQueue = {}

---Reads shared memory into an array, or into a new one.
---@param pointer opencl.Pointer
---@param array? opencl.Array
---@param options? opencl.PointerRangeOptions
---@return opencl.Event
---@return opencl.Array
function CommandQueue:enqueue_read_pointer(pointer, array, options) end

---Writes shared memory.
---@param pointer opencl.Pointer
---@param data opencl.Array|table|string
---@param options? opencl.PointerRangeOptions
---@return opencl.Event
function CommandQueue:enqueue_write_pointer(pointer, data, options) end

---Copies to or from shared memory of any kind. The target comes first, as in C's memcpy.
---@param target opencl.Pointer|opencl.Array
---@param source opencl.Pointer|opencl.Array|table|string
---@param options? opencl.PointerCopyOptions
---@return opencl.Event
function CommandQueue:enqueue_svm_memcpy(target, source, options) end

---The same as `enqueue_svm_memcpy`.
---@param target opencl.Pointer|opencl.Array
---@param source opencl.Pointer|opencl.Array|table|string
---@param options? opencl.PointerCopyOptions
---@return opencl.Event
function CommandQueue:enqueue_memcpy_intel(target, source, options) end

---Repeats a pattern, whose bytes are a power of two up to 128, over shared memory of any kind.
---@param pointer opencl.Pointer
---@param pattern any One element, an array or bytes.
---@param options? opencl.PointerRangeOptions
---@return opencl.Event
function CommandQueue:enqueue_svm_memfill(pointer, pattern, options) end

---The same as `enqueue_svm_memfill`.
---@param pointer opencl.Pointer
---@param pattern any
---@param options? opencl.PointerRangeOptions
---@return opencl.Event
function CommandQueue:enqueue_mem_fill_intel(pointer, pattern, options) end

---Gives a view of any shared memory but Intel's device memory. A view of fine-grained, host or
---shared memory may stay while kernels run; unmap any other first.
---@param pointer opencl.Pointer
---@param flags? opencl.FlagsLike "read", "write" (both by default) or "write_invalidate_region".
---@param options? opencl.PointerRangeOptions
---@return opencl.Event
---@return opencl.Array view
function CommandQueue:enqueue_svm_map(pointer, flags, options) end

---Unmaps a view. Using the view afterwards raises.
---@param pointer opencl.Pointer
---@param view opencl.Array
---@param options? opencl.EnqueueOptions
---@return opencl.Event
function CommandQueue:enqueue_svm_unmap(pointer, view, options) end

---Moves shared memory of any kind to the queue's device or to the host. SVM needs OpenCL 2.1.
---@param pointer opencl.Pointer
---@param options? opencl.PointerMigrationOptions
---@return opencl.Event
function CommandQueue:enqueue_svm_migrate_mem(pointer, options) end

---The same as `enqueue_svm_migrate_mem`.
---@param pointer opencl.Pointer
---@param options? opencl.PointerMigrationOptions
---@return opencl.Event
function CommandQueue:enqueue_migrate_mem_intel(pointer, options) end

---@class opencl.Kernel
local Kernel = {}

---Sets an argument to shared virtual memory, as `set_arg` also does.
---@param position integer|string
---@param pointer opencl.Pointer
function Kernel:set_arg_svm_pointer(position, pointer) end

---Sets an argument to Intel's unified shared memory, as `set_arg` also does.
---@param position integer|string
---@param pointer opencl.Pointer
function Kernel:set_arg_mem_pointer_intel(position, pointer) end

---The same as `set_arg_mem_pointer_intel`.
---@param position integer|string
---@param pointer opencl.Pointer
function Kernel:clSetKernelArgMemPointerINTEL(position, pointer) end

---Declares the shared virtual memory that the kernel reaches through stored addresses, and keeps it alive.
---@param pointers opencl.Pointer|opencl.Pointer[]
function Kernel:set_svm_ptrs(pointers) end

---As `set_svm_ptrs`, for Intel's unified shared memory.
---@param pointers opencl.Pointer|opencl.Pointer[]
function Kernel:set_usm_ptrs_intel(pointers) end

---Says whether the kernel reaches the host's ordinary memory through stored addresses.
---@param allowed boolean
function Kernel:set_svm_fine_grain_system(allowed) end

---Says whether the kernel reaches any of Intel's host memory through stored addresses.
---@param allowed boolean
function Kernel:set_indirect_host_access_intel(allowed) end

---Says whether the kernel reaches any of Intel's device memory through stored addresses.
---@param allowed boolean
function Kernel:set_indirect_device_access_intel(allowed) end

---Says whether the kernel reaches any of Intel's shared memory through stored addresses.
---@param allowed boolean
function Kernel:set_shared_device_access_intel(allowed) end
