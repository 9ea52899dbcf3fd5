-- Running a second kernel on the very inputs of a first, and finding where their results differ.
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

local twin = {}

---Floats agree when they are within any one of these. Integers must be equal.
---@class cldrive.Tolerances

---@type cldrive.Option[]
twin.options = {
  { name = "ulp", flags = "--ulp", kind = "integer", value = "N", group = "Tolerance",
    help = "floats agree when they are at most N steps of their type apart" },
  { name = "rtol", flags = "--rtol", kind = "amount", value = "X", group = "Tolerance",
    help = "or when they differ by at most X times the larger magnitude" },
  { name = "atol", flags = "--atol", kind = "amount", value = "X", group = "Tolerance",
    help = "or when they differ by at most X" },
}

---The first of the two, which has run.
---@class cldrive.Baseline
---@field kernel cldrive.Kernel
---@field record cldrive.Record With its values.

---An argument in which two runs disagree.
---@class cldrive.Mismatch
---@field name string As the first kernel calls it.
---@field index integer The first element that disagrees, from 0.
---@field member string Where in that element, such as ".pos.s1"; empty for a scalar.
---@field values (number|string)[] The first run's, and the second's.
---@field count integer How many elements disagree.
---@field absolute number The largest error.
---@field relative number
---@field ulp number
---@field message string

