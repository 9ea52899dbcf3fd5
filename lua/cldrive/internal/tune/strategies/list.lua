---Returns a strategy that goes through a list of variants, and learns nothing.
---@param indices integer[]
---@return cldrive.Strategy
return function(indices)
  local position = 0
  local function next_index()
    position = position + 1
    return indices[position]
  end
  return { indices = indices, next = next_index }
end
