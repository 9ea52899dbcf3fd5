-- Takes the sizes and inputs that the user left open from a recorded launch. The kernel may have been edited since.
local core = require "opencl.core"
local check = require "opencl.check"
local plan_input = require "cldrive.internal.plan.input"
local plans = require "cldrive.internal.plan"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"
local sizes = require "cldrive.internal.plan.sizes"

local recorded = {}

---Whether a local size divides a global size on every axis.
local function divides(lsize, gsize)
  for axis, size in ipairs(sizes.three(gsize)) do
    if size % lsize[axis] ~= 0 then return false end
  end
  return true
end

---The sizes of a new launch: the user's, and otherwise the recorded ones.
---@param plan cldrive.Plan The recorded launch.
---@param settings { gsize?: integer[], lsize?: integer[], offset?: integer[] }
---@param required integer[]? The kernel's reqd_work_group_size.
---@return cldrive.WantedSizes
function recorded.sizes(plan, settings, required)
  local wanted = { gsize = settings.gsize, lsize = settings.lsize, offset = settings.offset or plan.offset }
  wanted.gsize = wanted.gsize or table.move(plan.gsize, 1, plan.dimensions, 1, {})
  if wanted.lsize or required then return wanted end

  if plan.auto_lsize then
    wanted.auto_lsize = true
  elseif not settings.gsize or divides(plan.lsize, wanted.gsize) then
    wanted.lsize = plan.lsize
  end
  return wanted
end

---The recorded recipe for each parameter: the one of its name or, if it was only renamed, of its position.
---@param plan cldrive.Plan The recorded launch.
---@param kernel cldrive.Kernel
---@return table<integer, cldrive.Recipe> copies The names in them are the kernel's.
function recorded.match(plan, kernel)
  local by_name, is_parameter = {}, {}
  for _, recipe in ipairs(plan.args) do by_name[recipe.name] = recipe end
  for _, parameter in ipairs(kernel.args) do is_parameter[parameter.name] = true end

  local matched, new_names = {}, {}
  for position, parameter in ipairs(kernel.args) do
    local recipe = by_name[parameter.name]
    if not recipe and #plan.args == #kernel.args and not is_parameter[plan.args[position].name] then
      recipe = plan.args[position]
    end
    if recipe then
      new_names[recipe.name] = parameter.name
      matched[position] = plans.copy(recipe)
      matched[position].name = parameter.name
    end
  end

  for _, recipe in pairs(matched) do recipe.same_as = new_names[recipe.same_as] or recipe.same_as end
  return matched
end

---Makes a captured buffer or local memory suit a parameter that groups the same numbers differently, as float4 does
---for float. Returns whether that was possible.
local function regroup(recipe, parameter)
  local from, to = core.find_type(recipe.type or ""), parameter.type
  if not (recipe.verbatim or recipe.same_as or recipe.kind == "local") or recipe.kind == "image" then return false end
  if not from or not to or from.scalar ~= to.scalar or from.count == 3 or to.count == 3 then return false end
  if recipe.count * from.size % to.size ~= 0 then return false end

  recipe.type, recipe.count = to.name, recipe.count * from.size // to.size
  return recipes.suits(recipe, parameter)
end

---Checks that a recorded recipe suits its parameter, and reads its file again unless a capture wrote it.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@param settings cldrive.RecipeSettings
---@return cldrive.Recipe
---@return string? changed The path of its file, if that has other contents now.
function recorded.refresh(recipe, parameter, settings)
  if not recipes.suits(recipe, parameter) and not regroup(recipe, parameter) then
    check.fail("value", "the record has a %s of %s, which does not suit '%s'; give another with --arg %s=...",
      recipe.kind, recipe.type or "no type", parameter.declaration, parameter.name)
  end
  if not recipe.file or recipe.verbatim then return recipe end

  local fresh = plan_input.parse(parameter, recipe_text.format(recipe), settings)
  if fresh.digest == recipe.digest then return fresh end
  return fresh, recipe.file
end

---Applies the user's `size`, `generator` and `scalar_val` to a recorded recipe. Returns nil if none concerns it.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@param settings cldrive.RecipeSettings
---@param is_resized boolean Whether the user gave `size`.
---@return cldrive.Recipe?
local function override(recipe, parameter, settings, is_resized)
  if recipe.kind == "value" then
    if settings.scalar_val or (is_resized and not recipe.fixed) then return recipes.default(parameter, settings) end
    return nil
  end

  local has_content = (recipe.kind == "buffer" or recipe.kind == "image") and not recipe.same_as
  if not has_content or not (is_resized or settings.generator) then return nil end

  local fresh = recipes.default(parameter, settings)
  if fresh.kind ~= recipe.kind then return fresh end
  if recipe.generator and not settings.generator then
    fresh.generator, fresh.limit = recipe.generator, recipe.limit
  end
  if recipe.kind == "image" then fresh.type, fresh.format = recipe.type, recipe.format end
  if not is_resized then fresh.count, fresh.shape = recipe.count, recipe.shape end
  return fresh
end

---The recipe of a parameter that the user gave no input for.
---@param recipe cldrive.Recipe? From `recorded.match`.
---@param parameter cldrive.KernelArg
---@param settings cldrive.RecipeSettings
---@param launch cldrive.Recorded
---@param lsize integer[] Of the new launch.
---@return cldrive.Recipe
---@return string[] notes
function recorded.recipe(recipe, parameter, settings, launch, lsize)
  if not recipe then
    if parameter.address_space == "local" then return recipes.default(parameter, settings), {} end
    check.fail("value", "the record has no input for '%s'; give it one with --arg %s=...",
      parameter.declaration, parameter.name)
  end
  ---@cast recipe -nil

  local overridden = override(recipe, parameter, settings, launch.size ~= nil)
  if overridden then return overridden, {} end

  local fresh, changed = recorded.refresh(recipe, parameter, settings)
  if changed then return fresh, { changed .. " has changed since the record was made" } end

  -- Local memory is usually so much for each work-item, and an overrun of it goes unseen.
  if fresh.kind == "local" and not launch.plan.auto_lsize then
    fresh.count = fresh.count * sizes.divide_up(sizes.product(lsize), sizes.product(launch.plan.lsize))
    fresh.fixed = true
  end
  return fresh, {}
end

return recorded
