---@meta

---@class opencl.core
local core = {}

---A list of flags' names. `flags.fma` is true where it has that one; it prints as `denorm | fma`.
---@class opencl.Flags
---@field [integer] string
---@field [string] true?

---Flags as an argument: a name, a list of names, or a sum of numeric constants.
---@alias opencl.FlagsLike string|integer|string[]|opencl.Flags

---Which devices are wanted. Text is a whole name or a part of one, in upper or lower case, and may be the
---vendor's; a single digit is the platform's or the device's number.
---@class opencl.Selector
---@field name? string "0:1", a type such as "gpu", or text for either the platform or the device.
---@field platform? string
---@field device? string
---@field type? opencl.FlagsLike "cpu", "gpu", "accelerator", "custom" or "all".
---@field index? integer Which of the matches to take, from 1.

---An installed OpenCL driver.
---@class opencl.Platform: opencl.Object
---@field devices opencl.Device[]
---@field number integer Its position among the platforms, from 0, as in OPENCL_DEVICE.
---@field version_number number Its OpenCL version, such as 1.2.
local Platform = {}

---Whether the platform has the extension of that whole name.
---@param name string
---@return boolean
function Platform:has_extension(name) end

---Something that runs kernels.
---@class opencl.Device: opencl.Object
---@field platform opencl.Platform
---@field parent_device? opencl.Device What a sub-device is a part of.
---@field number integer Its position among its platform's devices, from 0, as in OPENCL_DEVICE.
---@field type "cpu"|"gpu"|"accelerator"|"custom" What kind of device it is.
---@field types opencl.Flags All of CL_DEVICE_TYPE, which may have `default` too. Oclgrind claims several kinds.
---@field is_simulator boolean Whether it is Oclgrind.
---@field version_number number The OpenCL version that both it and its platform have, such as 1.2.
local Device = {}

---Whether the device has the extension, or the OpenCL C feature, of that whole name.
---@param name string
---@return boolean
function Device:has_extension(name) end

---Reads the device's clock and the host's at one moment, in nanoseconds. Needs OpenCL 2.1.
---@return integer device_time
---@return integer host_time
function Device:get_device_and_host_timer() end

---Reads the host's clock as the device sees it, in nanoseconds. Needs OpenCL 2.1.
---@return integer
function Device:get_host_timer() end

---Divides the device into as many sub-devices as it can, each of `units` compute units.
---@param units? integer 1 by default.
---@return opencl.Device[]
function Device:partition_equally(units) end

---Makes a sub-device for each count of compute units.
---@param counts integer[]
---@return opencl.Device[]
function Device:partition_by_counts(counts) end

---Divides the device into sub-devices that each share a cache or a memory node.
---@param domain? "numa"|"l4_cache"|"l3_cache"|"l2_cache"|"l1_cache"|"next_partitionable"
---@return opencl.Device[]
function Device:partition_by_affinity_domain(domain) end

---Raises `lookup` where there is none.
---@return opencl.Platform[]
function core.platforms() end

---Raises `lookup` where nothing matches.
---@param selector? string|opencl.Selector
---@return opencl.Device
function core.find_device(selector) end

---Raises `lookup` where nothing matches.
---@param selector? string|opencl.Selector
---@return opencl.Device[]
function core.list_devices(selector) end

---Chooses as find_device does, without starting a driver. A description has the keys platform,
---platform_vendor, name, vendor, platform_number, number, type and simulator; others are ignored.
---@param descriptions table[]
---@param selector? string|opencl.Selector
---@return integer position
function core.match_device(descriptions, selector) end
