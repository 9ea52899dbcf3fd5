-- usage: bundle.lua SYMBOL FILE...
-- Writes C that holds each Lua file as bytecode, in an array of bind_chunk called SYMBOL. A file's
-- module name is its path below the first folder called lua, or else its base name.
local symbol = arg[1]

---@param text string
---@return string
local function c_string(text)
  local lines = {}
  for first = 1, #text, 64 do
    lines[#lines + 1] = '"' .. text:sub(first, first + 63):gsub("[^%w _.]", function(byte)
      return ("\\%03o"):format(byte:byte())
    end) .. '"'
  end
  return table.concat(lines, "\n")
end

print('#include "support/bundle.h"')
print(("const bind_chunk %s[] = {"):format(symbol))
for _, path in ipairs(table.move(arg, 2, #arg, 1, {})) do
  local relative = ("/" .. path):match("/lua/(.*)") or path:match("[^/]*$")
  local module = relative:gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  local file <close> = assert(io.open(path, "rb"))
  local source = file:read("a"):gsub("^#!", "--")
  -- The prefix is BIND_CHUNK_PREFIX: errors skip these frames to name the user's line.
  local code = string.dump(assert(load(source, "@[clobj]/" .. relative)))
  print(("{%s, %d,\n%s},"):format(c_string(module), #code, c_string(code)))
end
print("{0, 0, 0}};")
