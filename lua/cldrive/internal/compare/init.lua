-- `cldrive compare`: runs two "sides" on identical inputs, and compares their results. The sides are two kernels, or
-- one kernel on two devices or with two sets of build options.
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local paired_run = require "cldrive.internal.compare.paired_run"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local sessions = require "cldrive.internal.engine.session"
local several = require "cldrive.internal.options.several"

---What `cldrive.compare` takes: the options of a run, of which these may be a list of two, one for each side.
---Two sizes are written `{ { 64 }, { 16 } }`. Without `kernel`, the two kernels of one source are compared.
---@class cldrive.CompareOptions: cldrive.RunOptions, cldrive.Tolerances

---@class cldrive.Comparison
---@field format integer 1.
---@field outcome cldrive.Outcome "PASS", "MISMATCH", or the outcome of the side that failed.
---@field message string
---@field failed? integer The side that failed: 1 or 2.
---@field mismatches cldrive.Mismatch[] One for each argument that disagrees.
---@field notes? string[]
---@field records cldrive.Record[] One for each side that was tried. If a side failed, its record is the last.

local compare = {}

local PER_SIDE = several.rows("per_side", "; twice for one on each side")
-- What messages call the two sides.
local LABELS = { "the first", "the second" }

---@type cldrive.Option[]
compare.options = options.join(options.run, PER_SIDE, paired_run.options)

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
  check.fail("value", "there is nothing to compare: give two files, or one of -k, -d and --build-options twice")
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
  if builds[1].device.id ~= builds[2].device.id then return false end
  if fingerprint.source(builds[1]) ~= fingerprint.source(builds[2]) then return false end

  local function launch_digest(record)
    return fingerprint.of { record.kernel, record.gsize, record.lsize or false, record.plan.offset or false }
  end
  return launch_digest(first) == launch_digest(second)
end

---Completes the result after both sides have passed. If they agree, but that proves little, it gets a note.
local function compare_outputs(result, baseline, builds, settings)
  local first, second = result.records[1], result.records[2]
  result.mismatches = paired_run.mismatches(baseline, builds[2], second, settings, LABELS)

  if #result.mismatches > 0 then
    result.outcome = "MISMATCH"
    result.message = result.mismatches[1].message
  elseif paired_run.changed_nothing(first) and paired_run.changed_nothing(second) then
    result.notes = { "neither changed any argument, so their agreeing says little; try --fit or other inputs" }
  elseif is_same_launch(builds, first, second) then
    result.notes = { "both sides are the same launch on " .. builds[1].device.name }
  end
end

---@param given cldrive.CompareOptions
---@return cldrive.Comparison
function compare.run(given)
  local settings = operand.resolve(compare.options, given)
  local sides, sides_differ = split_settings(settings)
  local result = { format = records.FORMAT, outcome = "PASS", message = "", mismatches = {}, records = {} }

  -- Each side has its own worker, so that neither can damage the other's memory.
  local first_session <close> = sessions.open(settings)
  local second_session <close> = sessions.open(settings)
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

  local baseline = paired_run.run_baseline(builds[1], first_kernel.name, sides[1], true)
  engine.save_and_profile(baseline.record, sides[1])
  if not add_record(result, 1, baseline.record) then return result end

  local second_record = paired_run.run_second(baseline, builds[2], second_kernel, sides[2])
  engine.save_and_profile(second_record, sides[2])
  if not add_record(result, 2, second_record) then return result end

  compare_outputs(result, baseline, builds, settings)
  return result
end

return compare
