-- Predicts what a plan will do by interpreting a few of its work-items. That takes a millisecond
-- at any launch size, and sees what guard pages cannot: local memory, private arrays, endless loops.
local Machine = require "cldrive.internal.fit.model.machine"
local check = require "opencl.check"
local core = require "opencl.core"
local memory = require "cldrive.internal.fit.model.memory"
local plans = require "cldrive.internal.plan"
local recipes = require "cldrive.internal.plan.recipe"
local shapes = require "cldrive.internal.fit.shapes"
local sizes = require "cldrive.internal.plan.sizes"

---@class cldrive.fit.Prediction
---@field faults table<string, number> What goes wrong, and by how far.
---@field unseen? string One of them that a real run would not show.
---@field faulty number About the share of work-items that do something wrong.
---@field active number The share that use a buffer or an image.
---@field changed number How many elements change.
---@field turns number How often a work-item goes round a loop, on average.
---@field flawed boolean Whether it skips every loop, or needs more local memory than some devices have.
---@field counts table<integer, integer> By position, the elements that each pointer needs.
---@field shapes table<integer, integer[]> Likewise, the shape that each image needs.

---@class cldrive.fit.Model
---@field machine cldrive.fit.Machine
---@field [string] any
local Model = {}
Model.__index = Model

local SCATTERED, MANY_SCATTERED = 12, 96
-- A loop that turns more often than this, in one work-item or in all, is taken to be endless.
local ITEM_TURNS, LAUNCH_TURNS = 8192, 1 << 32
-- The statements that a prediction may spend on each part of its sample.
local QUICK_EFFORT, THOROUGH_EFFORT = 4000, 60000
local KNOWN_BYTES = 16 << 20

---As pcall, but an interruption goes through.
function Model.attempt(...)
  local ok, result = pcall(...)
  if not ok then check.raise_if_interrupted(result) end
  return ok, result
end

