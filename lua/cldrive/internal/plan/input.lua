-- Makes a recipe from the user's own input: the VALUE of `--arg NAME=VALUE`, or the Lua value that a script gives.
--
-- The `read_` functions each fill in a blank recipe. The "extent" of an input is the count of a buffer or the shape
-- of an image, and `has_extent` is true if that is already known, so that the content must match it.
local core = require "opencl.core"
local check = require "opencl.check"
local files = require "cldrive.internal.plan.files"
local generators = require "cldrive.internal.options.generators"
local image_format = require "cldrive.internal.plan.image_format"
local kinds = require "cldrive.internal.options.kinds"
local recipes = require "cldrive.internal.plan.recipe"
local spelling = require "cldrive.internal.options.spelling"

local input = {}

local FLOAT_TYPES = { half = true, float = true, double = true }
local NULL_SPELLINGS = { null = true, NULL = true, nullptr = true }
local MULTIPLICATION_SIGN = "\u{d7}"

-- For messages: how an image's shape is written, by rank, and how each kind of input is written.
local SHAPE_SYNTAX = { "W", "WxH", "WxHxD" }
local GENERATOR_LIST = "arange, zeros, ones, rand, normal, edge, full or LOW..HIGH"
local INPUT_SYNTAX = {
  value = "a number, a list such as 1,2,3, or @FILE",
  buffer = "a list such as 1,2,3, GENERATOR:COUNT with " .. GENERATOR_LIST .. ", @FILE, same:OTHER, or null",
  image = "GENERATOR:WxH with " .. GENERATOR_LIST .. ", or @FILE, after any format such as r/unorm_int8:",
}

-- The field of a sampler that each keyword sets, and the value that it gets.
local SAMPLER_KEYWORDS = {
  normalized = { field = "normalized", value = true },
  unnormalized = { field = "normalized", value = false },
  nearest = { field = "filter", value = "nearest" },
  linear = { field = "filter", value = "linear" },
  none = { field = "addressing", value = "none" },
  clamp = { field = "addressing", value = "clamp" },
  clamp_to_edge = { field = "addressing", value = "clamp_to_edge" },
  ["repeat"] = { field = "addressing", value = "repeat" },
  mirrored_repeat = { field = "addressing", value = "mirrored_repeat" },
}

