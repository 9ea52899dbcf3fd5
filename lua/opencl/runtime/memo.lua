-- Tables that compute their values on first use.

---A table that makes each missing value from its key, and keeps it.
---@param make fun(key: any): any
---@return table
local function memo(make)
  return setmetatable({}, {
    __index = function(self, key)
      self[key] = make(key)
      return self[key]
    end,
  })
end

return memo
