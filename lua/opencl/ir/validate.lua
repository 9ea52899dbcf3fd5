-- Checks the rules that span a whole tree, and that no constructor of a node can check.
local builtins = require "opencl.ir.builtins"
local check = require "opencl.check"
local core = require "opencl.core"
local names = require "opencl.ir.names"

-- The writer calls functions with these names although no node names them.
local IMPLICIT_CALLS = { "^barrier", "^get_global_", "^convert_", "^atom_" }

-- Clang allows this many levels of braces, the kernel's own included.
local MAX_BLOCK_DEPTH = 256

local function holds_bool(type)
  for _, field in ipairs(type.fields or {}) do
    if holds_bool(field.type) then return true end
  end
  return type.class == "boolean"
end

local function check_argument(symbol)
  if symbol.type.class == "boolean" or not symbol.shape and holds_bool(symbol.type) then
    check.fail("type", "the argument '%s' cannot be a bool in OpenCL C, or hold one; use an int", symbol.name)
  elseif symbol.space == "private" then
    check.fail("value", "the argument '%s' cannot be private", symbol.name)
  end
end

local function check_name(symbol)
  for _, prefix in ipairs(IMPLICIT_CALLS) do
    if symbol.name:find(prefix) and names.is_function(symbol.name) then
      check.fail("value", "the symbol '%s' hides a function of OpenCL C; rename it", symbol.name)
    end
  end
end

local function check_call(call, symtab)
  for _, name in ipairs { call.name, builtins[call.name].for_reals } do
    if symtab:lookup(name) then
      check.fail("value", "the symbol '%s' hides the function that this kernel calls; rename it", name)
    end
  end
end

local function is_directive(statement)
  return statement.kind == "standalonedirective" or statement.kind == "regiondirective"
end

-- Whether the text of a statement begins with a loop, or with more pragmas for one. Of a kind of statement that
-- the user has added, nothing is known.
local function may_be_loop(statement)
  if not statement then return false end
  if is_directive(statement) then return names.is_loop_pragma(statement.name) end
  return statement.kind == "loop" or statement.kind == "whileloop" or statement.is_custom == true
end

local function refuse_directive(directive, rule)
  local err = core.make_error { kind = "value", message = ("#pragma %s must %s"):format(directive.name, rule) }
  err.where = directive.where or err.where
  error(err)
end

local function check_directives(statements, owner)
  for i, statement in ipairs(statements) do
    if is_directive(statement) and names.is_loop_pragma(statement.name) then
      local governed = statement.body or { statements[i + 1] }
      local needs_braces = statement.body and (#governed ~= 1 or is_directive(governed[1]))
      if needs_braces or not may_be_loop(governed[1]) then
        refuse_directive(statement, "be followed by an ir.loop or an ir.while_; Lua's own loops unroll by themselves")
      end
    elseif is_directive(statement) and statement.name:find("FP_CONTRACT") then
      -- A kernel's body begins with its declarations.
      if i > 1 or owner.kind == "kernelschedule" then
        refuse_directive(statement, "come first in a branch or a loop, or be put before the kernel's text")
      end
    end
  end
end

local function check_node(tree, kernel, in_loop, depth)
  local symtab = kernel.symbol_table
  if tree.symbol and symtab:lookup(tree.symbol.name) ~= tree.symbol then
    check.fail("lookup", "'%s' is not in the symbol table of '%s'", tree.symbol.name, kernel.name)
  elseif tree.kind == "break" and not in_loop then
    check.fail("value", "a break must be inside a loop")
  elseif tree.kind == "intrinsiccall" then
    check_call(tree, symtab)
  end

  if tree.body then
    depth = depth + 1
    if depth > MAX_BLOCK_DEPTH then
      check.fail("unsupported", "branches and loops may be nested at most %d deep", MAX_BLOCK_DEPTH - 1)
    end
    check_directives(tree.body, tree)
    check_directives(tree.else_body or {}, tree)
  end

  in_loop = in_loop or tree.kind == "loop" or tree.kind == "whileloop"
  for _, child in ipairs(tree:children()) do
    if child.kind == "kernelschedule" then check.fail("value", "a kernel cannot hold another") end
    check_node(child, kernel, in_loop, depth)
  end
end

local function check_kernel(kernel)
  for _, symbol in ipairs(kernel.symbol_table.arguments) do check_argument(symbol) end
  for _, symbol in ipairs(kernel.symbol_table:all()) do check_name(symbol) end
  check_node(kernel, kernel, false, 0)
end

---Raises if a kernel in the tree breaks a rule.
local function validate(tree)
  local kernels = tree.kind == "kernelschedule" and { tree } or tree:walk("kernelschedule")
  local seen = {}
  for _, kernel in ipairs(kernels) do
    if seen[kernel.name] then check.fail("value", "two kernels are called '%s'", kernel.name) end
    seen[kernel.name] = true
    check_kernel(kernel)
  end
end

return validate
