---@meta

---@class opencl.core
---@field constants table<string, any> OpenCL's numeric constants without `CL_`, and the table `Mem`.
local core = {}

---A version, or a thing with its version. It prints as `3.0.0` or `cl_khr_fp64 1.0.0`.
---@class opencl.Version
---@field name? string
---@field major integer
---@field minor integer
---@field patch integer

---How an image holds its pixels. As an argument it may also be a pair, `{ "rgba", "float" }`.
---@class opencl.ImageFormat
---@field channel_order string "r", "rg", "rgba", "bgra" and so on.
---@field channel_data_type string "unorm_int8", "signed_int32", "float" and so on.

---Where a device is on the PCI bus. It prints as `0000:c1:00.0`.
---@class opencl.PciBusInfo
---@field pci_domain integer
---@field pci_bus integer
---@field pci_device integer
---@field pci_function integer

---Which integer dot products a device does faster than plain code could.
---@class opencl.DotProductAcceleration
---@field signed_accelerated boolean
---@field unsigned_accelerated boolean
---@field mixed_signedness_accelerated boolean
---@field accumulating_saturating_signed_accelerated boolean
---@field accumulating_saturating_unsigned_accelerated boolean
---@field accumulating_saturating_mixed_signedness_accelerated boolean

---A kind of hardware queue on an Intel device.
---@class opencl.QueueFamily
---@field name string
---@field count integer How many of them the device has.
---@field properties opencl.Flags What such a queue may have.
---@field capabilities integer The `CL_QUEUE_CAPABILITY_` bits of the commands that it takes; 0 for all.

---A member that comes from the table of info queries. A device answers it if the device has `version` or
---`extension`. Every device answers one that names neither.
---@class opencl.core.Query
---@field class string "Device", "Kernel" and so on.
---@field name string
---@field constant string Its name in C.
---@field type string The LuaCATS type of its value.
---@field method boolean Whether it is a method that takes an optional device, rather than a field.
---@field version? string Such as "2.0".
---@field extension? string
---@field description string

---Lists the info queries, class by class.
---@return opencl.core.Query[]
function core.queries() end
