-- The types of expressions, and the rules by which they meet. The facts come from the one type
-- table; this adds what only expressions have: conditions, and numbers of no stated width.
local check = require "opencl.check"
local core = require "opencl.core"
local names = require "opencl.ir.names"

local types = {}

---@class opencl.ir.Type
---@field name string As OpenCL C spells it.
---@field class "integer"|"real"|"boolean"|"struct"
---@field lanes integer 1 but for a vector.
---@field scalar? string The name of a lane's type.
---@field bits? integer The width of a lane.
---@field unsigned? boolean
---@field weak? boolean As wide as Lua's own, for want of a stated width, and so stored anywhere without a cast: a
---double made of integers and Lua floats alone, which becomes a float beside one, or the long of `1 << k`.
---@field fields? {name: string, type: opencl.ir.Type, count: integer?}[]
local Type = { __name = "ir.Type", __tostring = function(self) return types.describe(self) end }

local function new(fields)
  fields.lanes = fields.lanes or 1
  return setmetatable(fields, Type)
end

local function copy(type, changes)
  for key, value in pairs(type) do
    if changes[key] == nil then changes[key] = value end
  end
  return new(changes)
end

-- One object for each built-in type, so that == compares them.
local known = { bool = new { name = "bool", class = "boolean" } }

local function builtin(name)
  local facts = core.find_type(name)
  if not facts then check.fail("lookup", "there is no type called '%s'", name) end
  ---@cast facts -nil
  local scalar = facts.scalar --[[@as string]]
  if scalar == "half" then check.fail("unsupported", "half has no arithmetic in OpenCL C 1.2; use float") end
  known[facts.name] = known[facts.name] or new {
    name = facts.name,
    class = (scalar == "float" or scalar == "double") and "real" or "integer",
    lanes = facts.count,
    scalar = scalar,
    bits = core.type(scalar).size * 8,
    unsigned = scalar:sub(1, 1) == "u",
  }
  return known[facts.name]
end

---@param type string|opencl.ir.Type
---@return opencl.ir.Type
function types.get(type)
  check.type(type, "string|ir.Type", "a type")
  if getmetatable(type) == Type then return type --[[@as opencl.ir.Type]] end
  return known[type] or builtin(type)
end

types.bool = known.bool
types.int = types.get("int")
types.long = types.get("long")
types.weak_double = copy(types.get("double"), { weak = true })
types.weak_long = copy(types.long, { weak = true })

---A struct type from a list of `{ name, type }` or, for a member array, `{ name, type, count }`.
function types.struct(name, members)
  local fields, seen = {}, {}
  for i, member in ipairs(check.type(members, "table", "a struct's members")) do
    check.type(member, "table", "a member, such as { 'x', 'float' },")
    local field = { name = names.identifier(member[1], "a member's name"), type = types.get(member[2]) }
    field.count = check.type(member[3], "integer?", "a member's count")
    if field.count and field.count < 1 then check.fail("value", "the count of '%s' must be positive", field.name) end
    if seen[field.name] then check.fail("value", "two members are called '%s'", field.name) end
    fields[i], seen[field.name] = field, true
  end
  if #fields == 0 then check.fail("value", "a struct needs a list of members, such as { { 'x', 'float' } }") end
  return new { name = "struct " .. names.identifier(name, "a struct's name"), class = "struct", fields = fields }
end

---How messages name a type.
function types.describe(type)
  return type.class == "boolean" and type.lanes > 1 and "bool" .. type.lanes or type.name
end

function types.is_number(type)
  return type.class == "integer" or type.class == "real"
end

---The type with the same lanes' type and another count of them.
function types.with_lanes(type, lanes)
  if lanes == type.lanes then return type end
  if not type.scalar then check.fail("type", "there is no vector of %s", type) end
  if lanes == 1 then return types.get(type.scalar) end
  return types.get(type.scalar .. lanes)
end

---The type of a condition on operands of `type`. For vectors it is a mask with lanes as wide.
function types.condition(type)
  if type.lanes == 1 then return types.bool end
  local mask = types.with_lanes(type.bits == 64 and types.long or types.int, type.lanes)
  local key = "mask of " .. mask.name
  known[key] = known[key] or copy(mask, { class = "boolean" })
  return known[key]
