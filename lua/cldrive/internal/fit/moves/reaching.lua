-- The moves that might reach a missed branch, or change more of the outputs.
local List = require "cldrive.internal.fit.moves.list"
local contents = require "cldrive.internal.fit.contents"
local numbers = require "cldrive.internal.fit.numbers"
local shapes = require "cldrive.internal.fit.shapes"
local sizes = require "cldrive.internal.plan.sizes"

local reaching = {}

local USUAL_ORDER, LARGEST_GUIDE = List.USUAL_ORDER, List.LARGEST_GUIDE
-- The order at which the usual choices begin for the knobs that matter to no line.
local UNRELATED_ORDER = 14
local MOST_COMPARISONS = 4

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
---@param list cldrive.fit.MoveList
local function steer_number(list, knob, own, other)
  local value, present = knob.value(list.result.plan), middle(own)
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
    list:add(knob, list:numbers(knob, values), (number - 1) / 2 + (is_the_side and 0 or 0.75))
  end
end

---@param list cldrive.fit.MoveList
local function steer(list, knob, comparison, own, other)
  local goal = middle(other)
  if math.abs(goal) > LARGEST_GUIDE then return end

  if knob.kind == "number" then
    steer_number(list, knob, own, other)
  elseif knob.kind == "content" then
    list:add(knob, contents.around(knob, goal, is_equality(comparison) and is_single(other)), 0.5, 1)
    if knob.is_float and not is_equality(comparison) then
      local reach = math.max(math.abs(own[1]), math.abs(own[2]))
      local present = list.result.point[knob.index] --[[@as cldrive.fit.Content]]
      list:add(knob, contents.scaled(present, 2 * math.abs(goal) / reach), 0.6, 1.5)
    end
  elseif knob.kind ~= "shape" and is_single(other) and goal >= own[2] and goal >= 1 then
    local side = shapes.power_of_two_below(goal)
    list:add(knob, list:resized(knob, { 2 * side, side }), 2)
  end
end

---@param list cldrive.fit.MoveList
---@param comparisons table[] Those of one line.
local function steer_comparisons(list, comparisons)
  local used = 0
  for _, comparison in ipairs(comparisons) do
    local sides = list.space.roles.sides[comparison.line .. comparison.operator]
    if sides and used < MOST_COMPARISONS and may_be_stuck(comparison) then
      used = used + 1
      local left, right = comparison.left, comparison.right
      for _, knob in ipairs(list.space:knobs_of(sides[1])) do steer(list, knob, comparison, left, right) end
      for _, knob in ipairs(list.space:knobs_of(sides[2])) do steer(list, knob, comparison, right, left) end
    end
  end
end

---A launch that is a little larger than the problem takes both sides of the guards.
---@param list cldrive.fit.MoveList
local function narrower(list, knob)
  if knob.kind == "shape" then return knob.choices[2] end
  if knob.kind ~= "number" then return nil end
  if knob.roles.extent then return numbers.shifted(list:present_number(knob), -1) end
  if knob.roles.margin then return numbers.shifted(list:present_number(knob), 1) end
  return nil
end

---@param list cldrive.fit.MoveList
---@param condition cldrive.fit.Condition
---@param comparisons table<integer, table[]> By line.
local function reach(list, condition, comparisons)
  local related = list.space:knobs_of(condition.from)
  list:add_together(related, function(knob) return narrower(list, knob) end, -0.5)

  local lines = {}
  for line in pairs(condition.tests) do table.insert(lines, line) end
  table.sort(lines)
  for _, line in ipairs(lines) do steer_comparisons(list, comparisons[line] or {}) end

  for _, knob in ipairs(related) do
    if knob.kind == "content" and condition.tests_special then list:add(knob, { contents.SPECIAL }, 1) end
    if knob.kind == "content" then list:add(knob, { table.unpack(knob.choices, 1, 5) }, 1, 1) end
    if knob.kind == "number" then
      ---@cast knob cldrive.fit.NumberKnob
      local has_bits = not knob.is_float and (knob.roles.flags or knob.roles.pattern)
      if has_bits then list:add(knob, numbers.PATTERNS, 0) end
      list:add(knob, knob.cases, 0.25, 0.05)
      -- A flag or a switch is compared with nothing.
      if not lines[1] then list:add(knob, { table.unpack(knob.choices, 1, 8) }, 0) end
    end
  end

  for number = 2, USUAL_ORDER do
    list:add_together(related, function(knob) return knob.kind == "content" and knob.choices[number] or nil end, number)
  end
  -- A sum or a product of several numbers may have to be 0 or 1, or change its sign.
  for order, value in ipairs { 0, 1, -1 } do
    list:add_together(related, function(knob)
      if knob.kind == "number" and not knob.roles.extent then return numbers.constant(value) end
      return nil
    end, 2 + order)
  end
  list:add_usual(related, USUAL_ORDER)
end

---What identifies one outcome of a condition.
---@param number integer The condition's place in the counts.
---@param outcome integer
---@return string
function reaching.branch(number, outcome) return number .. "/" .. outcome end

---@param list cldrive.fit.MoveList
---@param counts opencl.Counts
function reaching.branches(list, counts)
  local comparisons = {}
  for _, comparison in ipairs(counts.comparisons) do
    comparisons[comparison.line] = comparisons[comparison.line] or {}
    table.insert(comparisons[comparison.line], comparison)
  end

  for number, counted in ipairs(counts.conditions) do
    local condition, runs, missed = list.space.roles.conditions[counted.line], 0, nil
    for outcome, times in ipairs(counted.taken) do
      runs = runs + times
      if times == 0 then missed = missed or outcome end
    end

    if condition and missed and runs > 0 then
      list.aim, list.is_uniform = reaching.branch(number, missed), not condition.varies and counted.kind ~= "switch"
      reach(list, condition, comparisons)
    end
  end
  list.is_uniform = nil
end

-- ---- Output ----

---A kernel may write what was there already, or do little because of a number that no missed branch names.
---@param list cldrive.fit.MoveList
function reaching.output(list)
  local counts, knobs = list.result.trial.counts, list.space.knobs
  local is_wasted = counts and counts.global_written_bytes >= sizes.product(list.result.plan.gsize)
  list.aim = "output"

  for _, knob in ipairs(knobs) do
    if knob.kind == "content" then
      list:add(knob, { table.unpack(knob.choices, 1, 4) }, is_wasted and 0 or USUAL_ORDER - 1)
    elseif knob.kind == "number" then
      local present = list:present_number(knob)
      local choices = { numbers.scaled(present, 4), numbers.ITEMS, knob.choices[2], knob.choices[3] }
      list:add(knob, choices, is_wasted and 1 or 3)
    end
  end
  list:add_usual(list:steering(), USUAL_ORDER + 2)
  list:add_usual(knobs, UNRELATED_ORDER)
end

return reaching
