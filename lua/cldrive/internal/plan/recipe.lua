-- How to make one argument of a launch plan: by default, from the user's input, and then the array.
local core = require "opencl.core"
local check = require "opencl.check"

---@class cldrive.RecipeSettings
---@field size integer
---@field generator? string
---@field scalar_val? number|string
---@field largest_buffer? integer In bytes, where the device is known.

local recipes = {}

local RANKS = { image1d = 1, image1d_buffer = 1, image1d_array = 2, image2d = 2, image2d_array = 3, image3d = 3 }
-- By rank, the longest side of a default image: every device with images takes these.
local LONGEST_SIDES = { 8192, 2048, 128 }
local LARGEST_VALUE = 1 << 20
local PIXELS = { float4 = "float", int4 = "signed_int32", uint4 = "unsigned_int32" }

---@param parameter cldrive.KernelArg
---@return string
local function kind_of(parameter)
  local kind = parameter.kind --[[@as string]]
  if kind == "pointer" then kind = parameter.address_space == "local" and "local" or "buffer" end
  -- Depth and multisample images cannot have the RGBA pixels that all others get.
  local special = kind == "image" and (parameter.type_name:find("_depth_t$") or parameter.type_name:find("_msaa_t$"))
  if kind == "pipe" or kind == "other" or special or (kind == "value" and not parameter.type) then
    check.fail("unsupported", "no input can be made for '%s'", parameter.declaration)
  elseif parameter.type and parameter.type.size == 0 then
    check.fail("unsupported", "no input can be made for '%s', as its type has no bytes", parameter.declaration)
  elseif kind == "value" and parameter.type.size > LARGEST_VALUE then
    check.fail("unsupported", "'%s' has %d bytes, but the limit for passing by value is 1 MiB; pass a pointer",
      parameter.declaration, parameter.type.size)
  end
  return kind
end

---Whether a recipe gives plain bytes to a parameter that has a type. Records of format 1 may do that
---for an opaque one.
local function gives_bytes(recipe, parameter)
  return recipe.type == "uchar" and parameter.type ~= nil and parameter.type.is_opaque
end

---The type of a recipe's elements.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@return opencl.Type
function recipes.type(recipe, parameter)
  if recipe.kind == "image" then
    if not PIXELS[recipe.type] then
      check.fail("type", "an image's pixels are float4, int4 or uint4, not %s", tostring(recipe.type))
    end
    return core.type(recipe.type)
  end
  if not parameter.type or gives_bytes(recipe, parameter) then return core.type("uchar") end
  return parameter.type
end

---Whether a recipe, as from a record, can be used for a parameter.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@return boolean
function recipes.suits(recipe, parameter)
  local blank = recipes.blank(parameter, 1)
  if recipe.kind == "null" then return blank.kind == "buffer" end
  if recipe.kind ~= blank.kind then return false end
  return recipe.kind == "image" or recipe.type == blank.type or gives_bytes(recipe, parameter)
end

---@class cldrive.Run
---@field offset integer In bytes, from the start of an element.
---@field scalar string
---@field count integer
---@field null boolean Generators leave these numbers zero: they are pointers, or share a union with one.

