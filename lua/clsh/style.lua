-- Laying text out for the terminal, if there is one.
local core = require "opencl.core"
local units = require "cldrive.internal.record.units"

local style = {}

-- The terminal's code for each role that text may have.
local COLORS = { name = "1", faint = "2", error = "31", string = "32", number = "33", type = "36" }

local DEFAULT_WIDTH = 80 -- For output that is no terminal, or one narrower than MIN_WIDTH.
local MIN_WIDTH = 20
local MAX_PARAGRAPH_WIDTH = 100
local COLUMN_GAP = "  "

---@param stream? "output"|"messages"
---@return boolean
function style.has_color(stream)
  return core.terminal_width(stream or "output") ~= nil and (core.getenv("NO_COLOR") or "") == ""
    and core.getenv("TERM") ~= "dumb"
end

---@param role "name"|"faint"|"error"|"string"|"number"|"type"
---@param text string
---@param stream? "output"|"messages"
---@return string
function style.paint(role, text, stream)
  if not style.has_color(stream) then return text end
  return ("\27[%sm%s\27[0m"):format(COLORS[role], text)
end

---@return integer
function style.width()
  local width = core.terminal_width("output") or 0
  return width >= MIN_WIDTH and width or DEFAULT_WIDTH
end

---How many columns a line takes.
---@param text string
---@return integer
function style.length(text)
  local plain = text:gsub("\27%[[%d;]*m", "")
  return utf8.len(plain) or #plain
end

---Breaks a paragraph into indented lines.
---@param text string
---@param indent string
---@param width? integer
---@return string
function style.wrap(text, indent, width)
  local lines, room = {}, (width or math.min(style.width(), MAX_PARAGRAPH_WIDTH)) - #indent
  for word in text:gmatch("%S+") do
    local longer = lines[1] and lines[#lines] .. " " .. word
    if longer and style.length(longer) < room then lines[#lines] = longer else lines[#lines + 1] = word end
  end
  return indent .. table.concat(lines, "\n" .. indent)
end

---Lines cells up in columns.
---@param rows string[][]
---@return string
function style.table(rows)
  local widths, lines = {}, {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do widths[column] = math.max(widths[column] or 0, style.length(cell)) end
  end

  for index, row in ipairs(rows) do
    local cells = {}
    for column, cell in ipairs(row) do cells[column] = cell .. (" "):rep(widths[column] - style.length(cell)) end
    lines[index] = table.concat(cells, COLUMN_GAP):match("^.*%S") or ""
  end
  return table.concat(lines, "\n")
end

---Fills the terminal's width with words, in columns that read downwards.
---@param words string[]
---@return string
function style.columns(words)
  local widest, rows = 0, {}
  for _, word in ipairs(words) do widest = math.max(widest, style.length(word)) end
  local columns = math.max(1, style.width() // (widest + #COLUMN_GAP))
  local height = math.ceil(#words / columns)

  for index, word in ipairs(words) do
    local row = (index - 1) % height + 1
    rows[row] = rows[row] or {}
    table.insert(rows[row], word)
  end
  return style.table(rows)
end

style.duration = units.duration

return style
