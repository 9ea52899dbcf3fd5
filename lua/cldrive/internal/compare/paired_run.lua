-- A paired run: runs a second kernel on exactly the inputs of a first one, the baseline, and finds where their results
-- differ. `cldrive compare` does this once, and `cldrive tune` does it for each variant.
--
-- Parameters are paired by their order, with local ones left out. Local memory holds no input and no result, so each
-- kernel may use it in its own way. A recorded launch goes by the parameters' names, where both kernels have the same.
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local generators = require "cldrive.internal.options.generators"
local mismatch = require "cldrive.internal.record.mismatch"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local planner = require "cldrive.internal.plan.planner"
local plans = require "cldrive.internal.plan"
local programs = require "cldrive.internal.engine.program"
local recipes = require "cldrive.internal.plan.recipe"
local records = require "cldrive.internal.record"
local sizes = require "cldrive.internal.plan.sizes"

local paired_run = {}

---Floats agree when they are within any one of these. Integers must be equal.
---@class cldrive.Tolerances

---@type cldrive.Option[]
paired_run.options = options.having(options.run, "tolerance")

---The first kernel of a pair, after it has run.
---@class cldrive.Baseline
---@field kernel cldrive.Kernel
---@field record cldrive.Record It still has the values of its outputs.
---@field is_recorded? boolean Whether its launch comes from a record.

---@param kernel cldrive.Kernel
---@return integer[] paired The positions of the parameters that are not local.
---@return integer[] locals The positions of those that are.
local function split_positions(kernel)
  local paired, locals = {}, {}
  for position, parameter in ipairs(kernel.args) do
    table.insert(parameter.address_space == "local" and locals or paired, position)
  end
  return paired, locals
end

---Returns the positions of the parameters that are not local, in the baseline and in the second kernel, pair by pair.
---@param baseline cldrive.Baseline
---@param kernel cldrive.Kernel
---@return integer[] first
---@return integer[] second
local function pair_positions(baseline, kernel)
  local first, second = split_positions(baseline.kernel), split_positions(kernel)
  if not baseline.is_recorded or #first ~= #second then return first, second end

  local position_of, by_name = {}, {}
  for _, position in ipairs(second) do position_of[kernel.args[position].name] = position end
  for number, position in ipairs(first) do
    by_name[number] = position_of[baseline.kernel.args[position].name]
    if not by_name[number] then return first, second end
  end
  return first, by_name
end

---Returns the sizes of the second kernel's local arguments, by name. The user's own sizes come first. With `fit` or a
---record, the others get the baseline's sizes, multiplied if the second kernel has a larger work-group.
local function local_inputs(baseline, kernel, settings)
  local given = settings.args or {}
  local _, baseline_locals = split_positions(baseline.kernel)
  local _, locals = split_positions(kernel)

  local growth = 1
  if settings.lsize then
    growth = sizes.divide_up(sizes.product(sizes.three(settings.lsize)), sizes.product(baseline.record.plan.lsize))
  end

  local inputs = {}
  for number, position in ipairs(locals) do
    local name, baseline_position = kernel.args[position].name, baseline_locals[number]
    inputs[name] = given[name] or given[baseline_position] or given[tostring(baseline_position)]
    if not inputs[name] and (settings.fit or settings.recorded) and baseline_position then
      inputs[name] = baseline.record.plan.args[baseline_position].count * growth
    end
  end
  return inputs
end

---Raises for one of the user's inputs that neither kernel has a use for.
local function check_all_inputs_used(baseline, given, second_inputs)
  local baseline_inputs = planner.inputs_of(baseline.kernel, given) --[[@as table]]
  for key in pairs(given) do
    if baseline_inputs[key] == nil and not second_inputs[key] then
      check.fail("value", "kernel %s has no argument '%s'", baseline.kernel.name, tostring(key))
    end
  end
end

---Whether a buffer's numbers can be read as another type that groups them differently, as float4 does for float.
---@param recipe cldrive.Recipe
---@param from opencl.Type? The type that the recipe has.
---@param to opencl.Type?
local function can_regroup(recipe, from, to)
  if recipe.kind ~= "buffer" or not from or not to then return false end
  if not from.scalar or from.scalar ~= to.scalar then return false end

  -- A vector of three has a fourth lane for padding, whose number would be lost.
  if from.count == 3 or to.count == 3 then return false end
  return recipe.count * from.size % to.size == 0
end

---Whether a parameter of the second kernel can take the input that the baseline's parameter had.
---@param recipe cldrive.Recipe The baseline's recipe.
---@param first cldrive.KernelArg The baseline's parameter.
---@param second cldrive.KernelArg
---@param default cldrive.Recipe The recipe that the second parameter would get by default.
local function is_compatible(recipe, first, second, default)
  if recipe.kind ~= default.kind or first.image_type ~= second.image_type then return false end
  if recipe.kind == "image" and first.pixel_type and first.pixel_type ~= default.type then return false end
  return first.type == second.type or can_regroup(recipe, first.type, second.type)
end

