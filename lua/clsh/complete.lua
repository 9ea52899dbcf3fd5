-- What Tab does. It indexes values, and never calls what the user has typed.
local check = require "opencl.check"
local core = require "opencl.core"
local globals = require "clsh.globals"
local session = require "clsh.session"
local style = require "clsh.style"
local watch = require "clsh.watch"

local KEYWORDS = "and break do else elseif end false for function goto if in local nil not or repeat return then " ..
  "true until while"
local MAX_LISTED = 200

---@alias clsh.Names table<string, boolean> For each name, whether it is a method.

---@param names clsh.Names
---@param value any
local function add_keys(names, value)
  for _ = 1, 10 do -- a chain of __index may be a loop
    for key, item in next, type(value) == "table" and value or {} do
      if type(key) == "string" and key:match("^[%a_][%w_]*$") then names[key] = type(item) == "function" end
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
  add_keys(names, value)
  for name, member in pairs(core.classes[class] or {}) do names[name] = type(member) == "function" or nil end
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
  local reversed, length = text:reverse(), 0
  repeat
    local step = reversed:match("^%][%w_'\"]+%[", length + 1) or reversed:match("^[%w_]+%.?", length + 1) or ""
    length = length + #step
  until not step:match("[.[]$") or reversed:sub(length, length + 1) == ".."
  local path = length > 0 and text:sub(-length):gsub("^%.", "") or "nil"
  local ok, value = pcall(load("return " .. path) or error)
  return ok and value or nil
end

---@param line string
---@return string? text What follows the quote of a string that is still open.
local function open_string(line)
  local quote, start
  for position, char in line:gsub("\\.", "  "):gmatch("()(['\"])") do
    if not quote then quote, start = char, position elseif char == quote then quote = nil end
  end
  return quote and line:sub(start + 1)
end

---@param path string
---@return string prefix
---@return string[] names
local function files(path)
  local folder, prefix = path:match("^(.-)([^/]*)$")
  local ok, names = pcall(core.list_folder, folder == "" and "." or folder)
  local found = {}
  for _, name in ipairs(ok and names or {}) do
    if name:sub(1, #prefix) == prefix and (prefix ~= "" or not name:match("^%.")) then
      local info = core.file_info(folder .. name)
      found[#found + 1] = name .. (info and info.kind == "folder" and "/" or "")
    end
  end
  return prefix, found
end

---@param line string
---@return string prefix
---@return string[] names
local function names_for(line)
  local prefix = line:reverse():match("^[%w_]*"):reverse()
  local head = line:sub(1, #line - #prefix)
  local separator = not head:match("%.%.$") and head:match("[.:]$")
  local found = {}
  for name, is_method in pairs(separator and members_of(value_before(head:sub(1, -2))) or global_names()) do
    local hidden = name:match("^__") and prefix == "" or separator == ":" and not is_method
    if name:sub(1, #prefix) == prefix and not hidden then found[#found + 1] = name end
  end
  return prefix, found
end

---@param line string The text before the cursor.
---@return string? insertion
---@return string? listing
return function(line)
  if not line:match("%S") then return "  " end
  local path = open_string(line)
  local prefix, found = (path and files or names_for)(path or line)
  if #found == 0 then return nil end
  table.sort(found)
  local common = found[1]
  while found[#found]:sub(1, #common) ~= common do common = common:sub(1, (utf8.offset(common, -1) or 1) - 1) end
  if #common > #prefix or #found == 1 then return common:sub(#prefix + 1) end
  local more = #found > MAX_LISTED and ("\nand %d more"):format(#found - MAX_LISTED) or ""
  return nil, style.columns(table.move(found, 1, math.min(#found, MAX_LISTED), 1, {})) .. more
end
