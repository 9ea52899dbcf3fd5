-- The plans that a search may reach. Each thing that the user left open is a knob with a list of
-- choices, likeliest first, and a point is a list that picks one for each knob.
local core = require "opencl.core"
local plans = require "cldrive.internal.plan"
local recipes = require "cldrive.internal.plan.recipe"
local shapes = require "cldrive.internal.fit.shapes"
local sizes = require "cldrive.internal.plan.sizes"

---@class cldrive.fit.Knob
---@field choices any[]
---@field steers boolean Whether it can change where the kernel reads and writes.
---@field cost number What is lost by leaving the first choice.
---@field set? fun(plan: cldrive.Plan, choice: any)

---@class cldrive.fit.Space
---@field knobs cldrive.fit.Knob[] The first two are the global and the local size.
---@field [string] any
local Space = {}
Space.__index = Space

-- A struct with more numbers than this gets the same value in all of them.
local MOST_NUMBERS = 48
-- Of an image, on an axis that the launch does not have.
local SHORT_SIDE = 8
local SMALL_GROUP, SMALL_LAUNCH = 16, 64
local MOST_CONTENTS = 12

-- ---- Scalars. A choice is a number, or a function of the plan's sizes. ----

local function side(axis) return function(plan) return plan.gsize[axis] end end
local function group_side(axis) return function(plan) return plan.lsize[axis] end end
local function items(plan) return sizes.product(plan.gsize) end
local function width_times(factor) return function(plan) return math.floor(plan.gsize[1] * factor) end end
local function area(plan) return plan.gsize[1] * plan.gsize[2] end

local function root(count, degree) return 1 << math.floor(math.log(count, 2) / degree + 1e-6) end

local INTEGERS = { 1, 0, 2, side(1), side(2), 4, 3, 8, group_side(1), width_times(0.5), items, area, side(3), 16,
  width_times(2), 256, 4096, -1 }
local TURNS = { 16, 4, 2 }
local FLOATS = { 0.5, 1, 0, 2, 0.125, width_times(0.5), 8, side(1), 0.015625, 1000, -1 }

---The one axis in a set; nil for none or several.
local function only_axis(axes)
  local axis = next(axes)
  return axis and not next(axes, axis) and axis or nil
end

-- For each role, strongest first: the value that suits it, given the plan and the lane of a vector.
---@type [string, function][]
local GUESSES = {
  { "extent", function(plan, role, lane)
    local axis = only_axis(role.axes) or lane and role.axes[lane] and lane
    local count = axis and shapes.extent(plan, axis) or items(plan)
    return role.among > 1 and root(count, role.among) or count
  end },
  { "margin", function() return 0 end },
  { "loop", function(_, _, _, all) return all.offset and 2 or nil end },
  { "group", function(plan, role) return plan.lsize[only_axis(role.axes) or 1] end },
  { "factor", function(plan) return plan.dimensions == 1 and root(plan.gsize[1], 2) or nil end },
  { "pitch", function(plan, role, _, all)
    if role.axes[3] and only_axis(role.axes) and role.among == 1 then return area(plan) end
    if not role.axes[1] then return plan.gsize[1] end
    return all.loop and (plan.dimensions > 1 and plan.gsize[2] or 8) or 1
  end },
  { "loop", function() return 8 end },
  { "factor", function() return 2 end },
  { "small", function() return 2 end },
  { "offset", function(_, _, _, all) return all.span and 2 or 0 end },
}

local function guess(all, is_float, lane)
  return function(plan)
    for _, row in ipairs(GUESSES) do
      local role = (not is_float or row[1] == "extent" or row[1] == "loop") and all[row[1]]
      local value = role and row[2](plan, role, lane, all)
      if value then return value end
    end
    return (is_float and FLOATS or INTEGERS)[1]
  end
end

local function is_float(type) return type.scalar == "half" or type.scalar == "float" or type.scalar == "double" end

