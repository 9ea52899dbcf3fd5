-- Reports on the installed devices, and short ways to pick one.
local check = require "opencl.check"
local core = require "opencl.core"
local devices = require "opencl.devices"

---Finding and describing devices.
---@class opencl.clinfo
local clinfo = {}

---Chooses among devices. A text matches any part of a name, in upper or lower case.
---@class opencl.clinfo.Filter
---@field platform? string
---@field device? string
---@field index? integer Which of the matches to take, from 1. Only for `gpu` and `cpu`.

local RULE_WIDTH = 63 -- Of the lines that separate platforms and devices.

-- Returns a function that shows a number of bytes in a larger unit.
local function unit(divisor, name)
  return function(bytes) return ("%d %s"):format(bytes // divisor, name) end
end

local function type_names(flags)
  return "ALL | " .. tostring(flags):upper()
end

-- The report's lines: a label, a field, and a format or a function that shows its value.
local device_lines = {
  { "Device name", "name" },
  { "Device type", "types", type_names },
  { "Device available", "available", function(yes) return yes and "Yes" or "No" end },
  { "Device maximum clock frequency", "max_clock_frequency", "%d MHz" },
  { "Device default address space", "address_bits", "%d bit" },
  { "Device maximum number of constant kernel arguments", "max_constant_args" },
  { "Device maximum kernel argument size", "max_parameter_size", "%d B" },
  { "Device global memory", "global_mem_size", unit(1 << 20, "MB") },
  { "Device global memory cache", "global_mem_cache_size", unit(1 << 10, "kB") },
  { "Device maximum global memory allocation size", "max_mem_alloc_size", unit(1 << 20, "MB") },
  { "Device local memory", "local_mem_size", unit(1 << 10, "kB") },
  { "Device constant memory", "max_constant_buffer_size",
    function(bytes) return ("%d.%d kB"):format(bytes // 1024, bytes % 1024 * 10 // 1024) end },
  { "Device max clock speed", "max_clock_frequency", "%d MHz" },
  { "Device compute units", "max_compute_units" },
  { "Device maximum work group size", "max_work_group_size" },
  { "Maximum number of work-item dimensions (global or local)", "max_work_item_dimensions" },
  { "Maximum number of work-items in each dimension of the work group", "max_work_item_sizes",
    function(sizes) return "[" .. table.concat(sizes, ", ") .. "]" end },
  { "Maximum number of image-objects that can be passed to a kernel", "max_read_image_args" },
  { "Device profiling timer resolution", "profiling_timer_resolution", "%d ns" },
}

local function add_platform(lines, platform)
  lines[#lines + 1] = ("="):rep(RULE_WIDTH)
  for _, field in ipairs { "name", "profile", "vendor", "version" } do
    lines[#lines + 1] = ("Platform %s: %s"):format(field, platform[field])
  end
end

local function add_device(lines, device)
  lines[#lines + 1] = ("-"):rep(RULE_WIDTH)
  for _, line in ipairs(device_lines) do
    local label, value, show = line[1], device[line[2]], line[3] or "%s"
    local text = type(show) == "string" and show:format(value) or show(value)
    lines[#lines + 1] = label .. ": " .. text
  end

  lines[#lines + 1] = "Device supported OpenCL extensions:"
  for _, extension in ipairs(device.extensions) do lines[#lines + 1] = "    " .. extension end
end

-- Takes a device, a list of devices, or either of them as `{ devices = ... }`.
local function device_list(given)
  if type(check.type(given, "Device|table", "the devices")) == "table" and next(given) == "devices" then
    given = check.options(given, { devices = "Device|table" }).devices
  end

  local list = type(given) == "table" and given or { given }
  for key, device in pairs(list) do
    check.type(key, "integer", "a key of the list of devices")
    check.type(device, "Device", "each of the devices")
  end
  return list
end

---The text that `info` prints.
---@param which? opencl.Device|opencl.Device[] Every device by default.
---@return string
function clinfo.report(which)
  local lines = {}
  if which == nil then
    local platforms, message = devices.platforms()
    if not platforms then return message .. "\n" end
    for _, platform in ipairs(platforms) do
      add_platform(lines, platform)
      for _, device in ipairs(platform.devices) do add_device(lines, device) end
    end
  else
    local platform
    for _, device in ipairs(device_list(which)) do
      if device.platform ~= platform then add_platform(lines, device.platform) end
      platform = device.platform
      add_device(lines, device)
    end
  end
  lines[#lines + 1] = ""
  return table.concat(lines, "\n")
end

---Prints the main properties of devices and their platforms.
---@param which? opencl.Device|opencl.Device[] Every device by default. `{ devices = ... }` is accepted too.
---@param message? string Raised as an error if `which` is nil, as in `info(gpus())` where there is no GPU.
function clinfo.info(which, message)
  if which == nil and message then check.fail("lookup", "%s", message) end
  core.write("output", clinfo.report(which))
end

-- Turns a filter into an opencl.Selector. Without `index_type`, the filter may not have an index.
local function selector(device_type, filter, index_type)
  local copy = check.options(filter, { platform = "string", device = "string", index = index_type })
  copy.type = device_type
  return copy
end

local function find_one(device_type, filter)
  local wanted = selector(device_type, filter, "integer")
  wanted.index = wanted.index or 1
  return devices.device(wanted)
end

---The GPUs that match, or nil and a message.
---@param filter? opencl.clinfo.Filter
---@return opencl.Device[]?
---@return string? message
function clinfo.gpus(filter)
  return devices.devices(selector("gpu", filter))
end

---The CPUs that match, or nil and a message.
---@param filter? opencl.clinfo.Filter
---@return opencl.Device[]?
---@return string? message
function clinfo.cpus(filter)
  return devices.devices(selector("cpu", filter))
end

---One of `gpus`, the first by default; or nil and a message.
---@param filter? opencl.clinfo.Filter
---@return opencl.Device?
---@return string? message
function clinfo.gpu(filter)
  return find_one("gpu", filter)
end

---One of `cpus`, the first by default; or nil and a message.
---@param filter? opencl.clinfo.Filter
---@return opencl.Device?
---@return string? message
function clinfo.cpu(filter)
  return find_one("cpu", filter)
end

---A plain table of every info query that the device answers, and its `platform`.
---@param device opencl.Device
---@return table<string, any>
function clinfo.device_info(device)
  local info = { platform = check.type(device, "Device", "the device").platform, type = device.type }
  for _, query in ipairs(core.queries()) do
    if query.class == "Device" then
      local ok, value = pcall(core.fields.Device[query.name], device)
      if ok then
        info[query.name] = value
      elseif value.kind ~= "unsupported" and value.name ~= "INVALID_VALUE" then
        error(value, 0)
      end
    end
  end
  return info
end

---Whether a device has the extension of that whole name. A list of names gives a list of answers.
---@param device opencl.Device
---@param extension string|string[]
---@return boolean|boolean[]
function clinfo.device_extension(device, extension)
  check.type(device, "Device", "the device")
  if type(extension) ~= "table" then return device:has_extension(extension) end
  local answers = {}
  for i, name in ipairs(extension) do answers[i] = device:has_extension(name) end
  return answers
end

return clinfo
