-- Writes a recipe as the VALUE of `--arg`. This is the inverse of input.lua.
local core = require "opencl.core"
local recipes = require "cldrive.internal.plan.recipe"

local recipe_text = {}

---Returns "1,2,3" for an array of scalars or vectors that prints as "[1 2 3]".
local function comma_separated(array) return (array:format():sub(2, -2):gsub(" ", ",")) end

---Returns all the numbers of an array as one flat list, without the padding of structs.
local function array_text(array)
  if array.type.scalar then return comma_separated(array) end

  local pieces, bytes, spans = {}, array:as("uchar"), recipes.spans(array.type)
  for element_offset = 0, #bytes - 1, array.type.size do
    for _, span in ipairs(spans) do
      local offset = element_offset + span.offset
      local length = span.count * core.type(span.scalar).size
      pieces[#pieces + 1] = comma_separated(bytes:slice(offset + 1, offset + length):as(span.scalar))
    end
  end
  return table.concat(pieces, ",")
end

---@param recipe cldrive.Recipe A recipe that has `values`.
---@param element_type opencl.Type? Nil for a struct whose definition is not at hand.
local function values_text(recipe, element_type)
  local values, constant = recipe.values, recipes.constant(recipe)
  if type(values) ~= "table" then return array_text(values) end

  if element_type then
    if not constant then return array_text(core.parse_array(element_type, values)) end

    -- A number that cldrive chose may be too large for its type, and then wraps around. `--arg` would refuse such a
    -- number, so the text has the wrapped one.
    if type(constant) == "number" and (element_type.scalar or not recipes.can_hold(element_type, constant)) then
      return array_text(core.array(element_type.scalar or element_type, 1):generate("constant", { value = constant }))
    end
  end

  local items = {}
  for position, value in ipairs(values) do
    items[position] = type(value) == "number" and core.format_number(value) or tostring(value)
  end
  return table.concat(items, ",")
end

local function sampler_text(sampler)
  return ("%s,%s,%s"):format(sampler.normalized and "normalized" or "unnormalized", sampler.addressing, sampler.filter)
end

---An image's format, or the type of its pixels if it has the default one.
---@param recipe cldrive.Recipe
---@return string
function recipe_text.pixel(recipe)
  if recipe.format then return recipe.format.order .. "/" .. recipe.format.type end
  return recipe.type
end

---@param recipe cldrive.Recipe
---@param parameter? cldrive.KernelArg Gives the fields of a struct, so that a number can be wrapped for each of them.
---@return string
function recipe_text.format(recipe, parameter)
  if recipe.kind == "null" then return "null" end
  if recipe.origin then return ("same:%s:%d:%d"):format(recipe.same_as, recipe.origin, recipe.count) end
  if recipe.same_as then return "same:" .. recipe.same_as end
  if recipe.sampler then return sampler_text(recipe.sampler) end

  local extent = recipe.shape and table.concat(recipe.shape, "x") or ("%d"):format(recipe.count)
  if recipe.kind == "local" then return extent end

  local parts = {}
  if recipe.kind == "image" and recipe_text.pixel(recipe) ~= "float4" then parts[1] = recipe_text.pixel(recipe) end
  if recipe.file then
    if recipe.shape then table.insert(parts, extent) end
    table.insert(parts, "@" .. recipe.file)
  elseif recipe.generator then
    table.insert(parts, recipe.generator)
    table.insert(parts, extent)
    if recipe.limit then table.insert(parts, ("%d"):format(recipe.limit)) end
  else
    local element_type = parameter and recipes.type(recipe, parameter) or core.find_type(recipe.type)
    table.insert(parts, values_text(recipe, element_type))
    if recipe.shape or (recipes.constant(recipe) and recipe.count > 1) then table.insert(parts, extent) end
  end
  return table.concat(parts, ":")
end

return recipe_text
