-- A kernel's source with what each line did, in columns before it.
local sources = require "cldrive.internal.explain.sources"

local listing = {}

-- The counts that get a column, unless they are 0 on every line. A heading has two rows.
local COLUMNS = {
  { key = "global_read_bytes", heading = { "global", "read" } },
  { key = "global_written_bytes", heading = { "global", "written" } },
  { key = "stride", heading = { "", "stride" } },
  { key = "local_read_bytes", heading = { "local", "read" } },
  { key = "local_written_bytes", heading = { "local", "written" } },
  { key = "constant_read_bytes", heading = { "constant", "read" } },
  { key = "image_read_bytes", heading = { "image", "read" } },
  { key = "image_written_bytes", heading = { "image", "written" } },
  { key = "flops", heading = { "", "flops" } },
}

-- A file up to this long is shown whole. Of a longer one, the lines with counts are shown, with those around them up
-- to a blank line, but no more than so many.
local SHORT_FILE_LINES = 40
local LINES_BEFORE, LINES_AFTER = 12, 4

local TAB_WIDTH = 8

-- What remarks call a condition of each kind, with a place for "this" or "one".
local CONDITION_NAMES = { ["if"] = "the condition of %s if", loop = "the condition of %s loop", switch = "%s switch",
  ["?:"] = "the condition of %s ?:", ["&&"] = "the left side of %s &&", ["||"] = "the left side of %s ||" }

---Groups items by their file and then by their line.
---@param items { file: string, line: integer }[]
---@return fun(file: string, line: integer): table[]
local function index_by_line(items)
  local index = {}
  for _, item in ipairs(items) do
    local key = item.line .. ":" .. item.file
    index[key] = index[key] or {}
    table.insert(index[key], item)
  end
  return function(file, line) return index[line .. ":" .. file] or {} end
end

---The different strides of a line's global accesses.
---@param accesses opencl.CountedAccess[]
---@return string?
local function stride_text(accesses)
  local strides, seen = {}, {}
  for _, access in ipairs(accesses) do
    local text = access.irregular and "varies" or access.stride
    if text and not seen[text] then
      seen[text] = true
      table.insert(strides, text)
    end
  end
  return strides[1] and table.concat(strides, ", ")
end

