-- The search space: every combination of the parameters' values and the sizes, and the constraints on them.
--
-- The combinations are never listed, since there may be very many. Each has an index, from which it is computed.
local core = require "opencl.core"
local check = require "opencl.check"
local expression = require "cldrive.internal.tune.expression"
local kinds = require "cldrive.internal.options.kinds"
local several = require "cldrive.internal.options.several"

local space = {}

-- The most variants that one search runs.
space.MAX_VARIANTS = 100000
-- The name of the last dimension, which no parameter can have.
space.SIZES = "the sizes"
-- The most values of one parameter.
local MAX_VALUES = 10000
-- The most combinations that are tested against the constraints.
local MAX_TESTED = 1000000
-- A variant's number goes into JSON, whose readers keep integers exact only up to here.
local MAX_COMBINATIONS = 1 << 53
-- This many hexadecimal digits always make a positive Lua integer.
local INTEGER_HEX_DIGITS = 15

---A parameter with its values.
---@alias cldrive.Axis { name: string, values: cldrive.ParameterValue[] }

---A macro's value is an integer or text. Only `measure` gets other numbers, and booleans.
---@alias cldrive.ParameterValue number|string|boolean

---A parameter, or the choice between sizes. The position of a variant's value is `index // stride % #values + 1`.
---@alias cldrive.Dimension { name: string, values: any[], stride: integer }

---One combination.
---@class cldrive.Point
---@field params table<string, cldrive.ParameterValue>
---@field sizes { gsize?: function, lsize?: function } Each computes a size from `params`.

---@class cldrive.Space
---@field axes cldrive.Axis[]
---@field dimensions cldrive.Dimension[] The parameters, and last the sizes.
---@field positions table<any, integer>[] For each parameter: the position of each of its values.
---@field is_integer table<string, boolean> For each parameter, whether all its values are whole numbers.
---@field constants table<string, number> The macros that `-D` gives a number, which expressions may use too.
---@field used table<string, true> The parameters that expressions mention.
---@field sizes table[] The pairs of a global and a local size to choose from.
---@field constraints (fun(params: table): any)[]
---@field count integer The number of combinations, including those that the constraints exclude.
local Space = {}
Space.__index = Space

---Returns a parameter's value as text.
---@param value cldrive.ParameterValue
---@return string
function space.format_value(value)
  if type(value) == "number" then return core.format_number(value) end
  return tostring(value)
end

---Parses FIRST..LAST, FIRST..LAST+STEP or FIRST..LAST*STEP. Returns nil unless it is a range that rises.
---@return { first: integer, last: integer, step: integer, multiplies: boolean }?
local function parse_range(text)
  local first_text, last_text, operator, step_text = text:match("^(%-?%d+)%.%.(%-?%d+)([+*]?)(%d*)$")
  if not first_text then return nil end

  local first, last = math.tointeger(tonumber(first_text)), math.tointeger(tonumber(last_text))
  local step = operator == "" and 1 or math.tointeger(tonumber(step_text))
  if not first or not last or not step or first > last or step < 1 then return nil end

  local multiplies = operator == "*"
  if multiplies and (step < 2 or first < 1) then return nil end
  return { first = first, last = last, step = step, multiplies = multiplies }
end

---Returns the value that follows another in a range, or nil at the end. The tests are written so as not to overflow.
local function next_in_range(range, value)
  if range.multiplies then
    if value > range.last // range.step then return nil end
    return value * range.step
  end

  if math.ult(range.last - value, range.step) then return nil end
  return value + range.step
end

---Adds a range's values to a list. It stops one past MAX_VALUES, which is enough for the caller to refuse the list.
local function add_range(values, text, name)
  local range = parse_range(text)
  if not range then
    check.fail("value", "%s has the range '%s'; write one that rises, such as 1..5, 0..12+4 or 4..64*2", name, text)
    return
  end

  local value = range.first ---@type integer?
  while value and #values <= MAX_VALUES do
    table.insert(values, value)
    value = next_in_range(range, value)
  end
end

---Returns a value as an integer if it prints the same that way, and otherwise as text. So "010", which C reads as
---octal, reaches the compiler unchanged.
local function parse_value(text)
  local number = math.tointeger(tonumber(text))
  if number and tostring(number) == text then return number end
  return text
end

---Returns a value for `measure`. The items of a Lua list stay as they are, and a number in a text becomes a number.
local function parse_lua_value(item, is_from_list)
  if is_from_list or type(item) ~= "string" then return item end
  return core.parse_number(item) or item
end

