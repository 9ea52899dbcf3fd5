-- The most that a device can do, measured by small kernels in a worker and kept in the user's cache.
local core = require "opencl.core"
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local options = require "cldrive.internal.options"
local sessions = require "cldrive.internal.engine.session"

---@class cldrive.Peaks
---@field gb_per_second number Of global memory, on data too large for the caches.
---@field gflops number In single precision, where a multiply-add counts as two.
---@field launch_ns number The time of a kernel that does nothing.
---@field group_ns number What each further work-group adds to that.

---What `explain` needs to know about a device. A worker's description of one has all of it.
---@class cldrive.DeviceFacts
---@field name string
---@field platform string
---@field type string
---@field driver_version string
---@field compute_units integer
---@field simulator boolean

local peaks = {}

-- Raise this when the kernels change, so that older measurements are not used.
local VERSION = 2

-- The chains of `arithmetic` are independent, so that none waits for another, and few enough to stay in registers.
local SOURCE = [[
kernel void nothing(global float *out) {}

kernel void copy(global VECTOR *to, global const VECTOR *from) { to[get_global_id(0)] = from[get_global_id(0)]; }

kernel void scale(global VECTOR *data) { data[get_global_id(0)] *= 0.5f; }

kernel void arithmetic(global VECTOR *data, float factor, int steps) {
  VECTOR start = data[get_global_id(0)];
  VECTOR a = start, b = start + 1, c = start + 2, d = start + 3, e = start + 4, f = start + 5;
  for (int step = 0; step < steps; step++) {
#define ALL a = a * factor + 1; b = b * factor + 1; c = c * factor + 1; \
            d = d * factor + 1; e = e * factor + 1; f = f * factor + 1;
    ALL ALL ALL ALL
  }
  data[get_global_id(0)] = a + b + c + d + e + f;
}
]]
local FLOPS_PER_LANE_AND_STEP = 4 * 6 * 2

local FLOAT_BYTES = 4
local RUNS = 5
local TIMEOUT_SECONDS = 120

-- A CPU needs wide vectors to reach its peaks, and a GPU needs many work-items. The buffers outgrow the caches.
local CPU = { lanes = 16, items = 1 << 14, buffer_bytes = 128 << 20 }
local GPU = { lanes = 4, items = 1 << 21, buffer_bytes = 256 << 20 }
local GROUP_SIZE = 256
local EMPTY_GROUPS = 1 << 18

-- The steps of `arithmetic` grow until a launch takes this long.
local ENOUGH_NS = 2e7
local FIRST_STEPS, MAX_STEPS = 16, 1 << 14

---Returns the shortest time of some runs. Other work on the machine can only make a run longer.
---@param built cldrive.Program
---@param settings cldrive.RunOptions
---@param name string
---@param items integer
---@param args table?
---@return integer nanoseconds
local function best_time(built, settings, name, items, args)
  local group = 1
  while 2 * group <= math.min(GROUP_SIZE, items, built.facts[name].work_group_size) do group = 2 * group end

  local launch = { size = items, gsize = { items }, lsize = { group }, generator = "ones", args = args,
    values_only = true }
  if name == "nothing" then launch.size, launch.lsize = 1, { 1 } end
  local record = engine.run(built, name, options.merge(settings, launch))
  if record.outcome ~= "PASS" then check.fail("unsupported", "%s", record.message) end

  for _, arg in ipairs(record.args) do arg.values:release() end
  return math.max(1, math.min(table.unpack(record.kernel_ns)))
end

