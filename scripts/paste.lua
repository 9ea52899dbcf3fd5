-- usage: paste.lua HEADER...
-- Writes a Lua module that lists the definitions in some headers, so that a reproducer can carry only those that it
-- uses. Each has the names that it defines, and its text, with any #include directly above it and without comments.

---The names that a definition makes: an enum's constants, a macro, or a function or variable.
local function names_in(text)
  local code = text:gsub("#include[^\n]*\n", "")
  if not code:find("^enum") then
    return { code:match("^#define ([%w_]+)") or code:match("^static .-([%w_]+)[(%[;]") }
  end

  local names = {}
  for name in code:gmatch("([%u_]+) =") do table.insert(names, name) end
  return names
end

---Whether a line is the last one of a definition that began with `first`.
local function ends_definition(first, line)
  if first:find("^#define") then return not line:find("\\$") end
  return line:find("^}") ~= nil or line:find("^static.*[;}]$") ~= nil
end

print("return {")
for _, path in ipairs(arg) do
  local file <close> = assert(io.open(path, "rb"))
  local code = file:read("a"):gsub("%f[^\n%z]/%*.-%*/\n", ""):gsub("#ifndef (%S+)\n#define %1\n", "", 1)

  local lines, in_body = {}, false
  for line in code:gmatch("([^\n]*)\n") do
    if line ~= "" then
      table.insert(lines, line)
      in_body = in_body or line:find("{$") ~= nil
    elseif not in_body then
      lines = {}
    end

    if lines[1] and ends_definition(lines[1], line) then
      local text = table.concat(lines, "\n") .. "\n"
      local names = table.concat(names_in(text), " ")
      if names ~= "" then print(("{ names = %q, text = %q },"):format(names, text)) end
      lines, in_body = {}, false
    end
  end
end
print("}")
