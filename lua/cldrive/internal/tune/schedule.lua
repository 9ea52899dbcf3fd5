-- Hands out the variants that a strategy chooses, within the budgets, and gives the strategy their results.
--
-- A strategy that learns must make the same choices whichever worker finishes first. So with N workers, its K-th choice
-- follows exactly the results of the first K - N. A resumed search makes the earlier choices again, but takes their
-- results from the file, and so goes on as if it had never stopped.
local core = require "opencl.core"
local check = require "opencl.check"
local spaces = require "cldrive.internal.tune.space"
local strategies = require "cldrive.internal.tune.strategies"

local schedule = {}

---@class cldrive.Schedule
---@field space cldrive.Space
---@field strategy cldrive.Strategy
---@field seed integer
---@field budget integer
---@field deadline? number The clock's time after which no variant is started.
---@field is_listed? table<integer, true> The strategy's `indices`, if it has those.
---@field time_of fun(index: integer): integer? A variant's time, or nil if it counts as failed.
---@field workers integer
---@field remaining integer How many more variants may be started.
---@field started integer How many have been.
---@field timed_out? boolean True if the deadline has ended the search.
---@field stored integer[] The variants that had results from the start.
---@field is_unchosen table<integer, true> Those of them that the strategy has not met yet.
---@field chosen integer[] The strategy's choices, in order.
---@field chosen_taught integer How many of those it has been given the results of.
---@field taught integer[] All the variants that it has been given the results of.
---@field running integer[] The oldest first.
local Schedule = {}
Schedule.__index = Schedule

---Whether the search could try a combination.
---@param index integer
---@return boolean
function Schedule:includes(index)
  if self.is_listed then return self.is_listed[index] == true end
  return self.space:allows(index)
end

---Returns an iterator over the variants that the search would try if they all failed.
---@return fun(): integer?
function Schedule:first_choices()
  local indices, count = self.strategy.indices, 0
  local draw = self.space:combinations(self.seed)
  return function()
    count = count + 1
    if indices then return indices[count] end
    if count > self.budget then return nil end

    for index in draw do
      if self.space:allows(index) then return index end
    end
    return nil
  end
end

---@return boolean
function Schedule:is_out_of_time() return self.deadline ~= nil and core.clock() > self.deadline end

function Schedule:teach(index)
  if not self.strategy.learn then return end
  table.insert(self.taught, index)
  self.strategy:learn(index, self.time_of(index))
end

---Corrects what the strategy has been given. Call it when other variants have come to count as right.
function Schedule:teach_again()
  for _, index in ipairs(self.taught) do self.strategy:learn(index, self.time_of(index)) end
end

---Call this once, before `next`.
---@param options { workers: integer, time_of: function, stored: integer[], failed?: integer[] } `stored` are the
---variants that have results already. `failed` are those of them that were tried before the strategy was asked.
function Schedule:start(options)
  self.workers, self.time_of, self.stored = options.workers, options.time_of, options.stored
  self.remaining = self.budget - #self.stored
  for _, index in ipairs(self.stored) do self.is_unchosen[index] = true end

  if self.strategy.learn then
    for _, index in ipairs(options.failed or {}) do
      self.is_unchosen[index] = nil
      self:teach(index)
    end
  end
end

---Gives the strategy the stored results that it has not chosen: those of another strategy, seed or number of workers.
function Schedule:teach_unchosen()
  if not self.strategy.learn or not next(self.is_unchosen) then return end

  for _, index in ipairs(self.stored) do
    if self.is_unchosen[index] then self:teach(index) end
  end
  self.is_unchosen = {}
end

---Returns the strategy's next choice that has no result yet.
---@return integer?
function Schedule:choose()
  while true do
    while self.chosen_taught <= #self.chosen - self.workers do
      self.chosen_taught = self.chosen_taught + 1
      self:teach(self.chosen[self.chosen_taught])
    end

    local index = self.strategy:next()
    if not index then return nil end
    table.insert(self.chosen, index)

    if not self.is_unchosen[index] then return index end
    self.is_unchosen[index] = nil
  end
end

---Returns the next variant to run. After the last one it returns nil, however often it is called.
---@return integer?
function Schedule:next()
  if self.remaining <= 0 then return nil end

  -- One variant runs even if the reference has used up the time.
  local index = self:choose()
  self.timed_out = index ~= nil and self.started > 0 and self:is_out_of_time()
  if not index or self.timed_out then
    self.remaining = 0
    return nil
  end

  self:teach_unchosen()
  self.remaining, self.started = self.remaining - 1, self.started + 1
  table.insert(self.running, index)
  return index
end

---Whether a running variant's result may be taken now. For a strategy that learns, they are taken in order.
---@param index integer
---@return boolean
function Schedule:is_turn_of(index) return not self.strategy.learn or self.running[1] == index end

---Call this when a variant's result has been taken.
---@param index integer
function Schedule:finish(index)
  for position, running in ipairs(self.running) do
    if running == index then
      table.remove(self.running, position)
      return
    end
  end
end

---Raises if the space has no variant, or too many for a search without a budget.
---@param space cldrive.Space
---@param settings cldrive.TuneOptions
---@return cldrive.Schedule
function schedule.create(space, settings)
  local budget = settings.budget
  if not budget and settings.time_budget then budget = spaces.MAX_VARIANTS end
  local strategy = strategies[settings.search](space, { budget = budget, seed = settings.seed })

  local self = setmetatable({ space = space, strategy = strategy, seed = settings.seed, started = 0, is_unchosen = {},
    chosen = {}, chosen_taught = 0, taught = {}, running = {} }, Schedule)
  if settings.time_budget then self.deadline = core.clock() + settings.time_budget end

  if strategy.indices then
    self.budget, self.is_listed = #strategy.indices, {}
    for _, index in ipairs(strategy.indices) do self.is_listed[index] = true end
  else
    self.budget = math.min(budget or #space:choose(), space.count)
  end

  if not self:first_choices()() then check.fail("value", "no variant satisfies the constraints") end
  return self
end

return schedule
