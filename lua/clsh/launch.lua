-- The prompt's `open` of a record. It makes the recorded launch's kernel and arguments in the prompt's own context.
local check = require "opencl.check"
local core = require "opencl.core"
local aliases = require "cldrive.internal.plan.aliases"
local engine = require "cldrive.internal.engine"
local operand = require "cldrive.internal.replay.operand"
local programs = require "cldrive.internal.engine.program"
local recipes = require "cldrive.internal.plan.recipe"
local run_options = require("cldrive.internal.options").run
local session = require "clsh.session"
local sessions = require "cldrive.internal.engine.session"
local watch = require "clsh.watch"

local launches = {}

---A recorded launch, as `open` gives it. Calling it runs the kernel and waits; given a queue, it only enqueues.
---@class clsh.Launch
---@field kernel opencl.Kernel Its latest version, as its source may be edited.
---@field program opencl.Program
---@field args table The buffers, images and values, by position and by name. You may assign others.
---@field gsize integer[]
---@field lsize? integer[] Nil where the driver chooses.
---@field offset? integer[]
---@field file? string The path of the source.
---@overload fun(queue?: opencl.CommandQueue): opencl.Event
local Launch = {}

---What each launch keeps to itself.
---@type table<clsh.Launch, { name: string, names: string[], inputs: table<opencl.Buffer|opencl.Image, opencl.Array> }>
local hidden = setmetatable({}, { __mode = "k" })

---The kernel, the global size, the arguments and the options, as `time` and `explain` take them.
---@return opencl.Kernel kernel
---@return any ...
function Launch:unpack()
  local count = #hidden[self].names
  local rest = table.move(self.args, 1, count, 1, {})
  rest[count + 1] = { local_work_size = self.lsize, global_work_offset = self.offset }
  return self.kernel, self.gsize, table.unpack(rest, 1, count + 1)
end

---Puts the recorded inputs back into the buffers and images.
---@return clsh.Launch self
function Launch:reset()
  local queue = session.queue_in(self.kernel.context)
  for memory, input in pairs(hidden[self].inputs) do queue:write(memory, input) end
  return self
end

local metatable = { __name = "Launch" }

function metatable:__index(key)
  if key == "kernel" then return watch.unwrap(self.program):create_kernel(hidden[self].name) end
  return Launch[key]
end

function metatable:__call(queue)
  local call = table.pack(self:unpack())
  local kernel = call[1]
  if queue then return kernel(queue, table.unpack(call, 2, call.n)) end

  local event = kernel(session.queue_in(kernel.context), table.unpack(call, 2, call.n))
  event:wait()
  return event
end

---The bytes of each argument for local memory, which does not print them itself.
local local_sizes = setmetatable({}, { __mode = "k" })

local function argument_text(value)
  if value == core.null then return "null" end
  if local_sizes[value] then return ("cl.local_memory(%d)"):format(local_sizes[value]) end
  if type(value) == "table" then return require("clsh.display").value(value) end
  return tostring(value)
end

function metatable:__tostring()
  local sizes = { "gsize " .. table.concat(self.gsize, ",") }
  if self.lsize then table.insert(sizes, "lsize " .. table.concat(self.lsize, ",")) end
  if self.offset then table.insert(sizes, "offset " .. table.concat(self.offset, ",")) end

  local lines = { ("launch of %s: %s"):format(hidden[self].name, table.concat(sizes, "; ")) }
  for position, name in ipairs(hidden[self].names) do
    table.insert(lines, ("  args.%s = %s"):format(name, argument_text(self.args[position])))
  end
  return table.concat(lines, "\n")
end

---@param failure cldrive.StepResult
local function raise(failure)
  error(failure.error or core.make_error { kind = "value", message = failure.message }, 0)
end

---Plans the launch as the command would. A worker builds the source, which gives the types as the device sees them.
---@param path string
---@param given clsh.OpenOptions
---@param device opencl.Device
---@return cldrive.Program
---@return cldrive.Kernel
---@return cldrive.Plan
local function make_plan(path, given, device)
  local settings = operand.resolve(run_options, { file = path, kernel = given.kernel, record = given.record,
    source_file = given.source, build_options = given.options, defines = given.defines,
    include_dirs = given.include_dirs, device = session.name_for_worker(device) })

  local worker <close> = sessions.open(settings)
  local built = engine.build(worker, settings)
  if built.failure then raise(built.failure) end

  local kernel = programs.kernel(built, settings.kernel)
  local plan, failure = engine.plan(built, kernel, settings)
  if not plan then raise(failure --[[@as cldrive.StepResult]]) end
  return built, kernel, plan --[[@as cldrive.Plan]]
end

