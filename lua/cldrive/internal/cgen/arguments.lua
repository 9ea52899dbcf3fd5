-- Writes a plan's arguments as C: the table `arguments`, after the types, print functions and values that it uses.
-- The structs and the helper functions that this C relies on are in lib/reproducer.
local core = require "opencl.core"
local check = require "opencl.check"
local literal = require "cldrive.internal.cgen.literal"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"

local arguments = {}

local MAX_EMBEDDED_MIB = 64

---@class cldrive.cgen.Writer
---@field definitions string[] The C definitions so far. Each comes after those that it uses.
---@field names table<string, string> The C name of each definition, by its text.
---@field numbered integer How many definitions have a number for a name, as those for structs and unions do.
---@field embedded_bytes integer The total size of the inputs whose values are written into the program.
local Writer = {}
Writer.__index = Writer

---Adds a definition that belongs to a type, unless an equal one is there already, and returns its C name.
---@param prefix string The start of the name.
---@param type opencl.Type
---@param text string The definition, with `@` in place of its name.
---@return string name
function Writer:define(prefix, type, text)
  local key = type.scalar and text .. type.name or text
  if self.names[key] then return self.names[key] end

  local name
  if type.scalar then
    name = prefix .. type.name
  else
    self.numbered = self.numbered + 1
    name = prefix .. self.numbered
  end

  self.names[key] = name
  table.insert(self.definitions, (text:gsub("@", name, 1)))
  return name
end

local function scalar_constant(name) return "SCALAR_" .. name:upper() end

---Returns the statement that prints a fixed text.
local function print_text(text) return ("  fputs(%s, stdout);\n"):format(literal.string(text, " ")) end

---Returns the statement that prints the scalar, the vector's lanes or the array's items at `offset`, without brackets.
function Writer:print_items(type, offset)
  local item = type.element or type
  if item.kind == "scalar" then
    return ("  print_numbers(%s, %d, data + %d);\n"):format(scalar_constant(item.scalar), type.count, offset)
  end

  local count = type.size > 0 and type.count or 0
  return ("  print_each(%s, %d, %d, data + %d);\n"):format(self:define_printer(item), item.size, count, offset)
end

---Returns the statements that print the value of one field of a struct or union.
function Writer:print_field(label, type, offset)
  if type.fields then return print_text(label) .. ("  %s(data + %d);\n"):format(self:define_printer(type), offset) end
  if type.element then return print_text(label .. "[") .. self:print_items(type, offset) .. print_text("]") end
  return print_text(label) .. self:print_items(type, offset)
end

---Adds the statements for each field to a list. The fields of an anonymous member print as the outer struct's own.
function Writer:add_fields(statements, type, offset)
  for _, field in ipairs(type.fields or {}) do
    if field.name == "" then
      self:add_fields(statements, field.type, offset + field.offset)
    else
      local separator = #statements > 0 and ", " or ""
      table.insert(statements, self:print_field(separator .. field.name .. ": ", field.type, offset + field.offset))
    end
  end
end

---Defines a C function that prints one element as `Array:format` does, and returns its name.
---@param type opencl.Type
---@return string
function Writer:define_printer(type)
  local body
  if type.scalar then
    body = self:print_items(type, 0)
  elseif type.fields then
    local statements = {}
    self:add_fields(statements, type, 0)
    body = print_text("{") .. table.concat(statements) .. print_text("}")
  else
    body = print_text("[") .. self:print_items(type, 0) .. print_text("]")
  end

  -- The function for an empty struct would otherwise get a warning about its unused parameter.
  if not body:find("data", 1, true) then body = "  (void)data;\n" .. body end
  return self:define("print_", type, ("static void @(const char *data) {\n%s}\n"):format(body))
end

