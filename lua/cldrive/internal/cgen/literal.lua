-- Writes text, numbers and arrays as C literals.
local core = require "opencl.core"

local literal = {}

-- Lines of literals are broken after about this many characters.
local LINE_WIDTH = 96
local INDENT_WIDTH = #"    "
local OCTAL_ESCAPE_WIDTH = #"\\000"
-- An array with more numbers than this is written as a string of bytes, which compiles much faster than a list.
local MAX_LISTED_NUMBERS = 4096

-- C's spelling of the floats that `core.format_number` does not print as C literals.
local SPECIAL_FLOATS = { nan = "NAN", inf = "INFINITY", ["-inf"] = "-INFINITY", ["-0"] = "-0.0" }

-- Other bytes than printable ASCII get an octal escape, which ends after three digits. A hexadecimal escape has no
-- such limit, and would take in a digit that follows it.
local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }
for byte = 0, 255 do
  local character = string.char(byte)
  if not ESCAPES[character] and not character:find("[ -~]") then ESCAPES[character] = ("\\%03o"):format(byte) end
end

---Two question marks in a row may begin a trigraph, so each but the first is escaped.
local function escape_question_marks(marks) return "?" .. ("\\?"):rep(#marks - 1) end

local function quote(piece)
  local escaped = piece:gsub(".", ESCAPES):gsub("%?%?+", escape_question_marks)
  return '"' .. escaped .. '"'
end

---Returns string literals that together hold exactly these bytes. Each line of the text begins a new literal.
---@param text string
---@param separator? string What goes between the literals; a newline by default.
---@return string
function literal.string(text, separator)
  if text == "" then return '""' end

  local pieces = {}
  for line in text:gmatch("[^\n]*\n?") do
    -- A NUL byte is a sign of binary data, in which most bytes need an escape.
    local step = line:find("\0", 1, true) and LINE_WIDTH // OCTAL_ESCAPE_WIDTH or LINE_WIDTH
    for first = 1, #line, step do pieces[#pieces + 1] = quote(line:sub(first, first + step - 1)) end
  end
  return table.concat(pieces, separator or "\n")
end

---Returns a constant for a `double`.
---@param number number
---@return string
function literal.real(number)
  local text = core.format_number(number * 1.0)
  return SPECIAL_FLOATS[text] or text
end

---Returns a constant for a 64-bit unsigned integer.
---@param number integer A negative number stands for the unsigned one with the same bits.
---@return string
function literal.unsigned(number)
  if number < 0 then return ("0x%xu"):format(number) end
  return ("%d"):format(number)
end

---Returns the C constant for one printed number of a scalar type.
local function typed_constant(text, scalar)
  if SPECIAL_FLOATS[text] then return SPECIAL_FLOATS[text] end
  if scalar == "ulong" then return text .. "u" end
  if scalar == "float" and text:find("[.e]") then return text .. "f" end
  return text
end

---Returns an array's numbers as the lines of an initializer, or nil if it is too long or C cannot write them exactly.
---@param array opencl.Array
---@return string?
function literal.initializer(array)
  local scalar = array.type.scalar
  if not scalar or scalar == "half" or scalar == "bool" then return nil end
  if #array * array.type.count > MAX_LISTED_NUMBERS then return nil end

  -- NAN would lose the bits of a NaN, and C has no literal for the smallest long.
  local text = array:as(scalar):format()
  if text:find("nan") or text:find(tostring(math.mininteger), 1, true) then return nil end

  local lines, line = {}, ""
  for number in text:sub(2, -2):gmatch("%S+") do
    if #line + #number > LINE_WIDTH - INDENT_WIDTH then
      table.insert(lines, line)
      line = ""
    end
    line = line .. " " .. typed_constant(number, scalar) .. ","
  end
  table.insert(lines, line)
  return table.concat(lines, "\n   ")
end

---Returns the definition of a C constant that has exactly an array's bytes.
---@param name string
---@param array opencl.Array
---@return string
function literal.array(name, array)
  local numbers = literal.initializer(array)
  if numbers then return ("static const cl_%s %s[] = {\n   %s\n};\n"):format(array.type.scalar, name, numbers) end
  return ("static const char %s[] =\n    %s;\n"):format(name, literal.string(array:bytes(), "\n    "))
end

return literal
