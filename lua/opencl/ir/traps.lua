-- Catches the uses of a recorded value that reach no metamethod, such as `v == 0` or `t[v]`. Lua
-- would answer them once, while recording, and the kernel would hold that answer as a constant.
local assignments = require "opencl.ir.assignments"
local builtins = require "opencl.ir.builtins"
local check = require "opencl.check"
local core = require "opencl.core"
local dependencies = require "opencl.ir.dependencies"
local inspect = require "opencl.ir.inspect"
local values = require "opencl.ir.values"

local traps = {}

local handlers = { write = assignments.note_write, create = assignments.note_new_table }

-- The type of an expression or a variable. Arrays and plain Lua values have none.
local function type_of(value)
  local class = check.class_of(value)
  if class == "ir.Expression" or class == "ir.Variable" then return values.states[value].type end
end

function handlers.compare(a, b)
  if not values.is(a) then a, b = b, a end
  local datatype = type_of(a)
  if not datatype then return end

  if type(b) == "number" or type(b) == "boolean" and datatype.class == "boolean" then
    check.fail("type", "== and ~= cannot be recorded, as Lua makes their result a boolean; use ir.eq or ir.ne")
  elseif rawequal(a, b) and datatype.class == "real" then
    check.fail("type", "to Lua a recorded value always equals itself; use ir.isnan, ir.eq or ir.ne")
  end
end

local TESTED_CONDITION = "this test is never used in the kernel: Lua's if, while, and, or and not take a recorded "
  .. "condition for true; use ir.if_, ir.while_, ir.and_, ir.or_, ir.not_ or ir.select, or compare with nil to ask "
  .. "whether it was given"

-- Whether a test is of an optional parameter: one after the first, in a function that the user's own code has called.
-- This is called by the handler, which the hook calls from the function that has the test.
local function is_optional(parameter)
  local TESTER, CALLER = 3, 4 -- Levels of the stack
  if not parameter or parameter == 1 then return false end
  if core.debug.getinfo(TESTER, "t").istailcall then return true end

  local caller = core.debug.getinfo(CALLER, "f")
  return caller ~= nil and inspect.is_users(caller.func)
end

-- A test may only be asking whether there is a value, as in `total and total + x or x`. In that
-- case the value is used too, so the error waits for the end of the recording.
--
-- A number is true to Lua whatever it holds, so a test of one that passes is still right. A condition is not, so it
-- passes only in one of the idioms that core.trace knows.
function handlers.test(value, idiom, parameter)
  local datatype, state = type_of(value), values.states[value]
  if not datatype then return end

  if datatype.class == "boolean" then
    if not idiom then check.fail("value", "%s", TESTED_CONDITION) end
    values.require_use(state, TESTED_CONDITION)
  elseif state.class == values.Expression and not state.was_used and not is_optional(parameter) then
    values.require_use(state, "Lua's if, while, and, or and not take every recorded value for true, even 0; "
      .. "use ir.ne(x, 0) or ir.eq(x, 0), with ir.select or ir.if_")
  end
end

-- Whether a table is one to look numbers or booleans up in. It is not if it has recorded values as keys, as a
-- cache of expressions does, or if a function answers for it.
local function is_lookup_table(holder)
  for key in next, holder do
    if values.is(key) then return false end
    if type(key) == "number" or type(key) == "boolean" then return true end
  end

  local metatable = getmetatable(holder)
  local parent = type(metatable) == "table" and rawget(metatable, "__index")
  return type(parent) == "table" and not rawequal(parent, holder) and is_lookup_table(parent)
end

local function has_index_function(holder)
  local metatable = getmetatable(holder)
  return type(metatable) == "table" and type(rawget(metatable, "__index")) == "function"
end

function handlers.subscript(holder, key)
  if not type_of(key) then return end
  if type(holder) == "table" then
    if rawget(holder, key) ~= nil or has_index_function(holder) or not is_lookup_table(holder) then return end
  elseif check.class_of(holder) ~= "Array" and check.class_of(holder) ~= "Buffer" then
    return
  end
  check.fail("type", "a recorded value cannot be the subscript of a Lua %s; copy the elements to an "
    .. "ir.private_array, or choose with ir.select", check.class_of(holder))
end

function handlers.loop()
  check.fail("type", "a recorded value cannot be a bound of Lua's for; use ir.loop")
end

-- For each C function that is tracked, a list of what to do with its arguments.
local on_call = {}

local function track(f, action)
  on_call[f] = on_call[f] or {}
  table.insert(on_call[f], action)
end

local function refuse_recorded_arguments(f, name, advice)
  track(f, function(...)
    for i = 1, select("#", ...) do
      if values.is((select(i, ...))) then check.fail("type", "%s cannot take a recorded value; %s", name, advice) end
    end
  end)
end

-- What to use for the functions of `math` that `ir` has under another name, or not at all.
local MATH_ADVICE = { deg = "use ir.degrees", rad = "use ir.radians", modf = "use ir.trunc", ult = "use ir.lt",
  tointeger = "use ir.cast", atan = "use ir.atan or ir.atan2", random = "it would run once, while recording" }

for name, f in pairs(math) do
  if type(f) == "function" and (MATH_ADVICE[name] or builtins[name]) then
    refuse_recorded_arguments(f, "math." .. name, MATH_ADVICE[name] or ("use ir." .. name))
  end
end
refuse_recorded_arguments(tonumber, "tonumber", "use the value as it is, or ir.cast")

track(rawget, handlers.subscript)
track(rawequal, function(a, b)
  if type(a) == "number" or type(b) == "number" then handlers.compare(a, b) end
end)
track(assert, function(value)
  local datatype = type_of(value)
  if datatype and datatype.class == "boolean" then values.require_use(values.states[value], TESTED_CONDITION) end
end)

for _, f in ipairs(dependencies.TABLE_READERS) do
  track(f, f == table.unpack and dependencies.read_range or dependencies.read_all)
end
for _, f in ipairs(assignments.TABLE_WRITERS) do
  if f == table.move then
    track(f, function(source, _, _, _, destination) assignments.note_write(destination or source) end)
  else
    track(f, function(holder) assignments.note_write(holder) end)
  end
end

function handlers.call(f, ...)
  for _, action in ipairs(on_call[f]) do action(...) end
end

local handlers_with_reads = { read = dependencies.read, read_upvalue = dependencies.read_upvalue,
  length = dependencies.read_length }
for event, handler in pairs(handlers) do handlers_with_reads[event] = handler end

---Follows the user's code until the result is closed.
function traps.start()
  return core.trace(dependencies.are_wanted() and handlers_with_reads or handlers, values.states, on_call)
end

---Raises if `f` is one of Lua's functions that cannot take these arguments. A trace sees only the user's calls.
function traps.check_call(f, ...)
  if on_call[f] then handlers.call(f, ...) end
end

return traps
