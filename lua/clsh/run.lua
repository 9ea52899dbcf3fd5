-- The prompt's `run`. It turns the prompt's objects into options of `cldrive.run`, whose worker is another process.
local check = require "opencl.check"
local core = require "opencl.core"
local session = require "clsh.session"
local watch = require "clsh.watch"

-- The options that may hold a Kernel or a Program.
local SUBJECT_KEYS = { 1, "kernel", "program", "source", "file" }

---Removes the Kernel or the Program from the options, if they have one.
---@param options table
---@return opencl.Program? program
---@return opencl.Kernel? kernel
local function take_subject(options)
  local program, kernel
  for _, key in ipairs(SUBJECT_KEYS) do
    local class = check.class_of(options[key])
    if class == "Kernel" or class == "Program" then
      if program then check.fail("value", "give one Kernel, or one Program and the name of its kernel") end
      local subject = watch.unwrap(options[key])
      options[key] = nil
      if class == "Kernel" then program, kernel = subject.program, subject else program = subject end
    end
  end
  return program, kernel
end

---Sets the options that make the worker build the same code.
---@param options table
---@param program opencl.Program
---@param kernel opencl.Kernel?
local function add_source(options, program, kernel)
  if options.file or options.source or (kernel and options.kernel) then
    check.fail("value", "a %s brings its own source, so leave out 'file', 'source'%s", kernel and "Kernel" or "Program",
      kernel and " and the kernel's name" or "")
  end
  if kernel then options.kernel = kernel.name end

  local path, build_options = watch.file_of(program)
  if path then
    options.file = path
  else
    local unit = core.unit_of(kernel or program)
    options.source, build_options = unit.text, unit.options
  end

  local more = check.type(options.build_options, "string?", "build_options")
  options.build_options = more and build_options .. " " .. more or build_options
end

---A kernel that has checks keeps them in the worker, unless the options choose. Its time is still the plain build's.
---@param options table
---@param kernel opencl.Kernel?
local function keep_checks(options, kernel)
  if not (kernel and kernel.checked) then return end
  if options.check_bounds ~= nil or options.check_races or options.counts or options.sanitize then return end
  options.check_bounds, options.runs = true, options.runs or 1
end

---Checks in the worker get the kernel's limit on iterations, unless the options have one.
---@param options table
---@param kernel opencl.Kernel?
local function keep_max_iterations(options, kernel)
  if kernel and options.max_iterations == nil and (options.check_bounds or options.check_races or options.counts) then
    options.max_iterations = core.max_iterations_of(kernel)
  end
end

---The element type of the parameter with that name or position, where it is known.
---@param kernel opencl.Kernel?
---@param key any
---@return opencl.Type?
local function parameter_type(kernel, key)
  if not kernel then return nil end
  for position, parameter in ipairs(kernel.args) do
    if key == position or key == parameter.name then return parameter.type end
  end
  return nil
end

---@param image opencl.Image
local function image_input(image)
  local format = image.format.channel_order .. "/" .. image.format.channel_data_type
  local shape = { image.width }
  for _, side in ipairs { image.height, image.depth, image.array_size } do
    if side > 0 then table.insert(shape, side) end
  end
  return { pixels = session.queue_in(image.context):read(image), shape = shape, format = format }
end

---A copy of `args` in which device memory is replaced by what it holds now.
---@param args table
---@param kernel opencl.Kernel?
---@return table inputs
---@return string[] notes
local function read_memory(args, kernel)
  local inputs, notes, seen = {}, {}, {}
  for key, value in pairs(args) do
    local class = check.class_of(value)
    if class == "Image" then
      inputs[key] = image_input(value)
    elseif class == "ndarray" then
      inputs[key] = value:get()
    elseif class == "Buffer" or class == "Pointer" then
      inputs[key] = session.queue_in(value.context):read(value)
      local raw_as = not value.type and parameter_type(kernel, key)
      if raw_as then inputs[key] = inputs[key]:as(raw_as) end

      if seen[value] then notes[1] = "one buffer was given for several arguments, and each got a copy of its own" end
      seen[value] = true
    else
      inputs[key] = value
    end
  end
  return inputs, notes
end

---@param given table
---@return cldrive.Record
return function(given)
  local options = {}
  for key, value in pairs(check.type(given, "table", "the options")) do options[key] = value end
  if check.class_of(given) == "Program" then options = { given } end

  local program, kernel = take_subject(options)
  if program then
    add_source(options, program, kernel)
    kernel = kernel or program.kernels[options.kernel or 1]
    keep_checks(options, kernel)
    keep_max_iterations(options, kernel)
  end

  local notes = {}
  if type(options.args) == "table" then options.args, notes = read_memory(options.args, kernel) end

  local options_choose = options.platform or options.device or options.devtype or options.sanitize
  if program and not options_choose then
    options.device = session.name_for_worker(program.devices[1])
  elseif session.has_assigned_device() and not options_choose then
    options.device = session.name_for_worker(session.device())
  end

  local record = require("cldrive").run(options)
  require("cldrive.internal.record").add_notes(record, notes)
  return record
end