---Returns a recipe that gives a parameter of the second kernel the same bytes as the baseline's parameter had.
---@param baseline cldrive.Baseline
---@param first_position integer
---@param second cldrive.KernelArg
---@param second_position integer
---@param default cldrive.Recipe The recipe that the second parameter would get by default.
---@return cldrive.Recipe
local function same_input(baseline, first_position, second, second_position, default)
  local plan, first = baseline.record.plan, baseline.kernel.args[first_position]
  local original = plan.args[first_position]

  local recipe = plans.copy(original)
  recipe.name = default.name
  if recipe.kind ~= "image" then recipe.type = default.type end
  if recipe.kind == "null" and default.kind == "buffer" then return recipe end

  if not is_compatible(original, first, second, default) then
    check.fail("type", "'%s' cannot take the input of '%s'", second.declaration, first.declaration)
  end
  local regrouped = first.type ~= second.type
  if regrouped then recipe.count = recipe.count * first.type.size // second.type.size end

  -- The numbers of `rand` depend on the argument's position and, for integers, on its count. Lists and files are tied
  -- to their type. Where the recipe would so give other bytes, the baseline's array takes its place.
  local needs_array
  if recipe.same_as then
    needs_array = false
  elseif generators.is_random(recipe.generator) then
    needs_array = regrouped or first_position ~= second_position
  else
    needs_array = regrouped and not recipe.generator
  end

  if needs_array then
    local array = recipes.array(original, first, plan.seed, first_position) --[[@as opencl.Array]]
    recipe.values = regrouped and array:as(second.type) or array
    recipe.generator, recipe.limit, recipe.file, recipe.digest, recipe.verbatim = nil, nil, nil, nil, nil
  end
  return recipe
end

---Returns the settings with which the second kernel is planned. What the user left open follows the baseline.
local function second_settings(baseline, kernel, settings)
  local first_plan = baseline.record.plan
  local args = local_inputs(baseline, kernel, settings)
  check_all_inputs_used(baseline, settings.args or {}, args)

  local gsize = settings.gsize or table.move(first_plan.gsize, 1, first_plan.dimensions, 1, {})
  local lsize = settings.lsize
  local suits = not kernel.required_size and gsize[1] % first_plan.lsize[1] == 0
  if not lsize and suits and not first_plan.auto_lsize then lsize = first_plan.lsize end

  -- The planner makes local arguments as large as the largest buffer, so it must know how large that will be.
  local size = 1
  for _, position in ipairs((split_positions(baseline.kernel))) do
    size = math.max(size, first_plan.args[position].count or 1)
  end
  return { seed = first_plan.seed, size = size, args = args, gsize = gsize, lsize = lsize,
    auto_lsize = first_plan.auto_lsize, offset = settings.offset or first_plan.offset }
end

local function make_plan(baseline, built, kernel, settings)
  local first_positions, second_positions = pair_positions(baseline, kernel)
  if #first_positions ~= #second_positions then
    check.fail("type", "%s cannot take the inputs of %s", tostring(kernel), tostring(baseline.kernel))
  end

  local plan = planner.make(built, kernel, second_settings(baseline, kernel, settings))
  local second_names = {}
  for number, position in ipairs(second_positions) do
    local default = plan.args[position]
    plan.args[position] = same_input(baseline, first_positions[number], kernel.args[position], position, default)
    second_names[baseline.record.plan.args[first_positions[number]].name] = default.name
  end
  for _, recipe in ipairs(plan.args) do recipe.same_as = second_names[recipe.same_as] end
  return plan
end

---Runs the first kernel of a pair.
---@param built cldrive.Program
---@param name string?
---@param settings cldrive.RunOptions
---@param skip_unknown_inputs? boolean Ignore inputs that it has no parameter for, as they may be for the second kernel.
---@return cldrive.Baseline
function paired_run.run_baseline(built, name, settings, skip_unknown_inputs)
  local kernel = programs.kernel(built, name)
  if skip_unknown_inputs then
    settings = options.merge(settings, { args = planner.inputs_of(kernel, settings.args) })
  end
  return { kernel = kernel, record = engine.run(built, kernel.name, settings) }
end

---Runs the second kernel on the baseline's inputs. It also gets the baseline's sizes, unless the settings have others.
---@param baseline cldrive.Baseline
---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.Record
function paired_run.run_second(baseline, built, kernel, settings)
  local ok, plan = pcall(make_plan, baseline, built, kernel, settings)
  if not ok then return records.of_failure(built, kernel.name, settings, outcome.of_error(plan)) end
  return engine.execute(built, plan, settings)
end

---Compares the outputs of the two runs, and returns an entry for each argument that differs beyond the tolerances.
---@param baseline cldrive.Baseline
---@param built cldrive.Program The second kernel's program.
---@param record cldrive.Record The result of `run_second`, which must have passed.
---@param settings cldrive.Tolerances
---@param labels string[] What messages call the two runs.
---@return cldrive.Mismatch[]
function paired_run.mismatches(baseline, built, record, settings, labels)
  local first_positions, second_positions = pair_positions(baseline, programs.kernel(built, record.kernel))

  local mismatches = {}
  for number, position in ipairs(first_positions) do
    local first, second = baseline.record.args[position], record.args[second_positions[number]]
    if first.digest and first.digest ~= second.digest then
      mismatches[#mismatches + 1] = mismatch.find(first, second.values --[[@as opencl.Array]], settings, labels)
    end
  end
  return mismatches
end

---Whether a run that passed left all its arguments as they were. Agreement with such a run proves little.
---@param record cldrive.Record
---@return boolean
function paired_run.changed_nothing(record)
  for _, arg in ipairs(record.args) do
    if (arg.changed or 0) > 0 then return false end
  end
  return true
end

return paired_run
