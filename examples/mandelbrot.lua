-- Draws the Mandelbrot set with a kernel written in Lua: as text, and as mandelbrot.png.
local cl = require "opencl"
local ir = require "opencl.ir"

local WIDTH, HEIGHT, LIMIT = 384, 256, 32

local mandelbrot = ir.kernel("mandelbrot", { ir.array("steps", "int", 2) }, { "i", "j" }, function(steps, i, j)
  local c = ir.vector("float2", i - WIDTH * 2 // 3, j - HEIGHT // 2) * (2 / HEIGHT)
  local z, count = ir.var("z", "float2", 0), ir.var("count", 0)
  ir.while_(function() return ir.and_(ir.lt(count.value, LIMIT), ir.le(ir.dot(z.value, z.value), 4)) end, function()
    local x, y = z.value.x, z.value.y
    z.value = ir.vector("float2", x * x - y * y, 2 * x * y) + c
    count.value = count.value + 1
  end)
  steps[{ i, j }] = count.value
end)

local context = cl.create_some_context()
local queue = context:create_command_queue()
local steps = context:create_buffer("int", WIDTH * HEIGHT)
context:create_program_with_source(mandelbrot):build().mandelbrot(queue, { WIDTH, HEIGHT }, steps)

local pixels = context:create_buffer("uchar4", #steps)
cl.elementwise(function(n) return { n % LIMIT * 8, n % LIMIT * 5, n % LIMIT * 2, 255 } end)(queue, pixels, steps)
queue:read(pixels):save_png("mandelbrot.png", WIDTH)

local function steps_in_lua(i, j)
  local cx, cy, x, y, count = (i - WIDTH * 2 // 3) * 2 / HEIGHT, (j - HEIGHT // 2) * 2 / HEIGHT, 0, 0, 0
  while count < LIMIT and x * x + y * y <= 4 do x, y, count = x * x - y * y + cx, 2 * x * y + cy, count + 1 end
  return count
end

local function character_for(count)
  if count == LIMIT then return "#" end
  if count > 8 then return "+" end
  if count > 4 then return "." end
  return " "
end

local result, differences = queue:read(steps), 0
for j = 0, HEIGHT - 1, 8 do
  local row = {}
  for i = 0, WIDTH - 1, 4 do
    local count = result[1 + i + j * WIDTH]
    if count ~= steps_in_lua(i, j) then differences = differences + 1 end
    row[#row + 1] = character_for(count)
  end
  print(table.concat(row))
end
-- On the set's edge, a float may escape a step sooner or later than Lua's double.
assert(differences < 10, "the device and Lua disagree")
