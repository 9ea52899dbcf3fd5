-- The text of help(x).
local api = require "clsh.api"
local check = require "opencl.check"
local style = require "clsh.style"

local help = {}

local OVERVIEW = {
  { "cl, cldrive, nd", "the modules; nd has arrays on the device" },
  { "device, context, queue", "made on first use; assign one and the others follow" },
  { 'open "blur.cl"', "build a file, and again whenever it changes" },
  { "time(kernel, gsize, ...)", "the median and spread of a kernel's time" },
  { "time(function)", "a table of the kernels that a function launches, with their times" },
  { "explain(kernel, gsize, ...)", "what each line did, and what limits the kernel" },
  { "show(data, width?)", "a sparkline or, with a width, a heat map" },
  { "run { kernel, args = ... }", "cldrive.run, for a kernel that may crash" },
  { 'help(x), help "word"', "describe a module, class, object or function; or search" },
  { "_", "the last value" },
  { "Tab, Ctrl-R", "complete a name, search the history" },
  { "Ctrl-C, Ctrl-D", "interrupt, leave" },
}

---@param lines string[]
---@param doc string
---@param indent string
local function add_doc(lines, doc, indent)
  for _, part in ipairs(api.paragraphs(doc)) do
    if part.verbatim then
      lines[#lines + 1] = indent .. "  " .. part.text:gsub("\n", "\n  " .. indent)
    else
      lines[#lines + 1] = style.wrap(part.text, indent)
    end
  end
end

---@param item clsh.Member|clsh.Topic
---@return string
local function first_sentence(item)
  local text = (api.paragraphs(item.doc)[1] or { text = "" }).text
  return text:match("^(.-%.) %u") or text
end

---@param name string
---@param item clsh.Member
---@return string
local function name_and_type(name, item)
  local text = style.paint("name", name)
  if item.optional then text = text .. "?" end
  if item.type then text = text .. ": " .. style.paint("type", item.type) end
  return text
end

---@param member clsh.Member
---@return string
local function heading(member)
  if not member.params then return name_and_type(member.title, member) end

  local text, types = style.paint("name", api.usage(member)), {}
  for index, result in ipairs(member.returns) do types[index] = result.type end
  if types[1] then text = text .. " -> " .. style.paint("type", table.concat(types, ", ")) end
  return text
end

---Adds each member's heading and first sentence, on one line if they fit.
---@param lines string[]
---@param members clsh.Member[]
local function add_summaries(lines, members)
  for _, member in ipairs(members) do
    local line = "  " .. heading(member)
    local sentence, room = first_sentence(member), style.width() - style.length(line) - 3
    if sentence == "" then
      lines[#lines + 1] = line
    elseif style.length(sentence) <= room then
      lines[#lines + 1] = line .. "  " .. style.paint("faint", sentence)
    else
      lines[#lines + 1] = line .. "\n" .. style.paint("faint", style.wrap(sentence, "      "))
    end
  end
end

---Whether a class has only named fields, as a table of options does.
---@param topic clsh.Topic
---@return boolean
local function is_plain_table(topic)
  for _, member in ipairs(api.members(topic)) do
    if member.params or member.name:match("^%[") then return false end
  end
  return true
end

---Spells out the tables of options and the lists of choices that a parameter takes.
---@param lines string[]
---@param param clsh.Member
local function add_choices(lines, param)
  for _, name in ipairs(api.mentions(param)) do
    local topic = api.topics()[name]
    if topic and topic.type and topic.type ~= "any" then
      lines[#lines + 1] = style.wrap(("%s is %s"):format(name, topic.type), "      ")
    elseif topic and is_plain_table(topic) then
      for _, field in ipairs(api.members(topic)) do
        lines[#lines + 1] = "      " .. name_and_type(field.name, field)
        add_doc(lines, field.doc, "          ")
      end
    end
  end
end

---@param member clsh.Member
---@return string
local function member_page(member)
  local lines = { heading(member) }
  add_doc(lines, member.doc, "  ")
  for _, overload in ipairs(member.overloads or {}) do
    lines[#lines + 1] = "  also " .. overload:gsub("^fun", member.title)
  end

  for _, param in ipairs(member.params or {}) do
    lines[#lines + 1] = "  " .. name_and_type(param.name, param)
    add_doc(lines, param.doc, "      ")
    add_choices(lines, param)
  end

  -- A function that takes `...` names the class of its options in its description.
  add_choices(lines, { name = "", doc = "", type = member.doc:match("`([%w_.]+Options)`") })

  for _, result in ipairs(member.returns or {}) do
    if result.doc ~= "" then
      lines[#lines + 1] = "  returns " .. name_and_type(result.name or "", result)
      add_doc(lines, result.doc, "      ")
    end
  end
  return table.concat(lines, "\n")
end

---@param lines string[]
---@param title string
---@param members clsh.Member[]
local function add_section(lines, title, members)
  if #members == 0 then return end
  lines[#lines + 1] = "\n" .. title
  add_summaries(lines, members)
end

---@param topic clsh.Topic
---@return string
local function topic_page(topic)
  local lines = { name_and_type(topic.name, topic --[[@as clsh.Member]]) }
  add_doc(lines, topic.doc, "  ")
  for _, overload in ipairs(topic.overloads or {}) do lines[#lines + 1] = "  called as " .. overload end

  local fields, functions, queries, implied = {}, {}, {}, {}
  for _, member in ipairs(api.members(topic)) do
    if member.is_query then
      table.insert(queries, member.name)
    elseif member.is_implied then
      table.insert(implied, member.name)
    elseif member.params then
      table.insert(functions, member)
    else
      table.insert(fields, member)
    end
  end

  add_section(lines, "Fields", fields)
  add_section(lines, topic.module and "Functions" or "Methods", functions)
  if implied[1] then lines[#lines + 1] = "\nAlso\n" .. style.wrap(table.concat(implied, ", "), "  ") end
  if queries[1] then
    lines[#lines + 1] = ('\nInfo fields: try help "%s.%s"'):format(topic.name:gsub("^%l+%.", ""), queries[1])
    lines[#lines + 1] = style.wrap(table.concat(queries, ", "), "  ")
  end
  return table.concat(lines, "\n")
end

---@param accept fun(member: clsh.Member, topic: clsh.Topic): any
---@return clsh.Member[]
local function find_members(accept)
  local found, seen = {}, {}
  for _, topic in ipairs(api.topics()) do
    for _, member in ipairs(api.members(topic)) do
      if accept(member, topic) and not seen[member] then found[#found + 1], seen[member] = member, true end
    end
  end
  return found
end

---The form in which names are compared: "cl.Kernel:set_arg" becomes "opencl.kernel.set_arg".
---@param name string
---@return string
local function normalize(name)
  return (name:lower():gsub("^cl%.", "opencl."):gsub("^cl$", "opencl"):gsub("^nd%f[^%w_]", "opencl.ndarray")
    :gsub(":+", "."))
end

---@param full string
---@param wanted string
---@return boolean
local function ends_with(full, wanted)
  return ("." .. normalize(full)):sub(-#wanted - 1) == "." .. wanted
end

---The page of that name, or else a list of what mentions it.
---@param text string
---@return string
local function named_page(text)
  local wanted = normalize(text)
  local found = find_members(function(member, topic)
    local is_repeat = member.is_implied and member.is_method -- It is documented as its module's function.
    return not is_repeat and ends_with(topic.name .. "." .. member.name, wanted)
  end)

  -- A name may fit both a member and a class: "cl.device" means the function, and "Device" or "cl.Device" the class.
  local means_member = found[1] and text:find(".", 1, true) and not text:match("%.%u[^.]*$")
  for _, topic in ipairs(api.topics()) do
    if (topic.module or not means_member) and ends_with(topic.name, wanted) then return topic_page(topic) end
  end

  if #found == 1 then return member_page(found[1]) end
  if #found == 0 then
    found = find_members(function(member) return (member.title .. " " .. member.doc):lower():find(wanted, 1, true) end)
  end
  if #found == 0 then return ("Nothing mentions '%s'."):format(text) end
  local lines = {}
  add_summaries(lines, found)
  return table.concat(lines, "\n")
end

---@param value function
---@return string
local function function_page(value)
  local member = find_members(function(candidate) return candidate.value == value end)[1]
  local definition = api.definition(value)
  if definition and not member then -- It may be a method of a Lua class, whose members have no `value`.
    member = find_members(function(candidate) return candidate.params == definition.params end)[1]
  end
  if not member then return "That function is not part of these modules." end
  return member_page(member)
end

---@return string
function help.overview()
  local rows = {}
  for index, row in ipairs(OVERVIEW) do rows[index] = { style.paint("name", row[1]), row[2] } end
  return style.table(rows)
end

---@param value any
---@return string
function help.page(value)
  if type(value) == "string" then return named_page(value) end
  if type(value) == "function" then return function_page(value) end
  local topic = api.topic_of(value)
  if topic then return topic_page(topic) end

  local member = type(value) == "table" and find_members(function(candidate) return candidate.value == value end)[1]
  if member then
    topic = api.topics()[member.type]
    if topic then return topic_page(topic) end
    return member_page(member)
  end
  return ('There is no help on a %s. For a field, give its name: help "device.name".'):format(check.class_of(value))
end

return help