local function add_runs(runs, type, offset, null)
  if type.size == 0 then return runs end
  local item, fields = type.element or type, type.fields
  if item.kind == "scalar" then
    runs[#runs + 1] = { offset = offset, scalar = item.scalar, count = type.count, null = null or item.has_pointers }
  elseif type.kind == "union" then
    local member = fields[type.main_member]
    add_runs(runs, member.type, offset + member.offset, null or type.has_pointers)
  elseif fields then
    for _, field in ipairs(fields) do add_runs(runs, field.type, offset + field.offset, null) end
  else
    for index = 0, type.count - 1 do add_runs(runs, item, offset + index * item.size, null) end
  end
  return runs
end

---Where an element's numbers lie, in the order in which generators and flat lists fill them.
---@param type opencl.Type
---@return cldrive.Run[]
function recipes.runs(type) return add_runs({}, type, 0, false) end

---How many numbers an image's shape has.
---@param parameter cldrive.KernelArg
---@return integer
function recipes.rank(parameter) return RANKS[parameter.image_type] end

---Gives an image its shape, and so its count.
---@param recipe cldrive.Recipe
---@param shape integer[]
function recipes.reshape(recipe, shape)
  recipe.shape, recipe.count = shape, 1
  for _, side in ipairs(shape) do
    if side < 1 or side > math.maxinteger // recipe.count then
      check.fail("value", "no image can be %s", table.concat(shape, "x"))
    end
    recipe.count = recipe.count * side
  end
end

---A recipe with no content yet.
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
    recipes.reshape(recipe, shape)
  else
    recipe.type, recipe.count = recipes.type(recipe, parameter).name, recipe.kind == "value" and 1 or size
  end
  return recipe
end

---One element with this number in every lane and field but pointers. Raises unless it fits them all.
---@param type opencl.Type
---@param number number|string
---@return opencl.Array
function recipes.element(type, number)
  local numbers = {}
  for _, run in ipairs(recipes.runs(type)) do
    for _ = 1, run.count do numbers[#numbers + 1] = run.null and 0 or number end
  end

  local ok, element = pcall(core.parse_array, type, numbers)
  if ok then return element end
  -- The user gave one number, and no list of elements.
  local err = element --[[@as opencl.Error]]
  if core.is_error(err) then err.message = err.message:gsub("^element 1: ", "") end
  error(err, 0)
end

---Whether a number fits every lane and field.
---@param type opencl.Type
---@param number number|string
---@return boolean
function recipes.fits(type, number)
  local ok, err = pcall(recipes.element, type, number)
  if not ok and (not core.is_error(err) or (err --[[@as opencl.Error]]).kind == "memory") then error(err, 0) end
  return ok
end

---Runs an action, and names the argument in any error of ours that it raises.
---@generic T
---@param name string
---@param action fun(): T
---@return T
function recipes.about(name, action)
  local ok, result = pcall(action)
  if ok then return result end
  if core.is_error(result) then result.message = ("argument %s: %s"):format(name, result.message) end
  error(result, 0)
end

---The size, wrapped to each lane and field, as numbers that `--arg` would take.
local function wrapped(type, size)
  local element = core.array(type, 1):generate("constant", { value = size })
  if type.scalar then return { element:as(type.scalar)[1] } end
  return recipes.fits(type, size) and { size } or element
end

---What a parameter gets unless the user says otherwise. Raises `unsupported` where nothing will do.
---@param parameter cldrive.KernelArg
---@param settings cldrive.RecipeSettings
---@return cldrive.Recipe
function recipes.default(parameter, settings)
  local recipe, number = recipes.blank(parameter, settings.size), settings.scalar_val
  if recipe.kind == "value" and number then
    recipes.about(recipe.name, function() return recipes.element(parameter.type, number) end)
    recipe.values, recipe.fixed = { number }, true
  elseif recipe.kind == "value" then
    recipe.values = wrapped(parameter.type, settings.size)
  elseif recipe.kind == "buffer" or recipe.kind == "image" then
    recipe.generator = settings.generator or "arange"
  end
  return recipe
end

---The number that fills all of a recipe, if there is one.
---@param recipe cldrive.Recipe
---@return (number|string)?
function recipes.constant(recipe)
  local values = recipe.values
  return type(values) == "table" and #values == 1 and type(values[1]) ~= "table" and values[1] or nil
end

---The arguments for `Array:generate`; nil where the numbers are listed or come from a file.
---@param recipe cldrive.Recipe
---@param seed integer
---@param position integer
---@return string? generator
---@return opencl.GenerateOptions options
function recipes.generation(recipe, seed, position)
  local constant = recipes.constant(recipe)
  if type(constant) == "number" then return "constant", { value = constant } end
  return recipe.generator, { seed = seed, stream = position, limit = recipe.limit }
end

local function make_array(recipe, parameter, seed, position, create)
  local element, values = recipes.type(recipe, parameter), recipe.values
  local generator, options = recipes.generation(recipe, seed, position)
  if generator then return create(element, recipe.count):generate(generator, options) end
  if recipes.constant(recipe) then
    return create(element, recipe.count):fill(recipes.element(element, values[1])[1])
  end
  if recipe.file then
    return (require("cldrive.internal.plan.files").load(recipe.file, element, parameter, recipes.rank(parameter)))
  end
  if check.class_of(values) == "Array" then return values.type == element and values or core.array(element, values) end
  return core.parse_array(element, values)
end

---Makes a recipe's array; local memory, a sampler and a null pointer have none. It may be the user's
---own, so it must be left as it is.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@param seed integer
---@param position integer The argument's, which chooses its random numbers.
---@param create? fun(type: opencl.Type, count: integer): opencl.Array Makes the memory to generate into.
---@return opencl.Array?
function recipes.array(recipe, parameter, seed, position, create)
  if recipe.kind == "local" or recipe.kind == "sampler" or recipe.kind == "null" then return nil end
  return recipes.about(recipe.name, function()
    local array = make_array(recipe, parameter, seed, position, create or core.array)
    if #array ~= recipe.count then check.fail("value", "it has %d elements, not %d", #array, recipe.count) end
    return array
  end)
end

---All that the device needs to know of an argument.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@param array opencl.Array? What `recipes.array` gave.
---@return opencl.WorkerArgument
function recipes.argument(recipe, parameter, array)
  ---@type table<string, any>
  local argument = { array = array }
  if recipe.kind == "local" then
    argument.bytes = core.measure_array(recipes.type(recipe, parameter), recipe.count)
  elseif recipe.kind == "sampler" then
    local sampler = recipe.sampler --[[@as table]]
    argument.normalized_coords = sampler.normalized
    argument.addressing_mode, argument.filter_mode = sampler.addressing, sampler.filter
  elseif recipe.kind == "image" then
    local axes, rank = { "width", "height", "depth" }, recipes.rank(parameter)
    if parameter.image_type:find("array$") then axes[rank] = "array_size" end
    for axis = 1, rank do argument[axes[axis]] = recipe.shape[axis] end
    argument.channel_type = PIXELS[recipe.type]
  end
  return argument
end

return recipes
