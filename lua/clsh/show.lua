-- show(data, width): sparklines and heat maps.
local check = require "opencl.check"
local session = require "clsh.session"
local style = require "clsh.style"

local BARS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }
local SHADES = { "·", "░", "▒", "▓", "█" }
-- Black through purple, red and yellow to white, among the terminal's 256 colours.
local HEAT = { 16, 17, 18, 54, 55, 91, 127, 126, 161, 160, 196, 202, 208, 214, 220, 226, 228, 230, 231 }

-- A heat map has at most this many cells each way. Shrinking it never leaves fewer than the minimum.
local MAX_CELLS, MIN_CELLS = 80, 8

---The data as one flat list of numbers.
---@class clsh.Numbers
---@field values opencl.Array|number[]
---@field elements integer
---@field lanes integer The numbers in an element.
---@field stride integer The same with padding: 4 for a float3.
---@field unsigned? boolean Whether they are ulongs, the largest of which Lua shows as negative.

---@param number number
---@return boolean
local function is_finite(number)
  return -math.huge < number and number < math.huge
end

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
---@param cell_of fun(element: integer, lane: integer): integer, integer Gives a row and a column. All count from 0.
---@return clsh.Grid
local function average(numbers, height, width, cell_of)
  local means, counts, low, high = {}, {}, math.huge, -math.huge
  for element = 0, numbers.elements - 1 do
    for lane = 0, numbers.lanes - 1 do
      local value = numbers.values[element * numbers.stride + lane + 1] + 0.0
      if numbers.unsigned and value < 0 then value = value + 2.0 ^ 64 end
      if is_finite(value) then low, high = math.min(low, value), math.max(high, value) end

      local row, column = cell_of(element, lane)
      local cell = row * width + column + 1
      local count = (counts[cell] or 0) + 1
      -- A running mean, since a sum of large numbers would overflow.
      means[cell], counts[cell] = (means[cell] or 0) * (1 - 1 / count) + value / count, count
    end
  end

  local grid = { low = low, high = high }
  for row = 1, height do grid[row] = table.move(means, (row - 1) * width + 1, row * width, 1, {}) end
  return grid
end

---The item of a scale that stands for a mean; nil where the mean is not finite.
---@generic T
---@param grid clsh.Grid
---@param scale T[]
---@param mean number?
---@return T?
local function level_of(grid, scale, mean)
  if not mean or not is_finite(mean) then return nil end
  if grid.high <= grid.low then return scale[1] end

  -- Each number is halved, so that the differences cannot overflow.
  local fraction = (mean / 2 - grid.low / 2) / (grid.high / 2 - grid.low / 2)
  return scale[1 + math.floor(fraction * (#scale - 1) + 0.5)]
end

---@param grid clsh.Grid
---@param row integer
---@param scale string[]
---@param cell_width integer How many characters a cell takes.
---@return string
local function plain_row(grid, row, scale, cell_width)
  local cells = {}
  for column, mean in ipairs(grid[row]) do cells[column] = (level_of(grid, scale, mean) or "!"):rep(cell_width) end
  return table.concat(cells)
end

---Draws two rows on one line. The top row colours the upper half of each character, and the bottom row the rest.
---@param grid clsh.Grid
---@param top integer
---@param bottom integer
---@param cell_width integer
---@return string
local function colored_rows(grid, top, bottom, cell_width)
  local cells = {}
  for column, above in ipairs(grid[top]) do
    local below = (grid[bottom] or {})[column]
    local upper, lower = level_of(grid, HEAT, above), level_of(grid, HEAT, below)
    if not upper or (below and not lower) then
      cells[column] = "\27[0m" .. ("!"):rep(cell_width)
    else
      local background = lower and "48;5;" .. lower or "49" -- 49 is the terminal's own background.
      cells[column] = ("\27[38;5;%d;%sm%s"):format(upper, background, ("▀"):rep(cell_width))
    end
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

---The rows and columns of a map that fits in `room` cells each way. Data that is too large both ways keeps its shape.
---@param height integer
---@param width integer
---@param room integer
---@return integer rows
---@return integer columns
local function map_size(height, width, room)
  local rows, columns = math.min(height, room), math.min(width, room)
  if width > room and height >= room then rows = math.max(MIN_CELLS, math.min(room, height * room // width)) end
  if height > room and width >= room then columns = math.max(MIN_CELLS, math.min(room, width * room // height)) end
  return rows, columns
end

---@param numbers clsh.Numbers
---@param width integer
---@return string
local function heat_map(numbers, width)
  if width < 1 or numbers.elements % width ~= 0 then
    check.fail("value", "%d elements do not make rows of %d", numbers.elements, width)
  end
  local height, has_color = numbers.elements // width, style.has_color()
  local room = math.min(style.width(), MAX_CELLS)
  local rows, columns = map_size(height, width, room)

  -- A character is twice as high as it is wide. To make cells square, a small map uses two characters for each.
  -- A large one puts two rows on a line if there is colour, and otherwise has half as many rows.
  local cell_width, rows_per_line = 1, 1
  if math.max(width, height * 2) <= room // 2 then
    cell_width = 2
  elseif has_color then
    rows_per_line = 2
  elseif rows > MIN_CELLS then
    rows = rows // 2
  end

  local grid = average(numbers, rows, columns, function(element)
    return element // width * rows // height, element % width * columns // width
  end)
  local lines = {}
  for row = 1, rows, rows_per_line do
    if has_color then
      lines[#lines + 1] = colored_rows(grid, row, row + rows_per_line - 1, cell_width)
    else
      lines[#lines + 1] = plain_row(grid, row, SHADES, cell_width)
    end
  end

  local scale = table.concat(SHADES)
  if has_color then scale = ("\27[48;5;%sm \27[0m"):format(table.concat(HEAT, "m \27[48;5;")) end
  lines[#lines + 1] = legend(grid, ("%d x %d"):format(width, height), scale)
  return table.concat(lines, "\n")
end

---A matrix is drawn as a heat map, in which a third axis counts as the lanes of a pixel. Of complex numbers the
---magnitudes are drawn.
---@param x opencl.NDArray
---@param width integer?
---@return string
local function draw_ndarray(x, width)
  local shape = x.shape
  if x.size == 0 then check.fail("value", "there are no numbers to show") end
  if #shape > 3 then
    check.fail("value", "show draws up to three axes, not the shape { %s }; choose a part, such as x[1]",
      table.concat(shape, ", "))
  end
  if x.type:find("^complex") then x = x:abs() end

  local lanes = shape[3] or 1
  local numbers = { values = x:get(), elements = x.size // lanes, lanes = lanes, stride = lanes,
    unsigned = x.type == "ulong" }
  width = width or shape[2]
  if width then return heat_map(numbers, width) end
  return sparkline(numbers)
end

---@param data any
---@param width integer?
---@return string
return function(data, width)
  width = check.type(width, "integer?", "the width")
  if check.class_of(data) == "ndarray" then return draw_ndarray(data, width) end
  if not width and check.class_of(data) == "Image" and data.type and data.height > 0 then width = data.width end

  local numbers = numbers_of(data)
  if width then return heat_map(numbers, width) end
  return sparkline(numbers)
end
