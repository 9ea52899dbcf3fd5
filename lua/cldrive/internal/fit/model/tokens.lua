-- The tokens of what `core.print_source` gives, and a cursor over them.

---@class cldrive.fit.Tokens
---@field at integer
---@field [integer] string
local Tokens = {}
Tokens.__index = Tokens

local IGNORED = {}
for word in ([[const volatile restrict static inline extern kernel __kernel pipe __private __global __constant
  __generic read_only write_only read_write __read_only __write_only __read_write __extension__]]):gmatch("%S+") do
  IGNORED[word] = true
end

local PATTERNS = {
  "^[%a_$\128-\255][%w_$\128-\255]*", "^%d[%d.]*[eE][+-]?%w+", "^%d[%w.]*", "^<<=?", "^>>=?", "^%-[->]",
  "^%+%+", "^&&", "^||", "^[-+*/%%&|^<>=!]=", "^#[^\n]*", "^.",
}

local function token_at(text, at)
  local quote = text:match("^[\"']", at)
  if quote then
    local stop = at + 1
    while stop < #text and text:sub(stop, stop) ~= quote do stop = stop + (text:sub(stop, stop) == "\\" and 2 or 1) end
    return text:sub(at, stop)
  end
  for _, pattern in ipairs(PATTERNS) do
    local token = text:match(pattern, at)
    if token then return token end
  end
end

---Splits text. Qualifiers, pragmas and attributes are dropped, but for `__local` and `__packed`.
---@param text string
---@return cldrive.fit.Tokens
function Tokens.of(text)
  local tokens, at = setmetatable({ at = 1 }, Tokens), text:find("%S")
  while at do
    local token = text:match("^__attribute__%b()", at) or token_at(text, at)
    if token == "__attribute__((packed))" then
      tokens[#tokens + 1] = "__packed"
    elseif not IGNORED[token] and not token:find("^#") and not token:find("^__attribute__") then
      tokens[#tokens + 1] = token
    end
    at = text:find("%S", at + #token)
  end
  return tokens
end

---@param ahead integer?
---@return string token Empty at the end.
function Tokens:peek(ahead) return self[self.at + (ahead or 0)] or "" end

---@return string
function Tokens:take()
  self.at = self.at + 1
  return self[self.at - 1] or error("the text ends early")
end

---Takes the next token if it is that one.
function Tokens:accept(token) return self[self.at] == token and self:take() end

function Tokens:expect(token)
  if not self:accept(token) then error(("expected %s before %s"):format(token, self:peek())) end
end

---Takes a token, and all up to its partner if it opens a bracket.
function Tokens:skip()
  local depth = 0
  repeat
    local token = self:take()
    depth = depth + (token:find("^[({[]") and 1 or token:find("^[)}%]]") and -1 or 0)
  until depth <= 0
end

return Tokens
