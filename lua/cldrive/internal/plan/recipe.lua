-- Recipes. A recipe is the part of a launch plan that says how to make one argument. This file makes the default
-- recipe for a parameter, and turns any recipe into the argument's array. input.lua makes recipes from the
-- user's own inputs.
local core = require "opencl.core"
local check = require "opencl.check"
local files = require "cldrive.internal.plan.files"
local generators = require "cldrive.internal.options.generators"
local image_format = require "cldrive.internal.plan.image_format"

---@class cldrive.RecipeSettings
---@field size integer The default number of elements in a buffer, and the default value of a scalar.
---@field generator? string The default generator for buffers and images.
---@field scalar_val? number|string The value of every scalar, in place of `size`.
---@field largest_buffer? integer The size in bytes of the device's largest buffer, if the device is known.

local recipes = {}

-- An image's rank is the number of its axes. The layers of an image array count as an axis.
local RANKS = { image1d = 1, image1d_buffer = 1, image1d_array = 2, image2d = 2, image2d_array = 3, image3d = 3 }
-- The longest side of a default image, by rank. Every device that has images supports these sizes.
local LONGEST_SIDES = { 8192, 2048, 128 }
local MAX_BYTES_BY_VALUE = 1 << 20
-- OpenCL's channel type for each type of pixel, in an image without a format. Its channel order is RGBA.
local CHANNEL_TYPES = { float4 = "float", int4 = "signed_int32", uint4 = "unsigned_int32" }

---Whether there is a way to make an argument for a parameter of this kind.
---@param parameter cldrive.KernelArg
---@return boolean
local function is_supported(parameter)
  if parameter.kind == "pipe" or parameter.kind == "other" then return false end
  if parameter.kind == "value" then return parameter.type ~= nil end

  -- Only a graphics API can make a multisample image.
  return parameter.kind ~= "image" or not parameter.type_name:find("_msaa_")
end

---Returns the kind of recipe that a parameter needs. Raises `unsupported` if no input can be made for it.
---@param parameter cldrive.KernelArg
---@return string
local function kind_of(parameter)
  if not is_supported(parameter) then
    check.fail("unsupported", "no input can be made for '%s'", parameter.declaration)
  elseif parameter.type and parameter.type.size == 0 then
    check.fail("unsupported", "no input can be made for '%s', as its type has no bytes", parameter.declaration)
  elseif parameter.kind == "value" and parameter.type.size > MAX_BYTES_BY_VALUE then
    check.fail("unsupported", "'%s' has %d bytes, but the limit for passing by value is 1 MiB; pass a pointer",
      parameter.declaration, parameter.type.size)
  end

  if parameter.kind ~= "pointer" then return parameter.kind end
  return parameter.address_space == "local" and "local" or "buffer"
end

---Whether a recipe counts in bytes although the parameter has a type. A stored record of format 1 may do so for
---an opaque type, and must still replay.
local function gives_bytes(recipe, parameter)
  return recipe.type == "uchar" and parameter.type ~= nil and parameter.type.is_opaque
end

---Returns the type of a recipe's elements.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@return opencl.Type
function recipes.type(recipe, parameter)
  if recipe.format then return image_format.pixel_type(recipe.format) end
  if recipe.kind == "image" then
    if not CHANNEL_TYPES[recipe.type] then
      check.fail("type", "an image's pixels are float4, int4 or uint4, not %s; or give a format such as r/unorm_int8",
        tostring(recipe.type))
    end
    return core.type(recipe.type)
  end

  if not parameter.type or gives_bytes(recipe, parameter) then return core.type("uchar") end
  return parameter.type
end

---Whether a recipe, such as one from a stored record, has the kind and the type that a parameter needs.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@return boolean
function recipes.suits(recipe, parameter)
  local blank = recipes.blank(parameter, 1)
  if recipe.kind == "null" then return blank.kind == "buffer" end
  if recipe.kind ~= blank.kind then return false end
  return recipe.kind == "image" or recipe.type == blank.type or gives_bytes(recipe, parameter)
end

---Consecutive numbers of one scalar type within an element, such as the lanes of a vector.
---@class cldrive.Span
---@field offset integer In bytes, from the start of the element.
---@field scalar string The name of the numbers' type.
---@field count integer
---@field is_pointer boolean True if the numbers are pointers, or share a union with one. Generators leave them zero.

