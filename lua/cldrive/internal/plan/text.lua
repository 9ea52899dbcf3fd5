-- A recipe as the VALUE of `--arg`, from which `cldrive.plan.input` makes it again.
local core = require "opencl.core"
local recipes = require "cldrive.internal.plan.recipe"

local recipe_text = {}

local function commas(array) return (array:format():sub(2, -2):gsub(" ", ",")) end

local function array_text(array)
  if array.type.scalar then return commas(array) end

  local words, bytes, runs = {}, array:as("uchar"), recipes.runs(array.type)
  for start = 0, #bytes - 1, array.type.size do
    for _, run in ipairs(runs) do
      local first, length = start + run.offset, run.count * core.type(run.scalar).size
      words[#words + 1] = commas(bytes:slice(first + 1, first + length):as(run.scalar))
    end
  end
  return table.concat(words, ",")
end

local function list_text(recipe, element)
  local values, constant = recipe.values, recipes.constant(recipe)
  if type(values) ~= "table" then return array_text(values) end
  if element and not constant then return array_text(core.parse_array(element, values)) end

  -- A number of our own choice wraps to its type. `--arg` would refuse it, so it is written as wrapped.
  if element and type(constant) == "number" and (element.scalar or not recipes.fits(element, constant)) then
    return array_text(core.array(element.scalar or element, 1):generate("constant", { value = constant }))
  end

  local words = {}
  for position, value in ipairs(values) do
    words[position] = type(value) == "number" and core.format_number(value) or tostring(value)
  end
  return table.concat(words, ",")
end

local function sampler_text(sampler)
  return ("%s,%s,%s"):format(sampler.normalized and "normalized" or "unnormalized", sampler.addressing, sampler.filter)
end

---@param recipe cldrive.Recipe
---@param parameter? cldrive.KernelArg
---@return string
function recipe_text.format(recipe, parameter)
  if recipe.kind == "null" then return "null" end
  if recipe.sampler then return sampler_text(recipe.sampler) end
  local extent = recipe.shape and table.concat(recipe.shape, "x") or ("%d"):format(recipe.count)
  if recipe.kind == "local" then return extent end

  local parts = {}
  local function add(part) parts[#parts + 1] = part end
  if recipe.kind == "image" and recipe.type ~= "float4" then add(recipe.type) end
  if recipe.file then
    if recipe.shape then add(extent) end
    add("@" .. recipe.file)
  elseif recipe.generator then
    add(recipe.generator)
    add(extent)
    if recipe.limit then add(("%d"):format(recipe.limit)) end
  else
    add(list_text(recipe, parameter and recipes.type(recipe, parameter) or core.find_type(recipe.type)))
    if recipe.shape or (recipes.constant(recipe) and recipe.count > 1) then add(extent) end
  end
  return table.concat(parts, ":")
end

return recipe_text
