-- Makes the record of one captured launch. The layer knew only bytes; here they get the kernel's types.
local core = require "opencl.core"
local check = require "opencl.check"
local aliases = require "cldrive.internal.plan.aliases"
local plans = require "cldrive.internal.plan"
local reader = require "cldrive.internal.record.reader"
local recipes = require "cldrive.internal.plan.recipe"
local records = require "cldrive.internal.record"
local sizes = require "cldrive.internal.plan.sizes"

local launch = {}

---Where a record stands in the application's run.
---@class cldrive.Captured
---@field launch integer Its place among all the application's launches, from 1.
---@field number integer Its place among those of its kernel and build, from 1, as `--launch` counts.

---One launch while its record is made.
---@class cldrive.CapturedLaunch
---@field entry table From the journal.
---@field kernel cldrive.Kernel
---@field folder cldrive.CaptureFolder
---@field owners table<integer, integer> By region: the position of the argument that gets its contents.
---@field inputs table<integer, opencl.Array> By position.

local function refuse(parameter, what) check.fail("value", "'%s' was given %s", parameter.declaration, what) end

---Of the buffers and images that share a region, the largest one at its start owns it.
local function find_owners(entry, kernel)
  local owners = {}
  for position, argument in ipairs(entry.args) do
    local memory = argument.memory
    if memory and memory.origin == 0 and kernel.args[position].kind ~= "value" then
      local owner = entry.args[owners[memory.region]]
      if not owner or memory.size > owner.memory.size then owners[memory.region] = position end
    end
  end
  return owners
end

---Gives a recipe a value's numbers as a list, if reading them back from JSON gives the same bytes. It does not for
---a NaN's bits, or for padding that is not zero.
local function list_numbers(recipe, parameter, value)
  local ok, array = pcall(function()
    recipe.values = core.json_decode(core.json_encode(value))
    return recipes.array(recipe, parameter, 0, 1)
  end)
  if not ok then check.raise_if_interrupted(array) end
  if not (ok and array and array:bytes() == value:bytes()) then recipe.values = nil end
end

