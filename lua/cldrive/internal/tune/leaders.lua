-- Times the fastest variants of a search, the leaders, again with nothing else running. Their first times are not
-- reliable: builds ran beside them, and the lowest of many noisy times is often the lowest by chance.
local jobs = require "cldrive.internal.jobs.job"
local median = require "cldrive.internal.record.median"
local progress = require "cldrive.internal.jobs.progress"
local variant = require "cldrive.internal.tune.variant"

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

---A variant while it is timed again.
---@class cldrive.Leader
---@field entry cldrive.Variant
---@field candidate cldrive.Candidate
---@field job? cldrive.Job Keeps the build from one round to the next.
---@field times integer[] The median of each round so far.

---Times a leader for one round. Its outputs are compared again too, so it may still fail.
---@param leader cldrive.Leader
local function time_once(session, leader, baseline)
  local record, job = variant.run(session, leader.candidate, baseline, leader.job)
  jobs.release_outputs(record)

  leader.job = job
  leader.entry.outcome = record.outcome
  leader.entry.message = record.message
  if record.outcome == "PASS" then table.insert(leader.times, median(record.kernel_ns)) end
end

---Replaces the time that a leader had in the search with the result of the rounds.
---@param leader cldrive.Leader
local function store_times(leader)
  local entry = leader.entry
  if entry.outcome == "PASS" then
    table.sort(leader.times)
    entry.rounds_ns = leader.times
    entry.time_ns = median(leader.times)
  else
    entry.time_ns = nil
  end
end

---Runs every leader once in each round, so that a slow period of the machine affects them all alike. Each round starts
---with a different leader.
---@param group cldrive.Leader[]
---@param search cldrive.Search
local function time_in_rounds(session, group, search)
  local bar <close> = progress.create(#group * ROUNDS, "timings of the leaders", search.settings)
  bar:draw()

  for round = 1, ROUNDS do
    for position = 1, #group do
      local leader = group[(position + round) % #group + 1]
      if leader.entry.outcome == "PASS" then time_once(session, leader, search.baseline) end
      bar.done = bar.done + 1
      bar:draw()
    end
  end

  for _, leader in ipairs(group) do store_times(leader) end
end

---@param sorted cldrive.Variant[]
---@param search cldrive.Search
---@return cldrive.Leader[]
local function select_leaders(sorted, search)
  local group = {}
  for _, entry in ipairs(sorted) do
    if #group == search.settings.leaders or entry.outcome ~= "PASS" then break end

    -- The extra runs of `--check` were made in the search, and need not be repeated in each round.
    local candidate = search:candidate(entry.number - 1)
    candidate.settings.check = nil
    table.insert(group, { entry = entry, candidate = candidate, times = {} })
  end
  return group
end

---Times the leaders again, and sorts all the variants: the leaders, then the others that passed, each by time, and
---then the failures. If every leader fails this time, the next fastest variants become the leaders.
---@param session cldrive.Session
---@param variants cldrive.Variant[]
---@param search cldrive.Search
function leaders.rank(session, variants, search)
  sort(variants)
  if search.settings.leaders == 0 or #variants == 0 then return end

  while group_of(variants[1]) == PASSED do
    time_in_rounds(session, select_leaders(variants, search), search)
    sort(variants)
  end
  leaders.mark_ties(variants)
end

return leaders
