-- Macros and include folders as options for the compiler. `Program:build`, `clsh.open` and cldrive take them alike.
local check = require "opencl.check"
local core = require "opencl.core"

local build_options = {}

---Checks a text that is to become a C string.
---@param value any
---@param label string What messages call it.
---@return string
function build_options.text(value, label)
  if check.type(value, "string", label):find("\0", 1, true) then check.fail("value", "%s holds a NUL byte", label) end
  return value
end

---Checks one text or a list of them, and returns a new list.
---@param value any
---@param label string What messages call it.
---@return string[]
function build_options.texts(value, label)
  if type(check.type(value, "string|table", label)) == "string" then value = { value } end

  local list = {}
  for key, text in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 or key > #value then check.fail("type", "%s must be a list", label) end
    list[key] = build_options.text(text, "each of " .. label)
  end
  return list
end

---@param name any
---@param value any
---@return string
local function format_define(name, value)
  build_options.text(name, "the name of a define")
  check.type(value, "string|number|boolean", "the value of a define")
  if value == true then return name end
  if type(value) == "number" then value = core.format_number(value) end
  return name .. "=" .. value
end

---Turns `{ N = 4, FAST = true }` into the list `{ "FAST", "N=4" }`, which it takes too. False defines nothing.
---@param value any
---@param label string What messages call it.
---@return string[]
function build_options.defines(value, label)
  if type(value) ~= "table" then value = { build_options.text(value, label) } end

  -- The items of the list keep their order. The named ones follow, sorted, so that the result is repeatable.
  local list, named = table.move(value, 1, #value, 1, {}), {}
  for name, setting in pairs(value) do
    if not list[name] and setting then named[#named + 1] = format_define(name, setting) end
  end
  table.sort(named)
  table.move(named, 1, #named, #list + 1, list)

  for _, define in ipairs(build_options.texts(list, label)) do
    if not define:find("^[%a_]") then check.fail("value", "%s takes NAME or NAME=VALUE, not '%s'", label, define) end
  end
  return list
end

---The compiler's options for some macros and folders, followed by `options`.
---@param given { defines?: any, include_dirs?: any, options?: string }
---@return string
function build_options.join(given)
  local parts = {}
  for _, define in ipairs(build_options.defines(given.defines or {}, "defines")) do
    parts[#parts + 1] = core.quote_option("-D" .. define)
  end
  for _, folder in ipairs(build_options.texts(given.include_dirs or {}, "include_dirs")) do
    parts[#parts + 1] = "-I " .. core.quote_option(folder)
  end
  if given.options ~= "" then parts[#parts + 1] = given.options end
  return table.concat(parts, " ")
end

local BUILD_KEYS = { options = "any", devices = "any", headers = "any", defines = "any", include_dirs = "any",
  check_bounds = "any", check_races = "any", counts = "any", max_iterations = "any" }

---A program that cannot have the default checks must not run unchecked in silence.
---@param program opencl.Program
---@return opencl.Program
local function warn_if_unchecked(program)
  local reason = core.unchecked_reason(program)
  if reason then core.write("messages", ("warning: this program runs without checks: %s\n"):format(reason)) end
  return program
end

---Wraps the methods `build` and `compile`, so that they also take the options `defines` and `include_dirs`.
---@param Program table The class's methods.
---@param Context table Likewise.
function build_options.install(Program, Context)
  local link_program = Context.link_program
  function Context.link_program(...) return warn_if_unchecked(link_program(...)) end

  for _, name in ipairs { "build", "compile" } do
    local method = Program[name]
    Program[name] = function(self, given, ...)
      if type(given) ~= "table" then return warn_if_unchecked(method(self, given, ...)) end

      local copy = check.options(given, BUILD_KEYS)
      if copy.defines ~= nil or copy.include_dirs ~= nil then
        check.type(copy.options, "string?", "options")
        copy.options, copy.defines, copy.include_dirs = build_options.join(copy), nil, nil
      end
      return warn_if_unchecked(method(self, copy, ...))
    end
  end
end

return build_options