---Raises where the kernel has something that the model cannot follow.
---@param functions table<string, cldrive.fit.Function[]>
---@param bench cldrive.TrialRunner
---@return cldrive.fit.Model
function Model.create(functions, bench)
  local machine, definition = Machine.create(functions), functions[bench.kernel.name][1]
  assert(#definition.parameters == #bench.kernel.args, "the device reads this source differently")
  return setmetatable({ bench = bench, machine = machine, parameters = definition.parameters,
    run = machine:define(definition), inputs = {}, suspects = {} }, Model)
end

-- ---- Arguments ----

---At least the first `size` bytes that a recipe gives, where it gives so many.
local function first_bytes(recipe, parameter, seed, position, size)
  local count = size // sizes.element(parameter) + 1
  if recipe.generator then
    -- The range of random integers goes by the count, so the user's own is kept where it can be.
    count = recipe.fixed and math.min(recipe.count, KNOWN_BYTES // sizes.element(parameter) + 1) or count
    recipe = plans.copy(recipe)
    recipe.count = count
  end
  local array = recipes.array(recipe, parameter, seed, position) --[[@as opencl.Array]]
  return array:slice(1, math.min(count, #array)):bytes()
end

---Reads the very numbers that the recipe will give. Beyond those that are known, they repeat.
function Model:reader(plan, position)
  local recipe, input = plan.args[position], self.inputs[position]
  local key = recipe.fixed or core.json_encode(recipe)
  if not input or input.key ~= key then input = { key = key, asked = 0 } end
  self.inputs[position] = input
  return function(offset, type)
    if type.kind == "pointer" then return 0 end
    if offset + type.size > input.asked and input.asked < KNOWN_BYTES then
      input.asked = recipe.fixed and KNOWN_BYTES or math.min(2 * offset + 4096, KNOWN_BYTES)
      input.bytes = first_bytes(recipe, self.bench.kernel.args[position], plan.seed, position, input.asked)
    end
    offset = offset % #input.bytes
    return type.format and offset + type.size <= #input.bytes and type.format:unpack(input.bytes, offset + 1) or 0.5
  end
end

function Model:region(plan, position)
  local recipe, device = plan.args[position], self.bench.device
  local parameter = self.bench.kernel.args[position]
  local limit = math.min(device.max_mem_alloc_size, math.max(1 << 28, 256 * sizes.product(plan.gsize)))
  if not shapes.resizable(recipe) and recipe.kind ~= "image" then
    limit = recipe.count * sizes.element(parameter)
  elseif recipe.kind == "local" then
    limit = sizes.local_share(plan, self.bench.kernel, device, self.bench.facts)
  elseif parameter.address_space == "constant" then
    limit = device.max_constant_buffer_size
  end
  local region = memory.region(self.machine, recipe.name, limit)
  if recipe.kind ~= "local" then region.initial = self:reader(plan, position) end
  if recipe.kind == "buffer" or recipe.kind == "image" then
    region.stride, region.changed, region.changes = sizes.element(parameter), {}, 0
  end
  if recipe.kind == "image" then
    region.shape, region.needed = recipe.shape, plans.copy(recipe.shape)
    region.largest = recipe.fixed and recipe.shape or shapes.largest_image(parameter)
  end
  return region
end

function Model:arguments(plan)
  local values, regions = {}, {}
  for position, recipe in ipairs(plan.args) do
    if recipe.kind == "sampler" or recipe.kind == "null" then
      values[position] = 0
    elseif recipe.kind == "value" then
      values[position] = memory.loader(self.parameters[position].type)(self:region(plan, position), 0)
    else
      regions[position] = self:region(plan, position)
      values[position] = { regions[position], 0 }
    end
  end
  return values, regions
end

-- ---- Work-items ----

local function add_box(items, from, to, every)
  local function step(axis) return every and 1 or math.max(1, to[axis] - from[axis]) end
  for z = from[3], to[3], step(3) do
    for y = from[2], to[2], step(2) do
      for x = from[1], to[1], step(1) do items[#items + 1] = { x, y, z } end
    end
  end
end

-- Multiples of these spread evenly over the unit cube.
local STRIDES = { 0.8191725134, 0.6710436067, 0.5497004779 }

local function by_axis(pick) return { pick(1), pick(2), pick(3) } end

---Evenly scattered work-items, which stand for all.
local function scattered_items(plan, count)
  local items = { needed = 2 }
  for i = 1, count do
    items[i] = by_axis(function(axis) return math.floor((0.5 + i * STRIDES[axis]) % 1 * plan.gsize[axis]) end)
  end
  return items
end

---Where indexes go wrong: the corners of the launch, and its first and last groups.
local function edge_items(plan, suspects, whole_groups)
  local gsize, lsize = plan.gsize, plan.lsize
  local first, first_end = { 0, 0, 0 }, by_axis(function(axis) return lsize[axis] - 1 end)
  local last_start = by_axis(function(axis) return gsize[axis] - lsize[axis] end)
  local last, items = by_axis(function(axis) return gsize[axis] - 1 end), { first_end, last_start }
  add_box(items, first, last)
  for _, id in ipairs(suspects) do items[#items + 1] = by_axis(function(axis) return id[axis] % gsize[axis] end) end
  items.needed = #items
  if whole_groups then
    add_box(items, first, first_end, true)
    add_box(items, last_start, last, true)
  end
  return items
end

function Model:start(id, values, halts)
  local machine = self.machine
  machine.id, machine.turns, machine.barriers, machine.active, machine.faults = id, 0, 0, false, {}
  machine.halts = halts
  return Model.attempt(self.run, table.unpack(values))
end

---What is known of a work-item's group. Its items are the signals that its first work-item has
---given by the first barrier.
function Model:group(plan, id, state)
  local leader = by_axis(function(axis) return id[axis] - id[axis] % plan.lsize[axis] end)
  local key, signals = table.concat(leader, ","), self.machine.signals
  if not state.groups[key] then
    for _, cells in ipairs(signals) do cells[0] = 0 end
    if signals[1] then self:start(leader, state.values, true) end
    state.groups[key] = {}
    for i, cells in ipairs(signals) do state.groups[key][i] = cells[0] end
  end
  return state.groups[key]
end

---Runs one work-item, and leaves its tally in the machine. One that the model cannot follow ends there.
function Model:step(plan, id, state)
  local machine, group = self.machine, self:group(plan, id, state)
  for i, cells in ipairs(machine.signals) do cells[0] = group[i] end
  local ok, problem = self:start(id, state.values)
  -- Past the first barrier, signals may keep together work-items that alone would part.
  local barriers = machine.signals[1] and math.min(machine.barriers, 1) or machine.barriers
  if ok then group.barriers = group.barriers or barriers end
  if ok and group.barriers ~= barriers then machine:fault("reach a barrier with only some work-items") end
  if problem == Machine.ENDLESS then machine:fault(problem, 0, true) end
end

---Work-items may write the same elements, so no more change than lie between the first and last.
local function changed_elements(region, scattered_changes, scale)
  if not region.first then return 0 end
  return math.min(math.max(scattered_changes * scale, region.changes), region.last - region.first + 1)
end

---Adds what the last work-item did wrong to a prediction.
function Model:note_faults(result, weight)
  local machine = self.machine
  for what, distance in pairs(machine.faults) do
    result.faults[what] = math.max(result.faults[what] or 0, distance)
    if not machine.shows[what] and (not result.unseen or what < result.unseen) then result.unseen = what end
  end
  result.faulty = result.faulty + (next(machine.faults) and weight or 0)
end

---Runs work-items until their share of the effort is spent, and returns how many it ran. It goes on
---for those that are `needed`, unless there is a fault already.
function Model:run_items(plan, items, state, each)
  local machine, result, count = self.machine, state.result, 0
  local limit = machine.effort + (state.thorough and THOROUGH_EFFORT or QUICK_EFFORT)
  for i, id in ipairs(items) do
    local spent = machine.effort > limit and (i > items.needed or result.faulty > 0)
    if spent or result.faults[Machine.ENDLESS] then break end
    self:step(plan, id, state)
    if state.thorough and next(machine.faults) and result.faulty == 0 then table.insert(self.suspects, id) end
    self:note_faults(result, 0.5 / #items)
    if each then each() end
    count = i
  end
  return count
end

---A thorough prediction runs whole work-groups, and later ones include any work-item that it catches.
---@param plan cldrive.Plan
---@param thorough? boolean
---@return cldrive.fit.Prediction
function Model:predict(plan, thorough)
  local machine, total = self.machine, sizes.product(plan.gsize)
  machine.launch, machine.turn_limit = plan, math.max(1024, math.min(ITEM_TURNS, LAUNCH_TURNS // total))
  machine.looped = false
  local values, regions = self:arguments(plan)
  local result = { faults = {}, faulty = 0, active = 0, changed = 0, turns = 0, counts = {}, shapes = {} }
  local state, changes = { result = result, values = values, groups = {}, thorough = thorough }, {}
  local seen = self:run_items(plan, scattered_items(plan, thorough and MANY_SCATTERED or SCATTERED), state, function()
    result.active, result.turns = result.active + (machine.active and 1 or 0), result.turns + machine.turns
  end)
  result.active, result.turns = result.active / seen, result.turns / seen
  result.flawed = machine.looped and result.turns == 0
  for position, region in pairs(regions) do changes[position] = region.changes end
  self:run_items(plan, edge_items(plan, self.suspects, thorough), state)
  local portable = shapes.portable_local_share(plan, self.bench)
  for position, parameter in ipairs(self.bench.kernel.args) do
    local region, size = regions[position], sizes.element(parameter)
    if region then
      result.counts[position], result.shapes[position] = (region.reach + size - 1) // size, region.needed
      result.changed = result.changed + changed_elements(region, changes[position], total / seen)
      result.flawed = result.flawed or plan.args[position].kind == "local" and not plan.args[position].fixed
        and region.reach > portable
    end
  end
  return result
end

return Model
