-- Finds mistakes in a user's functions that recording alone would pass over. It needs the debug
-- library, which a host may leave out.
local check = require "opencl.check"
local values = require "opencl.ir.values"

local closures = {}

local MAX_SLOTS = 2000 -- Keeps a branch cheap beside large tables.
local OURS = debug and debug.getinfo(1, "S").source:match("^(.*/)ir/closures%.lua$")

local function is_users(f)
  local info = debug.getinfo(f, "S")
  return info.what ~= "C" and not (OURS and info.source:sub(1, #OURS) == OURS)
end

local function is_computed(value)
  return type(value) == "number" or type(value) == "boolean" or values.is(value)
end

local function read(holder, key)
  if type(holder) == "table" then return rawget(holder, key) end
  return (select(2, debug.getupvalue(holder, key)))
end

-- The variables that `body` can reach, nearest first: its upvalues, those of the functions in them,
-- and the fields of their tables. Globals are such fields.
local function reachable(body)
  local slots, holders, seen, budget = {}, { body }, { [body] = true }, MAX_SLOTS
  local function follow(value)
    if not seen[value] then seen[value], holders[#holders + 1] = true, value end
  end
  for _, holder in ipairs(holders) do
    if type(holder) == "table" then
      local left = MAX_SLOTS // 4
      for key, value in next, holder do
        left, budget = left - 1, budget - 1
        if left < 0 then break end
        if is_computed(value) and not values.has_ended(value) then
          slots[#slots + 1] = { holder = holder, key = key, name = key, value = value }
        elseif type(value) == "function" and is_users(value) then
          follow(value)
        end
      end
    else
      for key = 1, debug.getinfo(holder, "u").nups do
        local name, value = debug.getupvalue(holder, key)
        slots[#slots + 1], budget = { holder = holder, key = key, name = name, value = value }, budget - 1
        if type(value) == "function" and is_users(value) or type(value) == "table" and not values.is(value) then
          follow(value)
        end
      end
    end
    if budget < 0 then break end
  end
  return slots
end

---Calls a function that the kernel may run any number of times. Lua runs it once, so an assignment
---to an outer Lua variable would take effect exactly once, whatever the kernel does.
function closures.call_once(body, ...)
  check.type(body, "function", "the body")
  local slots = debug and reachable(body) or {}
  local result = body(...)
  for _, slot in ipairs(slots) do
    local old, new = slot.value, read(slot.holder, slot.key)
    -- A table or a function may be made on first need.
    if (is_computed(new) or type(old) ~= "nil") and not rawequal(old, new) and rawequal(old, old) then
      check.fail("value", "the Lua %s '%s' is assigned in a branch or a loop, which is recorded only once; "
        .. "use an ir.var", type(slot.holder) == "table" and "field or global" or "variable", tostring(slot.name))
    end
  end
  return result
end

---Raises where a parameter has one symbol's name and another's position.
function closures.check_parameters(body, symtab)
  local all, names = symtab:all(), {}
  for i, symbol in ipairs(all) do names[i] = symbol.name end
  for i = 1, debug and debug.getinfo(body, "u").nparams or 0 do
    local name = debug.getlocal(body, i)
    if symtab:lookup(name) and name ~= names[i] then
      check.fail("value", "the parameter '%s' would get %s; the function is called with (%s)", name,
        names[i] and "'" .. names[i] .. "'" or "nil", table.concat(names, ", "))
    end
  end
end

---Raises unless `f` has a parameter for each operand, and no more.
function closures.check_count(f, count, what)
  local info = debug and debug.getinfo(f, "u")
  if info and not info.isvararg and info.nparams ~= count then
    check.fail("value", "%s takes %d operand%s, but was given %d", what, info.nparams, info.nparams == 1 and "" or "s",
      count)
  end
end

return closures
