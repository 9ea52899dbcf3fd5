-- usage: clsh spec/proofs/checks.lua FOLDER
-- Compares three batches of the same kernels with default inputs: FOLDER/oclgrind.jsonl, plain.jsonl and
-- checked.jsonl. It prints each disagreement, and then the figures.
local core = require "opencl.core"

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

local simulated, checked = read_records "oclgrind", read_records "checked"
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

local figures = {}
local function count(name, holds, key, detail)
  if not figures[name] then
    figures[#figures + 1], figures[name] = name, { held = 0, all = 0 }
  end
  figures[name].all = figures[name].all + 1
  if holds then
    figures[name].held = figures[name].held + 1
  else
    print(("not %s: %s: %s"):format(name, key:match("[^/]*/[^/]*$"), detail))
  end
end

local function compare(key, ours, theirs)
  local finding = ours.findings and ours.findings[1]
  if theirs.outcome == "PASS" then
    count("free of findings where Oclgrind has none", not finding, key, ours.message)
    if not finding and plain[key].outcome == "PASS" then
      count("equal to the plain build there", digests(ours) == digests(plain[key]), key, ours.outcome)
    end
  elseif theirs.outcome == "OUT_OF_BOUNDS" then
    count("found where Oclgrind finds an overrun", ours.outcome == "OUT_OF_BOUNDS", key,
      ("%s; Oclgrind: %s"):format(ours.outcome, theirs.message:match("[^\n]*")))
    if finding then count("on a line that Oclgrind names", names_line(theirs, finding), key, ours.message) end
  end
end

for _, key in ipairs(kernels) do
  local ours = checked[key] or checked[plain[key].file]
  if ours and plain[key].outcome ~= "UNSUPPORTED_ARGUMENTS" then
    local can_be_checked = ours.outcome ~= "UNSUPPORTED_ARGUMENTS"
    count("checkable", can_be_checked, key, ours.message)
    if can_be_checked and simulated[key] then compare(key, ours, simulated[key]) end
  end
end

for _, name in ipairs(figures) do
  local figure = figures[name]
  print(("%4d of %4d (%5.1f%%) %s"):format(figure.held, figure.all, 100 * figure.held / figure.all, name))
end
