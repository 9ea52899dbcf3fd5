-- Finding platforms and devices. `opencl` offers these functions as its own.
local core = require "opencl.core"

local devices = {}

-- Turns finding nothing into nil and a message; a wrong argument still raises.
local function search(find, selector)
  local ok, result = pcall(find, selector)
  if ok then return result end
  if core.is_error(result) and result.kind == "lookup" then return nil, result.message end
  error(result, 0)
end

---The installed platforms, or nil and what to install.
---@return opencl.Platform[]?
---@return string? message
function devices.platforms()
  return search(core.platforms)
end

---The devices that match, simulators last; or nil and a message that lists the known ones.
---@param selector? string|opencl.Selector Every device by default.
---@return opencl.Device[]?
---@return string? message
function devices.devices(selector)
  return search(core.list_devices, selector)
end

---The device that matches best, or nil and a message that lists the known ones. By default it is
---the one that OPENCL_DEVICE names, else a GPU, else a CPU; a simulator only when named or alone.
---@param selector? string|opencl.Selector "0:1", "gpu", part of a name, or a table.
---@return opencl.Device?
---@return string? message
function devices.device(selector)
  return search(core.find_device, selector)
end

return devices
