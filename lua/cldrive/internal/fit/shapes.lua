-- The global and local sizes that a search may choose from, likeliest first.
local sizes = require "cldrive.internal.plan.sizes"

---A choice of the global size.
---@class cldrive.fit.Grid: cldrive.fit.Choice
---@field sides integer[] Three sizes.
---@field is_exact? boolean The user's inputs suggest it, so the group gives way to it and not the other way round.
---@field is_one_group? boolean Whether the launch is a single work-group, whatever `sides` has.

---A choice of the local size.
---@class cldrive.fit.Group: cldrive.fit.Choice
---@field sides integer[]

local shapes = {}

local USUAL_SIZE, USUAL_GROUP = 64, 32
-- These two are by the number of axes.
local SIDES = { { 64, 256, 1024, 16 }, { 32, 64, 16, 8 }, { 8, 16, 4 } }
local GROUPS = {
  { { 32 }, { 64 }, { 256 }, { 16 }, { 128 }, { 8 }, { 4 }, { 512 }, { 2 }, { 1 } },
  { { 8, 8 }, { 16, 16 }, { 32, 1 }, { 1, 32 }, { 4, 4 }, { 32, 8 }, { 16, 4 }, { 64, 1 }, { 4, 16 }, { 32, 32 },
    { 2, 2 }, { 1, 1 } },
  { { 4, 4, 4 }, { 8, 8, 1 }, { 16, 16, 1 }, { 8, 8, 4 }, { 32, 1, 1 }, { 8, 8, 8 }, { 2, 2, 2 }, { 1, 1, 1 } },
}
-- A constant that multiplies a group's id is no group size if it is smaller than this, by the number of axes.
local LEAST_HINTS = { 16, 4, 2 }
-- Nor is it, or the length of an array, if it is larger than this.
local MOST_HINTS = { 256, 32, 8 }
local LONGEST_SQUARE_SIDE = 16
local MOST_GIVEN_EXTENT = 1 << 24
-- A buffer that the user gave may have this many elements for each work-item.
local MOST_ELEMENTS_EACH = 4

---@param count number At least 1.
---@return integer
function shapes.power_of_two_below(count) return 1 << math.floor(math.log(count, 2) + 1e-9) end

---The axes that the kernel uses, or that the user's launch has. There is at least one.
local function used_axes(roles, plan)
  local axes = {}
  for axis = 1, 3 do
    local used = roles.uses[axis] ~= nil
    if plan.fixed.gsize then used = plan.gsize[axis] > 1 end
    if used then table.insert(axes, axis) end
  end
  return axes[1] and axes or { 1 }
end

---Three sizes: `pick(n)` on the n-th of some axes, and 1 on the others.
local function spread(axes, pick)
  local three = { 1, 1, 1 }
  for n, axis in ipairs(axes) do three[axis] = math.max(1, pick(n) or 1) end
  return three
end

---By axis, the scalars of one role that the user gave. A given width suggests the global size.
local function given_scalars(plan, roles, kind)
  local given = {}
  for position, recipe in ipairs(plan.args) do
    local role = (roles.of[tostring(position)] or {})[kind]
    if role and recipe.fixed and recipe.kind == "value" and recipe.values then
      local axis, value = next(role.axes), math.tointeger(recipe.values[1]) or 0
      local has_more_axes = next(role.axes, axis) ~= nil
      if axis and not has_more_axes and value > 0 and value <= MOST_GIVEN_EXTENT then
        given[axis] = math.max(given[axis] or 0, value)
      end
    end
  end
  return given
end

---@param sides integer[]
---@param is_exact? boolean
---@return cldrive.fit.Grid|cldrive.fit.Group
function shapes.choice(sides, is_exact)
  return { name = table.concat(sides, ",") .. (is_exact and "!" or ""), sides = sides, is_exact = is_exact }
end

---@type cldrive.fit.Grid
shapes.ONE_GROUP = { name = "one group", sides = { 1, 1, 1 }, is_one_group = true }

