-- From options to a built program: reading the source, and having a worker build it.
local core = require "opencl.core"
local check = require "opencl.check"
local join_options = require("opencl.build_options").join
local outcome = require "cldrive.internal.record.outcome"
local sessions = require "cldrive.internal.engine.session"

---A source on its way to a device. Each step adds its fields, so one that failed still says what it was.
---@class cldrive.Program
---@field origin cldrive.Plan The part of a plan that concerns the source.
---@field unit opencl.Unit From `read`.
---@field session cldrive.Session This and the rest are from `build`.
---@field choice opencl.DeviceChoice
---@field sanitize? boolean
---@field device opencl.WorkerDevice
---@field kernels cldrive.Kernel[]
---@field facts table<string, opencl.WorkerKernel>
---@field log string The compiler's warnings.
---@field build_ns integer
---@field seconds number What the build has used of the timeout.
---@field failure? cldrive.StepResult Why there is nothing to run.

local program = {}

local FAILED = "PROGRAM_COMPILATION_FAILURE"
local WHILE_BUILDING = { value = FAILED, type = FAILED, memory = "CL_ERROR" }

---The verdict for an error, which says who refused the source if it is one that does not build.
---@param err any
---@param refused_by "driver"|"libclang"|"cldrive"
---@param instead table<opencl.ErrorKind, cldrive.Outcome>
---@return cldrive.StepResult
local function refusal(err, refused_by, instead)
  local verdict = outcome.of_error(err, instead)
  if verdict.outcome == FAILED then verdict.refused_by = refused_by end
  return verdict
end

---@param settings cldrive.RunOptions
---@return string
local function build_options(settings)
  local options = {}
  if settings.optimizations == false then options[#options + 1] = "-cl-opt-disable" end
  if settings.build_options ~= "" then options[#options + 1] = settings.build_options end
  return join_options { defines = settings.defines, include_dirs = settings.include_dirs,
    options = table.concat(options, " ") }
end

---What messages call the source.
---@param self cldrive.Program
---@return string
function program.name(self) return self.origin.file or "<stdin>" end

local function read(self)
  local origin = self.origin
  local text = origin.source or core.read_source(origin.file)
  origin.digest = core.digest(text)
  self.unit = core.prepare_source(text, { name = program.name(self), options = origin.build_options })
  for position, include in ipairs(self.unit.includes) do
    origin.includes[position] = { file = include.path, digest = core.digest(include.text) }
  end
end

---Reads the source and its includes. What is wrong with them becomes the program's `failure`.
---@param settings cldrive.RunOptions
---@return cldrive.Program
function program.read(settings)
  if (settings.file == nil) == (settings.source == nil) then
    check.fail("value", "give either 'file' or 'source'%s", settings.file and ", not both" or "")
  end
  local self = {
    origin = { file = settings.file, source = settings.source, includes = {}, build_options = build_options(settings) },
  }
  local ok, err = pcall(read, self)
  if not ok then self.failure = refusal(err, "cldrive", { value = "UNREADABLE" }) end
  return self
end

---Flags, outputs and saved files all need a name of their own, which a parameter may lack.
---@param kernel cldrive.Kernel
local function name_parameters(kernel)
  local taken = { [""] = true }
  for _, parameter in ipairs(kernel.args) do taken[parameter.name] = true end
  for position, parameter in ipairs(kernel.args) do
    local name = "_" .. position
    while taken[name] do name = "_" .. name end
    if parameter.name == "" then parameter.name = name end
  end
end

---@param self cldrive.Program
---@param source opencl.Source
local function take_kernels(self, source)
  self.kernels = require("cldrive.internal.engine.signature").kernels(source)
  for _, kernel in ipairs(self.kernels) do name_parameters(kernel) end
  if self.kernels[1] then return end
  self.failure = { outcome = "NO_KERNELS_IN_PROGRAM", message = program.name(self) .. " defines no kernel" }
end

---Finds the kernels of a program that has been read, with no device. It cannot be run.
---@param original cldrive.Program
---@return cldrive.Program
function program.parse(original)
  local self = { origin = original.origin, unit = original.unit, failure = original.failure }
  if self.failure then return self end
  local unit = self.unit
  local ok, source = pcall(core.parse_source, unit.text, { name = program.name(self), options = unit.options })
  if ok then
    take_kernels(self, source)
  else
    self.failure = refusal(source, "libclang", WHILE_BUILDING)
  end
  return self
end

---A request that concerns this program.
---@param self cldrive.Program
---@param action "build"|"run"
---@return opencl.WorkerRequest
function program.request(self, action)
  return { action = action, device = self.choice, sanitize = self.sanitize,
    source = self.unit.text, name = program.name(self), options = self.unit.options }
end

---Builds a program that has been read, on the device that the settings choose. Raises only for trouble
---with the machine. The original is left as it was, so it can be built for another device too.
---@param original cldrive.Program
---@param session cldrive.Session
---@param settings cldrive.RunOptions
---@return cldrive.Program
function program.build(original, session, settings)
  local self = { origin = original.origin, unit = original.unit, session = session, choice = sessions.choice(settings),
    sanitize = settings.sanitize, seconds = 0 }
  if not self.unit then
    self.failure = original.failure
    return self
  end
  local timeout = settings.timeout ~= 0 and settings.timeout or nil
  local reply = session:ask(program.request(self, "build"), timeout)
  local err = reply.error
  self.device, self.build_ns = reply.device, reply.build_ns
  self.seconds = math.max((reply.build_ns or 0) - (reply.suspended_ns or 0), 0) / 1e9
  if self.device then session:note("device %s: %s, on %s", self.device.id, self.device.name, self.device.platform) end
  session:note("build options: %s", self.origin.build_options)
  if not err then
    self.facts, self.log = reply.kernels, reply.log
    take_kernels(self, reply.source)
    if reply.log:find("%S") then session:note("build log:\n%s", reply.log) end
  elseif err.kind == "timeout" then
    self.failure = outcome.of_error(outcome.timeout("building " .. program.name(self), settings.timeout))
  else
    -- The driver's refusal comes with its log. Without one, the source or its options never reached it.
    self.failure = refusal(err, err.log and "driver" or "cldrive", WHILE_BUILDING)
  end
  return self
end

---Finds the kernels of a program that has been read, for those who do not run it. libclang alone is
---quick, but a device has the last word if the settings choose one, or if libclang refuses the source.
---@param original cldrive.Program
---@param settings cldrive.RunOptions
---@return cldrive.Program
function program.find_kernels(original, settings)
  local parsed = program.parse(original)
  local device_chosen = next(sessions.choice(settings)) ~= nil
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