---Returns the items of a Lua list, or of a text with commas.
local function items_of(given)
  if type(given) == "table" then return given end

  local items = {}
  for item in (tostring(given) .. ","):gmatch("([^,]*),") do table.insert(items, item:match("^%s*(.-)%s*$")) end
  return items
end

local function without_duplicates(values)
  local distinct, seen = {}, {}
  for _, value in ipairs(values) do
    if not seen[value] then table.insert(distinct, value) end
    seen[value] = true
  end
  return distinct
end

---@param name string
---@param given any
---@param are_macros boolean
local function parse_values(name, given, are_macros)
  local values = {}
  for _, item in ipairs(items_of(given)) do
    check.type(item, are_macros and "number|string" or "number|string|boolean", "a value of " .. name)
    local text = space.format_value(item)
    if text == "" then check.fail("value", "%s has an empty value", name) end

    if text:find("^%-?%d+%.%.") then
      add_range(values, text, name)
    elseif are_macros then
      table.insert(values, parse_value(text))
    elseif text:find("^%-?nan$") then
      check.fail("value", "%s cannot have the value nan", name)
    else
      table.insert(values, parse_lua_value(item, type(given) == "table"))
    end
  end

  if #values == 0 or #values > MAX_VALUES then check.fail("value", "%s needs from 1 to %d values", name, MAX_VALUES) end
  return without_duplicates(values)
end

---Parses the option `params`, which may be `{ "TILE=4,8" }`, `{ TILE = { 4, 8 } }` or a mix of the two.
---@param given table
---@param are_macros boolean
---@return cldrive.Axis[]
local function parse_axes(given, are_macros)
  local axes, seen = {}, {}
  local function add(name, values)
    if not name:find("^[%a_][%w_]*$") then check.fail("value", "'%s' cannot be the name of a parameter", name) end
    if seen[name] then check.fail("value", "the parameter %s is given twice", name) end
    seen[name] = true
    table.insert(axes, { name = name, values = parse_values(name, values, are_macros) })
  end

  for _, text in ipairs(given) do
    local name, values = check.type(text, "string", "a parameter"):match("^([^=]*)=(.*)$")
    if not name then check.fail("value", "a parameter is NAME=VALUE,VALUE,..., not '%s'", text) end
    add(name, values)
  end

  -- `check.keys` gives every key as text, so the test leaves out the positions of the list above.
  for _, name in ipairs(check.keys(given)) do
    if given[name] ~= nil then add(name, given[name]) end
  end
  return axes
end

---Compiles a size such as "TILE, 4" into a function of the parameters, which raises if its result is no valid size.
---@param text string
---@param label string What messages call the size.
---@return fun(params: table): integer[]
function Space:compile_size(text, label)
  local evaluate, count = expression.list(text, self.is_integer, self)
  if count > 3 then check.fail("value", "%s takes one to three sizes, not %d", label, count) end
  return function(params) return kinds.sizes.check(evaluate(params), label) end
end

