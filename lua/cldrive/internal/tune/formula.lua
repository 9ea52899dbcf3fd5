-- The Lua expressions of `--verify` and `--metric`, and the functions that they can call.
local core = require "opencl.core"
local check = require "opencl.check"
local numbers = require "cldrive.internal.tune.numbers"

local formula = {}

---Calls `action` with lists that together hold all the numbers of a value: a number, an Array, or a list of these.
---@param value any
---@param action fun(list: number[])
function formula.each_list(value, action)
  local class = check.class_of(value)
  if class == "Array" then
    numbers.each_chunk(value, action)
  elseif class == "Value" then
    formula.each_list(core.array(value.type, 1):fill(value), action)
  elseif class == "number" then
    action { value }
  elseif class == "table" and (value[1] ~= nil or next(value) == nil) then
    for _, item in ipairs(value) do formula.each_list(item, action) end
  else
    check.fail("type", "expected a number, an array or a list of those, not a %s", class)
  end
end

---Returns all the numbers of its arguments as one list.
---@param ... any
---@return number[]
function formula.flatten(...)
  local all = {}
  formula.each_list({ ... }, function(list) table.move(list, 1, #list, #all + 1, all) end)
  return all
end

local function is_nan(number) return number ~= number end

---Returns a function that combines all the numbers of its arguments. A NaN among them makes the result NaN.
---@param if_empty? number The result for no numbers.
local function reduction(combine, if_empty)
  return function(...)
    local result = if_empty
    formula.each_list({ ... }, function(list)
      for _, number in ipairs(list) do
        if result == nil or is_nan(number) then
          result = number
        elseif not is_nan(result) then
          result = combine(result, number)
        end
      end
    end)
    return result
  end
end

local FUNCTIONS = {
  abs = math.abs, ceil = math.ceil, exp = math.exp, floor = math.floor, log = math.log, sqrt = math.sqrt,
  min = reduction(math.min),
  max = reduction(math.max),
  sum = reduction(function(a, b) return a + b end, 0),
}

function FUNCTIONS.slice(array, first, last) return check.type(array, "Array", "what is sliced"):slice(first, last) end

function FUNCTIONS.sorted(...)
  local list = formula.flatten(...)
  table.sort(list, function(a, b) return a < b or (is_nan(b) and not is_nan(a)) end)
  return list
end

-- An expression reaches the functions through this name, so that `sum(sum)` works for an argument called sum.
local FUNCTIONS_NAME = "__functions"
local LIBRARY = { [FUNCTIONS_NAME] = FUNCTIONS, math = math, ipairs = ipairs }

local function qualify_calls(text)
  return (text:gsub("%f[%w_.:]([%w_]+)(%s*%()", function(name, parenthesis)
    if FUNCTIONS[name] then return FUNCTIONS_NAME .. "." .. name .. parenthesis end
  end))
end

local function message_of(err)
  if core.is_error(err) then return err.message end
  return (tostring(err):gsub("^expression:%d+: ", ""))
end

---Compiles a Lua expression, or several with commas between them.
---@param text string
---@param flag string What messages call it.
---@return fun(names: table<string, any>): any ... It raises kind "value" if the expression fails.
function formula.compile(text, flag)
  local names
  local function look_up(_, name)
    if names[name] ~= nil then return names[name] end
    if LIBRARY[name] then return LIBRARY[name] end
    check.fail("value", "there is no '%s'; the names are %s, and the functions %s", name,
      table.concat(check.keys(names), ", "), table.concat(check.keys(FUNCTIONS), ", "))
  end

  local environment = setmetatable({}, { __index = look_up })
  local compiled, problem = load("return " .. qualify_calls(text), "=expression", "t", environment)
  if not compiled then check.fail("value", "%s '%s' is no Lua expression: %s", flag, text, message_of(problem)) end

  local function results_or_raise(ok, ...)
    if ok then return ... end
    check.raise_if_interrupted(...)
    check.fail("value", "in %s '%s': %s", flag, text, message_of(...))
  end

  return function(given)
    names = given
    return results_or_raise(pcall(compiled --[[@as function]]))
  end
end

---Returns the parameters' values for an expression. A macro's value such as "0.5f" becomes a number.
---@param params table<string, cldrive.ParameterValue>
---@return table<string, cldrive.ParameterValue>
function formula.parameters(params)
  local values = {}
  for name, value in pairs(params) do values[name] = type(value) == "string" and core.parse_number(value) or value end
  return values
end

return formula
