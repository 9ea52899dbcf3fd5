-- Raising errors and checking arguments, for the modules that are written in Lua.
local core = require "opencl.core"

local check = {}

---Raises an error at the user's line.
---@param kind opencl.ErrorKind
---@param format string As for string.format.
---@param ... any
function check.fail(kind, format, ...)
  error(core.make_error { kind = kind, message = format:format(...) })
end

---Call this on an error that `pcall` has caught, before handling it, so that Ctrl-C is never taken for a failure.
---An interruption is raised again, as an error of kind "interrupted". For any other error this returns.
---@param err any
function check.raise_if_interrupted(err)
  if core.is_error(err) and err.kind == "interrupted" then error(err, 0) end

  -- The stock lua5.4 interpreter raises a string on Ctrl-C, with or without a position before it.
  if type(err) == "string" and (err == "interrupted!" or err:find(":%d+: interrupted!$")) then
    check.fail("interrupted", "interrupted")
  end
end

---The name of a value's class ("Buffer"), or else its Lua type.
---@param value any
---@return string
function check.class_of(value)
  local metatable = getmetatable(value)
  if type(metatable) == "string" then return metatable end
  if type(metatable) == "table" then return rawget(metatable, "__name") or type(value) end
  return type(value)
end

-- For each `expected` of check.type, the set of the names in it.
local name_sets = setmetatable({}, {
  __index = function(sets, expected)
    local names = {}
    for name in expected:gmatch("[^|?]+") do names[name] = true end
    sets[expected] = names
    return names
  end,
})

---Raises unless `value` is one of `expected`: Lua types, "integer" or class names, with `|` between
---and a final `?` where nil is allowed. Returns the value; a whole float that passes as "integer" is converted.
---@generic T
---@param value T
---@param expected string
---@param what string How the message names the value.
---@return T
function check.type(value, expected, what)
  if value == nil and expected:sub(-1) == "?" then return value end

  local names = name_sets[expected]
  if names[type(value)] or names.any then return value end
  local class = check.class_of(value)
  if names[class] then return value end
  if names.integer and type(value) == "number" and math.tointeger(value) then return math.tointeger(value) end

  local wanted = expected:gsub("%?$", ""):gsub("|", " or ")
  check.fail("type", "%s must be of type %s, not %s", what, wanted, class)
  return value
end

---A table's keys, sorted, as text.
---@param map table
---@return string[]
function check.keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = tostring(key) end
  table.sort(keys)
  return keys
end

---Checks an options table, which may be nil, and returns a copy. Unknown keys are refused.
---@param options table?
---@param types table<string, string> For each key, what `check.type` should expect.
---@return table
function check.options(options, types)
  local copy = {}
  for key, value in pairs(check.type(options, "table?", "the options") or {}) do
    if not types[key] then
      check.fail("value", "unknown option '%s'; these are known: %s", tostring(key),
        table.concat(check.keys(types), ", "))
    end
    copy[key] = check.type(value, types[key], key)
  end
  return copy
end

return check