local function add_spans(spans, type, offset, is_pointer)
  if type.size == 0 then return end

  local item = type.element or type
  if item.kind == "scalar" then
    table.insert(spans,
      { offset = offset, scalar = item.scalar, count = type.count, is_pointer = is_pointer or item.has_pointers })
  elseif type.kind == "union" then
    local member = type.fields[type.main_member]
    add_spans(spans, member.type, offset + member.offset, is_pointer or type.has_pointers)
  elseif type.fields then
    for _, field in ipairs(type.fields) do add_spans(spans, field.type, offset + field.offset, is_pointer) end
  else
    for index = 0, type.count - 1 do add_spans(spans, item, offset + index * item.size, is_pointer) end
  end
end

---Returns where an element's numbers lie, in the order in which generators and flat lists fill them.
---@param type opencl.Type
---@return cldrive.Span[]
function recipes.spans(type)
  local spans = {}
  add_spans(spans, type, 0, false)
  return spans
end

---Returns how many numbers the shape of an image parameter has.
---@param parameter cldrive.KernelArg
---@return integer
function recipes.rank(parameter) return RANKS[parameter.image_type] end

---Sets an image's shape, and its count of pixels to match.
---@param recipe cldrive.Recipe
---@param shape integer[]
function recipes.reshape(recipe, shape)
  recipe.shape = shape
  recipe.count = 1
  for _, side in ipairs(shape) do
    if side < 1 or side > math.maxinteger // recipe.count then
      check.fail("value", "no image can be %s", table.concat(shape, "x"))
    end
    recipe.count = recipe.count * side
  end
end

---Sets an image's format, and its type to match. The default formats are left out of the recipe.
---@param recipe cldrive.Recipe
---@param format cldrive.ImageFormat
function recipes.set_format(recipe, format)
  recipe.type, recipe.format = image_format.pixel_type(format).name, format
  if format.order == "rgba" and CHANNEL_TYPES[recipe.type] == format.type then recipe.format = nil end
end

---Returns a recipe that has its kind, type and default size, but no content yet.
---@param parameter cldrive.KernelArg
---@param size integer
---@return cldrive.Recipe
function recipes.blank(parameter, size)
  local recipe = { name = parameter.name, kind = kind_of(parameter) }
  if recipe.kind == "sampler" then
    recipe.sampler = { normalized = false, addressing = "clamp_to_edge", filter = "nearest" }
  elseif recipe.kind == "image" then
    local shape, rank = {}, recipes.rank(parameter)
    for axis = 1, rank do shape[axis] = math.min(size, LONGEST_SIDES[rank]) end
    recipe.type = parameter.pixel_type or "float4"
    if parameter.type_name:find("_depth_t$") then recipes.set_format(recipe, { order = "depth", type = "float" }) end
    recipes.reshape(recipe, shape)
  else
    recipe.type = recipes.type(recipe, parameter).name
    recipe.count = recipe.kind == "value" and 1 or size
  end
  return recipe
end

