-- usage: clsh spec/proofs/checks/mutants.lua FOLDER
-- Plants races in the kernels of FOLDER/oclgrind.jsonl, and compares check_races on the default device with Oclgrind.
-- A mutant lacks one barrier, or halves the index of one write. It runs on inputs with which Oclgrind passes the
-- original. The results are kept in FOLDER/mutants.jsonl, and are not made again.
local cldrive = require "cldrive"
local core = require "opencl.core"
local tally = dofile "spec/proofs/checks/tally.lua"

local FOLDER = arg[1]
local RESULTS, RECORD, MUTANT = FOLDER .. "/mutants.jsonl", FOLDER .. "/original.json", FOLDER .. "/mutant.cl"
local MAX_BARRIERS = 2
-- A kernel without a barrier is taken if this divides the length of its name, which leaves about a third of them.
local SAMPLE = 3

local function write_file(path, text)
  local file <close> = assert(io.open(path, "w"))
  file:write(text)
end

-- Blanks the comments, so that every position stays what it was.
local function without_comments(source)
  local function blank(text) return (text:gsub("[^\n]", " ")) end
  return (source:gsub("/%*.-%*/", blank):gsub("//[^\n]*", blank))
end

-- Returns the mutants of one kernel, each with its kind, line and source. A kernel that a macro defines has none.
local function mutate(source, kernel)
  local code = without_comments(source)
  local first, last = code:match("void%s+" .. kernel .. "%s*%b()%s*()%b{}()")
  if not first then return {} end

  local mutants = {}
  local function add(kind, from, to, replacement)
    local _, lines_before = source:sub(1, from):gsub("\n", "")
    local text = source:sub(1, from - 1) .. replacement .. source:sub(to)
    table.insert(mutants, { kind = kind, line = lines_before + 1, source = text })
  end

  for from, to in code:gmatch("()%f[%w_]barrier%s*%b()()", first) do
    if from < last and #mutants < MAX_BARRIERS then add("a barrier removed", from, to, "") end
  end

  -- The last statement that assigns to an element.
  local from, index, to
  for start, subscript, stop in code:sub(1, last):gmatch("[;{})]%s*[%w_]+%s*()(%b[])()%s*[-+*]?=[^=]", first) do
    from, index, to = start, subscript:sub(2, -2), stop
  end
  if from then add("an index changed", from, to, ("[(%s) / 2]"):format(index)) end
  return mutants
end

-- Writes a record that Oclgrind passes to RECORD, and says whether there is one. The inputs are random, so that few
-- writes are equal. Few kernels with barriers pass with the default sizes, so those get fitted ones.
local function choose_inputs(record, has_barrier)
  local options = { file = record.file, kernel = record.kernel, sanitize = true, timeout = 10 }
  if has_barrier then
    options.fit = true
  elseif record.outcome == "PASS" and #record.kernel % SAMPLE == 0 then
    options.generator = "rand"
  else
    return false
  end

  record = cldrive.run(options)
  write_file(RECORD, cldrive.to_json(record))
  return record.outcome == "PASS"
end

local function run_mutants(record)
  local results, mutants = {}, mutate(core.read_source(record.file), record.kernel)
  if not mutants[1] or not choose_inputs(record, mutants[1].kind == "a barrier removed") then return results end

  local folders = { record.file:match("^(.*)/") }
  for _, mutant in ipairs(mutants) do
    write_file(MUTANT, mutant.source)
    local theirs = cldrive.run { file = RECORD, source_file = MUTANT, include_dirs = folders, sanitize = true,
      timeout = 10 }
    if theirs.outcome == "PASS" or theirs.outcome == "DATA_RACE" then
      local ours = cldrive.run { file = RECORD, source_file = MUTANT, include_dirs = folders, check_races = true,
        device = "0:0", timeout = 120 }
      table.insert(results, { kind = mutant.kind, line = mutant.line, theirs = theirs.outcome, ours = ours.outcome,
        message = ours.message .. "; Oclgrind: " .. theirs.message:match("[^\n]*") })
    end
  end
  return results
end

local journal <close> = assert(io.open(RESULTS, "a+"))
local known = {}
for line in journal:lines() do
  local entry = core.json_decode(line)
  known[entry.name] = entry.results
end

for line in io.lines(FOLDER .. "/oclgrind.jsonl") do
  local record = core.json_decode(line)
  if type(record.kernel) == "string" then
    local name = record.file:match("[^/]*/[^/]*$") .. " " .. record.kernel
    if not known[name] then
      known[name] = run_mutants(record)
      journal:write(core.json_encode { name = name, results = known[name] }, "\n"):flush()
    end

    for _, result in ipairs(known[name]) do
      local claim = "free of races where Oclgrind finds none, with "
      if result.theirs == "DATA_RACE" then claim = "found where Oclgrind finds a race, with " end
      -- A race can lead to an overrun, and then the message names both.
      local agrees = result.ours == result.theirs
        or result.theirs == "DATA_RACE" and result.message:find("a data race may be the cause", 1, true)
      if result.ours ~= "PROGRAM_COMPILATION_FAILURE" then
        tally.count(claim .. result.kind, agrees, ("%s, line %d"):format(name, result.line),
          result.ours .. " " .. result.message)
      end
    end
  end
end
tally.print()
