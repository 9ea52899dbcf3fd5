-- Expressions of a search's parameters: C's integer arithmetic, comparisons and logic.
local core = require "opencl.core"
local check = require "opencl.check"

local expression = {}

local MAX_TOKENS = 200

local function truth(condition) return condition and 1 or 0 end

local function remainder(a, b)
  if b == 0 then check.fail("value", "it divides by zero") end
  return math.fmod(a, b)
end

local function divide(a, b) return (a - remainder(a, b)) // b end
local function ceil_div(a, b) return divide(a + b - 1, b) end

local FUNCTIONS = { min = math.min, max = math.max, ceil_div = ceil_div,
  round_up = function(a, b) return ceil_div(a, b) * b end }

-- Each has its precedence, and either a function or the truth of the left side that settles it.
local BINARY = {
  ["||"] = { 1, settled_by = true }, ["&&"] = { 2, settled_by = false },
  ["=="] = { 3, function(a, b) return truth(a == b) end }, ["!="] = { 3, function(a, b) return truth(a ~= b) end },
  ["<"] = { 4, function(a, b) return truth(a < b) end }, ["<="] = { 4, function(a, b) return truth(a <= b) end },
  [">"] = { 4, function(a, b) return truth(a > b) end }, [">="] = { 4, function(a, b) return truth(a >= b) end },
  ["<<"] = { 5, function(a, b) return a << b end }, [">>"] = { 5, function(a, b) return a >> b end },
  ["+"] = { 6, function(a, b) return a + b end }, ["-"] = { 6, function(a, b) return a - b end },
  ["*"] = { 7, function(a, b) return a * b end }, ["/"] = { 7, divide }, ["%"] = { 7, remainder },
}
local UNARY = { ["-"] = function(a) return -a end, ["!"] = function(a) return truth(a == 0) end }
local SPELLINGS = { ["or"] = "||", ["and"] = "&&", ["~="] = "!=", ["//"] = "/" }

local Parser = {}
Parser.__index = Parser

function Parser:fail(format, ...) check.fail("value", "in '%s': " .. format, self.text, ...) end

function Parser:advance()
  local previous, text = self.token, self.text
  local at = text:find("%S", self.at) or #text + 1
  local pair = text:sub(at, at + 1)
  local token = text:match("^[%w_.]+", at) or (BINARY[pair] or SPELLINGS[pair]) and pair or text:sub(at, at)
  self.token, self.at, self.count = SPELLINGS[token] or token, at + #token, self.count + 1
  if self.count > MAX_TOKENS then self:fail("an expression may have %d tokens at most", MAX_TOKENS) end
  return previous
end

function Parser:refuse(wanted, token)
  self:fail("expected %s, not %s", wanted, token == "" and "the end" or "'" .. token .. "'")
end

function Parser:expect(token)
  if self.token ~= token then self:refuse(token == "" and "an operator" or "'" .. token .. "'", self.token) end
  self:advance()
end

function Parser:name(name)
  if self.names[name] == nil then
    self:fail("there is no parameter '%s'; there are: %s", name, table.concat(check.keys(self.names), ", "))
  elseif not self.names[name] then
    self:fail("not all the values of %s are whole numbers", name)
  end
  self.used[name] = true
  return function(values) return values[name] end
end

function Parser:call(apply)
  self:expect("(")
  local first = self:binary(1)
  self:expect(",")
  local second = self:binary(1)
  self:expect(")")
  return function(values) return apply(first(values), second(values)) end
end

function Parser:operand()
  local token = self:advance()
  if token == "(" then
    local inner = self:binary(1)
    self:expect(")")
    return inner
  elseif UNARY[token] then
    local inner = self:operand()
    return function(values) return UNARY[token](inner(values)) end
  elseif token:find("^[%a_]") then
    return FUNCTIONS[token] and self.token == "(" and self:call(FUNCTIONS[token]) or self:name(token)
  end
  local number = core.parse_number(token)
  if math.type(number) ~= "integer" then self:refuse("a whole number or a parameter", token) end
  return function() return number end
end

local function combine(operator, left, right)
  if operator[2] then return function(values) return operator[2](left(values), right(values)) end end
  return function(values)
    local first = left(values) ~= 0
    if first == operator.settled_by then return truth(first) end
    return truth(right(values) ~= 0)
  end
end

function Parser:binary(precedence)
  local left = self:operand()
  while BINARY[self.token] and BINARY[self.token][1] >= precedence do
    local operator = BINARY[self:advance()]
    left = combine(operator, left, self:binary(operator[1] + 1))
  end
  return left
end

---Reads expressions with commas between. The function that it returns raises where one divides by zero.
---@param text string
---@param names table<string, boolean> The parameters, and whether each is always a whole number.
---@param used? table<string, true> Gets those that the text mentions.
---@return fun(values: table<string, integer|string>): integer[]
---@return integer count
function expression.list(text, names, used)
  local parser = setmetatable({ text = text, names = names, used = used or {}, at = 1, count = 0 }, Parser)
  local parts = {}
  repeat
    parser:advance()
    parts[#parts + 1] = parser:binary(1)
  until parser.token ~= ","
  parser:expect("")
  return function(values)
    local numbers = {}
    for position, part in ipairs(parts) do
      local ok, result = pcall(part, values)
      if not ok and core.is_error(result) then parser:fail("%s", (result --[[@as opencl.Error]]).message) end
      numbers[position] = ok and result or error(result, 0)
    end
    return numbers
  end, #parts
end

return expression
