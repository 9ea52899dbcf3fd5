-- The inputs of a variant. It gets those of the baseline, as the second side of a comparison does, with two
-- exceptions. An argument of another type gets the same numbers in that type. And an argument whose `--arg` has
-- another value for this variant gets that value.
local core = require "opencl.core"
local check = require "opencl.check"
local expect = require "cldrive.internal.engine.expect"
local merge = require("cldrive.internal.options").merge
local numbers = require "cldrive.internal.tune.numbers"
local plan_input = require "cldrive.internal.plan.input"
local recipes = require "cldrive.internal.plan.recipe"

local inputs = {}

---@class cldrive.Baseline
---@field given? table In a search: the user's inputs as they were for this run.
---@field given_expect? table Likewise, the expected results.
---@field converted? table<integer, { type: opencl.Type, recipe: cldrive.Recipe }[]> By position: its inputs in the
---types of other variants.

---The positions of the parameters that are paired with another kernel's, which are all but the local ones.
---@param kernel cldrive.Kernel
---@return integer[]
function inputs.paired_positions(kernel)
  local positions = {}
  for position, parameter in ipairs(kernel.args) do
    if parameter.address_space ~= "local" then table.insert(positions, position) end
  end
  return positions
end

---Returns the user's input for a parameter, which may be given by its name or by its position.
local function find_input(given, parameter, position)
  return given[parameter.name] or given[position] or given[tostring(position)]
end

local function has_parameter(kernel, name)
  for _, parameter in ipairs(kernel.args) do
    if parameter.name == name then return true end
  end
  return false
end

---Returns the tuned kernel's names for the parameters of a reference, by position, where the reference lacks those.
---Inputs and `verify` may use them for the reference too.
---@param reference cldrive.Kernel
---@param tuned cldrive.Kernel
---@return table<integer, string>
function inputs.other_names(reference, tuned)
  local names, tuned_positions = {}, inputs.paired_positions(tuned)
  for number, position in ipairs(inputs.paired_positions(reference)) do
    local parameter = tuned.args[tuned_positions[number]]
    if parameter and not has_parameter(reference, parameter.name) then names[position] = parameter.name end
  end
  return names
end

---Returns the user's inputs, with those other names replaced by the reference's own.
---@param given table
---@param reference cldrive.Kernel
---@param other_names table<integer, string>
---@return table
function inputs.renamed(given, reference, other_names)
  local renamed = merge(given)
  for position, name in pairs(other_names) do
    local parameter = reference.args[position]
    if find_input(given, parameter, position) == nil then renamed[parameter.name] = given[name] end
    renamed[name] = nil
  end
  return renamed
end

---Whether two parameters have different types, between which numbers can be carried.
---@param recipe cldrive.Recipe
---@param first cldrive.KernelArg
---@param second cldrive.KernelArg
local function needs_conversion(recipe, first, second)
  if recipe.same_as or (recipe.kind ~= "buffer" and recipe.kind ~= "value") or first.kind ~= second.kind then
    return false
  end

  for _, parameter in ipairs { first, second } do
    if not parameter.type or parameter.type.is_opaque or parameter.type.numbers == 0 then return false end
  end
  return first.type ~= second.type
end

---Whether a recipe makes exactly this array.
local function makes(recipe, array, parameter, seed, position)
  local ok, made = pcall(recipes.array, recipe, parameter, seed, position)
  if not ok then check.raise_if_interrupted(made) end
  return ok and array:changed(made --[[@as opencl.Array]]) == 0
end

---Returns a recipe that gives `second` the numbers that `recipe` gives `first`.
---@param recipe cldrive.Recipe
---@param first cldrive.KernelArg
---@param second cldrive.KernelArg
---@param seed integer
---@param position integer That of `first`, on which random numbers depend.
---@return cldrive.Recipe
local function convert(recipe, first, second, seed, position)
  local result = { name = recipe.name, kind = recipe.kind, type = second.type.name, count = 1, fixed = recipe.fixed,
    generator = recipe.generator, limit = recipe.limit, values = recipes.constant(recipe) and recipe.values }
  local has_content = result.generator or result.values

  -- One number fills all the lanes of a vector that is passed by value, however many they are.
  if recipe.kind == "value" and first.type.numbers ~= second.type.numbers then
    if has_content then return result end
    check.fail("type", "it has %d numbers, but '%s' needs %d; give one number for them all", first.type.numbers,
      second.declaration, second.type.numbers)
  end

  local array = numbers.convert(recipes.array(recipe, first, seed, position) --[[@as opencl.Array]], second.type)
  result.count = #array

  -- A generator is kept if it gives the same numbers, since a record would otherwise have to list them all.
  if not (has_content and makes(result, array, second, seed, position)) then
    result.generator, result.limit, result.values = nil, nil, array
  end
  return result
