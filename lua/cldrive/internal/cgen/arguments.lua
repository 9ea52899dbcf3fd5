-- A plan's arguments as C: a table of them, after the types and values that it refers to.
local core = require "opencl.core"
local check = require "opencl.check"
local literal = require "cldrive.internal.cgen.literal"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"

---@class cldrive.cgen.Writer
---@field definitions string[]
---@field names table<string, string> The C name of each definition, by its text.
---@field types integer How many structs and unions have been named.
---@field carried integer The bytes of the inputs that are written out.
local Writer = {}
Writer.__index = Writer

local MOST_CARRIED = 64 << 20

---Adds a definition, in which `@` stands for its name, unless it is there already.
---@param prefix string
---@param type opencl.Type
---@param text string
---@return string name
function Writer:define(prefix, type, text)
  local key = text .. (type.scalar and type.name or "")
  if not self.names[key] then
    self.types = self.types + (type.scalar and 0 or 1)
    self.names[key] = prefix .. (type.scalar and type.name or self.types)
    self.definitions[#self.definitions + 1] = text:gsub("@", self.names[key], 1)
  end
  return self.names[key]
end

local function scalar_constant(name) return "SCALAR_" .. name:upper() end
local function put(text) return ("  fputs(%s, stdout);\n"):format(literal.string(text, " ")) end

---The statement that prints the lanes or items of the value at `offset`, without brackets.
function Writer:print_items(type, offset)
  local item = type.element or type
  if item.kind == "scalar" then
    return ("  print_numbers(%s, %d, data + %d);\n"):format(scalar_constant(item.scalar), type.count, offset)
  end
  return ("  print_each(%s, %d, %d, data + %d);\n"):format(self:printer(item), item.size,
    type.size > 0 and type.count or 0, offset)
end

function Writer:print_fields(lines, type, offset)
  for _, field in ipairs(type.fields or {}) do
    local member, place = field.type, offset + field.offset
    if field.name == "" then
      self:print_fields(lines, member, place)
    else
      local label = (lines[1] and ", " or "") .. field.name .. ": "
      lines[#lines + 1] = member.fields and put(label) .. ("  %s(data + %d);\n"):format(self:printer(member), place)
        or member.element and put(label .. "[") .. self:print_items(member, place) .. put("]")
        or put(label) .. self:print_items(member, place)
    end
  end
  return table.concat(lines)
end

---The name of a function that prints one element as `Array:format` does.
---@param type opencl.Type
---@return string
function Writer:printer(type)
  local body = type.scalar and self:print_items(type, 0)
    or type.fields and put("{") .. self:print_fields({}, type, 0) .. put("}")
    or put("[") .. self:print_items(type, 0) .. put("]")
  if not body:find("data", 1, true) then body = "  (void)data;\n" .. body end
  return self:define("print_", type, ("static void @(const char *data) {\n%s}\n"):format(body))
end

---The name of a type's description.
---@param type opencl.Type
---@return string
function Writer:element(type)
  local runs = {}
  for _, run in ipairs(recipes.runs(type)) do
    if not run.null then
      runs[#runs + 1] = ("    {%d, %s, %d},\n"):format(run.offset, scalar_constant(run.scalar), run.count)
    end
  end
  return self:define("type_", type, ("static const element @ = {%d, %s, %d, (const scalar_run[]){\n%s}};\n")
    :format(type.size, self:printer(type), #runs, runs[1] and table.concat(runs) or "    {0, 0, 0},\n"))
end

---The member that says what an argument holds.
function Writer:content(recipe, parameter, seed, position)
  local generator, options = recipes.generation(recipe, seed, position)
  if generator == "constant" then
    local whole = core.array("ulong", 1):generate(generator, options)[1]
    return (".generate = {.kind = GENERATOR_CONSTANT, .whole = %s, .real = %s}")
      :format(literal.unsigned(whole), literal.real(options.value))
  elseif generator then
    return (".generate = {.kind = GENERATOR_%s%s%s}"):format(generator:upper(),
      generator == "rand" and (", .seed = %s, .stream = %d"):format(literal.unsigned(seed), position) or "",
      options.limit and (", .limit = %d"):format(options.limit) or "")
  end
  self.carried = self.carried + recipe.count * recipes.type(recipe, parameter).size
  if self.carried > MOST_CARRIED then
    check.fail("value", "argument %s: a reproducer carries at most %d MiB of listed inputs and files; use a generator",
      recipe.name, MOST_CARRIED >> 20)
  end
  local array = recipes.array(recipe, parameter, seed, position) --[[@as opencl.Array]]
  self.definitions[#self.definitions + 1] = literal.array("values_" .. position, array)
  return ".values = values_" .. position
end

local function image_members(recipe, parameter)
  local facts, shape, sides = recipes.argument(recipe, parameter), recipe.shape, {}
  for key in ("width height depth array_size"):gmatch("%S+") do
    sides[#sides + 1] = facts[key] and (".image_%s = %d"):format(key, facts[key])
  end
  return (".format = {CL_RGBA, CL_%s}, .region = {%d, %d, %d},\n     .image = {.image_type = CL_MEM_OBJECT_%s, %s}")
    :format(facts.channel_type:upper(), shape[1], shape[2] or 1, shape[3] or 1, parameter.image_type:upper(),
      table.concat(sides, ", "))
end

local function sampler_member(recipe)
  local sampler = recipe.sampler
  return (".sampler = {%s, %s, CL_ADDRESS_%s, CL_FILTER_%s, NULL}"):format(literal.string(recipe_text.format(recipe)),
    sampler.normalized and "CL_TRUE" or "CL_FALSE", sampler.addressing:upper(), sampler.filter:upper())
end

function Writer:row(recipe, parameter, seed, position)
  if recipe.kind == "null" then
    return ("    {.name = %s, .kind = NULL_POINTER},\n"):format(literal.string(recipe.name, " "))
  end
  local lines = { (".name = %s, .kind = %s"):format(literal.string(recipe.name, " "), recipe.kind:upper()) }
  if recipe.kind == "sampler" then
    lines[2] = sampler_member(recipe)
  else
    local type = recipes.type(recipe, parameter)
    core.measure_array(type, recipe.count)
    lines[1] = ("%s, .type = &%s, .count = %d"):format(lines[1], self:element(type), recipe.count)
    lines[2] = recipe.kind ~= "local" and self:content(recipe, parameter, seed, position) or nil
    lines[3] = recipe.kind == "image" and image_members(recipe, parameter) or nil
  end
  return "    {" .. table.concat(lines, ",\n     ") .. "},\n"
end

---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@return string
return function(plan, kernel)
  local self, rows = setmetatable({ definitions = {}, names = {}, types = 0, carried = 0 }, Writer), {}
  for position, recipe in ipairs(plan.args) do
    rows[position] = self:row(recipe, kernel.args[position], plan.seed, position)
  end
  table.insert(self.definitions, "static argument arguments[] = {\n" .. table.concat(rows) .. "    {.name = NULL}};\n")
  return table.concat(self.definitions, "\n")
end
