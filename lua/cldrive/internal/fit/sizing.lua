-- Gives a plan's buffers, images and local memory their sizes: first what the model says that they
-- need, then whatever more a real run shows, and never twice what the kernel uses.
local plans = require "cldrive.internal.plan"
local recipes = require "cldrive.internal.plan.recipe"
local shapes = require "cldrive.internal.fit.shapes"
local sizes = require "cldrive.internal.plan.sizes"

local sizing = {}

local MOST_ROUNDS = 6
-- A stray read is located only to within a page, of at most this many bytes.
local PAGE = 1 << 16

local function size_local(plan, position, needed, bench)
  local recipe, element = plan.args[position], sizes.element(bench.kernel.args[position])
  local roomy = shapes.portable_local_share(plan, bench) // element
  if needed then
    -- No guard sees local memory, so this leaves room for the work-items that were not sampled.
    local rounded = 1 << math.ceil(math.log(math.max(needed, 1), 2))
    roomy = math.min(roomy, math.max(rounded, math.min(recipe.count, 64)))
  end
  recipe.count = math.max(1, needed or 1, roomy)
end

local function size_as_predicted(plan, prediction, bench)
  for position, recipe in ipairs(plan.args) do
    local needed = prediction and prediction.counts[position]
    if not recipe.fixed and recipe.kind == "local" then
      size_local(plan, position, needed, bench)
    elseif shapes.resizable(recipe) and recipe.kind == "buffer" then
      recipe.count = math.max(recipe.count, needed or 0)
    elseif not recipe.fixed and recipe.kind == "image" and prediction then
      recipes.reshape(recipe, plans.copy(prediction.shapes[position]))
    end
  end
end

---Enlarges what a trial overran, and returns whether that can help. `least` gets the lowest counts
---that might still do.
local function enlarge(plan, trial, least, bench)
  local most = math.max(1 << 28, 256 * sizes.product(plan.gsize))
  for _, overrun in ipairs(trial.overruns or {}) do
    local position = overrun.argument
    local recipe, element = plan.args[position], sizes.element(bench.kernel.args[position])
    if not shapes.resizable(recipe) or overrun.lowest < 0 or overrun.highest >= most // element then return false end
    if recipe.kind == "image" then
      recipe.shape[#recipe.shape] = overrun.highest // (recipe.count // recipe.shape[#recipe.shape]) + 1
      recipes.reshape(recipe, recipe.shape)
    else
      least[position] = math.max(recipe.count + 1, overrun.highest + 1 - PAGE // element)
      recipe.count = math.max(recipe.count + 1, overrun.highest + 1)
    end
  end
  return trial.overruns ~= nil
end

local function tighten(plan, trial, least, try)
  for position, recipe in ipairs(plan.args) do
    while least[position] and recipe.count // 2 >= least[position] do
      local count = recipe.count
      recipe.count = count // 2
      local smaller = try(plan)
      if smaller.outcome == "PASS" then trial = smaller else recipe.count, least[position] = count, nil end
    end
  end
  return trial
end

---@param candidate cldrive.fit.Candidate
---@param bench cldrive.TrialRunner
---@param try fun(plan: cldrive.Plan): cldrive.Trial
---@return cldrive.Plan plan
---@return cldrive.Trial trial What became of that plan.
function sizing.settle(candidate, bench, try)
  local plan, least = plans.copy(candidate.plan), {}
  size_as_predicted(plan, candidate.prediction, bench)
  local trial = try(plan)
  for _ = 1, MOST_ROUNDS do
    if not enlarge(plan, trial, least, bench) then break end
    trial = try(plan)
  end
  return plan, trial.outcome == "PASS" and tighten(plan, trial, least, try) or trial
end

return sizing