end

---Returns the baseline's input in the type of a variant's parameter. Each type is converted once for all the variants.
---@param baseline cldrive.Baseline
---@param position integer
---@param second cldrive.KernelArg
---@return cldrive.Recipe
local function converted_input(baseline, position, second)
  local known = baseline.converted[position] or {}
  baseline.converted[position] = known
  for _, entry in ipairs(known) do
    if entry.type == second.type then return entry.recipe end
  end

  local plan, first = baseline.record.plan, baseline.kernel.args[position]
  local recipe = recipes.with_argument_name(second.name, function()
    return convert(plan.args[position], first, second, plan.seed, position)
  end)
  table.insert(known, { type = second.type, recipe = recipe })
  return recipe
end

---Whether a recipe's integers, if it has any, stay below its count.
---@param recipe cldrive.Recipe
local function has_default_limit(recipe) return recipe.generator == "rand" and not recipe.limit end

---Returns a recipe whose random integers are those of the baseline, although it has another count.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@param baseline cldrive.Baseline
---@param position integer
---@return cldrive.Recipe
local function with_baseline_integers(recipe, parameter, baseline, position)
  local plan = baseline.record.plan
  local original, type = plan.args[position], recipes.type(recipe, parameter)
  if not has_default_limit(recipe) or not has_default_limit(original) then return recipe end

  local has_integers, has_floats = numbers.kinds(type)
  if not has_integers or recipe.count == original.count then return recipe end
  if not has_floats then return merge(recipe, { limit = original.count }) end

  -- A limit would make a struct's floats whole too, so the baseline's elements are copied.
  local own <close> = recipes.array(recipe, parameter, plan.seed, position) --[[@as opencl.Array]]
  local shared <close> = recipes.array(original, parameter, plan.seed, position) --[[@as opencl.Array]]
  local bytes = shared:bytes():sub(1, recipe.count * type.size)
  local copied = merge(recipe, { values = core.array(type, bytes .. own:bytes():sub(#bytes + 1)) })
  copied.generator = nil
  return copied
end

---Returns the recipe for an input of the variant's own. Its count is in the variant's type, but generated numbers are
---made in the baseline's, so that `rand:1024/WIDTH` gives every variant the same ones.
---@param baseline cldrive.Baseline
---@param position integer
---@param second cldrive.KernelArg
---@param input any
---@param settings cldrive.RecipeSettings
---@return cldrive.Recipe
local function own_input(baseline, position, second, input, settings)
  local first = baseline.kernel.args[position]
  local recipe = plan_input.parse(second, input, settings)
  if not recipe.generator or recipe.kind == "value" then return recipe end

  local count = needs_conversion(recipe, first, second) and recipe.count * second.type.numbers
  if not count or count % first.type.numbers ~= 0 then
    return with_baseline_integers(recipe, second, baseline, position)
  end

  local in_first_type = merge(recipe, { type = first.type.name, count = count // first.type.numbers })
  in_first_type = with_baseline_integers(in_first_type, first, baseline, position)
  return recipes.with_argument_name(second.name, function()
    return convert(in_first_type, first, second, baseline.record.plan.seed, position)
  end)
end

---Raises if an argument is a part of another one, whose place would hold other numbers in the variant's type.
---@param recipe cldrive.Recipe Of an alias.
---@param first cldrive.KernelArg
---@param second cldrive.KernelArg
local function check_alias(recipe, first, second)
  if recipe.origin and first.type and second.type and first.type.size ~= second.type.size then
    check.fail("value", "argument %s: its part of %s begins at a byte, but its type has another size in this "
      .. "variant; give that byte as an expression of the parameters", second.name, recipe.same_as)
  end
end

---Whether an expected result has a type of its own. A list or a number is read in the type of each variant.
local function has_own_type(expected)
  return check.class_of(expected) == "Array" or (type(expected) == "string" and expected:find("@") ~= nil)
end

---Replaces the file or array that is expected of an argument by its numbers in the variant's type.
---@param given table The variant's expected results, which this changes.
---@param baseline cldrive.Baseline
---@param position integer The argument's, in the baseline.
---@param second cldrive.KernelArg
---@param second_position integer
local function convert_expected(given, baseline, position, second, second_position)
  local expected = find_input(given, second, second_position)
  if not has_own_type(expected) then return end
  if expected ~= find_input(baseline.given_expect, baseline.kernel.args[position], position) then return end

  local array = expect.read({ [position] = expected }, baseline.kernel, baseline.record.plan)[position]
  given[second_position], given[tostring(second_position)] = nil, nil
  given[second.name] = recipes.with_argument_name(second.name, function()
    return numbers.convert(array, second.type)
  end)
end

---Returns a copy of the baseline that has a variant's inputs, and the settings for pairing the variant with it.
---Raises if an input cannot be made.
---@param baseline cldrive.Baseline
---@param kernel cldrive.Kernel The variant's.
---@param settings cldrive.RunOptions The variant's.
---@param device opencl.WorkerDevice
---@return cldrive.Baseline
---@return cldrive.RunOptions
function inputs.adapt(baseline, kernel, settings, device)
  local first_positions, second_positions = inputs.paired_positions(baseline.kernel), inputs.paired_positions(kernel)
  if #first_positions ~= #second_positions then return baseline, settings end

  local given, unpaired = settings.args or {}, merge(settings.args or {})
  local recipe_settings = { size = settings.size, generator = settings.generator,
    largest_buffer = device.max_mem_alloc_size }
  local parameters, plan_args = merge(baseline.kernel.args), merge(baseline.record.plan.args)
  local expected = settings.expect and merge(settings.expect)

  for number, position in ipairs(first_positions) do
    local first, second = parameters[position], kernel.args[second_positions[number]]
    local input = find_input(given, first, position)
    if not has_parameter(baseline.kernel, second.name) then input = given[second.name] or input end
    unpaired[first.name], unpaired[second.name] = nil, nil

    if expected and needs_conversion(plan_args[position], first, second) then
      convert_expected(expected, baseline, position, second, second_positions[number])
    end
    if input ~= nil and input ~= find_input(baseline.given, first, position) then
      parameters[position], plan_args[position] = second, own_input(baseline, position, second, input, recipe_settings)
    elseif needs_conversion(plan_args[position], first, second) then
      parameters[position], plan_args[position] = second, converted_input(baseline, position, second)
    elseif plan_args[position].same_as then
      -- An alias has no numbers of its own, so it serves in any type.
      check_alias(plan_args[position], first, second)
      parameters[position] = second
    end
  end

  local adapted = {
    kernel = setmetatable(merge(baseline.kernel, { args = parameters }), getmetatable(baseline.kernel)),
    record = merge(baseline.record, { plan = merge(baseline.record.plan, { args = plan_args }) }),
  }
  return adapted, merge(settings, { args = unpaired, expect = expected })
end

---Finds a variant's inputs whose random integers stay below the baseline's count, and not below their own.
---@param baseline cldrive.Baseline
---@param own table The texts of the variant's inputs that depend on the parameters.
---@return table<string|integer, integer> limits By the keys of `own`.
function inputs.borrowed_limits(baseline, own)
  local limits = {}
  for position, parameter in ipairs(baseline.kernel.args) do
    local recipe = baseline.record.plan.args[position]
    local has_integers, has_floats = false, false
    if has_default_limit(recipe) then has_integers, has_floats = numbers.kinds(recipes.type(recipe, parameter)) end

    for _, key in ipairs { baseline.other_names[position] or parameter.name, position, tostring(position) } do
      local is_other_count = own[key] ~= find_input(baseline.given, parameter, position)
        and (own[key] or ""):find("rand%s*:[^:]*$")
      if is_other_count and has_integers and not has_floats then limits[key] = recipe.count end
    end
  end
  return limits
end

---Returns the values of a variant's scalar arguments, which may be vectors and structs too, by name.
---@param baseline cldrive.Baseline
---@param own table The texts of the variant's inputs that depend on the parameters.
---@return table<string, any>
function inputs.scalars(baseline, own)
  local plan, values = baseline.record.plan, {}
  for position, parameter in ipairs(baseline.kernel.args) do
    local recipe, other_name = plan.args[position], baseline.other_names[position]
    if recipe.kind == "value" then
      local text = own[other_name] or find_input(own, parameter, position)
      if text then recipe = plan_input.parse(parameter, text, { size = 1 }) end

      values[parameter.name] = recipes.array(recipe, parameter, plan.seed, position)[1]
      if other_name then values[other_name] = values[parameter.name] end
    end
  end
  return values
end

return inputs
