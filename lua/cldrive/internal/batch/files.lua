-- Which files a batch runs.
local core = require "opencl.core"
local check = require "opencl.check"
local fingerprint = require "cldrive.internal.jobs.fingerprint"

local files = {}

local LONGEST_LIST = 256 << 20

---@class cldrive.BatchFile
---@field path string
---@field instance integer Its place among the files of all the shards, from 0.
---@field key string A digest of the path.

---A line's path. Spaces and quotes around it are dropped, unless a file has them in its name.
local function path_on(line)
  local trimmed = line:match("^%s*(.*%S)")
  local _, quoted = trimmed:match("^([\"'])(.+)%1$")
  if line == trimmed and not quoted or core.file_info(line) then return line end
  return quoted or trimmed
end

---The paths in a list, one on each line.
---@param list string? Its own path; nil is stdin.
---@return string[]
function files.of_list(list)
  local text, name = core.read_file(list, LONGEST_LIST), list or "standard input"
  if text:find("\0", 1, true) then
    check.fail("value", "%s holds a NUL byte; a list is UTF-8 text with a path on each line", name)
  end
  local paths = {}
  for line in text:gsub("^\239\187\191", ""):gmatch("[^\r\n]+") do
    if line:find("%S") then paths[#paths + 1] = path_on(line) end
  end
  return paths
end

---`<` on strings follows the host's locale.
local function in_byte_order(a, b)
  local at = 1
  while at <= #a and a:byte(at) == b:byte(at) do at = at + 1 end
  return (a:byte(at) or -1) < (b:byte(at) or -1)
end

---Adds a file, or the sources under a folder. Links cannot make anything count twice.
local function add(found, seen, path, named)
  local info = core.file_info(path)
  if not (info and info.kind == "folder" or named or path:lower():find("%.cl$")) then return end
  local real = core.real_path(path) or path
  if seen[real] then return end
  seen[real] = true
  local listed, names = pcall(core.list_folder, path)
  if not listed and not core.is_error(names) then error(names, 0) end
  -- A folder that is closed to us has the record of a file that cannot be read.
  if not listed then
    found[#found + 1] = path
    return
  end
  table.sort(names, in_byte_order)
  for _, name in ipairs(names) do
    if not name:find("^%.") then add(found, seen, path:gsub("/*$", "/", 1) .. name) end
  end
end

---The files of this shard. Which shard has a file depends on its path alone.
---@param settings cldrive.BatchOptions
---@return cldrive.BatchFile[]
function files.find(settings)
  local found, seen, list, shard = {}, {}, {}, settings.shard or { 1, 1 }
  local listed = settings.from and files.of_list(settings.from)
  if not settings.paths and not listed then check.fail("value", "name some files or folders, or a list with --from") end
  for _, paths in ipairs { settings.paths or {}, listed } do
    for _, path in ipairs(paths --[[@as string[] ]]) do add(found, seen, path, true) end
  end
  if not found[1] then check.fail("value", "there is no file to run; in a folder, their names must end in .cl") end
  for position, path in ipairs(found) do
    local key = fingerprint.of((path:gsub("^%./+", "")))
    if tonumber(key:sub(1, 15), 16) % shard[2] == shard[1] - 1 then
      list[#list + 1] = { path = path, instance = position - 1, key = key }
    end
  end
  return list
end

return files
