-- Reading a list of sizes in the ways that people write one, and noticing a thousands separator in it.
local core = require "opencl.core"

local spelling = {}

local MULTIPLICATION_SIGN = "\u{d7}"

---Reads the number at `start`, and returns it with the position after it.
---@param text string
---@param start integer
---@return number?, integer
local function read_number(text, start)
  -- The x in "0x10" is not a separator: no size is 0, so the text cannot mean 0 by 10.
  local token = text:match("^0[xX]%x[^%s,xX]*", start) or text:match("^[^%s,xX]+", start)
  local number = token and core.parse_number(token)
  if not number then return nil, start end
  return math.tointeger(number) or number, start + #token
end

---Reads "8,8", "8x8", "8 8", "[8, 8]" or "(8,)", whose numbers are as for `core.parse_number`.
---@param text string
---@return number[]? sizes Nil where the text is no such list. Whole numbers are integers.
function spelling.sizes(text)
  local without_brackets = text:match("^%s*[%[({](.-),?%s*[%])}]%s*$") or text
  local list = without_brackets:gsub(MULTIPLICATION_SIGN, "x")

  local sizes, position = {}, list:match("^%s*()")
  while true do
    local number, after = read_number(list, position)
    if not number then return nil end
    table.insert(sizes, number)
    if not list:find("%S", after) then return sizes end
    position = list:match("^%s*[,xX]?%s*()", after)
  end
end

---The one number that a text such as "1,024" probably stands for. Groups of three digits are not enough evidence,
---since "128,128" has them too: a group must also have a leading zero, or the whole must be a round number.
---@param text string
---@return string? digits
function spelling.as_thousands(text)
  local first, separator, rest = text:match("^%s*([1-9]%d?%d?)([,. ])(%d[%d,. ]-)%s*$")
  if not first then return nil end

  local groups = separator .. rest
  local has_groups_of_three = groups:gsub("%" .. separator .. "%d%d%d", "") == ""
  if not has_groups_of_three then return nil end

  local digits = first .. rest:gsub("%D", "")
  local whole = tonumber(digits)
  local has_leading_zero = groups:find("%D0") ~= nil
  local is_round = whole % 1024 == 0 or (#first == 1 and whole % 100 == 0)
  if has_leading_zero or is_round then return digits end
  return nil
end

---Attaches a note for the user to a list of sizes. The note is in the metatable, because the list goes into records.
---@param sizes integer[]
---@param note string?
---@return integer[] sizes
function spelling.with_note(sizes, note) return setmetatable(sizes, note and { note = note }) end

---The note that `with_note` attached, if any.
---@param sizes any
---@return string? note
function spelling.note_of(sizes)
  local metatable = type(sizes) == "table" and getmetatable(sizes)
  if type(metatable) ~= "table" then return nil end
  return metatable.note
end

return spelling
