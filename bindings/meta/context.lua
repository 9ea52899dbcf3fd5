---@meta

---@class opencl.core
local core = {}

---Devices of one platform that share programs and memory.
---@class opencl.Context: opencl.Object
---@field devices opencl.Device[]
---@field platform opencl.Platform
local Context = {}

---Makes a context on a device, on several of one platform, or with no argument on the default device.
---It refuses nil, since that is what a failed search for a device returns.
---@param devices? opencl.Device|opencl.Device[]
---@return opencl.Context
function core.create_context(devices) end

---Makes a context on all of a platform's devices of a type, such as "gpu".
---@param type opencl.FlagsLike
---@param options? { platform?: opencl.Platform } The platform is by default that of the best such device.
---@return opencl.Context
function core.create_context_from_type(type, options) end

---Makes a host array in pinned memory, which a GPU transfers at its full speed. It is used as any
---other array is.
---@param type opencl.TypeLike
---@param content integer|table|string A count of zeros, the values, or their bytes.
---@return opencl.Array
function Context:create_pinned_array(type, content) end
