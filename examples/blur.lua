-- Blurs an image with a 3 by 3 box, through a sampler that repeats the edge.
local cl = require "opencl"

local SOURCE = [[
kernel void blur(read_only image2d_t in, write_only image2d_t out, sampler_t edge) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0;
  for (int y = -1; y <= 1; y++)
    for (int x = -1; x <= 1; x++)
      sum += read_imagef(in, edge, at + (int2)(x, y));
  write_imagef(out, at, sum / 9);
}]]
local WIDTH, HEIGHT, FORMAT = 32, 24, { "rgba", "float" }

local context = cl.create_some_context()
local queue = context:create_command_queue()
local blur = context:create_program_with_source(SOURCE):build().blur

local pixels = cl.array("float4", WIDTH * HEIGHT):generate("rand")
local sharp = context:create_image_2d(FORMAT, WIDTH, HEIGHT, { data = pixels, flags = "read_only" })
local soft = context:create_image_2d(FORMAT, WIDTH, HEIGHT, { flags = "write_only" })
local edge = context:create_sampler { normalized_coords = false, addressing_mode = "clamp_to_edge" }
blur(queue, { WIDTH, HEIGHT }, sharp, soft, edge)
local blurred = queue:read(soft)

-- The rest checks the red channel against the same blur in Lua.
local function red_at(x, y)
  x = math.min(math.max(x, 0), WIDTH - 1)
  y = math.min(math.max(y, 0), HEIGHT - 1)
  return pixels[y * WIDTH + x + 1].x
end

for y = 0, HEIGHT - 1 do
  for x = 0, WIDTH - 1 do
    local sum = 0
    for dy = -1, 1 do
      for dx = -1, 1 do sum = sum + red_at(x + dx, y + dy) end
    end
    assert(math.abs(blurred[y * WIDTH + x + 1].x - sum / 9) < 1e-5)
  end
end
print(("blurred %d x %d pixels"):format(WIDTH, HEIGHT))
