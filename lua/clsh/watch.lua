-- The prompt's `open`. It returns a proxy, which acts as a file's program and rebuilds it when the file changes.
local build_options = require "opencl.build_options"
local check = require "opencl.check"
local core = require "opencl.core"
local session = require "clsh.session"

local watch = {}

---@class clsh.Watched
---@field path string
---@field options? string
---@field context? opencl.Context
---@field checks table The options of `build` that choose its checks.
---@field text? string What the program was built from, with its includes written in.
---@field program? opencl.Program Nil until the file has built.

---The opened file of each proxy, and of each program that has been built for one.
---@type table<any, clsh.Watched>
local files = setmetatable({}, { __mode = "k" })

---@param file clsh.Watched
---@return string source
---@return string text The source with its includes written in.
local function read(file)
  local source = core.read_source(file.path)
  return source, core.prepare_source(source, { name = file.path, options = file.options }).text
end

---A file's program, rebuilt if need be. Contents are compared, since an edit may keep a file's size and time.
---A build that fails raises each time, so that the old program is never run unnoticed.
---@param file clsh.Watched
---@return opencl.Program
local function current_program(file)
  local source, text = read(file)
  local context = file.context or session.context()
  if text ~= file.text or file.program.context ~= context then
    local settings = { options = file.options }
    for key, value in pairs(file.checks) do settings[key] = value end
    local program = context:create_program_with_source(source, { name = file.path }):build(settings)
    if file.program then core.write("messages", ("rebuilt %s\n"):format(file.path)) end
    file.text, file.program, files[program] = text, program, file
  end
  return file.program
end

---The program that a proxy stands for, or any other value as it is.
---@param value any
---@return any
function watch.unwrap(value)
  if type(value) == "table" and files[value] then return current_program(files[value]) end
  return value
end

local Proxy = { __metatable = "Program" }

function Proxy:__index(key)
  local program = watch.unwrap(self)
  if key == "current" then return program end
  local member = program[key]
  if type(member) ~= "function" then return member end
  return function(receiver, ...) return member(watch.unwrap(receiver), ...) end
end

function Proxy:__newindex(key, value) watch.unwrap(self)[key] = value end
function Proxy:__tostring() return tostring(watch.unwrap(self)) end

-- The kinds of error that an edit of the file can fix.
local SOURCE_ERRORS = { syntax = true, preprocess = true, build = true }

---While the prompt runs an entry, the errors of the files that it opened and that did not build. Such a file
---still gets its proxy, so that the variable works once the file is mended. Elsewhere `open` raises.
---@type opencl.Error[]?
watch.failures = nil

---The options of `open` for a file of OpenCL C.
watch.OPTIONS = { options = "string", defines = "string|table", include_dirs = "string|table", context = "Context",
  check_bounds = "boolean", check_races = "boolean", counts = "boolean", max_iterations = "integer" }

---Those of the options of `open` that choose a build's checks.
---@param given clsh.OpenOptions
---@return table
function watch.checks_of(given)
  return { check_bounds = given.check_bounds, check_races = given.check_races, counts = given.counts,
    max_iterations = given.max_iterations }
end

---@param path string
---@param options? clsh.OpenOptions
---@return opencl.Program
function watch.open(path, options)
  local given = check.options(options, watch.OPTIONS)
  local file = { path = check.type(path, "string", "the file's name"), options = build_options.join(given),
    context = given.context, checks = watch.checks_of(given) }

  local ok, err = pcall(current_program, file)
  if not ok then
    -- A function that calls `open`, or `pcall`, may be counting on the error.
    local typed_at_prompt = watch.failures and debug.getinfo(2, "S").what == "main"
    if not (typed_at_prompt and core.is_error(err) and SOURCE_ERRORS[err.kind]) then error(err, 0) end
    table.insert(watch.failures, err)
  end

  local proxy = setmetatable({}, Proxy)
  files[proxy] = file
  return proxy
end

---The path and build options of the opened file whose latest build is this program, unless the file has changed.
---@param program opencl.Program
---@return string? path
---@return string? options
function watch.file_of(program)
  local file = files[program]
  if not file or file.program ~= program then return nil end

  local ok, _, text = pcall(read, file)
  if ok and text == file.text then return file.path, file.options end
  return nil
end

---For a kernel of an opened file, a function that gives its latest version.
---@param kernel any
---@return (fun(): opencl.Kernel)?
function watch.follow(kernel)
  local file = session.is_usable(kernel, "Kernel") and files[kernel.program]
  if not file then return nil end
  return function()
    local program = current_program(file)
    if session.is_usable(kernel, "Kernel") and kernel.program ~= program then
      kernel = program:create_kernel(kernel.name)
    end
    return kernel
  end
end

return watch