---@param is_cpu boolean
---@param given cldrive.RunOptions
---@return cldrive.Peaks
local function measure(is_cpu, given)
  local shape = is_cpu and CPU or GPU
  local settings = options.merge(options.resolve(options.run, { source = SOURCE, runs = RUNS, guard = false,
    defines = { VECTOR = "float" .. shape.lanes }, timeout = TIMEOUT_SECONDS }), given)
  local session <close> = sessions.open(settings)
  local built = engine.build(session, settings)
  if built.failure then check.fail("unsupported", "%s", built.failure.message) end

  local bytes, device = shape.buffer_bytes, built.device
  while bytes > math.min(device.max_mem_alloc_size, device.global_mem_size // 4) do bytes = bytes // 2 end
  local vectors = bytes // (FLOAT_BYTES * shape.lanes)
  -- A CPU reads a line of memory before it writes it, so a copy moves more than its share. An update does not.
  local memory_ns = math.min(best_time(built, settings, "copy", vectors), best_time(built, settings, "scale", vectors))

  local steps, arithmetic_ns = FIRST_STEPS // 4, 0
  while arithmetic_ns < ENOUGH_NS and steps < MAX_STEPS do
    steps = 4 * steps
    arithmetic_ns = best_time(built, settings, "arithmetic", shape.items, { factor = 0.5, steps = steps })
  end

  return {
    gb_per_second = 2 * bytes / memory_ns,
    gflops = shape.items * shape.lanes * steps * FLOPS_PER_LANE_AND_STEP / arithmetic_ns,
    launch_ns = best_time(built, settings, "nothing", 1),
    group_ns = best_time(built, settings, "nothing", EMPTY_GROUPS) / EMPTY_GROUPS,
  }
end

---The file for a device's peaks, beside the worker's cache. A CPU's peaks depend on how many cores it may use.
---@param device cldrive.DeviceFacts
---@return string? folder Nil where the user has no folder for caches.
---@return string? path
local function cache_path(device)
  local base, home = core.getenv("XDG_CACHE_HOME") or "", core.getenv("HOME") or ""
  if not base:find("^/") then base = home .. "/.cache" end
  if base == "/.cache" or not base:find("^/") then return nil end

  local key = { VERSION, device.platform, device.name, device.driver_version, device.compute_units }
  if device.type == "cpu" then table.insert(key, core.processors()) end
  local folder = base .. "/clobj/peaks"
  return folder, ("%s/%s.json"):format(folder, core.digest(table.concat(key, "\n")))
end

---@param path string
---@return cldrive.Peaks? stored Nil if the file is missing or damaged.
local function load(path)
  local ok, stored = pcall(function() return core.json_decode(core.read_file(path)) end)
  if not ok then check.raise_if_interrupted(stored) end
  if not ok or type(stored) ~= "table" then return nil end

  local found = {}
  for _, key in ipairs { "gb_per_second", "gflops", "launch_ns", "group_ns" } do
    if type(stored[key]) ~= "number" or stored[key] <= 0 then return nil end
    found[key] = stored[key]
  end
  return found
end

---A device's peaks, from the cache or else measured now.
---@param device cldrive.DeviceFacts
---@param settings cldrive.ExplainOptions Only `cache`, `measure_peaks` and the choice of the device are used.
---@return cldrive.Peaks? peaks
---@return string? note Why there are none, or why they are not kept.
function peaks.of(device, settings)
  local folder, path
  if settings.cache ~= false then folder, path = cache_path(device) end
  local stored = path and not settings.measure_peaks and load(path)
  if stored then return stored end

  core.write("messages", ("[cldrive] measuring the peaks of %s\n"):format(device.name))
  local choice = { cache = settings.cache }
  for _, row in ipairs(options.run) do
    if row.group == "Device" then choice[row.name] = settings[row.name] end
  end

  local ok, result = pcall(measure, device.type == "cpu", choice)
  if not ok then
    check.raise_if_interrupted(result)
    if not core.is_error(result) then error(result, 0) end
    return nil, "the device's peaks could not be measured: " .. (result --[[@as opencl.Error]]).message
  end
  if not (folder and path) then return result end

  local saved, err = pcall(function()
    core.make_folder(folder)
    core.write_file(path, core.json_encode(options.merge(result, { device = device.name })), "\n")
  end)
  if saved then return result end
  check.raise_if_interrupted(err)
  return result, "the peaks will be measured again next time: " .. (err --[[@as opencl.Error]]).message
end

return peaks
