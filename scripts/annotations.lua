-- usage: annotations.lua FILE...
-- Reads the LuaCATS comments of those files, and writes them as the module clsh.annotations, whose
-- shape lua/clsh/api.lua declares.
local result = { types = {}, modules = {}, functions = {} }

-- How each bracket changes the depth of nesting in a type.
local NESTING = { ["("] = 1, ["{"] = 1, ["["] = 1, ["<"] = 1, [")"] = -1, ["}"] = -1, ["]"] = -1, [">"] = -1 }

---Splits text into the type that it starts with, which may have spaces in it, and the rest.
---@param text string
---@return string, string
local function split_type(text)
  -- Spaces and brackets inside string literals must not count.
  local masked = text:gsub('"[^"]*"', function(literal) return ("x"):rep(#literal) end)
  local depth = 0
  for position = 1, #masked do
    local char = masked:sub(position, position)
    depth = depth + (NESTING[char] or 0)
    -- A type goes on past a space that follows `|`, `:` or `,`, or that comes before `|`.
    local continues = masked:find("^[|:,]", position - 1) or masked:find("^ |", position)
    if char == " " and depth == 0 and not continues then
      return text:sub(1, position - 1), (text:sub(position + 1):gsub("^# *", ""))
    end
  end
  return text, ""
end

---Reads the text of a `@field` or a `@param`.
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

-- A function for each tag, which adds the tag's text to a block. It returns the item whose description the
-- following lines continue, or nil if they continue that of the block.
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
  -- An internal field is used by several files, so it cannot be `package`, but it is not for users either.
  if not field.doc:match("^Internal: ") then table.insert(block.class.members, field) end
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

---Reads the comments that stand above one line of code.
---@param lines string[] A run of comments, without their dashes.
---@return table
local function read_block(lines)
  local block = { doc = "", params = {}, returns = {}, overloads = {} }
  local item = block
  for _, line in ipairs(lines) do
    local tag, text = line:match("^@(%a+)%s*(.*)")
    if tag then
      local read_tag = tags[tag]
      item = read_tag and read_tag(block, text) or block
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
  if block.enum then
    for name, value in code:gmatch('([%w_]+) = ("[^"]*")') do
      table.insert(block.enum.members, { name = name, type = value, doc = "" })
    end
  end

  local names = code:match("function[%w_.: ]*%((.-)%)")
  local is_function = names or block.params[1] or block.returns[1]
  if not is_function then return member end

  member.params, member.returns, member.overloads = block.params, block.returns, block.overloads
  member.is_method = code:match("^function [%w_.]+:") and true
  if #block.params == 0 then
    for name in (names or ""):gmatch("[^, ]+") do table.insert(member.params, { name = name, doc = "" }) end
  end
  return member
end

---What is known while one file is read.
---@class annotations.File
---@field relative? string The path below lua/. A file in bindings/meta/ has none.
---@field classes table<string, table> The class that each local variable was declared with.
---@field constructor? table The class whose table constructor is open.

---Adds the function or value that a line defines to its class, and a function to `result.functions`.
---@param file annotations.File
---@param block table
---@param code string
---@param number integer Of the line.
---@param has_comments boolean
local function add_member(file, block, code, number, has_comments)
  local class, name
  if file.constructor and has_comments then
    class, name = file.constructor, code:match("^  ([%w_]+) =")
  else
    local owner
    owner, name = code:gsub("^function ", ""):match("^([%w_]+)[.:]([%w_]+)%s*[=(]")
    class = file.classes[owner]
  end

  local member = read_member(block, code)
  member.name = name
  if class and name and not name:match("^_") then table.insert(class.members, member) end
  if file.relative and member.params then result.functions[file.relative .. ":" .. number] = member end
end

---Notes the class of a module, if this line returns a variable that has one.
---@param file annotations.File
---@param code string
local function read_return(file, code)
  local variable = code:match("^return ([%w_]+)$") or code:match("^return setmetatable%(([%w_]+)")
  local class = file.classes[variable]
  if not class or not file.relative then return end

  local module = file.relative:gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  result.modules[module] = class.name
end

---Reads a line of code together with the comments above it.
---@param file annotations.File
---@param comments string[]
---@param code string
---@param number integer
local function read_code(file, comments, code, number)
  local block = read_block(comments)
  local variable = code:match("^local ([%w_]+)")
  if block.class and variable then
    file.classes[variable] = block.class
    file.constructor = code:match("{$") and block.class
  elseif (#comments > 0 or code:match("^function ")) and not block.private then
    add_member(file, block, code, number, #comments > 0)
  end

  if code:match("^}") then file.constructor = nil end
  read_return(file, code)
end

---@param path string
local function read_file(path)
  local file = { relative = path:match("^lua/(.*)"), classes = {} }
  local comments, number = {}, 0
  for line in io.lines(path) do
    number = number + 1
    local comment = line:match("^%s*%-%-%-(.*)")
    if comment then
      table.insert(comments, comment)
    else
      read_code(file, comments, line, number)
      comments = {}
    end
  end

  -- A file may end with the declaration of a class.
  read_block(comments)
end

---A value as Lua source. Keys are sorted, so that every build gives the same text.
---@param value any
---@return string
local function serialize(value)
  if type(value) ~= "table" then return ("%q"):format(value) end
  local items, keys = {}, {}
  for index, item in ipairs(value) do items[index] = serialize(item) end
  for key in pairs(value) do
    if type(key) == "string" then table.insert(keys, key) end
  end
  table.sort(keys)
  for _, key in ipairs(keys) do items[#items + 1] = ("[%q]=%s"):format(key, serialize(value[key])) end
  return "{" .. table.concat(items, ",") .. "}"
end

for _, path in ipairs(arg) do read_file(path) end
print("return " .. serialize(result))
