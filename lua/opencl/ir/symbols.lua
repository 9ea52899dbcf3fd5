-- Symbols, and the table that gives each its role in a kernel.
local check = require "opencl.check"
local names = require "opencl.ir.names"
local node = require "opencl.ir.node"
local types = require "opencl.ir.types"

local symbols = {}

---A named scalar, vector, struct or array.
---@class opencl.ir.Symbol
---@field name string
---@field type opencl.ir.Type For an array, its elements' type.
---@field shape? {lower: integer, upper: integer|string|nil}[] An array's bounds. No `upper` means the global size.
---@field space? "global"|"constant"|"local"|"private"
---@field const? boolean
---@field restrict? boolean
local Symbol = { __name = "ir.Symbol" }

function Symbol:__tostring()
  local extents = {}
  for i, bounds in ipairs(self.shape or {}) do extents[i] = bounds.upper or ":" end
  return self.name .. ": " .. tostring(self.type) .. (self.shape and "[" .. table.concat(extents, ", ") .. "]" or "")
end

function symbols.scalar(name, type)
  return setmetatable({ name = names.identifier(name, "a symbol's name"), type = types.get(type) }, Symbol)
end

-- The bounds of a dimension. No extent stands for the global size.
local function bounds_of(extent)
  if check.class_of(extent) ~= "table" then extent = { upper = extent } end
  local bounds = check.options(extent, { lower = "integer", upper = "integer|string|ir.Symbol" })
  local lower, upper = bounds.lower or 1, bounds.upper
  if getmetatable(upper) == Symbol then upper = upper.name end
  if type(upper) == "string" then names.identifier(upper, "an extent") end
  if type(upper) == "number" and upper < lower then
    check.fail("value", "an extent must be positive, but the upper bound %s is below the lower bound %s", upper, lower)
  end
  return { lower = lower, upper = upper }
end

local MAX_RANK = 16
local MAX_DECLARED_ELEMENTS = 0x7fffffff
local SPACES = { global = true, constant = true, ["local"] = true, private = true }

-- An array that is declared in the kernel has its size computed as an int.
local function check_size(array)
  local count = 1.0
  for _, bounds in ipairs(array.shape) do
    if math.type(bounds.upper) then count = count * bounds.upper end
  end
  if count > MAX_DECLARED_ELEMENTS then
    check.fail("value", "the %s array '%s' is too large, with %.0f elements; pass a global array instead",
      array.space, array.name, count)
  end
end

function symbols.array(name, type, shape, options)
  local symbol = symbols.scalar(name, type)
  options = check.options(options, { space = "string", const = "boolean", restrict = "boolean" })
  shape = check.type(shape or 1, "integer|table", "a rank or a list of extents")
  local rank = math.type(shape) and shape or #shape
  if rank < 1 or rank > MAX_RANK then
    check.fail("value", "the rank of '%s' must be from 1 to %d; extents go in a list, such as { 64 }", name, MAX_RANK)
  end

  symbol.shape = {}
  local extents = math.type(shape) and {} or shape
  for i = 1, rank do symbol.shape[i] = bounds_of(extents[i] or nil) end

  symbol.space = options.space or "global"
  if not SPACES[symbol.space] then
    check.fail("value", "the space must be one of %s, not '%s'", table.concat(check.keys(SPACES), ", "), symbol.space)
  end
  if symbol.space == "local" or symbol.space == "private" then check_size(symbol) end

  symbol.const = options.const or symbol.space == "constant"
  symbol.restrict = options.restrict ~= false
  return symbol
end

---The symbols of a kernel, in a list for each role.
---@class opencl.ir.SymbolTable
---@field arguments opencl.ir.Symbol[]
---@field locals opencl.ir.Symbol[]
---@field indices opencl.ir.Symbol[] The ids of the work-item, from the first dimension.
---@field unresolved opencl.ir.Symbol[] Declared elsewhere. The writer refuses them.
---@field package by_name table<string, opencl.ir.Symbol>
---@field package roles table<string, string>
local SymbolTable = { __name = "ir.SymbolTable" }
SymbolTable.__index = SymbolTable

local ROLES = { "arguments", "locals", "indices", "unresolved" }
local IS_ROLE = { arguments = true, locals = true, indices = true, unresolved = true }

---Adds a symbol, whose name must be new, and returns it.
---@param symbol opencl.ir.Symbol
---@param role? "arguments"|"locals"|"indices"|"unresolved" By default "locals".
---@return opencl.ir.Symbol
function SymbolTable:add(symbol, role)
  check.type(symbol, "ir.Symbol", "a symbol, made by ir.scalar or ir.array,")
  role = role or "locals"
  if not IS_ROLE[role] then check.fail("value", "the role must be one of %s", table.concat(ROLES, ", ")) end
  if self.by_name[symbol.name] then check.fail("value", "two symbols are called '%s'", symbol.name) end
  table.insert(self[role] --[[@as table]], symbol)
  self.by_name[symbol.name], self.roles[symbol.name] = symbol, role
  return symbol
end

---The symbol of that name and its role, or nil.
---@param name string
---@return opencl.ir.Symbol?
---@return string? role
function SymbolTable:lookup(name)
  return self.by_name[name], self.roles[name]
end

---Lists every symbol.
---@return opencl.ir.Symbol[]
function SymbolTable:all()
  local all = {}
  for _, role in ipairs(ROLES) do
    local list = self[role] --[[@as table]]
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

function SymbolTable:__tostring()
  local lines = {}
  for i, symbol in ipairs(self:all()) do lines[i] = ("%s (%s)"):format(symbol, self.roles[symbol.name]) end
  return table.concat(lines, "\n")
end

function symbols.table(lists)
  lists = check.options(lists, { arguments = "table", locals = "table", indices = "table", unresolved = "table" })
  local symtab = setmetatable({ by_name = {}, roles = {} }, SymbolTable)
  for _, role in ipairs(ROLES) do
    symtab[role] = {}
    for _, symbol in ipairs(lists[role] or {}) do symtab:add(symbol, role) end
  end
  return symtab
end

-- The type of an array's extent: int, or long if the constant or argument that gives it may not fit an int.
local function extent_type(symtab, array, dimension)
  local upper = array.shape[dimension].upper
  if type(upper) ~= "string" then return types.of_number(upper or 0) end
  local scalar, role = symtab:lookup(upper)
  ---@cast scalar -nil
  if role ~= "arguments" or scalar.shape or scalar.type.class ~= "integer" or scalar.type.lanes > 1 then
    check.fail("lookup", "the extent '%s' of '%s' must name an integer argument", upper, array.name)
  end
  return types.promote(scalar.type) == types.int and types.int or types.long
end
SymbolTable.extent_type = extent_type -- The writer calls it, but it is not public.

---A node for the variable that holds an array's extent.
function symbols.extent(array, dimension, symtab)
  local type = symtab:extent_type(array, dimension)
  return node.new("extent", { symbol = array, dimension = dimension, type = type })
end

return symbols
