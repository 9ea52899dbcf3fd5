-- Runs a plan until its buffers, images and local memory are large enough, and then cuts them to what the kernel used.
local aliases = require "cldrive.internal.plan.aliases"
local contents = require "cldrive.internal.fit.contents"
local recipes = require "cldrive.internal.plan.recipe"
local sizes = require "cldrive.internal.plan.sizes"

---@class cldrive.fit.Sizing
---@field space cldrive.fit.Space
---@field plan cldrive.Plan It is changed in place.
---@field try fun(plan: cldrive.Plan): cldrive.Trial
---@field most_bytes integer The limit for one buffer.
---@field least table<integer, integer> By position, the lowest count that might do, where guard pages had to tell.
---@field is_capped? boolean Whether a buffer needs more than `most_bytes`, but no more than a plan may have.
local Sizing = {}
Sizing.__index = Sizing

local sizing = {}

local MOST_ROUNDS = 6
local MOST_BYTES, MOST_BYTES_EACH = 256 << 20, 256
-- Without a hint, a buffer starts with this many elements for each work-item.
local USUAL_ELEMENTS_EACH = 2
-- A small buffer starts this many times larger than it is likely to need, which often saves a run.
local SPARE_FACTOR, SPARE_BYTES = 8, 32 << 10
local LEAST_LOCAL_COUNT = 64
-- The local memory that is left for the checks.
local RESERVED_LOCAL_BYTES = 256
-- The least local memory that OpenCL promises.
local PORTABLE_LOCAL_BYTES = 32 << 10
-- A guard locates a stray read only to within a page, of at most this many bytes.
local PAGE_BYTES = 1 << 16
local IMAGE_AXES = { width = 1, height = 2, depth = 3 }

---The most bytes that a plan's buffer may have.
---@param plan cldrive.Plan
---@return integer
function sizing.most_bytes(plan) return math.max(MOST_BYTES, MOST_BYTES_EACH * sizes.product(plan.gsize)) end

local function local_share(plan, runner, bytes)
  return sizes.local_share(plan, runner.kernel, { local_mem_size = bytes }, runner.facts)
end

---The bytes that each open local argument can have on this device and on any other.
---@param plan cldrive.Plan
---@param runner cldrive.TrialRunner
---@return integer
function sizing.portable_local_share(plan, runner)
  return local_share(plan, runner, math.min(runner.device.local_mem_size - RESERVED_LOCAL_BYTES, PORTABLE_LOCAL_BYTES))
end

function Sizing:element(position) return sizes.element(self.space.runner.kernel.args[position]) end

---The most elements that an argument may have, where a buffer may have this many bytes.
function Sizing:most(position, bytes)
  local runner = self.space.runner
  if self.plan.args[position].kind == "local" then
    bytes = local_share(self.plan, runner, runner.device.local_mem_size - RESERVED_LOCAL_BYTES)
  elseif runner.kernel.args[position].address_space == "constant" then
    bytes = math.min(bytes, runner.device.max_constant_buffer_size)
  end
  return math.min(bytes, runner.device.max_mem_alloc_size) // self:element(position)
end

