-- The user's own inputs: the VALUE of `--arg`, and what a script gives in its place.
local core = require "opencl.core"
local check = require "opencl.check"
local files = require "cldrive.internal.plan.files"
local kinds = require "cldrive.internal.options.kinds"
local recipes = require "cldrive.internal.plan.recipe"
local spelling = require "cldrive.internal.options.spelling"

local input = {}

local GENERATORS = { arange = true, zeros = true, ones = true, rand = true }
local FLOATS = { half = true, float = true, double = true }
local NULL_WORDS = { null = true, NULL = true, nullptr = true }
local SHAPES = { "W", "WxH", "WxHxD" }
local FORMS = {
  value = "a number, a list such as 1,2,3, or @FILE",
  buffer = "a list such as 1,2,3, GENERATOR:COUNT with arange, zeros, ones or rand, @FILE, or null",
  image = "GENERATOR:WxH with arange, zeros, ones or rand, or @FILE",
}
-- What each word sets in a sampler.
local SAMPLER_WORDS = {
  normalized = { "normalized", true }, unnormalized = { "normalized", false },
  nearest = { "filter", "nearest" }, linear = { "filter", "linear" },
  none = { "addressing", "none" }, clamp = { "addressing", "clamp" }, ["repeat"] = { "addressing", "repeat" },
  clamp_to_edge = { "addressing", "clamp_to_edge" }, mirrored_repeat = { "addressing", "mirrored_repeat" },
}