---Returns the combination that has an index. As the index rises, the sizes change fastest, then the last parameter.
---@param index integer From 0.
---@return cldrive.Point
function Space:point(index)
  local sizes = self.sizes[index % #self.sizes + 1]
  local rest = index // #self.sizes

  local params = {}
  for position = #self.axes, 1, -1 do
    local axis = self.axes[position]
    params[axis.name] = axis.values[rest % #axis.values + 1]
    rest = rest // #axis.values
  end
  return { params = params, sizes = sizes }
end

---Returns the index of the combination that has these values and the first sizes, or nil if the space lacks a value.
---@param params table<string, cldrive.ParameterValue>
---@return integer?
function Space:index_of(params)
  local index = 0
  for number, axis in ipairs(self.axes) do
    local position = self.positions[number][params[axis.name]]
    if not position then return nil end
    index = index + (position - 1) * self.dimensions[number].stride
  end
  return index
end

---Whether a combination satisfies all the constraints.
---@param index integer
---@return boolean
function Space:allows(index)
  if #self.constraints == 0 then return true end

  local params = self:point(index).params
  for _, constraint in ipairs(self.constraints) do
    if not constraint(params) then return false end
  end
  return true
end

---Returns a function that gives the indices below `count` in a random order, when it is called with 0, 1, 2 and so on.
---This is a Fisher-Yates shuffle that stores only the entries that have moved. Its random numbers are digests, so that
---the order depends on the seed alone.
local function shuffle(count, seed)
  local moved = {}
  return function(position)
    local random = tonumber(core.digest(seed .. " " .. position):sub(1, INTEGER_HEX_DIGITS), 16)
    local other = position + random % (count - position)

    local index = moved[other] or other
    moved[other] = moved[position] or position
    moved[position] = nil
    return index
  end
end

---Returns an iterator over the indices of up to MAX_TESTED combinations, whatever the constraints say.
---@param seed integer? With it, they are drawn at random; otherwise they are in order.
---@return fun(): integer?
function Space:combinations(seed)
  local draw = seed and shuffle(self.count, seed)
  local position = -1
  return function()
    position = position + 1
    if position >= math.min(self.count, MAX_TESTED) then return nil end
    return draw and draw(position) or position
  end
end

---Returns the indices of up to `budget` combinations that the constraints allow.
---@param budget integer? Without it, this raises if there are too many to try them all.
---@param seed integer? As for `combinations`.
---@return integer[]
function Space:choose(budget, seed)
  local chosen = {}
  for index in self:combinations(seed) do
    if self:allows(index) then table.insert(chosen, index) end
    if #chosen == budget or #chosen > space.MAX_VARIANTS then break end
  end

  if not budget and (#chosen > space.MAX_VARIANTS or self.count > MAX_TESTED) then
    check.fail("value", "there are %d combinations, too many to try; give a --budget", self.count)
  end
  return chosen
end

---Compiles a constraint. A combination for which it divides by zero does not satisfy it.
---@param text string
---@return fun(params: table): boolean
function Space:compile_constraint(text)
  local evaluate, count = expression.list(text, self.is_integer, self)
  if count > 1 then check.fail("value", "in '%s': join conditions with &&, not a comma", text) end

  return function(params)
    local ok, results = pcall(evaluate, params)
    if ok then return results[1] ~= 0 end

    check.raise_if_interrupted(results)
    if not core.is_error(results) then error(results, 0) end
    return false
  end
end

local function all_integers(values)
  for _, value in ipairs(values) do
    if math.type(value) ~= "integer" then return false end
  end
  return true
end

---Returns the macros whose value is a number. A leading zero makes a number octal in C, so those are left out.
---@param defines string[]
---@return table<string, number>
local function numeric_macros(defines)
  local numbers = {}
  for _, define in ipairs(defines) do
    local name, text = define:match("^([%w_]+)=(.*)$")
    if name then numbers[name] = not text:find("^%-?0%d") and core.parse_number(text) or nil end
  end
  return numbers
end

---Adds the dimension whose value changes next slowest as the index rises.
function Space:prepend_dimension(name, values)
  if self.count > MAX_COMBINATIONS // #values then
    check.fail("value", "the parameters have more than 2^53 combinations; give fewer parameters or fewer values")
  end
  table.insert(self.dimensions, 1, { name = name, values = values, stride = self.count })
  self.count = self.count * #values
end

---Returns the flags that tell each pair of sizes from the others, such as "-l 8,8".
---@param settings cldrive.TuneOptions
---@param sizes table[] Pairs of texts.
---@return string[]
local function size_labels(settings, sizes)
  local labels = {}
  for position, pair in ipairs(sizes) do
    local flags = {}
    if settings.gsize and #settings.gsize > 1 then table.insert(flags, "-g " .. pair.gsize) end
    if settings.lsize and #settings.lsize > 1 then table.insert(flags, "-l " .. pair.lsize) end
    labels[position] = table.concat(flags, " ")
  end
  return labels
end

---@param settings cldrive.TuneOptions
---@return cldrive.Space
function space.create(settings)
  local self = setmetatable({ dimensions = {}, positions = {}, is_integer = {}, used = {}, constraints = {} }, Space)
  self.axes = parse_axes(settings.params --[[@as table?]] or {}, settings.measure == nil)
  self.sizes = several.in_step { gsize = settings.gsize, lsize = settings.lsize }
  self.constants = numeric_macros(settings.defines or {} --[[@as any]])

  self.count = 1
  self:prepend_dimension(space.SIZES, size_labels(settings, self.sizes))
  for number = #self.axes, 1, -1 do
    local axis = self.axes[number]
    self:prepend_dimension(axis.name, axis.values)
    self.is_integer[axis.name] = all_integers(axis.values)

    self.positions[number] = {}
    for position, value in ipairs(axis.values) do self.positions[number][value] = position end
  end

  for _, pair in ipairs(self.sizes) do
    for name, text in pairs(pair) do pair[name] = self:compile_size(text, name) end
  end

  for position, constraint in ipairs(settings.constraints or {} --[[@as any]]) do
    self.constraints[position] = type(constraint) == "string" and self:compile_constraint(constraint) or constraint
  end
  return self
end

return space
