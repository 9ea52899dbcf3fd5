-- The model of a guided search: a Gaussian process that predicts a variant's score from those of similar variants.
--
-- Two values of a parameter can differ in three ways, and each is a feature: they are not the same value, they are far
-- apart in order, or only one is a power of two. How much each feature matters is learned from the scores.
local core = require "opencl.core"

local model = {}

-- What is assumed before there are any scores: the weights of the three features, and the noise.
local PRIOR_WEIGHTS = { identity = 0.15, order = 0.4, power_of_two = 0.5 }
local PRIOR_NOISE = 0.02
-- A fit multiplies each of those by a factor of its own, and the weights of one parameter by a shared factor too.
-- This is the standard deviation that is assumed for the logarithm of a factor.
local PRIOR_SPREAD = 0.5

-- Each fit tries to change this many factors of each of the two kinds, by this much in their logarithm.
local CHANGES_PER_FIT = 2
local MIN_CHANGE, MAX_CHANGE = 0.4, 2

-- A score counts as an improvement if it exceeds the best by this margin. Hardware favours powers of two, so the margin
-- grows by the handicap for each value that is none.
local MARGIN = 0.3
local HANDICAP = 0.1

-- The features of this many variants are cached at most. With more, the garbage collector pauses for too long.
local MAX_CACHED = 1 << 14

---@alias cldrive.ModelFactor { log: number }

---@class cldrive.Model
---@field space cldrive.Space
---@field random fun(limit: integer?): number
---@field packed string[][] For each dimension and each of its values: the features, as packed floats.
---@field handicaps number[][] Likewise, the handicap.
---@field features { prior: number, factor: cldrive.ModelFactor, parameter_factor: cldrive.ModelFactor }[]
---@field factors cldrive.ModelFactor[] That of the noise, and then that of each feature.
---@field parameter_factors cldrive.ModelFactor[]
---@field turn integer How many factors of each kind a fit has tried to change.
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

  local parameter_factor = { log = 0 }
  table.insert(self.parameter_factors, parameter_factor)

  local function add_feature(prior, value_at)
    local factor = { log = 0 }
    table.insert(self.factors, factor)
    table.insert(self.features, { prior = prior, factor = factor, parameter_factor = parameter_factor })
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
  for position, feature in ipairs(self.features) do
    weights[position] = feature.prior * math.exp(feature.factor.log + feature.parameter_factor.log)
  end
  return weights, PRIOR_NOISE * math.exp(self.factors[1].log)
end

---How plausible the present weights are, given the scores and the priors, as a logarithm. Many parameters have next to
---no effect, so the prior of a parameter's factor falls only slowly towards zero.
function Model:log_posterior(points, scores)
  local weights, noise = self:weights()
  local sum = core.log_likelihood(weights, noise, points, scores)

  local function normal(log) return -(log / PRIOR_SPREAD) ^ 2 / 2 end
  for _, factor in ipairs(self.factors) do sum = sum + normal(factor.log) end
  for _, factor in ipairs(self.parameter_factors) do
    sum = sum + (factor.log < 0 and factor.log or normal(factor.log))
  end
  return sum
end

---Improves the weights a little. A full fit would take too long, and each call goes on where the last one stopped.
---@param indices integer[]
---@param scores number[] One for each of them.
function Model:fit(indices, scores)
  local points = self:pack(indices)
  local best = self:log_posterior(points, scores)

  for _ = 1, CHANGES_PER_FIT do
    self.turn = self.turn + 1
    for _, factors in ipairs { self.factors, self.parameter_factors } do
      local factor = factors[self.turn % #factors + 1]
      local previous, size = factor.log, MIN_CHANGE + self.random() * (MAX_CHANGE - MIN_CHANGE)
      factor.log = previous + (self.random(2) == 1 and size or -size)

      local posterior = self:log_posterior(points, scores)
      if posterior > best then
        best = posterior
      else
        factor.log = previous
      end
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
  for position = 1, #candidates do targets[position] = best + MARGIN + handicaps[candidates[position]] end

  local weights, noise = self:weights()
  return core.expected_improvements(weights, noise, points, scores, packed_candidates, targets)
end

---@param space cldrive.Space
---@param random fun(limit: integer?): number As `math.random`.
---@return cldrive.Model
function model.create(space, random)
  local self = setmetatable({ space = space, random = random, packed = {}, handicaps = {}, features = {},
    factors = { { log = 0 } }, parameter_factors = {}, turn = 0,
    cache = { count = 0, features = {}, handicaps = {} } }, Model)

  for _, dimension in ipairs(space.dimensions) do self:add_dimension(dimension.values) end
  return self
end

return model
