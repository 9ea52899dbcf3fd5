-- The constraints that span a whole tree, which no constructor can check.
local builtins = require "opencl.ir.builtins"
local check = require "opencl.check"
local names = require "opencl.ir.names"

-- The writer calls these where no intrinsic's node has their name.
local IMPLICIT_CALLS = { "^barrier", "^get_global_", "^convert_", "^atom_" }

local function check_argument(symbol)
  if symbol.type.class == "boolean" then
    check.fail("type", "the argument '%s' cannot be a bool in OpenCL C; use an int", symbol.name)
  elseif symbol.space == "private" then
    check.fail("value", "the argument '%s' cannot be private", symbol.name)
  end
end

local function check_call(call, symtab)
  for _, name in ipairs { call.name, builtins[call.name].for_reals } do
    if symtab:lookup(name) then
      check.fail("value", "the symbol '%s' hides the function that this kernel calls; rename it", name)
    end
  end
end

local function check_node(tree, kernel, in_loop)
  local symtab = kernel.symbol_table
  if tree.symbol and symtab:lookup(tree.symbol.name) ~= tree.symbol then
    check.fail("lookup", "'%s' is not in the symbol table of '%s'", tree.symbol.name, kernel.name)
  elseif tree.kind == "break" and not in_loop then
    check.fail("value", "a break must be inside a loop")
  elseif tree.kind == "intrinsiccall" then
    check_call(tree, symtab)
  end
  in_loop = in_loop or tree.kind == "loop" or tree.kind == "whileloop"
  for _, child in ipairs(tree:children()) do
    if child.kind == "kernelschedule" then check.fail("value", "a kernel cannot hold another") end
    check_node(child, kernel, in_loop)
  end
end

local function check_kernel(kernel)
  local symtab = kernel.symbol_table
  for _, symbol in ipairs(symtab.arguments) do check_argument(symbol) end
  for _, symbol in ipairs(symtab:all()) do
    for _, prefix in ipairs(IMPLICIT_CALLS) do
      if symbol.name:find(prefix) and names.is_function(symbol.name) then
        check.fail("value", "the symbol '%s' hides a function of OpenCL C; rename it", symbol.name)
      end
    end
  end
  check_node(kernel, kernel, false)
end

return function(tree)
  local seen = {}
  for _, kernel in ipairs(tree:walk("kernelschedule")) do
    if seen[kernel.name] then check.fail("value", "two kernels are called '%s'", kernel.name) end
    seen[kernel.name] = true
    check_kernel(kernel)
  end
end
