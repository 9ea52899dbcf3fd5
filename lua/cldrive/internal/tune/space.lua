-- The variants of a search: each combination of the parameters' values and the sizes, within the constraints.
local core = require "opencl.core"
local check = require "opencl.check"
local expression = require "cldrive.internal.tune.expression"
local kinds = require "cldrive.internal.options.kinds"
local several = require "cldrive.internal.options.several"

local space = {}

local MAX_VALUES, MAX_VARIANTS, MAX_DRAWS = 10000, 100000, 1000000

---@class cldrive.Point
---@field params table<string, integer|string>
---@field sizes { gsize?: function, lsize?: function }
---@field index integer Its place in the space, from 0.

---@class cldrive.Space
---@field axes { name: string, values: (integer|string)[] }[]
---@field names table<string, boolean> Whether each parameter is always a whole number.
---@field used table<string, true> The parameters that sizes or constraints mention.
---@field sizes table[] The choices of global and local size.
---@field constraints function[]
---@field count integer Of combinations, before the constraints.
local Space = {}
Space.__index = Space

---"4..64*2" doubles, "0..12+4" adds four, and "1..5" adds one.
local function add_range(values, word, name)
  local first, last, operator, step = word:match("^(%-?%d+)%.%.(%-?%d+)([+*]?)(%d*)$")
  first, last = math.tointeger(tonumber(first or "")), math.tointeger(tonumber(last or ""))
  step = operator == "" and 1 or math.tointeger(tonumber(step or ""))
  if not (first and last and step and first <= last and step >= 1) or operator == "*" and (step < 2 or first < 1) then
    check.fail("value", "%s has the range '%s'; write one that rises, such as 1..5, 0..12+4 or 4..64*2", name, word)
  end
  ---@cast step integer
  while #values <= MAX_VALUES do
    values[#values + 1] = first
    if operator == "*" and first > last // step or operator ~= "*" and math.ult(last - first, step) then return end
    first = operator == "*" and first * step or first + step
  end
end

local function read_values(name, given)
  local words, values = {}, {}
  if type(given) ~= "table" then
    for word in (tostring(given) .. ","):gmatch("([^,]*),") do words[#words + 1] = word:match("^%s*(.-)%s*$") end
  end
  for _, word in ipairs(type(given) == "table" and given or words) do
    if type(check.type(word, "number|string", "a value of " .. name)) == "number" then
      word = core.format_number(word)
    end
    if word == "" then check.fail("value", "%s has an empty value", name) end
    if word:find("^%-?%d+%.%.") then
      add_range(values, word, name)
    else
      -- C would read 010 as octal, so only a number that prints as it was written counts as one.
      local number = math.tointeger(tonumber(word))
      values[#values + 1] = number and tostring(number) == word and number or word
    end
  end
  if #values == 0 or #values > MAX_VALUES then check.fail("value", "%s needs from 1 to %d values", name, MAX_VALUES) end
  local distinct, seen = {}, {}
  for _, value in ipairs(values) do
    if not seen[value] then distinct[#distinct + 1], seen[value] = value, true end
  end
  return distinct
end

---Takes `{ "TILE=4,8" }` and `{ TILE = { 4, 8 } }` alike.
---@param given table?
---@return { name: string, values: (integer|string)[] }[]
function space.axes(given)
  local axes, seen = {}, {}
  local function add(name, values)
    if not name:find("^[%a_][%w_]*$") then check.fail("value", "'%s' cannot be the name of a parameter", name) end
    if seen[name] then check.fail("value", "the parameter %s is given twice", name) end
    axes[#axes + 1], seen[name] = { name = name, values = read_values(name, values) }, true
  end
  for _, text in ipairs(given or {}) do
    local name, values = check.type(text, "string", "a parameter"):match("^([^=]*)=(.*)$")
    if not name then check.fail("value", "a parameter is NAME=VALUE,VALUE,..., not '%s'", text) end
    add(name, values)
  end
  for _, name in ipairs(check.keys(given or {})) do
    if given and given[name] ~= nil then add(name, given[name]) end
  end
  return axes
end

---A size as a function of the parameters, which raises where it cannot be a size.
---@param text string
---@param label string
---@return fun(params: table): integer[]
function Space:size(text, label)
  local evaluate, count = expression.list(text, self.names, self.used)
  if count > 3 then check.fail("value", "%s takes one to three sizes, not %d", label, count) end
  return function(params) return kinds.sizes.check(evaluate(params), label) end
end

---The last parameter changes fastest, and the sizes faster still.
---@param index integer From 0.
---@return cldrive.Point
function Space:point(index)
  local params, rest = {}, index // #self.sizes
  for position = #self.axes, 1, -1 do
    local axis = self.axes[position]
    params[axis.name], rest = axis.values[rest % #axis.values + 1], rest // #axis.values
  end
  return { params = params, sizes = self.sizes[index % #self.sizes + 1], index = index }
end

function Space:allows(index)
  local params = self.constraints[1] and self:point(index).params
  for _, constraint in ipairs(self.constraints) do
    local ok, results = pcall(constraint, params)
    if not ok and not core.is_error(results) then error(results, 0) end
    if not ok or results[1] == 0 then return false end
  end
  return true
end

---Gives each index once, in an order that depends on the seed alone: a shuffle that keeps only what it moved.
local function shuffled(count, seed)
  local moved = {}
  return function(drawn)
    local pick = drawn + tonumber(core.digest(seed .. " " .. drawn):sub(1, 15), 16) % (count - drawn)
    local index = moved[pick] or pick
    moved[pick], moved[drawn] = moved[drawn] or drawn, nil
    return index
  end
end

---The indices of up to `budget` variants that the constraints allow.
---@param budget integer?
---@param seed integer? Draw them at random; otherwise they are in order.
---@return integer[]
function Space:choose(budget, seed)
  local index_of, chosen = seed and shuffled(self.count, seed) or function(drawn) return drawn end, {}
  for drawn = 0, math.min(self.count, MAX_DRAWS) - 1 do
    local index = index_of(drawn)
    if self:allows(index) then chosen[#chosen + 1] = index end
    if #chosen == budget or #chosen > MAX_VARIANTS then break end
  end
  if not budget and (#chosen > MAX_VARIANTS or self.count > MAX_DRAWS) then
    check.fail("value", "there are %d combinations, too many to try; give a --budget", self.count)
  end
  return chosen
end

space.MAX_VARIANTS = MAX_VARIANTS

---@param settings cldrive.TuneOptions
---@return cldrive.Space
function space.create(settings)
  local self = setmetatable({ axes = space.axes(settings.params), names = {}, used = {}, constraints = {} }, Space)
  self.sizes = several.in_step { gsize = settings.gsize, lsize = settings.lsize }
  self.count = #self.sizes
  for _, axis in ipairs(self.axes) do
    self.names[axis.name] = true
    for _, value in ipairs(axis.values) do self.names[axis.name] = self.names[axis.name] and type(value) == "number" end
    if self.count > (1 << 53) // #axis.values then check.fail("value", "there are more than 2^53 combinations") end
    self.count = self.count * #axis.values
  end
  for _, choice in ipairs(self.sizes) do
    for name, text in pairs(choice) do choice[name] = self:size(text, name) end
  end
  for position, text in ipairs(settings.constraints or {} --[[@as any]]) do
    local constraint, count = expression.list(text, self.names, self.used)
    if count > 1 then check.fail("value", "in '%s': join conditions with &&, not a comma", text) end
    self.constraints[position] = constraint
  end
  return self
end

return space
