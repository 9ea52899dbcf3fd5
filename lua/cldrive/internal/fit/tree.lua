-- The syntax trees of a source's functions, made from the worker's listing of clang's tree. lib/checks/listing.h
-- describes that text.

---@class cldrive.fit.Lines
---@field line integer
---@field last_line integer

---An expression or a statement. Its items are its children.
---@class cldrive.fit.Node: cldrive.fit.Lines
---@field kind string Such as "binary", "call" or "loop".
---@field detail string An operator, a name, a constant's value, an array's length, or what identifies a variable.
---@field [integer] cldrive.fit.Node

local tree = {}

---@param text string The lines of one function.
---@return cldrive.fit.Node
local function read_function(text)
  local stack, top = {}, 0
  for kind, count, line, last_line, detail in text:gmatch("(%l+) (%d+) (%d+) (%d+) ([^\n]*)") do
    local first = top - tonumber(count) + 1
    local node = { kind = kind, detail = detail, line = tonumber(line), last_line = tonumber(last_line) }
    stack[first] = table.move(stack, first, top, 1, node)
    top = first
  end
  return stack[top]
end

---Returns a source's functions by name. Each is read when it is first used, so that the time to fit a kernel does
---not depend on the others in its file. Of overloaded functions, the first stands for all.
---@param listing string
---@return table<string, cldrive.fit.Node>
function tree.functions(listing)
  local texts, start = {}, 1
  for name, after in listing:gmatch("\nfunction %d+ %d+ %d+ ([^\n]*)()") do
    texts[name] = texts[name] or listing:sub(start, after)
    start = after
  end

  local function load(functions, name)
    if not texts[name] then return nil end
    functions[name] = read_function(texts[name])
    return functions[name]
  end
  return setmetatable({}, { __index = load })
end

return tree
