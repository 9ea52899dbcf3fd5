-- usage: bundle.lua SYMBOL FILE...
-- Writes C that holds each Lua file as bytecode, in an array of bind_chunk called SYMBOL. A file's
-- module name is its path below the first folder called lua, or else its base name.
local symbol = arg[1]

local BYTES_PER_LINE = 64

---Any bytes as C string literals, one on each line.
---@param text string
---@return string
local function c_string(text)
  local lines = {}
  for first = 1, #text, BYTES_PER_LINE do
    local escaped = text:sub(first, first + BYTES_PER_LINE - 1):gsub("[^%w _.]", function(byte)
      return ("\\%03o"):format(byte:byte())
    end)
    table.insert(lines, '"' .. escaped .. '"')
  end
  return table.concat(lines, "\n")
end

---Prints one element of the array.
---@param path string
local function print_chunk(path)
  local relative = ("/" .. path):match("/lua/(.*)") or path:match("[^/]*$")
  local module = relative:gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")

  -- `load` does not accept a "#!" line. As a comment, it keeps the line numbers right.
  local file <close> = assert(io.open(path, "rb"))
  local source = file:read("a"):gsub("^#!", "--")

  -- "@[clobj]/" is BIND_CHUNK_PREFIX. An error skips the frames with this prefix, so that it names the user's line.
  local code = string.dump(assert(load(source, "@[clobj]/" .. relative)))
  print(("{%s, %d,\n%s},"):format(c_string(module), #code, c_string(code)))
end

print('#include "support/bundle.h"')
print(("const bind_chunk %s[] = {"):format(symbol))
for position = 2, #arg do print_chunk(arg[position]) end
print("{0, 0, 0}};")
