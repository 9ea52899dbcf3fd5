-- Heat spreads over a plate: a five-point stencil, written in Lua and checked against plain Lua.
local cl = require "opencl"
local ir = require "opencl.ir"

local WIDTH, HEIGHT, STEPS = 24, 16, 10

local diffuse = ir.kernel("diffuse", { ir.array("new", "float", 2), ir.array("old", "float", 2, { const = true }) },
  { "i", "j" }, function(new, old, i, j)
    local width, height = table.unpack(old.shape)
    ir.if_(ir.and_(ir.gt(i, 0), ir.gt(j, 0), ir.lt(i, width - 1), ir.lt(j, height - 1)), function()
      new[{ i, j }] = (old[{ i - 1, j }] + old[{ i + 1, j }] + old[{ i, j - 1 }] + old[{ i, j + 1 }]) / 4
    end)
  end)
print(diffuse:to_source())

local plate = {}
for k = 1, WIDTH * HEIGHT do plate[k] = k <= WIDTH and 100 or 0 end -- The first row is hot.

local context = cl.create_some_context()
local queue = context:create_command_queue()
local program = context:create_program_with_source(diffuse):build()
local old, new = context:create_buffer("float", plate), context:create_buffer("float", plate)
for _ = 1, STEPS do
  program.diffuse(queue, { WIDTH, HEIGHT }, new, old)
  old, new = new, old
end

for _ = 1, STEPS do
  local before = table.move(plate, 1, #plate, 1, {})
  for j = 1, HEIGHT - 2 do
    for k = j * WIDTH + 2, (j + 1) * WIDTH - 1 do
      plate[k] = (before[k - 1] + before[k + 1] + before[k - WIDTH] + before[k + WIDTH]) / 4
    end
  end
end
local result = queue:read(old)
for k, expected in ipairs(plate) do assert(math.abs(result[k] - expected) < 1e-3, "the device and Lua disagree") end
print(("After %d steps the second row is at %.1f degrees."):format(STEPS, result[WIDTH + WIDTH // 2]))
