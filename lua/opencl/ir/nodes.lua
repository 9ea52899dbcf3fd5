local check = require "opencl.check"
local core = require "opencl.core"
local expressions = require "opencl.ir.expressions"
local names = require "opencl.ir.names"
local node = require "opencl.ir.node"

---@alias opencl.ir.Term opencl.ir.Node|opencl.ir.Symbol|number A number is a literal, a symbol its reference.

---A constructor for each kind of node, to build trees directly. Operators mean what they do in C.
---@class opencl.ir.nodes
---@field literal fun(value: number|boolean, type?: string): opencl.ir.Node
---@field reference fun(symbol: opencl.ir.Symbol): opencl.ir.Node
---@field arrayreference fun(symbol: opencl.ir.Symbol, indices: opencl.ir.Term[]): opencl.ir.Node
---@field unaryoperation fun(operator: string, operand: opencl.ir.Term): opencl.ir.Node
---@field binaryoperation fun(operator: string, lhs: opencl.ir.Term, rhs: opencl.ir.Term): opencl.ir.Node
---@field intrinsiccall fun(name: string, arguments: opencl.ir.Term[]): opencl.ir.Node
---@field conditional fun(condition: opencl.ir.Term, if_true: opencl.ir.Term, if_false: opencl.ir.Term): opencl.ir.Node
---@field cast fun(type: string, operand: opencl.ir.Term): opencl.ir.Node
---@field vector fun(type: string, arguments: opencl.ir.Term[]): opencl.ir.Node
local nodes = {
  literal = expressions.literal,
  reference = expressions.reference,
  arrayreference = expressions.arrayreference,
  unaryoperation = expressions.unaryoperation,
  binaryoperation = expressions.binaryoperation,
  intrinsiccall = expressions.intrinsiccall,
  conditional = expressions.conditional,
  cast = expressions.cast,
  vector = expressions.vector,
}

-- Copies a list of nodes, and checks that they are of `kind` or, without one, that they are statements.
local function list_of(list, what, kind)
  local copy = {}
  for i = 1, #check.type(list, "table", what) do
    local each = check.type(list[i], "ir.Node", "each of " .. what)
    local is_expression = each.type ~= nil
    if is_expression or kind and each.kind ~= kind then
      check.fail("type", "%s cannot hold a node of kind %s", what, each.kind)
    end
    copy[i] = each
  end
  if node.is(list) then check.fail("type", "%s must be a list of nodes", what) end
  return copy
end

-- The reference to a member of a member, and so on, of what `reference` refers to.
local function select_members(reference, members)
  if #check.type(members, "table", "the members") == 0 then check.fail("value", "the list of members is empty") end
  for _, member in ipairs(members) do
    local step = type(member) == "table" and member or { member }
    reference = expressions.member(reference, step[1], step[2])
  end
  return reference
end

---A member of a struct or vector: `{ "position", "x" }` is `.position.x`, `{ { "bins", 2 } }` is `.bins[2]`.
---@param symbol opencl.ir.Symbol
---@param members (string|table)[]
---@return opencl.ir.Node
function nodes.structurereference(symbol, members)
  return select_members(expressions.reference(symbol), members)
end

---A member of an array's element.
---@param symbol opencl.ir.Symbol
---@param indices opencl.ir.Term[]
---@param members (string|table)[] As for `structurereference`.
---@return opencl.ir.Node
function nodes.arrayofstructuresreference(symbol, indices, members)
  return select_members(expressions.arrayreference(symbol, indices), members)
end

---Stores a value, converted to the type of `lhs` where that needs no cast.
---@param lhs opencl.ir.Node|opencl.ir.Symbol
---@param rhs opencl.ir.Term|boolean
---@return opencl.ir.Node
function nodes.assignment(lhs, rhs)
  local target = expressions.target(lhs)
  return node.new("assignment", { lhs = target, rhs = expressions.coerce(rhs, target.type) })
end

---A branch.
---@param condition opencl.ir.Term
---@param body opencl.ir.Node[]
---@param else_body? opencl.ir.Node[]
---@return opencl.ir.Node
function nodes.ifblock(condition, body, else_body)
  return node.new("ifblock", { condition = expressions.condition(condition), body = list_of(body, "a body"),
    else_body = else_body and list_of(else_body, "a body") })
end

