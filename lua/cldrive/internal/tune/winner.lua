-- Runs the winner of a search once with bounds and races checked. A variant may give the right results, and the
-- fastest, only because it lacks a barrier or reads past the end of a local array.
local core = require "opencl.core"
local check = require "opencl.check"
local jobs = require "cldrive.internal.jobs.job"

local winner = {}

local IS_FAULT = { OUT_OF_BOUNDS = true, DATA_RACE = true, BARRIER_DIVERGENCE = true }

---Whether a checked run has found a fault in the kernel. Any other failure may be due to the checks themselves, which
---need more time and memory.
---@param record cldrive.Record
---@return boolean
local function has_fault(record)
  local is_division_by_zero = record.outcome == "CRASH" and record.findings ~= nil
  return IS_FAULT[record.outcome] or is_division_by_zero
end

---Whether a checked run has neither ended nor found a fault.
---@param record cldrive.Record
---@return boolean
local function was_prevented(record)
  return not has_fault(record) and record.outcome ~= "PASS" and record.outcome ~= "MISMATCH"
end

---Runs a variant with checks. A lack of memory for them is an error, which must not lose the search's result.
---@param run_again fun(index: integer, changes: table): cldrive.Record
---@param index integer
---@param check_races boolean
---@return cldrive.Record
local function run_checked(run_again, index, check_races)
  local ok, result = pcall(run_again, index, { check_bounds = true, check_races = check_races })
  if ok then
    jobs.release_outputs(result)
    return result
  end

  check.raise_if_interrupted(result)
  if not core.is_error(result) then error(result, 0) end
  ---@type table As much of a record as tells of a failure.
  local failure = { outcome = "CL_ERROR", message = result.message }
  return failure
end

---@param search cldrive.Search
---@param judge cldrive.Judge
---@param run_again fun(index: integer, changes: table): cldrive.Record
---@return { check?: fun(index: integer), report: fun() } winner `check` fails a faulty variant, and `report`
---completes the result.
function winner.create(search, judge, run_again)
  local settings, result = search.settings, search.result
  local all_were_checked = settings.sanitize or settings.check_races
  if all_were_checked or not settings.check_winner then
    return { report = function() result.winner_checked = result.best and all_were_checked == true end }
  end

  local faults, obstacles = {}, {}
  local function check_variant(index)
    local record = run_checked(run_again, index, true)

    -- Finding races takes far more memory and time, so bounds alone may still be possible.
    if was_prevented(record) then
      obstacles[index] = "the best variant was checked for bounds, but could not be for races: " .. record.message
      record = run_checked(run_again, index, false)
    end

    if was_prevented(record) then
      obstacles[index] = "the best variant could not be checked for bounds and races: " .. record.message
    elseif has_fault(record) then
      table.insert(faults, record)
      search:revise(index, { outcome = record.outcome, message = record.message, findings = record.findings,
        group = judge:group_for_tag(index) })
    end
  end

  local function report()
    if faults[1] then
      local subject = #faults == 1 and "the fastest variant was" or ("the %d fastest variants were"):format(#faults)
      search:note("%s passed over, as a checked run found a fault (--no-check-winner skips it): %s: %s", subject,
        faults[1].outcome, faults[1].message)
    end
    if not result.best then return end

    local obstacle = obstacles[result.best.number - 1]
    result.winner_checked = obstacle == nil
    if obstacle then search:note("%s", obstacle) end
  end
  return { check = check_variant, report = report }
end

return winner
