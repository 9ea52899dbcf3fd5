-- usage: paste.lua HEADER...
-- Writes a Lua module that holds each header's text under its base name, ready to be pasted into one
-- C file: without its include guard, its includes of the others, or the note that it is pasted.
print("return {")
for _, path in ipairs(arg) do
  local file <close> = assert(io.open(path, "rb"))
  local text = file:read("a")
    :gsub("%s+Reproducers carry this text, so it is plain C99%.", "")
    :gsub("#ifndef (%S+)\n#define %1\n", "", 1)
    :gsub("\n#endif\n$", "")
    :gsub('#include "[^\n]*\n', "")
    :gsub("#include <clobj/[^\n]*\n", "")
    :gsub("\n\n\n+", "\n\n")
  print(("%s = %q,"):format(path:match("([%w_]+)%.h$"), text))
end
print("}")
