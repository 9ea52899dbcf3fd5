-- The writer's methods for kernels, their declarations, and the pragmas and structs that come before them.
local check = require "opencl.check"

---@class opencl.Writer
local Writer = require "opencl.writer.base"

local DIMENSIONS = 3

local function check_symbol(symbol)
  for dimension, bounds in ipairs(check.type(symbol, "ir.Symbol", "the symbol").shape or {}) do
    if bounds.lower ~= 1 then
      check.fail("value", "the lower bound of '%s' in dimension %d is %d, but only 1 is supported",
        symbol.name, dimension, bounds.lower)
    end
  end
end

---The line that declares a work-item's id.
---@param symbol opencl.ir.Symbol
---@param dimension_index integer From 0.
---@return string
function Writer:gen_id_variable(symbol, dimension_index)
  local type = check.type(symbol, "ir.Symbol", "the id").type
  if symbol.shape or type.class ~= "integer" or type.lanes > 1 then
    check.fail("type", "a work-item's id must be a scalar integer, not %s", symbol)
  end
  dimension_index = check.type(dimension_index, "integer", "the dimension")
  if dimension_index < 0 or dimension_index >= DIMENSIONS then
    check.fail("value", "'%s' would be the id of dimension %d, but there are only 0, 1 and 2", symbol.name,
      dimension_index)
  end
  return self:line(("%s %s = get_global_id(%d);"):format(type.name, symbol.name, dimension_index))
end

---An argument's declaration, without indentation or punctuation.
---@param symbol opencl.ir.Symbol
---@return string
function Writer:gen_declaration(symbol)
  check_symbol(symbol)
  if not symbol.shape then return symbol.type.name .. " " .. symbol.name end

  local const, restrict = "", ""
  if symbol.const and symbol.space ~= "constant" then const = "const " end
  if symbol.restrict and not self.has_barrier then restrict = "restrict " end
  return ("__%s %s%s * %s%s"):format(symbol.space, const, symbol.type.name, restrict, symbol.name)
end

---The line that declares a local variable or array.
---@param symbol opencl.ir.Symbol
---@return string
function Writer:gen_local_variable(symbol)
  check_symbol(symbol)
  if not symbol.shape then return self:line(self:gen_declaration(symbol) .. ";") end
  local extents = {}
  for i, bounds in ipairs(symbol.shape) do
    if not math.type(bounds.upper) then
      check.fail("value", "the array '%s' is not an argument, so it needs constant extents", symbol.name)
    end
    extents[i] = bounds.upper
  end
  return self:line(("%s%s %s[%s];"):format(symbol.space == "local" and "__local " or "", symbol.type.name, symbol.name,
    table.concat(extents, " * ")))
end

---The lines that declare `<name>LEN<d>` for each dimension of an array.
---@param symbol opencl.ir.Symbol
---@param symtab? opencl.ir.SymbolTable The names not to clash with.
---@return string
function Writer:gen_array_length_variables(symbol, symtab)
  check_symbol(symbol)
  check.type(symtab, "ir.SymbolTable?", "the symbol table")
  local lines = {}
  for dimension, bounds in ipairs(symbol.shape or {}) do
    local name = Writer.length_name(symbol.name, dimension)
    if symtab and symtab:lookup(name) then
      check.fail("value", "cannot declare '%s' for the length of '%s': a symbol has that name", name, symbol.name)
    elseif not bounds.upper and dimension > DIMENSIONS then
      check.fail("value", "'%s' has more dimensions than the global size; state its extents", symbol.name)
    end
    local type = symtab and symtab:extent_type(symbol, dimension).name or "int"
    lines[dimension] = self:line(("%s %s = %s;"):format(type, name,
      bounds.upper or ("get_global_size(%d)"):format(dimension - 1)))
  end
  return table.concat(lines)
end

