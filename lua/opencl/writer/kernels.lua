-- How kernels, their declarations and what precedes them are written.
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
  return ("__%s %s%s * %s%s"):format(symbol.space, symbol.const and symbol.space ~= "constant" and "const " or "",
    symbol.type.name, symbol.restrict and not self.has_barrier and "restrict " or "", symbol.name)
end

---The line that declares a local variable or array.
---@param symbol opencl.ir.Symbol
---@return string
function Writer:gen_local_variable(symbol)
  check_symbol(symbol)
  if not symbol.shape then return self:line(self:gen_declaration(symbol) .. ";") end
  local extents = {}
  for i, bounds in ipairs(symbol.shape) do
    extents[i] = math.type(bounds.upper) and bounds.upper
      or check.fail("value", "the array '%s' is no argument, so it needs constant extents", symbol.name)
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

local function each(list, write, separator)
  local texts = {}
  for i, item in ipairs(list) do texts[i] = write(item, i) end
  return table.concat(texts, separator)
end

---A kernel: its arguments, locals, lengths, ids and body.
---@param node opencl.ir.Node
---@return string
function Writer:kernelschedule_node(node)
  local symtab = node.symbol_table
  if #symtab.unresolved > 0 then
    check.fail("lookup", "'%s' has unresolved symbols: %s", node.name,
      each(symtab.unresolved, function(symbol) return "'" .. symbol.name .. "'" end, ", "))
  end
  -- A compiler may move an access through a restrict pointer across a barrier.
  self.has_barrier = #node:walk("barrier") > 0
  local size = self.kernels_local_size
  local head = (size == 1 and "" or self:line(("__attribute__((reqd_work_group_size(%d, 1, 1)))"):format(size)))
    .. self:line("__kernel void " .. node.name .. "(")
  local function lengths(symbol) return self:gen_array_length_variables(symbol, symtab) end
  self.depth = self.depth + 1
  local inside = each(symtab.arguments, function(symbol, i)
    return self:line(self:gen_declaration(symbol) .. (i < #symtab.arguments and "," or ""))
  end) .. self:line("){")
    .. each(symtab.locals, function(symbol) return self:gen_local_variable(symbol) end)
    .. each(symtab.arguments, lengths) .. each(symtab.locals, lengths)
    .. each(symtab.indices, function(symbol, i) return self:gen_id_variable(symbol, i - 1) end)
    .. self:visit_all(node.body)
  self.depth = self.depth - 1
  return head .. inside .. self:line("}") .. "\n"
end

function Writer:filecontainer_node(node)
  return self:visit_all(node.kernels)
end

local function struct_definition(self, type)
  return self:line(type.name .. " {") .. each(type.fields, function(field)
    return self:line(("%s%s %s%s;"):format(self.indent_string, field.type.name, field.name,
      field.count and "[" .. field.count .. "]" or ""))
  end) .. self:line("};") .. "\n"
end

-- Adds what a type needs to `needs`: extensions by name, and definitions in order.
local function require_type(self, type, needs)
  if type.scalar == "double" then needs.extensions.cl_khr_fp64 = true end
  if not type.fields or needs.seen[type] then return end
  for _, field in ipairs(type.fields) do require_type(self, field.type, needs) end
  local definition = struct_definition(self, type)
  if not needs.seen[type.name] then
    needs[#needs + 1] = definition
  elseif needs.seen[type.name] ~= definition then
    check.fail("value", "two different types are called %s", type.name)
  end
  needs.seen[type], needs.seen[type.name] = true, definition
end

---The pragmas and struct definitions that a kernel or a file needs.
---@param tree opencl.ir.Node
---@return string
function Writer:gen_preamble(tree)
  local needs = { extensions = {}, seen = {} }
  for _, node in ipairs(tree:walk()) do
    for _, symbol in ipairs(node.symbol_table and node.symbol_table:all() or {}) do
      require_type(self, symbol.type, needs)
    end
    if node.type then require_type(self, node.type, needs) end
    if node.kind == "intrinsiccall" and node.builtin.family == "atomic" and node.type.bits == 64 then
      needs.extensions.cl_khr_int64_base_atomics, needs.extensions.cl_khr_int64_extended_atomics = true, true
    end
  end
  return each(check.keys(needs.extensions), function(name)
    return self:line(("#pragma OPENCL EXTENSION %s : enable"):format(name))
  end) .. table.concat(needs)
end
