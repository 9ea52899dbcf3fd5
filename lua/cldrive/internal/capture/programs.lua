-- Stores the program of each captured launch, and builds it from the folder. That shows that the folder is complete,
-- and gives the parameters' types as the device sees them.
local core = require "opencl.core"
local check = require "opencl.check"
local declaration = require "cldrive.internal.capture.declaration"
local engine_programs = require "cldrive.internal.engine.program"
local folders = require "cldrive.internal.capture.folder"
local merge = require "cldrive.internal.capture.merge"
local plans = require "cldrive.internal.plan"
local reader = require "cldrive.internal.record.reader"
local sessions = require "cldrive.internal.engine.session"
local sources = require "cldrive.internal.capture.sources"

local programs = {}

-- The application has built the same source, so a compiler that takes longer is taken to hang.
local BUILD_SECONDS = 300
-- So many digits of a digest tell the files of a capture apart.
local NAME_DIGITS = 12

---@class cldrive.CapturedProgram
---@field origin cldrive.Plan The part of a plan that describes the program, with paths that start from the folder.
---@field built cldrive.Program

---@class cldrive.CapturedPrograms
---@field folder cldrive.CaptureFolder
---@field session? cldrive.Session
---@field stored table<string, cldrive.StoredUnit[]> By the digest of the build.
---@field found table<string, cldrive.CapturedProgram[]> By the digest of the build and the device.
local Programs = {}
Programs.__index = Programs

---@param folder cldrive.CaptureFolder
---@return cldrive.CapturedPrograms
function programs.open(folder) return setmetatable({ folder = folder, stored = {}, found = {} }, Programs) end

function Programs:__close()
  if self.session then self.session:close() end
end

local function stem_of(launch, digest)
  return ("sources/%s-%s"):format(folders.safe_name(launch.kernel), digest:sub(1, NAME_DIGITS))
end

