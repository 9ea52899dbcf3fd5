-- Writes the statements of a reproducer that make a plan's arguments, and those that read them back and print them.
-- The helper functions that they call are in lib/reproducer.
local aliases = require "cldrive.internal.plan.aliases"
local content = require "cldrive.internal.cgen.content"
local literal = require "cldrive.internal.cgen.literal"
local numbers = require "cldrive.internal.cgen.numbers"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"
local results = require "cldrive.internal.cgen.results"

local arguments = {}

-- A larger argument is allocated, since a program's static data may not pass 2 GiB in all.
local MAX_STATIC_BYTES = 1 << 20

---The parts of a reproducer that come from its arguments.
---@class cldrive.cgen.Parts
---@field constants string[] The definitions of listed values.
---@field embedded_bytes integer Their total size.
---@field printers string[] The definitions of the functions that print structs. Each comes after those that it uses.
---@field printer_names table<string, string> The name of each, by its body.
---@field before string[] The statements that come before the launch.
---@field reads string[] Those that read the results back.
---@field after string[] Those that print and check them.
---@field plan cldrive.Plan
---@field kernel cldrive.Kernel
---@field profiling? boolean
local Parts = {}
Parts.__index = Parts

local function append(list, items) table.move(items, 1, #items, #list + 1, list) end

---The name of an argument in C. OpenCL C allows names that C99 does not.
function Parts:c_name(prefix, position)
  local name = self.plan.args[position].name
  return prefix .. "_" .. (name:find("^[A-Za-z_][A-Za-z0-9_]*$") and name or position)
end

---Declares an argument's data, and fills it unless it shares another argument's memory.
---@return cldrive.cgen.Variable
function Parts:add_data(position)
  local recipe, parameter = self.plan.args[position], self.kernel.args[position]
  local variable = numbers.variable(self:c_name("arg", position), recipes.type(recipe, parameter), recipe.count)

  local c_type, length = "char", variable.size
  if variable.dense then
    c_type, length = numbers.c_type(variable.dense.scalar), variable.count * variable.dense.count
  end

  local initializer = recipe.kind == "value" and variable.dense
    and literal.initializer(recipes.array(recipe, parameter, self.plan.seed, position) --[[@as opencl.Array]])
  if initializer then
    table.insert(self.before, ("%s %s[] = {%s};"):format(c_type, variable.name, initializer:match("^ (.*),$")))
    return variable
  end

  if variable.size > MAX_STATIC_BYTES then
    table.insert(self.before, ("%s *%s = allocate(%d);"):format(c_type, variable.name, variable.size))
  else
    table.insert(self.before, ("static %s %s[%d];"):format(c_type, variable.name, length))
  end
  if not recipe.same_as then append(self.before, content.statements(self, variable, self.plan, parameter, position)) end
  return variable
end

local function region_of(recipe)
  local shape = recipe.shape
  return ("(size_t[3]){%d, %d, %d}"):format(shape[1], shape[2] or 1, shape[3] or 1)
end

---OpenCL's constant for a channel order. Only the letters of sRGB and of the padding channel are in lower case.
local function order_constant(order) return "CL_" .. order:upper():gsub("^S", "s"):gsub("X$", "x") end

---Returns the call that makes an image, fills it and passes it.
function Parts:image_call(position, variable)
  local recipe, parameter = self.plan.args[position], self.kernel.args[position]
  local image = recipes.argument(recipe, parameter)
  local members = { ".image_type = CL_MEM_OBJECT_" .. parameter.image_type:upper() }
  for _, axis in ipairs { "width", "height", "depth", "array_size" } do
    if image[axis] then table.insert(members, (".image_%s = %d"):format(axis, image[axis])) end
  end

  return ("set_image(%d, %s, %d, %s, (cl_image_format){%s, CL_%s},\n      (cl_image_desc){%s})"):format(position - 1,
    variable.name, variable.size, region_of(recipe), order_constant(image.channel_order or "rgba"),
    image.channel_type:upper(), table.concat(members, ", "))
end

---Makes the buffer or image of an argument, and passes it.
function Parts:add_memory(position, variable)
  local recipe, memory = self.plan.args[position], self:c_name("memory", position)
  local owner = recipe.same_as and self:c_name("memory", aliases.owner(self.plan, recipe))

  local value
  if owner and recipe.origin then
    value = ("set_part(%d, %s, (cl_buffer_region){%d, %d})"):format(position - 1, owner, recipe.origin, variable.size)
  elseif owner then
    value = ("%s;\n  CALL(clSetKernelArg, kernel, %d, sizeof(cl_mem), &%s)"):format(owner, position - 1, memory)
  elseif recipe.kind == "image" then
    value = self:image_call(position, variable)
  else
    value = ("set_buffer(%d, %s, %d)"):format(position - 1, variable.name, variable.size)
  end
  local times_upload = self.profiling and not owner
  if times_upload then table.insert(self.before, "started = host_time();") end
  table.insert(self.before, ("cl_mem %s = %s;"):format(memory, value))
  if times_upload then table.insert(self.before, "add_time(upload, started);") end

  if self.profiling then table.insert(self.reads, "started = host_time();") end
  if recipe.kind == "image" then
    table.insert(self.reads, ("CALL(clEnqueueReadImage, queue, %s, CL_TRUE, origin, %s, 0, 0, %s, 0, NULL, &event);")
      :format(memory, region_of(recipe), variable.name))
  else
    table.insert(self.reads, ("CALL(clEnqueueReadBuffer, queue, %s, CL_TRUE, 0, %d, %s, 0, NULL, &event);")
      :format(memory, variable.size, variable.name))
  end
  if self.profiling then table.insert(self.reads, "add_time(download, started);") end
end

---Makes one argument, and passes it.
---@return cldrive.cgen.Variable? variable Nil for an argument that has no data.
function Parts:add_argument(position)
  local recipe, parameter = self.plan.args[position], self.kernel.args[position]
  local function pass(size, address)
    table.insert(self.before, ("CALL(clSetKernelArg, kernel, %d, %s, %s);"):format(position - 1, size, address))
  end

  if recipe.kind == "null" then return pass("sizeof(cl_mem)", "&(cl_mem){NULL}") end
  if recipe.kind == "local" then return pass(recipes.argument(recipe, parameter).bytes, "NULL") end
  if recipe.kind == "sampler" then
    local sampler = recipe.sampler --[[@as table]]
    table.insert(self.before, ("set_sampler(%d, %s, CL_ADDRESS_%s, CL_FILTER_%s);"):format(position - 1,
      sampler.normalized and "CL_TRUE" or "CL_FALSE", sampler.addressing:upper(), sampler.filter:upper()))
    return nil
  end

  local variable = self:add_data(position)
  if recipe.kind == "value" then
    pass(variable.size, variable.name)
  else
    self:add_memory(position, variable)
  end
  return variable
end

---@param variable cldrive.cgen.Variable
---@param expected cldrive.cgen.Expected
function Parts:add_comparison(position, variable, expected)
  local name = self.plan.args[position].name
  content.reserve(self, name, expected.values.nbytes)

  local constant = content.embed(self, self:c_name("expected", position), expected.values)
  append(self.after, results.compare(name, variable, constant, expected.tolerances))
end

---@param plan cldrive.Plan
---@param options cldrive.cgen.PlanOptions
---@return cldrive.cgen.Parts
function arguments.to_c(plan, options)
  local self = setmetatable({ constants = {}, embedded_bytes = 0, printers = {}, printer_names = {}, before = {},
    reads = {}, after = {}, plan = plan, kernel = options.kernel, profiling = options.profiling }, Parts)

  -- An argument that shares another's memory comes after it.
  local variables = {}
  for _, is_shared in ipairs { false, true } do
    for position, recipe in ipairs(plan.args) do
      if (recipe.same_as ~= nil) == is_shared then variables[position] = self:add_argument(position) end
    end
  end

  for position, recipe in ipairs(plan.args) do
    if variables[position] then
      table.insert(self.after, results.print(self, recipe.name, variables[position]))
    elseif recipe.kind == "sampler" then
      local line = ("%s: [%s]"):format(recipe.name, recipe_text.format(recipe))
      table.insert(self.after, ("puts(%s);"):format(literal.string(line, " ")))
    end
  end

  for position in ipairs(plan.args) do
    local expected = options.expected and options.expected[position]
    if expected then self:add_comparison(position, variables[position], expected) end
  end
  return self
end

return arguments
