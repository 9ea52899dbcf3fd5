-- The types of expressions, and the rules for mixing them. Sizes and names come from the library's type
-- table. This adds the types that only expressions have: conditions, and weak types.
local check = require "opencl.check"
local core = require "opencl.core"
local names = require "opencl.ir.names"

local types = {}

---@class opencl.ir.Type
---@field name string As OpenCL C spells it.
---@field class "integer"|"real"|"boolean"|"struct"
---@field lanes integer The number of a vector's components, and 1 for any other type.
---@field scalar? string The name of a lane's type.
---@field bits? integer The width of a lane.
---@field unsigned? boolean
---@field weak? boolean True for a 64-bit type that the user never stated, and that may therefore be stored in a
---narrower one without a cast. `i / 2` is a weak double, which becomes a float beside one. `1 << k` is a weak long.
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

-- There is one object for each built-in type, so that == can compare types.
local known = { bool = new { name = "bool", class = "boolean" } }

local function builtin(name)
  local facts = core.find_type(name)
  if not facts then check.fail("lookup", "there is no type called '%s'", name) end
  ---@cast facts -nil
  local scalar = facts.scalar --[[@as string]]
  if scalar == "half" then
    check.fail("unsupported", "opencl.ir has no type %s, as OpenCL C 1.2 cannot compute with half; use float", name)
  end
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
  if type.class == "boolean" and type.lanes > 1 then return "bool" .. type.lanes end
  return type.name
end

function types.is_number(type)
  return type.class == "integer" or type.class == "real"
end

---The same type with another number of lanes: float4 and 2 give float2, and 1 gives float.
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

---The type in which arithmetic on a type is done: int for chars and shorts.
function types.promote(type)
  if type.class == "integer" and type.bits < types.int.bits then return types.with_lanes(types.int, type.lanes) end
  return type
end

---The type in which real functions take values of `type`.
function types.real(type)
  return type.class == "real" and type or types.with_lanes(types.weak_double, type.lanes)
end

---Whether an integer type holds a Lua integer.
function types.holds(type, value)
  if type.unsigned then return value >= 0 and value >> type.bits == 0 end
  if type.bits == 64 then return true end
  local limit = 1 << (type.bits - 1)
  return value >= -limit and value < limit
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

  -- A weak double gives way to any real type, and a weak long only to another type of 64 bits.
  if b.weak then a, b = b, a end
  if a.weak then
    if b.class == "real" or b.bits == 64 then return b end
    return a
  end

  if a.unsigned == b.unsigned then return a.bits >= b.bits and a or b end

  -- C would make both unsigned, and so find -1 greater than 1. A signed type that holds both is used instead.
  local signed, unsigned = a, b
  if a.unsigned then signed, unsigned = b, a end
  if signed.bits > unsigned.bits then return signed end
  if unsigned.bits == 64 then
    check.fail("type", "no type holds both %s and %s; convert one with ir.cast", a.name, b.name)
  end
  return unsigned.bits < types.int.bits and types.int or types.long
end

---The type to which numbers of two types are converted for an operation on both.
function types.common(a, b)
  if a.lanes ~= b.lanes and a.lanes > 1 and b.lanes > 1 then
    check.fail("type", "%s and %s differ in their number of lanes; use vectors of one length", a, b)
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

local HEX_LANES, NAMED_LANES = "0123456789abcdef", "xyzw"

-- The number of lanes that a swizzle such as `xy` or `s01` selects, and whether it names one twice.
-- Returns nil if the type has no such swizzle.
local function swizzle(type, name)
  if type.lanes == 3 and (name == "hi" or name == "odd") then return nil end -- Their last lane is undefined.
  if HALVES[name] then return (type.lanes + 1) // 2, false end

  local letters, alphabet = name, NAMED_LANES
  if name:find("^s%x+$") then
    letters, alphabet = name:sub(2):lower(), HEX_LANES
  elseif type.lanes > #NAMED_LANES then
    return nil
  end

  for letter in letters:gmatch(".") do
    local lane = alphabet:find(letter, 1, true)
    if not lane or lane > type.lanes then return nil end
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
