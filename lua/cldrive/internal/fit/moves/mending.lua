-- The moves that might mend a fault, a race, a flaw in the use of local memory, or too much work.
local List = require "cldrive.internal.fit.moves.list"
local Space = require "cldrive.internal.fit.space"
local contents = require "cldrive.internal.fit.contents"
local numbers = require "cldrive.internal.fit.numbers"
local races = require "cldrive.internal.fit.races"
local shapes = require "cldrive.internal.fit.shapes"
local sizes = require "cldrive.internal.plan.sizes"

local mending = {}

mending.LESS_WORK = "less work"

local USUAL_ORDER = List.USUAL_ORDER
-- A stray index that is further off than this is no guide.
local LARGEST_DISTANCE = 1 << 14
local SHORT_LOOP = 4
local WIDE_MARGIN = 4

-- ---- Work ----

---With the least numbers, a kernel is both light and likely to stay in bounds.
local function least_number(knob)
  if knob.kind ~= "number" or knob.is_float or knob.roles.extent then return nil end
  return numbers.constant(knob.roles.offset and 0 or 1)
end

---The first guess with the least numbers, and with as few groups as it may have.
---@param space cldrive.fit.Space
---@return cldrive.fit.Point
function mending.lightest(space)
  local point = space:origin()
  for index, knob in ipairs(space.knobs) do point[index] = least_number(knob) or point[index] end
  if not space.is_size_given then point[Space.GRID] = shapes.choice { 1, 1, 1 } end
  return point
end

---Heavy runs use up the budget, and take long under --sanitize. So the search first looks for a lighter plan.
---@param list cldrive.fit.MoveList
function mending.lighten(list)
  local grid, group = list.space.knobs[Space.GRID], list.space.knobs[Space.GROUP]
  list.aim = mending.LESS_WORK
  if not list.space.is_size_given then list:add(grid, { list:divided(grid, 2)[1] }, -3) end

  list:add_together(list:steering(), function(knob)
    local is_loop_bound = knob.kind == "number" and knob.roles.span and not knob.roles.extent
    if is_loop_bound and knob.value(list.result.plan) > SHORT_LOOP then return numbers.constant(SHORT_LOOP) end
    return nil
  end, -2.5)

  if list.result.fault then list:add_together(list:steering(), least_number, 0.25) end

  local is_stuck = list.result.fault ~= nil and not list.space.is_size_given
  if is_stuck then list:add_together({ grid, group }, function(knob) return list:divided(knob, 2)[1] end, -2) end
end

-- ---- Local memory ----

---Local memory is most often laid out by the group's size, or by a number that should be equal to it.
---@param list cldrive.fit.MoveList
---@param knobs cldrive.fit.Knob[]
---@param order number
local function match_group(list, knobs, order)
  local group = list.space.knobs[Space.GROUP]
  for _, knob in ipairs(knobs) do
    if knob.kind == "number" and not (knob --[[@as cldrive.fit.NumberKnob]]).is_float then
      list:add(knob, { numbers.GROUP_WIDTH, numbers.scaled(numbers.GROUP_WIDTH, 2) }, order + 0.5, 1)
    end
  end
  list:add(group, list:divided(group, 2), order)
  list:add(group, list:divided(group, 4), order + 1)
end

---@param list cldrive.fit.MoveList
function mending.local_flaw(list)
  list.aim = "local memory"
  local steering = list:steering()
  match_group(list, steering, 0)
  for _, knob in ipairs(steering) do
    if knob.kind == "number" then
      ---@cast knob cldrive.fit.NumberKnob
      list:add(knob, list:numbers(knob, { knob.value(list.result.plan) / 2, 1, 0 }), 2)
    end
    if knob.kind == "group" or knob.kind == "content" then list:add(knob, knob.choices, 3, 1) end
  end
end

-- ---- Faults ----

---@param list cldrive.fit.MoveList
local function mend_number(list, knob, fault)
  local value, distance = knob.value(list.result.plan), fault.distance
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
    local width = list.result.plan.gsize[1]
    if knob.roles.margin and 2 * distance >= width then
      values = { value + sizes.divide_up(distance, width), 0, value + 1, value + 2, value + 4 }
    end
  else
    values = { value / 2, value - distance, value + distance, 1, 2 * value, 0 }
  end

  if fault.size and fault.size < value then table.insert(values, 1, fault.size) end
  list:add(knob, list:numbers(knob, values), 0)
end

