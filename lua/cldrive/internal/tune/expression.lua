-- Expressions of a search's parameters, such as `round_up(100, TILE)`: C's integer arithmetic, comparisons and logic.
--
-- The parser compiles each part of an expression into a function, which takes the parameters' values and returns an
-- integer. The value of an argument may also be computed with floats, which mix with integers as they do in C.
local core = require "opencl.core"
local check = require "opencl.check"

local expression = {}

-- This bounds the depth of the parser's recursion.
local MAX_TOKENS = 200
-- The token that stands for the end of the text.
local END = ""

---As in C, true is 1 and false is 0.
local function to_integer(condition) return condition and 1 or 0 end

local function check_integers(operator, a, b)
  if math.type(a) == "integer" and math.type(b) == "integer" then return end
  check.fail("value", "%s takes whole numbers", operator)
end

local function shift_left(a, b)
  check_integers("a shift", a, b)
  return a << b
end

-- These two round towards zero, as C does. Lua's own operators round down.
local function remainder(a, b)
  check_integers("%", a, b)
  if b == 0 then check.fail("value", "it divides by zero") end
  return math.fmod(a, b)
end

local function divide(a, b)
  if math.type(a) == "float" or math.type(b) == "float" then return a / b end
  return (a - remainder(a, b)) // b
end

local function ceil_div(a, b)
  check_integers("rounding up", a, b)
  return divide(a + b - 1, b)
end

local function round_up(a, b) return ceil_div(a, b) * b end

local FUNCTIONS = { min = math.min, max = math.max, ceil_div = ceil_div, round_up = round_up }

-- A logical operator has no `apply`. It skips its right side if the truth of its left side is `short_circuit_on`.
local BINARY = {
  ["||"] = { precedence = 1, short_circuit_on = true },
  ["&&"] = { precedence = 2, short_circuit_on = false },
  ["=="] = { precedence = 3, apply = function(a, b) return to_integer(a == b) end },
  ["!="] = { precedence = 3, apply = function(a, b) return to_integer(a ~= b) end },
  ["<"] = { precedence = 4, apply = function(a, b) return to_integer(a < b) end },
  ["<="] = { precedence = 4, apply = function(a, b) return to_integer(a <= b) end },
  [">"] = { precedence = 4, apply = function(a, b) return to_integer(a > b) end },
  [">="] = { precedence = 4, apply = function(a, b) return to_integer(a >= b) end },
  ["<<"] = { precedence = 5, apply = shift_left },
  [">>"] = { precedence = 5, apply = function(a, b) return shift_left(a, -b) end },
  ["+"] = { precedence = 6, apply = function(a, b) return a + b end },
  ["-"] = { precedence = 6, apply = function(a, b) return a - b end },
  ["*"] = { precedence = 7, apply = function(a, b) return a * b end },
  ["/"] = { precedence = 7, apply = divide },
  ["%"] = { precedence = 7, apply = remainder },
}
local LOWEST_PRECEDENCE = 1

local UNARY = {
  ["-"] = function(a) return -a end,
  ["!"] = function(a) return to_integer(a == 0) end,
}

-- Lua's spellings of these operators are accepted too.
local ALIASES = { ["or"] = "||", ["and"] = "&&", ["~="] = "!=", ["//"] = "/" }

---@class cldrive.ExpressionOptions
---@field used? table<string, true> Gets the parameters that the text mentions.
---@field constants? table<string, number> More names that it may use.
---@field allows_floats? boolean

---@class cldrive.ExpressionParser: cldrive.ExpressionOptions
---@field text string
---@field is_integer table<string, boolean> For each parameter, whether all its values are whole numbers.
---@field token string The current token.
---@field position integer Where in the text the next token is looked for.
---@field token_count integer
local Parser = {}
Parser.__index = Parser

function Parser:fail(format, ...) check.fail("value", "in '%s': " .. format, self.text, ...) end

---Returns the token that starts at a position: a name, a number, or an operator of one or two characters.
local function token_at(text, position)
  local word = text:match("^[%d.]+[eE][+-]%w+", position) or text:match("^[%w_.]+", position)
  if word then return word end

  local pair = text:sub(position, position + 1)
  if BINARY[pair] or ALIASES[pair] then return pair end
  return text:sub(position, position)
end

