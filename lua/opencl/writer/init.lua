local check = require "opencl.check"
local Writer = require "opencl.writer.base" --[[@as table]]
require "opencl.writer.expressions"
require "opencl.writer.statements"
require "opencl.writer.kernels"

---Writes the trees of `opencl.ir` as OpenCL C 1.2.
---@class opencl.writer
---@field Writer opencl.Writer The default methods, for an override to call.
local writer = { Writer = Writer }

---@class opencl.WriterOptions
---@field skip_nodes? boolean Writes only the children of a node that has no method, instead of raising.
---@field indent_string? string Two spaces by default.
---@field initial_indent_depth? integer
---@field kernels_local_size? integer Other than 1, it becomes `reqd_work_group_size(N, 1, 1)`.
---@field check_global_constraints? boolean Unless false, a tree is validated before it is written.

---Makes a writer, to be called with a tree.
---@param options? opencl.WriterOptions
---@return opencl.Writer
function writer.new(options)
  options = check.options(options, { skip_nodes = "boolean", indent_string = "string", initial_indent_depth = "integer",
    kernels_local_size = "integer", check_global_constraints = "boolean" })
  local self = {
    skip_nodes = options.skip_nodes or false,
    indent_string = options.indent_string or "  ",
    depth = options.initial_indent_depth or 0,
    kernels_local_size = options.kernels_local_size or 1,
    check_global_constraints = options.check_global_constraints ~= false,
    array_parenthesis = { "[", "]" },
    structure_character = ".",
  }
  if self.indent_string:find("[^ \t]") then check.fail("value", "indent_string must be spaces and tabs") end
  if self.depth < 0 then check.fail("value", "initial_indent_depth cannot be negative") end
  if self.kernels_local_size < 1 then
    check.fail("value", "kernels_local_size must be positive, not %d", self.kernels_local_size)
  end
  return setmetatable(self, Writer)
end

return writer
