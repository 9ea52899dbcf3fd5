-- The global and local sizes that a search may choose from, likeliest first.
local recipes = require "cldrive.internal.plan.recipe"
local sizes = require "cldrive.internal.plan.sizes"

local shapes = {}

local USUAL_SIZE = 64
-- By how many axes the kernel uses.
local SIDES = { { 64, 256, 1024, 16 }, { 32, 64, 16, 8 }, { 8, 16, 4 } }
local GROUPS = {
  { { 32 }, { 64 }, { 256 }, { 16 }, { 128 }, { 8 }, { 4 }, { 1 } },
  { { 8, 8 }, { 16, 16 }, { 32, 1 }, { 1, 32 }, { 4, 4 }, { 32, 8 }, { 2, 2 }, { 1, 1 } },
  { { 4, 4, 4 }, { 8, 8, 1 }, { 8, 8, 4 }, { 2, 2, 2 }, { 1, 1, 1 } },
}
local LARGEST_IMAGES = {
  image1d = { 8192 }, image1d_buffer = { 65536 }, image1d_array = { 8192, 256 }, image2d = { 8192, 8192 },
  image2d_array = { 8192, 8192, 256 }, image3d = { 2048, 2048, 2048 },
}
-- The least local memory that OpenCL promises.
local PORTABLE_LOCAL_BYTES = 32 << 10

---The axes that the kernel uses, in order; at least one.
local function used_axes(roles, plan)
  local axes = {}
  for axis = 1, 3 do
    local used = plan.fixed.gsize and plan.gsize[axis] > 1 or not plan.fixed.gsize and roles.axes[axis]
    if used then axes[#axes + 1] = axis end
  end
  return axes[1] and axes or { 1 }
end

---Three sizes: `pick(i)` on the i-th axis in use, and 1 on the others.
local function spread(axes, pick)
  local three = { 1, 1, 1 }
  for i, axis in ipairs(axes) do three[axis] = math.max(1, pick(i) or 1) end
  return three
end

---By axis, the scalars of one role that the user fixed: a given width suggests the global size.
local function given_scalars(plan, roles, kind)
  local given = {}
  for position, recipe in ipairs(plan.args) do
    local role = (roles.of[tostring(position)] or {})[kind]
    local value = recipe.fixed and recipe.kind == "value" and recipe.values and math.tointeger(recipe.values[1]) or 0
    local axis = role and next(role.axes)
    if axis and not next(role.axes, axis) and value > 0 and value <= 1 << 24 then
      given[axis] = math.max(given[axis] or 0, value)
    end
  end
  return given
end

---@param plan cldrive.Plan
---@param roles cldrive.fit.Roles
---@param size integer The size of a buffer that the user left open.
---@return integer[][]
function shapes.grids(plan, roles, size)
  if plan.fixed.gsize then return { plan.gsize } end
  local axes, given, grids = used_axes(roles, plan), given_scalars(plan, roles, "extent"), {}
  local sides = SIDES[#axes]
  local function root(count) return math.floor(count ^ (1 / #axes) + 1e-6) end
  local function add(pick) grids[#grids + 1] = spread(axes, pick) end
  for _, recipe in ipairs(plan.args) do
    if recipe.fixed and recipe.kind == "image" then add(function(i) return given[axes[i]] or recipe.shape[i] end) end
  end
  -- A size of the user's own is what the buffers should have, if they can.
  local side = size == USUAL_SIZE and sides[1] or root(size)
  add(function(i) return given[axes[i]] or #axes > 1 and side > 8 and side // 8 * 8 or side end)
  for _, recipe in ipairs(plan.args) do
    for share = 1, recipe.fixed and recipe.kind == "buffer" and 4 or 0 do
      add(function() return root(recipe.count // share) end)
    end
  end
  for _, other in ipairs(sides) do add(function() return other end) end
  return grids
end

---@param plan cldrive.Plan
---@param roles cldrive.fit.Roles
---@return integer[][]
function shapes.groups(plan, roles)
  if plan.fixed.lsize then return { plan.lsize } end
  local axes, given, groups = used_axes(roles, plan), given_scalars(plan, roles, "group"), {}
  local usual = GROUPS[#axes]
  groups[1] = spread(axes, function(i) return given[axes[i]] or roles.group[axes[i]] or usual[1][i] end)
  for _, group in ipairs(usual) do groups[#groups + 1] = spread(axes, function(i) return group[i] end) end
  return groups
end

---Whether a search may change an argument's size: the user has not, nor are its numbers listed.
---@param recipe cldrive.Recipe
---@return boolean
function shapes.resizable(recipe) return not recipe.fixed and (not recipe.values or recipes.constant(recipe) ~= nil) end

---The largest shape that every device with images takes.
---@param parameter cldrive.KernelArg
---@return integer[]
function shapes.largest_image(parameter) return LARGEST_IMAGES[parameter.image_type] end

---The work-items along an axis that can have work: no more than a 2-D image has pixels there.
---@param plan cldrive.Plan
---@param axis integer
---@return integer
function shapes.extent(plan, axis)
  for _, recipe in ipairs(plan.args) do
    local open = recipe.kind == "image" and not recipe.fixed and #recipe.shape == 2
    if open then return math.min(plan.gsize[axis], LARGEST_IMAGES.image2d[1]) end
  end
  return plan.gsize[axis]
end

---The most bytes that each open local argument can have on this device and on any other.
---@param plan cldrive.Plan
---@param bench cldrive.TrialRunner
---@return integer
function shapes.portable_local_share(plan, bench)
  local modest = { local_mem_size = math.min(bench.device.local_mem_size, PORTABLE_LOCAL_BYTES) }
  return sizes.local_share(plan, bench.kernel, modest --[[@as opencl.WorkerDevice]], bench.facts)
end

---Gives a plan the sizes nearest to these that the device allows. A size that the user fixed stays.
---@param plan cldrive.Plan
---@param bench cldrive.TrialRunner
function shapes.apply(plan, grid, group, bench)
  local room = bench.facts.work_group_size
  if not plan.fixed.gsize then plan.dimensions = 1 end
  for axis = 1, 3 do
    local size = group[axis]
    if plan.fixed.lsize and not plan.fixed.gsize then
      plan.gsize[axis] = (grid[axis] + size - 1) // size * size
    elseif not plan.fixed.lsize then
      size = math.min(size, room, bench.device.max_work_item_sizes[axis])
      local stretches = not plan.fixed.gsize and grid[axis] > 1 and sizes.product(grid) >= USUAL_SIZE
      plan.gsize[axis] = stretches and size % grid[axis] == 0 and size or grid[axis]
      while plan.gsize[axis] % size ~= 0 do size = size - 1 end
      plan.lsize[axis], room = size, room // size
    end
    if plan.gsize[axis] > 1 then plan.dimensions = math.max(plan.dimensions, axis) end
  end
end

return shapes
