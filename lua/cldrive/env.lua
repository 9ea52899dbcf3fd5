-- Choosing a device. A worker does the looking, so the caller's process never starts a driver.
local core = require "opencl.core"
local check = require "opencl.check"
local devices = require "cldrive.internal.engine.devices"
local options = require "cldrive.internal.options"
local sessions = require "cldrive.internal.engine.session"

---@class cldrive.env
local env = {}

---A device, by name. It prints as `Device: NAME, Platform: NAME`.
---@class cldrive.Env
---@field platform string
---@field device string
---@field id? string Such as "0:1", which tells apart two devices with one name.
---@field driver? string The driver that `make_env` was given.
local Env = { __name = "OpenCLEnvironment" }

function Env:__tostring() return ("Device: %s, Platform: %s"):format(self.device, self.platform) end

function Env.__eq(a, b)
  return a.platform == b.platform and a.device == b.device and a.id == b.id and a.driver == b.driver
end

---@param device opencl.WorkerDevice
---@return cldrive.Env
local function create(device)
  return setmetatable({ platform = device.platform, device = device.name, id = device.id }, Env)
end

local DEVTYPE = options.find(options.run, "devtype")
local DEVICE_OPTIONS = { options.find(options.run, "platform"), options.find(options.run, "device"), DEVTYPE,
  options.find(options.run, "driver") }

---Finds a device: the default one, or one that matches. Raises `lookup` where there is none.
---@param choice? { platform?: string, device?: string, devtype?: "all"|"cpu"|"gpu", driver?: string } Names
---may be parts, in any case.
---@return cldrive.Env
function env.make_env(choice)
  local settings = options.resolve(DEVICE_OPTIONS, choice)
  local session <close> = sessions.open(settings)

  local found = create(session:device(settings))
  found.driver = settings.driver
  return found
end

local EnvList = {}

-- A `for` loop calls the list with the previous item, or nil at first, and gets the next item.
function EnvList.__call(list, _, previous)
  for position = 0, #list do
    if rawequal(list[position], previous) then return list[position + 1] end
  end
end

---Every device, as a list. `for env in all_envs() do` works too. A simulator is listed only for the type "all".
---@param choice? { devtype?: "all"|"cpu"|"gpu" }
---@return cldrive.Env[]
function env.all_envs(choice)
  local devtype = options.resolve({ DEVTYPE }, choice).devtype
  local session <close> = sessions.open {}

  local list = {}
  for _, device in ipairs(session:devices()) do
    local has_type = device.type == devtype and not device.simulator
    if devtype == "all" or has_type then table.insert(list, create(device)) end
  end
  return setmetatable(list, EnvList)
end

---Whether there is a CPU device.
---@return boolean
function env.has_cpu() return env.all_envs { devtype = "cpu" }[1] ~= nil end

---Whether there is a GPU.
---@return boolean
function env.has_gpu() return env.all_envs { devtype = "gpu" }[1] ~= nil end

---A device's type: "CPU", "GPU", "Accelerator", "Custom" or, for Oclgrind, "Emulator".
---@param device opencl.Device
---@return string
function env.device_type(device)
  check.type(device, "Device", "the device")
  return devices.type_name(device.type, device.is_simulator)
end

---The version of OpenCL that a platform has, such as "1.2".
---@param platform opencl.Platform
---@return string
function env.opencl_version(platform)
  local text = check.type(platform, "Platform", "the platform").version
  local version = devices.version_number(text)
  if not version then check.fail("lookup", "there is no OpenCL version in '%s'", text) end
  return version --[[@as string]]
end

---The host's system, release and word size, such as "Linux 6.1.0 64bit".
---@return string
function env.host_os() return devices.host_os() end

---Prints the host, the platforms and their devices, and why any installed driver gives no device.
---@param where? { file?: any } Anything with a `write` method, in place of the output.
function env.clinfo(where)
  local file = check.options(where, { file = "table|userdata" }).file
  local session <close> = sessions.open {}
  local text = devices.describe(session)
  if not file then return core.write("output", text) end

  local _, failure = file:write(text)
  if failure then check.fail("io", "cannot write the list of devices: %s", tostring(failure)) end
end

return env
