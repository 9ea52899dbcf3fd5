-- The tokens of a source, by which its size is measured and two layouts of it are known to be the same code.
local core = require "opencl.core"

local tokens = {}

local COMMENTS = { "^//[^\n]*", "^/%*.-%*/" }
-- The first pattern that matches gives the next token. A directive is one token, since its layout matters. So is a run
-- of operators, which errs on the side of calling two sources different.
local TOKENS = { "^#[^\n]*", "^[%w_.]+", '^"[^"\n]*"', "^'[^'\n]*'", "^[-+*&|<>=!^%%]+", "^/=?", "^." }
local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

local function match_any(text, patterns, start)
  for _, pattern in ipairs(patterns) do
    local found = text:match(pattern, start)
    if found then return found end
  end
  return nil
end

---@param text string
---@return string[]
function tokens.split(text)
  text = text:gsub("\\\r?\n", "")
  local list, start = {}, text:find("%S")
  while start do
    local comment = match_any(text, COMMENTS, start)
    local found = comment or match_any(text, TOKENS, start)
    if not comment then table.insert(list, found) end
    start = text:find("%S", start + #found)
  end
  return list
end

---@param text string
---@return string
function tokens.digest(text) return core.digest(table.concat(tokens.split(text), "\n")) end

---Whether each bracket is closed, which is much quicker to learn than whether a source is valid.
---@param text string
---@return boolean
function tokens.are_balanced(text)
  -- A macro or a skipped branch may have half of a pair.
  if text:find("#", 1, true) then return true end

  local expected = {}
  for _, token in ipairs(tokens.split(text)) do
    if CLOSERS[token] then
      table.insert(expected, CLOSERS[token])
    elseif token:find("^[])}]$") and token ~= table.remove(expected) then
      return false
    end
  end
  return expected[1] == nil
end

return tokens
