-- Writes counts as a tracefile of lcov, which genhtml and editors read.
local core = require "opencl.core"
local check = require "opencl.check"
local sources = require "cldrive.internal.explain.sources"

local lcov = {}

---What the counts say about one file.
---@class cldrive.FileCoverage
---@field name string
---@field runs table<integer, integer> By line.
---@field conditions opencl.CountedCondition[]

---@param condition opencl.CountedCondition
---@return integer
local function times_reached(condition)
  local total = 0
  for _, count in ipairs(condition.taken) do total = total + count end
  return total
end

---@param counts opencl.Counts
---@return cldrive.FileCoverage[]
local function split_by_file(counts)
  local files, by_name = {}, {}
  local function find(name)
    if not by_name[name] then
      by_name[name] = { name = name, runs = {}, conditions = {} }
      table.insert(files, by_name[name])
    end
    return by_name[name]
  end

  for _, line in ipairs(counts.lines) do find(line.file).runs[line.line] = line.runs end
  for _, condition in ipairs(counts.conditions) do
    local file = find(condition.file)
    table.insert(file.conditions, condition)
    -- genhtml shows branches only on a line that has a count, and one in the middle of a statement may have none.
    file.runs[condition.line] = file.runs[condition.line] or times_reached(condition)
  end
  return files
end

---@param out string[] Gets the tracefile's lines.
---@param conditions opencl.CountedCondition[]
local function add_branches(out, conditions)
  local blocks, found, hit = {}, 0, 0
  for _, condition in ipairs(conditions) do
    local block = blocks[condition.line] or 0
    blocks[condition.line] = block + 1
    for position, taken in ipairs(condition.taken) do
      local count = times_reached(condition) > 0 and taken or "-"
      table.insert(out, ("BRDA:%d,%d,%d,%s"):format(condition.line, block, position - 1, count))
      found = found + 1
      if taken > 0 then hit = hit + 1 end
    end
  end
  table.insert(out, ("BRF:%d\nBRH:%d"):format(found, hit))
end

---@param out string[] Gets the tracefile's lines.
---@param runs table<integer, integer>
local function add_lines(out, runs)
  local numbers, hit = {}, 0
  for number in pairs(runs) do table.insert(numbers, number) end
  table.sort(numbers)

  for _, number in ipairs(numbers) do
    table.insert(out, ("DA:%d,%d"):format(number, runs[number]))
    if runs[number] > 0 then hit = hit + 1 end
  end
  table.insert(out, ("LF:%d\nLH:%d"):format(#numbers, hit))
end

---@param path string
---@param source cldrive.SourceFile
local function save_source(path, source)
  local numbers = {}
  for number in pairs(source.lines) do table.insert(numbers, number) end
  table.sort(numbers)

  local parts = {}
  for position, number in ipairs(numbers) do
    parts[position] = ("\n"):rep(number - 1 - (numbers[position - 1] or 0)) .. source.lines[number] .. "\n"
  end
  core.write_file(path, table.concat(parts))
end

---Writes the tracefile. genhtml reads the sources too, so each one that is not on disk as it was counted is saved
---beside it, as PATH.1.cl and so on.
---@param path string
---@param counts opencl.Counts
---@param texts table<string, cldrive.SourceFile> By name.
---@return string[] notes For the user.
function lcov.write(path, counts, texts)
  local out, notes = { "TN:" }, {}
  for _, file in ipairs(split_by_file(counts)) do
    local source, info = texts[file.name] or sources.UNKNOWN, core.file_info(file.name)
    local source_path = file.name
    if not (info and info.kind == "file") or source.is_renumbered then
      source_path = ("%s.%d.cl"):format(path, #notes + 1)
      save_source(source_path, source)
      table.insert(notes, ("the lines of %s are saved as %s for genhtml"):format(file.name, source_path))
    end

    source_path = core.real_path(source_path) or source_path
    if source_path:find("[\r\n]") then
      check.fail("value", "lcov cannot name a file with a line break in its path: %q", source_path)
    end
    table.insert(out, "SF:" .. source_path)
    add_branches(out, file.conditions)
    add_lines(out, file.runs)
    table.insert(out, "end_of_record")
  end

  core.write_file(path, table.concat(out, "\n"), "\n")
  return notes
end

return lcov
