-- usage: annotations.lua FILE...
-- Reads the LuaCATS comments of those files, and writes them as the module clsh.annotations, whose
-- shape lua/clsh/api.lua declares.
local result = { types = {}, modules = {}, functions = {} }

local NESTING = { ["("] = 1, ["{"] = 1, ["["] = 1, ["<"] = 1, [")"] = -1, ["}"] = -1, ["]"] = -1, [">"] = -1 }

---Splits text into the type that it starts with, which may have spaces in it, and the rest.
---@param text string
---@return string, string
local function split_type(text)
  local masked = text:gsub('"[^"]*"', function(literal) return ("x"):rep(#literal) end)
  local depth = 0
  for position = 1, #masked do
    local char = masked:sub(position, position)
    depth = depth + (NESTING[char] or 0)
    local continues = masked:find("^[|:,]", position - 1) or masked:find("^ |", position)
    if char == " " and depth == 0 and not continues then
      return text:sub(1, position - 1), (text:sub(position + 1):gsub("^# *", ""))
    end
  end
  return text, ""
end

---@param text string "NAME TYPE description"
---@return table
local function named_item(text)
  local name, rest = text:match("^(%b[])%s*(.*)")
  if not name then name, rest = text:match("^(%S+)%s*(.*)") end
  local type, doc = split_type(rest)
  return { name = name:gsub("%?$", ""), optional = name:find("%?$") and true, type = type, doc = doc }
end

---The entry of a class or an alias, which several files may add to.
---@param name string
---@param doc string
---@return table
local function declare(name, doc)
  local declared = result.types[name] or { name = name, doc = "", parents = {}, members = {} }
  result.types[name] = declared
  if declared.doc == "" then declared.doc = doc end
  return declared
end

-- Each reads one tag into a block, and returns the item that the following lines continue.
local tags = {}

function tags.class(block, text)
  local name, parents = text:gsub("^%(%a+%)%s*", ""):match("^([%w_.]+)%s*:?(.*)")
  block.class = declare(name, block.doc)
  for parent in parents:gmatch("[%w_]+%.[%w_.]+") do table.insert(block.class.parents, parent) end
  return block.class
end

function tags.alias(block, text)
  local name, type = text:match("^(%S+)%s*(.*)")
  block.alias = declare(name, block.doc)
  block.alias.type = split_type(type)
end

function tags.enum(block, text)
  block.enum, block.type = declare(text, block.doc), text
end

function tags.field(block, text)
  if text:match("^private ") or text:match("^package ") then return {} end
  local field = named_item(text)
  table.insert(block.class.members, field)
  return field
end

function tags.param(block, text)
  local param = named_item(text)
  table.insert(block.params, param)
  return param
end

tags["return"] = function(block, text)
  local type, rest = split_type(text)
  local name, doc = rest:match("^([%l_.][%w_.]*)%s*(.*)")
  table.insert(block.returns, { name = name, type = type, doc = doc or rest })
  return block.returns[#block.returns]
end

function tags.overload(block, text)
  table.insert(block.overloads, text)
  if block.class then block.class.overloads = block.overloads end
end

function tags.type(block, text) block.type = split_type(text) end
function tags.private(block) block.private = true end
tags.package = tags.private

---@param lines string[] A run of comments, without their dashes.
---@return table
local function read_block(lines)
  local block = { doc = "", params = {}, returns = {}, overloads = {} }
  local item = block
  for _, line in ipairs(lines) do
    local tag, text = line:match("^@(%a+)%s*(.*)")
    if tag then
      item = tags[tag] and tags[tag](block, text) or block
    elseif block.alias and line:match("^|") then
      local choice, doc = split_type(line:match("^|%s*(.*)"))
      block.alias.type = block.alias.type == "" and choice or block.alias.type .. " | " .. choice
      if doc ~= "" then table.insert(block.alias.members, { name = choice, doc = doc }) end
    else
      item.doc = item.doc == "" and line or item.doc .. "\n" .. line
    end
  end
  return block
end

---The entry for the function or value that a line of code defines.
---@param block table
---@param code string
---@return table
local function read_member(block, code)
  local member = { doc = block.doc, type = block.type }
  for name, value in (block.enum and code or ""):gmatch('([%w_]+) = ("[^"]*")') do
    table.insert(block.enum.members, { name = name, type = value, doc = "" })
  end
  local names = code:match("function[%w_.: ]*%((.-)%)")
  if not names and #block.params + #block.returns == 0 then return member end
  member.params, member.returns, member.overloads = block.params, block.returns, block.overloads
  member.is_method = code:match("^function [%w_.]+:") and true
  if #block.params == 0 then
    for name in (names or ""):gmatch("[^, ]+") do table.insert(member.params, { name = name, doc = "" }) end
  end
  return member
end

---@param path string
local function read_file(path)
  local relative = path:match("^lua/(.*)")
  local module = relative and relative:gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  local classes, comments, number, constructor = {}, {}, 0, nil
  for code in io.lines(path) do
    number = number + 1
    local comment = code:match("^%s*%-%-%-(.*)")
    if comment then
      comments[#comments + 1] = comment
    else
      local block = read_block(comments)
      local variable = code:match("^local ([%w_]+)")
      local owner, name = code:gsub("^function ", ""):match("^([%w_]+)[.:]([%w_]+)%s*[=(]")
      local class = classes[owner]
      if constructor and #comments > 0 then class, name = constructor, code:match("^  ([%w_]+) =") end
      if block.class and variable then
        classes[variable], constructor = block.class, code:match("{$") and block.class
      elseif (#comments > 0 or code:match("^function ")) and not block.private then
        local member = read_member(block, code)
        member.name = name
        if class and name and not name:match("^_") then table.insert(class.members, member) end
        if relative and member.params then result.functions[relative .. ":" .. number] = member end
      end
      if code:match("^}") then constructor = nil end
      local returned = classes[code:match("^return ([%w_]+)$") or code:match("^return setmetatable%(([%w_]+)")]
      if module and returned then result.modules[module] = returned.name end
      comments = {}
    end
  end
  read_block(comments)
end

---@param value any
---@return string
local function serialize(value)
  if type(value) ~= "table" then return ("%q"):format(value) end
  local items, keys = {}, {}
  for index, item in ipairs(value) do items[index] = serialize(item) end
  for key in pairs(value) do keys[#keys + 1] = type(key) == "string" and key or nil end
  table.sort(keys)
  for _, key in ipairs(keys) do items[#items + 1] = ("[%q]=%s"):format(key, serialize(value[key])) end
  return "{" .. table.concat(items, ",") .. "}"
end

for _, path in ipairs(arg) do read_file(path) end
print("return " .. serialize(result))
