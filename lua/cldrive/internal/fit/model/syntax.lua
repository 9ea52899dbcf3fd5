-- A tree of the C that clang prints. That text has been checked already and has one spelling for
-- each construct, so this only has to tell them apart. Names are resolved on the way.
local Tokens = require "cldrive.internal.fit.model.tokens"
local types = require "cldrive.internal.fit.model.types"

---An expression or a statement. Its operands or parts are its items.
---@class cldrive.fit.Node
---@field op string
---@field [any] any

---@class cldrive.fit.Function
---@field parameters table[] Variables, each with a `name` and a `type`.
---@field result cldrive.fit.Type
---@field body fun(): cldrive.fit.Node Parses it when first called.

---@class cldrive.fit.Parser
---@field [string] any
local Parser = {}
Parser.__index = Parser

local PRECEDENCE = {}
for level, operators in ipairs { "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %" } do
  for operator in operators:gmatch("%S+") do PRECEDENCE[operator] = level end
end
local TYPE_WORDS = { struct = true, union = true, enum = true, unsigned = true, signed = true, void = true,
  typedef = true, __local = true }
local PREFIXES = { ["-"] = "unary", ["+"] = "unary", ["!"] = "unary", ["~"] = "unary", ["*"] = "deref",
  ["&"] = "address", ["++"] = "step", ["--"] = "step", sizeof = "sizeof" }

local function number(value, type) return { op = "number", value = value, type = type or types.int } end

function Parser:scoped(parse)
  local outer = self.scope
  self.scope = setmetatable({}, { __index = outer })
  local node = parse(self)
  self.scope = outer
  return node
end

