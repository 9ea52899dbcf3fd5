-- The knobs for what fills buffers and images, and for the shapes of images.
--
-- No choice here depends on how many elements there are, so a buffer can be cut to what a run has used.
local core = require "opencl.core"
local recipes = require "cldrive.internal.plan.recipe"

---A generator with its limit, or one number for all elements.
---@class cldrive.fit.Content: cldrive.fit.Choice
---@field generator? string
---@field limit? integer
---@field all? number
---@field low? number Its numbers are spread between this and `high`, where that is known.
---@field high? number

---@class cldrive.fit.ContentKnob: cldrive.fit.Knob
---@field position integer
---@field is_float boolean Whether it holds no integers.
---@field allows fun(content: cldrive.fit.Content): boolean

local contents = {}

local LARGEST_IMAGES = {
  image1d = { 8192 }, image1d_buffer = { 65536 }, image1d_array = { 8192, 256 }, image2d = { 8192, 8192 },
  image2d_array = { 8192, 8192, 256 }, image3d = { 2048, 2048, 2048 },
}
-- An image's side on an axis that the launch does not have.
local SHORT_SIDE = 8
-- Random integers below this meet each of their values in a small launch.
local FEW_VALUES = 16
local USUAL_LIMIT = 64
local MOST_CASES = 6
local MOST_FACTOR = 1e9

---@return cldrive.fit.Content
local function generated(generator, limit)
  local content = { name = generator .. ":" .. (limit or ""), generator = generator, limit = limit }
  if generator == "rand" then content.low, content.high = 0, limit or 1 end
  return content
end

local function filled(number) return { name = "all " .. number, all = number } end

local function range(low, high)
  local function text(number)
    local rounded = math.tointeger(number) or tonumber(("%.3g"):format(number))
    return core.format_number(rounded --[[@as number]])
  end
  local content = generated(text(low) .. ".." .. text(high))
  content.low, content.high = low, high
  return content
end

contents.DISTINCT = generated("arange")
-- Random numbers from so wide a range are seldom near each other, so each can start a run of elements.
contents.SCATTERED = { generated("rand", 1 << 16), generated("rand", 1 << 18) }
contents.SMALL_COUNTS = { generated("rand", 2), generated("ones") }
contents.SPECIAL = generated("edge")
contents.LEAST_INDEXES = { generated("rand", 2), generated("zeros") }

local FLOATS = { generated("rand"), range(-1, 2), generated("rand", 2), range(-100, 100), generated("zeros"),
  range(0, 0.01), generated("ones"), range(0, 1000), contents.DISTINCT, generated("rand", 8), range(-1, 0) }
local INTEGERS = { generated("rand", USUAL_LIMIT), generated("rand", 4), generated("rand", 2), contents.DISTINCT,
  generated("zeros"), generated("ones"), generated("rand", 8), range(-1, 6), generated("arange", 16), filled(2),
  generated("rand", 256), filled(8), filled(-1), generated("full") }

---@param type { scalar?: string }
---@return boolean
function contents.is_float(type) return type.scalar == "half" or type.scalar == "float" or type.scalar == "double" end

local function has_integers(type)
  for _, field in ipairs(type.fields or {}) do
    if has_integers(field.type) then return true end
  end
  if type.kind == "array" then return has_integers(type.element) end
  return type.scalar ~= nil and not contents.is_float(type)
end

---Contents that lie on both sides of a number, or that are equal to it now and then.
---@param knob cldrive.fit.ContentKnob
---@param number number
---@param is_equality boolean
---@return cldrive.fit.Content[]
function contents.around(knob, number, is_equality)
  local whole, reach = math.tointeger(number), 2 * math.abs(number)
  if is_equality and not whole then return { filled(number) } end
  if is_equality and whole >= 0 and whole < FEW_VALUES then return { generated("rand", whole + 2), filled(whole) } end
  if is_equality then return { range(whole - 1, whole + 1), filled(whole) } end

  if number == 0 then return { knob.is_float and range(-1, 1) or range(-2, 5), generated("rand", 2) } end
  if number < 0 then return { range(-reach, reach) } end
  return { range(0, reach), range(-reach, reach), range(0, 8 * reach) }
