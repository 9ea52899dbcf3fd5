-- Choosing a device. A worker does the looking, so the caller's process never starts a driver.
local core = require "opencl.core"
local check = require "opencl.check"
local options = require "cldrive.internal.options"
local sessions = require "cldrive.internal.engine.session"

---@class cldrive.env
local env = {}

---A device, by name. It prints as `Device: NAME, Platform: NAME`.
---@class cldrive.Env
---@field platform string
---@field device string
---@field id? string Such as "0:1", which tells apart two devices with one name.
local Env = { __name = "OpenCLEnvironment" }

function Env:__tostring() return ("Device: %s, Platform: %s"):format(self.device, self.platform) end

function Env.__eq(a, b) return a.platform == b.platform and a.device == b.device and a.id == b.id end

---@param device opencl.WorkerDevice
---@return cldrive.Env
local function create(device)
  return setmetatable({ platform = device.platform, device = device.name, id = device.id }, Env)
end

---@return opencl.WorkerDevice[]
local function devices()
  local session <close> = sessions.open {}
  return session:devices()
end

---Finds a device: the default one, or one that matches. Raises `lookup` where there is none.
---@param choice? { platform?: string, device?: string, devtype?: "all"|"cpu"|"gpu" } Names may be parts, in any case.
---@return cldrive.Env
function env.make_env(choice)
  local settings = options.resolve(options.select(options.run, "platform device devtype"), choice)
  local session <close> = sessions.open {}
  return create(session:device(settings))
end

local EnvList = {}

-- Makes the list its own iterator.
function EnvList.__call(list, _, previous)
  for position = 0, #list do
    if rawequal(list[position], previous) then return list[position + 1] end
  end
end

---Every device, as a list that also serves in `for env in all_envs() do`. A simulator has no type but "all".
---@param choice? { devtype?: "all"|"cpu"|"gpu" }
---@return cldrive.Env[]
function env.all_envs(choice)
  local devtype = options.resolve(options.select(options.run, "devtype"), choice).devtype
  local list = {}
  for _, device in ipairs(devices()) do
    if devtype == "all" or device.type == devtype and not device.simulator then list[#list + 1] = create(device) end
  end
  return setmetatable(list, EnvList)
end

---Whether there is a CPU device.
---@return boolean
function env.has_cpu() return env.all_envs { devtype = "cpu" }[1] ~= nil end

---Whether there is a GPU.
---@return boolean
function env.has_gpu() return env.all_envs { devtype = "gpu" }[1] ~= nil end

local TYPE_NAMES = { cpu = "CPU", gpu = "GPU", accelerator = "Accelerator", custom = "Custom" }

local function type_name(kind, simulator) return simulator and "Emulator" or TYPE_NAMES[kind] or "Unknown" end

---A device's type: "CPU", "GPU", "Accelerator", "Custom" or, for Oclgrind, "Emulator".
---@param device opencl.Device
---@return string
function env.device_type(device)
  return type_name(check.type(device, "Device", "the device").type, device.is_simulator)
end

local function version_number(text) return text:match("^OpenCL (%d+%.%d+)") end

---The version of OpenCL that a platform has, such as "1.2".
---@param platform opencl.Platform
---@return string
function env.opencl_version(platform)
  local text = check.type(platform, "Platform", "the platform").version
  local version = version_number(text)
  if not version then check.fail("lookup", "there is no OpenCL version in '%s'", text) end
  return version
end

---The host's system, release and word size, such as "Linux 6.1.0 64bit".
---@return string
function env.host_os()
  local system, release = core.uname()
  return ("%s %s %dbit"):format(system, release, 8 * string.packsize("T"))
end

---@return string
local function describe_machine()
  local session <close> = sessions.open {}
  local reply = session:ask { action = "devices" }

  local lines, platform = { "Host: " .. env.host_os() }, nil
  for _, device in ipairs(reply.devices) do
    if device.platform_index ~= platform then
      platform = device.platform_index
      lines[#lines + 1] = ("Platform %d: %s (OpenCL %s)"):format(platform, device.platform,
        version_number(device.platform_version) or "?")
    end
    lines[#lines + 1] = ("    Device %d: %s (Type: %s, Driver: %s)"):format(device.device_index, device.name,
      type_name(device.type, device.simulator), device.driver_version)
  end
  for _, problem in ipairs(reply.problems or {}) do lines[#lines + 1] = "Unavailable: " .. problem end
  return table.concat(lines, "\n") .. "\n"
end

---Prints the host, the platforms and their devices, and why any installed driver gives no device.
---@param where? { file?: any } Anything with a `write` method, in place of the output.
function env.clinfo(where)
  local file, text = check.options(where, { file = "table|userdata" }).file, describe_machine()
  if not file then return core.write("output", text) end
  local _, failure = file:write(text)
  if failure then check.fail("io", "cannot write the list of devices: %s", tostring(failure)) end
end

return env
