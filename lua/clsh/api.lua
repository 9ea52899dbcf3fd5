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
---@field is_query? boolean It is a field that comes from the table of info queries.
---@field is_implied? boolean It has no documentation but that of its topic's `[string]` field.
---@field title? string Such as "cl.device" or "Kernel:set_arg".
---@field value? any What it is at run time.

local api = {}

---The public modules. The public classes are those that their annotations lead to.
api.MODULES = {
  "opencl", "opencl.clinfo", "opencl.ir", "opencl.ndarray", "opencl.writer",
  "cldrive", "cldrive.args", "cldrive.cgen", "cldrive.data", "cldrive.driver", "cldrive.env", "clsh",
}

-- What the prompt calls these modules.
local SHORT_NAMES = { opencl = "cl", ["opencl.ndarray"] = "nd" }

---Copies fields into a table, by default a new one, and returns that table.
---@param from table
---@param into? table
---@return any
local function copy(from, into)
  into = into or {}
  for key, value in pairs(from) do into[key] = value end
  return into
end

---The annotations' name for a class of core.classes.
---@param class string
---@return string
function api.type_name(class)
  local name = "opencl." .. class
  if annotations.types[name] then return name end
  return (name:gsub("(%u%w*)%.", "%1")) -- "Kernel.Arg" may be declared as KernelArg.
end

---@param query opencl.core.Query
---@return clsh.Member
local function query_member(query)
  local needs = {}
  if query.version then table.insert(needs, "OpenCL " .. query.version) end
  if query.extension then table.insert(needs, query.extension) end
  local origin = query.constant
  if needs[1] then origin = origin .. "; needs " .. table.concat(needs, " or ") end

  local doc = ("%s (%s)"):format(query.description, origin):gsub("^ ", "")
  local member = { name = query.name, doc = doc, type = query.type }
  if not query.method then return copy({ is_query = true }, member) end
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

---The documentation of each function of opencl.core.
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
  if type(value) == "string" or type(value) == "number" then return type(value) end
  return nil
end

---A module's members: first those that it declares, in order, and then any others that it has.
---@param topic clsh.Topic
---@return clsh.Member[]
local function module_members(topic)
  local members, seen = {}, {}
  local function add(declared)
    if seen[declared.name] then return end
    seen[declared.name] = true

    -- A function that the module takes from another file is documented where it is defined.
    local value = topic.module[declared.name]
    local is_documented_here = declared.params and declared.doc ~= ""
    local definition = not is_documented_here and api.definition(value)
    local member = copy(definition or declared)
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

---The module `clsh` uses this one, so it is not required from here. Whoever asks for the topics has loaded it.
---@param name string
---@return table
local function load_module(name)
  if name == "clsh" then return assert(package.loaded.clsh, "load the module clsh before using clsh.api") end
  return (require(name))
end

---@param name string
---@return clsh.Topic
local function module_topic(name)
  local module = load_module(name)
  local topic = copy(annotations.types[annotations.modules[name]] or { doc = "", parents = {}, members = {} })
  topic.name, topic.module = name, module
  topic.members, topic.parents = module_members(topic), {}

  local short_name = SHORT_NAMES[name] or name:gsub("^opencl%.", "")
  for _, member in ipairs(topic.members) do member.title = short_name .. "." .. member.name end
  return topic
end

---@param name string
---@param generated clsh.Member[] The members that come from a table, and not from annotations.
---@return clsh.Topic
local function type_topic(name, generated)
  local topic = copy(annotations.types[name])
  local declared, seen = topic.members, {}
  topic.members = {}
  for _, list in ipairs { declared, generated } do
    for _, original in ipairs(list) do
      local member = copy(original)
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

---Gives each undocumented member the type and the description of the topic's `[string]` field, if it has one.
---@param topic clsh.Topic
local function mark_implied(topic)
  local wildcard
  for _, member in ipairs(topic.members) do
    if member.name == "[string]" then wildcard = wildcard or member end
  end
  if not wildcard then return end

  for _, member in ipairs(topic.members) do
    if member.doc == "" and not member.type then
      member.is_implied, member.type, member.doc, member.params = true, wildcard.type, wildcard.doc, nil
    end
  end
end

---An ndarray's methods. They are documented as the functions of their module.
---@return clsh.Member[]
local function ndarray_methods()
  local members = {}
  for index, name in ipairs(check.keys(require "opencl.ndarray.class")) do
    members[index] = { name = name, doc = "", is_method = true }
  end
  return members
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

  -- The fields of cldrive's classes of options come from its table of options, as info fields do from the queries.
  local option_fields = require "cldrive.internal.option_fields"

  queries["opencl.NDArray"] = ndarray_methods()

  -- Adding a topic appends the names that it mentions, so this loop reaches every public class.
  api.mentions({ type = "opencl.Error" }, names)
  for _, name in ipairs(names) do
    if not topics[name] then add(type_topic(name, queries[name] or option_fields[name] or {})) end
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
  if class == "ndarray" then named = api.topics()["opencl.NDArray"] end
  if named or not class:match("%u") then return named end

  -- A class written in Lua may have a shorter prefix than its annotation, so compare the last parts.
  for _, topic in ipairs(api.topics()) do
    if topic.name:match("[^.]*$") == class:match("[^.:]*$") then return topic end
  end
end

---How a function is called: "cl.device(name?)".
---@param member clsh.Member
---@return string
function api.usage(member)
  if not member.params then return member.title or "" end

  local names = {}
  for index, param in ipairs(member.params) do
    local optional = param.optional or (param.type or ""):match("^[^(]*%?$")
    names[index] = param.name .. (optional and "?" or "")
  end
  return ("%s(%s)"):format(member.title, table.concat(names, ", "))
end

---Splits documentation into paragraphs, each on one line, and samples, which keep their lines.
---@param doc string
---@return { text: string, verbatim: boolean }[]
function api.paragraphs(doc)
  local parts, fenced = {}, false
  local current -- The part that the next line may continue.

  for line in (doc .. "\n"):gmatch("(.-)\n") do
    local verbatim = fenced or line:match("^    ") ~= nil
    local starts_list_item = not verbatim and line:match("^%s*[-*] ")
    local text = fenced and line or line:gsub("^  ? ? ?", "")

    if line:match("^%s*```") then
      fenced, current = not fenced, nil
    elseif not line:match("%S") and not fenced then
      current = nil
    elseif current and current.verbatim == verbatim and not starts_list_item then
      current.text = current.text .. (verbatim and "\n" or " ") .. text
    else
      current = { text = text, verbatim = verbatim }
      parts[#parts + 1] = current
    end
  end
  return parts
end

return api
