local core = require "opencl.core"

---OpenCL's object model.
---@class opencl
local cl = { version = core.version, is_error = core.is_error }

return cl
