-- `--metric NAME=EXPR`: figures that are computed from a variant's parameters and its time, such as GFLOP/s.
local core = require "opencl.core"
local check = require "opencl.check"
local formula = require "cldrive.internal.tune.formula"
local merge = require("cldrive.internal.options").merge

local metrics = {}

local NAN = math.abs(0 / 0)

---@class cldrive.Metrics
---@field names string[]
---@field definitions table<string, string|function> By name.
---@field compiled table<string, function> Those that are text.
---@field failure? string The message of the first expression that failed for a variant.
local Metrics = {}
Metrics.__index = Metrics

function Metrics:add(name, definition)
  if name == "" or name:find("%c") then check.fail("value", "a metric needs a name, as in GFLOPs=2*N^3/ns") end
  if self.definitions[name] then check.fail("value", "the metric %s is given twice", name) end

  table.insert(self.names, name)
  self.definitions[name] = check.type(definition, "string|function", "the metric " .. name)
  if type(definition) == "string" then self.compiled[name] = formula.compile(definition, "--metric") end
end

---@param name string
---@param params table<string, cldrive.ParameterValue>
---@param constants table<string, number>
---@param ns integer
---@return number
function Metrics:compute_one(name, params, constants, ns)
  local value
  if self.compiled[name] then
    -- The time is a float, so that a product with it cannot wrap around.
    value = self.compiled[name](merge(constants, formula.parameters(params), { ns = ns + 0.0 }))
  else
    value = self.definitions[name](merge(params), ns)
  end
  return check.type(value, "number", "the metric " .. name)
end

---Returns the value of each metric by its name, or nil if there are no metrics. A metric that has no value for this
---variant, as after a division by zero, is NaN, since an error would lose the whole search.
---@param params table<string, cldrive.ParameterValue>
---@param constants table<string, number> The other names that an expression may use.
---@param ns integer
---@return table<string, number>?
function Metrics:compute(params, constants, ns)
  if #self.names == 0 then return nil end

  local values = {}
  for _, name in ipairs(self.names) do
    local ok, value = pcall(self.compute_one, self, name, params, constants, ns)
    if not ok then
      check.raise_if_interrupted(value)
      if not core.is_error(value) then error(value, 0) end
      self.failure = self.failure or (value --[[@as opencl.Error]]).message
    end
    values[name] = ok and value or NAN
  end
  return values
end

---Raises for a mistake in an expression. Calling it early saves a search whose result would be lost.
---@param params table<string, cldrive.ParameterValue>
---@param constants table<string, number>
function Metrics:check(params, constants)
  for _, name in ipairs(self.names) do
    if self.compiled[name] then self:compute_one(name, params, constants, 1) end
  end
end

---@param given table? Such as `{ "GFLOPs=2*N^3/ns" }` or `{ GFLOPs = "2*N^3/ns" }`.
---@return cldrive.Metrics
function metrics.create(given)
  local self = setmetatable({ names = {}, definitions = {}, compiled = {} }, Metrics)
  if not given then return self end

  for _, text in ipairs(given) do
    local name, definition = check.type(text, "string", "a metric"):match("^%s*([^=]-)%s*=(.*)$")
    if not name then check.fail("value", "a metric is NAME=EXPR, such as GFLOPs=2*N^3/ns, not '%s'", text) end
    self:add(name, definition)
  end

  -- `check.keys` gives every key as text, so the test leaves out the positions of the list above.
  for _, name in ipairs(check.keys(given)) do
    if given[name] ~= nil then self:add(name, given[name]) end
  end
  return self
end

return metrics