---Reads a program from the folder as a replay would, and adds the digests of its files to `origin`.
---@param origin cldrive.Plan
---@return cldrive.Program
function Programs:read(origin)
  local located, prefix = plans.copy(origin), self.folder.path .. "/"
  reader.locate_files({ captured = {}, plan = located } --[[@as any]], prefix)
  local program = engine_programs.read { file = located.file,
    recorded = { build_options = located.build_options, programs = { [located.file] = located.program } } }

  origin.digest, origin.includes = program.origin.digest, plans.copy(program.origin.includes)
  for _, include in ipairs(origin.includes) do
    if include.file:sub(1, #prefix) == prefix then include.file = include.file:sub(#prefix + 1) end
  end
  return program
end

---Builds a program on the device of the launch. If the application had drivers that cldrive lacks, or the build fails,
---libclang's reading has to do.
---@param origin cldrive.Plan
---@param launch table
---@param needs_build? boolean Only a build on the device counts.
---@return cldrive.CapturedProgram
function Programs:build(origin, launch, needs_build)
  local program = self:read(origin)
  self.session = self.session or sessions.open {}
  local choice = { platform = launch.platform, device = launch.device, timeout = BUILD_SECONDS }
  local ok, built = pcall(engine_programs.build, program, self.session, choice)
  if ok and (needs_build or not built.failure) then return { origin = origin, built = built } end
  if not ok and not (core.is_error(built) and (built --[[@as opencl.Error]]).no_device) then error(built, 0) end

  local parsed = engine_programs.parse(program)
  if ok and parsed.failure then parsed = built end
  return { origin = origin, built = parsed }
end

---@param program cldrive.CapturedProgram
---@param name string
---@return boolean
local function has_kernel(program, name)
  for _, kernel in ipairs(not program.built.failure and program.built.kernels or {}) do
    if kernel.name == name then return true end
  end
  return false
end

---Whether a merged source has read every header that its units did. It misses one of two that have the same name.
local function has_all_headers(origin, units)
  local is_read = {}
  for _, include in ipairs(origin.includes) do is_read[include.digest] = true end
  for _, unit in ipairs(units) do
    for _, include in ipairs(unit.includes) do
      if not is_read[core.digest(include.text)] then return false end
    end
  end
  return true
end

---The linked program as one source, if it can be.
---@return cldrive.CapturedProgram?
function Programs:merged(launch, build, stored, main)
  local include_dirs = {}
  for _, unit in ipairs { stored[main], table.unpack(stored) } do
    table.move(unit.include_dirs, 1, #unit.include_dirs, #include_dirs + 1, include_dirs)
  end
  table.insert(include_dirs, "sources")

  for _, text in ipairs(merge.headers(build.units, stored, main, build.link_options)) do
    local name = ("linked-%s.h"):format(core.digest(text):sub(1, NAME_DIGITS))
    self.folder:write("sources/" .. name, text)

    local build_options = (stored[main].build_options .. " -include " .. name):gsub("^ ", "")
    local origin = { file = stored[main].file, include_dirs = include_dirs, build_options = build_options }
    local program = self:build(origin --[[@as cldrive.Plan]], launch, true)
    if has_kernel(program, launch.kernel) and has_all_headers(origin, build.units) then return program end
  end
  return nil
end

---Finds the unit that defines the kernel, and links the others to it.
---@return cldrive.CapturedProgram
function Programs:linked(launch, build, stored)
  -- A macro may make the name, so the units that do not spell it out are tried too, but last.
  local order = {}
  for number, unit in ipairs(build.units) do
    table.insert(order, unit.text:find(launch.kernel, 1, true) and 1 or #order + 1, number)
  end

  local first
  for _, main in ipairs(order) do
    local origin = plans.copy(stored[main]) --[[@as cldrive.Plan]]
    origin.program = { units = plans.copy(stored), link_options = build.link_options }
    table.remove(origin.program.units, main)

    local program = self:build(origin, launch)
    if has_kernel(program, launch.kernel) then return self:merged(launch, build, stored, main) or program end
    first = first or program
  end
  return first
end

---@return cldrive.CapturedProgram
function Programs:of_source(launch)
  local key = launch.source .. (launch.device or "")
  self.found[key] = self.found[key] or {}
  for _, program in ipairs(self.found[key]) do
    if program.built.failure or has_kernel(program, launch.kernel) then return program end
  end

  local build = self.folder.spool:build(launch.source)
  local stored = self.stored[launch.source] or sources.store(self.folder, build.units, stem_of(launch, launch.source))
  self.stored[launch.source] = stored

  local program
  if build.link_options then
    program = self:linked(launch, build, stored)
  else
    program = self:build(plans.copy(stored[1]) --[[@as cldrive.Plan]], launch)
  end
  table.insert(self.found[key], program)
  return program
end

---@return cldrive.CapturedProgram
function Programs:without_source(launch)
  local kind = launch.il and "il" or "binary"
  local digest, text = check.type(launch[kind], "string", "the program"), declaration.of(launch)
  local key = digest .. text .. (launch.options or "")
  if self.found[key] then return self.found[key][1] end

  local code_file = ("sources/%s.%s"):format(digest:sub(1, NAME_DIGITS), launch.il and "spv" or "bin")
  self.folder:write(code_file, self.folder.spool:needed_data(digest))
  local origin = { file = stem_of(launch, core.digest(digest .. text)) .. ".cl",
    build_options = sources.without_folders(launch.options or ""), program = { [kind] = code_file, digest = digest } }
  self.folder:write(origin.file, text)

  self.found[key] = { { origin = origin, built = engine_programs.parse(self:read(origin --[[@as cldrive.Plan]])) } }
  return self.found[key][1]
end

---The program of a launch. Raises if its kernel cannot be read from what is in the folder.
---@param launch table An entry of the journal.
---@return cldrive.CapturedProgram
---@return cldrive.Kernel
function Programs:of_launch(launch)
  local program = launch.source and self:of_source(launch) or self:without_source(launch)
  local failure = program.built.failure
  if failure then check.fail("build", "its source, %s, cannot be read: %s", program.origin.file, failure.message) end
  return program, engine_programs.kernel(program.built, launch.kernel)
end

return programs
