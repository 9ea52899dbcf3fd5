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
-- The most values of one parameter.
local MAX_VALUES = 10000
-- The most combinations that are tested against the constraints.
local MAX_TESTED = 1000000
-- A variant's number goes into JSON, whose readers keep integers exact only up to here.
local MAX_COMBINATIONS = 1 << 53
-- This many hexadecimal digits always make a positive Lua integer.
local INTEGER_HEX_DIGITS = 15

---A parameter with its values.
---@alias cldrive.Axis { name: string, values: (integer|string)[] }

---One combination.
---@class cldrive.Point
---@field params table<string, integer|string>
---@field sizes { gsize?: function, lsize?: function } Each computes a size from `params`.

---@class cldrive.Space
---@field axes cldrive.Axis[]
---@field is_integer table<string, boolean> For each parameter, whether all its values are whole numbers.
---@field used table<string, true> The parameters that sizes or constraints mention.
---@field sizes table[] The pairs of a global and a local size to choose from.
---@field constraints function[]
---@field count integer The number of combinations, including those that the constraints exclude.
local Space = {}
Space.__index = Space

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

local function parse_values(name, given)
  local values = {}
  for _, item in ipairs(items_of(given)) do
    check.type(item, "number|string", "a value of " .. name)
    local text = type(item) == "number" and core.format_number(item) or item
    if text == "" then check.fail("value", "%s has an empty value", name) end

    if text:find("^%-?%d+%.%.") then
      add_range(values, text, name)
    else
      table.insert(values, parse_value(text))
    end
  end

  if #values == 0 or #values > MAX_VALUES then check.fail("value", "%s needs from 1 to %d values", name, MAX_VALUES) end
  return without_duplicates(values)
end

---Parses the option `params`, which may be `{ "TILE=4,8" }`, `{ TILE = { 4, 8 } }` or a mix of the two.
---@param given table
---@return cldrive.Axis[]
local function parse_axes(given)
  local axes, seen = {}, {}
  local function add(name, values)
    if not name:find("^[%a_][%w_]*$") then check.fail("value", "'%s' cannot be the name of a parameter", name) end
    if seen[name] then check.fail("value", "the parameter %s is given twice", name) end
    seen[name] = true
    table.insert(axes, { name = name, values = parse_values(name, values) })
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
  local evaluate, count = expression.list(text, self.is_integer, self.used)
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

---Whether a combination satisfies all the constraints. It does not if one of them divides by zero.
---@param index integer
---@return boolean
function Space:allows(index)
  if #self.constraints == 0 then return true end

  local params = self:point(index).params
  for _, constraint in ipairs(self.constraints) do
    local ok, results = pcall(constraint, params)
    if not ok then
      check.raise_if_interrupted(results)
      if not core.is_error(results) then error(results, 0) end
      return false
    end
    if results[1] == 0 then return false end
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

---Returns the indices of up to `budget` combinations that the constraints allow.
---@param budget integer? Without it, this raises if there are too many to try them all.
---@param seed integer? With it, they are drawn at random; otherwise they are in order.
---@return integer[]
function Space:choose(budget, seed)
  local draw = seed and shuffle(self.count, seed)

  local chosen = {}
  for position = 0, math.min(self.count, MAX_TESTED) - 1 do
    local index = draw and draw(position) or position
    if self:allows(index) then table.insert(chosen, index) end
    if #chosen == budget or #chosen > space.MAX_VARIANTS then break end
  end

  if not budget and (#chosen > space.MAX_VARIANTS or self.count > MAX_TESTED) then
    check.fail("value", "there are %d combinations, too many to try; give a --budget", self.count)
  end
  return chosen
end

local function all_integers(values)
  for _, value in ipairs(values) do
    if type(value) ~= "number" then return false end
  end
  return true
end

---@param settings cldrive.TuneOptions
---@return cldrive.Space
function space.create(settings)
  local self = setmetatable({ is_integer = {}, used = {}, constraints = {} }, Space)
  self.axes = parse_axes(settings.params or {})
  self.sizes = several.in_step { gsize = settings.gsize, lsize = settings.lsize }

  self.count = #self.sizes
  for _, axis in ipairs(self.axes) do
    self.is_integer[axis.name] = all_integers(axis.values)
    if self.count > MAX_COMBINATIONS // #axis.values then
      check.fail("value", "the parameters have more than 2^53 combinations; give fewer parameters or fewer values")
    end
    self.count = self.count * #axis.values
  end

  for _, pair in ipairs(self.sizes) do
    for name, text in pairs(pair) do pair[name] = self:compile_size(text, name) end
  end

  for position, text in ipairs(settings.constraints or {} --[[@as any]]) do
    local constraint, count = expression.list(text, self.is_integer, self.used)
    if count > 1 then check.fail("value", "in '%s': join conditions with &&, not a comma", text) end
    self.constraints[position] = constraint
  end
  return self
end

return space
