-- Chooses launch sizes and amounts of local memory that suit a device, and checks a plan against the device's limits.
local core = require "opencl.core"
local check = require "opencl.check"

local sizes = {}

sizes.USUAL_GLOBAL_SIZE = { 64, 1, 1 }
local USUAL_LOCAL_SIZE = 32
-- Drivers start each local argument on a boundary that suits the widest type, long16.
local LOCAL_ALIGNMENT = 128
-- Without a format of its own, a pixel is a float4, an int4 or a uint4.
local PIXEL_BYTES = 16

---Returns how many pieces of `step` are needed to cover `amount`.
---@param amount integer
---@param step integer
---@return integer
function sizes.divide_up(amount, step) return (amount + step - 1) // step end

---Pads a size to three dimensions with ones.
---@param list integer[] One to three sizes.
---@return integer[]
function sizes.three(list) return { list[1], list[2] or 1, list[3] or 1 } end

---Pads a global offset to three dimensions. Returns nil where there is none, or it is all zeros.
---@param list integer[]?
---@return integer[]?
function sizes.offset(list)
  if not list then return nil end
  local offset = { list[1] or 0, list[2] or 0, list[3] or 0 }
  if offset[1] == 0 and offset[2] == 0 and offset[3] == 0 then return nil end
  return offset
end

---@param list integer[] Three sizes.
---@return integer
function sizes.product(list) return list[1] * list[2] * list[3] end

---Returns the largest work-group, up to the usual size, that divides the global size and that the kernel allows.
---@param gsize integer[]
---@param device opencl.WorkerDevice
---@param kernel_info opencl.WorkerKernel
---@return integer[]
local function default_local_size(gsize, device, kernel_info)
  local size = math.max(1, math.min(USUAL_LOCAL_SIZE, kernel_info.work_group_size, device.max_work_item_sizes[1]))
  while gsize[1] % size ~= 0 do size = size - 1 end
  return { size, 1, 1 }
end

---@class cldrive.WantedSizes
---@field gsize? integer[]
---@field lsize? integer[]
---@field offset? integer[]
---@field auto_lsize? boolean Without `lsize`, leave the choice to the driver.

---Sets a plan's `gsize`, `lsize`, `auto_lsize`, `offset`, `dimensions` and `fixed`.
---@param plan cldrive.Plan
---@param settings cldrive.WantedSizes|cldrive.RunOptions
---@param required integer[]? The kernel's reqd_work_group_size.
---@param device opencl.WorkerDevice
---@param kernel_info opencl.WorkerKernel
function sizes.choose(plan, settings, required, device, kernel_info)
  local gsize = settings.gsize --[[@as integer[]?]] or sizes.USUAL_GLOBAL_SIZE
  local lsize = settings.lsize --[[@as integer[]?]] or required
  plan.fixed = { gsize = settings.gsize ~= nil, lsize = lsize ~= nil }
  plan.gsize = sizes.three(gsize)
  plan.lsize = lsize and sizes.three(lsize) or default_local_size(plan.gsize, device, kernel_info)

  -- The default global size grows to a multiple of the local size that the kernel requires.
  if required and not settings.gsize then
    for axis, size in ipairs(plan.lsize) do plan.gsize[axis] = sizes.divide_up(plan.gsize[axis], size) * size end
  end

  plan.dimensions = #gsize
  for axis, size in ipairs(plan.lsize) do
    if size > 1 then plan.dimensions = math.max(plan.dimensions, axis) end
  end
  if settings.auto_lsize and not lsize then plan.auto_lsize, plan.fixed.lsize = true, true end

  plan.offset = sizes.offset(settings.offset --[[@as integer[]?]])
  for axis, offset in ipairs(plan.offset or {}) do
    if offset > 0 then plan.dimensions = math.max(plan.dimensions, axis) end
  end
end