---@param built cldrive.Program
---@param context opencl.Context
---@param device opencl.Device
---@param checks table The options of `build` that choose its checks.
---@return opencl.Program
local function make_program(built, context, device, checks)
  local parts, unit, how = built.parts, built.unit, { options = built.unit.options }
  if parts and parts.program_il then return context:create_program_with_il(parts.program_il):build(how) end
  if parts and parts.program_binary then
    return context:create_program_with_binary(device, parts.program_binary):build(how)
  end

  if parts then
    local compiled = { context:create_program_with_source(unit.text, { name = built.origin.file }):compile(how) }
    for _, other in ipairs(parts.units or {}) do
      local program = context:create_program_with_source(other.source, { name = other.name })
      table.insert(compiled, program:compile { options = other.options })
    end
    return context:link_program(compiled, { options = parts.link_options })
  end

  for key, value in pairs(checks) do how[key] = value end
  if not built.origin.file then return context:create_program_with_source(unit.text):build(how) end
  how.options, how.context = built.origin.build_options, context
  return watch.open(built.origin.file, how)
end

---@param context opencl.Context
---@param parameter cldrive.KernelArg
---@param description opencl.WorkerArgument
---@return opencl.Image
local function make_image(context, parameter, description)
  local format = { description.channel_order, description.channel_type }
  local shape = { type = parameter.image_type, width = description.width, height = description.height,
    depth = description.depth, array_size = description.array_size }
  if shape.type == "image1d_buffer" then
    shape.buffer = context:create_buffer(description.array)
    return context:create_image(format, shape)
  end

  -- A device may have some formats, such as sRGB, only for reading.
  local ok, image = pcall(context.create_image, context, format, shape, { data = description.array })
  if ok then return image end
  check.raise_if_interrupted(image)
  return context:create_image(format, shape, { data = description.array, flags = "read_only" })
end

---@param context opencl.Context
---@param recipe cldrive.Recipe Of an argument that is no alias.
---@param parameter cldrive.KernelArg
---@param array opencl.Array?
---@param has_source boolean
---@return any
local function make_argument(context, recipe, parameter, array, has_source)
  local description = recipes.argument(recipe, parameter, array)
  if recipe.kind == "null" then return core.null end
  if recipe.kind == "local" then
    local memory = core.local_memory(description.bytes)
    local_sizes[memory] = description.bytes
    return memory
  end
  if recipe.kind == "sampler" then return context:create_sampler(description --[[@as opencl.SamplerOptions]]) end
  if recipe.kind == "image" then return make_image(context, parameter, description) end

  ---@cast array opencl.Array
  if recipe.kind == "buffer" then return context:create_buffer(array) end
  -- An array keeps what a Lua value would lose: its type, and the bits of a NaN or of padding.
  if recipe.verbatim or not has_source then return array end
  return array[1]
end

---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param args table Gets each alias.
local function add_aliases(plan, kernel, args)
  for position, recipe in ipairs(plan.args) do
    if recipe.same_as then
      local description = aliases.argument(plan, recipe, kernel.args[position])
      local memory = args[description.same_as]
      if description.origin then
        memory = memory:as("uchar"):create_sub_buffer(description.origin, description.bytes)
      end
      if recipe.kind == "buffer" then memory = memory:as(recipes.type(recipe, kernel.args[position])) end
      args[position] = memory
    end
  end
end

---Lets the items of a list be read and assigned by name too.
---@param args table
---@param names string[]
local function allow_names(args, names)
  local positions = {}
  for position, name in ipairs(names) do positions[name] = position end
  local function position_of(key)
    if positions[key] or type(key) ~= "string" then return positions[key] or key end
    check.fail("lookup", "the launch has no argument '%s'; it has %s", key, table.concat(names, ", "))
  end

  setmetatable(args, {
    __index = function(_, key) return rawget(args, position_of(key)) end,
    __newindex = function(_, key, value) rawset(args, position_of(key), value) end,
  })
end

local OPTIONS = { kernel = "string", record = "integer", source = "string" }
for key, kind in pairs(watch.OPTIONS) do OPTIONS[key] = kind end

---@param path string A file of records, or a capture's folder.
---@param options? clsh.OpenOptions
---@return clsh.Launch
function launches.open(path, options)
  local given = check.options(options, OPTIONS)
  local context = given.context or session.context()
  local device = given.context and context.devices[1] or session.device()
  local built, kernel, plan = make_plan(path, given, device)
  local program = make_program(built, context, device, watch.checks_of(given))

  local has_source = not (plan.program and not plan.program.units)
  local args, names, inputs = {}, {}, {}
  for position, recipe in ipairs(plan.args) do
    local parameter = kernel.args[position]
    local array = recipes.array(recipe, parameter, plan.seed, position)
    names[position] = parameter.name
    if not recipe.same_as then args[position] = make_argument(context, recipe, parameter, array, has_source) end
    if array and recipe.kind ~= "value" then inputs[args[position]] = array end
  end
  add_aliases(plan, kernel, args)
  allow_names(args, names)

  local function used(sizes) return sizes and table.move(sizes, 1, plan.dimensions, 1, {}) end
  local launch = { program = program, args = args, file = plan.file }
  launch.gsize, launch.offset = used(plan.gsize), used(plan.offset)
  if not plan.auto_lsize then launch.lsize = used(plan.lsize) end
  hidden[launch] = { name = kernel.name, names = names, inputs = inputs }
  return setmetatable(launch, metatable)
end

return launches
