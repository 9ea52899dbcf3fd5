-- `cldrive compare`: runs two "sides" on identical inputs, and compares their results. The sides are two kernels, or
-- one kernel on two devices or with two sets of build options.
local core = require "opencl.core"
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local harder = require "cldrive.internal.plan.harder"
local median = require "cldrive.internal.record.median"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local paired_run = require "cldrive.internal.compare.paired_run"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local sessions = require "cldrive.internal.engine.session"
local several = require "cldrive.internal.options.several"
local trials = require "cldrive.internal.compare.trials"

---What `cldrive.compare` takes: the options of a run, of which these may be a list of two, one for each side.
---Two sizes are written `{ { 64 }, { 16 } }`. Without `kernel`, the two kernels of one source are compared.
---@class cldrive.CompareOptions: cldrive.RunOptions, cldrive.Tolerances

---@class cldrive.Comparison
---@field format integer 1.
---@field outcome cldrive.Outcome "PASS", "MISMATCH", or the outcome of the side that failed.
---@field message string
---@field failed? integer The side that failed: 1 or 2.
---@field mismatches cldrive.Mismatch[] One for each argument that disagrees.
---@field flags? string With a mismatch: the flags that give its inputs.
---@field covered string[] The inputs of each trial in which the results agree.
---@field passed_over integer How many trials do not count, as a kernel faults with their inputs.
---@field kernel_ns? integer[] With `runs`: the median time of each side, in the first trial.
---@field ratio? number The second time divided by the first.
---@field notes? string[]
---@field records cldrive.Record[] One for each side that was tried. If a side failed, its record is the last.

local compare = {}

local PER_SIDE = several.rows("per_side", "; twice for one on each side")
-- What messages call the two sides.
local LABELS = { "the first", "the second" }
local NS_PER_SECOND = 1e9

---@type cldrive.Option[]
compare.options = options.join(options.run, PER_SIDE, paired_run.options, {
  { name = "trials", flags = "--trials", kind = "integer", value = "N", min = 1, max = harder.MAX_TRIALS, default = 1,
    group = "Inputs", help = "try N kinds of input: yours, and then normal, edge, full and more" },
})