---@param hints table<integer, integer>? The counts that a similar plan needed.
---@param is_checked boolean
function Sizing:start(hints, is_checked)
  local usual = USUAL_ELEMENTS_EACH * sizes.product(self.plan.gsize)
  for position, recipe in ipairs(self.plan.args) do
    if self.space:is_resizable(position) then
      -- A need that no buffer could meet came from a stray index, and would make every run slow.
      local hint = hints and hints[position]
      if is_checked and hint and hint > self:most(position, self.most_bytes) then hint = nil end

      if recipe.kind == "local" then
        local portable = sizing.portable_local_share(self.plan, self.space.runner) // self:element(position)
        recipe.count = math.max(1, math.min(hint or 1, self:most(position, self.most_bytes)), portable)
      elseif recipe.kind == "buffer" and (is_checked or hint) then
        local least = self.space.base.args[position].count --[[@as integer]]
        local count = hint or usual
        if is_checked then
          least = math.min(least, usual)
          local spare = math.min(SPARE_FACTOR * math.max(count, usual), SPARE_BYTES // self:element(position))
          count = math.max(count, spare)
        end
        recipe.count = math.max(least, math.min(count, self:most(position, self.most_bytes)))
      end
    end
  end
end

---Enlarges an argument if it needs more and may have it, and returns whether it did.
---@param position integer
---@param needed integer
---@param spare integer More than is needed, if there is room.
---@return boolean
function Sizing:grow(position, needed, spare)
  local recipe, most = self.plan.args[position], self:most(position, self.most_bytes)
  if needed <= recipe.count or not self.space:is_resizable(position) then return false end
  if needed > most then
    if needed <= self:most(position, sizing.most_bytes(self.plan)) then self.is_capped = true end
    return false
  end

  recipe.count = math.min(needed + spare, most)
  return true
end

---Doubles one side of an image, or more if that is needed.
---@return boolean grew
function Sizing:grow_image(position, axis, needed)
  local recipe = self.plan.args[position]
  if not self.space:is_resizable(position) or needed <= recipe.shape[axis] then return false end

  local others = recipe.count // recipe.shape[axis]
  local longest = contents.largest_image(self.space.runner.kernel.args[position])[axis]
  longest = math.min(longest, self:most(position, self.most_bytes) // others)
  if needed > longest then return false end

  recipe.shape[axis] = math.min(math.max(needed, 2 * recipe.shape[axis]), longest)
  recipes.reshape(recipe, recipe.shape)
  return true
end

---By position, the elements from the start of each pointer argument to the last that a run tried to access.
---@param counts opencl.Counts
---@return table<integer, integer>
function Sizing:needs(counts)
  local needs = {}
  for _, range in ipairs(counts.ranges) do
    local last = math.max(range.read and range.read[2] or 0, range.written and range.written[2] or 0)
    needs[range.argument] = sizes.divide_up(last, self:element(range.argument))
  end

  -- What an alias needs, its owner must have.
  for position, alias in ipairs(self.plan.args) do
    if alias.same_as and alias.kind == "buffer" then
      local owner, count = aliases.owner(self.plan, alias), alias.origin and alias.count or needs[position] or 0
      local last = (alias.origin or 0) + count * self:element(position)
      needs[owner] = math.max(needs[owner] or 0, sizes.divide_up(last, self:element(owner)))
    end
  end
  return needs
end

---@param trial cldrive.Trial
---@param round integer
---@return boolean grew
function Sizing:enlarge(trial, round)
  local grew = false

  -- A need that has grown twice depends on what lies beyond the buffer's end, and will grow again.
  for position, needed in pairs(trial.counts and self:needs(trial.counts) or {}) do
    if self:grow(position, needed, round > 1 and needed or 0) then grew = true end
  end

  local finding = trial.finding or {}
  for position, recipe in ipairs(self.plan.args) do
    if recipe.kind == "image" and recipe.name == finding.name and finding.index then
      local axis = IMAGE_AXES[finding.message:match("(%l+) is %d+$")] or #recipe.shape
      if self:grow_image(position, axis, finding.index + 1) then grew = true end
    end
  end

  for _, overrun in ipairs(trial.overruns or {}) do
    local position = overrun.argument
    local recipe = self.plan.args[position]
    if overrun.lowest < 0 then return false end

    if recipe.kind == "image" then
      local slice = recipe.count // recipe.shape[#recipe.shape]
      if self:grow_image(position, #recipe.shape, overrun.highest // slice + 1) then grew = true end
    else
      self.least[position] = math.max(recipe.count + 1, overrun.highest + 1 - PAGE_BYTES // self:element(position))
      if self:grow(position, math.max(recipe.count + 1, overrun.highest + 1), 0) then grew = true end
    end
  end
  return grew
end

---Halves each buffer that guard pages made too large, for as long as the kernel passes.
---@param trial cldrive.Trial
---@return cldrive.Trial
function Sizing:halve(trial)
  for position, recipe in ipairs(self.plan.args) do
    while self.least[position] and recipe.count // 2 >= self.least[position] do
      local count = recipe.count
      recipe.count = count // 2
      local smaller = self.try(self.plan)
      if smaller.outcome ~= "PASS" then
        recipe.count = count
        break
      end
      trial = smaller
    end
  end
  return trial
end

---Gives each buffer what it needs, but no less than the user's `size`. Local memory gets a power of two.
---@param needs table<integer, integer>
function Sizing:cut(needs)
  for position, recipe in ipairs(self.plan.args) do
    local needed = math.max(needs[position] or 1, 1)
    if self.space:is_resizable(position) and recipe.kind == "buffer" then
      recipe.count = math.max(math.min(needed, recipe.count), self.space.base.args[position].count)
    elseif self.space:is_resizable(position) and recipe.kind == "local" then
      local rounded = 1 << math.ceil(math.log(needed, 2))
      recipe.count = math.min(recipe.count, math.max(rounded, LEAST_LOCAL_COUNT))
    end
  end
end

---Sizes a plan in place, without running it.
---@param space cldrive.fit.Space
---@param plan cldrive.Plan
---@param needs table<integer, integer>
function sizing.apply(space, plan, needs)
  local self = setmetatable({ space = space, plan = plan, most_bytes = sizing.most_bytes(plan) }, Sizing)
  self:start(needs, false)
  self:cut(needs)
end

---@class cldrive.fit.SizingOptions
---@field try fun(plan: cldrive.Plan): cldrive.Trial
---@field is_checked boolean
---@field most_bytes integer
---@field hints? table<integer, integer>

---Sizes a plan in place.
---@param space cldrive.fit.Space
---@param plan cldrive.Plan
---@param options cldrive.fit.SizingOptions
---@return cldrive.Trial trial What became of the plan.
---@return table<integer, integer>? needs The elements that each pointer argument needs, if the run was counted.
---@return boolean? is_capped Whether a higher `most_bytes` might help.
function sizing.run(space, plan, options)
  local self = setmetatable({ space = space, plan = plan, try = options.try, most_bytes = options.most_bytes,
    least = {} }, Sizing)
  self:start(options.hints, options.is_checked)

  local trial = self.try(plan)
  for round = 1, MOST_ROUNDS do
    if not self:enlarge(trial, round) then break end
    trial = self.try(plan)
  end

  if not trial.counts then
    if trial.outcome == "PASS" then trial = self:halve(trial) end
    return trial, nil, self.is_capped
  end

  local needs = self:needs(trial.counts)
  self:cut(needs)
  return trial, needs, self.is_capped
end

return sizing
