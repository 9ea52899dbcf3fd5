-- usage: clsh spec/bench/checks.lua
-- Prints what bounds checks cost on the default device: each kernel's time on the device with and without
-- them, as a median, and the time from a new source to the end of its first launch.
local cl = require "opencl"
local core = require "opencl.core"

local RUNS = 9
local context = cl.create_some_context()
local queue = context:create_command_queue { profiling = true }

-- A GPU needs more work than a CPU for its time to mean anything.
local SIDE = queue.device.type == "gpu" and 4096 or 1024
local MATRIX = SIDE // 4

local HEAD = "kernel void f(global float *c, global const float *a, global const float *b, int n) {\n"
  .. "int x = get_global_id(0), y = get_global_id(1);\n"

local KERNELS = {
  { "saxpy", SIDE, "c[y * n + x] += 2 * a[y * n + x];" },
  { "stencil", SIDE, [[
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
      c[y * n + x] = a[y * n + x - 1] + a[y * n + x + 1] + a[(y - 1) * n + x] + a[(y + 1) * n + x];]] },
  { "transpose", SIDE, "c[x * n + y] = a[y * n + x];" },
  { "mandelbrot", SIDE, [[
    float2 z = 0, at = (float2)(x, y) / n;
    int k = 0;
    for (; k < 64 && dot(z, z) < 4; k++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + at;
    c[y * n + x] = k;]] },
  { "matrix product", MATRIX, [[
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;]] },
  { "tiled product", MATRIX, [[
    local float left[16][16], right[16][16];
    int i = get_local_id(0), j = get_local_id(1);
    float sum = 0;
    for (int tile = 0; tile < n; tile += 16) {
      left[j][i] = a[y * n + tile + i];
      right[j][i] = b[(tile + j) * n + x];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int k = 0; k < 16; k++) sum += left[j][k] * right[k][i];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[y * n + x] = sum;]] },
}

local buffers = {}
for position = 1, 3 do buffers[position] = context:create_buffer(cl.array("float", SIDE * SIDE):generate "rand") end

-- Returns the median time of a launch, and the time up to the end of the first.
local function measure(side, body, check_bounds)
  -- A new constant in the source keeps the driver's cache from knowing it.
  local source = ("%s%s\nif (n == -%d) *c = 0; }"):format(HEAD, body, math.random(1 << 30))
  local started = core.clock()
  local kernel = context:create_program_with_source(source):build { check_bounds = check_bounds }.f
  local function launch()
    local event = kernel(queue, { side, side }, buffers[1], buffers[2], buffers[3], side,
      { local_work_size = { 16, 16 } }):wait()
    return event.profiling_command_end - event.profiling_command_start
  end
  launch()
  local first = core.clock() - started

  local times = {}
  for run = 1, RUNS do times[run] = launch() end
  table.sort(times)
  return times[(RUNS + 1) // 2], first
end

-- The driver's first build is slower than the rest, and so is libclang's.
measure(16, "", true)

print(("%-16s %12s %12s %7s %16s"):format(queue.device.name:sub(1, 16), "plain, us", "checked, us", "ratio",
  "ratio of builds"))
local product, build_product = 1, 1
for _, row in ipairs(KERNELS) do
  local plain, plain_build = measure(row[2], row[3], false)
  local checked, checked_build = measure(row[2], row[3], true)
  product, build_product = product * checked / plain, build_product * checked_build / plain_build
  print(("%-16s %12.1f %12.1f %7.2f %16.2f"):format(row[1], plain / 1e3, checked / 1e3, checked / plain,
    checked_build / plain_build))
end
print(("%-42s %7.2f %16.2f"):format("geometric mean", product ^ (1 / #KERNELS), build_product ^ (1 / #KERNELS)))
