-- The headers that a driver may find by itself, such as the one in `#include STRING(NAME.h)`.
--
-- Only the driver's preprocessor knows which file that is. But it can only spell the name with words
-- from the source and the options, so this finds every file in its folders whose name can be spelled so.
-- A file too many only makes a kernel run again when that file changes.
local core = require "opencl.core"

local headers = {}

local WORD = "[%w_\128-\255]+"
local PATH = "[%w_\128-\255./+~@-]+"
-- No source may be larger, with all that it includes.
local MAX_BYTES = 64 << 20

---@class cldrive.HeaderSearch
---@field words table<string, boolean>
---@field paths table<string, boolean> Pieces of text that may be a path, or the start of one.
---@field folders table<string, boolean> Where the driver looks.
---@field known table<string, boolean> The real paths that have been read, or must be passed over.
---@field digests table<string, string> Of each file that was found, by its path.
---@field found_more? boolean Whether the last pass added to those.
local Search = {}
Search.__index = Search

---@param path string
---@return string
local function folder_of(path) return path:match("^(.*)/") or "." end

---@param text string
function Search:learn(text)
  for word in text:gmatch(WORD) do self.words[word] = true end
  -- A macro of the driver's, such as __OPENCL_VERSION__, may stand for any number.
  if text:find("%f[%w_]__%u") or text:find("%f[%w_]CL_") then
    for digit = 0, 9 do self.words[tostring(digit)] = true end
  end

  for path in text:gmatch(PATH) do
    if path:find("/", 1, true) and path:find("[^/]") then self.paths[path] = true end
  end
  for path in text:gmatch('["<]([^"<>\n]+%.%w+)[">]') do self.paths[path] = true end
end

---A value may be joined to its flag, as in -Iinclude, or stand in quotes.
---@param options string
function Search:learn_options(options)
  local spaced = (" " .. options):gsub("([%s=])%-[DI]", "%1 "):gsub("([%s=])%-isystem", "%1 ")
  self:learn(spaced)
  for path in spaced:gmatch(PATH) do self.folders[path] = true end
  for path in spaced:gmatch('"([^"]+)"') do self.folders[path] = true end
end

---Whether ## could paste a word together from known words.
---@param word string
---@return boolean
function Search:can_paste(word)
  local reached = { [0] = true }
  for first = 1, #word do
    if reached[first - 1] then
      for last = first, #word do
        if self.words[word:sub(first, last)] then reached[last] = true end
      end
    end
  end
  return reached[#word] == true
end

---@param name string
---@return boolean
function Search:can_spell(name)
  for word in name:gmatch(WORD) do
    if not self:can_paste(word) then return false end
  end
  return true
end

---Reads a file, or goes through a folder.
---@param path string
---@param visited table<string, boolean> The real paths that this pass has seen.
function Search:visit(path, visited)
  local real = core.real_path(path)
  if not real or visited[real] or self.known[real] then return end
  visited[real] = true

  local info = core.file_info(path) or {}
  if info.kind == "folder" then
    local listed, names = pcall(core.list_folder, path)
    if not listed then return end
    table.sort(names)
    for _, name in ipairs(names) do
      if self:can_spell(name) then self:visit(path .. "/" .. name, visited) end
    end
  elseif info.kind == "file" and info.size > 0 and info.size <= MAX_BYTES then
    self.known[real] = true
    local read, text = pcall(core.read_source, path)
    if not read then return end
    self.digests[path], self.found_more = core.digest(text), true
    self.folders[folder_of(path)] = true
    self:learn(text)
  end
end

---@param set table<string, boolean>
---@return string[]
local function sorted(set)
  local list = {}
  for item in pairs(set) do list[#list + 1] = item end
  table.sort(list)
  return list
end

---A path in the text may be whole, or end in a macro, as in STRING(../include/NAME.h).
---@param path string
---@param visited table<string, boolean>
function Search:visit_start(path, visited)
  while path ~= "" and not core.file_info(path) do path = path:match("^(.*)/") or "" end
  if path:find("[^/]") then self:visit(path, visited) end
end

function Search:pass()
  local visited, paths = {}, sorted(self.paths)
  for _, folder in ipairs(sorted(self.folders)) do
    if core.file_info(folder) then
      self:visit(folder, visited)
      for _, path in ipairs(paths) do
        self:visit_start(path:find("^/") and path or folder .. "/" .. path, visited)
      end
    end
  end
end

---Whether the driver has any file left to find.
---@param unit opencl.Unit
---@param environment string
---@return boolean
local function leaves_files_to_driver(unit, environment)
  local options = " " .. unit.options .. " " .. environment
  if options:find("[%s=]%-include") or options:find("[%s=]%-imacros") then return true end
  if unit.repeatable and not environment:find("[%s=]%-[Ii]") then return false end
  return unit.text:find("#%s*include") ~= nil or unit.text:find("__has_include", 1, true) ~= nil
end

---The digests of those headers, by their paths. It is empty for a source whose includes are all written in.
---@param read cldrive.Program
---@param more { environment: string, words: string, outputs: string[] } The drivers' variables, other text that
---macros may get, and the files and folders that the command writes.
---@return table<string, string>
function headers.digests(read, more)
  if not read.unit or not leaves_files_to_driver(read.unit, more.environment) then return {} end

  local self = setmetatable({ words = {}, paths = {}, folders = { ["."] = true }, known = {}, digests = {} }, Search)
  local function pass_over(path) self.known[core.real_path(path) or path] = true end
  for _, path in ipairs(more.outputs) do pass_over(path) end
  for _, include in ipairs(read.unit.includes) do pass_over(include.path) end
  if read.origin.file then pass_over(read.origin.file) end

  -- The names in #line are ours. Their words would spell those of the source's neighbours.
  self:learn((read.unit.text:gsub("%f[^\n%z]#line [^\n]*", "")))
  self:learn(more.words)
  self:learn_options(read.unit.options)
  self:learn_options(more.environment)

  -- Each header that is found brings new words.
  repeat
    self.found_more = false
    self:pass()
  until not self.found_more
  return self.digests
end

return headers
