-- The writer's class. The other files in this folder add a method to it for each kind of node.
local check = require "opencl.check"

---Turns a tree into OpenCL C 1.2 when called with it. A node of kind KIND is written by the method
---`KIND_node(node)`; assign to one on a writer to override it.
---@class opencl.Writer
---@field skip_nodes boolean
---@field indent_string string
---@field kernels_local_size integer
---@field check_global_constraints boolean
---@field depth integer How deep the present statement is indented.
---@field array_parenthesis string[] `{ "[", "]" }`.
---@field structure_character string `"."`.
---@field [string] any
---@overload fun(tree: opencl.ir.Node): string
local Writer = { __name = "Writer" }
Writer.__index = Writer

function Writer:__call(tree)
  check.type(tree, "ir.Node", "the tree")
  if self.check_global_constraints then tree:validate() end

  -- Writing changes fields such as `depth`. It is done on a copy, so that an error leaves this writer as it was.
  local copy = setmetatable({}, getmetatable(self))
  for key, value in pairs(self) do copy[key] = value end

  if tree.kind ~= "kernelschedule" and tree.kind ~= "filecontainer" then return copy:visit(tree) end
  return copy:gen_preamble(tree) .. copy:visit(tree)
end

---Writes a node with the method for its kind.
---@param node opencl.ir.Node
---@return string
function Writer:visit(node)
  local method = self[node.kind .. "_node"]
  if method then return method(self, node) end
  if not self.skip_nodes then
    check.fail("unsupported", "unsupported node '%s': give the writer a method %s_node, or set skip_nodes",
      node.kind, node.kind)
  end
  return self:visit_all(node:children())
end

---Writes a list of nodes.
---@param nodes opencl.ir.Node[]
---@param separator? string
---@return string
function Writer:visit_all(nodes, separator)
  local texts = {}
  for i, node in ipairs(nodes) do texts[i] = self:visit(node) end
  return table.concat(texts, separator)
end

-- The name of the variable that holds one of an array's extents. Dimensions count from 1.
local function length_name(array_name, dimension)
  return array_name .. "LEN" .. dimension
end
Writer.length_name = length_name -- The other files of this folder call it, but it is not public.

---Indents a line of text, and ends it.
---@param text string
---@return string
function Writer:line(text)
  return self.indent_string:rep(self.depth) .. text .. "\n"
end

---Writes statements one level deeper.
---@param statements opencl.ir.Node[]
---@return string
function Writer:block(statements)
  self.depth = self.depth + 1
  local text = self:visit_all(statements)
  self.depth = self.depth - 1
  return text
end

return Writer
