-- Makes one source of a program that was compiled in parts and linked, since checks and reproducers need one source.
--
-- The unit with the kernel stays the source, and a header that is given with -include brings in the others, each with
-- its own macros. Where that could change what a unit means, the parts are not merged, and a replay links them.
local words = require "cldrive.internal.options.words"

local merge = {}

local IDENTIFIER = "[%a_][%w_]*"

local function mentions(text, name) return text:find("%f[%w_]" .. name .. "%f[^%w_]") ~= nil end

---@param text string
---@param names string[] Gets the name of each macro that the text defines.
local function add_defined(text, names)
  for name in text:gmatch("#%s*define%s+(" .. IDENTIFIER .. ")") do table.insert(names, name) end
end

---What a unit's options say.
---@param unit cldrive.StoredUnit
---@return { directives: string[], names: string[], rest: string }
local function read_options(unit)
  local directives, names, rest = {}, {}, {}
  for _, option in ipairs(words.split(unit.build_options)) do
    local name = words.macro_of(option)
    if option.flag == "-D" then
      local macro, value = option.value:match("^([^=]*)=(.*)$")
      table.insert(directives, ("#define %s %s"):format(macro or option.value, value or "1"))
    elseif option.flag == "-U" then
      table.insert(directives, "#undef " .. name)
    elseif option.text ~= "-cl-kernel-arg-info" then
      table.insert(rest, option.text)
    end
    names[#names + 1] = name
  end
  return { directives = directives, names = names, rest = table.concat(rest, " ") }
end

local function all_headers(units)
  local texts = {}
  for _, unit in ipairs(units) do
    for _, include in ipairs(unit.includes) do table.insert(texts, include.text) end
  end
  return table.concat(texts, "\n")
end

---Whether the headers mean the same in every unit, so that it does not matter which unit reads them first.
local function can_share_headers(units, settings)
  local headers = all_headers(units)
  for number, unit in ipairs(units) do
    local own_macros = {}
    add_defined(unit.text, own_macros)
    for _, other in ipairs(settings) do
      if table.concat(other.directives, "\n") ~= table.concat(settings[number].directives, "\n") then
        table.move(settings[number].names, 1, #settings[number].names, #own_macros + 1, own_macros)
      end
    end
    for _, name in ipairs(own_macros) do
      if mentions(headers, name) then return false end
    end
  end
  return true
end

---The static functions and constants of a unit whose names another unit uses too.
local function clashing_statics(units, number)
  local names = {}
  for name in units[number].text:gmatch("%f[%w_]static%s[^;{}()=%[]-(" .. IDENTIFIER .. ")%s*[(=%[]") do
    for other_number, other in ipairs(units) do
      if other_number ~= number and not name:find("^__") and mentions(other.text, name) then names[name] = true end
    end
  end
  return names
end

---The header that brings in all the units but `main`.
local function write_header(units, stored, settings, main, shares_headers)
  local lines = { "/* Written by cldrive capture: the sources that the kernel's own was linked with. */" }
  local function add_all(list) table.move(list, 1, #list, #lines + 1, lines) end
  local function undefine(names)
    for _, name in ipairs(names) do table.insert(lines, "#undef " .. name) end
  end

  undefine(settings[main].names)
  for number, unit in ipairs(units) do
    if number ~= main then
      local defined = { table.unpack(settings[number].names) }
      add_all(settings[number].directives)
      for name in pairs(clashing_statics(units, number)) do
        table.insert(lines, ("#define %s %s_of_unit_%d"):format(name, name, number))
        table.insert(defined, name)
      end

      table.insert(lines, ('#include "%s"'):format(stored[number].file:match("[^/]*$")))
      add_defined(unit.text, defined)
      if not shares_headers then add_defined(all_headers { unit }, defined) end
      undefine(defined)
    end
  end
  return lines
end

---Returns the header's text for each way of merging that is safe. One that then builds is right.
---@param units cldrive.CapturedUnit[]
---@param stored cldrive.StoredUnit[]
---@param main integer The unit with the kernel.
---@param link_options string
---@return string[]
function merge.headers(units, stored, main, link_options)
  if link_options:gsub("%-cl%-kernel%-arg%-info", ""):find("%S") then return {} end

  local settings, everything = {}, all_headers(units)
  for number, unit in ipairs(stored) do
    settings[number] = read_options(unit)
    if settings[number].rest ~= settings[1].rest or settings[number].rest:find("include") then return {} end
    everything = everything .. units[number].text
  end
  -- This pragma would go on into the next unit.
  if #units > 1 and everything:find("FP_CONTRACT") then return {} end

  local ways = {}
  if can_share_headers(units, settings) then table.insert(ways, true) end
  if not everything:find("#%s*pragma%s+once") then table.insert(ways, false) end

  local texts = {}
  for position, shares_headers in ipairs(ways) do
    local lines = write_header(units, stored, settings, main, shares_headers)

    -- The kernel's own macros are put back as they are on the command line, where the user may have changed them.
    for _, name in ipairs(settings[main].names) do
      table.insert(lines, 2, ('#pragma push_macro("%s")'):format(name))
      table.insert(lines, ('#pragma pop_macro("%s")'):format(name))
    end
    texts[position] = table.concat(lines, "\n") .. "\n"
  end
  return texts
end

return merge