local function split(text, separator)
  local parts = {}
  for part in (text .. separator):gmatch("([^" .. separator .. "]*)" .. separator) do
    parts[#parts + 1] = part:find("%S") and part:match("^%s*(.*%S)") or ""
  end
  return parts
end

local function read_count(text, what)
  local count = math.tointeger(core.parse_number(text) or 0)
  if count and count > 0 then return count end
  check.fail("value", "%s must be a whole number from 1 on, not '%s'", what, text)
end

local function set_shape(recipe, parameter, sides)
  local shape, rank = {}, recipes.rank(parameter)
  for axis, side in ipairs(sides) do shape[axis] = read_count(tostring(side), "an image's side") end
  if #shape ~= rank then
    check.fail("value", "%s_t takes its size as %s, not %s", parameter.image_type, SHAPES[rank],
      table.concat(shape, "x"))
  end
  recipes.reshape(recipe, shape)
end

---Whether a text is an image's size, such as 64x32, and not a list of numbers such as "1 0x20".
local function is_shape(text)
  local decimal = text:gsub("%f[%w]0[xX]", "")
  return (decimal:find("[xX]") or decimal:find("\u{d7}")) and spelling.sizes(text) ~= nil
end

local function set_extent(recipe, parameter, text)
  if recipe.kind == "image" then return set_shape(recipe, parameter, spelling.sizes(text) or { text }) end
  recipe.count = read_count(text, "the count")
end

---Takes the count from the content. An image that was given no shape must be a square or a cube.
local function set_count(recipe, parameter, count, sized)
  if count == 0 then check.fail("value", "it needs at least one element") end
  if not sized and recipe.kind == "image" then
    local rank = recipes.rank(parameter)
    local side = math.floor(count ^ (1 / rank) + 0.5)
    recipes.reshape(recipe, table.move({ side, side, side }, 1, rank, 1, {}))
    if recipe.count ~= count then
      check.fail("value", "%d pixels need a shape; give it as %s", count, SHAPES[rank])
    end
  elseif sized and count ~= recipe.count then
    check.fail("value", "%d elements of %s were given for %d", count, recipe.type, recipe.count)
  end
  recipe.count = count
end

local function read_sampler(recipe, text)
  local sampler = recipe.sampler
  for _, word in ipairs(split(check.type(text, "string", "a sampler"), ",")) do
    local setting = SAMPLER_WORDS[word]
    if not setting then
      check.fail("value", "a sampler takes a list of these words, not '%s': %s", word,
        table.concat(check.keys(SAMPLER_WORDS), ", "))
    end
    sampler[setting[1]] = setting[2]
  end
  if sampler.addressing:find("repeat") and not sampler.normalized then
    check.fail("value", "%s needs normalized coordinates; use normalized,%s", sampler.addressing, text)
  end
end

---The numbers of a list. It may be pasted from the command's own output, which has brackets and no
---commas, or from a kernel, which writes `(float2)(1, 2)`.
local function list_words(text)
  local list = text:match("^%(%l+%d+%)%s*%((.*)%)$") or text:match("^[%[({](.*)[%])}]$") or text
  if not list:find(",") then list = list:gsub("%s+", ","):gsub("^,", "") end

  local words = split(list, ",")
  if #words > 1 and words[#words] == "" then words[#words] = nil end
  return words
end

---@return string? note
local function read_numbers(recipe, parameter, text, sized)
  local type, words = recipes.type(recipe, parameter), list_words(text)
  if not core.parse_number(words[1]) and not words[1]:find("^[-+.%d]") then
    check.fail("value", "'%s' is not understood; give %s", text, FORMS[recipe.kind])
  end

  -- One number fills every element, so it sets the count only where nothing else does.
  local array <close> = #words == 1 and recipes.element(type, words[1]) or core.parse_array(type, words)
  if #words > 1 or not (sized or recipe.kind == "image") then
    set_count(recipe, parameter, #array, sized or recipe.kind == "value")
  end
  recipe.values = {}
  for position, word in ipairs(words) do recipe.values[position] = kinds.number.check(word, "a list") end

  -- Many a list has the form of one large number, but few have a leading zero.
  local joined = text:find(",0%d%d") and spelling.as_thousands(text)
  return joined and ("%s is a list of %d numbers; for %s, leave out the separator"):format(text, #words, joined)
end

---@return string? note
local function read_file(recipe, parameter, path, sized, settings)
  if path == "" then check.fail("value", "a file's name must follow the @") end
  files.check_size(path, settings.largest_buffer)
  recipe.file = path
  local element = recipes.type(recipe, parameter)
  local array <close>, shape, note = files.load(path, element, parameter, recipes.rank(parameter))
  if shape and not sized then recipes.reshape(recipe, shape) end

  local ok, err = pcall(set_count, recipe, parameter, #array, sized or shape or recipe.kind == "value")
  if not ok and note and core.is_error(err) then
    check.fail("value", "%s (%s)", (err --[[@as opencl.Error]]).message, note)
  end
  if not ok then error(err, 0) end
  recipe.digest = array:digest()
  return note
end

---The parts of [PIXEL:]CONTENT[:EXTENT[:LIMIT]], or of [PIXEL:][EXTENT:]@FILE.
---@return { pixel?: string, content?: string, extent?: string, limit?: string, path?: string }
local function split_text(text, kind, generator)
  local head, path = text:match("^([^@]*)@(.*)$")
  local words, parts = split(path and head:gsub(":$", "") or text, ":"), { path = path }
  if kind == "image" and core.find_type(words[1]) then parts.pixel = table.remove(words, 1) end

  if path then
    if words[1] ~= "" then parts.extent = words[1] end
  elseif kind == "image" and #words <= 1 and (not words[1] or is_shape(words[1])) then
    parts.content, parts.extent = generator or "arange", words[1]
  else
    parts.content = table.remove(words, 1)
    parts.extent = words[1]
  end

  parts.limit = words[2]
  if words[3] or (parts.limit and parts.content ~= "arange" and parts.content ~= "rand") then
    check.fail("value", "'%s' is not understood; give %s", text, FORMS[kind])
  end
  return parts
end

local function read_generator(recipe, parameter, parts, settings)
  recipe.generator = parts.content
  if parts.limit then
    recipe.limit = read_count(parts.limit, "the limit")
  elseif recipe.kind == "value" and recipe.generator == "rand" then
    -- Random integers stay below the count of elements, which for a value would leave only 0.
    local scalar = parameter.type.scalar
    if scalar and not FLOATS[scalar] then recipe.limit = settings.size end
  end
end

---@return string? note
local function read_text(recipe, parameter, text, settings)
  local parts = split_text(text, recipe.kind, settings.generator)
  recipe.type = parts.pixel or recipe.type
  if parts.extent then set_extent(recipe, parameter, parts.extent) end
  if recipe.kind == "value" and recipe.count ~= 1 then
    check.fail("value", "it is passed by value, so it has one element, not %d", recipe.count)
  end
  core.measure_array(recipes.type(recipe, parameter), parts.extent and recipe.count or 1)

  if parts.path then return read_file(recipe, parameter, parts.path, parts.extent, settings) end
  if not GENERATORS[parts.content] then return read_numbers(recipe, parameter, parts.content, parts.extent) end
  read_generator(recipe, parameter, parts, settings)
end

---A script's array as elements of the parameter's type.
local function as_elements(array, element, parameter)
  if array.type == element then return array end
  local takes_any_type = parameter.kind == "pointer" and not parameter.type or element.is_opaque
  if takes_any_type then return array:as(element) end
  if not array.type:serves(element) then
    check.fail("type", "'%s' cannot take an array of %s", parameter.declaration, array.type.name)
  end
  return core.array(element, array)
end

---@param recipe cldrive.Recipe
local function read_data(recipe, parameter, data)
  local sized = recipe.kind == "value"
  if recipe.kind == "image" and type(data) == "table" and data.pixels then
    set_shape(recipe, parameter, check.type(data.shape, "table", "an image's shape"))
    data, sized = data.pixels, true
  end
  local class = check.class_of(data)
  if recipe.kind == "image" and class == "Array" then recipe.type = (data.type.scalar or "struct") .. "4" end
  local element = recipes.type(recipe, parameter)
  if class == "Array" then
    recipe.values = as_elements(data, element, parameter)
  elseif type(data) == "table" and (recipe.kind ~= "value" or #data == 1) then
    recipe.values = core.array(element, data)
  elseif recipe.kind ~= "value" then
    check.fail("type", "'%s' takes a list or an Array, not a %s", parameter.declaration, class)
  elseif class == "number" then
    recipes.element(element, data)
    recipe.values = { data }
    return
  else
    recipe.values = core.array(element, 1):fill(data)
  end
  set_count(recipe, parameter, #recipe.values, sized)
end

local function read_null(recipe, parameter)
  if recipe.kind ~= "buffer" then
    check.fail("value", "only a global or constant pointer can be null, and this is '%s'", parameter.declaration)
  end
  recipe.kind, recipe.count = "null", 0
end

---Fills a blank recipe.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@param given any
---@param settings cldrive.RecipeSettings
---@return string? note What the user should know about how it was read.
local function read(recipe, parameter, given, settings)
  if given == core.null or type(given) == "string" and NULL_WORDS[given:match("^%s*(%a+)%s*$")] then
    read_null(recipe, parameter)
  elseif recipe.kind == "sampler" then
    read_sampler(recipe, given)
  elseif recipe.kind == "local" then
    local text = tostring(check.type(given, "string|integer", "the size of local memory"))
    recipe.count = read_count(text:match("^zeros:(.*)") or text, "local memory has no content, so its count")
    core.measure_array(recipes.type(recipe, parameter), recipe.count)
  elseif type(given) == "string" then
    return read_text(recipe, parameter, given, settings)
  else
    read_data(recipe, parameter, given)
  end
end

---The recipe for the user's own input.
---@param parameter cldrive.KernelArg
---@param given any
---@param settings cldrive.RecipeSettings
---@return cldrive.Recipe
---@return string[] notes What the user should know about how the input was read.
function input.parse(parameter, given, settings)
  local recipe = recipes.blank(parameter, settings.size)
  recipe.fixed = true
  local note = recipes.about(recipe.name, function() return read(recipe, parameter, given, settings) end)
  return recipe, { note and ("argument %s: %s"):format(recipe.name, note) }
end

return input
