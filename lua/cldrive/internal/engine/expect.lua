-- `--expect NAME=VALUE`: fails a kernel whose results are not the given ones.
local core = require "opencl.core"
local check = require "opencl.check"
local mismatch = require "cldrive.internal.record.mismatch"
local plan_input = require "cldrive.internal.plan.input"
local planner = require "cldrive.internal.plan.planner"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"

local expect = {}

local LABELS = { "the result", "what was expected" }

---Completes the text for an image with the format and the shape that the image has.
---@param text string
---@param image cldrive.Recipe
---@return string
local function with_layout(text, image)
  local pixel, shape = recipe_text.pixel(image), table.concat(image.shape, "x")
  if text:find("^@") then return ("%s:%s"):format(pixel, text) end
  if text:find(":") then return text end
  return ("%s:%s:%s"):format(pixel, text, shape)
end

---Returns the values that one argument should have after the run.
---@param given any As for `--arg`. A single number stands for all the elements.
---@param actual cldrive.Recipe The argument's input.
---@param parameter cldrive.KernelArg
---@param seed integer
---@param position integer
---@return opencl.Array
local function read_values(given, actual, parameter, seed, position)
  if actual.kind ~= "buffer" and actual.kind ~= "image" then
    check.fail("value", "argument %s is no buffer or image, so it has no results", actual.name)
  end

  if type(given) == "number" then given = core.format_number(given) end
  if actual.kind == "image" and type(given) == "string" then given = with_layout(given, actual) end
  if actual.kind == "image" and type(given) ~= "string" then
    local pixels = core.array(recipes.type(actual, parameter), given.pixels or given)
    if #pixels == actual.count then return pixels end
    check.fail("value", "argument %s has %d pixels, but %d are given", actual.name, actual.count, #pixels)
  end

  local recipe = plan_input.parse(parameter, given, { size = actual.count })
  if recipe.kind ~= actual.kind or recipe.same_as then
    check.fail("value", "argument %s: give a list, a single number or @FILE", actual.name)
  end
  if recipes.constant(recipe) and recipe.count == 1 then recipe.count = actual.count end
  if recipe.count ~= actual.count or recipe.type ~= actual.type then
    check.fail("value", "argument %s has %d elements of %s, but %d of %s are given",
      actual.name, actual.count, actual.type, recipe.count, recipe.type)
  end
  return recipes.array(recipe, parameter, seed, position) --[[@as opencl.Array]]
end

---Reads the expected values. This comes before the run, so that a mistake in them is reported at once.
---@param given table By the parameter's name or position.
---@param kernel cldrive.Kernel
---@param plan cldrive.Plan
---@return table<integer, opencl.Array> By position.
function expect.read(given, kernel, plan)
  local ok, result = pcall(function()
    local arrays = {}
    for position, value in pairs(planner.by_position(kernel, given)) do
      arrays[position] = read_values(value, plan.args[position], kernel.args[position], plan.seed, position)
    end
    return arrays
  end)
  if ok then return result end

  local err = result --[[@as opencl.Error]]
  if core.is_error(err) then err.message = "--expect: " .. err.message end
  error(err, 0)
end

---Makes the record of a kernel that passed a `MISMATCH` if its results are not the expected ones.
---@param record cldrive.Record
---@param expected table<integer, opencl.Array>
---@param tolerances cldrive.Tolerances
function expect.judge(record, expected, tolerances)
  if record.outcome ~= "PASS" then return end

  local mismatches = {}
  for position, arg in ipairs(record.args) do
    if expected[position] then
      mismatches[#mismatches + 1] = mismatch.find(arg, expected[position], tolerances, LABELS)
    end
  end
  if mismatches[1] then
    record.outcome, record.message, record.mismatches = "MISMATCH", mismatches[1].message, mismatches
  end
end

return expect
