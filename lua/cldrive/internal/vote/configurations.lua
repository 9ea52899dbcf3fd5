-- The configurations that vote: each device of each driver, with or without optimization.
local core = require "opencl.core"
local check = require "opencl.check"
local batch_options = require "cldrive.internal.batch.options"
local drivers = require "cldrive.internal.options.drivers"
local merge = require("cldrive.internal.options").merge
local sessions = require "cldrive.internal.engine.session"
local several = require "cldrive.internal.options.several"

local configurations = {}

---One way to build and run a kernel.
---@class cldrive.Configuration
---@field label string What the verdicts call it.
---@field driver string As `--driver` takes it.
---@field version string The driver's version.
---@field platform string
---@field device string
---@field device_id string
---@field optimizations boolean
---@field environment? string The environment variables that change its builds.

local OPTIMIZATIONS = { on = { true }, off = { false }, both = { true, false } }

---Returns the devices of one driver that any of the user's choices allows, and the error if there are none.
local function matching_devices(session, choices)
  local found, is_found, failure = {}, {}, nil
  for _, choice in ipairs(choices) do
    choice = merge(choice, { driver = session.driver })
    local ok, result = pcall(function()
      if choice.device then return { session:device(choice) } end
      return batch_options.all_devices(session, choice)
    end)

    if not ok and not (core.is_error(result) and result.no_device) then error(result, 0) end
    if not ok then failure, result = result, {} end
    for _, device in ipairs(result) do
      if not is_found[device.id] then table.insert(found, device) end
      is_found[device.id] = true
    end
  end
  return found, failure
end

---The driver's `label=`, or else its file's name without "lib" and the ending.
local function short_name(driver)
  local parsed = drivers.parse(driver)
  local name = parsed.label or parsed.path:match("[^/]*$"):gsub("^lib", ""):gsub("%.icd$", ""):gsub("%.so[.%d]*$", "")
  return (name:gsub("[%c%s=;|,\"]", "_"))
end

---Adds a suffix to each label that is not the only one of its spelling, if that tells some of them apart.
local function tell_apart(entries, suffix_of)
  local suffixes = {}
  for position, entry in ipairs(entries) do
    suffixes[entry.label] = suffixes[entry.label] or {}
    suffixes[entry.label][suffix_of(entry, position)] = true
  end
  for position, entry in ipairs(entries) do
    if #check.keys(suffixes[entry.label]) > 1 then entry.label = entry.label .. suffix_of(entry, position) end
  end
end

---Returns the drivers to try, and whether the user named them.
local function drivers_of(settings)
  if not settings.driver then return drivers.installed(), false end

  local list, is_listed = {}, {}
  for _, given in ipairs(settings.driver) do
    for _, driver in ipairs(drivers.expand(given)) do
      if not is_listed[driver] then table.insert(list, driver) end
      is_listed[driver] = true
    end
  end
  return list, true
end

---Returns each device with its driver. A driver that the user named must give one, unless a choice of devices leaves
---it out.
---@param settings table Resolved, so that each choice of devices is a list.
---@param notes string[]
---@return { label: string, driver: string, device: opencl.WorkerDevice }[]
local function find_devices(settings, notes)
  local choices = several.in_step { platform = settings.platform, device = settings.device, devtype = settings.devtype }
  local is_narrowed = choices[2] ~= nil or next(sessions.choice(choices[1])) ~= nil
  local entries, has_simulator, last_failure = {}, false, nil

  local function add_devices(driver)
    local session <close> = sessions.open { driver = driver, cache = settings.cache, debug = settings.debug }
    local devices, failure = matching_devices(session, choices)
    for _, device in ipairs(devices) do
      table.insert(entries, { label = short_name(driver), driver = driver, device = device })
      has_simulator = has_simulator or device.simulator
    end
    if not devices[1] then return failure end
  end

  local list, is_named = drivers_of(settings)
  for _, driver in ipairs(list) do
    local ok, failure = pcall(add_devices, driver)
    local is_fatal = not ok and (is_named or not core.is_error(failure) or assert(failure).kind == "interrupted")
    if is_fatal then error(failure, 0) end
    if failure and is_named and not is_narrowed then error(failure, 0) end
    if failure and not is_narrowed then table.insert(notes, "left out: " .. failure.message:gsub("%s*\n%s*", ": ")) end
    last_failure = failure or last_failure
  end

  -- Oclgrind is seldom registered as a driver.
  if not is_named and not has_simulator and not is_narrowed then add_devices("oclgrind") end
  if entries[1] then return entries end

  error(last_failure or core.make_error { kind = "lookup", no_device = true,
    message = "no OpenCL driver is installed; install one, such as pocl-opencl-icd, or name one with --driver" }, 0)
end

---Returns the configurations that the settings describe. Raises unless there are at least two.
---@param settings cldrive.VoteOptions|table
---@param notes string[] Gets a line for each installed driver that is left out.
---@return cldrive.Configuration[]
function configurations.find(settings, notes)
  local entries = find_devices(settings, notes)
  tell_apart(entries, function(entry) return "-" .. (entry.device.driver_version:match("%d[%d.]*%d") or "") end)
  tell_apart(entries, function(entry) return ":" .. entry.device.device_index end)
  tell_apart(entries, function(_, position) return "#" .. position end)

  local list = {}
  for _, entry in ipairs(entries) do
    local device = entry.device
    for _, optimizations in ipairs(OPTIMIZATIONS[settings.opts]) do
      table.insert(list, { label = entry.label .. (optimizations and "" or "-O0"), driver = entry.driver,
        version = device.driver_version, platform = device.platform, device = device.name, device_id = device.id,
        optimizations = optimizations, environment = device.build_environment })
    end
  end

  if not list[2] then
    check.fail("value", "a vote needs at least two configurations, and %s is the only one; "
      .. "add --driver or --opts both", list[1].label)
  end
  return list
end

---Returns the settings of a single run on one configuration.
---@param configuration cldrive.Configuration
---@param settings table
---@return cldrive.RunOptions
function configurations.settings(configuration, settings)
  local own = merge(settings, { optimizations = configuration.optimizations })
  own.driver, own.platform, own.device, own.devtype =
    configuration.driver, configuration.platform, configuration.device_id, nil
  if not own.check_bounds and not own.check_races then own.max_iterations = nil end
  return own
end

return configurations
