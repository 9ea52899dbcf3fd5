-- Writes counts as a tracefile of lcov, which genhtml and editors read.
local core = require "opencl.core"
local check = require "opencl.check"

local lcov = {}

---The tracefile's lines for one source file.
---@param counts opencl.Counts
---@param file string
---@param path string Where that file is.
---@return string
local function section(counts, file, path)
  if path:find("[\r\n]") then check.fail("value", "lcov cannot name a file with a line break in its path: %q", path) end
  local out = { "SF:" .. path }

  local blocks, branches, branches_hit = {}, 0, 0
  for _, condition in ipairs(counts.conditions) do
    if condition.file == file then
      local block, was_reached = blocks[condition.line] or 0, math.max(table.unpack(condition.taken)) > 0
      blocks[condition.line] = block + 1
      for position, taken in ipairs(condition.taken) do
        local count = was_reached and taken or "-"
        table.insert(out, ("BRDA:%d,%d,%d,%s"):format(condition.line, block, position - 1, count))
        branches = branches + 1
        if taken > 0 then branches_hit = branches_hit + 1 end
      end
    end
  end
  table.insert(out, ("BRF:%d\nBRH:%d"):format(branches, branches_hit))

  local lines, lines_hit = 0, 0
  for _, line in ipairs(counts.lines) do
    if line.file == file then
      table.insert(out, ("DA:%d,%d"):format(line.line, line.runs))
      lines = lines + 1
      if line.runs > 0 then lines_hit = lines_hit + 1 end
    end
  end
  table.insert(out, ("LF:%d\nLH:%d\nend_of_record\n"):format(lines, lines_hit))
  return table.concat(out, "\n")
end

---Writes the tracefile. genhtml reads the sources too, so one that is no file is saved as PATH.source.cl.
---@param path string
---@param counts opencl.Counts
---@param unsaved? { name: string, text: string } The source, if it is no file.
---@return string? note For the user.
function lcov.write(path, counts, unsaved)
  local note, real_paths = nil, {}
  if unsaved then
    local copy = path .. ".source.cl"
    core.write_file(copy, unsaved.text)
    real_paths[unsaved.name] = core.real_path(copy)
    note = ("the source is no file, so it is saved as %s for genhtml"):format(copy)
  end

  local sections, is_written = {}, {}
  for _, line in ipairs(counts.lines) do
    local file = line.file
    if not is_written[file] then
      is_written[file] = true
      table.insert(sections, section(counts, file, real_paths[file] or core.real_path(file) or file))
    end
  end

  core.write_file(path, "TN:\n", table.concat(sections))
  return note
end

return lcov
