-- Text, numbers and arrays as C writes them.
local core = require "opencl.core"

local literal = {}

local WIDTH = 96
local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }
-- Three octal digits end by themselves, where a hexadecimal escape would swallow the next character.
for byte = 0, 255 do
  local character = string.char(byte)
  if byte < 32 or byte > 126 then ESCAPES[character] = ESCAPES[character] or ("\\%03o"):format(byte) end
end

local function quote(piece)
  -- Two question marks may begin a trigraph.
  return '"' .. piece:gsub(".", ESCAPES):gsub("%?%?+", function(marks) return "?" .. ("\\?"):rep(#marks - 1) end) .. '"'
end

---String literals that together hold exactly these bytes, one for each line.
---@param text string
---@param separator? string What goes between them; a newline by default.
---@return string
function literal.string(text, separator)
  local pieces = {}
  for line in text:gmatch("[^\n]*\n?") do
    local step = line:find("\0", 1, true) and WIDTH // 4 or WIDTH
    for first = 1, #line, step do pieces[#pieces + 1] = quote(line:sub(first, first + step - 1)) end
  end
  return pieces[1] and table.concat(pieces, separator or "\n") or '""'
end

local SPECIAL = { nan = "NAN", inf = "INFINITY", ["-inf"] = "-INFINITY", ["-0"] = "-0.0" }

---@param number number
---@return string
function literal.real(number)
  local text = core.format_number(number * 1.0)
  return SPECIAL[text] or text
end

---@param number integer Read as unsigned.
---@return string
function literal.unsigned(number)
  return (number < 0 and "0x%xu" or "%d"):format(number)
end

local MOST_LISTED = 4096

---The numbers of a short array, where C can spell each of them exactly.
local function listed(array)
  local type = array.type
  if not type.scalar or type.scalar == "half" or type.scalar == "bool" or #array * type.count > MOST_LISTED then
    return nil
  end
  local text = array:as(type.scalar):format()
  if text:find("nan") or text:find("-9223372036854775808", 1, true) then return nil end
  local lines, line = {}, ""
  for word in text:sub(2, -2):gmatch("%S+") do
    local suffix = type.scalar == "ulong" and "u" or type.scalar == "float" and word:find("[.e]") and "f" or ""
    if #line + #word > WIDTH - 4 then lines[#lines + 1], line = line, "" end
    line = line .. " " .. (SPECIAL[word] or word .. suffix) .. ","
  end
  lines[#lines + 1] = line
  return table.concat(lines, "\n   ")
end

---The definition of a constant that has an array's bytes.
---@param name string
---@param array opencl.Array
---@return string
function literal.array(name, array)
  local numbers = listed(array)
  if numbers then return ("static const cl_%s %s[] = {\n   %s\n};\n"):format(array.type.scalar, name, numbers) end
  return ("static const char %s[] =\n    %s;\n"):format(name, literal.string(array:bytes(), "\n    "))
end

return literal