---Moves to the next token, and returns the one that was current.
function Parser:advance()
  local previous = self.token
  local start = self.text:find("%S", self.position) or #self.text + 1
  local token = token_at(self.text, start)
  self.token = ALIASES[token] or token
  self.position = start + #token

  self.token_count = self.token_count + 1
  if self.token_count > MAX_TOKENS then self:fail("an expression may have %d tokens at most", MAX_TOKENS) end
  return previous
end

function Parser:fail_expected(wanted, found)
  self:fail("expected %s, not %s", wanted, found == END and "the end" or "'" .. found .. "'")
end

function Parser:expect(token)
  if self.token ~= token then self:fail_expected("'" .. token .. "'", self.token) end
  self:advance()
end

function Parser:number(number, token)
  local is_valid = math.type(number) == "integer" or (number and self.allows_floats)
  if not is_valid then self:fail_expected("a whole number or a parameter", token) end
  return function() return number end
end

---A macro's value that is no integer is text, such as "0.5f".
local function as_number(name, value)
  if type(value) == "number" then return value end
  return core.parse_number(value) or check.fail("value", "%s is '%s', which is no number", name, value)
end

function Parser:parameter(name)
  if self.is_integer[name] == nil then
    if self.constants[name] then return self:number(self.constants[name], name) end
    self:fail("there is no parameter '%s'; there are: %s", name, table.concat(check.keys(self.is_integer), ", "))
  end

  self.used[name] = true
  if self.is_integer[name] then return function(values) return values[name] end end
  if not self.allows_floats then self:fail("not all the values of %s are whole numbers", name) end
  return function(values) return as_number(name, values[name]) end
end

---Parses the two arguments of a function.
function Parser:call(apply)
  self:expect("(")
  local first = self:binary(LOWEST_PRECEDENCE)
  self:expect(",")
  local second = self:binary(LOWEST_PRECEDENCE)
  self:expect(")")
  return function(values) return apply(first(values), second(values)) end
end

function Parser:operand()
  local token = self:advance()
  if token == "(" then
    local inner = self:binary(LOWEST_PRECEDENCE)
    self:expect(")")
    return inner
  end

  if UNARY[token] then
    local inner = self:operand()
    return function(values) return UNARY[token](inner(values)) end
  end

  if FUNCTIONS[token] and self.token == "(" then return self:call(FUNCTIONS[token]) end
  if token:find("^[%a_]") then return self:parameter(token) end
  return self:number(core.parse_number(token), token)
end

local function combine(operator, left, right)
  if operator.apply then
    return function(values) return operator.apply(left(values), right(values)) end
  end

  return function(values)
    local left_is_true = left(values) ~= 0
    if left_is_true == operator.short_circuit_on then return to_integer(left_is_true) end
    return to_integer(right(values) ~= 0)
  end
end

---Parses operands that are joined by operators of at least this precedence.
function Parser:binary(min_precedence)
  local left = self:operand()
  while BINARY[self.token] and BINARY[self.token].precedence >= min_precedence do
    local operator = BINARY[self:advance()]
    left = combine(operator, left, self:binary(operator.precedence + 1))
  end
  return left
end

---Evaluates one compiled expression, and names the text in the message if that fails.
function Parser:evaluate(compiled, values)
  local ok, result = pcall(compiled, values)
  if ok then return result end

  check.raise_if_interrupted(result)
  if core.is_error(result) then self:fail("%s", (result --[[@as opencl.Error]]).message) end
  error(result, 0)
end

---Compiles a list of expressions with commas between them.
---@param text string
---@param is_integer table<string, boolean> For each parameter, whether all its values are whole numbers.
---@param options? cldrive.ExpressionOptions|cldrive.Space
---@return fun(values: table<string, cldrive.ParameterValue>): number[] evaluate It raises on a division by zero.
---@return integer count How many expressions there are.
function expression.list(text, is_integer, options)
  options = options or {}
  local parser = setmetatable({ text = text, is_integer = is_integer, used = options.used or {},
    constants = options.constants or {}, allows_floats = options.allows_floats, position = 1, token_count = 0 }, Parser)

  local compiled = {}
  repeat
    parser:advance()
    table.insert(compiled, parser:binary(LOWEST_PRECEDENCE))
  until parser.token ~= ","
  if parser.token ~= END then parser:fail_expected("an operator", parser.token) end
  parser:advance()

  local function evaluate(values)
    local numbers = {}
    for position, part in ipairs(compiled) do numbers[position] = parser:evaluate(part, values) end
    return numbers
  end
  return evaluate, #compiled
end

return expression
