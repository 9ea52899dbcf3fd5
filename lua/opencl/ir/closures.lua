-- Finds mistakes in a user's functions that recording alone would pass over.
local check = require "opencl.check"
local debug = require("opencl.core").debug
local values = require "opencl.ir.values"

local closures = {}

local MAX_SLOTS, MAX_FIELDS = 2000, 500 -- These keep a branch cheap beside large tables.
local OURS = debug.getinfo(1, "S").source:match("^(.*/)ir/closures%.lua$")

local function is_users(f)
  local info = debug.getinfo(f, "S")
  return info.what ~= "C" and not (OURS and info.source:sub(1, #OURS) == OURS)
end

-- Lua's libraries and ours, whose fields no kernel assigns.
local LIBRARIES = { "coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8", "cldrive", "opencl",
  "opencl.ir" }

local function is_holder(value)
  if type(value) == "function" then return is_users(value) end
  return type(value) == "table" and not tostring(check.class_of(value)):find("^ir%.")
end

-- A copy of a function's upvalues or of a table's first fields, and their count.
local function slots_of(holder)
  local slots, count = {}, 0
  if type(holder) == "function" then
    count = debug.getinfo(holder, "u").nups
    for key = 1, count do slots[key] = select(2, debug.getupvalue(holder, key)) end
    return slots, count
  end
  for key, value in next, holder do
    slots[key], count = value, count + 1
    if count == MAX_FIELDS then break end
  end
  return slots, count
end

---Notes the variables that functions can reach, nearest first: their upvalues, the fields of the tables
---in those, and so on. Globals are such fields.
function closures.snapshot(...)
  local snapshot, holders, seen, budget = {}, { ... }, {}, MAX_SLOTS
  for _, name in ipairs(LIBRARIES) do seen[package.loaded[name] or LIBRARIES] = true end
  for _, holder in ipairs(holders) do
    local slots, count = slots_of(holder)
    snapshot[holder], budget = { slots = slots, whole = count < MAX_FIELDS }, budget - count
    if budget < 0 then break end
    for _, value in next, slots do
      if not seen[value] and is_holder(value) then seen[value], holders[#holders + 1] = true, value end
    end
  end
  return snapshot
end

---Lets a snapshot that is kept for long keep no buffer alive.
function closures.weaken(snapshot)
  for _, was in next, snapshot do setmetatable(was.slots, { __mode = "kv" }) end
  return setmetatable(snapshot, { __mode = "k" })
end

local function read(holder, key)
  if type(holder) == "table" then return rawget(holder, key) end
  return (select(2, debug.getupvalue(holder, key)))
end

---Finds a variable that has changed since the snapshot, and returns its function or table, and its key.
---@param matters? fun(old: any, new: any, in_table: boolean): boolean
function closures.find_change(snapshot, matters)
  for holder, was in next, snapshot do
    for _, keys in ipairs { was.slots, was.whole and slots_of(holder) or nil } do
      for key in next, keys do
        local old, new = was.slots[key], read(holder, key)
        local same = rawequal(old, new) or not rawequal(old, old) and not rawequal(new, new)
        if not same and (not matters or matters(old, new, type(holder) == "table")) then return holder, key end
      end
    end
  end
end

-- A table or a function may be made on first need. An expression in a new field raises where it is used.
local function is_assignment(old, new, in_table)
  if not in_table then return values.is_computed(new) or type(old) ~= "nil" end
  if type(old) == "nil" or values.has_ended(old) then return values.is_computed(new) and not values.is(new) end
  return true
end

---Calls a function that the kernel may run any number of times. Lua runs it once, so an assignment
---to an outer Lua variable would take effect exactly once, whatever the kernel does.
function closures.call_once(body, ...)
  local snapshot = closures.snapshot(check.type(body, "function", "the body"))
  local result = body(...)
  local holder, key = closures.find_change(snapshot, is_assignment)
  if holder then
    local in_table = type(holder) == "table"
    check.fail("value", "the Lua %s '%s' is assigned in a branch or a loop, which is recorded only once; use an ir.var",
      in_table and "field or global" or "variable", tostring(in_table and key or debug.getupvalue(holder, key)))
  end
  return result
end

---Raises where a parameter has one symbol's name and another's position.
function closures.check_parameters(body, symtab)
  local all, names = symtab:all(), {}
  for i, symbol in ipairs(all) do names[i] = symbol.name end
  for i = 1, debug.getinfo(body, "u").nparams do
    local name = debug.getlocal(body, i)
    if symtab:lookup(name) and name ~= names[i] then
      check.fail("value", "the parameter '%s' would get %s; the function is called with (%s)", name,
        names[i] and "'" .. names[i] .. "'" or "nil", table.concat(names, ", "))
    end
  end
end

---Raises unless `f` has a parameter for each operand, and no more.
function closures.check_count(f, count, what)
  local info = debug.getinfo(f, "u")
  if not info.isvararg and info.nparams ~= count then
    check.fail("value", "%s takes %d operand%s, but was given %d", what, info.nparams, info.nparams == 1 and "" or "s",
      count)
  end
end

return closures
