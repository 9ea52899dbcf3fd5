-- Launch sizes and local memory that suit a device.
local check = require "opencl.check"

local sizes = {}

sizes.USUAL_GLOBAL_SIZE = { 64, 1, 1 }
local USUAL_LOCAL_SIZE = 32
-- Drivers start each local argument on a boundary that suits the widest type, long16.
local LOCAL_ALIGNMENT = 128

---@param list integer[] One to three sizes.
---@return integer[]
function sizes.three(list) return { list[1], list[2] or 1, list[3] or 1 } end

---@param list integer[] Three sizes.
---@return integer
function sizes.product(list) return list[1] * list[2] * list[3] end

---The largest work-group of up to 32 that divides the global size and that the kernel can have.
---@param gsize integer[]
---@param device opencl.WorkerDevice
---@param facts opencl.WorkerKernel
---@return integer[]
function sizes.choose_local(gsize, device, facts)
  local size = math.max(1, math.min(USUAL_LOCAL_SIZE, facts.work_group_size, device.max_work_item_sizes[1]))
  while gsize[1] % size ~= 0 do size = size - 1 end
  return { size, 1, 1 }
end

---Gives a plan its dimensions, its sizes, and the note of which of them were not ours to choose.
---@param plan cldrive.Plan
---@param settings { gsize?: integer[], lsize?: integer[] }
---@param required integer[]? The kernel's reqd_work_group_size.
---@param device opencl.WorkerDevice
---@param facts opencl.WorkerKernel
function sizes.choose(plan, settings, required, device, facts)
  local gsize, lsize = settings.gsize or sizes.USUAL_GLOBAL_SIZE, settings.lsize or required
  plan.fixed = { gsize = settings.gsize ~= nil, lsize = lsize ~= nil }
  plan.gsize = sizes.three(gsize)
  plan.lsize = lsize and sizes.three(lsize) or sizes.choose_local(plan.gsize, device, facts)
  plan.dimensions = #gsize
  for axis, size in ipairs(plan.lsize) do
    if required and not settings.gsize then plan.gsize[axis] = (plan.gsize[axis] + size - 1) // size * size end
    if size > 1 then plan.dimensions = math.max(plan.dimensions, axis) end
  end
end

---The bytes of one of a parameter's elements.
---@param parameter cldrive.KernelArg
---@return integer
function sizes.element(parameter)
  return parameter.kind == "image" and 16 or parameter.type and parameter.type.size or 1
end

---Whether a parameter points to a type whose size is not known, such as a struct that is never defined.
---@param parameter cldrive.KernelArg
---@return boolean
function sizes.is_unknown(parameter)
  return parameter.kind == "pointer" and not parameter.type and parameter.type_name ~= "void"
end

---Explains an overrun of a buffer whose size was a guess of ours, which is no fault of the kernel.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param overruns opencl.Overrun[]?
---@return string?
function sizes.wrong_guess(plan, kernel, overruns)
  for _, overrun in ipairs(overruns or {}) do
    local parameter, recipe = kernel.args[overrun.argument], plan.args[overrun.argument]
    if sizes.is_unknown(parameter) and not recipe.fixed and overrun.lowest >= 0 then
      return ("the size of %s is not known, and %s needs more than the %d bytes that it was given; "
        .. "try --fit or --arg %s=zeros:BYTES"):format(parameter.type_name, recipe.name, recipe.count, recipe.name)
    end
  end
end

---The most bytes that each local argument whose size the user left open may have.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param device opencl.WorkerDevice
---@param facts opencl.WorkerKernel
---@return integer
function sizes.local_share(plan, kernel, device, facts)
  local function blocks(bytes) return (bytes + LOCAL_ALIGNMENT - 1) // LOCAL_ALIGNMENT end
  local free, open = device.local_mem_size // LOCAL_ALIGNMENT - blocks(facts.local_mem_size or 0), 0
  for position, recipe in ipairs(plan.args) do
    if recipe.kind == "local" and recipe.fixed then
      free = free - blocks(recipe.count * sizes.element(kernel.args[position]))
    elseif recipe.kind == "local" then
      open = open + 1
    end
  end
  return math.max(free, 0) // math.max(open, 1) * LOCAL_ALIGNMENT
end

---Refuses arguments that the device cannot hold, before any memory is taken for them.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param device opencl.WorkerDevice
function sizes.check_memory(plan, kernel, device)
  local total = 0.0
  for position, recipe in ipairs(plan.args) do
    if recipe.kind == "buffer" or recipe.kind == "image" then
      local size = sizes.element(kernel.args[position])
      if recipe.count > device.max_mem_alloc_size // size then
        check.fail("value", "%s would have %d elements, but the largest buffer of %s holds %d; use a smaller size",
          recipe.name, recipe.count, device.name, device.max_mem_alloc_size // size)
      end
      total = total + recipe.count * size
    end
  end
  if total > device.global_mem_size then
    check.fail("value", "the arguments would take %.0f bytes, but %s has %d; use a smaller size",
      total, device.name, device.global_mem_size)
  end
end

---Names a constant argument that is larger than the device promises to take. Some take it anyway, so
---this explains a failure and refuses nothing.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param device opencl.WorkerDevice
---@return string?
function sizes.excess_constant(plan, kernel, device)
  for position, parameter in ipairs(kernel.args) do
    local most = parameter.address_space == "constant" and device.max_constant_buffer_size // sizes.element(parameter)
    if most and plan.args[position].count > most then
      return ("%s has %d elements, but the constant memory of %s holds %d; try --arg %s=arange:%d"):format(
        parameter.name, plan.args[position].count, device.name, most, parameter.name, most)
    end
  end
end

return sizes
