-- usage: clsh spec/proofs/checks/kernels.lua FOLDER
-- Compares four batches of the same kernels with default inputs: FOLDER/oclgrind.jsonl, plain.jsonl, bounds.jsonl and
-- races.jsonl. It prints each disagreement, and then the figures.
local core = require "opencl.core"
local tally = dofile "spec/proofs/checks/tally.lua"

local function read_records(name)
  local records, keys = {}, {}
  for line in io.lines(("%s/%s.jsonl"):format(arg[1], name)) do
    local record = core.json_decode(line)
    if type(record.kernel) == "string" then
      keys[#keys + 1] = record.file .. " " .. record.kernel
      records[keys[#keys]] = record
    elseif record.outcome == "UNSUPPORTED_ARGUMENTS" then
      records[record.file] = record
    end
  end
  table.sort(keys)
  return records, keys
end

local simulated, bounds, races = read_records "oclgrind", read_records "bounds", (read_records "races")
local plain, kernels = read_records "plain"

local function digests(record)
  local parts = {}
  for position, argument in ipairs(record.args) do parts[position] = argument.digest or "" end
  return table.concat(parts, " ")
end

local function names_line(record, finding)
  for _, other in ipairs(record.findings or {}) do
    if other.line == finding.line and other.file == finding.file then return true end
  end
  return false
end

local function both_outcomes(ours, theirs)
  return ("%s %s; Oclgrind: %s"):format(ours.outcome, ours.message, theirs.message:match("[^\n]*"))
end

local function compare_bounds(name, ours, theirs, unchecked)
  local finding = ours.findings and ours.findings[1]
  if theirs.outcome == "PASS" then
    tally.count("free of faults where Oclgrind finds nothing", not finding, name, ours.message)
    if not finding and unchecked.outcome == "PASS" then
      tally.count("equal to the plain build there", digests(ours) == digests(unchecked), name, ours.outcome)
    end
  elseif theirs.outcome == "OUT_OF_BOUNDS" then
    tally.count("found where Oclgrind finds an overrun", ours.outcome == "OUT_OF_BOUNDS", name,
      both_outcomes(ours, theirs))
    if finding then
      tally.count("on a line that Oclgrind names", names_line(theirs, finding), name, both_outcomes(ours, theirs))
    end
  elseif theirs.outcome == "BARRIER_DIVERGENCE" then
    tally.count("found where Oclgrind finds a divergent barrier", ours.outcome == theirs.outcome, name,
      both_outcomes(ours, theirs))
  end
end

local function compare_races(name, ours, theirs)
  if theirs.outcome == "PASS" then
    tally.count("free of races where Oclgrind finds nothing", not ours.findings, name, both_outcomes(ours, theirs))
  elseif theirs.outcome == "DATA_RACE" then
    tally.count("found where Oclgrind finds a race", ours.outcome == "DATA_RACE", name, both_outcomes(ours, theirs))
  end
end

for _, key in ipairs(kernels) do
  local name, file = key:match("[^/]*/[^/]*$"), plain[key].file
  local ours = bounds[key] or bounds[file]
  if ours and plain[key].outcome ~= "UNSUPPORTED_ARGUMENTS" then
    local can_be_checked = ours.outcome ~= "UNSUPPORTED_ARGUMENTS"
    tally.count("checkable", can_be_checked, name, ours.message)
    if can_be_checked and simulated[key] then
      compare_bounds(name, ours, simulated[key], plain[key])
      compare_races(name, races[key] or races[file], simulated[key])
    end
  end
end
tally.print()
