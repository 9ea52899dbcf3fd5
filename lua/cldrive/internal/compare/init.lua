-- Two kernels, or one on two devices or with two sets of build options, on identical inputs.
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local options = require "cldrive.internal.options"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local sessions = require "cldrive.internal.engine.session"
local several = require "cldrive.internal.options.several"
local twin = require "cldrive.internal.compare.paired_run"

---What `cldrive.compare` takes: the options of a run, of which these may be a list of two, one for each side.
---Two sizes are written `{ { 64 }, { 16 } }`. Without `kernel`, the two kernels of one source are compared.
---@class cldrive.CompareOptions: cldrive.RunOptions, cldrive.Tolerances

---@class cldrive.Comparison
---@field format integer 1.
---@field outcome cldrive.Outcome "PASS", "MISMATCH", or that of the side that failed.
---@field message string
---@field failed? integer That side: 1 or 2.
---@field mismatches cldrive.Mismatch[] One for each argument that disagrees.
---@field notes? string[]
---@field records cldrive.Record[] Of the sides that were tried. That of a side that failed is the last.

local compare = {}

local PER_SIDE = several.rows("per_side", "; twice for one on each side")
local LABELS = { "the first", "the second" }

---@type cldrive.Option[]
compare.options = options.join(options.run, PER_SIDE, twin.options)

---@return cldrive.RunOptions[] sides
---@return boolean differ Whether any option was given for each side.
local function split(settings)
  local lists = {}
  for _, row in ipairs(PER_SIDE) do
    local name = row.name
    lists[name] = settings[name]
    if lists[name] and #lists[name] > 2 then
      check.fail("value", "there are two sides, but %d values for %s", #lists[name], name)
    end
  end
  local steps, sides = several.in_step(lists), {}
  for side = 1, 2 do
    sides[side] = options.merge(settings, steps[side] or steps[1])
    sides[side].save = settings.save and ("%s/%d"):format(settings.save, side)
  end
  return sides, #steps == 2
end

local function choose_kernels(builds, sides, differ)
  local kernels = builds[1].kernels
  if differ then return programs.kernel(builds[1], sides[1].kernel), programs.kernel(builds[2], sides[2].kernel) end
  if #kernels == 2 and not sides[1].kernel then return kernels[1], kernels[2] end
  check.fail("value", "there is nothing to compare: give two files, or one of -k, -d and --build-options twice")
end

local function failure(result, side)
  local record = result.records[#result.records]
  result.outcome, result.failed = record.outcome, side
  result.message = ("%s failed: %s"):format(LABELS[side], record.message)
  return result
end

---As when two names mean one device, or `sanitize` has taken the place of both.
local function are_one(builds, first, second)
  return builds[1].device.id == builds[2].device.id and fingerprint.source(builds[1]) == fingerprint.source(builds[2])
    and fingerprint.of { first.kernel, first.gsize, first.lsize }
      == fingerprint.of { second.kernel, second.gsize, second.lsize }
end

local function judge(result, base, builds, settings)
  result.mismatches = twin.mismatches(base, builds[2], result.records[2], settings, LABELS)
  if result.mismatches[1] then
    result.outcome, result.message = "MISMATCH", result.mismatches[1].message
  elseif twin.is_idle(result.records[1]) and twin.is_idle(result.records[2]) then
    result.notes = { "neither changed any argument, so their agreeing says little; try --fit or other inputs" }
  elseif are_one(builds, table.unpack(result.records)) then
    result.notes = { "both sides are the same launch on " .. builds[1].device.name }
  end
  return result
end

---@param given cldrive.CompareOptions
---@return cldrive.Comparison
function compare.run(given)
  local settings = options.resolve(compare.options, given)
  local sides, differ = split(settings)
  -- With a worker each, neither side can damage the other.
  local first_host <close> = sessions.open(settings)
  local second_host <close> = sessions.open(settings)
  local builds = { engine.build(first_host, sides[1]), engine.build(second_host, sides[2]) }
  local result = { format = records.FORMAT, outcome = "PASS", message = "", mismatches = {}, records = {} }
  if builds[1].failure or builds[2].failure then
    local side = builds[1].failure and 1 or 2
    result.records[1] = engine.run(builds[side], sides[side].kernel, sides[side])
    return failure(result, side)
  end
  local first, second = choose_kernels(builds, sides, differ)
  -- A size that one kernel requires suits the other too, if that leaves it open.
  sides[1].lsize = sides[1].lsize or not first.required_size and second.required_size or nil
  local base = twin.baseline(builds[1], first.name, sides[1], true)
  result.records[1] = engine.save_and_profile(base.record, sides[1])
  if base.record.outcome ~= "PASS" then return failure(result, 1) end
  result.records[2] = engine.save_and_profile(twin.run(base, builds[2], second, sides[2]), sides[2])
  if result.records[2].outcome ~= "PASS" then return failure(result, 2) end
  return judge(result, base, builds, settings)
end

return compare