---@param plan cldrive.Plan
---@param roles cldrive.fit.Roles
---@param size integer The user's `size`.
---@return cldrive.fit.Grid[]
function shapes.grids(plan, roles, size)
  if plan.fixed.gsize then return { shapes.choice(plan.gsize, true) } end

  local axes, given, grids = used_axes(roles, plan), given_scalars(plan, roles, "extent"), {}
  local usual = SIDES[#axes]
  local function root(count) return math.floor(count ^ (1 / #axes) + 1e-6) end
  local function add(is_exact, pick) table.insert(grids, shapes.choice(spread(axes, pick), is_exact)) end

  for _, recipe in ipairs(plan.args) do
    if recipe.fixed and recipe.kind == "image" then
      add(true, function(n) return given[axes[n]] or recipe.shape[n] end)
    end
  end

  -- A size of the user's own is what the buffers should have, if they can.
  local side = usual[1]
  if size ~= USUAL_SIZE then side = root(size) end
  if #axes > 1 and side > 8 then side = side // 8 * 8 end
  add(size ~= USUAL_SIZE or next(given) ~= nil, function(n) return given[axes[n]] or side end)

  for _, recipe in ipairs(plan.args) do
    if recipe.fixed and recipe.kind == "buffer" then
      for each = 1, MOST_ELEMENTS_EACH do add(true, function() return root(recipe.count // each) end) end
    end
  end
  for _, other in ipairs(usual) do add(false, function() return other end) end
  table.insert(grids, shapes.ONE_GROUP)
  return grids
end

---The side of a group that the source seems to be written for, if it gives a hint.
local function hinted_side(roles, axis, axis_count)
  local multiplier, room, step = roles.group[axis], roles.room[axis], roles.steps[axis]
  -- Where each work-item does several elements of a tile, the group is smaller than the tile.
  if step and step >= LEAST_HINTS[axis_count] and (multiplier or step) % step == 0 then multiplier = step end
  if multiplier and (multiplier < LEAST_HINTS[axis_count] or multiplier > MOST_HINTS[1]) then multiplier = nil end
  if multiplier and multiplier <= (room or multiplier) then return multiplier end
  if room and room >= 1 then return shapes.power_of_two_below(math.min(room, MOST_HINTS[axis_count])) end
  return nil
end

---The first guess of a group's sides, for each of the axes on which a group's work-items differ.
local function likeliest_sides(plan, roles, axes)
  local given, sides = given_scalars(plan, roles, "group"), {}
  for n, axis in ipairs(axes) do sides[n] = given[axis] or hinted_side(roles, axis, #axes) end

  -- Work-items that share local memory but differ only in an id that they never ask for would use the same places.
  local asks_local = false
  for _, uses in pairs(roles.uses) do asks_local = asks_local or uses["local"] end
  for n, axis in ipairs(axes) do
    if asks_local and roles.cooperates and not (roles.uses[axis] or {})["local"] then sides[n] = 1 end
  end
  local is_flat = #axes == 2 and (sides[1] == 1 or sides[2] == 1)
  if is_flat then return { sides[1] or USUAL_GROUP, sides[2] or USUAL_GROUP } end

  -- Small groups with one side given are most often square.
  local known = sides[1] or sides[2]
  if #axes == 2 and known and known <= LONGEST_SQUARE_SIDE then sides = { sides[1] or known, sides[2] or known } end

  -- A kernel that cannot tell groups apart gets only one, which should not be small.
  local uses = roles.uses[axes[1]]
  if #axes == 1 and uses and not uses.global and not uses.group then sides[1] = sides[1] or USUAL_SIZE end
  return sides
end

---@param plan cldrive.Plan
---@param roles cldrive.fit.Roles
---@return cldrive.fit.Group[]
function shapes.groups(plan, roles)
  if plan.fixed.lsize then return { shapes.choice(plan.lsize) } end

  -- Where a kernel asks only for the group's id, more work-items in a group would all do the same.
  local axes = {}
  for _, axis in ipairs(used_axes(roles, plan)) do
    local uses = roles.uses[axis]
    if not uses or uses.global or uses["local"] then table.insert(axes, axis) end
  end
  if not axes[1] then return { shapes.choice { 1, 1, 1 } } end

  local usual, sides = GROUPS[#axes], likeliest_sides(plan, roles, axes)
  local groups = { shapes.choice(spread(axes, function(n) return sides[n] or usual[1][n] end)) }
  for _, group in ipairs(usual) do
    table.insert(groups, shapes.choice(spread(axes, function(n) return group[n] end)))
  end
  return groups
end

---The global size on one axis, for a grid that may be changed to suit the group.
local function stretched_side(grid, side, axis, roles)
  local uses = roles.uses[axis]
  if grid.is_one_group or (uses and not uses.global and not uses.group) then return side end

  -- With a second group, a race between groups can show.
  local groups = sizes.divide_up(grid.sides[axis], side)
  if uses and (uses.group or uses["local"]) then groups = math.max(groups, 2) end
  return groups * side
end

---Gives a plan the sizes nearest to these that the device allows. A size that the user fixed stays.
---@param plan cldrive.Plan
---@param grid cldrive.fit.Grid
---@param group cldrive.fit.Group
---@param roles cldrive.fit.Roles
---@param runner cldrive.TrialRunner
function shapes.apply(plan, grid, group, roles, runner)
  local room = runner.facts.work_group_size
  if not plan.fixed.gsize then plan.dimensions = 1 end

  for axis = 1, 3 do
    local side = group.sides[axis]
    if not plan.fixed.lsize then
      side = math.min(side, room, runner.device.max_work_item_sizes[axis])
      while grid.is_exact and grid.sides[axis] % side ~= 0 do side = side - 1 end
      plan.lsize[axis], room = side, room // side
    end

    if grid.is_exact and not plan.fixed.gsize then
      plan.gsize[axis] = sizes.divide_up(grid.sides[axis], side) * side
    elseif not plan.fixed.gsize then
      plan.gsize[axis] = stretched_side(grid, side, axis, roles)
    end
    local is_shifted = plan.offset and plan.offset[axis] > 0
    if plan.gsize[axis] > 1 or is_shifted then plan.dimensions = math.max(plan.dimensions, axis) end
  end
end

---Cuts a large launch down, and keeps the size of its groups.
---@param plan cldrive.Plan
---@param times integer How many times the usual size each side may have. A single side gets the square of it.
function shapes.shrink(plan, times)
  local axis_count = 0
  for _, side in ipairs(plan.gsize) do
    if side > 1 then axis_count = axis_count + 1 end
  end

  if axis_count == 1 then times = times * times end

  for axis, side in ipairs(plan.lsize) do
    local groups = math.max(2, sizes.divide_up(SIDES[math.max(axis_count, 1)][1], side))
    plan.gsize[axis] = math.min(plan.gsize[axis], times * groups * side)
  end
end

return shapes
