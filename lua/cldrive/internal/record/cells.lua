-- Writes cells as one line of CSV, and reads them back.
local core = require "opencl.core"

local cells = {}

local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

-- As in a record's JSON, a byte that is not valid UTF-8 is written as the private character at this offset plus it.
local PRIVATE_CHARACTERS = 0xEF00

-- A spreadsheet runs a cell that begins like this as a formula. A leading apostrophe keeps it as text.
local FORMULA = " *[=+@-]"

local function as_utf8(text)
  local pieces, start = {}, 1
  while true do
    local valid, bad = utf8.len(text, start)
    if valid then return table.concat(pieces) .. text:sub(start) end
    pieces[#pieces + 1] = text:sub(start, bad - 1) .. utf8.char(PRIVATE_CHARACTERS + text:byte(bad))
    start = bad + 1
  end
end

local function encode_cell(value)
  if not value then return "" end
  if math.type(value) == "float" then return core.format_number(value) end
  if type(value) ~= "string" then return tostring(value) end

  local text = as_utf8(value):gsub("[%z\1-\31\127]", function(byte)
    return ESCAPES[byte] or ("\\x%02x"):format(byte:byte())
  end)
  if text:find("^" .. FORMULA) then text = "'" .. text end
  if text:find('[",;]') then return '"' .. text:gsub('"', '""') .. '"' end
  return text
end

---A line, with its newline. Nil is an empty cell, and control characters are written as escapes.
---@param count integer Of cells.
---@param value_at fun(position: integer): any
---@return string
function cells.encode(count, value_at)
  local texts = {}
  for position = 1, count do texts[position] = encode_cell(value_at(position)) end
  return table.concat(texts, ",") .. "\n"
end

---Removes the quotes and the apostrophe that `encode_cell` may have added.
local function decode_cell(text)
  text = text:gsub('^"(.*)"$', "%1"):gsub('""', '"')
  return (text:gsub("^'(" .. FORMULA .. ")", "%1"))
end

---The text of each cell in a line. Escapes stay as they are.
---@param line string
---@return string[]
function cells.decode(line)
  local texts, pending = {}, ""
  for piece in (line:gsub("\r?\n$", "") .. ","):gmatch("([^,]*),") do
    pending = pending .. piece

    -- After an odd number of quotes, the comma is inside a quoted cell.
    local _, quotes = pending:gsub('"', "")
    if quotes % 2 == 1 then
      pending = pending .. ","
    else
      table.insert(texts, decode_cell(pending))
      pending = ""
    end
  end
  return texts
end

return cells
