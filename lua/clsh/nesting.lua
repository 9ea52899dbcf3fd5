-- Tells whether an entry still has an open bracket, block, string or comment. It reads each line once, where
-- compiling the whole entry after each line would take quadratic time.

local DEPTH_CHANGES = { ["("] = 1, ["{"] = 1, ["["] = 1, ["do"] = 1, ["if"] = 1, ["function"] = 1, ["repeat"] = 1,
  [")"] = -1, ["}"] = -1, ["]"] = -1, ["end"] = -1, ["until"] = -1 }

---@class clsh.Scanner
---@field depth integer How many brackets and blocks are open.
---@field quote? string The quote that will end the open short string.
---@field long_bracket? string The bracket, such as "]=]", that will end the open long string or comment.

-- Each of these three reads from position `at` of a line, and returns the position to go on from.

local function scan_long_string(scanner, line, at)
  local _, last = line:find(scanner.long_bracket, at, true)
  if not last then return #line + 1 end
  scanner.long_bracket = nil
  return last + 1
end

local function scan_short_string(scanner, line, at)
  local char = line:sub(at, at)
  if char == "\\" then return at + 2 end
  if char == scanner.quote then scanner.quote = nil end
  return at + 1
end

local function scan_code(scanner, line, at)
  local opener, level = line:match("^(%-?%-?%[(=*)%[)", at)
  if opener then
    scanner.long_bracket = "]" .. level .. "]"
    return at + #opener
  end
  if line:find("^%-%-", at) then return #line + 1 end

  local token = line:match("^[%w_]+", at) or line:sub(at, at)
  if token == '"' or token == "'" then scanner.quote = token end
  scanner.depth = scanner.depth + (DEPTH_CHANGES[token] or 0)
  return at + #token
end

---Returns a function that takes the next line of an entry, and says whether something is then still open.
---@return fun(line: string): boolean
return function()
  ---@type clsh.Scanner
  local scanner = { depth = 0 }

  return function(line)
    local at = 1
    while at <= #line do
      if scanner.long_bracket then
        at = scan_long_string(scanner, line, at)
      elseif scanner.quote then
        at = scan_short_string(scanner, line, at)
      else
        at = scan_code(scanner, line, at)
      end
    end
    return scanner.depth > 0 or scanner.quote ~= nil or scanner.long_bracket ~= nil
  end
end
