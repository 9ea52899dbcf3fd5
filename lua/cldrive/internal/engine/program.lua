-- Turns settings into a built program: reads the source, and has a worker build it.
local core = require "opencl.core"
local check = require "opencl.check"
local join_options = require("opencl.build_options").join
local outcome = require "cldrive.internal.record.outcome"
local sessions = require "cldrive.internal.engine.session"
local signature = require "cldrive.internal.engine.signature"

---A source, and what is known about it so far. `read` sets the first three fields and `build` the others; `parse` sets
---only `kernels`. A step that fails sets `failure` and keeps the earlier fields, so a record can still name the source.
---@class cldrive.Program
---@field origin cldrive.Plan The part of a plan that describes the source: its path, digests and build options.
---@field text string The source as it was read.
---@field unit opencl.Unit The text with its includes written in.
---@field parts? table The members of a request for `origin.program`.
---@field session cldrive.Session
---@field choice opencl.DeviceChoice
---@field sanitize? boolean
---@field check_bounds? boolean It is also true with either of the next two.
---@field check_races? boolean
---@field check_arithmetic? boolean Only a vote asks for this.
---@field counts? boolean
---@field max_iterations? integer
---@field device opencl.WorkerDevice
---@field kernels cldrive.Kernel[]
---@field facts table<string, opencl.WorkerKernel> What the driver says about each kernel, by its name.
---@field log string The compiler's warnings.
---@field build_ns integer
---@field seconds number How much of the timeout the build has used.
---@field failure? cldrive.StepResult Why there is nothing to run.

local program = {}

local NS_PER_SECOND = 1e9
local DOES_NOT_BUILD = "PROGRAM_COMPILATION_FAILURE"

-- These kinds of error usually mean bad sizes or inputs. While a source is read or built, they have other causes.
local WHILE_READING = { value = "UNREADABLE" }
local WHILE_BUILDING = { value = DOES_NOT_BUILD, type = DOES_NOT_BUILD, memory = "CL_ERROR" }

---As `outcome.of_error`, but a source that does not build is marked with who refused it.
---@param err any
---@param refused_by "driver"|"libclang"|"cldrive"
---@param overrides table<opencl.ErrorKind, cldrive.Outcome>
---@return cldrive.StepResult
local function failure_of(err, refused_by, overrides)
  local failure = outcome.of_error(err, overrides)
  if failure.outcome == DOES_NOT_BUILD then failure.refused_by = refused_by end
  return failure
end