---Returns an array of one element that has this number in every lane and field, except for pointers.
---Raises unless all of them can hold the number.
---@param type opencl.Type
---@param number number|string
---@return opencl.Array
function recipes.filled_element(type, number)
  local numbers = {}
  for _, span in ipairs(recipes.spans(type)) do
    for _ = 1, span.count do numbers[#numbers + 1] = span.is_pointer and 0 or number end
  end

  local ok, element = pcall(core.parse_array, type, numbers)
  if ok then return element end

  -- The user gave one number and not a list, so a position in the message would confuse them.
  local err = element --[[@as opencl.Error]]
  if core.is_error(err) then err.message = err.message:gsub("^element 1: ", "") end
  error(err, 0)
end

---Whether every lane and field of a type can hold a number.
---@param type opencl.Type
---@param number number|string
---@return boolean
function recipes.can_hold(type, number)
  local ok, err = pcall(recipes.filled_element, type, number)
  if ok then return true end

  check.raise_if_interrupted(err)
  if not core.is_error(err) or (err --[[@as opencl.Error]]).kind == "memory" then error(err, 0) end
  return false
end

---Calls `action`. If it raises one of the library's errors, "argument NAME: " is put before the message.
---@generic T
---@param name string
---@param action fun(): T
---@return T
function recipes.with_argument_name(name, action)
  local ok, result = pcall(action)
  if ok then return result end

  if core.is_error(result) then result.message = ("argument %s: %s"):format(name, result.message) end
  error(result, 0)
end

---Returns the `values` of a default value: the size in every lane and field. Where a type is too narrow for the
---size, the number wraps around as in C, because `--arg` would refuse it when the run is repeated.
local function default_values(type, size)
  local element = core.array(type, 1):generate("constant", { value = size })
  if type.scalar then return { element:as(type.scalar)[1] } end
  if recipes.can_hold(type, size) then return { size } end
  return element
end

---Returns the recipe for a parameter that the user gave no input for. Raises `unsupported` if there is none.
---@param parameter cldrive.KernelArg
---@param settings cldrive.RecipeSettings
---@return cldrive.Recipe
function recipes.default(parameter, settings)
  local recipe = recipes.blank(parameter, settings.size)
  local number = settings.scalar_val

  if recipe.kind == "value" and number then
    -- The element is made only to check that the type can hold the number.
    recipes.with_argument_name(recipe.name, function() return recipes.filled_element(parameter.type, number) end)
    recipe.values = { number }
    recipe.fixed = true
  elseif recipe.kind == "value" then
    recipe.values = default_values(parameter.type, settings.size)
  elseif recipe.kind == "buffer" or recipe.kind == "image" then
    recipe.generator = settings.generator or "arange"
  end
  return recipe
end

---If a recipe fills the whole argument with one number, returns that number.
---@param recipe cldrive.Recipe
---@return (number|string)?
function recipes.constant(recipe)
  local values = recipe.values
  if type(values) == "table" and #values == 1 and type(values[1]) ~= "table" then return values[1] end
  return nil
end

---Returns the arguments for `Array:generate`. The generator is nil if the numbers are listed or come from a file.
---@param recipe cldrive.Recipe
---@param seed integer
---@param position integer The argument's position. Each position has its own stream of random numbers.
---@return string? generator
---@return opencl.GenerateOptions options
function recipes.generation(recipe, seed, position)
  local constant = recipes.constant(recipe)
  if type(constant) == "number" then return "constant", { value = constant } end

  local low, high = generators.range(recipe.generator or "")
  if low then return "range", { seed = seed, stream = position, low = low, high = high } end
  return recipe.generator, { seed = seed, stream = position, limit = recipe.limit }
end

local function make_array(recipe, parameter, seed, position, allocate)
  local element_type = recipes.type(recipe, parameter)
  local generator, options = recipes.generation(recipe, seed, position)
  if generator then return allocate(element_type, recipe.count):generate(generator, options) end

  -- A constant that Lua has no exact number for, such as a large ulong, is kept as text.
  local constant = recipes.constant(recipe)
  if constant then
    return allocate(element_type, recipe.count):fill(recipes.filled_element(element_type, constant)[1])
  end

  if recipe.verbatim and recipe.file then return files.load_captured(recipe.file, recipe.digest, element_type) end
  if recipe.format and recipe.file then
    return (image_format.load(recipe.file, recipe.format, recipes.rank(parameter)))
  end
  if recipe.file then
    return (files.load(recipe.file, element_type, parameter, recipes.rank(parameter)))
  end

  local values = recipe.values
  if check.class_of(values) ~= "Array" then return core.parse_array(element_type, values) end
  if values.type == element_type then return values end
  return core.array(element_type, values)
end

---Makes a recipe's array. Local memory, a sampler, a null pointer and an alias have none.
---The result may be the user's own array, so the caller must not change it.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@param seed integer
---@param position integer The argument's position. Each position has its own stream of random numbers.
---@param allocate? fun(type: opencl.Type, count: integer): opencl.Array Makes the array for generated content.
---@return opencl.Array?
function recipes.array(recipe, parameter, seed, position, allocate)
  if recipe.kind == "local" or recipe.kind == "sampler" or recipe.kind == "null" then return nil end
  if recipe.same_as then return nil end

  return recipes.with_argument_name(recipe.name, function()
    local array = make_array(recipe, parameter, seed, position, allocate or core.array)
    if #array ~= recipe.count then check.fail("value", "it has %d elements, not %d", #array, recipe.count) end
    return array
  end)
end

---Describes an argument as a worker's request needs it.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@param array opencl.Array? The result of `recipes.array`.
---@return opencl.WorkerArgument
function recipes.argument(recipe, parameter, array)
  ---@type table<string, any>
  local argument = { array = array }
  if recipe.kind == "local" then
    argument.bytes = core.measure_array(recipes.type(recipe, parameter), recipe.count)
  elseif recipe.kind == "sampler" then
    local sampler = recipe.sampler --[[@as table]]
    argument.normalized_coords = sampler.normalized
    argument.addressing_mode = sampler.addressing
    argument.filter_mode = sampler.filter
  elseif recipe.kind == "image" then
    local axes, rank = { "width", "height", "depth" }, recipes.rank(parameter)
    if parameter.image_type:find("array$") then axes[rank] = "array_size" end
    for axis = 1, rank do argument[axes[axis]] = recipe.shape[axis] end
    local format = recipe.format or { order = "rgba", type = CHANNEL_TYPES[recipe.type] }
    argument.channel_order, argument.channel_type = format.order, format.type
  end
  return argument
end

return recipes
