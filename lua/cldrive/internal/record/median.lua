---The median of some times, rounded down. For an even count, it is the mean of the two in the middle.
---@param times integer[]
---@return integer? median Nil where there are none.
return function(times)
  local count = #times
  if count == 0 then return nil end

  local sorted = table.move(times, 1, count, 1, {})
  table.sort(sorted)
  return (sorted[(count + 1) // 2] + sorted[count // 2 + 1]) // 2
end
