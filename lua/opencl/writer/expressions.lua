-- The writer's methods for expressions.
local core = require "opencl.core"

---@class opencl.Writer
local Writer = require "opencl.writer.base"

local SUFFIXES = { int = "", uint = "U", long = "L", ulong = "UL", float = "f", double = "" }

local function real_text(value, type)
  local cast = type.scalar == "double" and "(double)" or "" -- The macros are floats.
  if value ~= value then return cast .. "NAN" end
  if value == math.huge then return cast .. "INFINITY" end
  if value == -math.huge then return "-" .. cast .. "INFINITY" end

  -- An array prints the fewest digits that read back as the same number, between brackets.
  local digits = core.array(type.name, 1):fill(value):format():sub(2, -2)
  if not digits:find("[.e]") then digits = digits .. ".0" end
  return digits .. SUFFIXES[type.name]
end

local function integer_text(value, type)
  local suffix = SUFFIXES[type.name]
  if not suffix then return ("(%s)%d"):format(type.name, value) end
  if value < 0 and type.unsigned then return ("0x%XUL"):format(value) end -- It is a ulong of 2^63 or more.

  -- C has no literal for the least integer, since its magnitude does not fit the type.
  local least = -(1 << (type.bits - 1))
  if value == least then return ("(%d%s - 1)"):format(value + 1, suffix) end
  return ("%d%s"):format(value, suffix)
end

function Writer.literal_node(_, node)
  if node.type.class == "boolean" then return tostring(node.value) end
  if node.type.class == "real" then return real_text(node.value, node.type) end
  return integer_text(node.value, node.type)
end

function Writer.reference_node(_, node)
  return node.symbol.name
end

function Writer.extent_node(_, node)
  return Writer.length_name(node.symbol.name, node.dimension)
end

-- Levels of precedence. Only arithmetic relies on C's order, since compilers warn about most other uses of it.
local UNARY, PRODUCT, SUM, OTHER = 4, 3, 2, 1
local LEVELS = { ["*"] = PRODUCT, ["/"] = PRODUCT, ["%"] = PRODUCT, ["+"] = SUM, ["-"] = SUM }

local function level_of(node)
  if node.kind == "binaryoperation" then return LEVELS[node.operator] or OTHER end
  if node.kind == "conditional" then return OTHER end
  return UNARY
end

-- Writes an operand, in brackets unless it binds at least as tightly as `level`.
local function operand(self, node, level)
  local text = self:visit(node)
  local may_double_minus = level == UNARY and text:find("^%-") -- C reads --x as a decrement.
  if level_of(node) < level or may_double_minus then return "(" .. text .. ")" end
  return text
end

---Flattens an array's subscripts into one, such as `i + j * aLEN1`, and returns it in a list.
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
  if not member then return text end
  return text .. self.structure_character .. self:visit(member)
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
  local left, right = UNARY, UNARY
  if level then
    left, right = level, level + 1 -- a - (b - c) needs its brackets, and (a - b) - c does not.
  elseif node.type.class == "boolean" then
    left, right = SUM, SUM
  end
  return ("%s %s %s"):format(operand(self, node.lhs, left), node.operator, operand(self, node.rhs, right))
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
  local builtin, type, name = node.builtin, node.type, node.name
  if type.class == "real" and builtin.for_reals then name = builtin.for_reals end
  local arguments = self:visit_all(node.arguments, ", ")

  if builtin.family == "atomic" then
    if type.bits == 64 then name = name:gsub("^atomic", "atom") end -- OpenCL C 1.2 names the 64-bit ones so.
    return ("%s(&%s)"):format(name, arguments)
  end

  -- In OpenCL C these return unsigned types, which would make the arithmetic around them unsigned too.
  local call = ("%s(%s)"):format(name, arguments)
  local needs_cast = builtin.family == "work_item" or name == "abs" and not type.unsigned
  if not needs_cast then return call end
  if type.lanes > 1 then return ("convert_%s(%s)"):format(type.name, call) end
  return ("(%s)%s"):format(type.name, call)
end
