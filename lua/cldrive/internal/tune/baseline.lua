-- Finds and runs a search's baseline: the user's reference, or else the first variant that passes.
local jobs = require "cldrive.internal.jobs.job"
local outputs = require "cldrive.internal.tune.outputs"
local variant = require "cldrive.internal.tune.variant"

local baselines = {}

-- `verify` may fail on a wrong variant, as when it slices by a count that is too large. But if it fails on this many
-- before it has worked on one, the mistake is taken to be in `verify`.
local MAX_VERIFY_ERRORS = 5

---@class cldrive.BaselineSearch
---@field baseline? cldrive.Baseline Nil if nothing passed. Its record still has its values.
---@field outputs? cldrive.Outputs The baseline's.
---@field index? integer The variant that is the baseline; nil for the user's reference.
---@field record? cldrive.Record That of the baseline, or of the user's reference if it failed.
---@field failures table<integer, cldrive.Record> By index: the variants that failed as the baseline, without values.
---@field failed integer[] Those of them that count as the search's first choices, in order.
---@field verify_errors opencl.Error[]

---Runs a candidate. If it passes, and `verify` does not reject it, it becomes the baseline.
---@param found cldrive.BaselineSearch
---@param read_outputs cldrive.ReadOutputs
---@return cldrive.Record
local function try(found, read_outputs, session, candidate, tuned)
  local baseline = variant.run_baseline(session, candidate, tuned)
  local record = baseline.record

  if record.outcome == "PASS" then
    local read, err = outputs.read_or_reject(read_outputs, record, baseline.other_names)
    if read then
      found.baseline, found.outputs, found.record = baseline, read, record
      return record
    end
    if err then table.insert(found.verify_errors, err) end
  end

  jobs.release_outputs(record)
  return record
end

---Forgets the variants whose inputs could not be made, so that they run again with the baseline's. A file of doubles
---is refused for a float, for example, but the baseline's numbers are converted.
---@param found cldrive.BaselineSearch
local function forget_refused_inputs(found)
  for index, record in pairs(found.failures) do
    if record.outcome == "INVALID_DYNAMIC_PARAMS" then found.failures[index] = nil end
  end

  local failed = {}
  for _, index in ipairs(found.failed) do
    if found.failures[index] then table.insert(failed, index) end
  end
  found.failed = failed
end

---@param session cldrive.Session
---@param candidates cldrive.Candidates
---@param schedule cldrive.Schedule
---@param read_outputs cldrive.ReadOutputs
---@return cldrive.BaselineSearch
function baselines.find(session, candidates, schedule, read_outputs)
  local settings, found = candidates.settings, { failures = {}, failed = {}, verify_errors = {} }
  local first_index = candidates.space:choose(1)[1] or schedule:first_choices()()

  if outputs.has_reference(settings) then
    local is_other_kernel = settings.reference ~= nil or settings.reference_kernel ~= nil
    local tuned = is_other_kernel and candidates:at(first_index) or nil
    found.record = try(found, read_outputs, session, candidates:reference(first_index), tuned)
    if found.verify_errors[1] then error(found.verify_errors[1], 0) end
    return found
  end

  local function try_variant(index)
    local record = found.failures[index] or try(found, read_outputs, session, candidates:at(index))
    if found.baseline then
      found.index = index
    else
      found.failures[index] = record
    end
  end

  -- The first of the whole space comes before the search's own choices, so that the baseline does not depend on the
  -- seed or the budget.
  try_variant(first_index)
  for index in schedule:first_choices() do
    if found.baseline or (found.failed[1] and schedule:is_out_of_time()) then break end
    if #found.verify_errors == MAX_VERIFY_ERRORS then break end
    try_variant(index)
    if not found.baseline then table.insert(found.failed, index) end
  end

  if found.baseline then
    forget_refused_inputs(found)
  elseif found.verify_errors[1] then
    error(found.verify_errors[1], 0)
  end
  return found
end

return baselines
