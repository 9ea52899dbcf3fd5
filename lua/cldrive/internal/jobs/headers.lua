-- Finds the headers that a driver may include by itself, such as the one in `#include STRING(NAME.h)`, so that
-- `--resume` notices when one of them changes.
--
-- Only the driver's preprocessor knows which file such a line means. But it has to make the name from the words
-- (identifiers and numbers) in the source and the options. So this finds every file in the include folders whose name
-- can be made from those words. Finding too many does little harm: a kernel runs again when one of them changes.
local core = require "opencl.core"
local check = require "opencl.check"

local headers = {}

local WORD = "[%w_\128-\255]+"
local PATH = "[%w_\128-\255./+~@-]+"
-- This is the limit for a source with all its includes, so a larger file cannot be a header.
local MAX_BYTES = 64 << 20

---@class cldrive.HeaderSearch
---@field words table<string, boolean> The identifiers and numbers in all the text that has been scanned.
---@field paths table<string, boolean> Pieces of text that may be a path, or the start of one.
---@field folders table<string, boolean> The folders in which the driver may look.
---@field known table<string, boolean> The real paths of the files that have been read, or that must be ignored.
---@field digests table<string, string> The digest of each file that was found, by its path.
---@field found_more? boolean True if the last pass found a new file.
local Search = {}
Search.__index = Search

---@param path string
---@return string
local function folder_of(path) return path:match("^(.*)/") or "." end

---Collects the words and the possible paths in a text.
---@param text string
function Search:scan(text)
  for word in text:gmatch(WORD) do self.words[word] = true end

  -- A macro that the driver defines, such as __OPENCL_VERSION__, may stand for any number.
  if text:find("%f[%w_]__%u") or text:find("%f[%w_]CL_") then
    for digit = 0, 9 do self.words[tostring(digit)] = true end
  end

  for path in text:gmatch(PATH) do
    if path:find("/", 1, true) and path:find("[^/]") then self.paths[path] = true end
  end
  for path in text:gmatch('["<]([^"<>\n]+%.%w+)[">]') do self.paths[path] = true end
end

---Collects the words in build options, and takes each value as a possible include folder.
---A value may be joined to its flag, as in -Iinclude, or stand in quotes.
---@param options string
function Search:scan_options(options)
  local spaced = (" " .. options):gsub("([%s=])%-[DI]", "%1 "):gsub("([%s=])%-isystem", "%1 ")
  self:scan(spaced)
  for path in spaced:gmatch(PATH) do self.folders[path] = true end
  for path in spaced:gmatch('"([^"]+)"') do self.folders[path] = true end
end

---Whether the preprocessor's ## could paste a word together from known words.
---@param word string
---@return boolean
function Search:can_paste(word)
  -- The first N characters can be made from known words if reached[N] is true.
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

---Whether every word in the name of a file or folder can be made from the known words.
---@param name string
---@return boolean
function Search:can_spell(name)
  for word in name:gmatch(WORD) do
    if not self:can_paste(word) then return false end
  end
  return true
end

---Takes the digest of a file and scans it, or visits those entries of a folder whose names can be spelled.
---@param path string
---@param visited table<string, boolean> The real paths that this pass has seen.
function Search:visit(path, visited)
  local real = core.real_path(path)
  if not real or visited[real] or self.known[real] then return end
  visited[real] = true

  local info = core.file_info(path) or {}
  if info.kind == "folder" then
    local listed, names = pcall(core.list_folder, path)
    if not listed then
      check.raise_if_interrupted(names)
      return
    end

    table.sort(names)
    for _, name in ipairs(names) do
      if self:can_spell(name) then self:visit(path .. "/" .. name, visited) end
    end
  elseif info.kind == "file" and info.size > 0 and info.size <= MAX_BYTES then
    self.known[real] = true
    local readable, text = pcall(core.read_source, path)
    if not readable then
      check.raise_if_interrupted(text)
      return
    end

    self.digests[path] = core.digest(text)
    self.found_more = true
    self.folders[folder_of(path)] = true
    self:scan(text)
  end
end

---Visits the longest part of a path that exists. The rest may be a macro, as in STRING(../include/NAME.h).
---@param path string
---@param visited table<string, boolean>
function Search:visit_existing_part(path, visited)
  while path ~= "" and not core.file_info(path) do path = path:match("^(.*)/") or "" end
  if path:find("[^/]") then self:visit(path, visited) end
end

---Visits every known folder once, and every known path from each of those folders.
function Search:pass()
  local visited, paths = {}, check.keys(self.paths)
  for _, folder in ipairs(check.keys(self.folders)) do
    if core.file_info(folder) then
      self:visit(folder, visited)
      for _, path in ipairs(paths) do
        self:visit_existing_part(path:find("^/") and path or folder .. "/" .. path, visited)
      end
    end
  end
end

---Whether the driver may include any file by itself. Usually it cannot, as all the includes have been written in.
---@param unit opencl.Unit
---@param environment string
---@return boolean
local function leaves_files_to_driver(unit, environment)
  local options = " " .. unit.options .. " " .. environment
  if options:find("[%s=]%-include") or options:find("[%s=]%-imacros") then return true end
  if unit.repeatable and not environment:find("[%s=]%-[Ii]") then return false end
  return unit.text:find("#%s*include") ~= nil or unit.text:find("__has_include", 1, true) ~= nil
end

---@class cldrive.HeaderContext
---@field environment string The drivers' environment variables, which may hold more build options.
---@field macro_values string Other text that macros may be defined as, such as the values of a search's parameters.
---@field outputs string[] The files and folders that the command writes.

---Returns the digests of the possible headers, by their paths. A source whose includes are all written in has none.
---@param program cldrive.Program
---@param context cldrive.HeaderContext
---@return table<string, string>
function headers.digests(program, context)
  if not program.unit or not leaves_files_to_driver(program.unit, context.environment) then return {} end

  local self = setmetatable({ words = {}, paths = {}, folders = { ["."] = true }, known = {}, digests = {} }, Search)
  local function ignore(path) self.known[core.real_path(path) or path] = true end
  for _, path in ipairs(context.outputs) do ignore(path) end
  for _, include in ipairs(program.unit.includes) do ignore(include.path) end
  if program.origin.file then ignore(program.origin.file) end

  -- The #line directives were added when the includes were written in. They are left out, since their paths would
  -- make unrelated files beside the source look like headers.
  self:scan((program.unit.text:gsub("%f[^\n%z]#line [^\n]*", "")))
  self:scan(context.macro_values)
  self:scan_options(program.unit.options)
  self:scan_options(context.environment)

  -- Each header that is found adds words, with which more names can be spelled.
  repeat
    self.found_more = false
    self:pass()
  until not self.found_more
  return self.digests
end

return headers
