-- Times the fastest variants of a search, the leaders, again with nothing else running. Their first times are not
-- reliable: builds ran beside them, and the lowest of many noisy times is often the lowest by chance.
local median = require "cldrive.internal.record.median"
local progress = require "cldrive.internal.jobs.progress"

local leaders = {}

local ROUNDS = 7
-- A leader ties with the best if its time is at most this multiple of the best's.
local TIE_RATIO = 1.02

-- The groups of the final order.
local TIMED_AGAIN, PASSED, FAILED = 1, 2, 3

---@param entry cldrive.Variant
local function group_of(entry)
  if entry.outcome ~= "PASS" then return FAILED end
  if entry.rounds_ns then return TIMED_AGAIN end
  return PASSED
end

---@param variants cldrive.Variant[]
local function sort(variants)
  table.sort(variants, function(a, b)
    if group_of(a) ~= group_of(b) then return group_of(a) < group_of(b) end
    if a.time_ns ~= b.time_ns then return a.time_ns < b.time_ns end
    return a.number < b.number
  end)
end

---Sets `tied` on each leader but the best. A leader ties if its median is close to the best's, or if the ranges of
---their rounds overlap. Each range leaves out the fastest and the slowest round, which may be outliers.
---@param sorted cldrive.Variant[]
function leaders.mark_ties(sorted)
  local best = sorted[1]
  for position = 2, #sorted do
    local other = sorted[position]
    if not other.rounds_ns then break end

    local overlaps = other.rounds_ns[2] <= best.rounds_ns[#best.rounds_ns - 1]
    other.tied = overlaps or other.time_ns <= best.time_ns * TIE_RATIO
  end
end

---How a search runs a variant again. If the variant fails, these functions change the outcome in its entry.
---@class cldrive.LeaderTrials
---@field timer? fun(index: integer): fun(): integer? Returns a function that times it for one round.
---@field check? fun(index: integer) Looks for faults in the winner.

---A variant while it is timed again.
---@class cldrive.Leader
---@field entry cldrive.Variant
---@field time_once fun(): integer?
---@field times integer[] The median of each round so far.

---Runs every leader once in each round, so that a slow period of the machine affects them all alike. Each round starts
---with a different leader. The result replaces the time that a leader had in the search.
---@param group cldrive.Leader[]
---@param settings cldrive.TuneOptions
local function time_in_rounds(group, settings)
  local bar <close> = progress.create(#group * ROUNDS, "timings of the leaders", settings)
  bar:draw()

  for round = 1, ROUNDS do
    for position = 1, #group do
      local leader = group[(position + round) % #group + 1]
      if leader.entry.outcome == "PASS" then leader.times[round] = leader.time_once() end
      bar.done = bar.done + 1
      bar:draw()
    end
  end

  for _, leader in ipairs(group) do
    if leader.entry.outcome == "PASS" then
      table.sort(leader.times)
      leader.entry.rounds_ns, leader.entry.time_ns = leader.times, median(leader.times)
    end
  end
end

---@param sorted cldrive.Variant[]
---@param count integer
---@param trials cldrive.LeaderTrials
---@return cldrive.Leader[]
local function select_leaders(sorted, count, trials)
  local group = {}
  for _, entry in ipairs(sorted) do
    if #group == count or entry.outcome ~= "PASS" then break end
    table.insert(group, { entry = entry, time_once = trials.timer(entry.number - 1), times = {} })
  end
  return group
end

---Times the leaders again, checks the winner, and sorts all the variants: the leaders, then the others that passed,
---each by time, and then the failures. If every leader fails, the next fastest variants become the leaders.
---@param variants cldrive.Variant[]
---@param settings cldrive.TuneOptions
---@param trials cldrive.LeaderTrials
function leaders.rank(variants, settings, trials)
  sort(variants)

  local is_checked, has_found_fault = {}, false
  while variants[1] and variants[1].outcome == "PASS" do
    local best = variants[1]
    local needs_timing = trials.timer and settings.leaders > 0 and not best.rounds_ns
    local needs_check = trials.check and not is_checked[best]

    -- Where one variant is faulty, many often are. They are then checked first, so that none is timed in vain.
    if needs_check and (has_found_fault or not needs_timing) then
      is_checked[best] = true
      trials.check(best.number - 1)
      if best.outcome ~= "PASS" then
        has_found_fault = true
        table.insert(variants, table.remove(variants, 1))
      end
    elseif needs_timing then
      time_in_rounds(select_leaders(variants, settings.leaders, trials), settings)
      sort(variants)
    else
      break
    end
  end

  sort(variants)
  leaders.mark_ties(variants)
end

return leaders
