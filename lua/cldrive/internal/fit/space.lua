-- The plans that a search may reach. Each thing that the user left open is a knob, and a point has a choice for each
-- knob.
local contents = require "cldrive.internal.fit.contents"
local merge = require("cldrive.internal.options").merge
local numbers = require "cldrive.internal.fit.numbers"
local shapes = require "cldrive.internal.fit.shapes"

---@class cldrive.fit.Choice
---@field name string It differs between the choices of a knob.

---@alias cldrive.fit.Point cldrive.fit.Choice[]

---@class cldrive.fit.Knob
---@field kind "grid"|"group"|"number"|"content"|"shape"
---@field path string As in flow.lua.
---@field choices cldrive.fit.Choice[] The first guess, and then the usual others. A search may make up more.
---@field set? fun(plan: cldrive.Plan, choice: any)
---@field allows? fun(choice: any): boolean
---@field index? integer Its place in a point.

---@class cldrive.fit.Space
---@field base cldrive.Plan
---@field runner cldrive.TrialRunner
---@field roles cldrive.fit.Roles
---@field knobs cldrive.fit.Knob[] The first two are the global and the local size.
---@field by_path table<string, cldrive.fit.Knob[]> The knobs of each path and of its parts.
---@field settings_buffers table<integer, true> The positions of the buffers whose numbers are listed.
---@field is_size_given boolean Whether the user's flags decide the size of the problem.
local Space = {}
Space.__index = Space

Space.GRID, Space.GROUP = 1, 2

---@param knob cldrive.fit.Knob
function Space:add(knob)
  table.insert(self.knobs, knob)
  knob.index = #self.knobs

  local path = knob.path
  repeat
    self.by_path[path] = self.by_path[path] or {}
    table.insert(self.by_path[path], knob)
    path = knob.kind == "number" and path:match("^(.+)%.")
  until not path
end

function Space:add_numbers(position, parts)
  local recipe = self.base.args[position]
  recipe.values, recipe.generator, recipe.limit = {}, nil, nil
  for _, knob in ipairs(numbers.knobs(position, parts, self.roles)) do self:add(knob) end
end

function Space:add_value(position, type)
  local path, parts = tostring(position), {}
  if type.numbers > numbers.MOST_KNOBS or not numbers.list_parts(type, path, parts) then
    parts = { { type = { scalar = "char", size = 1 }, path = path } }
  end
  self:add_numbers(position, parts)
end

local function steers_at_fixed_places(roles, path)
  for steering in pairs(roles.steers) do
    if steering:sub(1, #path + 2) == path .. ".#" then return true end
  end
  return false
end

---A buffer that holds a few settings, as in `size[0]` or `region->width`, is treated as values are.
---@return boolean added
function Space:add_settings(position, type)
  local path, parts = tostring(position), {}
  local count = self.roles.reads[path]
  if not count or not type or count * type.numbers > numbers.MOST_KNOBS then return false end
  if self.runner.settings.generator or not steers_at_fixed_places(self.roles, path) then return false end

  for element = 0, count - 1 do
    if not numbers.list_parts(type, path .. ".#" .. element, parts) then return false end
  end
  self.base.args[position].count, self.settings_buffers[position] = count, true
  self:add_numbers(position, parts)
  return true
end

function Space:add_argument(position)
  local recipe, parameter = self.base.args[position], self.runner.kernel.args[position]
  if recipe.kind == "value" then return self:add_value(position, parameter.type) end
  if recipe.kind == "buffer" and self:add_settings(position, parameter.type) then return end

  if recipe.kind == "buffer" or recipe.kind == "image" then
    self:add(contents.knob(position, parameter, recipe, self.roles, self.runner.settings))
  end
  if recipe.kind == "image" then self:add(contents.shape_knob(position, parameter)) end
end

---A copy in which the sizes and the recipes can be changed. It shares the user's own inputs, which may be long.
---@param plan cldrive.Plan
---@return cldrive.Plan
function Space.copy(plan)
  local copy = merge(plan, { gsize = merge(plan.gsize), lsize = merge(plan.lsize), args = {} })
  for position, recipe in ipairs(plan.args) do
    local own = merge(recipe)
    if not recipe.fixed and type(recipe.values) == "table" then own.values = merge(recipe.values) end
    copy.args[position] = own
  end
  return copy
end

---@param plan cldrive.Plan
---@param runner cldrive.TrialRunner
---@param roles cldrive.fit.Roles
---@return cldrive.fit.Space
function Space.create(plan, runner, roles)
  local self = setmetatable({ base = Space.copy(plan), runner = runner, roles = roles, knobs = {}, by_path = {},
    settings_buffers = {} }, Space)
  local grids = shapes.grids(plan, roles, runner.settings.size)
  self.is_size_given = grids[1].is_exact == true
  self:add { kind = "grid", path = "grid", choices = grids }
  self:add { kind = "group", path = "group", choices = shapes.groups(plan, roles) }

  for position, recipe in ipairs(plan.args) do
    if not recipe.fixed then self:add_argument(position) end
  end
  return self
end

---The first guess.
---@return cldrive.fit.Point
function Space:origin()
  local point = {}
  for index, knob in ipairs(self.knobs) do point[index] = knob.choices[1] end
  return point
end

---The plan at a point, with its buffers not yet sized.
---@param point cldrive.fit.Point
---@param shrunk? integer Cuts the launch down, with the numbers that follow it: 1 to the usual size, 2 to a larger one.
---@return cldrive.Plan
function Space:plan(point, shrunk)
  local plan = Space.copy(self.base)
  shapes.apply(plan, point[Space.GRID] --[[@as any]], point[Space.GROUP] --[[@as any]], self.roles, self.runner)
  if shrunk then shapes.shrink(plan, shrunk) end

  for index, knob in ipairs(self.knobs) do
    if knob.set then knob.set(plan, point[index]) end
  end
  return plan
end

---Whether the search chooses how many elements an argument has.
---@param position integer
---@return boolean
function Space:is_resizable(position)
  local recipe = self.base.args[position]
  if recipe.fixed or self.settings_buffers[position] then return false end
  return recipe.kind == "buffer" or recipe.kind == "local" or recipe.kind == "image"
end

---Text that is the same for two plans of this space only if they do the same.
---@param plan cldrive.Plan
---@return string
function Space.key(plan)
  local words = { table.concat(plan.gsize, ","), table.concat(plan.lsize, ",") }
  for _, recipe in ipairs(plan.args) do
    if not recipe.fixed then
      table.insert(words, ("%s:%s:%s:%s"):format(recipe.generator, recipe.limit, table.concat(recipe.values or {}, ","),
        table.concat(recipe.shape or {}, "x")))
    end
  end
  return table.concat(words, " ")
end

---The knobs that a set of paths depends on, in their order.
---@param paths table<string, true>?
---@return cldrive.fit.Knob[]
function Space:knobs_of(paths)
  local found, knobs = {}, {}
  for path in pairs(paths or {}) do
    for _, knob in ipairs(self.roles.lookup(self.by_path, path) or {}) do found[knob] = true end
  end
  for _, knob in ipairs(self.knobs) do
    if found[knob] then table.insert(knobs, knob) end
  end
  return knobs
end

return Space
