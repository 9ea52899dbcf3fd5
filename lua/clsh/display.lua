-- The text that the prompt prints for a value.
local check = require "opencl.check"
local objects = require "clsh.objects"
local style = require "clsh.style"

local display = {}

local MAX_ITEMS, MAX_FIELDS, MAX_DEPTH, MAX_STRING = 20, 100, 4, 200

local function quote(text)
  local shown = #text > MAX_STRING and text:sub(1, MAX_STRING):gsub("[\xC0-\xFF][\x80-\xBF]*$", "") or text
  local escaped = shown:gsub(utf8.len(shown) and '[%c"\\]' or '[%c"\\\128-\255]', function(char)
    return ({ ["\n"] = "\\n", ["\t"] = "\\t", ['"'] = '\\"', ["\\"] = "\\\\" })[char] or ("\\x%02X"):format(char:byte())
  end)
  return style.paint("string", '"' .. escaped .. '"') .. (shown ~= text and ("... (%d bytes)"):format(#text) or "")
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

---On one line where they fit; otherwise a line each or, for a plain list, filled lines.
---@param items string[]
---@param fill boolean
---@param indent string
---@return string
local function enclose(items, fill, indent)
  local line, room = "{ " .. table.concat(items, ", ") .. " }", style.width() - #indent - 4
  if style.length(line) <= room and not line:find("\n") then return items[1] and line or "{}" end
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
---@field budget integer How many more tables may be spelt out.

local inline

---@param value table
---@param parents clsh.Parents
---@return string
local function table_text(value, parents)
  for _, parent in ipairs(parents) do
    if rawequal(parent, value) then return style.paint("faint", "<cycle>") end
  end
  -- The budget keeps a table that many others share from being printed without end.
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
  return enclose(items, #keys == 0 and type(rawget(value, 1)) ~= "table", ("  "):rep(#parents))
end

---A value as a part of another.
---@param value any
---@param parents clsh.Parents
---@return string
function inline(value, parents)
  local kind, metatable = type(value), debug.getmetatable(value)
  if kind == "string" then return quote(value) end
  if kind == "number" or kind == "boolean" then return style.paint("number", tostring(value)) end
  if kind == "table" and not (metatable and rawget(metatable, "__tostring")) then return table_text(value, parents) end
  if kind == "function" and parents[1] then return style.paint("faint", "function") end
  return check.class_of(value) == "Array" and objects.describe(value) or tostring(value)
end

---@param value any
---@return string
function display.value(value)
  if type(value) == "string" and utf8.len(value) and not value:find("[\0-\8\11-\31]") then
    return (value:gsub("\n$", ""))
  end
  return objects.describe(value) or inline(value, { budget = 200 })
end

return display
