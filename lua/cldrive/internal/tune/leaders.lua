-- Timing the fastest variants again. During the search they shared the machine with builds, and the
-- fastest of many noisy times is mostly luck.
local job = require "cldrive.internal.jobs.job"
local median = require "cldrive.internal.record.median"
local variant = require "cldrive.internal.tune.variant"

local leaders = { ROUNDS = 7 }

-- A lead of less than this is not worth telling.
local MARGIN = 1.02

---Orders variants: those that were timed again, then the others that passed, each by time; then the failures.
---@param variants cldrive.Variant[]
function leaders.sort(variants)
  local function class(it) return it.outcome ~= "PASS" and 3 or it.rounds_ns and 1 or 2 end
  table.sort(variants, function(a, b)
    if class(a) ~= class(b) then return class(a) < class(b) end
    if a.time_ns ~= b.time_ns then return a.time_ns < b.time_ns end
    return a.number < b.number
  end)
end

---Marks the leaders that cannot be told from the first: their rounds overlap its own, the fastest and the
---slowest round of each aside, or they are within 2% of it.
---@param sorted cldrive.Variant[]
function leaders.mark_ties(sorted)
  local best = sorted[1]
  for position = 2, #sorted do
    local other = sorted[position]
    if not other.rounds_ns then break end
    other.tied = other.rounds_ns[2] <= best.rounds_ns[#best.rounds_ns - 1] or other.time_ns <= best.time_ns * MARGIN
  end
end

---Takes turns, so that a slow moment of the machine falls on all alike. Each round is checked again.
local function race(session, group, search)
  local works, candidates, times = {}, {}, {}
  for round = 1, leaders.ROUNDS do
    for turn = 1, #group do
      local it = group[(turn + round) % #group + 1]
      if it.outcome == "PASS" then
        local record
        candidates[it], times[it] = candidates[it] or search:candidate(it.number - 1), times[it] or {}
        candidates[it].settings.check = nil
        record, works[it] = variant.run(session, candidates[it], search.base, works[it])
        times[it][round] = median(job.strip(record).kernel_ns)
        it.outcome, it.message = record.outcome, record.message
      end
      search:step()
    end
  end
  for _, it in ipairs(group) do
    it.rounds_ns = it.outcome == "PASS" and times[it] or nil
    table.sort(it.rounds_ns or {})
    it.time_ns = it.rounds_ns and median(it.rounds_ns)
  end
end

---Times the fastest again, and sorts them all. Where every leader fails this time, the next take their place.
---@param session cldrive.Session
---@param variants cldrive.Variant[]
---@param search table
function leaders.settle(session, variants, search)
  leaders.sort(variants)
  while search.settings.leaders > 0 and variants[1] and variants[1].outcome == "PASS" and not variants[1].rounds_ns do
    local group = {}
    for position = 1, math.min(search.settings.leaders, #variants) do
      group[position] = variants[position].outcome == "PASS" and variants[position] or nil
    end
    local _ <close> = search:begin(#group * leaders.ROUNDS, "timings of the leaders")
    race(session, group, search)
    leaders.sort(variants)
  end
  leaders.mark_ties(variants)
end

return leaders