---@param self cldrive.CapturedLaunch
local function read_value(self, recipe, position)
  local parameter, digits = self.kernel.args[position], self.entry.args[position].bytes
  if not digits or digits:find("%X") then refuse(parameter, "no value") end

  -- POCL takes a value of the wrong size, and rusticl a struct without the padding at its end.
  local type = parameter.type --[[@as opencl.Type]]
  local bytes = digits:gsub("..", function(pair) return string.char(tonumber(pair, 16)) end)
  bytes = bytes:sub(1, type.size) .. ("\0"):rep(type.size - #bytes)

  self.inputs[position] = core.array(type, bytes)
  list_numbers(recipe, parameter, self.inputs[position])
  if not recipe.values then
    recipe.file, recipe.digest = self.folder:store(self.inputs[position], core.digest(bytes))
    recipe.verbatim = true
  end
end

---@param self cldrive.CapturedLaunch
local function read_memory(self, recipe, position)
  local parameter, memory = self.kernel.args[position], self.entry.args[position].memory
  local region, owner = self.entry.regions[memory.region], self.owners[memory.region]
  if not region or not owner then check.fail("io", "the journal is damaged: an argument has no memory") end
  local given = region.image and "image" or "buffer"
  if recipe.kind ~= given then refuse(parameter, "an object of another kind") end

  if region.image then
    recipes.set_format(recipe, { order = region.image.order, type = region.image.type })
    recipes.reshape(recipe, region.image.shape)
  end
  local type = recipes.type(recipe, parameter)

  if owner ~= position then
    recipe.same_as = self.kernel.args[owner].name
    if memory.size < region.size then recipe.origin, recipe.count = memory.origin, memory.size // type.size end
    return
  end

  -- A buffer that ends within an element is filled up with zeros.
  if not region.image then recipe.count = sizes.divide_up(region.size, type.size) end
  local digest = check.type(self.entry.data[memory.region], "string", "the digest of an input")
  local bytes = self.folder:memory(digest, region.size, recipe.count * type.size)
  if not bytes then check.fail("io", "%s is missing", self.folder.spool:data_path(digest)) end
  ---@cast bytes -nil
  if #bytes ~= recipe.count * type.size then refuse(parameter, "an image whose pixels have an unusual size") end

  self.inputs[position] = bytes:as(type)
  recipe.file, recipe.digest = self.folder:store(self.inputs[position], digest, recipe.shape)
  recipe.verbatim = true
end

---@param self cldrive.CapturedLaunch
---@return cldrive.Recipe
local function make_recipe(self, position)
  local parameter, argument = self.kernel.args[position], self.entry.args[position]
  if parameter.type_error then check.fail("unsupported", "%s: %s", parameter.name, parameter.type_error) end
  local recipe = recipes.blank(parameter, 1)
  recipe.fixed = true

  if recipe.kind == "value" then
    read_value(self, recipe, position)
  elseif recipe.kind == "local" then
    recipe.count = sizes.divide_up(argument.size, sizes.element(parameter))
  elseif recipe.kind == "sampler" then
    recipe.sampler = argument.sampler or refuse(parameter, "no sampler")
  elseif argument.memory then
    read_memory(self, recipe, position)
  elseif recipe.kind == "buffer" and not (argument.bytes or ""):find("[^0]") then
    recipe.kind, recipe.count = "null", 0
  else
    refuse(parameter, "an object that the application had released, or had made through an extension")
  end
  return recipe
end

---@param self cldrive.CapturedLaunch
---@param origin cldrive.Plan
---@return cldrive.Plan
local function make_plan(self, origin)
  local entry, plan = self.entry, plans.copy(origin)
  for _, size in ipairs(entry.gsize) do
    if size == 0 then check.fail("value", "it has no work-items") end
  end

  local lsize = entry.lsize or self.kernel.required_size
  plan.kernel, plan.seed, plan.fixed = self.kernel.name, 0, { gsize = true, lsize = true }
  plan.dimensions, plan.gsize, plan.lsize = #entry.gsize, sizes.three(entry.gsize), sizes.three(lsize or { 1 })
  plan.auto_lsize = not lsize or nil
  plan.offset = sizes.offset(entry.offset)
  if plan.include_dirs and not plan.include_dirs[1] then plan.include_dirs = nil end

  plan.args = {}
  for position in ipairs(self.kernel.args) do plan.args[position] = make_recipe(self, position) end
  aliases.fit_to_owners(plan, self.kernel)
  return plan
end

---The arguments after the launch, or nil if the layer had no room to keep them all until now.
---@param self cldrive.CapturedLaunch
---@param digests string[] By region.
---@return table<integer, opencl.Array>?
local function read_outputs(self, digests)
  local outputs = {}
  for position, input in pairs(self.inputs) do outputs[position] = input end

  for region, position in pairs(self.owners) do
    local input, digest = self.inputs[position], check.type(digests[region], "string", "the digest of a result")
    if input and digest ~= self.entry.data[region] then
      local bytes = self.folder:memory(digest, self.entry.regions[region].size, input.nbytes)
      if not bytes then return nil end
      outputs[position] = bytes:as(input.type)
    end
  end
  return outputs
end

---The layer's digest is that of the bytes. It is the record's too, unless the type has padding.
---@param self cldrive.CapturedLaunch
local function add_plain_digests(self, record, digests)
  for region, position in pairs(self.owners) do
    local input = self.inputs[position]
    local is_plain = input and input.type.scalar and input.type.count ~= 3
    if is_plain and input.nbytes == self.entry.regions[region].size then
      record.args[position].digest = digests[region]
    end
  end
end

---@param result table? The journal's entry for what became of the launch.
---@param crashed boolean Whether the application crashed.
---@return cldrive.StepResult
local function outcome_of(result, crashed)
  if result and result.launch_error then
    return { outcome = "CL_ERROR", message = ("the launch failed with the error %d"):format(result.launch_error) }
  end
  if result and result.data then return { outcome = "PASS", message = "" } end
  if result then return { outcome = "UNFINISHED", message = "the launch's results could not be read" } end
  if crashed then return { outcome = "CRASH", message = "the application crashed before this launch had ended" } end
  return { outcome = "UNFINISHED", message = "the capture ended before this launch did" }
end

---Stores a launch's inputs, and returns its record. Raises if it cannot have one.
---@param entry table The journal's entry for the launch.
---@param result table? That for what became of it.
---@param program cldrive.CapturedProgram
---@param kernel cldrive.Kernel
---@param folder cldrive.CaptureFolder
---@param crashed boolean Whether the application crashed.
---@return cldrive.Record
function launch.record(entry, result, program, kernel, folder, crashed)
  if #entry.args ~= #kernel.args then
    check.fail("value", "it was given %d arguments, but its source declares %d", #entry.args, #kernel.args)
  end
  local self = { entry = entry, kernel = kernel, folder = folder, owners = find_owners(entry, kernel), inputs = {} }
  local plan = make_plan(self, program.origin)

  local ended = outcome_of(result, crashed) --[[@as cldrive.Launch]]
  local digests = ended.outcome == "PASS" and result and result.data
  ended.inputs, ended.outputs = self.inputs, digests and read_outputs(self, digests) or nil
  if ended.outputs then
    aliases.add_arrays(plan, kernel, ended.inputs)
    aliases.add_arrays(plan, kernel, ended.outputs)
  end

  local device = { name = entry.device, platform = entry.platform, driver_version = entry.driver }
  ---@type table As much of a program as a record needs.
  local built = { device = device, facts = program.built.facts }
  local record = records.of_launch(built, kernel, plan, {}, ended)
  if digests and not ended.outputs then add_plain_digests(self, record, digests) end
  for _, arg in ipairs(record.args) do arg.values = nil end

  setmetatable(record.options, { __jsontype = "object" })
  record.kernel_ns = { result and result.kernel_ns }
  record.captured = { launch = entry.id, number = entry.number }
  if result and result.disturbed then
    records.add_notes(record, { "another thread's commands may have come between this launch and its copies" })
  end
  reader.check(record)
  return record
end

return launch
