-- The class of a tree's nodes.
local check = require "opencl.check"
local validate = require "opencl.ir.validate"
local writer = require "opencl.writer"

local node = {}

---A node of a tree. Its other fields are named as its constructor's parameters are.
---@class opencl.ir.Node
---@field kind string Such as "assignment". The writer's method for it is `assignment_node`.
---@field type? opencl.ir.Type An expression's type.
---@field [string] any
local Node = { __name = "ir.Node" }
Node.__index = Node

-- The fields that may hold a node or a list of nodes, in the order of the text.
local CHILD_FIELDS = {
  "lhs", "rhs", "operand", "arguments", "indices", "member", "condition", "if_true", "if_false", "start", "stop",
  "step", "clauses", "body", "else_body", "kernels",
}

function node.new(kind, fields)
  fields.kind = kind
  return setmetatable(fields, Node)
end

function node.is(value)
  return getmetatable(value) == Node
end

---A copy of `original` in which each child is what `replace` makes of it.
function node.map(original, replace)
  local copy = {}
  for key, value in pairs(original) do copy[key] = value end
  for _, key in ipairs(CHILD_FIELDS) do
    local field = rawget(original, key)
    if field and field.kind then
      copy[key] = replace(field)
    elseif field then
      copy[key] = {}
      for i, child in ipairs(field) do copy[key][i] = replace(child) end
    end
  end
  return node.new(original.kind, copy)
end

---The nodes directly below this one, in order.
---@return opencl.ir.Node[]
function Node:children()
  local children = {}
  for _, key in ipairs(CHILD_FIELDS) do
    local field = rawget(self, key) --[[@as table?]]
    if field and field.kind then
      children[#children + 1] = field
    elseif field then
      table.move(field, 1, #field, #children + 1, children)
    end
  end
  return children
end

local function visit(tree, depth, action)
  action(tree, depth)
  for _, child in ipairs(tree:children()) do visit(child, depth + 1, action) end
end

---Lists this node and all below it, parents first.
---@param kind? string Lists only the nodes of this kind.
---@return opencl.ir.Node[]
function Node:walk(kind)
  check.type(kind, "string?", "the kind")
  local found = {}
  visit(self, 0, function(each)
    if not kind or each.kind == kind then found[#found + 1] = each end
  end)
  return found
end

---Writes the tree as OpenCL C.
---@param options? opencl.WriterOptions
---@return string
function Node:to_source(options)
  return writer.new(options)(self)
end

-- The writer calls this for its option check_global_constraints.
Node.validate = validate

-- What tells a node from others of its kind, or nil.
local function label_of(tree)
  if tree.name then return tree.name end
  if tree.operator then return tree.operator end
  if tree.symbol then return tree.symbol.name end
  return tree.value
end

function Node:__tostring()
  local lines = {}
  visit(self, 0, function(each, depth)
    local line, label = ("  "):rep(depth) .. each.kind, label_of(each)
    if label ~= nil then line = line .. " " .. tostring(label) end
    if each.type then line = line .. ": " .. tostring(each.type) end
    table.insert(lines, line)
  end)
  return table.concat(lines, "\n")
end

return node