---@param list cldrive.fit.MoveList
local function mend_number_elsewhere(list, knob, fault)
  local value = knob.value(list.result.plan)
  local values = { value / 2, value + 1, value - 1, 0 }
  if knob.roles.margin then values = { value + 1, value + math.min(fault.distance, LARGEST_DISTANCE) } end
  if fault.size and fault.size < value then table.insert(values, 1, fault.size) end
  list:add(knob, list:numbers(knob, values), 2.5)
end

---Where offsets come from tables, only small ones together with wide margins keep an index in bounds.
---@param list cldrive.fit.MoveList
---@param related cldrive.fit.Knob[]
local function shorten_reach(list, related)
  local knobs = table.move(related, 1, #related, 1, {})
  for _, knob in ipairs(list:steering()) do
    if knob.kind == "number" then table.insert(knobs, knob) end
  end

  for order, content in ipairs(contents.LEAST_INDEXES) do
    list:add_together(knobs, function(knob)
      if knob.kind == "content" and not knob.is_float then return content end
      if knob.kind == "number" and knob.roles.margin then return numbers.constant(WIDE_MARGIN) end
      return nil
    end, order / 2)
  end
end

---@param list cldrive.fit.MoveList
---@param fault cldrive.fit.Fault
function mending.fault(list, fault)
  local roles = list.space.roles
  local related = list.space:knobs_of(roles.accesses[fault.line])
  if not related[1] then related = list:steering() end

  for _, knob in ipairs(related) do
    if knob.kind == "number" then
      mend_number(list, knob, fault)
    elseif knob.kind == "content" then
      list:add(knob, knob.choices, 0)
    elseif knob.kind ~= "shape" then
      if knob.kind == "group" then match_group(list, related, 0.5) end
      if fault.size and fault.size > 1 then
        local side = shapes.power_of_two_below(fault.size)
        list:add(knob, list:resized(knob, { side, side // 2 }), 0.25)
      end
      list:add(knob, knob.choices, 0.75)
    end
  end

  shorten_reach(list, related)

  -- A guard that is one too wide is the usual cause that does not lie on the line itself.
  for _, knob in ipairs(list:steering()) do
    if knob.kind == "number" then mend_number_elsewhere(list, knob, fault) end
    if knob.kind == "group" then list:add(knob, knob.choices, 2) end
  end
  list:add_usual(related, USUAL_ORDER)
  list:add_usual(list:steering(), USUAL_ORDER + 2)
end

-- ---- Races ----

local function separates(knob)
  local roles = knob.kind == "number" and knob.roles or {}
  return roles.pitch or roles.stride or roles.group
end

---@param list cldrive.fit.MoveList
---@param finding opencl.Finding
function mending.race(list, finding)
  local related = races.related_knobs(list.space, finding)
  list:add_together(related, function(knob) return separates(knob) and numbers.dense_stride(knob, 1) or nil end, -1.5)
  list:add_together(related, function(knob) return separates(knob) and numbers.dense_stride(knob, 4) or nil end, 1)

  -- Most often rows overlap, and each pitch must be larger.
  for order, factor in ipairs { 2, 4, 8, 16, 64 } do
    local function larger(knob) return separates(knob) and numbers.scaled(list:present_number(knob), factor) or nil end
    list:add_together(related, larger, order / 2 - 1)
    for _, knob in ipairs(related) do list:add_together({ knob }, larger, order / 2) end
  end

  for _, knob in ipairs(related) do
    if knob.kind == "content" then
      ---@cast knob cldrive.fit.ContentKnob
      list:add(knob, { contents.DISTINCT }, -1)
      if not knob.is_float then
        list:add(knob, contents.SMALL_COUNTS, 1.5)
        list:add(knob, contents.SCATTERED, 2.5)
      end
    elseif knob.kind == "number" then
      ---@cast knob cldrive.fit.NumberKnob
      local value = knob.value(list.result.plan)
      list:add(knob, list:numbers(knob, { value / 2, 1, 0, value + 1, 2 * value, value - 1 }), 1)
      list:add(knob, { numbers.ITEMS, numbers.scaled(numbers.ITEMS, 4) }, 1.25)
    end
  end

  local grid, group = list.space.knobs[Space.GRID], list.space.knobs[Space.GROUP]
  list:add(group, group.choices, finding.space == "local" and 0 or 3)
  match_group(list, related, finding.space == "local" and -1 or 2)
  list:add(grid, list:resized(grid, { 1 }), 4)
  if finding.space ~= "local" then list:add(grid, { shapes.ONE_GROUP }, USUAL_ORDER - 0.5) end
  list:add_usual(related, USUAL_ORDER)
  list:add_usual(list:steering(), USUAL_ORDER + 2)
end

return mending
