-- The public interface with its documentation, for help() and the reference. What exists comes from
-- the running modules, and what is said of it from their annotations and the table of info queries.
local annotations = require "clsh.annotations" --[[@as clsh.Annotations]]
local check = require "opencl.check"
local core = require "opencl.core"

---What scripts/annotations.lua writes.
---@class clsh.Annotations
---@field types table<string, clsh.Topic>
---@field modules table<string, string> The class of each module.
---@field functions table<string, clsh.Member> By the "file:line" of the definition.

---A module, a class or an alias.
---@class clsh.Topic
---@field name string
---@field doc string
---@field parents string[]
---@field members clsh.Member[]
---@field type? string What an alias stands for.
---@field overloads? string[] How a value of the class is called.
---@field module? table
---@field methods? table A class's table at run time, such as `cl.Kernel`.

---A function, a field, a parameter or a result.
---@class clsh.Member
---@field name string
---@field doc string
---@field type? string
---@field optional? boolean
---@field params? clsh.Member[] Only a function has these.
---@field returns? clsh.Member[]
---@field overloads? string[]
---@field is_method? boolean
---@field is_query? boolean
---@field is_implied? boolean It has no documentation but that of its topic's `[string]` field.
---@field title? string Such as "cl.device" or "Kernel:set_arg".
---@field value? any What it is at run time.

local api = {}

---The public modules. The public classes are those that their annotations lead to.
api.MODULES = {
  "opencl", "opencl.clinfo", "opencl.ir", "opencl.writer",
  "cldrive", "cldrive.args", "cldrive.cgen", "cldrive.data", "cldrive.driver", "cldrive.env", "clsh",
}

---@param from table
---@param into? table
---@return any
local function merge(from, into)
  into = into or {}
  for key, value in pairs(from) do into[key] = value end
  return into
end

---The annotations' name for a class of core.classes.
---@param class string
---@return string
function api.type_name(class)
  local name = "opencl." .. class
  return annotations.types[name] and name or name:gsub("(%u%w*)%.", "%1")
end