---Defines the `element` that tells the program how to generate and print a type, and returns its name.
---@param type opencl.Type
---@return string
function Writer:define_element(type)
  local rows = {}
  for _, span in ipairs(recipes.spans(type)) do
    if not span.is_pointer then
      table.insert(rows, ("    {%d, %s, %d},\n"):format(span.offset, scalar_constant(span.scalar), span.count))
    end
  end

  -- C does not allow an empty array.
  local initializer = #rows > 0 and table.concat(rows) or "    {0, 0, 0},\n"
  return self:define("type_", type, ("static const element @ = {%d, %s, %d, (const scalar_run[]){\n%s}};\n")
    :format(type.size, self:define_printer(type), #rows, initializer))
end

---Returns the member with which the program generates an argument's content.
local function generator_member(generator, options)
  local members = { ".kind = GENERATOR_" .. generator:upper() }
  if generator == "constant" then
    local whole = core.array("ulong", 1):generate(generator, options)[1]
    table.insert(members, (".whole = %s, .real = %s"):format(literal.unsigned(whole), literal.real(options.value)))
  else
    table.insert(members, (".seed = %s, .stream = %d"):format(literal.unsigned(options.seed), options.stream))
  end
  if options.limit then table.insert(members, (".limit = %d"):format(options.limit)) end
  return ".generate = {" .. table.concat(members, ", ") .. "}"
end

---Returns the member that gives an argument its content. Listed values and files are written into the program.
function Writer:content_member(recipe, parameter, seed, position)
  local generator, options = recipes.generation(recipe, seed, position)
  if generator then return generator_member(generator, options) end

  self.embedded_bytes = self.embedded_bytes + recipe.count * recipes.type(recipe, parameter).size
  if self.embedded_bytes > MAX_EMBEDDED_MIB << 20 then
    check.fail("value", "argument %s: a reproducer carries at most %d MiB of listed inputs and files; use a generator",
      recipe.name, MAX_EMBEDDED_MIB)
  end

  local name = "values_" .. position
  local array = recipes.array(recipe, parameter, seed, position) --[[@as opencl.Array]]
  table.insert(self.definitions, literal.array(name, array))
  return ".values = " .. name
end

local function image_members(recipe, parameter)
  local image, shape = recipes.argument(recipe, parameter), recipe.shape
  local sides = {}
  for _, axis in ipairs { "width", "height", "depth", "array_size" } do
    if image[axis] then table.insert(sides, (".image_%s = %d"):format(axis, image[axis])) end
  end

  return (".format = {CL_RGBA, CL_%s}, .region = {%d, %d, %d},\n     .image = {.image_type = CL_MEM_OBJECT_%s, %s}")
    :format(image.channel_type:upper(), shape[1], shape[2] or 1, shape[3] or 1, parameter.image_type:upper(),
      table.concat(sides, ", "))
end

local function sampler_member(recipe)
  local sampler = recipe.sampler
  return (".sampler = {%s, %s, CL_ADDRESS_%s, CL_FILTER_%s, NULL}"):format(literal.string(recipe_text.format(recipe)),
    sampler.normalized and "CL_TRUE" or "CL_FALSE", sampler.addressing:upper(), sampler.filter:upper())
end

---Returns one argument's row of the table.
function Writer:row(recipe, parameter, seed, position)
  local kind = recipe.kind == "null" and "NULL_POINTER" or recipe.kind:upper()
  local lines = { (".name = %s, .kind = %s"):format(literal.string(recipe.name, " "), kind) }

  if recipe.kind == "sampler" then
    table.insert(lines, sampler_member(recipe))
  elseif recipe.kind ~= "null" then
    local type = recipes.type(recipe, parameter)
    -- This raises for a count too large for any array.
    core.measure_array(type, recipe.count)

    lines[1] = ("%s, .type = &%s, .count = %d"):format(lines[1], self:define_element(type), recipe.count)
    if recipe.kind ~= "local" then table.insert(lines, self:content_member(recipe, parameter, seed, position)) end
    if recipe.kind == "image" then table.insert(lines, image_members(recipe, parameter)) end
  end
  return "    {" .. table.concat(lines, ",\n     ") .. "},\n"
end

---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@return string
function arguments.to_c(plan, kernel)
  local writer = setmetatable({ definitions = {}, names = {}, numbered = 0, embedded_bytes = 0 }, Writer)
  local rows = {}
  for position, recipe in ipairs(plan.args) do
    rows[position] = writer:row(recipe, kernel.args[position], plan.seed, position)
  end

  local argument_table = "static argument arguments[] = {\n" .. table.concat(rows) .. "    {.name = NULL}};\n"
  table.insert(writer.definitions, argument_table)
  return table.concat(writer.definitions, "\n")
end

return arguments
