-- The model of a guided search: a Gaussian process that predicts a variant's score from those of similar variants.
--
-- Two values of a parameter can differ in three ways, and each is a feature: they are not the same value, they are far
-- apart in order, or only one is a power of two. How much each feature matters is learned from the scores.
local core = require "opencl.core"

local model = {}

-- What is assumed before there are any scores: the weights of the three features, and the noise.
local PRIOR_WEIGHTS = { identity = 0.15, order = 0.4, power_of_two = 0.5 }
local PRIOR_NOISE = 0.02
-- The standard deviation of the logarithm of each of those, around its prior.
local PRIOR_SPREAD = 0.5

-- Each fit tries to change this many of them, by a factor whose logarithm is within these bounds.
local CHANGES_PER_FIT = 3
local MIN_CHANGE, MAX_CHANGE = 0.4, 1.4

-- Hardware favours powers of two. A candidate must promise this much more score for each value that is none.
local HANDICAP = 0.1

-- The features of this many variants are cached at most.
local MAX_CACHED = 1 << 16

---@class cldrive.Model
---@field space cldrive.Space
---@field random fun(limit: integer?): number
---@field packed string[][] For each dimension and each of its values: the features, as packed floats.
---@field handicaps number[][] Likewise, the handicap.
---@field priors number[] The noise, and then the weight of each feature.
---@field changes number[] For each of those: the logarithm of the factor by which it has been changed.
---@field turn integer How many changes have been tried.
---@field cache { count: integer, features: table<integer, string>, handicaps: table<integer, number> } By index.
local Model = {}
Model.__index = Model

---Zero counts too, since it usually turns something off.
local function is_power_of_two(value) return math.type(value) == "integer" and value & (value - 1) == 0 end

---Returns each value's place in rising order, from 0 to 1. Returns nil unless they are all numbers.
---@param values any[]
---@return number[]?
local function places_in_order(values)
  local numbers, sorted = {}, {}
  for position, value in ipairs(values) do
    local number = type(value) == "string" and core.parse_number(value) or value
    if type(number) ~= "number" or number ~= number then return nil end
    numbers[position], sorted[position] = number, position
  end
  table.sort(sorted, function(a, b)
    if numbers[a] ~= numbers[b] then return numbers[a] < numbers[b] end
    return a < b
  end)

  local places = {}
  for rank, position in ipairs(sorted) do places[position] = (rank - 1) / (#values - 1) end
  return places
end

---Whether being a power of two tells some of these values from others, in a way that the other features do not.
local function has_mixed_powers(values)
  local powers = 0
  for _, value in ipairs(values) do
    if math.type(value) ~= "integer" then return false end
    if is_power_of_two(value) then powers = powers + 1 end
  end
  return #values > 2 and powers > 0 and powers < #values
end

---Adds the features of one dimension of the space. One that has a single value needs none.
---@param values any[]
function Model:add_dimension(values)
  local packed, handicaps = {}, {}
  for position = 1, #values do packed[position], handicaps[position] = "", 0 end
  table.insert(self.packed, packed)
  table.insert(self.handicaps, handicaps)
  if #values == 1 then return end

  local function add_feature(prior, value_at)
    table.insert(self.priors, prior)
    for position = 1, #values do packed[position] = packed[position] .. string.pack("f", value_at(position)) end
  end

  -- The process takes any difference from 1 on as 1, so positions only tell whether two values are the same.
  local function identity(position) return position end
  local places = #values > 2 and places_in_order(values)
  if places then
    add_feature(PRIOR_WEIGHTS.identity, identity)
    add_feature(PRIOR_WEIGHTS.order, function(position) return places[position] end)
  else
    add_feature(PRIOR_WEIGHTS.identity + PRIOR_WEIGHTS.order, identity)
  end

  if has_mixed_powers(values) then
    add_feature(PRIOR_WEIGHTS.power_of_two, function(position) return is_power_of_two(values[position]) and 1 or 0 end)
    for position, value in ipairs(values) do
      if not is_power_of_two(value) then handicaps[position] = HANDICAP end
    end
  end
end

---Adds a variant to the cache, and returns its features.
---@param index integer
---@return string
function Model:describe(index)
  local pieces, handicap = {}, 0
  for number, dimension in ipairs(self.space.dimensions) do
    local position = index // dimension.stride % #dimension.values + 1
    pieces[number] = self.packed[number][position]
    handicap = handicap + self.handicaps[number][position]
  end

  local cache, features = self.cache, table.concat(pieces)
  cache.features[index], cache.handicaps[index], cache.count = features, handicap, cache.count + 1
  return features
end

---Returns the features of some variants. Their handicaps are in the cache until the next call.
---@param indices integer[]
---@return string
function Model:pack(indices)
  if self.cache.count > MAX_CACHED then self.cache = { count = 0, features = {}, handicaps = {} } end

  local cached, pieces = self.cache.features, {}
  for position = 1, #indices do pieces[position] = cached[indices[position]] or self:describe(indices[position]) end
  return table.concat(pieces)
end

---@return number[] weights
---@return number noise
function Model:weights()
  local weights = {}
  for position, prior in ipairs(self.priors) do weights[position] = prior * math.exp(self.changes[position]) end
  local noise = table.remove(weights, 1)
  return weights, noise
end

---How plausible the present weights are, given the scores and the priors, as a logarithm.
function Model:log_posterior(points, scores)
  local weights, noise = self:weights()
  local sum = core.log_likelihood(weights, noise, points, scores)
  for _, change in ipairs(self.changes) do sum = sum - (change / PRIOR_SPREAD) ^ 2 / 2 end
  return sum
end

---Improves the weights a little. A full fit would take too long, and each call goes on where the last one stopped.
---@param indices integer[]
---@param scores number[] One for each of them.
function Model:fit(indices, scores)
  local points = self:pack(indices)
  local best = self:log_posterior(points, scores)

  for _ = 1, CHANGES_PER_FIT do
    local position = self.turn % #self.changes + 1
    self.turn = self.turn + 1

    local previous = self.changes[position]
    local size = MIN_CHANGE + self.random() * (MAX_CHANGE - MIN_CHANGE)
    self.changes[position] = previous + (self.random(2) == 1 and size or -size)

    local posterior = self:log_posterior(points, scores)
    if posterior > best then
      best = posterior
    else
      self.changes[position] = previous
    end
  end
end

---Returns, for each candidate, by how much it is expected to improve on the best score.
---@param indices integer[] The variants that have scores, and then those that are still running.
---@param scores number[]
---@param candidates integer[]
---@return number[]
function Model:improvements(indices, scores, candidates)
  local points = self:pack(indices)
  local packed_candidates = self:pack(candidates)

  local best, handicaps, targets = math.max(table.unpack(scores)), self.cache.handicaps, {}
  for position = 1, #candidates do targets[position] = best + handicaps[candidates[position]] end

  local weights, noise = self:weights()
  return core.expected_improvements(weights, noise, points, scores, packed_candidates, targets)
end

---@param space cldrive.Space
---@param random fun(limit: integer?): number As `math.random`.
---@return cldrive.Model
function model.create(space, random)
  local self = setmetatable({ space = space, random = random, packed = {}, handicaps = {}, priors = { PRIOR_NOISE },
    changes = {}, turn = 0, cache = { count = 0, features = {}, handicaps = {} } }, Model)

  for _, dimension in ipairs(space.dimensions) do self:add_dimension(dimension.values) end
  for position = 1, #self.priors do self.changes[position] = 0 end
  return self
end

return model
