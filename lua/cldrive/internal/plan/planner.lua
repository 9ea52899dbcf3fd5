-- Makes a launch plan from a kernel and the options, and writes a plan as the flags that would repeat it.
local check = require "opencl.check"
local aliases = require "cldrive.internal.plan.aliases"
local plan_input = require "cldrive.internal.plan.input"
local plans = require "cldrive.internal.plan"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"
local sizes = require "cldrive.internal.plan.sizes"
local spelling = require "cldrive.internal.options.spelling"

local planner = {}

---Returns the user's inputs by the position of their parameter. The key of a given input is the parameter's name or
---its position, and a position that has been through JSON is a string.
---@param kernel cldrive.Kernel
---@param given table?
---@return table<integer, any>
function planner.by_position(kernel, given)
  local names, positions = {}, {}
  for position, parameter in ipairs(kernel.args) do
    names[position] = parameter.name
    positions[parameter.name] = position
    positions[tostring(position)] = position
  end

  local inputs = {}
  for key, value in pairs(given or {}) do
    local position = positions[tostring(key)]
    if not position then
      check.fail("value", "kernel %s has no argument '%s'; it has %s", kernel.name, tostring(key),
        names[1] and table.concat(names, ", ") or "none")
    elseif inputs[position] ~= nil then
      check.fail("value", "argument %s is given twice, by name and by position", names[position])
    end
    inputs[position] = value
  end
  return inputs
end

---Returns only those of the user's inputs that a kernel has a parameter for.
---@param kernel cldrive.Kernel
---@param given table?
---@return table?
function planner.inputs_of(kernel, given)
  if not given then return nil end

  local inputs = {}
  for position, parameter in ipairs(kernel.args) do
    for _, key in ipairs { position, tostring(position), parameter.name } do inputs[key] = given[key] end
  end
  return inputs
end

---Sizes the local arguments that the user gave no size for. Each gets as many elements as there are work-items, or as
---the largest input has if that is more, but no more than its share of the device's local memory.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param built cldrive.Program
local function size_local_arguments(plan, kernel, built)
  local wanted = sizes.product(plan.gsize)
  for _, recipe in ipairs(plan.args) do
    if recipe.kind == "buffer" or recipe.kind == "image" then wanted = math.max(wanted, recipe.count) end
  end

  local share = sizes.local_share(plan, kernel, built.device, built.facts[kernel.name])
  for position, recipe in ipairs(plan.args) do
    if recipe.kind == "local" and not recipe.fixed then
      local parameter = kernel.args[position]
      local count = share // sizes.element(parameter)
      -- Guards cannot detect an overrun of local memory, so a type of unknown size keeps its whole share.
      if not sizes.is_unknown(parameter) then count = math.min(count, wanted) end
      recipe.count = math.max(1, count)
    end
  end
end

---Plans a launch as the options and any record say, without fitting.
---Raises if an input is wrong or cannot be made.
---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.Plan
---@return string[] notes What the user should know about how the sizes and inputs were read.
function planner.make(built, kernel, settings)
  local launch = settings.recorded and settings.recorded.plan
  if settings.clsmith and not launch then
    settings = require("cldrive.internal.plan.clsmith").settings(built, kernel, settings)
  end
  local recorded = launch and require "cldrive.internal.plan.recorded"
  ---@cast recorded -nil
  local wanted_sizes = launch and recorded.sizes(launch, settings, kernel.required_size) or settings

  local plan = plans.copy(built.origin)
  plan.kernel = kernel.name
  plan.seed = settings.seed
  plan.args = {}
  sizes.choose(plan, wanted_sizes, kernel.required_size, built.device, built.facts[kernel.name])

  local notes = {}
  notes[#notes + 1] = spelling.note_of(settings.gsize)
  notes[#notes + 1] = spelling.note_of(settings.lsize)

  local inputs = planner.by_position(kernel, settings.args)
  local recorded_recipes = launch and recorded.match(launch, kernel) or {}
  local recipe_settings = {
    size = settings.size,
    generator = settings.generator,
    scalar_val = settings.scalar_val,
    largest_buffer = built.device.max_mem_alloc_size,
  }
  for position, parameter in ipairs(kernel.args) do
    local recipe, input_notes = recorded_recipes[position], {}
    if inputs[position] ~= nil then
      recipe, input_notes = plan_input.parse(parameter, inputs[position], recipe_settings, recipe and recipe.format)
    elseif launch then
      recipe, input_notes = recorded.recipe(recipe, parameter, recipe_settings, settings.recorded, plan.lsize)
    else
      recipe = recipes.default(parameter, recipe_settings)
    end
    plan.args[position] = recipe
    for _, note in ipairs(input_notes) do table.insert(notes, note) end
  end

  aliases.fit_to_owners(plan, kernel)
  size_local_arguments(plan, kernel, built)
  return plan, notes
end

---Whether a record's note came from `planner.make`. Such a note is about the command line and not about one kernel,
---so a batch shows it once.
---@param note string
---@return boolean
function planner.is_about_input(note) return note:find("^argument ") ~= nil or note:find(" in %-*[gl]size ") ~= nil end

---Quotes a text for a POSIX shell, unless it needs no quotes.
---@param text string
---@return string
function planner.shell_quote(text)
  if text:find("^[%w_@%%+=:,./-]+$") then return text end
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

---Returns the flags that choose a plan's sizes and inputs, quoted for a shell.
---@param plan cldrive.Plan
---@return string
function planner.flags(plan)
  local flags = { "-g " .. table.concat(plan.gsize, ",", 1, plan.dimensions) }
  if not plan.auto_lsize then table.insert(flags, "-l " .. table.concat(plan.lsize, ",", 1, plan.dimensions)) end
  if plan.offset then table.insert(flags, "--offset " .. table.concat(plan.offset, ",", 1, plan.dimensions)) end
  for _, recipe in ipairs(plan.args) do
    table.insert(flags, "--arg " .. planner.shell_quote(recipe.name .. "=" .. recipe_text.format(recipe)))
  end
  if plan.seed ~= 0 then table.insert(flags, "--seed " .. plan.seed) end
  return table.concat(flags, " ")
end

return planner