---Returns the size in bytes of one of a parameter's elements. A pointer without a known type counts in bytes.
---@param parameter cldrive.KernelArg
---@return integer
function sizes.element(parameter)
  if parameter.kind == "image" then return PIXEL_BYTES end
  if parameter.type then return parameter.type.size end
  return 1
end

---Whether a parameter points to a type whose size is not known, such as a struct that is never defined.
---@param parameter cldrive.KernelArg
---@return boolean
function sizes.is_unknown(parameter)
  return parameter.kind == "pointer" and not parameter.type and parameter.type_name ~= "void"
end

---If the kernel ran past the end of a buffer whose element size is not known, returns a message that says so.
---The size of such a buffer was only a guess, so the overrun must not be reported as the kernel's fault.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param overruns { argument: integer, lowest: integer }[]?
---@return string?
function sizes.wrong_guess(plan, kernel, overruns)
  if not overruns then return nil end

  for _, overrun in ipairs(overruns) do
    local parameter, recipe = kernel.args[overrun.argument], plan.args[overrun.argument]
    if sizes.is_unknown(parameter) and not recipe.fixed and overrun.lowest >= 0 then
      return ("the size of %s is not known, and %s needs more than the %d bytes that it was given; "
        .. "try --fit or --arg %s=zeros:BYTES"):format(parameter.type_name, recipe.name, recipe.count, recipe.name)
    end
  end
  return nil
end

---Returns the most bytes that each local argument may have, among those whose size the user did not give.
---They share equally what the kernel's own local variables and the other local arguments leave free.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param device { local_mem_size: integer }
---@param kernel_info opencl.WorkerKernel
---@return integer
function sizes.local_share(plan, kernel, device, kernel_info)
  local function blocks(bytes) return sizes.divide_up(bytes, LOCAL_ALIGNMENT) end

  local free_blocks = device.local_mem_size // LOCAL_ALIGNMENT - blocks(kernel_info.local_mem_size or 0)
  local sharers = 0
  for position, recipe in ipairs(plan.args) do
    if recipe.kind == "local" and recipe.fixed then
      free_blocks = free_blocks - blocks(recipe.count * sizes.element(kernel.args[position]))
    elseif recipe.kind == "local" then
      sharers = sharers + 1
    end
  end
  return math.max(free_blocks, 0) // math.max(sharers, 1) * LOCAL_ALIGNMENT
end

---Refuses arguments that the device cannot hold, before any memory is allocated for them.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param device opencl.WorkerDevice
function sizes.check_memory(plan, kernel, device)
  -- The sum is a float, so that it cannot wrap around.
  local total = 0.0
  for position, recipe in ipairs(plan.args) do
    if (recipe.kind == "buffer" or recipe.kind == "image") and not recipe.same_as then
      local element_size = recipe.format and core.type(recipe.type).size or sizes.element(kernel.args[position])
      local max_count = device.max_mem_alloc_size // element_size
      if recipe.count > max_count then
        check.fail("value", "%s would have %d elements, but the largest buffer of %s holds %d; use a smaller size",
          recipe.name, recipe.count, device.name, max_count)
      end
      total = total + recipe.count * element_size
    end
  end

  if total > device.global_mem_size then
    check.fail("value", "the arguments would take %.0f bytes, but %s has %d; use a smaller size",
      total, device.name, device.global_mem_size)
  end
end

---If a constant argument is larger than the device's constant memory, returns a message that says so.
---Some devices run such a kernel anyway, so this only explains a launch that has failed.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param device opencl.WorkerDevice
---@return string?
function sizes.excess_constant(plan, kernel, device)
  for position, parameter in ipairs(kernel.args) do
    if parameter.address_space == "constant" then
      local count = plan.args[position].count
      local max_count = device.max_constant_buffer_size // sizes.element(parameter)
      if count > max_count then
        return ("%s has %d elements, but the constant memory of %s holds %d; try --arg %s=arange:%d"):format(
          parameter.name, count, device.name, max_count, parameter.name, max_count)
      end
    end
  end
  return nil
end

return sizes
