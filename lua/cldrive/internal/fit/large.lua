-- Carries a plan from the small launch that it was found on to the user's large one.
--
-- A large run is slow, and with a loop over a whole extent it may never end. So each plan first runs at two small
-- sizes, which show how its work and its buffers grow.
local Search = require "cldrive.internal.fit.search"
local merge = require("cldrive.internal.options").merge
local results = require "cldrive.internal.fit.results"
local sizes = require "cldrive.internal.plan.sizes"
local sizing = require "cldrive.internal.fit.sizing"

local large = {}

-- An amount that grows with a higher power of the work-items than this is not taken to be linear.
local LINEAR_POWER = 1.1
-- A launch that would run more lines than this is not tried.
local MOST_LINES = 1 << 29
-- Nor is it checked, if that would cost more of a search's budget than this.
local MOST_CHECKED_COST = 300

---Extends the line or the curve through two measurements.
---@param items integer[] The work-items of the two small launches, and of the large one.
---@param first number
---@param second number
---@return number amount At the large size.
---@return boolean is_linear
local function extrapolate(items, first, second)
  if second <= first or items[2] == items[1] then return math.max(first, second), true end

  local power = math.log(second / math.max(first, 1), items[2] / items[1])
  if power > LINEAR_POWER then return second * (items[3] / items[2]) ^ power, false end
  return second + (second - first) * (items[3] - items[2]) / (items[2] - items[1]), true
end

---The line of the loop that went round most often.
local function busiest_loop(counts)
  local line, most = nil, 0
  for _, condition in ipairs(counts.conditions) do
    if condition.kind == "loop" and condition.taken[1] > most then line, most = condition.line, condition.taken[1] end
  end
  return line
end

local function refused(small, plan, fault)
  return merge(small, { plan = plan, fault = fault, rank = results.FAULTY, is_capped = false })
end

---The result of a plan that is too slow to try, with the sizes that the small launches foretell.
local function foretold(search, small, plan, needs)
  sizing.apply(search.space, plan, needs)
  return merge(small, { plan = plan, small_plan = small.plan })
end

---@param search cldrive.fit.Search
---@param point cldrive.fit.Point
---@param plan cldrive.Plan
---@return cldrive.fit.Result
local function evaluate(search, point, plan)
  local smalls = {}
  for shrunk = 1, 2 do
    local small = search:run(point, search.space:plan(point, shrunk), nil, true)
    if small.fault then return refused(small, plan, small.fault) end
    smalls[shrunk] = small
  end

  local first, second = smalls[1], smalls[2]
  local items = { sizes.product(first.plan.gsize), sizes.product(second.plan.gsize), sizes.product(plan.gsize) }
  local lines, is_linear =
    extrapolate(items, results.lines_run(first.trial.counts), results.lines_run(second.trial.counts))
  if lines > MOST_LINES and not is_linear then
    return refused(second, plan, { kind = "endless_loop", line = busiest_loop(second.trial.counts), distance = 0,
      message = "a loop would take too long at this size" })
  end

  local needs = {}
  for position, needed in pairs(second.needs) do
    local foreseen = extrapolate(items, first.needs[position] or 0, needed)
    needs[position] = math.ceil(math.min(foreseen, sizing.most_bytes(plan)))
  end
  if lines > MOST_LINES then return foretold(search, second, plan, needs) end

  local cost = search:cost(second.plan, second.trial) * items[3] / items[2]
  local is_checked = cost <= MOST_CHECKED_COST
  local result = search:run(point, plan, needs, is_checked)
  if is_checked or result.fault then return result end

  -- Guard pages see no races and no branches, so those are the small launch's.
  result.trial = merge(result.trial, { counts = second.trial.counts, finding = second.trial.finding })
  result.small_plan = second.plan
  if second.rank == results.RACY then result.rank = results.RACY end
  return result
end

---Searches at the full size, from the best plan of a search on a small launch.
---@param small cldrive.fit.Search
---@return cldrive.fit.Search
function large.search(small)
  local goal = small.best
  local function accepts(result) return result.rank >= goal.rank and (result.is_busy or not goal.is_busy) end

  local search = Search.start(small.space, goal.point, { is_checked = small.is_checked, clock = small.clock,
    accepts = accepts, evaluate = small.is_checked and evaluate or nil, has_high_limits = small.has_high_limits,
    guards_images = small.guards_images })
  search:finish()
  return search
end

return large