---A counted loop, which includes `stop`. As in C, `stop` and `step` are read before every iteration.
---@param symbol opencl.ir.Symbol The counter: a signed integer.
---@param start opencl.ir.Term
---@param stop opencl.ir.Term
---@param step opencl.ir.Term
---@param body opencl.ir.Node[]
---@return opencl.ir.Node
function nodes.loop(symbol, start, stop, step, body)
  local type = expressions.reference(symbol).type --[[@as opencl.ir.Type]]
  if type.class ~= "integer" or type.lanes > 1 or type.unsigned then
    check.fail("type", "a loop's counter must be a signed integer, not %s", type)
  end
  local loop = node.new("loop", { symbol = symbol, start = expressions.coerce(start, type),
    stop = expressions.coerce(stop, type), step = expressions.coerce(step, type), body = list_of(body, "a body") })
  if loop.step.value == 0 then check.fail("value", "a loop's step cannot be zero") end
  return loop
end

---A loop that tests its condition before every iteration.
---@param condition opencl.ir.Term
---@param body opencl.ir.Node[]
---@return opencl.ir.Node
function nodes.whileloop(condition, body)
  return node.new("whileloop", { condition = expressions.condition(condition), body = list_of(body, "a body") })
end

---Ends the work-item.
---@return opencl.ir.Node
function nodes.return_()
  return node.new("return", {})
end

---Leaves the innermost loop.
---@return opencl.ir.Node
function nodes.break_()
  return node.new("break", {})
end

---A statement that calls an intrinsic, such as an atomic, and drops its result.
---@param operand opencl.ir.Node
---@return opencl.ir.Node
function nodes.call(operand)
  return node.new("call", { operand = expressions.operand(operand) })
end

---Waits for the whole work-group.
---@param memory? "local"|"global" The memory whose writes the other work-items then see; by default both.
---@return opencl.ir.Node
function nodes.barrier(memory)
  if memory ~= nil and memory ~= "local" and memory ~= "global" then
    check.fail("value", "a barrier's memory must be 'local' or 'global', or be left out for both")
  end
  return node.new("barrier", { memory = memory })
end

---A directive's clause, written `name` or `name(arguments)`.
---@param name string
---@param arguments? opencl.ir.Term[]
---@return opencl.ir.Node
function nodes.clause(name, arguments)
  local checked = {}
  for i, argument in ipairs(check.type(arguments, "table?", "the arguments") or {}) do
    checked[i] = expressions.operand(argument)
  end
  return node.new("clause", { name = names.pragma_text(name, "a clause"), arguments = checked })
end

---`#pragma name clauses`.
---@param name string
---@param clauses? opencl.ir.Node[]
---@return opencl.ir.Node
function nodes.standalonedirective(name, clauses)
  local directive = node.new("standalonedirective", { name = names.pragma_text(name, "a directive"),
    clauses = list_of(clauses or {}, "the clauses", "clause") })

  local count = tonumber(name:match("^ *unroll[ (]+(%-?[%d.]+)[ )]*$"))
  if count and (count < 1 or math.type(count) == "float") then
    check.fail("value", "the count of #pragma unroll must be a positive integer, not %s", count)
  end

  -- Its place is known only in the whole tree, so a mistake is reported later, but at this line.
  directive.where = core.make_error({}).where
  return directive
end

---A `#pragma` and the statements that it governs.
---@param name string
---@param clauses? opencl.ir.Node[]
---@param body opencl.ir.Node[]
---@return opencl.ir.Node
function nodes.regiondirective(name, clauses, body)
  local directive = nodes.standalonedirective(name, clauses)
  directive.body = list_of(body, "a body")
  return node.new("regiondirective", directive)
end

---Text that the tree does not understand. The writer refuses it.
---@param text string
---@return opencl.ir.Node
function nodes.codeblock(text)
  return node.new("codeblock", { text = check.type(text, "string", "a code block's text") })
end

---A statement of your own kind. The writer needs a method `KIND_node` for it, or `skip_nodes`.
---@param kind string
---@param body? opencl.ir.Node[]
---@return opencl.ir.Node
function nodes.custom(kind, body)
  return node.new(check.type(kind, "string", "the kind"), { body = list_of(body or {}, "a body"), is_custom = true })
end

---A kernel.
---@param name string
---@param symbol_table opencl.ir.SymbolTable
---@param body opencl.ir.Node[]
---@return opencl.ir.Node
function nodes.kernelschedule(name, symbol_table, body)
  if names.is_function(names.identifier(name, "a kernel's name")) then
    check.fail("value", "a kernel cannot be called '%s', as a function of OpenCL C is", name)
  end
  return node.new("kernelschedule", { name = name, body = list_of(body, "a body"),
    symbol_table = check.type(symbol_table, "ir.SymbolTable", "the symbol table") })
end

---A file of kernels.
---@param kernels opencl.ir.Node[]
---@return opencl.ir.Node
function nodes.filecontainer(kernels)
  return node.new("filecontainer", { kernels = list_of(kernels, "a file", "kernelschedule") })
end

return nodes
