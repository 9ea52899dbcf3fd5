-- usage: clsh fit_table.lua RESULT...
-- Prints the table of what fit_measure.lua found, with a column for each folder of results, and then
-- the kernels that fall short. Fails unless the targets are met.
local core = require "opencl.core"

local function passes(row) return not row.fault end
local function works(row) return passes(row) and row.changed > 0 and row.items >= 64 end
local function is_busy(row) return works(row) and 2 * row.changed >= row.items end

local MEASURES = {
  { "Pass, and stay in bounds on Oclgrind", 97, passes },
  { "Also change an output, on 64 work-items or more", 90, works },
  { "Change as many elements as half their work-items", 70, is_busy },
  { "Have no enlarged buffer that would do at half its size", 100, function(row) return not row.slack end },
}

local sets, all = {}, { name = "All" }
for _, path in ipairs(arg) do
  local name = path:match("([^/]+)/[^/]+$")
  if not sets[name] then
    sets[name] = { name = name }
    sets[#sets + 1] = sets[name]
  end
  for line in io.lines(path) do
    table.insert(sets[name], core.json_decode(line))
    table.insert(all, core.json_decode(line))
  end
end
sets[#sets + 1] = all

local function count(set, holds)
  local total = 0
  for _, row in ipairs(set) do total = total + (holds(row) and 1 or 0) end
  return total
end

local function print_row(label, cell, last)
  local cells = { label }
  for _, set in ipairs(sets) do cells[#cells + 1] = cell(set) end
  print(("| %s | %s |"):format(table.concat(cells, " | "), last))
end

print_row("Kernels that", function(set) return set.name end, "Target")
print_row("---", function() return "---" end, "---")
print_row("Build", function(set) return #set end, "")
local met = #all > 0
for _, measure in ipairs(MEASURES) do
  local label, target, holds = table.unpack(measure)
  print_row(label, function(set) return ("%d (%.1f%%)"):format(count(set, holds), 100 * count(set, holds) / #set) end,
    target .. "%")
  met = met and 100 * count(all, holds) >= target * #all
end

print()
for _, row in ipairs(all) do
  local cause = row.fault or row.slack and row.slack .. " would do at half its size"
    or not is_busy(row) and ("changes %d elements on %d work-items"):format(row.changed, row.items)
  if cause then print(("%s %s: %s"):format(row.file, row.kernel, cause)) end
end
os.exit(met)
