-- The ways in which people write a list of sizes.
local core = require "opencl.core"

local spelling = {}

local MULTIPLICATION_SIGN = "\u{d7}"

---Reads the number at `start`, and returns it with the position after it.
local function read_number(text, start)
  -- The x of a hexadecimal number is no separator. Nor could it be one, since no size is 0.
  local word = text:match("^0[xX]%x[^%s,xX]*", start) or text:match("^[^%s,xX]+", start)
  local number = word and core.parse_number(word)
  if not number then return nil, start end
  return math.tointeger(number) or number, start + #word
end

---Reads "8,8", "8x8", "8 8", "[8, 8]" or "(8,)", whose numbers are as for `core.parse_number`.
---@param text string
---@return number[]? sizes Nil where the text is no such list. Whole numbers are integers.
function spelling.sizes(text)
  local list = text:match("^%s*[%[({](.-),?%s*[%])}]%s*$") or text
  list = list:gsub(MULTIPLICATION_SIGN, "x")

  local sizes, position = {}, list:match("^%s*()")
  while true do
    local number, after = read_number(list, position)
    if not number then return nil end
    sizes[#sizes + 1] = number
    if not list:find("%S", after) then return sizes end
    position = list:match("^%s*[,xX]?%s*()", after)
  end
end

---The one number that a text such as "1,024" probably stands for. "128,128" has the same form, so that
---is not enough: a group must have a leading zero, or the whole must be a round number.
---@param text string
---@return string? digits
function spelling.as_thousands(text)
  local first, separator, rest = text:match("^%s*([1-9]%d?%d?)([,. ])(%d[%d,. ]-)%s*$")
  if not first or (separator .. rest):gsub("%" .. separator .. "%d%d%d", "") ~= "" then return nil end

  local digits = first .. rest:gsub("%D", "")
  local whole = tonumber(digits)
  local has_leading_zero = (separator .. rest):find("%D0") ~= nil
  local is_round = whole % 1024 == 0 or #first == 1 and whole % 100 == 0
  return (has_leading_zero or is_round) and digits or nil
end

---Attaches a note to a list of sizes. It stays out of the list itself, which goes into records.
---@param sizes integer[]
---@param note string?
---@return integer[] sizes
function spelling.with_note(sizes, note) return setmetatable(sizes, note and { note = note }) end

---@param sizes any
---@return string? note
function spelling.note_of(sizes)
  local metatable = type(sizes) == "table" and getmetatable(sizes)
  return type(metatable) == "table" and metatable.note or nil
end

return spelling