---Splits a text at a separator, and removes the spaces around each part. Empty parts are kept.
local function split(text, separator)
  local parts = {}
  for part in (text .. separator):gmatch("([^" .. separator .. "]*)" .. separator) do
    parts[#parts + 1] = part:find("%S") and part:match("^%s*(.*%S)") or ""
  end
  return parts
end

local function refuse_syntax(text, kind)
  check.fail("value", "'%s' is not understood; give %s", text, INPUT_SYNTAX[kind])
end

local function parse_count(text, what)
  local count = math.tointeger(core.parse_number(text) or 0)
  if count and count > 0 then return count end
  check.fail("value", "%s must be a whole number from 1 on, not '%s'", what, text)
end

local function set_shape(recipe, parameter, sides)
  local shape, rank = {}, recipes.rank(parameter)
  for axis, side in ipairs(sides) do shape[axis] = parse_count(tostring(side), "an image's side") end
  if #shape ~= rank then
    check.fail("value", "%s_t takes its size as %s, not %s", parameter.image_type, SHAPE_SYNTAX[rank],
      table.concat(shape, "x"))
  end
  recipes.reshape(recipe, shape)
end

---Whether a text is an image's shape, such as 64x32, and not a list of numbers such as "1 0x20".
local function is_shape(text)
  local without_hex_prefixes = text:gsub("%f[%w]0[xX]", "")
  if not without_hex_prefixes:find("[xX]") and not without_hex_prefixes:find(MULTIPLICATION_SIGN) then return false end
  return spelling.sizes(text) ~= nil
end

local function set_extent(recipe, parameter, text)
  if recipe.kind == "image" then
    set_shape(recipe, parameter, spelling.sizes(text) or { text })
  else
    recipe.count = parse_count(text, "the count")
  end
end

---Gives an image equal sides, for pixels that came without a shape. Raises unless they fill a square or a cube.
local function infer_shape(recipe, parameter, count)
  local shape, rank = {}, recipes.rank(parameter)
  for axis = 1, rank do shape[axis] = math.floor(count ^ (1 / rank) + 0.5) end
  recipes.reshape(recipe, shape)

  if recipe.count ~= count then
    check.fail("value", "%d pixels need a shape; give it as %s", count, SHAPE_SYNTAX[rank])
  end
end

---Sets the count to the number of elements that the content has, or checks that number against a known extent.
local function set_count(recipe, parameter, count, has_extent)
  if count == 0 then check.fail("value", "it needs at least one element") end

  if has_extent then
    if count ~= recipe.count then
      check.fail("value", "%d elements of %s were given for %d", count, recipe.type, recipe.count)
    end
  elseif recipe.kind == "image" then
    infer_shape(recipe, parameter, count)
  else
    recipe.count = count
  end
end

local function read_sampler(recipe, text)
  local sampler = recipe.sampler
  for _, keyword in ipairs(split(check.type(text, "string", "a sampler"), ",")) do
    local setting = SAMPLER_KEYWORDS[keyword]
    if not setting then
      check.fail("value", "a sampler takes a list of these words, not '%s': %s", keyword,
        table.concat(check.keys(SAMPLER_KEYWORDS), ", "))
    end
    sampler[setting.field] = setting.value
  end

  if sampler.addressing:find("repeat") and not sampler.normalized then
    check.fail("value", "%s needs normalized coordinates; use normalized,%s", sampler.addressing, text)
  end
end

---Splits a list into the texts of its numbers. Besides `1,2`, it accepts what a user may paste: `[1 2]` from the
---command's own output, and `(float2)(1, 2)` from a kernel.
local function split_list(text)
  local list = text:match("^%(%l+%d+%)%s*%((.*)%)$") or text:match("^[%[({](.*)[%])}]$") or text
  if not list:find(",") then list = list:gsub("%s+", ","):gsub("^,", "") end

  local items = split(list, ",")
  local has_trailing_comma = #items > 1 and items[#items] == ""
  if has_trailing_comma then table.remove(items) end
  return items
end

---Warns of a list such as 1,000, which was probably meant as one number. 1,200 may well be a list, so the warning
---needs an item with a leading zero.
---@return string? note
local function thousands_note(text, item_count)
  if not text:find(",0%d%d") then return nil end

  local number = spelling.as_thousands(text)
  if not number then return nil end
  return ("%s is a list of %d numbers; for %s, leave out the separator"):format(text, item_count, number)
end

---@return string? note
local function read_numbers(recipe, parameter, text, has_extent)
  local type, items = recipes.type(recipe, parameter), split_list(text)
  if not core.parse_number(items[1]) and not items[1]:find("^[-+.%d]") then refuse_syntax(text, recipe.kind) end

  -- The arrays are made only to check the numbers and to count the elements. The recipe keeps the plain list.
  if #items > 1 then
    local array <close> = core.parse_array(type, items)
    set_count(recipe, parameter, #array, has_extent or recipe.kind == "value")
  else
    -- A single number fills all the elements. A buffer without a count gets just one.
    recipes.filled_element(type, items[1]):release()
    if not has_extent and recipe.kind ~= "image" then recipe.count = 1 end
  end

  recipe.values = {}
  for position, item in ipairs(items) do recipe.values[position] = kinds.number.check(item, "a list") end
  return thousands_note(text, #items)
end

local function load_file(recipe, parameter, path)
  if recipe.format then return image_format.load(path, recipe.format, recipes.rank(parameter)) end
  return files.load(path, recipes.type(recipe, parameter), parameter, recipes.rank(parameter))
end

---@return string? note
local function read_file(recipe, parameter, path, has_extent, settings)
  if path == "" then check.fail("value", "a file's name must follow the @") end
  files.check_size(path, settings.largest_buffer, parameter.name)

  local array <close>, shape, note = load_file(recipe, parameter, path)
  if shape and not has_extent then recipes.reshape(recipe, shape) end

  local ok, err = pcall(set_count, recipe, parameter, #array, has_extent or shape ~= nil or recipe.kind == "value")
  if not ok then
    -- The note says that the file may have been misread, which would explain the wrong count.
    if note and core.is_error(err) then check.fail("value", "%s (%s)", (err --[[@as opencl.Error]]).message, note) end
    error(err, 0)
  end

  recipe.file = path
  recipe.digest = array:digest()
  return note
end

---Splits [PIXEL:]CONTENT[:EXTENT[:LIMIT]] or [PIXEL:][EXTENT:]@PATH into its parts.
---PIXEL is a type or a format. CONTENT is a generator or a list. An image may leave it out, and then gets the
---default generator.
---@return { pixel?: string, content?: string, extent?: string, limit?: string, path?: string }
local function split_text(text, kind, default_generator)
  local before_path, path = text:match("^([^@]*)@(.*)$")
  local fields = split(path and before_path:gsub(":$", "") or text, ":")
  local parts = { path = path }
  if kind == "image" and (core.find_type(fields[1]) or image_format.parse(fields[1])) then
    parts.pixel = table.remove(fields, 1)
  end

  if path then
    if fields[1] ~= "" then parts.extent = fields[1] end
  elseif kind == "image" and (#fields == 0 or (#fields == 1 and is_shape(fields[1]))) then
    parts.content = default_generator or "arange"
    parts.extent = fields[1]
  else
    parts.content = table.remove(fields, 1)
    parts.extent = fields[1]
  end

  parts.limit = fields[2]
  local takes_limit = parts.content == "arange" or parts.content == "rand"
  if fields[3] or (parts.limit and not takes_limit) then refuse_syntax(text, kind) end
  return parts
end

local function read_generator(recipe, parameter, parts, settings)
  recipe.generator = parts.content
  if parts.limit then
    recipe.limit = parse_count(parts.limit, "the limit")
  elseif recipe.kind == "value" and recipe.generator == "rand" then
    -- Without a limit, random integers stay below the number of elements. For a single value they would always be 0.
    local scalar = parameter.type.scalar
    if scalar and not FLOAT_TYPES[scalar] then recipe.limit = settings.size end
  end
end

---@param recipe cldrive.Recipe
---@param pixel string A format, or the type of a default one's pixels.
local function set_pixel(recipe, pixel)
  local format = image_format.parse(pixel)
  if format then
    recipes.set_format(recipe, format)
  else
    recipe.type, recipe.format = pixel, nil
  end
end

---Reads what follows "same:", which is OTHER or OTHER:FIRST_BYTE:COUNT. The planner checks it against that argument.
local function read_alias(recipe, parameter, text)
  if recipe.kind ~= "buffer" and recipe.kind ~= "image" then
    check.fail("value", "only a buffer or an image can be the same as another, and this is '%s'", parameter.declaration)
  end

  local fields = split(text, ":")
  recipe.same_as = fields[1]
  if #fields == 1 then return end

  recipe.origin = math.tointeger(core.parse_number(fields[2]) or -1)
  if #fields ~= 3 or recipe.kind == "image" or not recipe.origin or recipe.origin < 0 then
    check.fail("value", "give same:OTHER or, for a part of a buffer, same:OTHER:FIRST_BYTE:COUNT, not 'same:%s'", text)
  end
  recipe.count = parse_count(fields[3], "the count")
end

---@return string? note
local function read_text(recipe, parameter, text, settings)
  local parts = split_text(text, recipe.kind, settings.generator)
  local has_extent = parts.extent ~= nil
  if parts.pixel then set_pixel(recipe, parts.pixel) end
  if has_extent then set_extent(recipe, parameter, parts.extent) end

  if recipe.kind == "value" and recipe.count ~= 1 then
    check.fail("value", "it is passed by value, so it has one element, not %d", recipe.count)
  end
  -- This raises for a pixel type that images cannot have, and for a count too large for any array.
  core.measure_array(recipes.type(recipe, parameter), has_extent and recipe.count or 1)

  if parts.path then return read_file(recipe, parameter, parts.path, has_extent, settings) end
  if not generators.exists(parts.content) then return read_numbers(recipe, parameter, parts.content, has_extent) end
  read_generator(recipe, parameter, parts, settings)
  return nil
end

---Returns a script's array as elements of the parameter's type.
local function convert_array(array, element_type, parameter)
  if array.type == element_type then return array end

  local is_untyped_pointer = parameter.kind == "pointer" and not parameter.type
  if is_untyped_pointer or element_type.is_opaque then return array:as(element_type) end

  if not array.type:serves(element_type) then
    check.fail("type", "'%s' cannot take an array of %s", parameter.declaration, array.type.name)
  end
  return core.array(element_type, array)
end

---Reads an input that a script gave as a number, a table, an Array or a Value.
---@param recipe cldrive.Recipe
local function read_lua_value(recipe, parameter, data)
  local has_extent = recipe.kind == "value"
  if recipe.kind == "image" and type(data) == "table" and data.pixels then
    set_shape(recipe, parameter, check.type(data.shape, "table", "an image's shape"))
    if data.format then set_pixel(recipe, check.type(data.format, "string", "an image's format")) end
    data = data.pixels
    has_extent = true
  end

  local class = check.class_of(data)
  if recipe.kind == "image" and class == "Array" and not recipe.format then
    recipe.type = (data.type.scalar or "struct") .. "4"
  end
  local element_type = recipes.type(recipe, parameter)

  if class == "Array" then
    recipe.values = convert_array(data, element_type, parameter)
  elseif type(data) == "table" and (recipe.kind ~= "value" or #data == 1) then
    recipe.values = core.array(element_type, data)
  elseif recipe.kind ~= "value" then
    check.fail("type", "'%s' takes a list or an Array, not a %s", parameter.declaration, class)
  elseif class == "number" then
    -- The element is made only to check that the type can hold the number.
    recipes.filled_element(element_type, data)
    recipe.values = { data }
  else
    recipe.values = core.array(element_type, 1):fill(data)
  end
  set_count(recipe, parameter, #recipe.values, has_extent)
end

local function is_null(given)
  if type(given) == "string" then return NULL_SPELLINGS[given:match("^%s*(%a+)%s*$")] ~= nil end
  return given == core.null
end

local function read_null(recipe, parameter)
  if recipe.kind ~= "buffer" then
    check.fail("value", "only a global or constant pointer can be null, and this is '%s'", parameter.declaration)
  end
  recipe.kind = "null"
  recipe.count = 0
end

local function read_local_size(recipe, parameter, given)
  local text = tostring(check.type(given, "string|integer", "the size of local memory"))
  recipe.count = parse_count(text:match("^zeros:(.*)") or text, "local memory has no content, so its count")
  -- This raises for a count too large for any array.
  core.measure_array(recipes.type(recipe, parameter), recipe.count)
end

---@return string? note
local function read(recipe, parameter, given, settings)
  if is_null(given) then
    read_null(recipe, parameter)
  elseif type(given) == "string" and given:find("^same:") then
    read_alias(recipe, parameter, given:match("^same:(.*)"))
  elseif recipe.kind == "sampler" then
    read_sampler(recipe, given)
  elseif recipe.kind == "local" then
    read_local_size(recipe, parameter, given)
  elseif type(given) == "string" then
    return read_text(recipe, parameter, given, settings)
  else
    read_lua_value(recipe, parameter, given)
  end
  return nil
end

---Returns the recipe for the user's own input: the VALUE of `--arg`, or from Lua also a number, a table, an
---Array or a Value. An image with its shape is `{ pixels = array, shape = { width, height } }`, which may
---also have a `format` such as "r/unorm_int8".
---@param parameter cldrive.KernelArg
---@param given any
---@param settings cldrive.RecipeSettings
---@param format? cldrive.ImageFormat For an image, unless the input names another.
---@return cldrive.Recipe
---@return string[] notes What the user should know about how the input was read.
function input.parse(parameter, given, settings, format)
  local recipe = recipes.blank(parameter, settings.size)
  if format and recipe.kind == "image" then recipes.set_format(recipe, format) end
  recipe.fixed = true

  local note = recipes.with_argument_name(recipe.name, function() return read(recipe, parameter, given, settings) end)
  if not note then return recipe, {} end
  return recipe, { ("argument %s: %s"):format(recipe.name, note) }
end

return input
