-- What to try next from a result: the changes that might mend its fault or its race, or reach a branch that it missed.
-- The roles tell which knobs matter to a line, and the values that its comparisons met tell how far to turn them.
local Space = require "cldrive.internal.fit.space"
local contents = require "cldrive.internal.fit.contents"
local merge = require("cldrive.internal.options").merge
local numbers = require "cldrive.internal.fit.numbers"
local races = require "cldrive.internal.fit.races"
local results = require "cldrive.internal.fit.results"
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

local moves = {}

moves.LESS_WORK = "less work"

-- The orders at which the usual choices begin, for the knobs that matter to a line and for the others.
local USUAL_ORDER, UNRELATED_ORDER = 6, 14
-- No move makes a launch larger than this.
local MOST_ITEMS = 4096
-- Clamped values and garbage are no guide.
local LARGEST_GUIDE = 1 << 24
-- A stray index that is further off than this is no guide either.
local LARGEST_DISTANCE = 1 << 14
local MOST_COMPARISONS = 4
local SHORT_LOOP = 4
local WIDE_MARGIN = 4
-- A move that makes a launch or a group larger comes this much later, unless it is meant to reach a branch.
local GROWTH_DELAY = 2

-- ---- The list ----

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
    order = order + #self.moves * 1e-6, is_guided = order < USUAL_ORDER, is_uniform = self.is_uniform })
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
    if math.abs(value) <= LARGEST_GUIDE then table.insert(choices, self:number(knob, value)) end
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
      if is_in_use and side >= 1 and side <= MOST_ITEMS and sizes.product(sides) <= MOST_ITEMS then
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

-- ---- Work ----

---Heavy runs use up the budget, and take long under --sanitize. So the search first looks for a lighter plan.
function List:lighten()
  local grid, group = self.space.knobs[Space.GRID], self.space.knobs[Space.GROUP]
  self.aim = moves.LESS_WORK
  if not self.space.is_size_given then self:add(grid, { self:divided(grid, 2)[1] }, -3) end

  self:add_together(self:steering(), function(knob)
    local is_loop_bound = knob.kind == "number" and knob.roles.span and not knob.roles.extent
    if is_loop_bound and knob.value(self.result.plan) > SHORT_LOOP then return numbers.constant(SHORT_LOOP) end
    return nil
  end, -2.5)

  -- With the least numbers, a kernel is both light and likely to stay in bounds.
  if self.result.fault then
    self:add_together(self:steering(), function(knob)
      if knob.kind ~= "number" or knob.is_float or knob.roles.extent then return nil end
      return numbers.constant(knob.roles.offset and 0 or 1)
    end, 0.25)
  end

  local is_stuck = self.result.fault ~= nil and not self.space.is_size_given
  if is_stuck then self:add_together({ grid, group }, function(knob) return self:divided(knob, 2)[1] end, -2) end
end

-- ---- Local memory ----

---Local memory is most often laid out by the group's size, or by a number that should be equal to it.
---@param knobs cldrive.fit.Knob[]
---@param order number
function List:match_group(knobs, order)
  local group = self.space.knobs[Space.GROUP]
  for _, knob in ipairs(knobs) do
    if knob.kind == "number" and not (knob --[[@as cldrive.fit.NumberKnob]]).is_float then
      self:add(knob, { numbers.GROUP_WIDTH, numbers.scaled(numbers.GROUP_WIDTH, 2) }, order + 0.5, 1)
    end
  end
  self:add(group, self:divided(group, 2), order)
  self:add(group, self:divided(group, 4), order + 1)
end

function List:mend_local_flaw()
  self.aim = "local memory"
  local steering = self:steering()
  self:match_group(steering, 0)
  for _, knob in ipairs(steering) do
    if knob.kind == "number" then
      ---@cast knob cldrive.fit.NumberKnob
      self:add(knob, self:numbers(knob, { knob.value(self.result.plan) / 2, 1, 0 }), 2)
    end
    if knob.kind == "group" or knob.kind == "content" then self:add(knob, knob.choices, 3, 1) end
  end
end

-- ---- Faults ----