---Parses items with commas between, up to and with `closer`.
function Parser:list(node, closer, parse)
  while not self.tokens:accept(closer) do
    node[#node + 1] = parse(self)
    self.tokens:accept(",")
  end
  return node
end

-- ---- Types and declarations ----

function Parser:type_named(name)
  if self.scope[name] then return self.scope[name].typedef end
  if self.builtin[name] == nil then self.builtin[name] = types.named(name) or false end
  return self.builtin[name]
end

function Parser:at_type(ahead)
  local token = self.tokens:peek(ahead)
  return TYPE_WORDS[token] or self:type_named(token)
end

function Parser:enumerators()
  local base, step = number(0), 0
  self:list({}, "}", function()
    local name = self.tokens:take()
    if self.tokens:accept("=") then base, step = self:assignment(), 0 end
    self.scope[name] = { node = step == 0 and base or { op = "binary", operator = "+", base, number(step) } }
    step = step + 1
  end)
end

function Parser:fields()
  local tokens, fields = self.tokens, {}
  while not tokens:accept("}") do
    local base = self:specifiers()
    if tokens:peek() == ";" and base.kind == "struct" then fields[#fields + 1] = { type = base } end
    self:list(fields, ";", function() return self:declarator(base) end)
  end
  return fields
end

function Parser:tagged(keyword)
  local tokens = self.tokens
  local packed, tag = tokens:accept("__packed"), tokens:peek() ~= "{" and "tag " .. tokens:peek()
  if tag then tokens:skip() end
  if keyword == "enum" then
    if tokens:accept("{") then self:enumerators() end
    return types.int
  end
  local record = tag and self.scope[tag] or nil
  if tokens:peek() ~= "{" and tag then
    -- clang prints `typedef struct { } T` as a struct with no name, and then `typedef struct T T`.
    record, self.unnamed = record or self.unnamed, nil
  end
  record = record or { kind = "struct", fields = {}, size = 0, alignment = 1 }
  if tag then self.scope[tag] = record end
  if tokens:accept("{") then
    types.lay_out(record, self:fields(), keyword == "union", packed)
    self.unnamed = not tag and record or nil
  end
  return record
end

---@return cldrive.fit.Type type
---@return table<string, boolean> words Those of TYPE_WORDS that were there.
function Parser:specifiers()
  local tokens, words, type = self.tokens, {}, nil
  while TYPE_WORDS[tokens:peek()] or not type do
    local word = tokens:take()
    words[word] = true
    if word == "struct" or word == "union" or word == "enum" then
      type = self:tagged(word)
    elseif word == "void" then
      type = types.void
    elseif word == "unsigned" or not TYPE_WORDS[word] then
      type = self:type_named(word == "unsigned" and "u" .. tokens:take() or word) or error("unknown type " .. word)
      tokens:accept("long")
    end
  end
  return type, words
end

function Parser:dimensions(type)
  if not self.tokens:accept("[") then return type end
  local count = self.tokens:peek() ~= "]" and tonumber(self.tokens:take()) or nil
  self.tokens:expect("]")
  return types.array(self:dimensions(type), count)
end

---@return table variable With its `type`, and its `name` if it has one.
function Parser:declarator(type)
  local tokens = self.tokens
  while tokens:accept("*") do
    type = types.pointer(type)
    tokens:accept("__local")
  end
  if tokens:peek() == "(" and tokens:peek(1) == "*" then
    local inside = tokens.at + 1
    tokens:skip()
    type = self:dimensions(type)
    local after = tokens.at
    tokens.at = inside
    local declared = self:declarator(type)
    tokens.at = after
    return declared
  end
  local name = tokens:peek():find("^[%a_$\128-\255]") and tokens:take() or nil
  type = self:dimensions(type)
  tokens:accept("__packed")
  return { name = name, type = type }
end

function Parser:type_name() return self:declarator((self:specifiers())).type end

function Parser:initializer()
  local tokens = self.tokens
  local field = tokens:accept(".") and tokens:take()
  local index = tokens:accept("[") and self:list({}, "]", self.assignment)[1].value
  if field or index then tokens:expect("=") end
  local node = tokens:accept("{") and self:list({ op = "braces" }, "}", self.initializer) or self:assignment()
  return (field or index) and { op = "designated", field = field, index = index, node } or node
end

function Parser:define_function(declared)
  local tokens, scope = self.tokens, setmetatable({}, { __index = self.scope })
  local parameters = self:list({}, ")", function()
    local parameter = self:declarator((self:specifiers()))
    if parameter.type.kind == "array" then parameter.type = types.pointer(parameter.type.element) end
    scope[parameter.name or ""] = parameter
    return parameter.type ~= types.void and parameter or nil
  end)
  if tokens:peek() ~= "{" then return end
  local start, body = tokens.at, nil
  tokens:skip()
  self.functions[declared.name] = self.functions[declared.name] or {}
  table.insert(self.functions[declared.name], { parameters = parameters, result = declared.type, body = function()
    if not body then
      tokens.at, self.scope = start, scope
      body = self:statement()
    end
    return body
  end })
end

function Parser:declaration()
  local base, words = self:specifiers()
  return self:list({ op = "block" }, ";", function()
    local variable = self:declarator(base)
    if self.tokens:accept("(") then return self:define_function(variable) end
    self.scope[variable.name] = words.typedef and { typedef = variable.type } or variable
    if words.typedef then return end
    variable.is_local = words.__local and variable.type.kind ~= "pointer"
    variable.is_global = self.scope == self.globals
    variable.initializer = self.tokens:accept("=") and self:initializer() or nil
    local type = variable.type
    if type.kind == "array" and not type.count then
      variable.type = types.array(type.element, variable.initializer.length or #variable.initializer)
    end
    return { op = "declare", variable = variable }
  end)
end

-- ---- Expressions ----

local function literal(token)
  if token:find('^"') then return { op = "string", length = #token - 1 } end
  if token:find("^'") then return number(token:byte(-2)) end
  local digits, suffix = token:match("^([%d.eE+-]+)(%w*)$")
  if digits:find("[.eE]") then return number(tonumber(digits), types.float) end
  local value = 0
  for digit in digits:gmatch(".") do value = value * 10 + tonumber(digit) end
  return number(value, types[(suffix:find("U") and "u" or "") .. (suffix:find("L") and "long" or "int")])
end

function Parser:primary()
  local tokens = self.tokens
  local token = tokens:take()
  if token == "(" then return self:list({ op = "sequence" }, ")", self.assignment) end
  if token:find("^[%d\"']") then return literal(token) end
  if token == "__builtin_astype" and tokens:accept("(") then
    local node = { op = "reinterpret", self:assignment() }
    node.type = tokens:accept(",") and self:list({}, ")", self.type_name)[1]
    return node
  end
  if tokens:accept("(") then return self:list({ op = "call", name = token }, ")", self.assignment) end
  local meaning = self.scope[token]
  if not meaning then return number(token == "true" and 1 or 0) end
  return meaning.node or { op = "variable", variable = meaning }
end

function Parser:postfix(node)
  local tokens = self.tokens
  while true do
    if node.op == "sequence" and #node == 1 then node = node[1] end
    if tokens:accept("[") then
      node = { op = "index", node, self:expression() }
      tokens:expect("]")
    elseif tokens:accept(".") then
      node = { op = "member", name = tokens:take(), node }
    elseif tokens:accept("->") then
      node = { op = "member", name = tokens:take(), { op = "deref", node } }
    elseif tokens:peek() == "++" or tokens:peek() == "--" then
      node = { op = "step", operator = tokens:take(), after = true, node }
    else
      return node
    end
  end
end

function Parser:unary()
  local tokens = self.tokens
  if tokens:peek() == "(" and self:at_type(1) then
    tokens:take()
    local type = self:list({}, ")", self.type_name)[1]
    if tokens:peek() == "{" then return self:postfix { op = "compound", type = type, self:initializer() } end
    return { op = "cast", type = type, self:unary() }
  end
  if tokens:peek() == "sizeof" and tokens:peek(1) == "(" and self:at_type(2) then
    tokens.at = tokens.at + 2
    return number(self:list({}, ")", self.type_name)[1].size, types.ulong)
  end
  local op = PREFIXES[tokens:peek()]
  if not op then return self:postfix(self:primary()) end
  local operator = tokens:take()
  return { op = op, operator = operator, self:unary() }
end

function Parser:binary(above)
  local node = self:unary()
  while (PRECEDENCE[self.tokens:peek()] or 0) > above do
    local operator = self.tokens:take()
    node = { op = "binary", operator = operator, node, self:binary(PRECEDENCE[operator]) }
  end
  return node
end

function Parser:assignment()
  local tokens, node = self.tokens, self:binary(0)
  if tokens:accept("?") then
    local chosen = tokens:peek() == ":" and node or self:expression()
    tokens:expect(":")
    return { op = "choice", node, chosen, self:assignment() }
  end
  if not tokens:peek():find("=$") then return node end
  local operator = tokens:take():match("^(.+)=$")
  return { op = "assign", operator = operator, node, self:assignment() }
end

function Parser:expression()
  local node = { op = "sequence", self:assignment() }
  while self.tokens:accept(",") do node[#node + 1] = self:assignment() end
  return #node == 1 and node[1] or node
end

-- ---- Statements ----

---An expression that may be left out, and the token that ends it.
function Parser:clause(closer)
  local node = self.tokens:peek() ~= closer and self:expression() or number(1)
  self.tokens:expect(closer)
  return node
end

function Parser:condition()
  self.tokens:expect("(")
  return self:clause(")")
end

-- By their first token, which has been taken. A loop's items are its condition, body and step.
local STATEMENTS = {
  ["{"] = function(self) return self:list({ op = "block" }, "}", self.statement) end,
  ["if"] = function(self)
    return { op = "if", self:condition(), self:statement(), self.tokens:accept("else") and self:statement() or nil }
  end,
  ["while"] = function(self) return { op = "loop", self:condition(), self:statement(), number(0) } end,
  ["do"] = function(self)
    local body = self:statement()
    self.tokens:expect("while")
    return { op = "loop", body_first = true, self:condition(), body, self:clause(";") }
  end,
  ["for"] = function(self)
    self.tokens:expect("(")
    local start, condition, step = self:statement(), self:clause(";"), self:clause(")")
    return { op = "block", start, { op = "loop", condition, self:statement(), step } }
  end,
  switch = function(self) return { op = "switch", self:condition(), self:statement() } end,
  case = function(self) return { op = "case", self:clause(":") } end,
  default = function(self) return { op = "case", is_default = true, self:clause(":") } end,
  ["return"] = function(self) return { op = "return", self:clause(";") } end,
  ["break"] = function(self) return self:clause(";") and { op = "jump", to = "break" } end,
  continue = function(self) return self:clause(";") and { op = "jump", to = "continue" } end,
  ["goto"] = function(self) return { op = "jump", to = "label " .. self.tokens:take(), self:clause(";") } end,
}

function Parser:statement()
  local tokens = self.tokens
  if STATEMENTS[tokens:peek()] then return self:scoped(STATEMENTS[tokens:take()]) end
  if self:at_type() then return self:declaration() end
  if tokens:peek(1) == ":" then
    return { op = "label", name = "label " .. self:list({}, ":", function() return tokens:take() end)[1] }
  end
  return { op = "evaluate", self:clause(";") }
end

local syntax = {}

---The functions that a text defines, by name: a list each, as names may be overloaded.
---@param text string What `core.print_source` gave.
---@return table<string, cldrive.fit.Function[]>
function syntax.functions(text)
  local tokens, globals = Tokens.of(text), {}
  local parser = setmetatable({ tokens = tokens, globals = globals, builtin = {}, functions = {} }, Parser)
  while tokens:peek() ~= "" do
    local start = tokens.at
    parser.scope = globals
    -- A declaration that cannot be read matters only to a kernel that uses it.
    if not pcall(parser.declaration, parser) then
      tokens.at = start
      while not tokens:accept(";") do tokens:skip() end
    end
  end
  return parser.functions
end

return syntax