---All that the settings pass to the compiler, as one text.
---@param settings cldrive.RunOptions
---@return string
local function build_options(settings)
  local options = {}
  if settings.optimizations == false then options[#options + 1] = "-cl-opt-disable" end
  if settings.recorded then
    local recorded = require("cldrive.internal.options.words").without_redefined(settings.recorded.build_options,
      join_options { defines = settings.defines, options = settings.build_options })
    if recorded ~= "" then options[#options + 1] = recorded end
  end
  if settings.build_options ~= "" then options[#options + 1] = settings.build_options end
  return join_options { defines = settings.defines, include_dirs = settings.include_dirs,
    options = table.concat(options, " ") }
end

---What messages call the source.
---@param self cldrive.Program
---@return string
function program.name(self) return self.origin.file or "<stdin>" end

---Sets a program's `unit`, and the digests in its `origin`.
---@param self cldrive.Program
local function read_unit(self)
  local origin = self.origin
  local text = origin.source or core.read_source(origin.file)
  self.text, origin.digest = text, core.digest(text)
  if text:find('^%s*{%s*"') then
    check.fail("value", "%s holds JSON, and not a kernel's source; a record must be in a file, so save it as "
      .. "FILE.jsonl and name that, or pipe it to cldrive replay -", program.name(self))
  end

  self.unit = core.prepare_source(text, { name = program.name(self), options = origin.build_options })
  for position, include in ipairs(self.unit.includes) do
    origin.includes[position] = { file = include.path, digest = core.digest(include.text) }
  end
  if origin.program then self.parts = require("cldrive.internal.engine.parts").read(origin.program) end
end

---Reads the source and its includes. An error in doing so becomes the program's `failure`.
---@param settings cldrive.RunOptions
---@return cldrive.Program
function program.read(settings)
  if (settings.file == nil) == (settings.source == nil) then
    check.fail("value", "give either 'file' or 'source'%s", settings.file and ", not both" or "")
  end

  local self = {
    origin = { file = settings.file, source = settings.source, includes = {}, build_options = build_options(settings) },
  }
  if settings.recorded and settings.file then self.origin.program = settings.recorded.programs[settings.file] end

  local ok, err = pcall(read_unit, self)
  if not ok then self.unit, self.failure = nil, failure_of(err, "cldrive", WHILE_READING) end
  return self
end

---Names each unnamed parameter by its position, such as `_2`, because flags, outputs and saved files need a name.
---@param kernel cldrive.Kernel
local function name_parameters(kernel)
  local taken = {}
  for _, parameter in ipairs(kernel.args) do taken[parameter.name] = true end

  for position, parameter in ipairs(kernel.args) do
    if parameter.name == "" then
      local name = "_" .. position
      while taken[name] do name = "_" .. name end
      parameter.name = name
    end
  end
end

---Sets a program's `kernels` from its parsed source. A source without any is a failure.
---@param self cldrive.Program
---@param source opencl.Source
local function set_kernels(self, source)
  self.kernels = signature.kernels(source)
  for _, kernel in ipairs(self.kernels) do name_parameters(kernel) end
  if self.kernels[1] then return end
  self.failure = { outcome = "NO_KERNELS_IN_PROGRAM", message = program.name(self) .. " defines no kernel" }
end

---Finds the kernels of a program that has been read, with libclang and no device. The result cannot be run.
---@param original cldrive.Program
---@return cldrive.Program
function program.parse(original)
  local self = { origin = original.origin, unit = original.unit, failure = original.failure }
  if self.failure then return self end

  local unit = self.unit
  local ok, source = pcall(core.parse_source, unit.text, { name = program.name(self), options = unit.options })
  if ok then
    set_kernels(self, source)
  else
    self.failure = failure_of(source, "libclang", WHILE_BUILDING)
  end
  return self
end

---The part of a worker's request that names this program and its device.
---@param self cldrive.Program
---@param action "build"|"run"
---@return opencl.WorkerRequest
function program.request(self, action)
  local request = { action = action, device = self.choice, sanitize = self.sanitize,
    check_bounds = self.check_bounds, check_races = self.check_races, counts = self.counts,
    check_arithmetic = self.check_arithmetic, max_iterations = self.max_iterations,
    source = self.unit.text, name = program.name(self), options = self.unit.options }
  for key, value in pairs(self.parts or {}) do request[key] = value end
  return request
end

---Builds a program that has been read, on the device that the settings choose. Raises only for trouble
---with the machine. The original is left as it was, so it can be built for another device too.
---@param original cldrive.Program
---@param session cldrive.Session
---@param settings cldrive.RunOptions
---@return cldrive.Program
function program.build(original, session, settings)
  local self = { origin = original.origin, unit = original.unit, session = session, choice = sessions.choice(settings),
    check_bounds = settings.check_bounds or settings.check_races or settings.counts,
    check_races = settings.check_races, counts = settings.counts, check_arithmetic = settings.check_arithmetic,
    sanitize = settings.sanitize, max_iterations = settings.max_iterations,
    seconds = 0 }
  self.parts = original.parts
  if not self.unit then
    self.failure = original.failure
    return self
  end

  local timeout = settings.timeout ~= 0 and settings.timeout or nil
  local reply = session:ask(program.request(self, "build"), timeout)
  self.device, self.build_ns = reply.device, reply.build_ns
  -- The time for which the command was suspended, as by Ctrl-Z, does not count against the timeout.
  self.seconds = math.max((reply.build_ns or 0) - (reply.suspended_ns or 0), 0) / NS_PER_SECOND

  if self.device then session:log("device %s: %s, on %s", self.device.id, self.device.name, self.device.platform) end
  session:log("build options: %s", self.origin.build_options)

  local err = reply.error
  if not err then
    self.facts, self.log = reply.kernels, reply.log
    set_kernels(self, reply.source)
    if reply.log:find("%S") then session:log("build log:\n%s", reply.log) end
  elseif err.kind == "timeout" then
    self.failure = outcome.of_error(outcome.timeout("building " .. program.name(self), settings.timeout))
  elseif err.kind == "crash" then
    if reply.diagnostics ~= "" then err.log = reply.diagnostics end
    self.failure = outcome.of_error(err)
  else
    -- An error from the driver has a log. An error without one was raised before the source reached the driver.
    self.failure = failure_of(err, err.log and "driver" or "cldrive", WHILE_BUILDING)
  end
  return self
end

---Finds the kernels of a program that has been read, for a caller that will not run it. This uses libclang, which is
---quick. But a device's macros can change the kernels, so the source is built on a device if the settings choose one,
---or if libclang refuses it. If that build fails too, the result is libclang's.
---@param original cldrive.Program
---@param settings cldrive.RunOptions
---@return cldrive.Program
function program.find_kernels(original, settings)
  local parsed = program.parse(original)
  local device_chosen = next(sessions.choice(settings)) ~= nil or settings.driver ~= nil
  if original.failure or not (device_chosen or parsed.failure) then return parsed end

  local session <close> = sessions.open(settings)
  local ok, built = pcall(program.build, original, session, settings)
  if ok and built.failure then return parsed end
  if ok then return built end

  local err = built --[[@as opencl.Error]]
  if device_chosen or not (core.is_error(err) and err.no_device) then error(err, 0) end
  return parsed
end

---The kernel with that name or, without a name, the only one. Raises `lookup` otherwise.
---@param self cldrive.Program
---@param name? string
---@return cldrive.Kernel
function program.kernel(self, name)
  local names = {}
  for position, kernel in ipairs(self.kernels) do
    if kernel.name == name or (not name and #self.kernels == 1) then return kernel end
    names[position] = kernel.name
  end

  local file, listed = program.name(self), table.concat(names, ", ")
  if name then check.fail("lookup", "%s has no kernel named '%s'; it has %s", file, name, listed) end
  error(core.make_error { kind = "lookup",
    message = ("%s has %d kernels: %s; choose one, as with -k %s"):format(file, #names, listed, names[1]) })
end

return program
