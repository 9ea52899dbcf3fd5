-- Judges what a plan did: in bounds first, then free of races, then by the branches that it reaches.
local races = require "cldrive.internal.fit.races"
local sizes = require "cldrive.internal.plan.sizes"
local sizing = require "cldrive.internal.fit.sizing"

---What went wrong in a run, other than a race.
---@class cldrive.fit.Fault
---@field kind string A finding's kind, or else an outcome.
---@field message string
---@field line? integer
---@field name? string What was accessed.
---@field size? integer Its length.
---@field distance number How many elements outside of it the access was, or 0.

---@class cldrive.fit.Result
---@field point cldrive.fit.Point
---@field plan cldrive.Plan With its buffers sized.
---@field trial cldrive.Trial
---@field needs? table<integer, integer> See sizing.run.
---@field is_capped? boolean Whether it failed only by a limit that the search can raise.
---@field small_plan? cldrive.Plan The smaller launch that the counts are from, if they are not this one's.
---@field fault? cldrive.fit.Fault
---@field rank integer One of the ranks below.
---@field score number Orders the results of one rank.
---@field coverage number The share of blocks and branches that it reached, or 1 if that is not known.
---@field changed integer How many elements it changed. Without outputs, this is an estimate.
---@field work number What its last run cost; see `results.work`.
---@field local_flaw? "too large"|"unset" What is unlike a real launch in its use of local memory.
---@field is_busy boolean Whether it changed as many elements as half its work-items.

local results = {}

-- The ranks, from the worst. An evasive plan is free of races only because it does too little.
results.FAULTY, results.IDLE, results.EVASIVE, results.RACY, results.SOUND = 1, 2, 3, 4, 5

-- A block counts for this many branches, so that of an if's two sides the longer is chosen.
local BLOCK_WEIGHT = 4
-- By a condition's kind, the outcomes that lead to a block which is no statement.
local OPERAND_BLOCKS = { ["?:"] = { 1, 2 }, ["&&"] = { 1 }, ["||"] = { 2 } }
-- What is added to the coverage, or taken from it, for the score.
local BUSY_BONUS, SMALL_GROUP_PENALTY, SMALL_LAUNCH_PENALTY = 0.12, 0.3, 0.25
local LOCAL_FLAW_PENALTIES = { ["too large"] = 0.2, unset = 0.03 }
-- These two only break ties. They are for each doubling.
local OUTPUT_BONUS, WASTE_PENALTY = 1e-4, 5e-4
local SMALL_LAUNCH = 64
-- More elements of a buffer than this for each work-item are waste.
local USUAL_ELEMENTS = 64
local WORD_BYTES = 4

-- The unit of work is about what it costs to send a launch to a worker at all.
local LINES_IN_UNIT, ACCESSES_IN_UNIT, COUNTERS_IN_UNIT = 100000, 20000, 100000
-- A run that does more work than this is heavy.
local USUAL_WORK = 3

local function doublings(amount, usual) return math.log(math.max(1, amount / usual), 2) end

---How many lines a run executed, summed over its work-items.
---@param counts opencl.Counts
---@return integer
function results.lines_run(counts)
  local runs = 0
  for _, line in ipairs(counts.lines) do runs = runs + line.runs end
  return runs
end

---How much work a checked launch was. Unlike its time, this is the same on every run.
---@param plan cldrive.Plan
---@param counts opencl.Counts
---@return number
function results.work(plan, counts)
  local accesses = 0
  for _, access in ipairs(counts.accesses) do accesses = accesses + access.runs end

  -- Each work-item adds up its own counters when it ends.
  local counters = #counts.lines * sizes.product(plan.gsize)
  return results.lines_run(counts) / LINES_IN_UNIT + accesses / ACCESSES_IN_UNIT + counters / COUNTERS_IN_UNIT
end

---How many times a result's work would have to be halved for it not to be heavy.
---@param result cldrive.fit.Result
---@return number
function results.heaviness(result) return doublings(result.work, USUAL_WORK) end

---An index that left its row in an array of arrays. That is no fault of a checked launch, but Oclgrind reports it.
---@param counts opencl.Counts
---@return cldrive.fit.Fault?
local function row_overrun(counts)
  for _, comparison in ipairs(counts.comparisons) do
    if comparison.operator == "[]" then
      local least, most, length = comparison.left[1], comparison.left[2], comparison.right[1]
      if least < 0 or most >= length then
        local message = ("%s:%d: an index leaves its row of %d elements"):format(comparison.file, comparison.line,
          length)
        return { kind = "row_overrun", message = message, line = comparison.line, size = math.tointeger(length),
          distance = math.max(-least, most - length + 1) }
      end
    end
  end
  return nil
end

---How far the furthest access was outside of the argument with this name, in elements.
local function distance_in_argument(result, name, kernel)
  for _, range in ipairs(result.trial.counts and result.trial.counts.ranges or {}) do
    local parameter = kernel.args[range.argument]
    if parameter.name == name then
      local first = math.min(range.read and range.read[1] or 0, range.written and range.written[1] or 0)
      local beyond = result.needs[range.argument] - result.plan.args[range.argument].count
      return math.max(sizes.divide_up(-first, sizes.element(parameter)), beyond)
    end
  end
  return 0
end

---Whether a run came to its end without a fault, though it may have raced.
---@param trial cldrive.Trial
---@return boolean
function results.has_ended(trial) return trial.outcome == "PASS" or trial.outcome == "DATA_RACE" end

