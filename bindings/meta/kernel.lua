---@meta

---@class opencl.core
---@field null lightuserdata A null pointer, as a kernel's argument.
local core = {}

---@class opencl.CommandQueue
local CommandQueue = {}

---A kernel and its arguments. Calling it is `enqueue_with_args`.
---@class opencl.Kernel: opencl.Object
---@field name string
---@field function_name string The same as `name`.
---@field signature string Such as `scale(global float * a, float by)`.
---@field num_args integer
---@field args opencl.Kernel.Arg[]
---@field program opencl.Program
---@field context opencl.Context
---@field platform opencl.Platform
---@field binaries_intel string[] The kernel's own binary for each of the program's devices.
---@field binary_sizes_intel integer[]
---@overload fun(queue: opencl.CommandQueue, global_work_size: opencl.Sizes, ...: any): opencl.Event
local Kernel = {}

---A number, or a list of one to three.
---@alias opencl.Sizes integer|integer[]

---@class opencl.LaunchOptions: opencl.EnqueueOptions
---@field local_work_size? opencl.Sizes By default reqd_work_group_size, or else the driver's choice.
---@field global_work_offset? opencl.Sizes

---Sets one argument, converted by the parameter's type.
---@param position integer|string From 1, or the parameter's name.
---@param value any
---@param size? integer In bytes: of local memory where `value` is nil, or of a string or array passed by value.
---@return opencl.Kernel self
function Kernel:set_arg(position, value, size) end

---Sets all the arguments.
---@param ... any
---@return opencl.Kernel self
function Kernel:set_args(...) end

---Sets all the arguments and launches the kernel. One more argument, after them, is the table of
---`opencl.LaunchOptions`.
---@param queue opencl.CommandQueue
---@param global_work_size opencl.Sizes
---@param ... any
---@return opencl.Event
function Kernel:enqueue_with_args(queue, global_work_size, ...) end

---Launches a kernel whose arguments are set.
---@param kernel opencl.Kernel
---@param global_work_size opencl.Sizes
---@param options? opencl.LaunchOptions
---@return opencl.Event
function CommandQueue:enqueue_ndrange_kernel(kernel, global_work_size, options) end

---Launches a kernel on a single work-item.
---@param kernel opencl.Kernel
---@param options? opencl.EnqueueOptions
---@return opencl.Event
function CommandQueue:enqueue_task(kernel, options) end

---A copy with the same arguments set. Needs OpenCL 2.1.
---@return opencl.Kernel
function Kernel:clone() end

---The largest sub-group in a work-group of that size.
---@param local_work_size opencl.Sizes
---@param device? opencl.Device The program's first by default, here and in each query.
---@return integer
function Kernel:max_sub_group_size_for_ndrange(local_work_size, device) end

---How many sub-groups a work-group of that size has.
---@param local_work_size opencl.Sizes
---@param device? opencl.Device
---@return integer
function Kernel:sub_groups_count_for_ndrange(local_work_size, device) end

---`max_sub_group_size_for_ndrange` through cl_khr_subgroups.
---@param local_work_size opencl.Sizes
---@param device? opencl.Device
---@return integer
function Kernel:max_sub_group_size_for_ndrange_khr(local_work_size, device) end

---`sub_groups_count_for_ndrange` through cl_khr_subgroups.
---@param local_work_size opencl.Sizes
---@param device? opencl.Device
---@return integer
function Kernel:sub_groups_count_for_ndrange_khr(local_work_size, device) end

---A local size that has that many sub-groups; zeros where none has.
---@param count integer
---@param device? opencl.Device
---@return integer[]
function Kernel:local_size_for_sub_group_count(count, device) end

---The most sub-groups that a work-group can have.
---@param device? opencl.Device
---@return integer
function Kernel:max_num_sub_groups(device) end

---The count of sub-groups that the source requires, or 0.
---@param device? opencl.Device
---@return integer
function Kernel:compile_num_sub_groups(device) end

---The kernel's own binary, from Intel's GPU driver.
---@param device? opencl.Device
---@return string
function Kernel:binary_program_intel(device) end

---One parameter of a kernel.
---@class opencl.Kernel.Arg: opencl.Object
---@field name string
---@field index integer Its position, from 1.
---@field type_name string As declared, such as "float*" or "real".
---@field type? opencl.Type Of the value or of what it points to, with typedefs resolved.
---@field address_qualifier "private"|"global"|"local"|"constant"
---@field access_qualifier "none"|"read_only"|"write_only"|"read_write"
---@field type_qualifier opencl.Flags Of "const", "restrict", "volatile" and "pipe".
---@field kernel opencl.Kernel
local Arg = {}

---Sets the argument, as `Kernel:set_arg` does.
---@param value any
---@param size? integer
---@return opencl.Kernel.Arg self
function Arg:set(value, size) end

---The argument for a `local` pointer.
---@param bytes integer
---@return userdata
function core.local_memory(bytes) end

---An argument with an explicit size, as `Kernel:set_arg` takes one.
---@param value any
---@param size integer In bytes.
---@return userdata
function core.sized(value, size) end
