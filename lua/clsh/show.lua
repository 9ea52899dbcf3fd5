-- show(data, width): sparklines and heat maps.
local check = require "opencl.check"
local session = require "clsh.session"
local style = require "clsh.style"

local BARS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }
local SHADES = { "·", "░", "▒", "▓", "█" }
-- Black through purple, red and yellow to white, among the terminal's 256 colours.
local HEAT = { 16, 17, 18, 54, 55, 91, 127, 126, 161, 160, 196, 202, 208, 214, 220, 226, 228, 230, 231 }

---A run of numbers that are read one at a time.
---@class clsh.Numbers
---@field values opencl.Array|number[]
---@field elements integer
---@field lanes integer The numbers in an element.
---@field stride integer The same with padding.
---@field unsigned? boolean

---@param data any
---@return clsh.Numbers
local function numbers_of(data)
  local class = check.class_of(check.type(data, "Array|Buffer|Image|Pointer|table", "the data"))
  if type(data) ~= "table" and class ~= "Array" then data = session.queue_in(data.context):read(data) end
  if #data == 0 then check.fail("value", "there are no numbers to show") end
  if type(data) == "table" then
    for index = 1, #data do check.type(data[index], "number", "each item of the data") end
    return { values = data, elements = #data, lanes = 1, stride = 1 }
  end
  local element = data.type
  if element.kind ~= "scalar" and element.kind ~= "vector" then
    check.fail("type", "show draws numbers and vectors, not %s", element.name)
  end
  local values = data:as(element.scalar)
  local unsigned = element.scalar == "ulong"
  return { values = values, elements = #data, lanes = element.count, stride = #values // #data, unsigned = unsigned }
end

---The means of a grid of cells, and the range of the finite numbers.
---@class clsh.Grid
---@field [integer] number[]
---@field low number
---@field high number

---@param numbers clsh.Numbers
---@param height integer
---@param width integer
---@param cell_of fun(element: integer, lane: integer): integer, integer Counts from 0.
---@return clsh.Grid
local function average(numbers, height, width, cell_of)
  local sums, counts, low, high = {}, {}, math.huge, -math.huge
  for element = 0, numbers.elements - 1 do
    for lane = 0, numbers.lanes - 1 do
      local value = numbers.values[element * numbers.stride + lane + 1] + 0.0
      if numbers.unsigned and value < 0 then value = value + 2.0 ^ 64 end
      if value - value == 0 then low, high = value < low and value or low, value > high and value or high end
      local row, column = cell_of(element, lane)
      local cell = row * width + column + 1
      local count = (counts[cell] or 0) + 1
      -- A running mean, since a sum of large numbers would overflow.
      sums[cell], counts[cell] = (sums[cell] or 0) * (1 - 1 / count) + value / count, count
    end
  end
  local grid = { low = low, high = high }
  for row = 1, height do grid[row] = table.move(sums, (row - 1) * width + 1, row * width, 1, {}) end
  return grid
end

---The step of a scale that a mean falls on; nil where it is not finite.
---@generic T
---@param grid clsh.Grid
---@param scale T[]
---@param mean number?
---@return T?
local function step(grid, scale, mean)
  if not mean or mean - mean ~= 0 then return nil end
  local fraction = grid.high > grid.low and (mean / 2 - grid.low / 2) / (grid.high / 2 - grid.low / 2) or 0
  return scale[1 + math.floor(fraction * (#scale - 1) + 0.5)]
end

---@param grid clsh.Grid
---@param row integer
---@param scale string[]
---@param times integer How many characters a cell takes.
---@return string
local function plain_row(grid, row, scale, times)
  local cells = {}
  for column, mean in ipairs(grid[row]) do cells[column] = (step(grid, scale, mean) or "!"):rep(times) end
  return table.concat(cells)
end

---Two rows to a line, as the upper half of each character and its background.
---@param grid clsh.Grid
---@param top integer
---@param bottom integer
---@param times integer
---@return string
local function colored_rows(grid, top, bottom, times)
  local cells = {}
  for column, above in ipairs(grid[top]) do
    local below = (grid[bottom] or {})[column]
    local upper, lower = step(grid, HEAT, above), step(grid, HEAT, below)
    local background = lower and "48;5;" .. lower or "49"
    cells[column] = upper and (lower or not below)
      and ("\27[38;5;%d;%sm%s"):format(upper, background, ("▀"):rep(times)) or "\27[0m" .. ("!"):rep(times)
  end
  return table.concat(cells) .. "\27[0m"
end

---@param grid clsh.Grid
---@param what string
---@param scale string
---@return string
local function legend(grid, what, scale)
  if grid.low > grid.high then return what .. ", none finite" end
  return ("%s, %.6g %s %.6g"):format(what, grid.low, scale, grid.high)
end

---@param numbers clsh.Numbers
---@return string
local function sparkline(numbers)
  local count = numbers.elements * numbers.lanes
  local columns = math.min(count, style.width())
  local grid = average(numbers, 1, columns, function(element, lane)
    return 0, (element * numbers.lanes + lane) * columns // count
  end)
  local what = count == 1 and "1 value" or count .. " values"
  return style.paint("type", plain_row(grid, 1, BARS, 1)) .. "\n" .. legend(grid, what, "to")
end

---@param numbers clsh.Numbers
---@param width integer
---@return string
local function heat_map(numbers, width)
  if width < 1 or numbers.elements % width ~= 0 then
    check.fail("value", "%d elements do not make rows of %d", numbers.elements, width)
  end
  -- A character is twice as high as it is wide; a small map gets two of them for a cell.
  local height, color = numbers.elements // width, style.has_color()
  local room = math.min(style.width(), 80)
  local large = math.max(width, height * 2) > room // 2
  local rows, columns = math.min(height, room), math.min(width, room)
  if width > room and height >= room then rows = math.max(8, math.min(room, height * room // width)) end
  if height > room and width >= room then columns = math.max(8, math.min(room, width * room // height)) end
  if large and not color and rows > 8 then rows = rows // 2 end
  local grid = average(numbers, rows, columns, function(element)
    return element // width * rows // height, element % width * columns // width
  end)
  local lines, times, pace = {}, large and 1 or 2, large and color and 2 or 1
  for row = 1, rows, pace do
    lines[#lines + 1] = color and colored_rows(grid, row, row + pace - 1, times) or plain_row(grid, row, SHADES, times)
  end
  local scale = color and ("\27[48;5;%sm \27[0m"):format(table.concat(HEAT, "m \27[48;5;")) or table.concat(SHADES)
  lines[#lines + 1] = legend(grid, ("%d x %d"):format(width, height), scale)
  return table.concat(lines, "\n")
end

---@param data any
---@param width integer?
---@return string
return function(data, width)
  width = check.type(width, "integer?", "the width")
  if not width and check.class_of(data) == "Image" and data.type and data.height > 0 then width = data.width end
  local numbers = numbers_of(data)
  return width and heat_map(numbers, width) or sparkline(numbers)
end
