-- Fingerprints: short digests of everything that decides a record. A resumed run compares them with those in a
-- record's tag to learn whether the record is still valid.
--
-- Users' files hold these digests. Changing what goes into one makes `--resume` repeat all their runs.
local core = require "opencl.core"
local check = require "opencl.check"
local files = require "opencl.files"
local headers = require "cldrive.internal.jobs.headers"
local options = require "cldrive.internal.options"

local fingerprint = {}

local DIGITS = 16
-- An input file is read in blocks of this size, so that a large one needs little memory.
local BLOCK_BYTES = 1 << 20

---Returns the fingerprint of any value that can be written as JSON, in hexadecimal digits.
---@param value any
---@return string
function fingerprint.of(value) return core.digest(core.json_encode(value)):sub(1, DIGITS) end

local function file_digest(path)
  local info = core.file_info(path)
  if info and info.kind == "other" then
    check.fail("io", "cannot read %s: it is a pipe or a device; save it to a file", path)
  end

  local file <close> = core.open_file(path, "r")
  local digest = ""
  for block in function() return file:read(BLOCK_BYTES) end do digest = core.digest(digest .. core.digest(block)) end
  return digest
end

---Returns the user's inputs as plain data, in which an array or an @FILE is represented by the digest of its content.
local function describe_input(input)
  if type(input) == "number" then return input end
  if check.class_of(input) == "Array" then return input.type.name .. input:digest() end

  if type(input) == "table" then
    -- The dot makes every key a string, so that positions and names can be in one JSON object.
    local parts = {}
    for key, item in pairs(input) do parts["." .. tostring(key)] = describe_input(item) end
    return parts
  end

  local path = type(input) == "string" and input:match("^[^@]*@(.+)")
  if path then return input .. file_digest(files.split_archive(path) or path) end
  return tostring(input)
end

---Returns the fingerprint of the options and the inputs. The source, the device and the sizes have their own.
---Raises if an input file cannot be read.
---@param rows cldrive.Option[] All the options of the command.
---@param settings cldrive.RunOptions
---@return string
function fingerprint.options(rows, settings)
  local values = options.for_resume(rows, settings)
  values.args = describe_input(settings.args or {})
  if settings.expect then
    values.expect = describe_input(settings.expect)
    for _, row in ipairs(options.having(options.run, "tolerance")) do values[row.name] = settings[row.name] end
  end
  return fingerprint.of(values)
end

---Returns the files and folders that a command writes. They change in every run, so they must not count as headers.
---@param settings { output?: string, save?: string }
---@return string[]
local function outputs_of(settings)
  local paths = { settings.save }
  if settings.output then
    for _, suffix in ipairs { "", ".old", ".partial" } do table.insert(paths, settings.output .. suffix) end
  end
  return paths
end

---Returns the fingerprint of a source, its includes and its build options, as far as they could be read. Given the
---settings and a device, it also covers the drivers' environment variables, and the headers that only the driver finds.
---@param program cldrive.Program
---@param settings? { output?: string, save?: string, params?: table }
---@param device? opencl.WorkerDevice
---@return string
function fingerprint.source(program, settings, device)
  local origin = program.origin
  local parts = { origin.digest or "", origin.build_options, program.failure ~= nil }
  for _, include in ipairs(origin.includes) do table.insert(parts, include.digest) end
  if not settings or not device then return fingerprint.of(parts) end

  -- The last two parts are left out when they are empty, so that files from release 0.1.0 still resume.
  local environment = device.build_environment or ""
  if environment ~= "" then table.insert(parts, fingerprint.of(environment)) end

  local header_digests = headers.digests(program, {
    environment = environment,
    macro_values = settings.params and core.json_encode(settings.params) or "",
    outputs = outputs_of(settings),
  })
  if next(header_digests) then table.insert(parts, fingerprint.of(header_digests)) end

  return fingerprint.of(parts)
end

---Returns the fingerprint of a device. It is the same on another machine with the same hardware and drivers.
---@param device opencl.WorkerDevice|cldrive.BatchDevice
---@return string
function fingerprint.device(device)
  return fingerprint.of { device.platform, device.name, device.device_index, device.driver }
end

return fingerprint