---Lists the numbers of a type in the order of a recipe's values. Returns nil for one with a union or a pointer.
local function numbers_of(type, path, list)
  if type.kind == "union" or type.has_pointers then return nil end
  if type.kind == "scalar" then list[#list + 1] = { type = type, path = path } end
  for i = 1, type.kind == "scalar" and 0 or type.count do
    local field = type.fields and type.fields[i]
    local step = field and field.name or type.kind == "vector" and i or ""
    if not numbers_of(field and field.type or type.element, step == "" and path or path .. "." .. step, list) then
      return nil
    end
  end
  return list
end

---What a table of the roles has for a path, or else for the nearest whole that it is part of.
local function lookup(map, path)
  while path and not map[path] do path = path:match("^(.+)%.") end
  return path and map[path]
end

local function within_range(value, type)
  if is_float(type) then return type.size == 2 and math.min(value, 65504) or value end
  local unsigned = type.scalar:find("^[ub]")
  local most = type.scalar == "bool" and 1 or math.maxinteger >> math.max(0, 64 - 8 * type.size - (unsigned and 1 or 0))
  return math.max(unsigned and 0 or ~most, math.min(math.floor(value), most))
end

function Space:add_number(position, index, number)
  local roles, path, type = self.roles, number.path, number.type
  local all = lookup(roles.of, path) or {}
  local choices = { guess(all, is_float(type), tonumber(path:match("%.(%d+)$"))) }
  local cases = lookup(roles.cases, path) or {}
  for _, list in ipairs { cases, all.loop and TURNS or {}, is_float(type) and FLOATS or INTEGERS } do
    table.move(list, 1, math.min(#list, #INTEGERS), #choices + 1, choices)
  end
  table.insert(self.knobs, { choices = choices, steers = lookup(roles.steers, path), cost = 0.02,
    set = function(plan, choice)
      plan.args[position].values[index] = within_range(math.type(choice) and choice or choice(plan), type)
    end })
end

---Gives each number of a value, or of a short buffer, a knob of its own.
function Space:add_numbers(position, numbers)
  local recipe = self.base.args[position]
  recipe.values, recipe.generator, recipe.limit = {}, nil, nil
  for index, number in ipairs(numbers) do self:add_number(position, index, number) end
end

function Space:add_value(position, type)
  local path = tostring(position)
  self:add_numbers(position, type.numbers <= MOST_NUMBERS and numbers_of(type, path, {})
    or { { type = { scalar = "char", size = 1 }, path = path } })
end

---A buffer that holds a few settings, as in `size[0]` or `region->width`, is treated as values are.
---@return boolean added
function Space:add_settings(position, type)
  local path, recipe, numbers = tostring(position), self.base.args[position], {}
  local count = self.roles.steering[path] and self.roles.reads[path]
  if not count or not type or count * type.numbers > MOST_NUMBERS or self.bench.settings.generator then return false end
  for element = 0, count - 1 do
    if not numbers_of(type, path .. ".#" .. element, numbers) then return false end
  end
  recipe.count = count
  self:add_numbers(position, numbers)
  return true
end

-- ---- What fills buffers and images. A choice is a generator and a limit, or one number for all. ----

local function has_integers(type)
  for _, field in ipairs(type.fields or {}) do
    if has_integers(field.type) then return true end
  end
  if type.kind == "array" then return has_integers(type.element) end
  return type.scalar and not is_float(type)
end

local function contents(parameter, recipe, size, cases)
  local type = parameter.type
  if recipe.kind == "image" and recipe.type == "float4" or type and not has_integers(type) then
    return { { "rand" }, { "zeros" }, { "ones" }, { "arange" }, { "rand", 2 }, { "arange", 16 } }
  end
  local list = { { "rand", size }, { "zeros" }, { "ones" }, { "arange", 16 }, { "rand", 4 }, { "rand", 2 },
    { all = 2 }, { all = 8 } }
  -- Tags and letters that the kernel looks for, where they fit every integer.
  local known = { [2] = true, [8] = true }
  for _, case in ipairs(cases) do
    if math.type(case) == "integer" and case > 1 and case < 128 and not known[case] and #list < MOST_CONTENTS then
      list[#list + 1], known[case] = { all = case }, true
    end
  end
  table.insert(list, 1, type and type.fields and { "rand", 8 } or { "arange" })
  -- All bits set is what usually ends a list or a path through a tree.
  local signed = type and type.scalar and not type.scalar:find("^[ub]")
  list[#list + 1] = signed and { all = -1 } or type and type.scalar == "uint" and { all = 0xffffffff } or nil
  return list
end

function Space:add_contents(position, parameter)
  local recipe, settings, choices = self.base.args[position], self.bench.settings, {}
  for _, choice in ipairs(contents(parameter, recipe, settings.size, self.roles.cases[tostring(position)] or {})) do
    if not settings.generator or choice[1] == settings.generator then choices[#choices + 1] = choice end
  end
  table.insert(self.knobs, { choices = choices, steers = self.roles.steering[tostring(position)], cost = 0.03,
    set = function(plan, choice)
      local made = plan.args[position]
      made.generator, made.limit, made.values = choice[1], choice[2], choice.all and { choice.all }
      if made.kind == "image" then
        local shape = {}
        for axis, most in ipairs(shapes.largest_image(parameter)) do
          shape[axis] = math.min(plan.gsize[axis] > 1 and plan.gsize[axis] or SHORT_SIDE, most)
        end
        recipes.reshape(made, shape)
      end
    end })
end

---@param plan cldrive.Plan
---@param bench cldrive.TrialRunner
---@param roles cldrive.fit.Roles
---@return cldrive.fit.Space
function Space.create(plan, bench, roles)
  local self = setmetatable({ base = plans.copy(plan), bench = bench, roles = roles }, Space)
  self.knobs = {
    { choices = shapes.grids(plan, roles, bench.settings.size), steers = true, cost = 0.1 },
    { choices = shapes.groups(plan, roles), steers = true, cost = 0.3 },
  }
  for position, recipe in ipairs(plan.args) do
    local parameter, kind = bench.kernel.args[position], not recipe.fixed and recipe.kind
    if kind == "value" then
      self:add_value(position, parameter.type)
    elseif kind == "image" or kind == "buffer" and not self:add_settings(position, parameter.type) then
      self:add_contents(position, parameter)
    end
  end
  return self
end

---The first guess.
---@return integer[]
function Space:origin()
  local point = {}
  for i in ipairs(self.knobs) do point[i] = 1 end
  return point
end

---The plan at a point, with its buffers not yet sized, and what is lost by straying from the origin.
---@param point integer[]
---@return cldrive.Plan plan
---@return number cost
function Space:plan(point)
  local plan, knobs, cost = plans.copy(self.base), self.knobs, 0
  shapes.apply(plan, knobs[1].choices[point[1]], knobs[2].choices[point[2]], self.bench)
  for i, knob in ipairs(knobs) do
    if knob.set then knob.set(plan, knob.choices[point[i]]) end
    cost = cost + (point[i] > 1 and knob.cost + point[i] / 1000 or 0)
  end
  -- A reduction has more output the smaller its groups are, but then it no longer reduces.
  if point[2] > 1 and sizes.product(plan.lsize) < SMALL_GROUP then cost = cost + 1 end
  if point[1] > 1 and items(plan) < SMALL_LAUNCH then cost = cost + 0.5 end
  return plan, cost
end

---How many of a plan's work-items the kernel can tell apart.
---@param plan cldrive.Plan
---@return integer
function Space:items(plan)
  local count = 1
  for axis, size in ipairs(plan.gsize) do count = count * (self.roles.axes[axis] and size or 1) end
  return count > 1 and count or items(plan)
end

---Text that is the same for two points only if they give the same plan.
---@param plan cldrive.Plan
---@return string
function Space.key(plan)
  local words = { table.concat(plan.gsize, ","), table.concat(plan.lsize, ",") }
  for _, recipe in ipairs(plan.args) do words[#words + 1] = not recipe.fixed and core.json_encode(recipe) or "" end
  return table.concat(words, " ")
end

---The points that differ from this one in one knob, likeliest first.
---@param point integer[]
---@param all boolean Whether to turn the knobs that do not steer, too.
---@return integer[][]
function Space:neighbours(point, all)
  local list, longest = {}, 0
  for _, knob in ipairs(self.knobs) do longest = math.max(longest, #knob.choices) end
  for choice = 1, longest do
    for i, knob in ipairs(self.knobs) do
      if (all or knob.steers) and knob.choices[choice] and choice ~= point[i] then
        list[#list + 1] = table.move(point, 1, #point, 1, {})
        list[#list][i] = choice
      end
    end
  end
  return list
end

return Space
