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

---Where two lines claim one number, the later one is kept.
---@param files table<string, cldrive.SourceFile>
---@param own_name string
---@param text string
local function add_text(files, own_name, text)
  local name, number = own_name, 1
  for position, line in ipairs(split_lines(text)) do
    local new_number, new_name = read_directive(line)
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
