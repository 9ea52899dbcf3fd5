-- The knobs for scalars, and for the lanes and fields of values: their first guesses, and what else to try.
local Roles = require "cldrive.internal.fit.roles"
local contents = require "cldrive.internal.fit.contents"
local shapes = require "cldrive.internal.fit.shapes"
local sizes = require "cldrive.internal.plan.sizes"

---The number `times * of(plan) + plus`. One that follows the launch's size stays right when that size changes.
---@class cldrive.fit.Number: cldrive.fit.Choice
---@field of? fun(plan: cldrive.Plan): number
---@field of_name? string
---@field times number
---@field plus number

---@class cldrive.fit.NumberKnob: cldrive.fit.Knob
---@field is_float boolean
---@field roles table<cldrive.fit.RoleKind, cldrive.fit.Role>
---@field cases cldrive.fit.Number[] The constants that it is tested for.
---@field value fun(plan: cldrive.Plan): number

local numbers = {}

-- A type with more numbers than this gets the same value in all of them.
numbers.MOST_KNOBS = 256

local USUAL_ITERATIONS = 8
-- A loop with a longer step goes through tiles. Two of them show what one would not, such as a missing barrier.
local TILE_ITERATIONS = 2
local MOST_RATIO = 64
local MOST_AXES = 3
local MOST_CASES = 64
local LARGEST_HALF = 65504

-- ---- Choices ----

---@return cldrive.fit.Number
local function choice(of, of_name, times, plus)
  return { name = ("%s*%s+%s"):format(of_name, times, plus), of = of, of_name = of_name, times = times, plus = plus }
end

---@param value number
---@return cldrive.fit.Number
function numbers.constant(value) return choice(nil, nil, 0, math.tointeger(value) or value) end

---@param number cldrive.fit.Number
---@param factor number
---@return cldrive.fit.Number
function numbers.scaled(number, factor)
  return choice(number.of, number.of_name, number.times * factor, number.plus * factor)
end

---@param number cldrive.fit.Number
---@param amount number
---@return cldrive.fit.Number
function numbers.shifted(number, amount)
  return choice(number.of, number.of_name, number.times, number.plus + amount)
end

local function size(name, of) return choice(of, name, 1, 0) end
local WIDTH = size("width", function(plan) return plan.gsize[1] end)
local HEIGHT = size("height", function(plan) return plan.gsize[2] end)
numbers.GROUP_WIDTH = size("group width", function(plan) return plan.lsize[1] end)
numbers.ITEMS = size("items", function(plan) return sizes.product(plan.gsize) end)

local function choices_of(list)
  for position, item in ipairs(list) do
    if math.type(item) then list[position] = numbers.constant(item) end
  end
  return list
end

local INTEGERS = choices_of { 1, 0, 2, WIDTH, 4, 3, 8, numbers.GROUP_WIDTH, numbers.scaled(WIDTH, 0.5), numbers.ITEMS,
  HEIGHT, 16, numbers.scaled(WIDTH, 2), 256, -1, 4096 }
-- Every few neighbouring bits of the first three take all their values.
numbers.PATTERNS = choices_of { 0x61c88647, 0x4e1bb1e4, 0x2545f491, 0x7fffffff }
local FLOATS = choices_of { 0.5, 1, 0, 2, -1, 0.125, numbers.scaled(WIDTH, 0.5), 8, 0.015625, 1000, WIDTH, -0.25 }

-- ---- The first guess ----

local function root(count, degree) return shapes.power_of_two_below(count ^ (1 / degree)) end

---The one axis in a set, or nil for none or several.
local function only_axis(axes)
  local axis = next(axes)
  if axis and not next(axes, axis) then return axis end
  return nil
end

local function with_ratio(count, role) return math.max(1, count * math.min(role.ratio, MOST_RATIO)) end

local function extent(plan, role, lane, roles)
  local axis = only_axis(role.axes)
  if not axis and lane and role.axes[lane] then axis = lane end

  local count = sizes.product(plan.gsize)
  if axis then count = math.min(contents.longest_launch(plan, axis), roles.longest[axis] or math.maxinteger) end
  if axis and role.counts_groups then count = plan.gsize[axis] // plan.lsize[axis] end
  if role.among > 1 then count = root(count, role.among) end
  return with_ratio(count, role)
end

local function loop_bound(role)
  local step = role.step or 1
  if step == 1 and role.ratio <= 1 then return USUAL_ITERATIONS end
  return math.max(USUAL_ITERATIONS, with_ratio(TILE_ITERATIONS * step, role))
end

local function pitch(plan, role, is_loop_bound)
  if role.is_quotient then return root(plan.gsize[1], 2) end
  if only_axis(role.axes) == 3 and role.among == 1 then return plan.gsize[1] * plan.gsize[2] end
  if not role.axes[1] then return plan.gsize[1] end
  if plan.dimensions > 1 then return plan.gsize[2] end
  return is_loop_bound and USUAL_ITERATIONS or 1
end

---The value that suits all of the roles that a larger value does no harm to, or 0 if the number has none of them.
local function largest_need(plan, all)
  local need = 0
  if all.group then need = plan.lsize[only_axis(all.group.axes) or 1] end
  local is_tile_side = all.group and all.pitch and all.pitch.is_local
  if all.pitch and not is_tile_side then need = math.max(need, pitch(plan, all.pitch, all.loop ~= nil)) end

  if all.loop then return math.max(need, loop_bound(all.loop)) end
  if all.stride then return math.max(need, plan.gsize[1]) end
  return need
