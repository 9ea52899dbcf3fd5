-- How expressions are written.
local core = require "opencl.core"

---@class opencl.Writer
local Writer = require "opencl.writer.base"

local SUFFIXES = { int = "", uint = "U", long = "L", ulong = "UL", float = "f", double = "" }

local function real_text(value, type)
  if value ~= value or math.abs(value) == math.huge then
    local macro = value ~= value and "NAN" or "INFINITY"
    return (value < 0 and "-" or "") .. (type.bits == 64 and "(double)" or "") .. macro
  end
  local digits = core.array(type.name, 1):fill(value):format():sub(2, -2)
  return digits .. (digits:find("[.e]") and "" or ".0") .. SUFFIXES[type.name]
end

local function integer_text(value, type)
  local suffix = SUFFIXES[type.name]
  if not suffix then return ("(%s)%d"):format(type.name, value) end
  if value < 0 and type.unsigned then return ("0x%XUL"):format(value) end
  -- The least integer is no literal in C: its magnitude does not fit the type.
  if value == -(1 << type.bits - 1) then return ("(%d%s - 1)"):format(value + 1, suffix) end
  return ("%d%s"):format(value, suffix)
end

function Writer.literal_node(_, node)
  if node.type.class == "boolean" then return tostring(node.value) end
  return (node.type.class == "real" and real_text or integer_text)(node.value, node.type)
end

function Writer.reference_node(_, node)
  return node.symbol.name
end

function Writer.extent_node(_, node)
  return Writer.length_name(node.symbol.name, node.dimension)
end

local UNARY, PRODUCT, SUM, OTHER = 4, 3, 2, 1
local LEVELS = { ["*"] = PRODUCT, ["/"] = PRODUCT, ["%"] = PRODUCT, ["+"] = SUM, ["-"] = SUM }

-- Writes an operand, in brackets unless it binds at least as tightly as `level`. Only arithmetic
-- relies on C's precedence, as compilers warn about most else.
local function operand(self, node, level)
  local text, own = self:visit(node), UNARY
  if node.kind == "binaryoperation" then own = LEVELS[node.operator] or OTHER end
  if node.kind == "conditional" then own = OTHER end
  return (own < level or level == UNARY and text:find("^%-")) and "(" .. text .. ")" or text
end

---The one subscript, in a list, that stands for several: `i + j * aLEN1`.
---@param indices opencl.ir.Node[]
---@param var_name string The array's name.
---@return string[]
function Writer:gen_indices(indices, var_name)
  if #indices == 1 then return { self:visit(indices[1]) } end
  local terms, stride = {}, ""
  for i, index in ipairs(indices) do
    terms[i] = operand(self, index, i == 1 and SUM or PRODUCT) .. stride
    stride = stride .. " * " .. Writer.length_name(var_name, i)
  end
  return { table.concat(terms, " + ") }
end

local function subscripted(self, name, indices)
  if not indices then return name end
  return name .. self.array_parenthesis[1] .. table.concat(self:gen_indices(indices, name), ",")
    .. self.array_parenthesis[2]
end

local function with_member(self, text, member)
  return member and text .. self.structure_character .. self:visit(member) or text
end

function Writer:arrayreference_node(node)
  return subscripted(self, node.symbol.name, node.indices)
end

function Writer:structurereference_node(node)
  return with_member(self, node.symbol.name, node.member)
end

function Writer:arrayofstructuresreference_node(node)
  return with_member(self, subscripted(self, node.symbol.name, node.indices), node.member)
end

function Writer:member_node(node)
  return with_member(self, subscripted(self, node.name, node.indices), node.member)
end

function Writer:unaryoperation_node(node)
  return node.operator .. operand(self, node.operand, UNARY)
end

function Writer:binaryoperation_node(node)
  local level = LEVELS[node.operator]
  local left = level or node.type.class == "boolean" and SUM or UNARY
  return ("%s %s %s"):format(operand(self, node.lhs, left), node.operator,
    operand(self, node.rhs, level and level + 1 or left))
end

function Writer:conditional_node(node)
  return ("%s ? %s : %s"):format(operand(self, node.condition, UNARY), operand(self, node.if_true, SUM),
    operand(self, node.if_false, SUM))
end

function Writer:cast_node(node)
  local name = node.type.name
  if node.operand.type.lanes > 1 then return ("convert_%s(%s)"):format(name, self:visit(node.operand)) end
  if node.type.lanes > 1 then return ("(%s)(%s)"):format(name, self:visit(node.operand)) end
  return ("(%s)%s"):format(name, operand(self, node.operand, UNARY))
end

function Writer:vector_node(node)
  return ("(%s)(%s)"):format(node.type.name, self:visit_all(node.arguments, ", "))
end

function Writer:intrinsiccall_node(node)
  local builtin, type = node.builtin, node.type
  local name = type.class == "real" and builtin.for_reals or node.name
  local arguments = self:visit_all(node.arguments, ", ")
  if builtin.family == "atomic" then
    return ("%s(&%s)"):format(type.bits == 64 and name:gsub("^atomic", "atom") or name, arguments)
  end
  local call = ("%s(%s)"):format(name, arguments)
  -- These return unsigned types, which would spread to whatever they meet.
  if builtin.family == "work_item" or name == "abs" and not type.unsigned then
    return (type.lanes > 1 and "convert_%s(%s)" or "(%s)%s"):format(type.name, call)
  end
  return call
end
