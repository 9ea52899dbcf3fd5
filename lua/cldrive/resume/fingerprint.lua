-- Digests of all that decides a record, by which a resumed run knows what is done and what is outdated.
local core = require "opencl.core"
local check = require "opencl.check"

local fingerprint = {}

local BLOCK = 1 << 20
local DECISIVE = "kernel generator scalar_val seed fit timeout runs guard check sanitize save"

---Sixteen hexadecimal digits for some plain data.
---@param value any
---@return string
function fingerprint.of(value) return core.digest(core.json_encode(value)):sub(1, 16) end

local function of_file(path)
  if (core.file_info(path) or {}).kind == "other" then
    check.fail("io", "cannot read %s: it is a pipe or a device; save it to a file", path)
  end
  local file <close>, digest = core.open_file(path, "r"), ""
  for block in function() return file:read(BLOCK) end do digest = core.digest(digest .. core.digest(block)) end
  return digest
end

local function of_input(input)
  if check.class_of(input) == "Array" then return input.type.name .. input:digest() end
  if type(input) ~= "table" then
    local path = type(input) == "string" and input:match("^[^@]*@(.+)")
    return type(input) == "number" and input or tostring(input) .. (path and of_file(path) or "")
  end
  local parts = {}
  for key, item in pairs(input) do parts["." .. tostring(key)] = of_input(item) end
  return parts
end

---Of the options, but for the source, the device and the sizes. Raises for an input file that cannot be read.
---@param settings cldrive.RunOptions
---@return string
function fingerprint.options(settings)
  local decisive = { args = of_input(settings.args or {}) }
  for name in DECISIVE:gmatch("%S+") do decisive[name] = settings[name] end
  return fingerprint.of(decisive)
end

---Of a source, its includes and its build options, as far as they could be read.
---@param read cldrive.Program
---@return string
function fingerprint.source(read)
  local digests = { read.origin.digest or "", read.origin.build_options, read.failure ~= nil }
  for _, include in ipairs(read.origin.includes) do digests[#digests + 1] = include.digest end
  return fingerprint.of(digests)
end

---Of a device, by what stays the same on another machine of its kind.
---@param device opencl.WorkerDevice
---@return string
function fingerprint.device(device) return fingerprint.of { device.platform, device.name, device.device_index } end

return fingerprint
