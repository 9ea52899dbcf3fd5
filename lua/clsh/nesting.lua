-- How deep an entry's brackets and blocks are, a line at a time.

local CHANGES = { ["("] = 1, ["{"] = 1, ["["] = 1, ["do"] = 1, ["if"] = 1, ["function"] = 1, ["repeat"] = 1,
  [")"] = -1, ["}"] = -1, ["]"] = -1, ["end"] = -1, ["until"] = -1 }

---Returns a function that takes each line in turn, and says whether something is then still open.
---@return fun(line: string): boolean
return function()
  local depth, closer = 0, nil
  local function step(line, at)
    if closer and #closer > 1 then
      local _, last = line:find(closer, at, true)
      closer = not last and closer or nil
      return (last or #line) + 1
    end
    local token = line:match("^[%w_]+", at) or line:sub(at, at)
    local opener, level = line:match("^(%-?%-?%[(=*)%[)", at)
    if closer then
      if token == closer then closer = nil end
      return at + (token == "\\" and 2 or #token)
    elseif opener then
      closer, token = "]" .. level .. "]", opener
    elseif line:find("^%-%-", at) then
      return #line + 1
    elseif token == '"' or token == "'" then
      closer = token
    end
    depth = depth + (CHANGES[token] or 0)
    return at + #token
  end
  return function(line)
    local at = 1
    while at <= #line do at = step(line, at) end
    return depth > 0 or closer ~= nil
  end
end
