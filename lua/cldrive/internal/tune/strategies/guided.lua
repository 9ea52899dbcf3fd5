-- `--search guided`: Bayesian optimization. After a few random variants, it chooses the one that model.lua expects to
-- improve most on the fastest so far.
--
-- The work for one choice is bounded, however large the space is and however many results there are: the model sees a
-- sample of the results, and judges a sample of the variants.
local models = require "cldrive.internal.tune.strategies.model"

-- The model is used once there are this many results, unless they are all the same.
local RANDOM_STARTS = 6

-- The most results that the model sees. Half of them are the fastest, and the others are spread over the rest.
local MAX_RESULTS = 128
-- The most running variants that it sees.
local MAX_RUNNING = 32

-- For each choice, this many more combinations are drawn and tested against the constraints, unless the pool is full.
-- Where the constraints allow few, the larger number is drawn until the pool has enough candidates.
local DRAWS_PER_CHOICE, MAX_DRAWS_PER_CHOICE = 256, 1024
local FULL_POOL = 1 << 15

-- Lua pauses for long when a large table grows. So no more than this many answers of the constraints are remembered,
-- and a larger space is not shuffled for the pool, which would remember each draw.
local MAX_REMEMBERED = 1 << 16

-- The candidates of a choice are this many from the pool; the neighbours of the fastest variants; and the runners-up
-- of the last choice, with the neighbours of the first of those. A neighbour differs in one parameter.
local POOL_CANDIDATES = 768
local FASTEST_WITH_NEIGHBOURS = 3
local RUNNERS_UP, RUNNERS_UP_WITH_NEIGHBOURS = 16, 2
local MAX_NEIGHBOURS = 64

-- Where the constraints allow fewer than one combination in this many, a neighbour may differ in two parameters.
local SPARSE_RATIO = 8

local FAILED = math.huge

---@class cldrive.GuidedStrategy: cldrive.Strategy
---@field space cldrive.Space
---@field random fun(limit: integer?): number
---@field model cldrive.Model
---@field draw fun(): integer? Gives the combinations in the order of a random search.
---@field draw_count integer How many combinations have been drawn.
---@field pool integer[] The variants that have been drawn. Some may have been tried.
---@field first_untried integer All before this position in the pool have been tried.
---@field window integer The position in the pool after which the next candidates begin.
---@field runners_up integer[]
---@field is_allowed table<integer, boolean> What the constraints said about each neighbour.
---@field allowed_count integer How many answers that holds.
---@field is_tried table<integer, true>
---@field running integer[] The variants that were chosen, and have no result yet.
---@field times table<integer, number> By index. That of a failure is FAILED.
---@field ranking integer[] The variants that have a result, the fastest first.
local Guided = {}
Guided.__index = Guided

---Returns a function like `math.random` that has a state of its own. The algorithm is SplitMix64.
local function create_random(seed)
  local state = seed
  return function(limit)
    state = state + 0x9e3779b97f4a7c15
    local bits = (state ~ state >> 30) * 0xbf58476d1ce4e5b9
    bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
    bits = (bits ~ bits >> 31) >> 11

    if limit then return bits % limit + 1 end
    return bits / (1 << 53)
  end
end

local function remove_value(list, value)
  for position, item in ipairs(list) do
    if item == value then return table.remove(list, position) end
  end
end

---How many of the results are faster than a time, or with `or_equal` at least as fast.
---@param time number
---@param or_equal? boolean
function Guided:count_faster(time, or_equal)
  local low, high = 0, #self.ranking
  while low < high do
    local middle = (low + high + 1) // 2
    local other = self.times[self.ranking[middle]]
    if other < time or (or_equal and other == time) then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---@param index integer
---@param time number?
function Guided:learn(index, time)
  time = time or FAILED
  if self.times[index] == time then return end

  remove_value(self.times[index] and self.ranking or self.running, index)
  self.times[index], self.is_tried[index] = time, true
  table.insert(self.ranking, self:count_faster(time) + 1, index)
end

