-- Looks into the functions and tables of the user, without running any of their code.
local debug = require("opencl.core").debug

local inspect = {}

-- The build gives the source names of all our modules the same beginning.
local OUR_PREFIX = debug.getinfo(1, "S").source:match("^(.*/)opencl/ir/inspect%.lua$")

---Whether a function is written in Lua, outside our modules. Those are the functions that a trace follows.
function inspect.is_users(f)
  local info = debug.getinfo(f, "S")
  return info.what ~= "C" and info.source:sub(1, #OUR_PREFIX) ~= OUR_PREFIX
end

---The value of a table's field, without metamethods, or of a function's upvalue with that number.
function inspect.read(holder, key)
  if type(holder) == "table" then return rawget(holder, key) end
  local _, value = debug.getupvalue(holder, key)
  return value
end

---A table of all the fields of a table, or of all the upvalues of a function by their numbers.
function inspect.copy(holder)
  local copy = {}
  if type(holder) == "table" then
    for key, value in next, holder do copy[key] = value end
  else
    for key = 1, debug.getinfo(holder, "u").nups do copy[key] = inspect.read(holder, key) end
  end
  return copy
end

local math_type = math.type

---Whether two values are the same to any program: 1 and 1.0 differ, as do 0.0 and -0.0, and NaN equals NaN.
function inspect.is_same(a, b)
  local kind = math_type(a)
  if not kind then return rawequal(a, b) end
  if kind ~= math_type(b) then return false end

  if a ~= b then return a ~= a and b ~= b end
  return a ~= 0 or 1 / a == 1 / b
end

return inspect