---@return cldrive.fit.Fault?
local function fault_of(result, kernel)
  local trial = result.trial
  if results.has_ended(trial) then return trial.counts and row_overrun(trial.counts) end

  local finding = trial.finding or {}
  local fault = { kind = finding.kind or trial.outcome, message = trial.message, line = finding.line,
    name = finding.name, size = finding.size, distance = 0 }
  -- The limit on iterations is the search's own, so the advice to raise it does not apply.
  if fault.kind == "endless_loop" then fault.message = fault.message:gsub("; if it needs more.*", "") end

  if finding.index and finding.size then
    fault.distance = math.max(-finding.index, finding.index - finding.size + 1,
      distance_in_argument(result, finding.name, kernel))
  end

  local overrun = trial.overruns and trial.overruns[1]
  if overrun then
    fault.name, fault.distance = overrun.name, math.max(-overrun.lowest, overrun.highest - overrun.count)
  end
  return fault
end

---A run that fails gives no outputs, so what it wrote has to stand for what it changed.
local function estimate_changed(result, kernel)
  local counts = result.trial.counts
  if not counts then return 0 end

  for _, parameter in ipairs(kernel.args) do
    if parameter.kind == "image" and parameter.access ~= "read_only" then return sizes.product(result.plan.gsize) end
  end
  return sizes.divide_up(counts.global_written_bytes, WORD_BYTES)
end

local function coverage_of(counts)
  if not counts or counts.branches == 0 then return 1 end

  local blocks, blocks_run = counts.blocks, counts.blocks_run
  for _, condition in ipairs(counts.conditions) do
    for _, outcome in ipairs(OPERAND_BLOCKS[condition.kind] or {}) do
      blocks = blocks + 1
      if condition.taken[outcome] > 0 then blocks_run = blocks_run + 1 end
    end
  end
  return (BLOCK_WEIGHT * blocks_run + counts.branches_taken) / (BLOCK_WEIGHT * blocks + counts.branches)
end

local function reads_unset(range)
  local read, written = range.read, range.written
  return read ~= nil and (not written or read[1] < written[1] or read[2] > written[2])
end

---A kernel may need more local memory than some devices have, or read it beyond what it wrote.
---@param result cldrive.fit.Result
---@param runner cldrive.TrialRunner
local function local_flaw(result, runner)
  local counts, flaw = result.trial.counts, nil
  if not counts then return nil end

  for _, range in ipairs(counts.ranges) do
    local recipe = result.plan.args[range.argument]
    if recipe.kind == "local" then
      local bytes = result.needs[range.argument] * sizes.element(runner.kernel.args[range.argument])
      if not recipe.fixed and bytes > sizing.portable_local_share(result.plan, runner) then return "too large" end
      if reads_unset(range) then flaw = "unset" end
    end
  end
  for _, range in ipairs(counts.local_ranges) do
    if reads_unset(range) then flaw = "unset" end
  end
  return flaw
end

---What a plan loses by being unlike a real launch.
---@param result cldrive.fit.Result
---@param first cldrive.Plan The first guess.
local function penalties(result, first)
  local plan, penalty = result.plan, 0
  local items = sizes.product(plan.gsize)
  if items < math.min(SMALL_LAUNCH, sizes.product(first.gsize)) then penalty = penalty + SMALL_LAUNCH_PENALTY end
  if sizes.product(plan.lsize) < math.min(races.LEAST_GROUP, sizes.product(first.lsize)) then
    penalty = penalty + SMALL_GROUP_PENALTY
  end
  if result.local_flaw then penalty = penalty + LOCAL_FLAW_PENALTIES[result.local_flaw] end

  local waste = doublings(items, sizes.product(first.gsize)) + results.heaviness(result)
  for _, needed in pairs(result.needs or {}) do waste = waste + doublings(needed, USUAL_ELEMENTS * items) end
  return penalty + WASTE_PENALTY * waste
end

---@param result cldrive.fit.Result
---@param first cldrive.Plan
---@param seen_races cldrive.fit.Race[]
local function rank_of(result, first, seen_races)
  if result.fault then return results.FAULTY end
  if result.changed == 0 then return results.IDLE end
  if result.trial.outcome == "DATA_RACE" then return results.RACY end

  if sizes.product(result.plan.lsize) == 1 and sizes.product(first.lsize) > 1 then return results.EVASIVE end
  for _, race in ipairs(seen_races) do
    if races.is_hidden(race, result) then return results.EVASIVE end
  end
  return results.SOUND
end

---Fills in the fields of a result that has its `point`, `plan`, `trial` and `needs`.
---@param result cldrive.fit.Result
---@param first cldrive.Plan The first guess.
---@param seen_races cldrive.fit.Race[]
---@param runner cldrive.TrialRunner
function results.judge(result, first, seen_races, runner)
  local items = sizes.product(result.plan.gsize)
  result.fault = fault_of(result, runner.kernel)
  result.changed = result.trial.changed or estimate_changed(result, runner.kernel)
  result.is_busy = 2 * result.changed >= items
  result.coverage = coverage_of(result.trial.counts)
  result.work = result.trial.counts and results.work(result.plan, result.trial.counts) or 0
  result.local_flaw = local_flaw(result, runner)
  result.rank = rank_of(result, first, seen_races)

  result.score = result.coverage - penalties(result, first)
  if result.is_busy then
    result.score = result.score + BUSY_BONUS
  elseif result.changed > 0 then
    result.score = result.score - OUTPUT_BONUS * doublings(items, result.changed)
  end
end

-- A gain below this is not worth leaving a plan that is nearer to the first guess.
local LEAST_GAIN = 3e-4

---@param a cldrive.fit.Result
---@param b cldrive.fit.Result
---@return boolean
function results.is_better(a, b)
  if a.rank ~= b.rank then return a.rank > b.rank end
  return a.score > b.score + LEAST_GAIN
end

return results
