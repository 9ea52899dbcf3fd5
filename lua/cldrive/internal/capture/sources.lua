-- Writes the sources of a captured program into the folder, so that they build with nothing from outside it.
--
-- Each source is a file as the application gave it, so its lines keep their numbers. Its headers go into a copy of the
-- part of the file system that held them, and the -I options are turned to that copy.
local core = require "opencl.core"
local words = require "cldrive.internal.options.words"

local sources = {}

---A source in the folder. Its paths start from there.
---@class cldrive.StoredUnit
---@field file string
---@field build_options string Without any -I.
---@field include_dirs string[]

---The names along a path, from the root, without "." and "..".
---@param path string
---@param current string The folder that a relative path starts from.
---@return string[]
local function steps_of(path, current)
  if not path:find("^/") then path = current .. "/" .. path end

  local steps = {}
  for name in path:gmatch("[^/]+") do
    if name == ".." then
      table.remove(steps)
    elseif name ~= "." then
      table.insert(steps, name)
    end
  end
  return steps
end

---Where a header was on the disk. One that was given to clCompileProgram has only a name, and gets a place of its own.
---@param unit cldrive.CapturedUnit
---@param number integer The unit's.
---@return string
local function folder_of(unit, number, is_embedded)
  if is_embedded then return ("%s/embedded-%d"):format(unit.folder or "", number) end
  return unit.folder or ""
end

---Whether a header's path was composed from this folder.
local function is_found_in(folder, include)
  local prefix = folder:gsub("/?$", "/", 1)
  return not include.embedded and include.path:sub(1, #prefix) == prefix
end

---The folders that a unit's options name with -I.
---@param unit cldrive.CapturedUnit
---@return string[]
local function named_folders(unit)
  local named = {}
  for _, option in ipairs(words.split(unit.options)) do
    if option.flag == "-I" then table.insert(named, option.value) end
  end
  return named
end

---The absolute paths of the folders that the application's own compiler searched.
---@param unit cldrive.CapturedUnit
---@return string[]
local function original_folders(unit)
  local folders = { unit.folder }
  for _, folder in ipairs(named_folders(unit)) do
    table.insert(folders, folder:find("^/") and folder or ("%s/%s"):format(unit.folder or "", folder))
  end
  return folders
end

---The folders in which a unit's headers were found, in the order in which they were searched.
---@param unit cldrive.CapturedUnit
---@param number integer
---@return string[][] Each as its steps.
local function search_path(unit, number)
  local named = named_folders(unit)
  local has_embedded, has_current, is_used = false, false, {}
  for _, include in ipairs(unit.includes) do
    local is_in_named = false
    for _, folder in ipairs(named) do
      if is_found_in(folder, include) then is_used[folder], is_in_named = true, true end
    end
    has_embedded = has_embedded or include.embedded == true
    -- A relative path may also be what the source itself names, whatever -I says.
    has_current = has_current or not (include.embedded or (is_in_named and include.path:find("^/")))
  end

  local folders = {}
  if has_embedded then table.insert(folders, steps_of(".", folder_of(unit, number, true))) end
  if has_current then table.insert(folders, steps_of(".", folder_of(unit, number))) end
  for _, folder in ipairs(named) do
    if is_used[folder] then table.insert(folders, steps_of(folder, folder_of(unit, number))) end
  end
  return folders
end

---How many steps all the folders have in common at their start.
---@param folders string[][]
---@return integer
local function common_length(folders)
  local length = #(folders[1] or {})
  for _, steps in ipairs(folders) do
    local same = 0
    while same < length and steps[same + 1] == folders[1][same + 1] do same = same + 1 end
    length = same
  end
  return length
end

---Every folder that the copy must have: those that are searched, and each that a header's path passes through.
---@param units cldrive.CapturedUnit[]
---@return string[][]
local function folders_to_copy(units)
  local folders = {}
  for number, unit in ipairs(units) do
    for _, steps in ipairs(search_path(unit, number)) do table.insert(folders, steps) end
    for _, include in ipairs(unit.includes) do
      local current = folder_of(unit, number, include.embedded)
      for before_dots in include.path:gmatch("()/%.%./") do
        table.insert(folders, steps_of(include.path:sub(1, before_dots --[[@as integer]]), current))
      end
      table.insert(folders, steps_of(include.path .. "/..", current))
    end
  end
  return folders
end

---Replaces the absolute paths by which a text names headers.
---@param text string
---@param renamed table<string, string>
---@return string
local function rename_headers(text, renamed)
  return (text:gsub('(["<])(/[^">\n]*)', function(opening, path) return renamed[path] and opening .. renamed[path] end))
end

---A unit's options without -I, and with headers that they name by an absolute path renamed.
local function options_of(unit, renamed)
  local kept = {}
  for _, option in ipairs(words.split(unit.options)) do
    local text = option.text
    if option.flag == "-include" and renamed[option.value] then
      text = "-include " .. core.quote_option(renamed[option.value])
    elseif option.flag == "-D" and rename_headers(option.value, renamed) ~= option.value then
      text = core.quote_option("-D" .. rename_headers(option.value, renamed))
    end
    if option.flag ~= "-I" then table.insert(kept, text) end
  end
  return table.concat(kept, " ")
end

---Build options without those that name files, for a program that has no source.
---@param options string
---@return string
function sources.without_folders(options)
  local kept = {}
  for _, option in ipairs(words.split(options)) do
    if option.flag ~= "-I" and option.flag ~= "-include" then table.insert(kept, option.text) end
  end
  return table.concat(kept, " ")
end

---Writes the sources of a program, and their headers.
---@param folder cldrive.CaptureFolder
---@param units cldrive.CapturedUnit[]
---@param stem string The start of the paths to write, such as "sources/blur-1a2b".
---@return cldrive.StoredUnit[]
function sources.store(folder, units, stem)
  local folders = folders_to_copy(units)
  local common = common_length(folders)
  local function relative(steps) return table.concat(steps, "/", common + 1) end
  local function in_copy(steps) return ((stem .. "/" .. relative(steps)):gsub("/$", "")) end
  for _, steps in ipairs(folders) do core.make_folder(folder:locate(in_copy(steps))) end

  local stored = {}
  for number, unit in ipairs(units) do
    local renamed, places = {}, {}
    for position, include in ipairs(unit.includes) do
      places[position] = steps_of(include.path, folder_of(unit, number, include.embedded))
      if include.path:find("^/") then renamed[include.path] = relative(places[position]) end
    end

    local text, options = rename_headers(unit.text, renamed), options_of(unit, renamed)
    local needs_root = text ~= unit.text or options ~= options_of(unit, {})
    for position, include in ipairs(unit.includes) do
      local header = rename_headers(include.text, renamed)
      needs_root = needs_root or header ~= include.text
      folder:write(in_copy(places[position]), header)
    end

    local include_dirs = {}
    for _, steps in ipairs(search_path(unit, number)) do table.insert(include_dirs, in_copy(steps)) end
    if needs_root then table.insert(include_dirs, stem) end
    if unit.has_unknown_headers then
      for _, original in ipairs(original_folders(unit)) do table.insert(include_dirs, original) end
    end

    -- A source that several builds share is written once.
    local file = folder.sources[text] or (#units == 1 and stem .. ".cl" or ("%s-%d.cl"):format(stem, number))
    folder:write(file, text)
    folder.sources[text] = file
    stored[number] = { file = file, build_options = options, include_dirs = include_dirs }
  end
  return stored
end

return sources
