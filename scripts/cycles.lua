-- usage: cycles.lua [--folders] OBJECT_FILE...
-- Fails if the object files use each other's symbols in a circle, and prints that circle.
-- With --folders, the files of one folder count as one.
local by_folder = arg[1] == "--folders"
local files = table.move(arg, by_folder and 2 or 1, #arg, 1, {})

local function unit_of(file)
  if by_folder then return file:match("^(.*)/") end
  return file
end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

-- Each line of nm's output is "FILE: SYMBOL TYPE ...", and the type U marks a use.
local defined_in, uses = {}, {}
local nm = assert(io.popen("nm -A -P -g " .. table.concat(files, " ")))
for line in nm:lines() do
  local file, symbol, kind = line:match("^(.-): (%S+) (%a)")
  if kind == "U" then
    uses[#uses + 1] = { unit = unit_of(file), symbol = symbol }
  elseif kind then
    defined_in[symbol] = unit_of(file)
  end
end
assert(nm:close(), "nm failed")

-- needs[a][b] is one of the symbols that unit a takes from unit b.
local needs = {}
for _, use in ipairs(uses) do
  local provider = defined_in[use.symbol]
  if provider and provider ~= use.unit then
    needs[use.unit] = needs[use.unit] or {}
    needs[use.unit][provider] = use.symbol
  end
end

-- A depth-first search. It has found a circle when it reaches a unit that is on its current path.
local path, place_on_path, cleared = {}, {}, {}
local function visit(unit)
  if cleared[unit] then return end
  path[#path + 1] = unit

  if place_on_path[unit] then
    io.stderr:write("These call each other in a circle; move a function to break it:\n")
    for i = place_on_path[unit], #path - 1 do
      local from, to = path[i], path[i + 1]
      io.stderr:write(("  %s uses %s from %s\n"):format(from, needs[from][to], to))
    end
    os.exit(1)
  end

  place_on_path[unit] = #path
  for _, provider in ipairs(sorted_keys(needs[unit] or {})) do
    visit(provider)
  end
  path[#path] = nil
  cleared[unit] = true
end

for _, unit in ipairs(sorted_keys(needs)) do
  visit(unit)
end