end

---Arithmetic on chars and shorts is done in ints.
function types.promote(type)
  return type.class == "integer" and type.bits < 32 and types.with_lanes(types.int, type.lanes) or type
end

---The type in which real functions take values of `type`.
function types.real(type)
  return type.class == "real" and type or types.with_lanes(types.weak_double, type.lanes)
end

---Whether an integer type holds a Lua integer.
function types.holds(type, value)
  if type.unsigned then return value >= 0 and value >> type.bits == 0 end
  return type.bits == 64 or (value >= -(1 << type.bits - 1) and value < 1 << type.bits - 1)
end

---A Lua number rounded to a float, or nil if it is too large or too small for one.
function types.to_float(value)
  if value ~= value then return value end
  local rounded = string.unpack("f", string.pack("f", value))
  local is_lost = math.abs(rounded) == math.huge or rounded == 0
  if is_lost and rounded ~= value then return nil end
  return rounded
end

---The type that a Lua number takes, alone or beside a value of another type.
function types.of_number(value, beside)
  beside = beside and types.is_number(beside) and types.with_lanes(beside, 1)
  if beside and beside.class == "real" then return beside end
  if math.type(value) == "float" then return types.weak_double end
  if beside and types.holds(beside, value) then return beside end
  return types.holds(types.int, value) and types.int or types.long
end

local function common_scalar(a, b)
  if a.class ~= b.class then return a.class == "real" and a or b end
  if b.weak then a, b = b, a end
  if a.weak then return (b.class == "real" or b.bits == 64) and b or a end
  if a.unsigned == b.unsigned then return a.bits >= b.bits and a or b end
  -- C would make both unsigned, and so find -1 greater than 1.
  local signed, unsigned = a.unsigned and b or a, a.unsigned and a or b
  if signed.bits > unsigned.bits then return signed end
  if unsigned.bits == 64 then
    check.fail("type", "no type holds both %s and %s; convert one with ir.cast", a.name, b.name)
  end
  return unsigned.bits < 32 and types.int or types.long
end

---The type in which numbers of two types meet.
function types.common(a, b)
  if a.lanes ~= b.lanes and a.lanes > 1 and b.lanes > 1 then
    check.fail("type", "%s and %s differ in their number of lanes", a, b)
  end
  return types.with_lanes(common_scalar(types.with_lanes(a, 1), types.with_lanes(b, 1)), math.max(a.lanes, b.lanes))
end

---Whether a value of type `from` may be stored as `to` without a cast.
function types.assignable(from, to)
  if from == to then return true end
  if not (types.is_number(from) and types.is_number(to)) then return false end
  if from.lanes ~= to.lanes and from.lanes > 1 then return false end
  if to.class == "real" then return from.class == "integer" or from.weak or from.bits <= to.bits end
  return from.class == "integer" and (from.bits < 64 or from.weak or to.bits == 64)
end

local HALVES = { lo = true, hi = true, even = true, odd = true }

-- The number of lanes that a swizzle selects, and whether it names one twice.
local function swizzle(type, name)
  if type.lanes == 3 and (name == "hi" or name == "odd") then return nil end -- Their last lane is undefined.
  if HALVES[name] then return (type.lanes + 1) // 2, false end
  local digits = name:match("^s(%x+)$")
  local alphabet = (digits and "0123456789abcdef" or type.lanes <= 4 and "xyzw" or ""):sub(1, type.lanes)
  local letters = digits and digits:lower() or name
  for letter in letters:gmatch(".") do
    if not alphabet:find(letter, 1, true) then return nil end
  end
  if #letters == 0 or not pcall(types.with_lanes, type, #letters) then return nil end
  return #letters, letters:find("(.).*%1") ~= nil
end

---A struct's member or a vector's lanes, as `{ name, type, count?, repeats? }`.
---@return table
function types.member(type, name)
  for _, field in ipairs(type.fields or {}) do
    if field.name == name then return field end
  end
  if type.lanes > 1 and types.is_number(type) then
    local lanes, repeats = swizzle(type, name)
    if lanes then return { name = name, type = types.with_lanes(type, lanes), repeats = repeats } end
  end
  return check.fail("lookup", "%s has no member called '%s'", type, name) --[[@as table]]
end

return types