function List:mend_number(knob, fault)
  local value, distance = knob.value(self.result.plan), fault.distance
  local values
  if fault.kind == "endless_loop" or fault.kind == "TIMEOUT" then
    values = { math.sqrt(math.abs(value)), 2, 1, value / 2 }
  elseif distance > LARGEST_DISTANCE then
    values = { 1, 0, value / 2, 2, value + 1, 2 * value }
  elseif distance == 0 then
    values = { value + 1, 2 * value, value - 1, value / 2 }
  elseif knob.roles.offset or knob.roles.margin then
    values = { value + distance, value - distance, 0, value + 1, value / 2, 1 }
    -- A margin counts rows too, and one that is as wide as the launch leaves nothing to do.
    local width = self.result.plan.gsize[1]
    if knob.roles.margin and 2 * distance >= width then
      values = { value + sizes.divide_up(distance, width), 0, value + 1, value + 2, value + 4 }
    end
  else
    values = { value / 2, value - distance, value + distance, 1, 2 * value, 0 }
  end

  if fault.size and fault.size < value then table.insert(values, 1, fault.size) end
  self:add(knob, self:numbers(knob, values), 0)
end

---Where offsets come from tables, only small ones together with wide margins keep an index in bounds.
---@param related cldrive.fit.Knob[]
function List:shorten_reach(related)
  local knobs = table.move(related, 1, #related, 1, {})
  for _, knob in ipairs(self:steering()) do
    if knob.kind == "number" and knob.roles.margin then table.insert(knobs, knob) end
  end

  for order, content in ipairs(contents.LEAST_INDEXES) do
    self:add_together(knobs, function(knob)
      if knob.kind == "content" and not knob.is_float then return content end
      if knob.kind == "number" and knob.roles.margin then return numbers.constant(WIDE_MARGIN) end
      return nil
    end, order / 2)
  end
end

---@param fault cldrive.fit.Fault
function List:mend_fault(fault)
  local roles = self.space.roles
  local related = self.space:knobs_of(roles.accesses[fault.line])
  if not related[1] then related = self:steering() end

  for _, knob in ipairs(related) do
    if knob.kind == "number" then
      self:mend_number(knob, fault)
    elseif knob.kind == "content" then
      self:add(knob, knob.choices, 0)
    elseif knob.kind ~= "shape" then
      if knob.kind == "group" then self:match_group(related, 0.5) end
      if fault.size and fault.size > 1 then
        local side = shapes.power_of_two_below(fault.size)
        self:add(knob, self:resized(knob, { side, side // 2 }), 0.25)
      end
      self:add(knob, knob.choices, 0.75)
    end
  end

  self:shorten_reach(related)

  -- A guard that is one too wide is the usual cause that does not lie on the line itself.
  for _, knob in ipairs(self:steering()) do
    if knob.kind == "number" then self:mend_number_elsewhere(knob, fault) end
    if knob.kind == "group" then self:add(knob, knob.choices, 2) end
  end
  self:add_usual(related, USUAL_ORDER)
  self:add_usual(self:steering(), USUAL_ORDER + 2)
end

function List:mend_number_elsewhere(knob, fault)
  local value = knob.value(self.result.plan)
  local values = { value / 2, value + 1, value - 1, 0 }
  if knob.roles.margin then values = { value + 1, value + math.min(fault.distance, LARGEST_DISTANCE) } end
  if fault.size and fault.size < value then table.insert(values, 1, fault.size) end
  self:add(knob, self:numbers(knob, values), 2.5)
end

-- ---- Races ----

local function separates(knob)
  local roles = knob.kind == "number" and knob.roles or {}
  return roles.pitch or roles.stride or roles.group
end

---@param finding opencl.Finding
function List:mend_race(finding)
  local related = races.related_knobs(self.space, finding)
  self:add_together(related, function(knob) return separates(knob) and numbers.dense_stride(knob, 1) or nil end, -1.5)
  self:add_together(related, function(knob) return separates(knob) and numbers.dense_stride(knob, 4) or nil end, 1)

  -- Most often rows overlap, and each pitch must be larger.
  for order, factor in ipairs { 2, 4, 8, 16, 64 } do
    local function larger(knob) return separates(knob) and numbers.scaled(self:present_number(knob), factor) or nil end
    self:add_together(related, larger, order / 2 - 1)
    for _, knob in ipairs(related) do self:add_together({ knob }, larger, order / 2) end
  end

  for _, knob in ipairs(related) do
    if knob.kind == "content" then
      ---@cast knob cldrive.fit.ContentKnob
      self:add(knob, { contents.DISTINCT }, -1)
      if not knob.is_float then self:add(knob, contents.SMALL_COUNTS, 1.5) end
    elseif knob.kind == "number" then
      ---@cast knob cldrive.fit.NumberKnob
      local value = knob.value(self.result.plan)
      self:add(knob, self:numbers(knob, { value / 2, 1, 0, value + 1, 2 * value, value - 1 }), 1)
      self:add(knob, { numbers.ITEMS, numbers.scaled(numbers.ITEMS, 4) }, 1.25)
    end
  end

  local grid, group = self.space.knobs[Space.GRID], self.space.knobs[Space.GROUP]
  self:add(group, group.choices, finding.space == "local" and 0 or 3)
  self:match_group(related, finding.space == "local" and -1 or 2)
  self:add(grid, self:resized(grid, { 1 }), 4)
  if finding.space ~= "local" then self:add(grid, { shapes.ONE_GROUP }, USUAL_ORDER - 0.5) end
  self:add_usual(related, USUAL_ORDER)
  self:add_usual(self:steering(), USUAL_ORDER + 2)
end

-- ---- Branches ----

local function middle(range) return (range[1] + range[2]) / 2 end
local function is_single(range) return range[1] == range[2] end
local function is_equality(comparison) return comparison.operator == "==" or comparison.operator == "!=" end

---Whether the values of a comparison's sides lie so that it may always have had the same result.
local function may_be_stuck(comparison)
  local left, right = comparison.left, comparison.right
  for _, value in ipairs { left[1], left[2], right[1], right[2] } do
    if value ~= value then return false end
  end
  return is_equality(comparison) or left[2] <= right[1] or right[2] <= left[1]
end

---The values that one side of a comparison might take to change its result, the nearest first.
local function targets(own, other, is_float)
  local step = 1
  if is_float then step = math.max(math.abs(other[1]) / 2, 0.25) end
  if is_single(other) then
    if middle(own) > other[1] then step = -step end
    return { other[1], other[1] + step, other[1] - step }
  end

  if is_float then return { middle(other) } end
  if middle(own) > middle(other) then return { other[2], middle(other), other[1] } end
  return { other[1] + 1, middle(other), other[2] + 1 }
end

---Turns a number so that the side of a comparison that depends on it meets the other side.
function List:steer_number(knob, own, other)
  local value, present = knob.value(self.result.plan), middle(own)
  local is_the_side = is_single(own) and math.abs(own[1] - value) <= 1e-6 * math.abs(value)

  for number, target in ipairs(targets(own, other, knob.is_float)) do
    local gap, values = target - present, { target }
    if not is_the_side then
      -- It may be added to that side, taken from it, multiply it or divide it.
      if not is_single(own) and not knob.is_float then gap = gap > 0 and target - own[2] or target - own[1] end
      values = { value + gap, value - gap }
      if present ~= 0 and target ~= 0 then
        table.insert(values, knob.is_float and 1 or 3, value * target / present)
        table.insert(values, value * present / target)
      end
    end
    self:add(knob, self:numbers(knob, values), (number - 1) / 2 + (is_the_side and 0 or 0.75))
  end
end

function List:steer(knob, comparison, own, other)
  local goal = middle(other)
  if math.abs(goal) > LARGEST_GUIDE then return end

  if knob.kind == "number" then
    self:steer_number(knob, own, other)
  elseif knob.kind == "content" then
    self:add(knob, contents.around(knob, goal, is_equality(comparison) and is_single(other)), 0.5, 1)
    if knob.is_float and not is_equality(comparison) then
      local reach = math.max(math.abs(own[1]), math.abs(own[2]))
      self:add(knob, contents.scaled(self.result.point[knob.index], 2 * math.abs(goal) / reach), 0.6, 1.5)
    end
  elseif knob.kind ~= "shape" and is_single(other) and goal >= own[2] and goal >= 1 then
    local side = shapes.power_of_two_below(goal)
    self:add(knob, self:resized(knob, { 2 * side, side }), 2)
  end
end

---@param comparisons table[] Those of one line.
function List:steer_comparisons(comparisons)
  local used = 0
  for _, comparison in ipairs(comparisons) do
    local sides = self.space.roles.sides[comparison.line .. comparison.operator]
    if sides and used < MOST_COMPARISONS and may_be_stuck(comparison) then
      used = used + 1
      local left, right = comparison.left, comparison.right
      for _, knob in ipairs(self.space:knobs_of(sides[1])) do self:steer(knob, comparison, left, right) end
      for _, knob in ipairs(self.space:knobs_of(sides[2])) do self:steer(knob, comparison, right, left) end
    end
  end
end

---A launch that is a little larger than the problem takes both sides of the guards.
function List:narrower(knob)
  if knob.kind == "shape" then return knob.choices[2] end
  if knob.kind ~= "number" then return nil end
  if knob.roles.extent then return numbers.shifted(self:present_number(knob), -1) end
  if knob.roles.margin then return numbers.shifted(self:present_number(knob), 1) end
  return nil
end

---@param condition cldrive.fit.Condition
---@param comparisons table<integer, table[]> By line.
function List:reach(condition, comparisons)
  local related = self.space:knobs_of(condition.from)
  self:add_together(related, function(knob) return self:narrower(knob) end, -0.5)

  local lines = {}
  for line in pairs(condition.tests) do table.insert(lines, line) end
  table.sort(lines)
  for _, line in ipairs(lines) do self:steer_comparisons(comparisons[line] or {}) end

  for _, knob in ipairs(related) do
    if knob.kind == "content" and condition.tests_special then self:add(knob, { contents.SPECIAL }, 1) end
    if knob.kind == "content" then self:add(knob, { table.unpack(knob.choices, 1, 5) }, 1, 1) end
    if knob.kind == "number" then
      ---@cast knob cldrive.fit.NumberKnob
      local has_bits = not knob.is_float and (knob.roles.flags or knob.roles.pattern)
      if has_bits then self:add(knob, numbers.PATTERNS, 0) end
      self:add(knob, knob.cases, 0.25, 0.05)
      -- A flag or a switch is compared with nothing.
      if not lines[1] then self:add(knob, { table.unpack(knob.choices, 1, 8) }, 0) end
    end
  end

  for number = 2, USUAL_ORDER do
    self:add_together(related, function(knob) return knob.kind == "content" and knob.choices[number] or nil end, number)
  end
  -- A sum or a product of several numbers may have to be 0 or 1, or change its sign.
  for order, value in ipairs { 0, 1, -1 } do
    self:add_together(related, function(knob)
      if knob.kind == "number" and not knob.roles.extent then return numbers.constant(value) end
      return nil
    end, 2 + order)
  end
  self:add_usual(related, USUAL_ORDER)
end

---What identifies one outcome of a condition.
---@param number integer The condition's place in the counts.
---@param outcome integer
---@return string
function moves.branch(number, outcome) return number .. "/" .. outcome end

---@param counts opencl.Counts
function List:reach_all(counts)
  local comparisons = {}
  for _, comparison in ipairs(counts.comparisons) do
    comparisons[comparison.line] = comparisons[comparison.line] or {}
    table.insert(comparisons[comparison.line], comparison)
  end

  for number, counted in ipairs(counts.conditions) do
    local condition, runs, missed = self.space.roles.conditions[counted.line], 0, nil
    for outcome, times in ipairs(counted.taken) do
      runs = runs + times
      if times == 0 then missed = missed or outcome end
    end

    if condition and missed and runs > 0 then
      self.aim, self.is_uniform = moves.branch(number, missed), not condition.varies and counted.kind ~= "switch"
      self:reach(condition, comparisons)
    end
  end
  self.is_uniform = nil
end

-- ---- Output ----

---A kernel may write what was there already, or do little because of a number that no missed branch names.
function List:increase_output()
  local counts, knobs = self.result.trial.counts, self.space.knobs
  local is_wasted = counts and counts.global_written_bytes >= sizes.product(self.result.plan.gsize)
  self.aim = "output"

  for _, knob in ipairs(knobs) do
    if knob.kind == "content" then
      self:add(knob, { table.unpack(knob.choices, 1, 4) }, is_wasted and 0 or USUAL_ORDER - 1)
    elseif knob.kind == "number" then
      local present = self:present_number(knob)
      local choices = { numbers.scaled(present, 4), numbers.ITEMS, knob.choices[2], knob.choices[3] }
      self:add(knob, choices, is_wasted and 1 or 3)
    end
  end
  self:add_usual(self:steering(), USUAL_ORDER + 2)
  self:add_usual(knobs, UNRELATED_ORDER)
end

---Returns the moves from a result, the likeliest first.
---@param space cldrive.fit.Space
---@param result cldrive.fit.Result
---@return cldrive.fit.Move[]
function moves.from(space, result)
  local list = setmetatable({ space = space, result = result, moves = {}, orders = {} }, List)
  local fault, finding, counts = result.fault, result.trial.finding, result.trial.counts

  list.delays_growth = fault ~= nil or finding ~= nil or result.local_flaw ~= nil
  if results.heaviness(result) > 1 or (fault and fault.kind == "endless_loop") then list:lighten() end
  if fault then
    list.aim = ("%s at %s"):format(fault.kind, fault.line)
    list:mend_fault(fault)
  elseif finding then
    list.aim = ("race at %s"):format(finding.line)
    list:mend_race(finding)
  else
    list.keeps_size = space.is_size_given and result.rank == results.SOUND and result.is_busy
    if result.local_flaw then list:mend_local_flaw() end
    list.delays_growth = false
    if counts then list:reach_all(counts) end
    if not result.is_busy then list:increase_output() end
  end

  table.sort(list.moves, function(a, b) return a.order < b.order end)
  return list.moves
end

return moves