end

---Contents that are some times the present ones, for a kernel that scales what it reads before it compares it.
---@param present cldrive.fit.Content
---@param factor number
---@return cldrive.fit.Content[]
function contents.scaled(present, factor)
  if not present.low or not (factor > 1 / MOST_FACTOR and factor < MOST_FACTOR) then return {} end
  return { range(present.low * factor, present.high * factor), range(-present.high * factor, present.high * factor) }
end

---@return cldrive.fit.Content[]
local function choices_for(parameter, path, is_float, roles)
  if is_float then return FLOATS end

  -- Distinct indexes keep the work-items from writing to the same place.
  local first = INTEGERS[1]
  if parameter.type and parameter.type.fields then
    first = generated("rand", 8)
  elseif roles.indexes[path] or not roles.is_known then
    first = contents.DISTINCT
  end

  local choices = { first }
  table.move(INTEGERS, 1, #INTEGERS, 2, choices)
  for number, case in ipairs(roles.cases[path] or {}) do
    if number <= MOST_CASES then table.insert(choices, filled(case)) end
  end
  return choices
end

---The choices that the user's generator leaves.
local function limited_choices(generator, is_float, size)
  if generator ~= "rand" and generator ~= "arange" then return { generated(generator) } end

  local first = generated(generator)
  if generator == "rand" and not is_float then first = generated(generator, size) end
  return { first, generated(generator, FEW_VALUES), generated(generator, 4), generated(generator, 2) }
end

---@param position integer
---@param parameter cldrive.KernelArg
---@param recipe cldrive.Recipe
---@param roles cldrive.fit.Roles
---@param settings cldrive.RunOptions
---@return cldrive.fit.ContentKnob
function contents.knob(position, parameter, recipe, roles, settings)
  local path, type = tostring(position), recipes.type(recipe, parameter)
  local is_float = not has_integers(type)
  local choices
  if settings.generator then
    choices = limited_choices(settings.generator, is_float, settings.size)
  else
    choices = choices_for(parameter, path, is_float, roles)
  end

  local function set(plan, content)
    local made = plan.args[position]
    made.generator, made.limit, made.values = content.generator, content.limit, content.all and { content.all }
  end
  local function allows(content)
    if settings.generator then return content.generator == settings.generator end
    -- A number wraps around in a scalar, but no flag could say what it becomes in each field of a struct.
    return not content.all or type.scalar ~= nil or recipes.can_hold(type, content.all)
  end
  return { kind = "content", path = path, position = position, choices = choices, set = set, allows = allows,
    is_float = is_float }
end

---The largest shape that every device with images takes.
---@param parameter cldrive.KernelArg
---@return integer[]
function contents.largest_image(parameter) return LARGEST_IMAGES[parameter.image_type] end

---One more than the highest global id on an axis that can have work. A 2-D image limits that.
---@param plan cldrive.Plan
---@param axis integer
---@return integer
function contents.longest_launch(plan, axis)
  local count = plan.gsize[axis] + (plan.offset and plan.offset[axis] or 0)
  for _, recipe in ipairs(plan.args) do
    if recipe.kind == "image" and not recipe.fixed and #recipe.shape == 2 then
      return math.min(count, LARGEST_IMAGES.image2d[1])
    end
  end
  return count
end

local IMAGE_SHAPES = {
  { name = "the launch's", times = 1, plus = 0 }, { name = "one less", times = 1, plus = -1 },
  { name = "twice", times = 2, plus = 0 }, { name = "half", times = 0.5, plus = 0 },
}

---@param position integer
---@param parameter cldrive.KernelArg
---@return cldrive.fit.Knob
function contents.shape_knob(position, parameter)
  local function set(plan, choice)
    local shape = {}
    for axis, most in ipairs(contents.largest_image(parameter)) do
      local side = plan.gsize[axis] > 1 and plan.gsize[axis] or SHORT_SIDE
      shape[axis] = math.max(1, math.min(math.floor(side * choice.times) + choice.plus, most))
    end
    recipes.reshape(plan.args[position], shape)
  end
  return { kind = "shape", path = position .. ".shape", choices = IMAGE_SHAPES, set = set }
end

return contents