---A score depends on the rank alone, and rises steeply towards the first. So the model attends to what tells the
---fast variants apart, and is not upset by one that is a hundred times slower. A failure has the last rank.
---Equal times share the mean of their ranks, or the search would go on varying a parameter that has no effect.
---@param index integer
---@return number
function Guided:score(index)
  local time = self.times[index]
  if time == FAILED then return 0 end

  local rank = (self:count_faster(time) + 1 + self:count_faster(time, true)) / 2
  return math.log(#self.ranking / rank)
end

---Returns the results that the model sees.
---@return integer[] indices
---@return number[] scores
function Guided:sample_results()
  local ranking, half = self.ranking, MAX_RESULTS // 2
  local indices = table.move(ranking, 1, math.min(#ranking, MAX_RESULTS), 1, {})
  if #ranking > MAX_RESULTS then
    for step = 1, half do indices[half + step] = ranking[half + step * (#ranking - half) // half] end
  end

  local scores = {}
  for position, index in ipairs(indices) do scores[position] = self:score(index) end
  return indices, scores
end

---Adds a combination that has been drawn to the pool, if it is a variant.
---@param index integer
function Guided:offer(index)
  self.draw_count = self.draw_count + 1
  if self.space:allows(index) then table.insert(self.pool, index) end
end

---Draws the next combination in the order of a random search. Returns false if there was none left to draw.
function Guided:draw_once()
  local index = self.draw()
  if index then self:offer(index) end
  return index ~= nil
end

---Returns the first variant in the order of a random search that has not been tried.
---@return integer?
function Guided:next_random()
  while true do
    local index = self.pool[self.first_untried]
    if not index then
      if not self:draw_once() then return nil end
    elseif self.is_tried[index] then
      self.first_untried = self.first_untried + 1
    else
      return index
    end
  end
end

---Adds more variants to the pool. In a large space, one may be drawn twice, which does no harm.
function Guided:extend_pool()
  local pool, space = self.pool, self.space
  for draws = 1, MAX_DRAWS_PER_CHOICE do
    local wanted = draws <= DRAWS_PER_CHOICE and FULL_POOL or POOL_CANDIDATES
    if #pool >= wanted + #self.ranking then return end

    if space.count > MAX_REMEMBERED then
      self:offer(self.random(space.count) - 1)
    elseif not self:draw_once() then
      return
    end
  end
end

---As `Space:allows`, but it remembers the answers, since the same neighbours come up in one choice after another.
---@param index integer
---@return boolean
function Guided:allows(index)
  if self.is_allowed[index] == nil then
    if self.allowed_count == MAX_REMEMBERED then self.is_allowed, self.allowed_count = {}, 0 end
    self.is_allowed[index], self.allowed_count = self.space:allows(index), self.allowed_count + 1
  end
  return self.is_allowed[index]
end

---Constraints often tie two parameters together, as in X == Y or X * Y == 256, so that neither can change alone. This
---moves a second parameter, chosen at random, as far as the first has moved, in either direction.
---@param index integer A combination that the constraints do not allow.
---@param moved cldrive.Dimension
---@param distance integer In positions.
---@param add fun(index: integer) Gets what the constraints allow.
function Guided:add_repaired(index, moved, distance, add)
  local dimension = self.space.dimensions[self.random(#self.space.dimensions)]
  if dimension == moved then return end

  local offset = index // dimension.stride % #dimension.values
  for sign = -1, 1, 2 do
    local step = sign * distance
    local is_inside = offset + step >= 0 and offset + step < #dimension.values
    if is_inside and self:allows(index + step * dimension.stride) then add(index + step * dimension.stride) end
  end
end

---Calls `add` for the neighbours of a variant that the constraints allow, or for a sample if there are many.
function Guided:add_neighbours(index, add)
  local dimensions = self.space.dimensions
  local function add_with(dimension, position)
    local own_position = index // dimension.stride % #dimension.values + 1
    local neighbour = index + (position - own_position) * dimension.stride
    if self:allows(neighbour) then
      add(neighbour)
    elseif self.draw_count > SPARSE_RATIO * #self.pool then
      self:add_repaired(neighbour, dimension, position - own_position, add)
    end
  end

  local count = 0
  for _, dimension in ipairs(dimensions) do count = count + #dimension.values - 1 end
  if count <= MAX_NEIGHBOURS then
    for _, dimension in ipairs(dimensions) do
      for position = 1, #dimension.values do add_with(dimension, position) end
    end
    return
  end

  -- Half of the sample are values that are listed next to the variant's own.
  for _ = 1, MAX_NEIGHBOURS // 2 do
    local dimension = dimensions[self.random(#dimensions)]
    local size = #dimension.values
    local step = self.random(2) == 1 and 1 or -1
    add_with(dimension, (index // dimension.stride + step) % size + 1)
    add_with(dimension, self.random(size))
  end
end

---@return integer[] candidates Variants that have not been tried, each once.
function Guided:gather_candidates()
  local candidates, is_listed, is_tried = {}, {}, self.is_tried
  local function add(index)
    if is_tried[index] or is_listed[index] then return end
    is_listed[index] = true
    candidates[#candidates + 1] = index
  end

  self:extend_pool()
  local pool = self.pool
  for _ = 1, math.min(POOL_CANDIDATES, #pool) do
    self.window = self.window % #pool + 1
    add(pool[self.window])
  end

  for rank = 1, FASTEST_WITH_NEIGHBOURS do self:add_neighbours(self.ranking[rank], add) end
  for rank, index in ipairs(self.runners_up) do
    add(index)
    if rank <= RUNNERS_UP_WITH_NEIGHBOURS then self:add_neighbours(index, add) end
  end
  return candidates
end

---Returns the `count` items that have the highest values, the highest first.
local function highest(items, values, count)
  local top, top_values = {}, {}
  for position, value in ipairs(values) do
    local place = #top + 1
    while place > 1 and value > top_values[place - 1] do place = place - 1 end

    if place <= count then
      table.insert(top, place, items[position])
      table.insert(top_values, place, value)
      top[count + 1], top_values[count + 1] = nil, nil
    end
  end
  return top
end

---Returns the most promising variant, or nil if all the candidates have been tried.
---@return integer?
function Guided:next_by_model()
  local indices, scores = self:sample_results()
  self.model:fit(indices, scores)
  table.move(self.running, math.max(1, #self.running - MAX_RUNNING + 1), #self.running, #indices + 1, indices)

  local candidates = self:gather_candidates()
  self.runners_up = highest(candidates, self.model:improvements(indices, scores, candidates), RUNNERS_UP + 1)
  return table.remove(self.runners_up, 1)
end

---@return integer?
function Guided:next()
  local ranking = self.ranking
  local can_predict = #ranking >= RANDOM_STARTS and self.times[ranking[1]] ~= self.times[ranking[#ranking]]
  local index = can_predict and self:next_by_model() or self:next_random()
  if not index then return nil end

  self.is_tried[index] = true
  table.insert(self.running, index)
  return index
end

---@type cldrive.CreateStrategy
return function(space, options)
  local random = create_random(options.seed)
  return setmetatable({
    space = space,
    random = random,
    model = models.create(space, random),
    draw = space:combinations(options.seed),
    draw_count = 0,
    pool = {},
    first_untried = 1,
    window = 0,
    runners_up = {},
    is_allowed = {},
    allowed_count = 0,
    is_tried = {},
    running = {},
    times = {},
    ranking = {},
  }, Guided)
end
