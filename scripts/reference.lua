-- usage: clsh reference.lua manual|queries|options
-- Prints the API reference as Markdown. Or prints, as annotations for editors, the members that come from tables:
-- the info queries, or cldrive's options.
require "clsh"
local api = require "clsh.api"
local check = require "opencl.check"

-- The output, which is printed at the end.
local lines = {}
local function put(format, ...) lines[#lines + 1] = format:format(...) end

---Keeps prose from being read as HTML or as the end of a table's cell.
---@param text string
---@return string
local function escape(text)
  -- Code in backquotes stays as it is. An empty pair is added, so that the pattern also matches the last prose.
  local escaped = (text .. "``"):gsub("(.-)(%b``)", function(prose, code) return prose:gsub("[<*]", "\\%0") .. code end)
  return (escaped:sub(1, -3):gsub("|", "\\|"))
end

---The anchor of a topic's heading. Where a class differs from a module only in case, its heading is the second.
---@param topic clsh.Topic
---@return string
local function anchor_of(topic)
  local anchor = topic.name:lower():gsub("%.", "")
  local namesake = api.topics()[topic.name:lower()]
  if namesake and namesake ~= topic and namesake.module then return anchor .. "-1" end
  return anchor
end

---A type as Markdown, in which the name of each documented class is a link.
---@param type string?
---@return string
local function linked(type)
  local text = (type or ""):gsub("[<|%[]", "\\%0"):gsub("%a[%w_.]*", function(name)
    local topic = api.topics()[name]
    return topic and ("[%s](#%s)"):format(name, anchor_of(topic))
  end)
  return text
end

---@param doc string
local function put_doc(doc)
  for _, part in ipairs(api.paragraphs(doc)) do
    if part.verbatim then
      put("    %s\n", (part.text:gsub("\n", "\n    ")))
    else
      put("%s\n", (escape(part.text):gsub("\\|", "|")))
    end
  end
end

---@param title string
---@param items clsh.Member[]
local function put_table(title, items)
  if not items[1] then return end
  put("| %s | Type | Description |\n|---|---|---|", title)
  for _, item in ipairs(items) do
    local name = ""
    if item.name then name = ("`%s%s`"):format(item.name:gsub("|", "\\|"), item.optional and "?" or "") end
    put("| %s | %s | %s |", name, linked(item.type), escape((item.doc:gsub("%s+", " "))))
  end
  put("")
end

---@param prefix string What each line begins with.
---@param items clsh.Member[]
local function put_list(prefix, items)
  for _, item in ipairs(items) do
    local doc = item.doc ~= "" and " — " .. escape((item.doc:gsub("%s+", " "))) or ""
    local name = item.name and "`" .. item.name .. "` " or ""
    put("- %s%s%s%s", prefix, name, linked(item.type), doc)
  end
end

---@param member clsh.Member
local function put_function(member)
  put("### `%s`\n", api.usage(member))
  put_doc(member.doc)
  for _, overload in ipairs(member.overloads or {}) do put("Also `%s`.\n", (overload:gsub("^fun", member.title))) end
  put_list("", member.params)
  put_list("Returns ", member.returns)
  if member.params[1] or member.returns[1] then put("") end
end

---@param topic clsh.Topic
local function put_topic(topic)
  put("## %s\n", topic.name)
  put_doc(topic.doc)
  for _, overload in ipairs(topic.overloads or {}) do put("It is called as %s.\n", linked(overload)) end
  if topic.type then put("%s\n", linked(topic.type)) end
  if topic.parents[1] then put("It has all the members of %s.\n", linked(table.concat(topic.parents, ", "))) end

  local fields, implied = {}, {}
  for _, member in ipairs(topic.members) do
    if member.is_implied then
      implied[#implied + 1] = member.name
    elseif not member.params then
      fields[#fields + 1] = member
    end
  end
  put_table(topic.type and "Value" or "Field", fields)
  if implied[1] then put("`[string]` stands for `%s`.\n", table.concat(implied, "`, `")) end

  for _, member in ipairs(topic.members) do
    if member.params then put_function(member) end
  end
end

local function manual()
  put("# API reference\n")
  put("`make docs` writes this page from the annotations in `bindings/meta/` and `lua/` and from the tables of")
  put("info queries and of options. `help(x)` in [the shell](shell.md) prints the same text. `?` marks what may be")
  put("left out.\n")

  local modules, types = {}, {}
  for _, topic in ipairs(api.topics()) do table.insert(topic.module and modules or types, topic.name) end
  table.sort(types)
  put("Modules: %s.\n\nTypes: %s.\n", linked(table.concat(modules, ", ")), linked(table.concat(types, ", ")))

  for _, name in ipairs(modules) do put_topic(api.topics()[name]) end
  for _, name in ipairs(types) do put_topic(api.topics()[name]) end
end

local function queries()
  put("---@meta\n\n-- Generated from the table of info queries.")
  local classes = api.queries()
  for _, class in ipairs(check.keys(classes)) do
    put("\n---@class %s", class)
    for _, member in ipairs(classes[class]) do
      local type = member.type or ("fun(self: %s, device?: opencl.Device): %s"):format(class, member.returns[1].type)
      put("---@field %s %s # %s", member.name, type, member.doc)
    end
  end
end

local function options()
  put("---@meta\n\n-- Generated from the rows of cldrive's options.")
  local classes = require "cldrive.internal.option_fields"
  for _, class in ipairs(check.keys(classes)) do
    put("\n---@class %s", class)
    for _, field in ipairs(classes[class]) do put("---@field %s? %s # %s", field.name, field.type, field.doc) end
  end
end

local PARTS = { manual = manual, queries = queries, options = options }
local put_part = assert(PARTS[arg[1]], "usage: clsh reference.lua manual|queries|options")
put_part()
print((table.concat(lines, "\n"):gsub("\n$", "")))
