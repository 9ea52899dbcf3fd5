-- The launch of a source that is being shrunk: fits it to a kernel that has lost parameters, and makes it smaller.
local plans = require "cldrive.internal.plan"
local recipes = require "cldrive.internal.plan.recipe"

local launch = {}

---Returns a plan with the inputs of those parameters that a kernel still has, or nil if it has a new one.
---@param original cldrive.Plan
---@param kernel cldrive.Kernel
---@return cldrive.Plan?
function launch.adapt(original, kernel)
  local plan, by_name, is_kept = plans.copy(original), {}, {}
  for _, recipe in ipairs(plan.args) do by_name[recipe.name] = recipe end

  plan.args = {}
  for position, parameter in ipairs(kernel.args) do
    local recipe = by_name[parameter.name]
    local is_supported, suits = pcall(recipes.suits, recipe or {}, parameter)
    if not (recipe and is_supported and suits) then return nil end
    plan.args[position], is_kept[recipe.name] = recipe, true
  end

  for _, recipe in ipairs(plan.args) do
    if recipe.same_as and not is_kept[recipe.same_as] then return nil end
  end
  return plan
end

---A way to make a plan smaller. It changes the plan, and returns false or nil if there is nothing left to change.
---@alias cldrive.Reduction fun(plan: cldrive.Plan): boolean?

---The largest divisor of a number that is less than it.
local function next_divisor(number)
  for factor = 2, math.floor(math.sqrt(number)) do
    if number % factor == 0 then return number // factor end
  end
  return 1
end

---@param reductions cldrive.Reduction[]
local function add_size_reductions(reductions, axis)
  local function set(plan, group, groups)
    local is_smaller = group * groups < plan.gsize[axis]
    plan.lsize[axis], plan.gsize[axis] = group, group * groups
    return is_smaller
  end
  local function groups_of(plan) return math.max(plan.gsize[axis] // plan.lsize[axis], 1) end

  table.insert(reductions, function(plan) return set(plan, 1, 1) end)
  table.insert(reductions, function(plan) return set(plan, plan.lsize[axis], 1) end)
  table.insert(reductions, function(plan) return set(plan, plan.lsize[axis], (groups_of(plan) + 1) // 2) end)
  table.insert(reductions, function(plan) return set(plan, next_divisor(plan.lsize[axis]), groups_of(plan)) end)
end

local function drop_dimension(plan)
  if plan.dimensions == 1 or plan.gsize[plan.dimensions] > 1 then return false end
  plan.dimensions = plan.dimensions - 1
  return true
end

---Keeps the first elements of a buffer, or of local memory.
local function shorten(plan, kernel, position, count)
  local recipe = plan.args[position]
  if (recipe.kind ~= "buffer" and recipe.kind ~= "local") or count >= recipe.count then return false end

  if not recipe.generator and not recipes.constant(recipe) then
    local array = recipes.array(recipe, kernel.args[position], plan.seed, position)
    recipe.values = array and array:slice(1, count):copy()
    recipe.file, recipe.digest, recipe.verbatim = nil, nil, nil
  end
  recipe.count = count
  return true
end

local function halve_image(recipe, axis)
  if not recipe.shape or not recipe.generator or (recipe.shape[axis] or 1) == 1 then return false end
  recipe.shape[axis] = (recipe.shape[axis] + 1) // 2
  recipes.reshape(recipe, recipe.shape)
  return true
end

local function clear(recipe)
  local has_content = recipe.generator or recipe.values or recipe.file
  if recipe.kind == "value" or not has_content or recipe.generator == "zeros" then return false end
  recipe.generator, recipe.limit, recipe.values = "zeros", nil, nil
  recipe.file, recipe.digest, recipe.verbatim = nil, nil, nil
  return true
end

---@param reductions cldrive.Reduction[]
local function add_input_reductions(reductions, kernel, position)
  table.insert(reductions, function(plan) return clear(plan.args[position]) end)
  table.insert(reductions, function(plan) return shorten(plan, kernel, position, 1) end)
  table.insert(reductions, function(plan)
    return shorten(plan, kernel, position, ((plan.args[position].count or 1) + 1) // 2)
  end)
  for axis = 1, 3 do
    table.insert(reductions, function(plan) return halve_image(plan.args[position], axis) end)
  end
end

---Makes a launch as small as it can be while it is interesting.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel? Without it, only the sizes of the launch change.
---@param is_interesting fun(plan: cldrive.Plan): boolean
function launch.reduce(plan, kernel, is_interesting)
  local reductions = {}
  for axis = plan.dimensions, 1, -1 do add_size_reductions(reductions, axis) end
  table.insert(reductions, drop_dimension)
  for position = 1, kernel and #plan.args or 0 do add_input_reductions(reductions, kernel, position) end

  for _, reduce in ipairs(reductions) do
    local smaller = plans.copy(plan)
    while reduce(smaller) and is_interesting(smaller) do
      plan, smaller = smaller, plans.copy(smaller)
    end
  end
end

return launch