end

local function guess_integer(plan, all, lane, roles)
  if all.extent then return extent(plan, all.extent, lane, roles) end
  if all.margin then return all.positive and 1 or 0 end

  local is_radius = all.loop and all.offset and (all.loop.step or 1) == 1 and not all.pitch and not all.group
  if is_radius then return 2 end
  if all.factor and plan.dimensions == 1 and not all.group then return root(plan.gsize[1], 2) end

  local need = largest_need(plan, all)
  if need > 0 then return need end
  if all.pattern then return numbers.PATTERNS[1].plus end
  if all.factor or all.small or all.span then return 2 end
  if all.ceiling then return USUAL_ITERATIONS end
  if all.offset and not all.offset.is_local and not all.positive then return 0 end
  return 1
end

local function guess_float(plan, all, lane, roles)
  if all.extent then return extent(plan, all.extent, lane, roles) end
  if all.loop then return all.offset and 2 or USUAL_ITERATIONS end
  return FLOATS[1].plus
end

---The value that a pitch or a stride has where the first axis is the innermost one, and a loop the outermost.
---@param knob cldrive.fit.NumberKnob
---@param room integer How many times the launch's side each axis has.
---@return cldrive.fit.Number
function numbers.dense_stride(knob, room)
  local role = knob.roles.pitch or knob.roles.group
  local axis = role and only_axis(role.axes) or MOST_AXES + 1

  return size("dense " .. room, function(plan)
    local stride = 1
    for inner = 1, axis - 1 do
      if plan.gsize[inner] > 1 then stride = stride * plan.gsize[inner] * room end
    end
    return stride
  end)
end

-- ---- Knobs ----

---The nearest number that a type can hold. A float keeps few digits, since it is printed as a flag.
local function within_range(value, type)
  if contents.is_float(type) then
    if type.size == 2 then value = math.max(-LARGEST_HALF, math.min(value, LARGEST_HALF)) end
    return math.tointeger(value) or tonumber(("%.6g"):format(value))
  end
  if type.scalar == "bool" then return value > 0 and 1 or 0 end

  local is_unsigned = type.scalar:find("^[ub]") ~= nil
  local bits = 8 * type.size - (is_unsigned and 0 or 1)
  local most = math.maxinteger >> math.max(0, 63 - bits)
  return math.floor(math.max(is_unsigned and 0 or ~most, math.min(value, most)))
end

---@class cldrive.fit.Part
---@field type opencl.Type A scalar.
---@field path string

---Adds the numbers of a type to a list, in the order of a recipe's values. The items of an array share a path.
---@param type opencl.Type
---@param path string
---@param parts cldrive.fit.Part[]
---@return boolean listed False for a type with a union or a pointer.
function numbers.list_parts(type, path, parts)
  if type.kind == "union" or type.has_pointers then return false end
  if type.kind == "scalar" then
    table.insert(parts, { type = type, path = path })
    return true
  end

  for position = 1, type.count do
    local field, part_path = type.fields and type.fields[position], path
    if field and field.name ~= "" then part_path = path .. "." .. field.name end
    if type.kind == "vector" then part_path = path .. "." .. position end
    local part_type = field and field.type or type.element
    if not numbers.list_parts(part_type --[[@as opencl.Type]], part_path, parts) then return false end
  end
  return true
end

---@param position integer The argument's.
---@param part cldrive.fit.Part
---@param indexes integer[] The part's places in the recipe's values.
---@param roles cldrive.fit.Roles
---@return cldrive.fit.NumberKnob
local function make_knob(position, part, indexes, roles)
  local all, is_float = Roles.lookup(roles.of, part.path) or {}, contents.is_float(part.type)
  local guess, lane = is_float and guess_float or guess_integer, tonumber(part.path:match("%.(%d+)$"))

  local choices = { size("guess", function(plan) return guess(plan, all, lane, roles) end) }
  local usual = is_float and FLOATS or INTEGERS
  local cases = {}
  for _, case in ipairs(Roles.lookup(roles.cases, part.path) or {}) do
    if #cases < MOST_CASES then table.insert(cases, numbers.constant(case)) end
  end
  table.move(cases, 1, math.min(#cases, #usual), 2, choices)
  table.move(usual, 1, #usual, #choices + 1, choices)

  local function set(plan, number)
    local value = number.plus
    if number.of then value = value + number.times * number.of(plan) end
    value = within_range(value, part.type)
    for _, index in ipairs(indexes) do plan.args[position].values[index] = value end
  end
  local function value(plan) return plan.args[position].values[indexes[1]] end
  return { kind = "number", path = part.path, choices = choices, set = set, value = value, is_float = is_float,
    roles = all, cases = cases }
end

---Returns a knob for each path among an argument's numbers.
---@param position integer
---@param parts cldrive.fit.Part[]
---@param roles cldrive.fit.Roles
---@return cldrive.fit.NumberKnob[]
function numbers.knobs(position, parts, roles)
  local knobs, indexes = {}, {}
  for index, part in ipairs(parts) do
    if not indexes[part.path] then
      indexes[part.path] = {}
      table.insert(knobs, make_knob(position, part, indexes[part.path], roles))
    end
    table.insert(indexes[part.path], index)
  end
  return knobs
end

return numbers
