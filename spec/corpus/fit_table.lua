-- usage: clsh fit_table.lua RESULT...
-- Prints the table of what fit_measure.lua found, with a row for each folder of results, and then the kernels that fall
-- short. Fails where a figure is below its `least`, or without one below its target.
local core = require "opencl.core"

local LEAST_ITEMS = 64

local function passes(row) return not row.fault end
local function works(row) return passes(row) and row.changed > 0 and row.items >= LEAST_ITEMS end
local function is_busy(row) return works(row) and 2 * row.changed >= row.items end

-- A kernel that could not be run counts as one that branches, with no block run.
local function blocks_run(row)
  if not passes(row) or not row.blocks then return 0 end
  if row.blocks == 1 then return nil end
  return row.blocks_run / row.blocks
end

local function blocks_possible(row)
  if not passes(row) or not row.blocks then return 1 end
  if row.blocks == 1 then return nil end
  assert(row.ceiling >= row.blocks_run, row.kernel .. " ran more blocks than fit_ceiling.cpp thinks possible")
  return row.ceiling / row.blocks
end

local function is_whole(share) return share and share == 1 end
local function every_block(row) return is_whole(blocks_run(row)) end
local function every_block_possible(row) return is_whole(blocks_possible(row)) end

-- Each measure gives a kernel's share: a number, true or false, or nil if the kernel does not count.
-- One launch cannot run both sides of a condition on an argument, so the two of blocks have a `ceiling`.
local MEASURES = {
  { label = "In bounds", target = 99.5, of = passes },
  { label = "Also free of races, and changes an output", target = 93,
    of = function(row) return passes(row) and not row.race and row.changed > 0 end },
  { label = "Blocks run", target = 97, least = 94, of = blocks_run, ceiling = blocks_possible },
  { label = "Every block run", target = 80, least = 68, of = every_block, ceiling = every_block_possible },
  { label = "Changes an output on 64 work-items or more", target = 90, of = works },
  { label = "Changes as many elements as half its work-items", target = 70, of = is_busy },
  { label = "No buffer would do at half its size", target = 100, of = function(row) return not row.slack end },
}

local function percentage(set, share_of)
  local sum, count = 0, 0
  for _, row in ipairs(set) do
    local share = share_of(row)
    if share ~= nil then count = count + 1 end
    if share then sum = sum + (share == true and 1 or share) end
  end
  return count > 0 and 100 * sum / count or 100
end

local sets, all = {}, { name = "All" }
for _, path in ipairs(arg) do
  local name = path:match("([^/]+)/[^/]+$")
  if not sets[name] then
    sets[name] = { name = name }
    table.insert(sets, sets[name])
  end
  for line in io.lines(path) do
    local row = core.json_decode(line)
    table.insert(sets[name], row)
    table.insert(all, row)
  end
end
table.insert(sets, all)

local function print_row(name, count, cell)
  local cells = { name, count }
  for _, measure in ipairs(MEASURES) do table.insert(cells, cell(measure)) end
  print("| " .. table.concat(cells, " | ") .. " |")
end

print_row("Set", "Kernels", function(measure) return measure.label end)
print_row("---", "---", function() return "---" end)
print_row("Target", "", function(measure) return measure.target .. "%" end)
for _, set in ipairs(sets) do
  print_row(set.name, #set, function(measure) return ("%.1f%%"):format(percentage(set, measure.of)) end)
end
print_row("The most that one launch can reach", "", function(measure)
  return measure.ceiling and ("%.1f%%"):format(percentage(all, measure.ceiling)) or ""
end)

local function shortfalls(row)
  if row.fault then return { row.fault } end

  local causes = {}
  if row.race then table.insert(causes, row.race .. (row.tells_race and "" or " (which --fit did not report)")) end
  if row.slack then table.insert(causes, row.slack .. " would do at half its size") end
  if not is_busy(row) then
    table.insert(causes, ("changes %d elements on %d work-items"):format(row.changed, row.items))
  end
  if every_block(row) == false then
    table.insert(causes, ("runs %s of %s blocks, of at most %s"):format(row.blocks_run, row.blocks, row.ceiling))
  end
  return causes
end

print()
for _, row in ipairs(all) do
  local causes = shortfalls(row)
  if causes[1] then print(("%s %s: %s"):format(row.file, row.kernel, table.concat(causes, "; "))) end
end

local passed = #all > 0
for _, measure in ipairs(MEASURES) do
  local figure = percentage(all, measure.of)
  if figure < measure.target then
    print(("The target of %s%% is missed: %s"):format(measure.target, measure.label))
  end
  if figure < (measure.least or measure.target) then passed = false end
end
os.exit(passed)
