-- Expressions of the parameters in the value of `--arg` or `--expect`, such as `zeros:N/BLOCK` or `1.0/TILE,2`.
--
-- Each expression is replaced by its value, and the result is read as it is for a single run.
local core = require "opencl.core"
local check = require "opencl.check"
local expression = require "cldrive.internal.tune.expression"
local generators = require "cldrive.internal.options.generators"
local recipes = require "cldrive.internal.plan.recipe"
local spaces = require "cldrive.internal.tune.space"
local spelling = require "cldrive.internal.options.spelling"

local arguments = {}

---A text in pieces. A function stands for an expression: it takes the parameters, and returns the value as text.
---@alias cldrive.Template (string|fun(params: table): string)[]

---Splits a text at each colon, comma and `..` that is not in parentheses. The separators are pieces too.
---@param text string
---@return string[]
local function split(text)
  local pieces, start, position = {}, 1, 1
  while position <= #text do
    local separator = text:match("^[:,]", position) or text:match("^%.%.", position)
    if separator then
      table.insert(pieces, text:sub(start, position - 1))
      table.insert(pieces, separator)
      start = position + #separator
      position = start
    else
      position = text:match("^%b()()", position) or position + 1
    end
  end

  table.insert(pieces, text:sub(start))
  return pieces
end

---Whether a piece means something without any parameter: a separator, a generator, a number or a list of numbers.
local function is_literal(piece)
  return not piece:find("%w") or generators.exists(piece) or core.parse_number(piece) or spelling.sizes(piece)
end

---Whether a piece that does not compile was meant as an expression. Otherwise it may be a word such as "nearest".
local function looks_like_expression(piece, space)
  for name in piece:gmatch("%f[%w_.][%a_][%w_]*") do
    if space.is_integer[name] ~= nil then return true end
  end
  return piece:find("*", 1, true) ~= nil
end

---Returns a literal as it is, and an expression as a function. Otherwise it returns nil and the reason.
---@param piece string
---@param space cldrive.Space
---@return (string|function)?
---@return opencl.Error?
local function compile_piece(piece, space)
  local trimmed = piece:match("^%s*(.-)%s*$")
  if is_literal(trimmed) then return piece end

  -- A parameter that stands alone may have any text as its value, such as a generator's name.
  if space.is_integer[trimmed] ~= nil then
    space.used[trimmed] = true
    return function(params) return spaces.format_value(params[trimmed]) end
  end

  local options = { used = space.used, constants = space.constants, allows_floats = true }
  local ok, result = pcall(expression.list, trimmed, space.is_integer, options)
  if ok then return function(params) return core.format_number(result(params)[1]) end end

  check.raise_if_interrupted(result)
  return nil, result --[[@as opencl.Error]]
end

---Compiles an image's shape such as "WxH", whose x the parser of expressions would take for a part of a name.
---@return cldrive.Template? template Nil if the piece is no such shape.
local function compile_shape(piece, space)
  local template = {}
  for side in (piece .. "x"):gmatch("(.-)x") do
    local compiled = side:find("%S") and compile_piece(side, space)
    if not compiled then return nil end
    if template[1] then table.insert(template, "x") end
    table.insert(template, compiled)
  end
  return template
end

---@param text string
---@param space cldrive.Space
---@return cldrive.Template? template Nil if the text has no expression.
local function compile_text(text, space)
  local before_path, path = text:match("^([^@]*)(.*)$")
  local template = {}
  for _, piece in ipairs(split(before_path)) do
    local compiled, problem = compile_piece(piece, space)
    local parts = compiled and { compiled } or compile_shape(piece, space)
    if not parts and looks_like_expression(piece, space) then error(problem, 0) end

    for _, part in ipairs(parts or { piece }) do table.insert(template, part) end
  end
  table.insert(template, path)

  for _, part in ipairs(template) do
    if type(part) == "function" then return template end
  end
  return nil
end

---@param template cldrive.Template
---@param params table
---@return string
local function fill(template, params)
  local texts = {}
  for position, part in ipairs(template) do texts[position] = type(part) == "function" and part(params) or part end
  return table.concat(texts)
end

---Compiles the inputs that the user gave. Raises for a mistake in an expression.
---@param given table? By the argument's name or position.
---@param space cldrive.Space
---@return fun(params: table): table evaluate Returns the text of each input that has an expression, by the same key.
function arguments.compile(given, space)
  local templates = {}
  for key, input in pairs(given or {}) do
    if type(input) == "string" then
      templates[key] = recipes.with_argument_name(key, function() return compile_text(input, space) end)
    end
  end

  return function(params)
    local texts = {}
    for key, template in pairs(templates) do
      texts[key] = recipes.with_argument_name(key, function() return fill(template, params) end)
    end
    return texts
  end
end

return arguments
