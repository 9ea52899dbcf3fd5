-- The list of moves from one result, and the ways to make a knob's choices that all kinds of move share.
local merge = require("cldrive.internal.options").merge
local numbers = require "cldrive.internal.fit.numbers"
local shapes = require "cldrive.internal.fit.shapes"
local sizes = require "cldrive.internal.plan.sizes"

---@class cldrive.fit.Move
---@field changes table<integer, cldrive.fit.Choice> By the knob's index.
---@field name string The same for the same changes with the same aim.
---@field aim string What it is for, such as a branch.
---@field order number Lower is likelier to help.
---@field is_guided boolean False for a move that only tries one of a knob's usual choices.
---@field is_uniform? boolean Whether it aims at a branch that all work-items take or miss together.

---@class cldrive.fit.MoveList
---@field space cldrive.fit.Space
---@field result cldrive.fit.Result
---@field moves cldrive.fit.Move[]
---@field orders table<string, number> The order of each change that is in the list.
---@field aim string That of the moves that are being added.
---@field is_uniform? boolean
---@field delays_growth? boolean
---@field keeps_size? boolean Whether those moves must leave the size of the problem alone.
local List = {}
List.__index = List

-- The order at which the usual choices begin, for the knobs that matter to a line.
List.USUAL_ORDER = 6
-- Clamped values and garbage are no guide.
List.LARGEST_GUIDE = 1 << 24
-- No move makes a launch larger than this.
List.MOST_ITEMS = 4096
-- A move that makes a launch or a group larger comes this much later, unless it is meant to reach a branch.
local GROWTH_DELAY = 2

---@param space cldrive.fit.Space
---@param result cldrive.fit.Result
---@return cldrive.fit.MoveList
function List.create(space, result)
  return setmetatable({ space = space, result = result, moves = {}, orders = {} }, List)
end

function List:permits(knob, choice)
  if choice.name == self.result.point[knob.index].name then return false end
  if knob.allows and not knob.allows(choice) then return false end
  if knob.kind == "grid" and self.space.base.fixed.gsize then return false end
  if knob.kind == "group" and #knob.choices == 1 then return false end

  -- Someone who asks for 640 by 480 does not want a width of 639, although that would reach one more branch.
  local sets_size = knob.kind == "grid" or knob.kind == "shape" or (knob.kind == "number" and knob.roles.extent)
  return not (self.keeps_size and sets_size)
end

function List:sides(knob) return knob.kind == "grid" and self.result.plan.gsize or self.result.plan.lsize end

function List:grows(knob, choice)
  return choice.sides ~= nil and sizes.product(choice.sides) > sizes.product(self:sides(knob))
end

---Adds a move that turns several knobs, as far as each may be turned.
---@param knobs cldrive.fit.Knob[]
---@param pick fun(knob: any): cldrive.fit.Choice?
---@param order number
function List:add_together(knobs, pick, order)
  local changes, names = {}, {}
  for _, knob in ipairs(knobs) do
    local choice = pick(knob)
    if choice and self:permits(knob, choice) then
      changes[knob.index] = choice
      table.insert(names, knob.index .. "=" .. choice.name)
      if self.delays_growth and self:grows(knob, choice) then order = order + GROWTH_DELAY end
    end
  end

  local name = table.concat(names, " ")
  if name == "" or (self.orders[name] or math.huge) <= order then return end
  self.orders[name] = order
  table.insert(self.moves, { changes = changes, name = self.aim .. ": " .. name, aim = self.aim,
    order = order + #self.moves * 1e-6, is_guided = order < List.USUAL_ORDER, is_uniform = self.is_uniform })
end

---Adds a move for each of some choices of one knob, from an order on.
function List:add(knob, choices, order, step)
  for number, choice in ipairs(choices) do
    self:add_together({ knob }, function() return choice end, order + (number - 1) * (step or 0.5))
  end
end

function List:add_usual(knobs, order)
  for _, knob in ipairs(knobs) do self:add(knob, knob.choices, order, 1) end
end

---The knobs that reach any index or condition.
function List:steering()
  if not self.space.roles.is_known then return self.space.knobs end
  return self.space:knobs_of(merge(self.space.roles.steers, { grid = true, group = true }))
end

---The choice that a number's knob has now.
---@param knob cldrive.fit.Knob
---@return cldrive.fit.Number
function List:present_number(knob) return self.result.point[knob.index] --[[@as cldrive.fit.Number]] end

---The choice that gives a number this value. A small change keeps its tie to the launch's size.
function List:number(knob, value)
  local change = value - knob.value(self.result.plan)
  if math.abs(change) <= 1 and knob.roles.extent then return numbers.shifted(self:present_number(knob), change) end
  if not knob.is_float then value = math.floor(value + 0.5) end
  return numbers.constant(value)
end

function List:numbers(knob, values)
  local choices = {}
  for _, value in ipairs(values) do
    if math.abs(value) <= List.LARGEST_GUIDE then table.insert(choices, self:number(knob, value)) end
  end
  return choices
end

---The grids or groups that have one of these sides on one of the axes in use.
function List:resized(knob, wanted_sides)
  local choices, present = {}, self:sides(knob)
  for _, side in ipairs(wanted_sides) do
    for axis = 1, 3 do
      local sides = merge(present, { [axis] = math.floor(side) })
      local is_in_use = present[axis] > 1 and self.space.roles.uses[axis]
      if is_in_use and side >= 1 and side <= List.MOST_ITEMS and sizes.product(sides) <= List.MOST_ITEMS then
        table.insert(choices, shapes.choice(sides))
      end
    end
  end
  return choices
end

---The grids or groups that are smaller by a factor: on all axes, and then on each alone.
function List:divided(knob, factor)
  local present, all, choices = self:sides(knob), {}, {}
  for axis, side in ipairs(present) do
    all[axis] = math.max(1, side // factor)
    if side >= factor then table.insert(choices, shapes.choice(merge(present, { [axis] = side // factor }))) end
  end
  table.insert(choices, 1, shapes.choice(all))
  return choices
end

return List
