-- A paired run: runs a second kernel on exactly the inputs of a first one, the baseline, and finds where their results
-- differ. `cldrive compare` does this once, and `cldrive tune` does it for each variant.
--
-- Parameters are paired by their order, with local ones left out. Local memory holds no input and no result, so each
-- kernel may use it in its own way.
local core = require "opencl.core"
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local merge = require("cldrive.internal.options").merge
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
paired_run.options = {
  { name = "ulp", flags = "--ulp", kind = "integer", value = "N", group = "Tolerance",
    help = "floats agree when they are at most N steps of their type apart", resume = "elsewhere" },
  { name = "rtol", flags = "--rtol", kind = "amount", value = "X", group = "Tolerance",
    help = "or when they differ by at most X times the larger magnitude", resume = "elsewhere" },
  { name = "atol", flags = "--atol", kind = "amount", value = "X", group = "Tolerance",
    help = "or when they differ by at most X", resume = "elsewhere" },
}

---The first kernel of a pair, after it has run.
---@class cldrive.Baseline
---@field kernel cldrive.Kernel
---@field record cldrive.Record It still has the values of its outputs.

---An argument in which two runs disagree.
---@class cldrive.Mismatch
---@field name string The argument's name in the first kernel.
---@field index integer The first element that disagrees, from 0.
---@field member string Where in that element, such as ".pos.s1"; empty for a scalar.
---@field values (number|string)[] The number there in the first run, and in the second.
---@field count integer How many elements disagree.
---@field absolute number The largest absolute error.
---@field relative number The largest relative error.
---@field ulp number The largest error in steps between neighbouring floats.
---@field message string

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

---Returns the sizes of the second kernel's local arguments, by name. The user's own sizes come first. With `fit`, the
---others get the sizes that were fitted for the baseline, multiplied if the second kernel has a larger work-group.
local function local_inputs(baseline, kernel, settings)
  local given = settings.args or {}
  local _, baseline_locals = split_positions(baseline.kernel)
  local _, locals = split_positions(kernel)

  local growth = 1
  if settings.lsize then
    growth = sizes.divide_up(sizes.product(sizes.three(settings.lsize)), sizes.product(baseline.record.lsize))
  end

  local inputs = {}
  for number, position in ipairs(locals) do
    local name = kernel.args[position].name
    if given[name] then
      inputs[name] = given[name]
    elseif settings.fit and baseline_locals[number] then
      inputs[name] = baseline.record.plan.args[baseline_locals[number]].count * growth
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
  if recipe.generator == "rand" then
    needs_array = regrouped or first_position ~= second_position
  else
    needs_array = regrouped and not recipe.generator
  end

  if needs_array then
    local array = recipes.array(original, first, plan.seed, first_position) --[[@as opencl.Array]]
    recipe.values = regrouped and array:as(second.type) or array
    recipe.generator, recipe.limit, recipe.file, recipe.digest = nil, nil, nil, nil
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
  if not lsize and not kernel.required_size and gsize[1] % first_plan.lsize[1] == 0 then lsize = first_plan.lsize end

  -- The planner makes local arguments as large as the largest buffer, so it must know how large that will be.
  local size = 1
  for _, position in ipairs((split_positions(baseline.kernel))) do
    size = math.max(size, first_plan.args[position].count or 1)
  end
  return { seed = first_plan.seed, size = size, args = args, gsize = gsize, lsize = lsize }
end

local function make_plan(baseline, built, kernel, settings)
  local first_positions = split_positions(baseline.kernel)
  local second_positions = split_positions(kernel)
  if #first_positions ~= #second_positions then
    check.fail("type", "%s cannot take the inputs of %s", tostring(kernel), tostring(baseline.kernel))
  end

  local plan = planner.make(built, kernel, second_settings(baseline, kernel, settings))
  for number, position in ipairs(second_positions) do
    local default = plan.args[position]
    plan.args[position] = same_input(baseline, first_positions[number], kernel.args[position], position, default)
  end
  return plan
end

---Returns the name of the member that holds a byte of an element, such as ".pos.s1".
local function member_at(type, offset)
  if type.kind == "scalar" then return "" end

  if type.element then
    local index = offset // type.element.size
    local selector = type.kind == "vector" and ".s%x" or "[%d]"
    return selector:format(index) .. member_at(type.element, offset % type.element.size)
  end

  -- In a union, the search starts at the member that is compared.
  for position = type.main_member or 1, type.count do
    local field = type.fields[position]
    if offset >= field.offset and offset < field.offset + field.type.size then
      local selector = field.name == "" and "" or "." .. field.name
      return selector .. member_at(field.type, offset - field.offset)
    end
  end
  return ""
end

---Returns a number as the output prints it. A ulong from 2^63 on is returned as text, since Lua would make it negative.
local function as_printed(value, text)
  if math.type(value) ~= "integer" then return core.parse_number(text) end
  if value < 0 and not text:find("^%-") then return text end
  return value
end

---Formats a number with three significant digits, and with a decimal point in every locale.
local function three_digits(number) return (("%.3g"):format(number):gsub(",", ".")) end

---@param difference opencl.Difference
local function largest_error_text(difference)
  if math.type(difference.a) == "integer" then return core.format_number(difference.absolute) end
  return ("%s (relative %s, %s ULP)"):format(
    three_digits(difference.absolute), three_digits(difference.relative), three_digits(difference.ulp))
end

---@param arg cldrive.RecordArg The baseline's argument.
---@param difference opencl.Difference
---@param labels string[]
---@return cldrive.Mismatch
local function describe_mismatch(arg, difference, labels)
  local index = difference.index - 1
  local member = member_at((arg.values --[[@as opencl.Array]]).type, difference.offset)
  local message = ("%s[%d]%s is %s in %s and %s in %s; %d of %d elements differ%s, and the largest error is %s"):format(
    arg.name, index, member, difference.a_text, labels[1], difference.b_text, labels[2],
    difference.count, arg.count, difference.count == 1 and "s" or "", largest_error_text(difference))

  return {
    name = arg.name,
    index = index,
    member = member,
    values = { as_printed(difference.a, difference.a_text), as_printed(difference.b, difference.b_text) },
    count = difference.count,
    absolute = difference.absolute,
    relative = difference.relative,
    ulp = difference.ulp,
    message = message,
  }
end

---Runs the first kernel of a pair.
---@param built cldrive.Program
---@param name string?
---@param settings cldrive.RunOptions
---@param skip_unknown_inputs? boolean Ignore inputs that it has no parameter for, as they may be for the second kernel.
---@return cldrive.Baseline
function paired_run.run_baseline(built, name, settings, skip_unknown_inputs)
  local kernel = programs.kernel(built, name)
  if skip_unknown_inputs then settings = merge(settings, { args = planner.inputs_of(kernel, settings.args) }) end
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
  local tolerance = { ulp = settings.ulp, relative = settings.rtol, absolute = settings.atol }
  local first_positions = split_positions(baseline.kernel)
  local second_positions = split_positions(programs.kernel(built, record.kernel))

  local mismatches = {}
  for number, position in ipairs(first_positions) do
    local first, second = baseline.record.args[position], record.args[second_positions[number]]
    if first.digest and first.digest ~= second.digest then
      local first_values = first.values --[[@as opencl.Array]]
      local second_values <close> = (second.values --[[@as opencl.Array]]):as(first_values.type)
      local difference = first_values:compare(second_values, tolerance)
      if difference then table.insert(mismatches, describe_mismatch(first, difference, labels)) end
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
