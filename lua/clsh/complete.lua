-- Completes the name or the path before the cursor, when Tab is pressed. It never calls what the user has typed.
local check = require "opencl.check"
local core = require "opencl.core"
local globals = require "clsh.globals"
local session = require "clsh.session"
local style = require "clsh.style"
local watch = require "clsh.watch"

local KEYWORDS = "and break do else elseif end false for function goto if in local nil not or repeat return then " ..
  "true until while"
local MAX_LISTED = 200
local MAX_INDEX_CHAIN = 10 -- A chain of __index tables may be a circle.

---@alias clsh.Names table<string, boolean> For each name, whether it is a method.

---Adds the keys of a value, and those of the tables that it inherits from.
---@param names clsh.Names
---@param value any
local function add_keys(names, value)
  for _ = 1, MAX_INDEX_CHAIN do
    if type(value) == "table" then
      for key, item in next, value do
        if type(key) == "string" and key:match("^[%a_][%w_]*$") then names[key] = type(item) == "function" end
      end
    end

    local metatable = debug.getmetatable(value)
    value = metatable and rawget(metatable, "__index")
    if type(value) ~= "table" then return end
  end
end

---@param value any
---@return clsh.Names
local function members_of(value)
  value = watch.unwrap(value)
  local names, class = {}, check.class_of(value)
  if class ~= "ndarray" then add_keys(names, value) end -- An ndarray's own keys are private.
  for name, member in pairs(core.classes[class] or {}) do
    if type(member) == "function" then names[name] = true end -- The others are constants.
  end
  for name in pairs(core.fields[class] or {}) do names[name] = false end

  if rawequal(value, require "opencl") then
    for name in pairs(core.constants) do names[name] = false end
    for name in pairs(core.classes) do names[name:match("^%a+")] = false end
  end

  if class == "Program" then
    for _, name in ipairs(value.kernel_names) do names[name] = names[name] or false end
  elseif not core.classes[class] and debug.getmetatable(value) then
    -- Members that an __index function provides are known only from their documentation.
    local api = require "clsh.api"
    local topic = api.topic_of(value)
    for _, member in ipairs(topic and api.members(topic) or {}) do
      if member.name:match("^[%a_]") then names[member.name] = member.is_method or false end
    end
  end
  return names
end

---@return clsh.Names
local function global_names()
  local names = {}
  add_keys(names, session.scope)
  for _, name in ipairs(globals.lazy_names()) do names[name] = false end
  for word in KEYWORDS:gmatch("%a+") do names[word] = false end
  return names
end

---The value of the names and subscripts that text ends with, such as `kernel.args[1]`.
---@param text string
---@return any
local function value_before(text)
  -- Patterns match only forwards, so the text is reversed. Each step takes a `[key]` or a `.name` from its end.
  local reversed, length = text:reverse(), 0
  repeat
    local step = reversed:match("^%][%w_'\"]+%[", length + 1) or reversed:match("^[%w_]+%.?", length + 1) or ""
    length = length + #step
    local at_concatenation = reversed:sub(length, length + 1) == ".."
  until at_concatenation or not step:match("[.[]$")
  if length == 0 then return nil end

  local path = text:sub(-length):gsub("^%.", "")
  local evaluate = load("return " .. path)
  if not evaluate then return nil end
  local ok, value = pcall(evaluate)
  return ok and value or nil
end

---@param line string
---@return string? text What follows the quote of a string that is still open.
local function open_string(line)
  local quote, start
  for position, char in line:gsub("\\.", "  "):gmatch("()(['\"])") do
    if not quote then
      quote, start = char, position
    elseif char == quote then
      quote = nil
    end
  end
  return quote and line:sub(start + 1)
end

---@param path string
---@return string prefix
---@return string[] names
local function matching_files(path)
  local folder, prefix = path:match("^(.-)([^/]*)$")
  local ok, names = pcall(core.list_folder, folder == "" and "." or folder)
  if not ok then return prefix, {} end

  local found = {}
  for _, name in ipairs(names) do
    local is_hidden = prefix == "" and name:match("^%.")
    if name:sub(1, #prefix) == prefix and not is_hidden then
      local info = core.file_info(folder .. name)
      found[#found + 1] = name .. (info and info.kind == "folder" and "/" or "")
    end
  end
  return prefix, found
end

---@param line string
---@return string prefix
---@return string[] names
local function matching_names(line)
  local prefix = line:reverse():match("^[%w_]*"):reverse()
  local head = line:sub(1, #line - #prefix)
  local separator = not head:match("%.%.$") and head:match("[.:]$")
  local names
  if separator then names = members_of(value_before(head:sub(1, -2))) else names = global_names() end

  local found = {}
  for name, is_method in pairs(names) do
    local is_hidden = (prefix == "" and name:match("^__")) or (separator == ":" and not is_method)
    if name:sub(1, #prefix) == prefix and not is_hidden then found[#found + 1] = name end
  end
  return prefix, found
end

---The longest start that the names of a sorted list share, in whole characters.
---@param sorted string[]
---@return string
local function common_prefix(sorted)
  local common, last = sorted[1], sorted[#sorted]
  while last:sub(1, #common) ~= common do common = common:sub(1, (utf8.offset(common, -1) or 1) - 1) end
  return common
end

---@param line string The text before the cursor.
---@return string? insertion
---@return string? listing
return function(line)
  if not line:match("%S") then return "  " end

  local path = open_string(line)
  local prefix, found
  if path then prefix, found = matching_files(path) else prefix, found = matching_names(line) end
  if #found == 0 then return nil end

  table.sort(found)
  local common = common_prefix(found)
  if #common > #prefix or #found == 1 then return common:sub(#prefix + 1) end

  local more = #found > MAX_LISTED and ("\nand %d more"):format(#found - MAX_LISTED) or ""
  return nil, style.columns(table.move(found, 1, math.min(#found, MAX_LISTED), 1, {})) .. more
end
