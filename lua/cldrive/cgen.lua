-- The public functions that write a reproducer, which is a launch as one C file that needs only OpenCL.
local check = require "opencl.check"
local literal = require "cldrive.internal.cgen.literal"

---@class cldrive.cgen
local cgen = {}

---Quotes any bytes as C string literals, one to a line, that compile back to exactly those bytes.
---@param s string
---@return string
function cgen.escape_c_string(s) return literal.string(check.type(s, "string", "the text")) end

---Writes a C program that does what `drive` would, and prints the outputs as the command does. It
---needs only `-lOpenCL`, and takes `-p` and `-d` for another device.
---@param env cldrive.Env
---@param src string|table OpenCL C, or a tree from `opencl.ir`.
---@param inputs (opencl.Array|table|number)[]? As for `drive`.
---@param gsize (cldrive.NDRange|integer[]|integer)?
---@param lsize (cldrive.NDRange|integer[]|integer)?
---@param options? cldrive.EmitOptions
---@return string
function cgen.emit_c(env, src, inputs, gsize, lsize, options)
  return require("cldrive.internal.cgen.reproducer").for_inputs(env, src, inputs, gsize, lsize, options)
end

return cgen
