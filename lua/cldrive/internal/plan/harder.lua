-- Harder inputs for a plan, which `cldrive compare --trials` and `cldrive vote` try one kind after another.
--
-- The user's own inputs stay. Those of them that are random only get another seed.
local core = require "opencl.core"
local generators = require "cldrive.internal.options.generators"
local plans = require "cldrive.internal.plan"
local recipes = require "cldrive.internal.plan.recipe"

local harder = {}

-- The kinds of the second and later trials. After the last they start again, with other seeds.
local KINDS = {
  { buffers = "normal" },
  { buffers = "edge" },
  { buffers = "normal", scalars = "-7..-3" },
  { buffers = "full" },
  { buffers = "edge", scalars = "edge" },
  { buffers = "rand", scalars = "normal" },
  { buffers = "full", scalars = "full" },
}

local IS_FLOAT = { half = true, float = true, double = true }
local IS_EASY = { arange = true, zeros = true, ones = true, rand = true }

harder.MAX_TRIALS = 100000

---Whether every number of a type is a float.
---@param type opencl.Type
---@return boolean
local function is_all_floats(type)
  for _, span in ipairs(recipes.spans(type)) do
    if not IS_FLOAT[span.scalar] then return false end
  end
  return true
end

local function has_only_signed_numbers(type)
  for _, span in ipairs(recipes.spans(type)) do
    if span.scalar == "bool" or span.scalar:find("^u") then return false end
  end
  return true
end

---Gives a scalar new values. They are listed, so that the flags of the plan show them.
local function vary_scalar(recipe, type, generator, seed, position)
  local is_negative = generator == KINDS[3].scalars
  if is_negative and not has_only_signed_numbers(type) then return end

  local generated = { name = recipe.name, kind = recipe.kind, generator = generator }
  local name, options = recipes.generation(generated, seed, position)
  local value = core.array(type, 1):generate(name --[[@as "rand"]], options)
  -- An odd number shows how a negative one is rounded.
  if is_negative and type.kind == "scalar" and not IS_FLOAT[type.scalar] then value[1] = value[1] | 1 end
  recipe.values, recipe.generator, recipe.limit, recipe.file = value, nil, nil, nil
end

---Whether a scalar changes in a trial. A scalar may be a count, whose change would leave the kernel nothing to do. So
---after the first trial that changes them all, each is changed only half of the time.
local function is_chosen(number, position)
  if number <= #KINDS and KINDS[number - 1].scalars == KINDS[3].scalars then return true end
  return tonumber(core.digest(number .. " " .. position):sub(1, 1), 16) % 2 == 0
end

-- Which inputs may change, from the most to the fewest. Each function gets a recipe, and whether it has only floats.
-- An integer may be a size or an index. `--fit` fills a buffer of indexes with arange, or gives it a limit.
local SELECTIONS = {
  function() return true end,
  function(recipe, is_float) return is_float or (recipe.kind ~= "value" and recipe.generator ~= "arange") end,
  function(recipe, is_float) return is_float and not recipe.limit end,
}

---Returns a copy of a plan with other inputs, and a text that tells it from other such copies.
---@return cldrive.Plan? plan Nil if it would be the same as the original.
---@return string? key
local function varied(original, kernel, number, may_change)
  local kind = KINDS[(number - 2) % #KINDS + 1]
  local plan, changed = plans.copy(original), {}
  plan.seed = (original.seed + number - 1) & math.maxinteger

  for position, recipe in ipairs(plan.args) do
    local has_content = recipe.generator or recipe.values
    local type = has_content and recipes.type(recipe, kernel.args[position])
    local is_open = type and not recipe.fixed and may_change(recipe, is_all_floats(type))

    if is_open and recipe.kind == "value" and kind.scalars and is_chosen(number, position) then
      vary_scalar(recipe, type, kind.scalars, plan.seed, position)
      table.insert(changed, position)
    elseif is_open and recipe.kind ~= "value" and (recipe.generator or recipes.constant(recipe)) then
      recipe.generator, recipe.limit, recipe.values = kind.buffers, nil, nil
      table.insert(changed, position)
    elseif generators.is_random(recipe.generator) then
      table.insert(changed, "seed")
    end
  end

  if not changed[1] then return nil end
  return plan, table.concat(changed, " ")
end

---Returns the plans for one trial, of which the first that does not fault counts. Each changes fewer inputs than the
---one before it.
---@param plan cldrive.Plan That of the first trial.
---@param kernel cldrive.Kernel
---@param number integer From 2.
---@return cldrive.Plan[]
function harder.plans(plan, kernel, number)
  local list, last_key = {}, nil
  for _, may_change in ipairs(SELECTIONS) do
    local harder_plan, key = varied(plan, kernel, number, may_change)
    if key ~= last_key then list[#list + 1] = harder_plan end
    last_key = key
  end
  return list
end

---Whether a plan has inputs from a file, or from a generator that may give negative or extreme numbers.
---@param plan cldrive.Plan
---@return boolean
function harder.is_hard(plan)
  for _, recipe in ipairs(plan.args) do
    if recipe.file or (recipe.generator and not IS_EASY[recipe.generator]) then return true end
  end
  return false
end

---Returns how long a run with harder inputs may take. They can make a loop endless, which should not cost the whole
---timeout each time.
---@param timeout number? The user's.
---@param seconds number What the build and the first run took.
---@return number
function harder.timeout(timeout, seconds)
  local GRACE_SECONDS, SLOWDOWN = 2, 10
  local limit = GRACE_SECONDS + SLOWDOWN * seconds
  if timeout and timeout > 0 then return math.min(timeout, limit) end
  return limit
end

return harder
