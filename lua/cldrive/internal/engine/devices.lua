-- The machine's devices as text, for `--clinfo` and `cldrive.env`.
local core = require "opencl.core"

local devices = {}

local TYPE_NAMES = { cpu = "CPU", gpu = "GPU", accelerator = "Accelerator", custom = "Custom" }
local BITS_PER_BYTE = 8

---@param type string? Such as "cpu".
---@param is_simulator boolean?
---@return string
function devices.type_name(type, is_simulator)
  if is_simulator then return "Emulator" end
  return TYPE_NAMES[type] or "Unknown"
end

---The "1.2" in a platform's version, such as "OpenCL 1.2 pocl".
---@param text string
---@return string?
function devices.version_number(text) return text:match("^OpenCL (%d+%.%d+)") end

---Describes the operating system, as in "Linux 6.1.0 64bit".
---@return string
function devices.host_os()
  local system, release = core.uname()
  return ("%s %s %dbit"):format(system, release, BITS_PER_BYTE * string.packsize("T"))
end

---Lists the host, the platforms and their devices, and why any installed driver gives no device.
---@param session cldrive.Session
---@return string text
---@return integer count Of devices.
function devices.describe(session)
  local reply = session:ask { action = "devices" }
  local lines = { "Host: " .. devices.host_os() }

  local platform_index
  for _, device in ipairs(reply.devices) do
    if device.platform_index ~= platform_index then
      platform_index = device.platform_index
      table.insert(lines, ("Platform %d: %s (OpenCL %s)"):format(platform_index, device.platform,
        devices.version_number(device.platform_version) or "?"))
    end
    table.insert(lines, ("    Device %d: %s (Type: %s, Driver: %s)"):format(device.device_index, device.name,
      devices.type_name(device.type, device.simulator), device.driver_version))
  end

  for _, problem in ipairs(reply.problems or {}) do table.insert(lines, "Unavailable: " .. problem) end
  return table.concat(lines, "\n") .. "\n", #reply.devices
end

return devices
