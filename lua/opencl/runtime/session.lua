-- What the library's own kernels need of a queue: its device's limits, built kernels, pooled memory and launches.
local check = require "opencl.check"
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"
local memo = require "opencl.runtime.memo"

local sessions = {}

---Whether the library's own kernels get the default checks. Those that hold a user's function always do.
sessions.checks_own_kernels = true

---How the key of a kernel shows that it holds a user's function.
sessions.USER_MARK = "user:"

---@class opencl.runtime.Session
---@field queue opencl.CommandQueue
---@field context opencl.Context
---@field device opencl.Device
---@field is_cpu boolean Whether a work-item should loop over many neighbouring elements.
---@field is_simulator boolean
---@field is_in_order boolean
---@field compute_units integer
---@field max_group_size integer
---@field local_memory integer In bytes.
---@field global_memory integer In bytes.
---@field memory_limit integer The host's cap at the last allocation, or else the device's memory.
---@field is_memory_short boolean Whether more than half of that was then in use.
---@field has_doubles boolean
---@field widest_real opencl.runtime.Dtype
---@field package build_options string
---@field package cache table
---@field package read_slots table
---@field package since_step number What has been allocated since the collector's last step, in bytes.
---@field package since_collection number The same since the last full collection.
local Session = {}
Session.__index = Session

local by_queue = setmetatable({}, { __mode = "k" })
local caches = setmetatable({}, { __mode = "k" }) -- The kernels of each context

local function has_flag(flags, name)
  return tostring(flags):lower():find(name, 1, true) ~= nil
end

local function build_options_for(device)
  local options = { "-w" } -- Some drivers print that there were warnings, which a user can do nothing about.
  if has_flag(device.single_fp_config, "correctly_rounded_divide_sqrt") then
    table.insert(options, "-cl-fp32-correctly-rounded-divide-sqrt")
  end
  -- Oclgrind's optimizer makes intrinsics, such as llvm.abs, that Oclgrind cannot run.
  if device.is_simulator then table.insert(options, "-cl-opt-disable") end
  return table.concat(options, " ")
end

local function create(queue)
  local device, context, platform = queue.device, queue.context, queue.platform.name
  local is_simulator = device.is_simulator
  local has_doubles = has_flag(device.double_fp_config, "inf_nan")
  caches[context] = caches[context] or { recent = {}, older = {}, count = 0 }

  return setmetatable({
    queue = queue,
    context = context,
    device = device,
    -- rusticl's software device runs work-items in step as a GPU does, and cuts long loops short.
    is_cpu = device.type == "cpu" and not is_simulator and platform ~= "rusticl",
    is_simulator = is_simulator,
    is_in_order = not has_flag(queue.properties, "out_of_order"),
    compute_units = device.max_compute_units,
    max_group_size = math.min(device.max_work_group_size, device.max_work_item_sizes[1]),
    local_memory = device.local_mem_size,
    global_memory = device.global_mem_size,
    memory_limit = device.global_mem_size,
    is_memory_short = false,
    has_doubles = has_doubles,
    widest_real = has_doubles and dtypes.double or dtypes.float,
    build_options = build_options_for(device),
    cache = caches[context],
    read_slots = {},
    since_step = 0,
    since_collection = 0,
  }, Session)
end

---@param queue opencl.CommandQueue
---@return opencl.runtime.Session
function sessions.of(queue)
  by_queue[queue] = by_queue[queue] or create(queue)
  return by_queue[queue]
end

---A list of the sessions whose queues are still in use.
---@return opencl.runtime.Session[]
function sessions.all()
  local list = {}
  for queue, session in pairs(by_queue) do
    if pcall(core.pool_has_idle, queue, 0) then table.insert(list, session) end
  end
  return list
end

---Raises unless the device computes with that type.
function Session:check_type(dtype)
  if self.has_doubles or (dtype.part or dtype) ~= dtypes.double then return dtype end
  check.fail("unsupported", "%s has no doubles, so it cannot hold %s; use the type %s", self.device.name, dtype,
    dtype.part and dtypes.cfloat or dtypes.float)
end

---The type itself, or on a device without doubles the nearest one that it has.
function Session:nearest_type(dtype)
  if self.has_doubles or (dtype.part or dtype) ~= dtypes.double then return dtype end
  return dtype.part and dtypes.cfloat or dtypes.float
end

-- Kernels ------------------------------------------------------------------------------------------------------------

-- The cache has two generations. When the recent one has this many programs, the older one is dropped.
local PROGRAMS_PER_GENERATION = 256

local DOUBLES = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
-- Oclgrind prints a count of its warnings in spite of -w.
local NO_WARNINGS = '#pragma clang diagnostic ignored "-Weverything"\n'

local function build(self, key, source)
  local options = { options = self.build_options, devices = { self.device } }
  if not sessions.checks_own_kernels and not key:find(sessions.USER_MARK, 1, true) then options.check_bounds = false end

  if self.has_doubles then source = DOUBLES .. source end
  if self.is_simulator then source = NO_WARNINGS .. source end
  local program = self.context:create_program_with_source(source):build(options)

  return memo(function(name) return program:create_kernel(name) end)
end