-- Joins the texts that `write` makes of the items of a list.
local function join(list, write, separator)
  local texts = {}
  for i, item in ipairs(list) do texts[i] = write(item, i) end
  return table.concat(texts, separator)
end

local function parameter_list(self, symtab)
  return join(symtab.arguments, function(symbol, i)
    return self:line(self:gen_declaration(symbol) .. (i < #symtab.arguments and "," or ""))
  end)
end

local function declarations(self, symtab)
  local function lengths(symbol) return self:gen_array_length_variables(symbol, symtab) end
  return join(symtab.locals, function(symbol) return self:gen_local_variable(symbol) end)
    .. join(symtab.arguments, lengths)
    .. join(symtab.locals, lengths)
    .. join(symtab.indices, function(symbol, i) return self:gen_id_variable(symbol, i - 1) end)
end

---A kernel: its arguments, locals, lengths, ids and body.
---@param node opencl.ir.Node
---@return string
function Writer:kernelschedule_node(node)
  local symtab = node.symbol_table
  if #symtab.unresolved > 0 then
    check.fail("lookup", "'%s' has unresolved symbols: %s", node.name,
      join(symtab.unresolved, function(symbol) return "'" .. symbol.name .. "'" end, ", "))
  end

  -- With a barrier no pointer is restrict, since a compiler may move an access through such a pointer across it.
  self.has_barrier = #node:walk("barrier") > 0

  local head = self:line("__kernel void " .. node.name .. "(")
  if self.kernels_local_size ~= 1 then
    head = self:line(("__attribute__((reqd_work_group_size(%d, 1, 1)))"):format(self.kernels_local_size)) .. head
  end

  self.depth = self.depth + 1
  local inside = parameter_list(self, symtab) .. self:line("){") .. declarations(self, symtab)
    .. self:visit_all(node.body)
  self.depth = self.depth - 1
  return head .. inside .. self:line("}") .. "\n"
end

function Writer:filecontainer_node(node)
  return self:visit_all(node.kernels)
end

local function struct_definition(self, type)
  return self:line(type.name .. " {") .. join(type.fields, function(field)
    return self:line(("%s%s %s%s;"):format(self.indent_string, field.type.name, field.name,
      field.count and "[" .. field.count .. "]" or ""))
  end) .. self:line("};") .. "\n"
end

-- Adds to the preamble what a type needs: an extension, or the definitions of a struct and of those inside it.
local function add_type(self, type, preamble)
  if type.scalar == "double" then preamble.extensions.cl_khr_fp64 = true end
  if not type.fields or preamble.seen[type] then return end
  preamble.seen[type] = true
  for _, field in ipairs(type.fields) do add_type(self, field.type, preamble) end

  local definition, earlier = struct_definition(self, type), preamble.definition_of[type.name]
  if not earlier then
    preamble.definition_of[type.name] = definition
    table.insert(preamble.definitions, definition)
  elseif earlier ~= definition then
    check.fail("value", "two different types are called %s", type.name)
  end
end

---The pragmas and struct definitions that a kernel or a file needs.
---@param tree opencl.ir.Node
---@return string
function Writer:gen_preamble(tree)
  local preamble = { extensions = {}, definitions = {}, definition_of = {}, seen = {} }
  for _, node in ipairs(tree:walk()) do
    if node.symbol_table then
      for _, symbol in ipairs(node.symbol_table:all()) do add_type(self, symbol.type, preamble) end
    end
    if node.type then add_type(self, node.type, preamble) end
    if node.kind == "intrinsiccall" and node.builtin.family == "atomic" and node.type.bits == 64 then
      preamble.extensions.cl_khr_int64_base_atomics = true
      preamble.extensions.cl_khr_int64_extended_atomics = true
    end
  end

  local pragmas = join(check.keys(preamble.extensions), function(name)
    return self:line(("#pragma OPENCL EXTENSION %s : enable"):format(name))
  end)
  return pragmas .. table.concat(preamble.definitions)
end
