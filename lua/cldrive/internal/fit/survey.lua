-- The search on the model, which costs no launch: it climbs from the first guess to the plan that is
-- predicted to do most work with no fault.
local sizes = require "cldrive.internal.plan.sizes"

---@class cldrive.fit.Candidate
---@field point integer[]
---@field plan cldrive.Plan
---@field items integer The work-items that the kernel can tell apart.
---@field key string The same for the same plan.
---@field prediction? cldrive.fit.Prediction Where there is a model.
---@field cost number What it loses by straying from the first guess.
---@field merit number Faults count for little here, so that a climb can pass through them.
---@field score number The merit, less a penalty for any fault that no merit makes up.

---@class cldrive.fit.Survey
---@field busiest cldrive.fit.Candidate The one of most merit, whose faults the model may only imagine.
---@field [string] any
local Survey = {}
Survey.__index = Survey

-- The budget is counted in work, not time, so that the result is the same on any machine.
local MOST_PLANS, MOST_EFFORT = 3000, 1600000
local USUAL_TURNS = 256
-- A plan that changes this many elements for each work-item needs no improving.
local GOOD_SHARE = 0.7

local function excess(amount, usual) return math.log(math.max(1, amount / usual), 2) end

local function excess_turns(prediction, plan)
  return excess(prediction.turns, math.min(USUAL_TURNS, (1 << 27) / sizes.product(plan.gsize)))
end

local function excess_elements(prediction, items)
  local most = 0
  for _, count in pairs(prediction.counts) do most = math.max(most, count) end
  return excess(most, math.max(1 << 16, math.min(64 * items, 1 << 22), 4 * items))
end

---Output counts most. Against it stand long loops, large buffers, flaws, and faults by their number and reach.
---@param prediction cldrive.fit.Prediction
local function merit_of(prediction, plan, items, size)
  local kinds, farthest = 0, 0
  for _, distance in pairs(prediction.faults) do kinds, farthest = kinds + 1, math.max(farthest, distance) end
  local share = math.min(1, prediction.changed / (GOOD_SHARE * math.max(items, math.min(size, 64))))
  local output = share > 0 and 1 + share - 0.01 * excess(1, share) or 0
  local waste = 0.05 * (excess_turns(prediction, plan) + excess_elements(prediction, items))
    + (prediction.flawed and 0.4 or 0)
  local harm = kinds > 0 and 0.3 + 0.3 * prediction.faulty + 0.1 * kinds + 0.005 * excess(farthest, 1) or 0
  return output + 0.25 * prediction.active - waste - harm
end

---@param space cldrive.fit.Space
---@param model cldrive.fit.Model?
---@return cldrive.fit.Survey
function Survey.create(space, model)
  return setmetatable({ space = space, model = model, known = {}, plans = 0, random = 1 }, Survey)
end

---Allows another part of the budget.
function Survey:allow(share)
  self.last_plan = self.plans + share * MOST_PLANS
  self.last_effort = self.model and self.model.machine.effort + share * MOST_EFFORT
end

function Survey:spent()
  return self.plans > self.last_plan or self.model and self.model.machine.effort > self.last_effort
end

---@param point integer[]
---@param thorough? boolean
---@return cldrive.fit.Candidate
function Survey:judge(point, thorough)
  local plan, cost = self.space:plan(point)
  local key, items = self.space.key(plan), self.space:items(plan)
  if self.model and (thorough or not self.known[key]) then self.known[key] = self.model:predict(plan, thorough) end
  self.plans = self.plans + 1
  local prediction = self.known[key]
  local merit = (prediction and merit_of(prediction, plan, items, self.space.bench.settings.size) or 0) - cost
  local candidate = { point = point, plan = plan, key = key, items = items, prediction = prediction, merit = merit,
    cost = cost, score = merit - (prediction and next(prediction.faults) and 3 or 0) }
  if not self.best or candidate.score > self.best.score then self.best = candidate end
  if not self.busiest or merit > self.busiest.merit then self.busiest = candidate end
  return candidate
end

local function works(candidate, share)
  local prediction = candidate.prediction
  return not next(prediction.faults) and prediction.changed > 0 and prediction.changed >= share * candidate.items
end

local function ideal(candidate)
  local prediction = candidate.prediction
  return works(candidate, GOOD_SHARE) and not prediction.flawed and excess_turns(prediction, candidate.plan) <= 1
    and excess_elements(prediction, candidate.items) <= 1
end

---Takes the best step by `measure` for as long as there is one.
function Survey:climb(from, measure)
  while not ideal(self.best) do
    local best = from
    local sound_but_idle = not next(from.prediction.faults) and not works(from, GOOD_SHARE)
    for _, point in ipairs(self.space:neighbours(from.point, sound_but_idle)) do
      if self:spent() or ideal(self.best) and self.best.cost < 0.1 then break end
      local candidate = self:judge(point)
      if candidate[measure] > best[measure] then best = candidate end
    end
    if best == from then break end
    from = best
  end
  return from
end

function Survey:draw(count)
  self.random = self.random * 6364136223846793005 + 1442695040888963407
  return (self.random >> 33) % count + 1
end

---Turns a few knobs at once, for what no single turn mends.
function Survey:wander(from)
  local steering = {}
  for i, knob in ipairs(self.space.knobs) do
    if knob.steers and #knob.choices > 1 then steering[#steering + 1] = i end
  end
  for _ = 1, math.min(150 * #steering, 900) do
    if self:spent() or works(self.best, 0.25) then return end
    local point = table.move(from.point, 1, #from.point, 1, {})
    for _ = 1, 1 + self:draw(2) do
      local i = steering[self:draw(#steering)]
      point[i] = self:draw(self:draw(#self.space.knobs[i].choices))
    end
    local candidate = self:judge(point)
    if candidate.merit > from.merit - 0.03 then from = candidate end
  end
end

---@return cldrive.fit.Candidate
function Survey:search()
  local start = self:judge(self.space:origin())
  if not self.model then return start end
  for round = 1, 6 do
    self:allow(0.5 / round)
    local reached = self:climb(start, "merit")
    self:allow(0.25 / round)
    if not (works(self.best, 0) and self.best.prediction.active > 0.5) then self:wander(reached) end
    self:allow(0.25 / round)
    self:climb(self.best, "score")
    local best = self.best
    self.best = nil
    start = self:judge(best.point, true)
    if not next(start.prediction.faults) or next(best.prediction.faults) then break end
    -- The closer look found a fault, so what the quick ones promised no longer holds.
    self.known = { [start.key] = start.prediction }
  end
  return start
end

---The plans one turn away, most promising first.
---@param from cldrive.fit.Candidate
---@return cldrive.fit.Candidate[]
function Survey:alternatives(from)
  local list = {}
  self:allow(0.5)
  for i, point in ipairs(self.space:neighbours(from.point, true)) do
    if self:spent() then break end
    list[i] = self:judge(point)
    list[i].order = i
  end
  table.sort(list, function(a, b) return a.score > b.score or a.score == b.score and a.order < b.order end)
  return list
end

return Survey
