-- The text that the prompt prints for a value.
local check = require "opencl.check"
local objects = require "clsh.objects"
local style = require "clsh.style"

local display = {}

-- How much of a large value is shown.
local MAX_ITEMS, MAX_FIELDS, MAX_DEPTH, MAX_STRING = 20, 100, 4, 200
local MAX_TABLES = 200 -- Without this, tables that share their members could take exponential time.

local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ['"'] = '\\"', ["\\"] = "\\\\" }
local LAST_MULTIBYTE_CHARACTER = "[\xC0-\xFF][\x80-\xBF]*$"

local function escape(char)
  return ESCAPES[char] or ("\\x%02X"):format(char:byte())
end

local function quote(text)
  local shown, suffix = text, ""
  if #text > MAX_STRING then
    shown = text:sub(1, MAX_STRING):gsub(LAST_MULTIBYTE_CHARACTER, "") -- The cut may have split it.
    suffix = ("... (%d bytes)"):format(#text)
  end

  -- Bytes beyond ASCII are shown as they are only in valid UTF-8.
  local special = utf8.len(shown) and '[%c"\\]' or '[%c"\\\128-\255]'
  return style.paint("string", '"' .. shown:gsub(special, escape) .. '"') .. suffix
end

---The keys outside a table's list, in a stable order.
---@param value table
---@param length integer
---@return any[]
local function other_keys(value, length)
  local keys = {}
  for key in next, value do
    if math.type(key) ~= "integer" or key < 1 or key > length then keys[#keys + 1] = key end
  end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    if type(a) == "number" then return a < b end
    return tostring(a) < tostring(b)
  end)
  return keys
end

---Puts items in braces: on one line if they fit, and otherwise on a line each.
---@param items string[]
---@param fill boolean Whether to put as many items on each line as fit.
---@param indent string
---@return string
local function enclose(items, fill, indent)
  if #items == 0 then return "{}" end
  local line, room = "{ " .. table.concat(items, ", ") .. " }", style.width() - #indent - #"{  }"
  if style.length(line) <= room and not line:find("\n") then return line end

  local lines = {}
  for _, item in ipairs(items) do
    local longer = fill and lines[1] and lines[#lines] .. " " .. item .. ","
    if longer and style.length(longer) <= room then lines[#lines] = longer else lines[#lines + 1] = item .. "," end
  end
  return ("{\n%s  %s\n%s}"):format(indent, table.concat(lines, "\n  " .. indent), indent)
end

---The tables that a value is inside.
---@class clsh.Parents
---@field [integer] table
---@field budget integer How many more tables may be shown with their contents.

local inline

---@param value table
---@param parents clsh.Parents
---@return string
local function table_text(value, parents)
  for _, parent in ipairs(parents) do
    if rawequal(parent, value) then return style.paint("faint", "<cycle>") end
  end
  if next(value) ~= nil and (#parents >= MAX_DEPTH or parents.budget <= 0) then return "{...}" end
  parents.budget = parents.budget - 1
  table.insert(parents, value)

  local items, length = {}, 0
  while rawget(value, length + 1) ~= nil do length = length + 1 end
  for index = 1, math.min(length, MAX_ITEMS) do items[index] = inline(value[index], parents) end
  if length > MAX_ITEMS then items[#items + 1] = style.paint("faint", ("... %d more"):format(length - MAX_ITEMS)) end

  local keys = other_keys(value, length)
  for index = 1, math.min(#keys, MAX_FIELDS) do
    local key = keys[index]
    local name = type(key) == "string" and key:match("^[%a_][%w_]*$") or "[" .. inline(key, parents) .. "]"
    items[#items + 1] = name .. " = " .. inline(value[key], parents)
  end
  if #keys > MAX_FIELDS then items[#items + 1] = style.paint("faint", ("... %d more"):format(#keys - MAX_FIELDS)) end

  table.remove(parents)
  local is_flat_list = #keys == 0 and type(rawget(value, 1)) ~= "table"
  return enclose(items, is_flat_list, ("  "):rep(#parents))
end

---The short form of a value, which is used inside a table.
---@param value any
---@param parents clsh.Parents
---@return string
function inline(value, parents)
  local kind, metatable = type(value), debug.getmetatable(value)
  if kind == "string" then return quote(value) end
  if kind == "number" or kind == "boolean" then return style.paint("number", tostring(value)) end
  if kind == "table" and not (metatable and rawget(metatable, "__tostring")) then return table_text(value, parents) end
  if kind == "function" and parents[1] then return style.paint("faint", "function") end
  if check.class_of(value) == "Array" then return objects.describe(value) or tostring(value) end
  return tostring(value)
end

---@param value any
---@return string
function display.value(value)
  local is_printable_text = type(value) == "string" and utf8.len(value) and not value:find("[\0-\8\11-\31]")
  if is_printable_text then return (value:gsub("\n$", "")) end
  return objects.describe(value) or inline(value, { budget = MAX_TABLES })
end

return display
