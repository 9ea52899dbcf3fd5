-- Digests of all that decides a record, by which a resumed run knows what is done and what is outdated.
local core = require "opencl.core"
local check = require "opencl.check"
local headers = require "cldrive.internal.jobs.headers"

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

---The files and folders that a command writes, which are no headers whatever their names are.
---@param settings { output?: string, save?: string }
---@return string[]
local function outputs_of(settings)
  local paths = { settings.save }
  if settings.output then
    for _, suffix in ipairs { "", ".old", ".partial" } do paths[#paths + 1] = settings.output .. suffix end
  end
  return paths
end

---Of a source, its includes and its build options, as far as they could be read. With the settings and a
---device, it also covers the driver's variables in the environment, and the headers that only the driver finds.
---@param read cldrive.Program
---@param settings? { output?: string, save?: string, params?: table }
---@param device? opencl.WorkerDevice
---@return string
function fingerprint.source(read, settings, device)
  local digests = { read.origin.digest or "", read.origin.build_options, read.failure ~= nil }
  for _, include in ipairs(read.origin.includes) do digests[#digests + 1] = include.digest end
  if not settings or not device then return fingerprint.of(digests) end

  -- These two are added only where there are any, so that the files of release 0.1.0 still resume.
  local environment = device.build_environment or ""
  if environment ~= "" then digests[#digests + 1] = fingerprint.of(environment) end
  local words = settings.params and core.json_encode(settings.params) or ""
  local found = headers.digests(read, { environment = environment, words = words, outputs = outputs_of(settings) })
  if next(found) then digests[#digests + 1] = fingerprint.of(found) end

  return fingerprint.of(digests)
end

---Of a device, by what stays the same on another machine of its kind.
---@param device opencl.WorkerDevice
---@return string
function fingerprint.device(device) return fingerprint.of { device.platform, device.name, device.device_index } end

return fingerprint
