---The middle of some times or, of an even number, the mean of the two in the middle.
---@param times integer[]
---@return integer? median Nil where there are none.
return function(times)
  local sorted = table.move(times, 1, #times, 1, {})
  table.sort(sorted)
  return sorted[1] and (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) // 2
end
