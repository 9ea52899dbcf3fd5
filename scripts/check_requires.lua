-- usage: check_requires.lua FILE...
-- Fails if the given modules, whose paths begin with lua/, require each other in a circle. A `require` inside a
-- function counts too.
--
-- The entries of each folder are checked against each other, and a subfolder counts as one entry with all that it
-- holds. So this finds a circle between files, and also two folders that use each other through different files.

---@type table<string, string> The path of each module, by its name.
local paths = {}
for _, path in ipairs(arg) do
  local name = path:gsub("^lua/", ""):gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  paths[name] = path
end

---@param map table<string, any>
---@return string[]
local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do table.insert(keys, key) end
  table.sort(keys)
  return keys
end

---Whether a position in a line of Lua is outside its quoted strings and its comment.
---@param line string
---@param position integer
---@return boolean
local function is_code(line, position)
  local before = line:sub(1, position - 1):gsub("\\.", "")
  local open_quote
  for at = 1, #before do
    local char = before:sub(at, at)
    if open_quote then
      if char == open_quote then open_quote = nil end
    elseif char == '"' or char == "'" then
      open_quote = char
    elseif before:sub(at, at + 1) == "--" then
      return false
    end
  end
  return open_quote == nil
end

---The module names that follow `require` in a line.
---@param line string
---@return string[]
local function required_names(line)
  local names = {}
  for position, name in line:gmatch("()%f[%w_]require[%s(,]*[\"']([%w_.]+)[\"']") do
    if is_code(line, position --[[@as integer]]) then table.insert(names, name) end
  end
  return names
end

---The files that a line requires. Modules in C and generated ones have no file here, and are left out.
---@param line string
---@return string[]
local function required_paths(line)
  local found = {}
  for _, name in ipairs(required_names(line)) do
    if name:sub(-1) == "." then
      -- In `require("folder." .. name)`, the name may be that of any module in the folder.
      for _, other in ipairs(sorted_keys(paths)) do
        if other:match("^(.*%.)") == name then table.insert(found, paths[other]) end
      end
    elseif paths[name] then
      table.insert(found, paths[name])
    end
  end
  return found
end

---The entries that hold two different files, in the innermost folder that holds both. For lua/a/b/x.lua and
---lua/a/y.lua, these are lua/a/b/ and lua/a/y.lua.
---@param from string
---@param to string
---@return string, string
local function sibling_entries(from, to)
  local shared = ""
  for folder in from:gmatch("[^/]*/") do
    if to:sub(1, #shared + #folder) ~= shared .. folder then break end
    shared = shared .. folder
  end
  return shared .. from:match("^[^/]*/?", #shared + 1), shared .. to:match("^[^/]*/?", #shared + 1)
end

---@type table<string, table<string, string>> `uses[a][b]` describes a line by which entry a requires entry b.
local uses = {}

---@param path string
local function add_uses(path)
  local number = 0
  for line in io.lines(path) do
    number = number + 1
    for _, required in ipairs(required_paths(line)) do
      if required ~= path then
        local user, used = sibling_entries(path, required)
        uses[user] = uses[user] or {}
        uses[user][used] = uses[user][used] or ("%s:%d requires %s"):format(path, number, required)
      end
    end
  end
end

local circles = 0

---@param circle string[] Entries, of which each uses the next and the last uses the first.
local function report(circle)
  circles = circles + 1
  io.stderr:write(("a circle of require: %s -> %s\n"):format(table.concat(circle, " -> "), circle[1]))
  for position, entry in ipairs(circle) do
    io.stderr:write("  ", uses[entry][circle[position + 1] or circle[1]], "\n")
  end
end

-- The state of a depth-first search: the chain of entries that leads to the current one, and the finished entries.
local chain, position_in_chain, is_finished = {}, {}, {}

---@param entry string
local function visit(entry)
  if is_finished[entry] then return end
  if position_in_chain[entry] then return report { table.unpack(chain, position_in_chain[entry]) } end

  table.insert(chain, entry)
  position_in_chain[entry] = #chain
  for _, used in ipairs(sorted_keys(uses[entry] or {})) do visit(used) end
  table.remove(chain)
  is_finished[entry] = true
end

for _, path in ipairs(arg) do add_uses(path) end
for _, entry in ipairs(sorted_keys(uses)) do visit(entry) end

if circles > 0 then
  io.stderr:write("Move what both sides need into a module of its own, or pass it in as a parameter.\n")
  os.exit(1)
end
