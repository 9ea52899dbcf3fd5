-- The limits that several devices have in common, so that one plan suits them all.
local merge = require("cldrive.internal.options").merge

local limits = {}

local DEVICE_LIMITS = { "max_work_group_size", "local_mem_size", "global_mem_size", "max_mem_alloc_size",
  "max_constant_buffer_size" }

---@param device opencl.WorkerDevice Is changed.
---@param other opencl.WorkerDevice
local function narrow_device(device, other)
  for _, name in ipairs(DEVICE_LIMITS) do device[name] = math.min(device[name], other[name]) end

  local sides = {}
  for axis, side in ipairs(device.max_work_item_sizes) do
    sides[axis] = math.min(side, other.max_work_item_sizes[axis] or side)
  end
  device.max_work_item_sizes = sides
end

---@param facts opencl.WorkerKernel
---@param other opencl.WorkerKernel
---@return opencl.WorkerKernel
local function narrower_facts(facts, other)
  return merge(facts, {
    work_group_size = math.min(facts.work_group_size, other.work_group_size),
    local_mem_size = math.max(facts.local_mem_size or 0, other.local_mem_size or 0),
  })
end

---Returns a copy of the first program for `engine.plan`, whose plans then suit the devices of all the programs.
---@param programs cldrive.Program[] Builds of one source. The first must have succeeded; other failures are skipped.
---@return cldrive.Program
function limits.common(programs)
  local first = programs[1]
  local narrowed = merge(first, { device = merge(first.device, {}), facts = merge(first.facts, {}) })

  for _, program in ipairs(programs) do
    if not program.failure then
      narrow_device(narrowed.device, program.device)
      for name, facts in pairs(narrowed.facts) do
        narrowed.facts[name] = narrower_facts(facts, program.facts[name] or facts)
      end
    end
  end
  return narrowed
end

return limits
