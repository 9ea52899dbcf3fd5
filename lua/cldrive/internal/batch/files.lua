-- Finds the files that a batch runs: those that are named, those under folders, and those in a list.
local core = require "opencl.core"
local check = require "opencl.check"
local fingerprint = require "cldrive.internal.jobs.fingerprint"

local files = {}

local MAX_LIST_BYTES = 256 << 20
local BYTE_ORDER_MARK = "\u{feff}"
-- This many hexadecimal digits always make a positive Lua integer.
local INTEGER_HEX_DIGITS = 15

---@class cldrive.BatchFile
---@field path string
---@field instance integer Its position among the files of all the shards, from 0.
---@field key string A digest of the path, which stands for the file in a record's tag.

---Returns the path on a line of a list. Spaces and quotes around it are removed, unless a file has them in its name.
local function path_on_line(line)
  local trimmed = line:match("^%s*(.*%S)")
  local _, unquoted = trimmed:match("^([\"'])(.+)%1$")
  local path = unquoted or trimmed

  if path ~= line and core.file_info(line) then return line end
  return path
end

---Reads a list that has one path on each line.
---@param list string? The list's own path; nil means stdin.
---@return string[]
function files.of_list(list)
  local text = core.read_file(list, MAX_LIST_BYTES)
  if text:find("\0", 1, true) then
    check.fail("value", "%s holds a NUL byte; a list is UTF-8 text with a path on each line", list or "standard input")
  end

  local paths = {}
  for line in text:gsub("^" .. BYTE_ORDER_MARK, ""):gmatch("[^\r\n]+") do
    if line:find("%S") then table.insert(paths, path_on_line(line)) end
  end
  return paths
end

---For a command: adds the paths on stdin for `--from -`. An empty list of paths is removed, as if the option had not
---been given.
---@param given table
function files.take_paths(given)
  if given.from == "-" then
    local listed = files.of_list(nil)
    table.move(listed, 1, #listed, #given.paths + 1, given.paths)
    given.from = nil
  elseif not given.paths[1] then
    given.paths = nil
  end
end

---Compares two strings byte by byte. Lua's `<` follows the locale, and the order must be the same on every machine.
local function in_byte_order(a, b)
  local at = 1
  while at <= #a and a:byte(at) == b:byte(at) do at = at + 1 end
  return (a:byte(at) or -1) < (b:byte(at) or -1)
end

local function is_source_or_folder(path)
  if path:lower():find("%.cl$") then return true end
  local info = core.file_info(path)
  return info ~= nil and info.kind == "folder"
end

---Adds a file to `found`, or if the path is a folder, the sources under it.
---@param found string[]
---@param seen table<string, true> The real paths so far, so that links cannot make a file count twice.
---@param path string
local function add_path(found, seen, path)
  local real_path = core.real_path(path) or path
  if seen[real_path] then return end
  seen[real_path] = true

  -- What cannot be listed is taken for a file. So a folder without permission gets the outcome UNREADABLE.
  local is_folder, names = pcall(core.list_folder, path)
  if not is_folder then
    check.raise_if_interrupted(names)
    if not core.is_error(names) then error(names, 0) end
    table.insert(found, path)
    return
  end

  table.sort(names, in_byte_order)
  local prefix = path:gsub("/*$", "/", 1)
  for _, name in ipairs(names) do
    local is_hidden = name:find("^%.")
    if not is_hidden and is_source_or_folder(prefix .. name) then add_path(found, seen, prefix .. name) end
  end
end

---Returns the paths of the files of all the shards.
---@param settings cldrive.BatchOptions
---@return string[]
local function all_paths(settings)
  if not settings.paths and not settings.from then
    check.fail("value", "name some files or folders, or a list with --from")
  end
  local named = settings.paths or {} --[[@as any]]
  local listed = settings.from and files.of_list(settings.from) or {}

  local found, seen = {}, {}
  for _, path in ipairs(named) do add_path(found, seen, path) end
  for _, path in ipairs(listed) do add_path(found, seen, path) end
  if #found == 0 then check.fail("value", "there is no file to run; in a folder, their names must end in .cl") end
  return found
end

---Whether the work with this key belongs to a shard.
---@param key string Hexadecimal digits.
---@param shard integer[]? Its number, and how many there are.
---@return boolean
function files.is_in_shard(key, shard)
  return not shard or tonumber(key:sub(1, INTEGER_HEX_DIGITS), 16) % shard[2] == shard[1] - 1
end

---Returns the files of this shard. A file's shard depends on its path alone, so adding files moves no others.
---@param settings cldrive.BatchOptions
---@return cldrive.BatchFile[]
function files.find(settings)
  local selected = {}
  for position, path in ipairs(all_paths(settings)) do
    -- "./k.cl" and "k.cl" get the same key.
    local key = fingerprint.of((path:gsub("^%./+", "")))
    if files.is_in_shard(key, settings.shard --[[@as any]]) then
      table.insert(selected, { path = path, instance = position - 1, key = key })
    end
  end
  return selected
end

return files
