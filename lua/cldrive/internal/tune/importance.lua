-- Finds which parameters mattered, and by how much.
--
-- The logarithm of a variant's time is fitted as a sum with one effect for each parameter's value. Unlike a plain mean
-- for each value, this allows for a search that has tried some values mostly together.
local spaces = require "cldrive.internal.tune.space"

local importance = {}

-- The fit adjusts one parameter after another, until no effect changes by more than this or the sweeps are used up.
local MAX_SWEEPS, SMALLEST_CHANGE = 100, 1e-4

-- With fewer times than this for each effect, the fit would explain noise. Neighbouring values then share an effect.
local TIMES_PER_EFFECT = 2

-- Where the times allow several fits, the parameters that are adjusted first explain the most. So the fit is made in
-- both orders, and a parameter is undetermined if the two differ by more than this ratio.
local MAX_DISAGREEMENT = 1.05

---How much one parameter mattered, among the variants that passed.
---@class cldrive.Importance
---@field name string The parameter's, or "the sizes" for several `-g` or `-l`.
---@field ratio number The time with its slowest value over that with its fastest, other things being equal.
---@field fastest string The value, or a range of them such as "4..16".
---@field slowest string
---@field undetermined? boolean True if the variants do not tell its effect from those of other parameters, because they
---are too few or the parameters change together. The ratio then means little.

---A parameter while it is fitted.
---@class cldrive.Factor
---@field dimension cldrive.Dimension
---@field seen integer[] The positions of the values that occur, in the order of the values.
---@field level_count integer How many effects it has.
---@field levels integer[] For each variant, the effect that applies to it.
---@field labels string[] For each effect.
---@field effects number[]

local function position_in(dimension, variant)
  return (variant.number - 1) // dimension.stride % #dimension.values + 1
end

local function is_numeric(dimension)
  for _, value in ipairs(dimension.values) do
    if type(value) ~= "number" then return false end
  end
  return true
end

---Returns a factor, or nil if all the variants have the same value.
---@return cldrive.Factor?
local function create_factor(dimension, variants)
  local seen, is_seen = {}, {}
  for _, variant in ipairs(variants) do
    local position = position_in(dimension, variant)
    if not is_seen[position] then table.insert(seen, position) end
    is_seen[position] = true
  end
  if #seen < 2 then return nil end

  if is_numeric(dimension) then
    table.sort(seen, function(a, b) return dimension.values[a] < dimension.values[b] end)
  else
    table.sort(seen)
  end
  return { dimension = dimension, seen = seen, level_count = #seen, levels = {}, labels = {}, effects = {} }
end

---Halves the number of effects of the numeric parameter that has the most, until there are enough times for them all.
---@param factors cldrive.Factor[]
---@param time_count integer
local function limit_levels(factors, time_count)
  while #factors > 1 do
    local total, largest = 0, nil
    for _, factor in ipairs(factors) do
      total = total + factor.level_count - 1
      local most = largest and largest.level_count or 2
      if factor.level_count > most and is_numeric(factor.dimension) then largest = factor end
    end

    if total * TIMES_PER_EFFECT <= time_count or not largest then return end
    largest.level_count = (largest.level_count + 1) // 2
  end
end

---@param factor cldrive.Factor
local function assign_levels(factor, variants)
  local level_at, lowest = {}, {}
  for rank, position in ipairs(factor.seen) do
    local level = (rank - 1) * factor.level_count // #factor.seen + 1
    local text = spaces.format_value(factor.dimension.values[position])
    level_at[position] = level
    factor.labels[level] = lowest[level] and lowest[level] .. ".." .. text or text
    lowest[level] = lowest[level] or text
  end

  for number, variant in ipairs(variants) do
    factor.levels[number] = level_at[position_in(factor.dimension, variant)]
  end
end

---Moves what one factor can explain from the residuals into its effects, and returns the largest change.
---@param factor cldrive.Factor
---@param residuals number[]
---@return number
local function adjust(factor, residuals)
  local sums, counts = {}, {}
  for level = 1, factor.level_count do sums[level], counts[level] = 0, 0 end
  for number, level in ipairs(factor.levels) do
    sums[level], counts[level] = sums[level] + residuals[number], counts[level] + 1
  end

  local changes, largest = {}, 0
  for level = 1, factor.level_count do
    changes[level] = sums[level] / counts[level]
    factor.effects[level] = factor.effects[level] + changes[level]
    largest = math.max(largest, math.abs(changes[level]))
  end

  for number, level in ipairs(factor.levels) do residuals[number] = residuals[number] - changes[level] end
  return largest
end

---@param factor cldrive.Factor
---@return cldrive.Importance
local function summarize(factor)
  local effects, fastest, slowest = factor.effects, 1, factor.level_count
  for level, effect in ipairs(effects) do
    if effect < effects[fastest] then fastest = level end
    if effect > effects[slowest] then slowest = level end
  end

  return { name = factor.dimension.name, ratio = math.exp(effects[slowest] - effects[fastest]),
    fastest = factor.labels[fastest], slowest = factor.labels[slowest] }
end

---Fits the effects of the factors, adjusting them in the order given.
---@param factors cldrive.Factor[]
---@param variants cldrive.Variant[]
---@return table<cldrive.Factor, cldrive.Importance>
local function fit(factors, variants)
  local residuals = {}
  for number, variant in ipairs(variants) do residuals[number] = math.log(math.max(1, variant.time_ns)) end
  for _, factor in ipairs(factors) do
    for level = 1, factor.level_count do factor.effects[level] = 0 end
  end

  for _ = 1, MAX_SWEEPS do
    local largest = 0
    for _, factor in ipairs(factors) do largest = math.max(largest, adjust(factor, residuals)) end
    if largest < SMALLEST_CHANGE then break end
  end

  local entries = {}
  for _, factor in ipairs(factors) do entries[factor] = summarize(factor) end
  return entries
end

---Returns an entry for each parameter that has several values among the variants, the most important first.
---@param space cldrive.Space
---@param variants cldrive.Variant[] They must all have a time.
---@return cldrive.Importance[]
function importance.compute(space, variants)
  local factors, reversed = {}, {}
  for _, dimension in ipairs(space.dimensions) do factors[#factors + 1] = create_factor(dimension, variants) end

  limit_levels(factors, #variants)
  local effect_count = 0
  for _, factor in ipairs(factors) do
    assign_levels(factor, variants)
    table.insert(reversed, 1, factor)
    effect_count = effect_count + factor.level_count - 1
  end

  local entries, first_fit, second_fit = {}, fit(factors, variants), fit(reversed, variants)
  for position, factor in ipairs(factors) do
    local entry, other = first_fit[factor], second_fit[factor]
    local disagreement = math.max(entry.ratio / other.ratio, other.ratio / entry.ratio)
    if effect_count >= #variants or disagreement > MAX_DISAGREEMENT then entry.undetermined = true end
    entries[position] = entry
  end

  table.sort(entries, function(a, b)
    if a.ratio ~= b.ratio then return a.ratio > b.ratio end
    return a.name < b.name
  end)
  return entries
end

return importance
