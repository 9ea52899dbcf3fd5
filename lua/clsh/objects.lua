-- How the prompt describes the objects of these modules.
local check = require "opencl.check"
local core = require "opencl.core"
local session = require "clsh.session"
local style = require "clsh.style"
local watch = require "clsh.watch"

local objects = {}

---@param devices opencl.Device[]
---@return string
local function device_table(devices)
  local rows = { { "id", "type", "name", "OpenCL", "units", "memory" } }
  for column, title in ipairs(rows[1]) do rows[1][column] = style.paint("faint", title) end
  for _, device in ipairs(devices) do
    rows[#rows + 1] = {
      ("%d:%d"):format(device.platform.number, device.number),
      device.is_simulator and "simulator" or device.type.gpu and "gpu" or device.type.cpu and "cpu" or "other",
      style.paint("name", device.name),
      ("%.1f"):format(device.version_number),
      tostring(device.max_compute_units),
      ("%.1f GiB"):format(device.global_mem_size / 2 ^ 30),
    }
  end
  return style.table(rows)
end

---@param value any
---@return string?
function objects.describe(value)
  local _ = check, core, session, watch
  if type(value) == "table" and getmetatable(rawget(value, 1)) == "Device" then return device_table(value) end
end

return objects
