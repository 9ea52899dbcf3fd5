-- The lines of a program's files, under the names and numbers that counts give them.
local sources = {}

---@class cldrive.SourceFile
---@field lines table<integer, string> After `#line`, some numbers may be missing.
---@field length integer The number of its last line.
---@field is_renumbered? boolean `#line` has changed the numbers, so they are not those of the file on disk.

---@param text string
---@return string[]
local function split_lines(text)
  local lines = {}
  local cleaned = text:gsub("^\u{feff}", ""):gsub("\r\n?", "\n")
  for line in cleaned:gmatch("[^\n]*") do table.insert(lines, line) end
  while lines[#lines] == "" do table.remove(lines) end
  return lines
end

---Reads `#line 7 "a.cl"`, or the same without `line`, as a preprocessor writes it.
---@param line string
---@return integer? number Nil if the line is no such directive.
---@return string? name
local function read_directive(line)
  local digits, rest = line:match("^%s*#%s*line%s+(%d+)(.*)")
  if not digits then digits, rest = line:match("^%s*#%s*(%d+)(.*)") end
  if not digits then return nil end

  local name = rest:match('^%s*"(.*)"')
  return math.tointeger(tonumber(digits)), name and name:gsub("\\(.)", "%1")
end

---Whether the end of a line is inside a comment that goes on.
---@param line string
---@param in_comment boolean Whether its start is.
---@return boolean
local function ends_in_comment(line, in_comment)
  local rest = line:gsub("\\.", "")
  while true do
    if in_comment then
      rest = rest:match("%*/(.*)")
      if not rest then return true end
    end

    local mark, after = rest:match("([\"'/])(.*)")
    if not mark or (mark == "/" and after:find("^/")) then return false end
    in_comment = mark == "/" and after:find("^%*") ~= nil
    if in_comment then
      rest = after:sub(2)
    elseif mark == "/" then
      rest = after
    else
      rest = after:match(mark .. "(.*)") or ""
    end
  end
end

---Follows the conditionals, as far as they are `#if 0` and `#if 1`. Any other branch counts as taken.
---@param open { is_skipped: boolean, is_decided: boolean }[] The conditionals around the line, which this updates.
---@param line string
local function follow_conditional(open, line)
  local directive, rest = line:match("^%s*#%s*(%a+)(.*)")
  if not directive then return end

  local condition = rest:gsub("/[/*].*", ""):gsub("[%s()]", "")
  if directive:find("^if") then table.insert(open, { is_skipped = false, is_decided = false }) end
  local inner = open[#open]
  if directive == "endif" then
    table.remove(open)
  elseif inner and (directive:find("^if") or directive:find("^elif") or directive == "else") then
    inner.is_skipped = inner.is_decided or condition == "0"
    inner.is_decided = inner.is_decided or condition == "1"
  end
end

---@param open { is_skipped: boolean }[]
---@return boolean
local function is_skipped(open)
  for _, conditional in ipairs(open) do
    if conditional.is_skipped then return true end
  end
  return false
end

---The name that a compiler is given for a file, in which each byte that is not valid UTF-8 is "_".
---@param path string
---@return string
local function compiled_name(path)
  local _, invalid = utf8.len(path, 1, -1, true)
  if not invalid then return path end
  return path:sub(1, invalid - 1) .. "_" .. compiled_name(path:sub(invalid + 1))
end

---Where two lines claim one number, the later one is kept.
---@param files table<string, cldrive.SourceFile>
---@param path string
---@param text string
local function add_text(files, path, text)
  local own_name = compiled_name(path)
  local name, number, in_comment, conditionals = own_name, 1, false, {}
  for position, line in ipairs(split_lines(text)) do
    local new_number, new_name
    if not in_comment then
      follow_conditional(conditionals, line)
      if not is_skipped(conditionals) then new_number, new_name = read_directive(line) end
    end
    in_comment = ends_in_comment(line, in_comment)

    if new_number then
      name, number = new_name or name, new_number
    else
      local file = files[name] or { lines = {}, length = 0 }
      file.lines[number], file.length = line, math.max(file.length, number)
      if name == own_name and number ~= position then file.is_renumbered = true end
      files[name], number = file, number + 1
    end
  end
end

---@param name string What counts call the program's own source.
---@param text string That source.
---@param unit opencl.Unit
---@return table<string, cldrive.SourceFile> By name.
function sources.of(name, text, unit)
  local files = {}
  for _, include in ipairs(unit.includes) do add_text(files, include.path, include.text) end
  add_text(files, name, text)
  return files
end

---What stands for a file whose text is not known.
---@type cldrive.SourceFile
sources.UNKNOWN = { lines = {}, length = 0 }

return sources