---The kernels of a program, by their names.
---@param key string The same for all calls that would make the same source.
---@param make_source fun(...): string Called with the other arguments, unless the program is in the cache.
---@return table<string, opencl.Kernel>
function Session:kernels(key, make_source, ...)
  local cache = self.cache
  local by_device = cache.recent[key]
  if not by_device then
    by_device = cache.older[key] or {}
    if cache.count == PROGRAMS_PER_GENERATION then cache.recent, cache.older, cache.count = {}, cache.recent, 0 end
    cache.recent[key], cache.count = by_device, cache.count + 1
  end

  by_device[self.device] = by_device[self.device] or build(self, key, make_source(...))
  return by_device[self.device]
end

-- For each kernel, the most work-items that its device allows in a group.
local group_limits = setmetatable({}, { __mode = "k" })

---The size of a kernel's work-groups: `wanted`, which is a power of two, or the largest one that the device allows.
function Session:group_size(kernel, wanted)
  local limit = group_limits[kernel]
  if not limit then
    limit = math.max(math.min(kernel:work_group_size(self.device), self.max_group_size), 1)
    group_limits[kernel] = limit
  end

  while wanted > limit do wanted = wanted // 2 end
  return wanted
end

local NO_EVENT = { event = false }

---Keeps the next command after the earlier ones, also on a queue that is out of order.
function Session:keep_order()
  if not self.is_in_order then self.queue:enqueue_barrier(NO_EVENT) end
end

local NO_ARGUMENTS = {}

-- The options of a launch, for each local size.
local launch_options = memo(function(local_size) return { event = false, local_work_size = local_size } end)

---Launches a kernel whose arguments are `...` and then those of `input`.
---@param local_size integer
---@param input? opencl.runtime.Input
function Session:launch(kernel, global_size, local_size, input, ...)
  local arguments = input and input.arguments or NO_ARGUMENTS
  self:keep_order()
  core.launch_once(kernel, self.queue, global_size, launch_options[local_size], arguments, ...)
  self:keep_order()

  -- Other code may write shared memory at any moment, and from any queue.
  if input and input.uses_shared then self.queue:finish() end
end

---Reads one element, counted from 0, as a Lua value.
function Session:read(buffer, dtype, index)
  -- Making an Array and a table would take as long as the read itself, so each type has one that is used again.
  local slot = self.read_slots[dtype] or { array = core.array(dtype.type, 1), options = { event = false } }
  self.read_slots[dtype] = nil -- A callback that runs during the read must not use it too.
  slot.options.offset, slot.options.size = index * dtype.size, dtype.size

  self:keep_order()
  self.queue:enqueue_read_buffer(buffer, slot.array, slot.options)
  self.read_slots[dtype] = slot
  return dtypes.to_lua(dtype, slot.array[1])
end

-- Memory -------------------------------------------------------------------------------------------------------------
--
-- An array's memory goes back to the pool only when Lua collects the array. So when the pool has nothing to offer,
-- the collector runs if enough has been allocated since its last run to make that worth its time.

local KIB = 1024
-- An allocation counts as at least this many bytes, since a new buffer takes the driver a fixed time too.
local MIN_CHARGE = 32 * KIB
-- A step is cheap, and in generational mode it frees the temporaries of a loop.
local BYTES_PER_STEP = 16 * MIN_CHARGE
-- How many bytes a device goes through in the time that a full collection takes for one byte of Lua's heap.
local CPU_BYTES_PER_HEAP_BYTE, GPU_BYTES_PER_HEAP_BYTE = 8, 1024
-- Garbage may take up one part in this many of the device's memory.
local GARBAGE_SHARE = 16

---How many bytes the device goes through in the time of a full collection.
function Session:collection_cost()
  return collectgarbage("count") * KIB * (self.is_cpu and CPU_BYTES_PER_HEAP_BYTE or GPU_BYTES_PER_HEAP_BYTE)
end

---Runs a full collection, unless the program has stopped the collector.
function Session:collect()
  self.since_step, self.since_collection = 0, 0
  if collectgarbage("isrunning") then collectgarbage() end
end

local function collect_if_worthwhile(self, bytes)
  if not collectgarbage("isrunning") then return end
  if self.since_step >= BYTES_PER_STEP then
    self.since_step = 0
    collectgarbage("step")
    if core.pool_has_idle(self.queue, bytes) then return end
  end
  if self.since_collection >= math.min(self:collection_cost(), self.global_memory / GARBAGE_SHARE) then
    self:collect()
  end
end

---A pooled buffer of `count` elements, whose content is undefined.
---@return opencl.Buffer
function Session:allocate(dtype, count)
  local bytes = count * dtype.size
  local charge = math.max(bytes, MIN_CHARGE)
  if not core.pool_has_idle(self.queue, bytes) then
    collect_if_worthwhile(self, bytes)
    -- Only new memory counts towards a full collection. If steps keep the pool filled, there is no need for one.
    if not core.pool_has_idle(self.queue, bytes) then self.since_collection = self.since_collection + charge end
  end

  self.since_step = self.since_step + charge
  local buffer = core.pool_allocate(self.queue, dtype.type, count)

  local used, cap = core.memory_use()
  self.memory_limit = cap > 0 and math.min(cap, self.global_memory) or self.global_memory
  self.is_memory_short = used > self.memory_limit // 2
  return buffer
end

return sessions