---@param query opencl.core.Query
---@return clsh.Member
local function query_member(query)
  local needs = { query.version and "OpenCL " .. query.version or nil }
  needs[#needs + 1] = query.extension
  local origin = ("(%s%s)"):format(query.constant, needs[1] and "; needs " .. table.concat(needs, " or ") or "")
  local member = { name = query.name, doc = (query.description .. " " .. origin):gsub("^ ", ""), type = query.type }
  if not query.method then return merge({ is_query = true }, member) end
  return {
    name = member.name,
    doc = member.doc,
    is_method = true,
    params = { { name = "device", optional = true, type = "opencl.Device", doc = "" } },
    returns = { { type = query.type, doc = "" } },
  }
end

---The members that the table of info queries gives to each class.
---@return table<string, clsh.Member[]>
function api.queries()
  local classes = {}
  for _, query in ipairs(core.queries()) do
    local name = api.type_name(query.class)
    classes[name] = classes[name] or {}
    table.insert(classes[name], query_member(query))
  end
  return classes
end

---@return table<function, clsh.Member>
local function c_functions()
  local found = {}
  for _, member in ipairs(annotations.types["opencl.core"].members) do
    if type(core[member.name]) == "function" then found[core[member.name]] = member end
  end
  return found
end

---What is written above a function's definition.
---@param value any
---@return clsh.Member?
function api.definition(value)
  if type(value) ~= "function" then return nil end
  local info = debug.getinfo(value, "S")
  local file = info.source:match("^@%[clobj%]/(.*)")
  return file and annotations.functions[file .. ":" .. info.linedefined] or c_functions()[value]
end

---The type of a member that declares none: a module's class, or that of a plain value.
---@param value any
---@return string?
local function inferred_type(value)
  for module, class in pairs(annotations.modules) do
    if value ~= nil and rawequal(package.loaded[module], value) then return class end
  end
  return (type(value) == "string" or type(value) == "number") and type(value) or nil
end

---A module's members: first those that it declares, in order, and then any others that it has.
---@param topic clsh.Topic
---@return clsh.Member[]
local function module_members(topic)
  local members, seen = {}, {}
  local function add(declared)
    if seen[declared.name] then return end
    seen[declared.name] = true
    local value = topic.module[declared.name]
    local member = merge(not (declared.params and declared.doc ~= "") and api.definition(value) or declared)
    member.name, member.value, member.is_method = declared.name, value, nil
    if member.doc == "" then member.doc = declared.doc end
    member.type = member.type or inferred_type(value)
    members[#members + 1] = member
  end
  for _, declared in ipairs(topic.members) do add(declared) end
  for _, parent in ipairs(topic.parents) do
    for _, declared in ipairs(annotations.types[parent].members) do
      if topic.module[declared.name] ~= nil then add(declared) end
    end
  end
  for _, name in ipairs(check.keys(topic.module)) do
    if not name:match("^_") then add { name = name, doc = "" } end
  end
  return members
end

---@param name string
---@return clsh.Topic
local function module_topic(name)
  local module = require(name)
  local topic = merge(annotations.types[annotations.modules[name]] or { doc = "", parents = {}, members = {} })
  topic.name, topic.module = name, module
  topic.members, topic.parents = module_members(topic), {}
  for _, member in ipairs(topic.members) do
    member.title = (name == "opencl" and "cl" or name:gsub("^opencl%.", "")) .. "." .. member.name
  end
  return topic
end

---@param name string
---@param queries clsh.Member[]
---@return clsh.Topic
local function type_topic(name, queries)
  local topic = merge(annotations.types[name])
  local declared, seen = topic.members, {}
  topic.members = {}
  for _, list in ipairs { declared, queries } do
    for _, original in ipairs(list) do
      local member = merge(original)
      member.title = name:gsub("^%l[%l_.]*%.", "") .. (member.is_method and ":" or ".") .. member.name
      if not seen[member.name] then table.insert(topic.members, member) end
      seen[member.name] = true
    end
  end
  return topic
end

---The names of the classes and aliases that a topic's or a member's types mention.
---@param item table
---@param names? string[]
---@return string[]
function api.mentions(item, names)
  names = names or {}
  local text = ("%s %s %s"):format(item.type, table.concat(item.parents or {}, " "),
    table.concat(item.overloads or {}, " "))
  for name in text:gmatch("%a[%w_.]*") do
    if annotations.types[name] and not names[name] then names[#names + 1], names[name] = name, name end
  end
  for _, key in ipairs { "members", "params", "returns" } do
    for _, part in ipairs(item[key] or {}) do api.mentions(part, names) end
  end
  return names
end

---@param topics table<integer|string, clsh.Topic>
---@param topic clsh.Topic
---@return clsh.Member[]
local function members_in(topics, topic)
  local members, seen = {}, {}
  local function add(from)
    for _, member in ipairs(from.members) do
      if not seen[member.name] then members[#members + 1], seen[member.name] = member, true end
    end
    for _, parent in ipairs(from.parents) do add(topics[parent]) end
  end
  add(topic)
  return members
end

---@param topic clsh.Topic
local function mark_implied(topic)
  for _, wildcard in ipairs(topic.members) do
    for _, member in ipairs(wildcard.name == "[string]" and topic.members or {}) do
      if member.doc == "" and not member.type then
        member.is_implied, member.type, member.doc, member.params = true, wildcard.type, wildcard.doc, nil
      end
    end
  end
end

---@return clsh.Topic[]
local function collect_topics()
  local topics, names, queries = {}, {}, api.queries()
  local function add(topic)
    topics[#topics + 1], topics[topic.name] = topic, topic
    mark_implied(topic)
    api.mentions(topic, names)
  end
  for _, module in ipairs(api.MODULES) do
    add(module_topic(module))
    topics[annotations.modules[module] or module] = topics[module]
  end
  api.mentions({ type = "opencl.Error" }, names)
  for _, name in ipairs(names) do
    if not topics[name] then add(type_topic(name, queries[name] or {})) end
  end
  for class, methods in pairs(core.classes) do
    local topic = topics[api.type_name(class)]
    if topic then
      topic.methods = methods
      for _, member in ipairs(members_in(topics, topic)) do member.value = methods[member.name] or member.value end
    end
  end
  return topics
end

local topics

---Every public module, class and alias: a list that can be indexed by name too.
---@return table<integer|string, clsh.Topic>
function api.topics()
  topics = topics or collect_topics()
  return topics
end

---A topic's members, followed by those that it inherits.
---@param topic clsh.Topic
---@return clsh.Member[]
function api.members(topic)
  return members_in(api.topics(), topic)
end

---The topic that describes a value: its module, or its class.
---@param value any
---@return clsh.Topic?
function api.topic_of(value)
  local class = check.class_of(value)
  for _, topic in ipairs(api.topics()) do
    if type(value) == "table" and rawequal(topic.module or topic.methods, value) then return topic end
  end
  local named = api.topics()[class] or api.topics()[api.type_name(class:gsub("^OpenCL::", ""))]
  if named or not class:match("%u") then return named end
  for _, topic in ipairs(api.topics()) do
    if topic.name:match("[^.]*$") == class:match("[^.:]*$") then return topic end
  end
end

---How a function is called: "cl.device(name?)".
---@param member clsh.Member
---@return string
function api.usage(member)
  local names = {}
  for index, param in ipairs(member.params or {}) do
    local optional = param.optional or (param.type or ""):match("^[^(]*%?$")
    names[index] = param.name .. (optional and "?" or "")
  end
  return member.params and ("%s(%s)"):format(member.title, table.concat(names, ", ")) or member.title or ""
end

---Splits documentation into paragraphs, each on one line, and samples, which keep their lines.
---@param doc string
---@return { text: string, verbatim: boolean }[]
function api.paragraphs(doc)
  local parts, open, fenced = {}, nil, false
  for line in (doc .. "\n"):gmatch("(.-)\n") do
    local verbatim = fenced or line:match("^    ") ~= nil
    if line:match("^%s*```") then
      fenced, open = not fenced, nil
    elseif not line:match("%S") and not fenced then
      open = nil
    elseif open and open.verbatim == verbatim and (verbatim or not line:match("^%s*[-*] ")) then
      open.text = open.text .. (verbatim and "\n" or " ") .. (fenced and line or line:gsub("^  ? ? ?", ""))
    else
      open = { text = fenced and line or line:gsub("^  ? ? ?", ""), verbatim = verbatim }
      parts[#parts + 1] = open
    end
  end
  return parts
end

return api
