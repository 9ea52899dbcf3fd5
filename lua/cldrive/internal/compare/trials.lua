-- The later trials of a comparison: both sides run again on harder inputs.
local engine = require "cldrive.internal.engine"
local harder = require "cldrive.internal.plan.harder"
local jobs = require "cldrive.internal.jobs.job"
local merge = require("cldrive.internal.options").merge
local paired_run = require "cldrive.internal.compare.paired_run"
local programs = require "cldrive.internal.engine.program"
local recipe_text = require "cldrive.internal.plan.text"

local trials = {}

-- Inputs with which a kernel has one of these outcomes are passed over.
local IS_FAULT = { OUT_OF_BOUNDS = true, CRASH = true, TIMEOUT = true, DATA_RACE = true, BARRIER_DIVERGENCE = true,
  UNINITIALIZED = true }

---The two sides of a comparison, ready to run.
---@class cldrive.Pair
---@field builds cldrive.Program[]
---@field kernels cldrive.Kernel[]
---@field sides cldrive.RunOptions[]
---@field labels string[]
---@field checked_builds? cldrive.Program[]

---One run of both sides.
---@class cldrive.PairedTrial
---@field records cldrive.Record[] The second is missing if the first has failed.
---@field mismatches? cldrive.Mismatch[] Nil unless both have passed.

---Whether a record shows a fault that other inputs may avoid.
---@param record cldrive.Record
---@return boolean
function trials.is_fault(record) return IS_FAULT[record.outcome] == true and record.stage ~= "build" end

---Runs the second side on the inputs of the first side's record, and compares the results.
---@param pair cldrive.Pair
---@param first cldrive.Record
---@param builds? cldrive.Program[] In place of the pair's.
---@return cldrive.PairedTrial
function trials.complete(pair, first, builds)
  if first.outcome ~= "PASS" then return { records = { first } } end

  local baseline = { kernel = pair.kernels[1], record = first, is_recorded = pair.sides[1].recorded ~= nil }
  local built = (builds or pair.builds)[2]
  local second = paired_run.run_second(baseline, built, pair.kernels[2], pair.sides[2])
  local trial = { records = { first, second } }
  if second.outcome == "PASS" then
    local tolerances = pair.sides[1] --[[@as cldrive.Tolerances]]
    trial.mismatches = paired_run.mismatches(baseline, built, second, tolerances, pair.labels)
  end
  return trial
end

local function run_both(pair, builds, plan, timeout)
  local function settings_for(side)
    local settings = merge(pair.sides[side], { timeout = timeout + builds[side].seconds })
    settings.runs, settings.save, settings.expect, settings.check = nil, nil, nil, nil
    return settings
  end

  local later = merge(pair, { sides = { settings_for(1), settings_for(2) } })
  return trials.complete(later, engine.execute(builds[1], plan, later.sides[1]), builds)
end

---@param trial cldrive.PairedTrial
function trials.release(trial)
  for _, record in ipairs(trial.records) do jobs.release_outputs(record) end
end

---Whether checked builds find a fault with a plan. Guards do not see an overrun of a local or private array, which
---would look like a difference.
local function has_hidden_fault(pair, plan, timeout)
  if pair.sides[1].sanitize or pair.sides[1].check_bounds then return false end

  if not pair.checked_builds then
    pair.checked_builds = {}
    for side, built in ipairs(pair.builds) do
      pair.checked_builds[side] = programs.build(built, built.session, merge(pair.sides[side], { check_bounds = true }))
    end
  end
  if pair.checked_builds[1].failure or pair.checked_builds[2].failure then return false end

  local trial = run_both(pair, pair.checked_builds, plan, timeout)
  local last = trial.records[#trial.records]
  trials.release(trial)
  return last.findings ~= nil and trials.is_fault(last)
end

---Runs one of the later trials.
---@param pair cldrive.Pair
---@param plan cldrive.Plan That of the first trial.
---@param number integer From 2.
---@param seconds number What the first trial took.
---@return cldrive.PairedTrial? trial Nil if a kernel faults with its inputs, or if it has no inputs of its own.
---@return boolean? is_passed_over True in the first case.
function trials.run(pair, plan, number, seconds)
  local timeout = harder.timeout(pair.sides[1].timeout, seconds)
  local candidates = harder.plans(plan, pair.kernels[1], number)
  for _, candidate in ipairs(candidates) do
    local trial = run_both(pair, pair.builds, candidate, timeout)
    local differs = trial.mismatches and trial.mismatches[1]
    if trial.mismatches and not (differs and has_hidden_fault(pair, candidate, timeout)) then return trial end
    trials.release(trial)
  end
  return nil, candidates[1] ~= nil
end

---Says in a few words what a plan's inputs are, as in "a=arange:64, n=64".
---@param plan cldrive.Plan
---@return string
function trials.describe_inputs(plan)
  local MAX_CHARACTERS = 24
  local items = {}
  for _, recipe in ipairs(plan.args) do
    local is_long_list = recipe.values and #recipe.values > MAX_CHARACTERS
    local text = is_long_list and "" or recipe_text.format(recipe)
    if is_long_list or (recipe.values and #text > MAX_CHARACTERS) then text = "(listed)" end
    if recipe.kind ~= "local" and recipe.kind ~= "sampler" then table.insert(items, recipe.name .. "=" .. text) end
  end
  return items[1] and table.concat(items, ", ") or "no inputs"
end

return trials