---Says which outcomes of a condition never occurred. It returns nil if all did.
---@param condition opencl.CountedCondition
---@param name string What to call it.
---@return string?
local function missed_outcomes(condition, name)
  local missed = {}
  for position, count in ipairs(condition.taken) do
    if count == 0 then table.insert(missed, position) end
  end
  if #missed == 0 then return nil end

  if #missed == #condition.taken then return name .. " was never reached" end
  if condition.kind ~= "switch" then return ("%s was never %s"):format(name, missed[1] == 1 and "true" or "false") end

  local others = #missed
  local cases = {}
  if missed[#missed] == #condition.taken then others = others - 1 end
  if others > 0 then table.insert(cases, ("%d of its %d cases"):format(others, #condition.taken - 1)) end
  if others < #missed then table.insert(cases, "its default") end
  return ("%s never took %s"):format(name, table.concat(cases, ", nor "))
end

---A remark on each condition of a line that has missed an outcome. A macro may give one line many that read the same.
---@param conditions opencl.CountedCondition[]
---@return string[]
local function remarks_on(conditions)
  local of_kind = {}
  for _, condition in ipairs(conditions) do of_kind[condition.kind] = (of_kind[condition.kind] or 0) + 1 end

  local remarks, seen = {}, {}
  for _, condition in ipairs(conditions) do
    local name = CONDITION_NAMES[condition.kind]:format(of_kind[condition.kind] == 1 and "this" or "one")
    local remark = missed_outcomes(condition, name)
    if remark and not seen[remark] then
      seen[remark] = true
      table.insert(remarks, remark)
    end
  end
  return remarks
end

---A line of source that is safe to print: its tabs are spaces, and it has no other control character.
---@param line string
---@return string
local function printable(line)
  local added = 0
  local expanded = line:gsub("()\t", function(position)
    local width = TAB_WIDTH - (position + added - 1) % TAB_WIDTH
    added = added + width - 1
    return (" "):rep(width)
  end)
  return (expanded:gsub("[%z\1-\31\127]", "?"))
end

---The numbers of the lines to show, in order.
---@param source cldrive.SourceFile
---@param counted table<integer, table> By line.
---@return integer[]
local function shown_lines(source, counted)
  local is_shown = {}
  local function show_neighbours(line, direction, most)
    for other = line + direction, line + direction * most, direction do
      if counted[other] or not (source.lines[other] or ""):find("%S") then return end
      is_shown[other] = true
    end
  end

  for line in pairs(counted) do
    is_shown[line] = true
    show_neighbours(line, -1, LINES_BEFORE)
    show_neighbours(line, 1, LINES_AFTER)
  end
  if source.length <= SHORT_FILE_LINES then
    for line in pairs(source.lines) do is_shown[line] = true end
  end

  local numbers = {}
  for line in pairs(is_shown) do table.insert(numbers, line) end
  table.sort(numbers)

  -- A short gap is filled, as the mark for it would save little.
  local filled = {}
  for _, line in ipairs(numbers) do
    local last = filled[#filled] or line
    if line - last <= LINES_AFTER then
      for between = last + 1, line - 1 do table.insert(filled, between) end
    end
    table.insert(filled, line)
  end
  return filled
end

---One row of the listing.
---@class cldrive.ListingRow
---@field cells table<string, string|integer> By the column's key.
---@field text string What follows the columns.

---@param rows cldrive.ListingRow[] Gets the rows of one file.
---@param file string
---@param counted table<integer, table> The file's counts, by line.
---@param source cldrive.SourceFile
---@param find { accesses: function, conditions: function }
local function add_file(rows, file, counted, source, find)
  table.insert(rows, { cells = {}, text = "// " .. printable(file) })

  local last
  for _, line in ipairs(shown_lines(source, counted)) do
    if last and line > last + 1 then table.insert(rows, { cells = {}, text = "..." }) end
    last = line

    local cells, text, counts = { line = line }, printable(source.lines[line] or ""), counted[line]
    table.insert(rows, { cells = cells, text = text })
    if counts then
      for _, column in ipairs(COLUMNS) do
        if counts[column.key] ~= 0 then cells[column.key] = counts[column.key] end
      end
      cells.runs = counts.runs > 0 and counts.runs or "never"
      cells.stride = stride_text(find.accesses(file, line))
    end

    if cells.runs ~= "never" then
      for _, remark in ipairs(remarks_on(find.conditions(file, line))) do
        table.insert(rows, { cells = {}, text = text:match("^ *") .. "^ " .. remark })
      end
    end
  end
end

---@param rows cldrive.ListingRow[]
---@return string
local function lay_out(rows)
  local columns = { { key = "line", heading = { "", "line" } }, { key = "runs", heading = { "", "runs" } } }
  table.move(COLUMNS, 1, #COLUMNS, #columns + 1, columns)

  local headings, keys, widths = { { cells = {}, text = "" }, { cells = {}, text = "" } }, {}, {}
  for _, column in ipairs(columns) do
    local width = 0
    for _, row in ipairs(rows) do width = math.max(width, #tostring(row.cells[column.key] or "")) end
    if width > 0 then
      table.insert(keys, column.key)
      widths[column.key] = math.max(width, #column.heading[1], #column.heading[2])
      headings[1].cells[column.key], headings[2].cells[column.key] = column.heading[1], column.heading[2]
    end
  end

  local lines = {}
  for _, row in ipairs(table.move(rows, 1, #rows, #headings + 1, headings)) do
    local cells = {}
    for position, key in ipairs(keys) do
      local cell = tostring(row.cells[key] or "")
      cells[position] = (" "):rep(widths[key] - #cell) .. cell
    end
    table.insert(lines, (table.concat(cells, "  ") .. " | " .. row.text):match("^.*%S"))
  end
  return table.concat(lines, "\n")
end

---@param counts opencl.Counts
---@param texts table<string, cldrive.SourceFile> By name. A file may be missing.
---@return string
function listing.text(counts, texts)
  local files, counted = {}, {}
  for _, line in ipairs(counts.lines) do
    if not counted[line.file] then
      table.insert(files, line.file)
      counted[line.file] = {}
    end
    counted[line.file][line.line] = line
  end
  if not files[1] then return "The kernel has no code." end

  local rows = {}
  local find = { accesses = index_by_line(counts.accesses), conditions = index_by_line(counts.conditions) }
  for _, file in ipairs(files) do add_file(rows, file, counted[file], texts[file] or sources.UNKNOWN, find) end
  return lay_out(rows)
end

return listing