---Makes the settings of a single run for each side.
---@return cldrive.RunOptions[] sides
---@return boolean sides_differ True if any option was given twice.
local function split_settings(settings)
  local lists = {}
  for _, row in ipairs(PER_SIDE) do
    local values = settings[row.name]
    if values and #values > 2 then
      check.fail("value", "there are two sides, but %d values for %s", #values, row.name)
    end
    lists[row.name] = values
  end

  local own_settings, sides = several.in_step(lists), {}
  for side = 1, 2 do
    sides[side] = options.merge(settings, own_settings[side] or own_settings[1])
    if settings.save then sides[side].save = ("%s/%d"):format(settings.save, side) end
  end
  return sides, #own_settings == 2
end

---Returns the kernel of each side. If no option tells the sides apart, they are the two kernels of the one source.
local function choose_kernels(builds, sides, sides_differ)
  if sides_differ then
    return programs.kernel(builds[1], sides[1].kernel), programs.kernel(builds[2], sides[2].kernel)
  end

  local kernels = builds[1].kernels
  if #kernels == 2 and not sides[1].kernel then return kernels[1], kernels[2] end
  check.fail("value",
    "there is nothing to compare: give two files, or one of -k, -d, --driver and --build-options twice")
end

---Adds a side's record to the result, and returns whether it passed. If it did not, the comparison has its outcome.
---@param result cldrive.Comparison
---@param side integer
---@param record cldrive.Record
---@return boolean
local function add_record(result, side, record)
  table.insert(result.records, record)
  if record.outcome == "PASS" then return true end

  result.outcome = record.outcome
  result.failed = side
  result.message = ("%s failed: %s"):format(LABELS[side], record.message)
  return false
end

---Whether both sides ran the same kernel in the same way on the same device. That happens when two names mean one
---device, or when `sanitize` has replaced both devices with Oclgrind.
local function is_same_launch(builds, first, second)
  if builds[1].device.id ~= builds[2].device.id or builds[1].session.driver ~= builds[2].session.driver then
    return false
  end
  if fingerprint.source(builds[1]) ~= fingerprint.source(builds[2]) then return false end

  local function launch_digest(record)
    return fingerprint.of { record.kernel, record.gsize, record.lsize or false, record.plan.offset or false }
  end
  return launch_digest(first) == launch_digest(second)
end

---Adds the notes for results that agree, if that proves little.
local function note_weak_agreement(result, builds, has_changed)
  if not has_changed then
    result.notes = { "neither changed any argument, so their agreeing says little; try --fit or other inputs" }
  elseif is_same_launch(builds, result.records[1], result.records[2]) then
    result.notes = { "both sides are the same launch on " .. builds[1].device.name }
  end
end

---Runs the later trials until one differs.
---@param result cldrive.Comparison Gets the inputs that are covered, and those that are passed over.
---@param pair cldrive.Pair
---@param first cldrive.PairedTrial
---@param seconds number What the first took.
---@return cldrive.PairedTrial trial The first that differs, or else the first that both sides have passed, if any.
---@return boolean has_changed Whether any run has changed an argument.
local function run_trials(result, pair, first, count, seconds)
  local chosen, has_changed = first, false
  for number = 1, count do
    ---@type cldrive.PairedTrial?, boolean?
    local trial, is_passed_over = first, not first.mismatches
    if number > 1 then trial, is_passed_over = trials.run(pair, first.records[1].plan, number, seconds) end

    if is_passed_over then
      result.passed_over = result.passed_over + 1
    elseif trial and trial.mismatches[1] then
      return trial, true
    elseif trial then
      table.insert(result.covered, trials.describe_inputs(trial.records[1].plan))
      has_changed = has_changed or not paired_run.changed_nothing(trial.records[1])
        or not paired_run.changed_nothing(trial.records[2])
      if not chosen.mismatches then chosen = trial end
      if trial ~= chosen then trials.release(trial) end
    end
  end
  return chosen, has_changed
end

---Adds the times of the first trial, if both sides were timed.
local function add_times(result, first)
  local times = { median(first.records[1].kernel_ns), median(first.records[2].kernel_ns) }
  result.kernel_ns = times
  if times[1] > 0 then result.ratio = times[2] / times[1] end
end

---Runs both sides on each kind of input, and completes the result.
---@param result cldrive.Comparison
---@param pair cldrive.Pair
local function run_pair(result, pair, settings)
  local baseline = paired_run.run_baseline(pair.builds[1], pair.kernels[1].name, pair.sides[1], true)
  local started = core.clock()
  local first = trials.complete(pair, baseline.record)
  if first.mismatches and settings.runs then add_times(result, first) end

  local last = first.records[#first.records]
  local may_go_on = first.mismatches or (trials.is_fault(last) and baseline.record.plan.args)
  local seconds = core.clock() - started + (baseline.record.kernel_ns[1] or 0) / NS_PER_SECOND
  local trial, has_changed = run_trials(result, pair, first, may_go_on and settings.trials or 1, seconds)

  for side, record in ipairs(trial.records) do
    engine.save_and_profile(record, pair.sides[side])
    if not add_record(result, side, record) then return end
  end

  result.mismatches = trial.mismatches
  if trial.mismatches[1] then
    result.outcome, result.message = "MISMATCH", trial.mismatches[1].message
    result.flags = planner.flags(trial.records[1].plan)
  else
    note_weak_agreement(result, pair.builds, has_changed)
  end
end

---@param given cldrive.CompareOptions
---@return cldrive.Comparison
function compare.run(given)
  local settings = operand.resolve(compare.options, given)
  local sides, sides_differ = split_settings(settings)
  local result = { format = records.FORMAT, outcome = "PASS", message = "", mismatches = {}, records = {},
    covered = {}, passed_over = 0 }

  -- Each side has its own worker, so that neither can damage the other's memory.
  local first_session <close> = sessions.open(sides[1])
  local second_session <close> = sessions.open(sides[2])
  local builds = { engine.build(first_session, sides[1]), engine.build(second_session, sides[2]) }
  for side, built in ipairs(builds) do
    if built.failure then
      -- For a failed build, this launches nothing and only makes the record.
      add_record(result, side, engine.run(built, sides[side].kernel, sides[side]))
      return result
    end
  end

  -- If only the second kernel requires a local size, the first uses it too, so that both have the same launch.
  local first_kernel, second_kernel = choose_kernels(builds, sides, sides_differ)
  if not sides[1].lsize and not first_kernel.required_size then sides[1].lsize = second_kernel.required_size end

  local pair = { builds = builds, kernels = { first_kernel, second_kernel }, sides = sides, labels = LABELS }
  run_pair(result, pair, settings)
  return result
end

return compare