---The positions of a kernel's local arguments or, with `wanted` false, of the others.
local function positions(kernel, wanted)
  local list = {}
  for position, parameter in ipairs(kernel.args) do
    if (parameter.address_space == "local") == wanted then list[#list + 1] = position end
  end
  return list
end

---Local memory is each kernel's own, so the second takes only its sizes from the user's inputs.
local function local_inputs(base, kernel, settings)
  local given, inputs, fitted = settings.args or {}, {}, positions(base.kernel, true)
  local group = sizes.product(base.record.lsize)
  -- What fitted the first may have to grow with the work-group.
  local growth = settings.lsize and (sizes.product(sizes.three(settings.lsize)) + group - 1) // group or 1
  for number, position in ipairs(positions(kernel, true)) do
    local name, recipe = kernel.args[position].name, settings.fit and base.record.plan.args[fitted[number]]
    inputs[name] = given[name] or recipe and recipe.count * growth or nil
  end
  local taken = planner.inputs_of(base.kernel, given) --[[@as table]]
  for key in pairs(given) do
    if taken[key] == nil and not inputs[key] then
      check.fail("value", "kernel %s has no argument '%s'", base.kernel.name, tostring(key))
    end
  end
  return inputs
end

---The recipe that gives a parameter the bytes that one of the first kernel's had.
local function same_input(base, from, parameter, to, blank)
  local plan, theirs = base.record.plan, base.kernel.args[from]
  local recipe, type = plans.copy(plan.args[from]), theirs.type
  if recipe.kind == "null" and blank.kind == "buffer" then
    recipe.name, recipe.type = blank.name, blank.type
    return recipe
  end
  local retyped = type ~= parameter.type
  -- float* and float4* can hold the same numbers.
  local regrouped = retyped and recipe.kind == "buffer" and type and parameter.type and type.scalar
    and type.scalar == parameter.type.scalar and recipe.count * type.size % parameter.type.size == 0
    and type.count ~= 3 and parameter.type.count ~= 3
  if recipe.kind ~= blank.kind or retyped and not regrouped or theirs.image_type ~= parameter.image_type
    or recipe.kind == "image" and (theirs.pixel_type or blank.type) ~= blank.type then
    check.fail("type", "'%s' cannot take the input of '%s'", parameter.declaration, theirs.declaration)
  end
  recipe.name, recipe.type = blank.name, recipe.kind == "image" and recipe.type or blank.type
  if regrouped then recipe.count = recipe.count * type.size // parameter.type.size end
  -- What rand draws depends on the argument's position and, for integers, on its count.
  if recipe.generator == "rand" and (from ~= to or regrouped) or regrouped and not recipe.generator then
    local array = recipes.array(plan.args[from], theirs, plan.seed, from) --[[@as opencl.Array]]
    recipe.values = regrouped and array:as(parameter.type) or array
    recipe.generator, recipe.limit, recipe.file, recipe.digest = nil, nil, nil, nil
  end
  return recipe
end

local function make_plan(base, built, kernel, settings)
  local first, theirs, ours = base.record.plan, positions(base.kernel, false), positions(kernel, false)
  if #theirs ~= #ours then
    check.fail("type", "%s cannot take the inputs of %s", tostring(kernel), tostring(base.kernel))
  end
  local own = { seed = first.seed, size = 1, args = local_inputs(base, kernel, settings), lsize = settings.lsize,
    gsize = settings.gsize or table.move(first.gsize, 1, first.dimensions, 1, {}) }
  if not (own.lsize or kernel.required_size or own.gsize[1] % first.lsize[1] ~= 0) then own.lsize = first.lsize end
  for _, position in ipairs(theirs) do own.size = math.max(own.size, first.args[position].count or 1) end
  local plan = planner.make(built, kernel, own)
  for number, to in ipairs(ours) do
    plan.args[to] = same_input(base, theirs[number], kernel.args[to], to, plan.args[to])
  end
  return plan
end

---Such as ".pos.s1" for a byte of an element.
local function member_at(type, offset)
  if type.kind == "scalar" then return "" end
  if type.element then
    local index, rest = offset // type.element.size, offset % type.element.size
    return (type.kind == "vector" and ".s%x" or "[%d]"):format(index) .. member_at(type.element, rest)
  end
  for position = type.main_member or 1, type.count do
    local field = type.fields[position]
    if offset >= field.offset and offset < field.offset + field.type.size then
      return (field.name ~= "" and "." .. field.name or "") .. member_at(field.type, offset - field.offset)
    end
  end
  return ""
end

---Lua has no number for a ulong from 2^63 on.
local function as_printed(value, text)
  return math.type(value) == "integer" and (value < 0 and not text:find("^%-") and text or value)
    or core.parse_number(text)
end

---In three digits, whatever the locale.
local function roughly(number) return (("%.3g"):format(number):gsub(",", ".")) end

---@param arg cldrive.RecordArg
---@param found opencl.Difference
---@param labels string[]
---@return cldrive.Mismatch
local function mismatch(arg, found, labels)
  local member = member_at((arg.values --[[@as opencl.Array]]).type, found.offset)
  local largest = math.type(found.a) == "integer" and core.format_number(found.absolute)
    or ("%s (relative %s, %s ULP)"):format(roughly(found.absolute), roughly(found.relative), roughly(found.ulp))
  return {
    name = arg.name, index = found.index - 1, member = member, count = found.count,
    values = { as_printed(found.a, found.a_text), as_printed(found.b, found.b_text) },
    absolute = found.absolute, relative = found.relative, ulp = found.ulp,
    message = ("%s[%d]%s is %s in %s and %s in %s; %d of %d elements differ%s, and the largest error is %s"):format(
      arg.name, found.index - 1, member, found.a_text, labels[1], found.b_text, labels[2],
      found.count, arg.count, found.count == 1 and "s" or "", largest),
  }
end

---Runs a kernel on the baseline's inputs. Sizes that the settings leave open are the baseline's too.
---@param base cldrive.Baseline
---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.Record
function twin.run(base, built, kernel, settings)
  local ok, plan = pcall(make_plan, base, built, kernel, settings)
  if not ok then return records.of_failure(built, kernel.name, settings, outcome.of_error(plan)) end
  return engine.execute(built, plan, settings)
end

---@param base cldrive.Baseline
---@param built cldrive.Program
---@param record cldrive.Record What `run` gave, where the kernel passed.
---@param settings cldrive.Tolerances
---@param labels string[] What messages call the two.
---@return cldrive.Mismatch[]
function twin.mismatches(base, built, record, settings, labels)
  local tolerance, list = { ulp = settings.ulp, relative = settings.rtol, absolute = settings.atol }, {}
  local ours = positions(programs.kernel(built, record.kernel), false)
  for number, position in ipairs(positions(base.kernel, false)) do
    local arg, other = base.record.args[position], record.args[ours[number]].values --[[@as opencl.Array]]
    local values = arg.values --[[@as opencl.Array]]
    if arg.digest and arg.digest ~= record.args[ours[number]].digest then
      local view <close> = other:as(values.type)
      local found = values:compare(view, tolerance)
      list[#list + 1] = found and mismatch(arg, found, labels)
    end
  end
  return list
end

---Whether a run that passed left all its arguments as they were, so that agreeing with it proves little.
---@param record cldrive.Record
---@return boolean
function twin.is_idle(record)
  for _, arg in ipairs(record.args) do
    if (arg.changed or 0) > 0 then return false end
  end
  return true
end

---Runs the first of the two.
---@param built cldrive.Program
---@param name string?
---@param settings cldrive.RunOptions
---@param lenient? boolean Pass over inputs that it has no parameter for: they may be the second's local memory.
---@return cldrive.Baseline
function twin.baseline(built, name, settings, lenient)
  local kernel = programs.kernel(built, name)
  if lenient then settings = merge(settings, { args = planner.inputs_of(kernel, settings.args) }) end
  return { kernel = kernel, record = engine.run(built, kernel.name, settings) }
end

return twin
