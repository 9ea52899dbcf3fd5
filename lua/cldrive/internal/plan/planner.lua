-- From a kernel and options to a launch plan, and from a plan back to flags.
local check = require "opencl.check"
local plans = require "cldrive.internal.plan"
local plan_input = require "cldrive.internal.plan.input"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"
local sizes = require "cldrive.internal.plan.sizes"
local spelling = require "cldrive.internal.options.spelling"

local planner = {}

---The user's own inputs by position. They are given by name or by position, which JSON has as text.
---@param kernel cldrive.Kernel
---@param given table?
---@return table<integer, any>
local function by_position(kernel, given)
  local names, positions, inputs = {}, {}, {}
  for position, parameter in ipairs(kernel.args) do
    names[position], positions[parameter.name], positions[tostring(position)] = parameter.name, position, position
  end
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

---Those of the user's inputs that a kernel has a parameter for.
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

---Gives each local argument as many elements as the work-items or the largest input, where it can.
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
      local most = share // sizes.element(parameter)
      -- No guard watches local memory, so elements of an unknown size get all the room that there is.
      recipe.count = math.max(1, sizes.is_unknown(parameter) and most or math.min(wanted, most))
    end
  end
end

---Plans a launch as the options say, without fitting. Raises for an input that cannot be had.
---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.Plan
---@return string[] notes What the user should know about how the sizes and inputs were read.
function planner.make(built, kernel, settings)
  local plan = plans.copy(built.origin)
  plan.kernel, plan.seed, plan.args = kernel.name, settings.seed, {}
  sizes.choose(plan, settings, kernel.required_size, built.device, built.facts[kernel.name])
  local inputs = by_position(kernel, settings.args)
  local usual = { size = settings.size, generator = settings.generator, scalar_val = settings.scalar_val,
    largest_buffer = built.device.max_mem_alloc_size }
  local notes = {}
  notes[#notes + 1] = spelling.note_of(settings.gsize)
  notes[#notes + 1] = spelling.note_of(settings.lsize)

  for position, parameter in ipairs(kernel.args) do
    if inputs[position] == nil then
      plan.args[position] = recipes.default(parameter, usual)
    else
      local recipe, own_notes = plan_input.parse(parameter, inputs[position], usual)
      plan.args[position] = recipe
      table.move(own_notes, 1, #own_notes, #notes + 1, notes)
    end
  end
  size_local_arguments(plan, kernel, built)
  return plan, notes
end

---Whether a record's note is one of `make`'s, which are the same for every kernel of a batch.
---@param note string
---@return boolean
function planner.is_about_input(note) return note:find("^argument ") ~= nil or note:find(" in %-*[gl]size ") ~= nil end

---@param word string
---@return string
function planner.shell_word(word)
  return word:find("^[%w_@%%+=:,./-]+$") and word or "'" .. word:gsub("'", "'\\''") .. "'"
end

---The flags that choose a plan's sizes and inputs, quoted for a shell.
---@param plan cldrive.Plan
---@return string
function planner.flags(plan)
  local words = { "-g", table.concat(plan.gsize, ",", 1, plan.dimensions),
    "-l", table.concat(plan.lsize, ",", 1, plan.dimensions) }
  for _, recipe in ipairs(plan.args) do
    words[#words + 1] = "--arg " .. planner.shell_word(recipe.name .. "=" .. recipe_text.format(recipe))
  end
  if plan.seed ~= 0 then words[#words + 1] = "--seed " .. plan.seed end
  return table.concat(words, " ")
end

return planner
