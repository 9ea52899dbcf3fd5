---@meta opencl.core

---The private module that the C bindings make. Other files in this folder add to it.
---@class opencl.core
---@field version string
---@field debug debuglib The functions of Lua's debug library that only read. A host may not have opened the library.
---@field classes table<string, table<string, any>> The methods of each class, by the class's name.
---@field fields table<string, table<string, function>> The getters of each class's fields.
local core = {}

---@alias opencl.ErrorKind
---| "type"
---| "value"
---| "lookup"
---| "syntax"
---| "preprocess"
---| "build"
---| "opencl"
---| "unsupported"
---| "timeout"
---| "crash"
---| "io"
---| "memory"
---| "interrupted"
---| "fault"

---What every function of these modules raises. It prints as `file:line: message`.
---@class opencl.Error
---@field kind opencl.ErrorKind
---@field message string
---@field where? string The caller's file and line.
---@field code? integer OpenCL's code for the fault.
---@field name? string That code's name, such as "INVALID_VALUE". For a fault, the buffer, array or image.
---@field log? string The compiler's output.
---@field status? integer How a worker ended: its exit status, or minus the signal.

---What every class has. `getmetatable(object)` is the class's name.
---@class opencl.Object
local Object = {}

---Releases the object now, as `<close>` and collection do. It never blocks and may be repeated;
---any other use afterwards raises. The driver's object lives on while another object or a command needs it.
function Object:release() end

---Turns a table of fields into an error, whose `where` is the user's line.
---@param fields table
---@return opencl.Error
function core.make_error(fields) end

---Whether a value is one of the errors that these modules raise.
---@param value any
---@return boolean
function core.is_error(value) end

---Prints through the host's callback.
---@param stream "output"|"messages"
---@param text string
function core.write(stream, text) end

return core
