-- The kernel that computes an expression and stores it. Every elementwise operation runs as this one.
local fusion = require "opencl.runtime.fusion"
local input_source = require "opencl.runtime.input_source"

local assignment = {}

-- On a GPU a work-item takes four elements, `step` apart. It reads them all before it writes any.
local GPU_GROUP_SIZE, GPU_ITEM_ELEMENTS = 256, 4
local GPU_HEAD = [[
static void store(INPUT_PARAMETERS, input1_t value, long i) {
  INPUT_COORDINATES(i)
  input_store_at(value, i${coordinates});
}
static void assign_four(INPUT_PARAMETERS, long i, long step, long end) {
  if (i + 3 * step < end) {
    input1_t four[4];
    input1_batch(i, step, four);
#pragma unroll
    for (int k = 0; k < 4; k++) store(INPUT_ARGUMENTS, four[k], i + k * step);
  } else {
    for (; i < end; i += step) store(INPUT_ARGUMENTS, input1(i), i);
  }
}
]]

-- Here `step` is the size of a work-group.
local GPU_KERNEL = GPU_HEAD .. [[
kernel void elementwise(long step, INPUT_PARAMETERS) {
  assign_four(INPUT_ARGUMENTS, (long)get_group_id(0) * step * 4 + get_local_id(0), step, input_size);
}
]]

-- Where an operand is read across its rows, as a transpose is, a work-group takes a tile. `step` work-items share each
-- of its rows. So neighbouring work-items both read and write runs of neighbouring elements.
local GPU_TILE_STEP = 8
local GPU_TILES_KERNEL = GPU_HEAD .. [[
kernel void elementwise(int step, INPUT_PARAMETERS) {
  long width = input_length${rank};
  uint id = get_local_id(0), group = get_group_id(0), across = (width + 4 * step - 1) / (4 * step);
  long row = (long)(group / across) * ((uint)get_local_size(0) / step) + id / step;
  long column = (long)(group % across) * 4 * step + id % step;
  assign_four(INPUT_ARGUMENTS, row * width + column, step, min((row + 1) * width, input_size));
}
]]

-- On a CPU a work-item takes a run of neighbouring elements, in a loop that the compiler can vectorize.
local MIN_CPU_RUN, CPU_RUNS_PER_UNIT = 4096, 16
local CPU_KERNEL = [[
kernel void elementwise(long run, INPUT_PARAMETERS) {
  long first = (long)get_global_id(0) * run, end = min(first + run, input_size);
  for (long i = first; i < end; i++) input_store_at(input1_at(i${position}), i${position});
}
]]

-- It does not vectorize that loop where the target is also an operand. There the results go through a private array.
local CPU_IN_PLACE_KERNEL = [[
kernel void elementwise(long run, INPUT_PARAMETERS) {
  long first = (long)get_global_id(0) * run, end = min(first + run, input_size);
  for (input1_t block[128]; first < end; first += 128) {
    long count = min(end - first, 128L);
    for (long k = 0; k < count; k++) block[k] = input1_at(first + k);
    for (long k = 0; k < count; k++) input_store_at(block[k], first + k);
  }
}
]]

-- With several coordinates it goes row by row, so that it divides only once for each row.
local CPU_ROWS_KERNEL = [[
kernel void elementwise(long run, INPUT_PARAMETERS) {
  long first = (long)get_global_id(0) * run, end = min(first + run, input_size);
  while (first < end) {
    INPUT_COORDINATES(first)
    long count = min(end - first, (long)(input_length${rank} - c${rank}));
    for (long k = 0; k < count; k++)
      input_store_at(input1_at(first + k${coordinates} + k), first + k${coordinates} + k);
    first += count;
  }
}
]]

-- Where an operand is read across its rows, a work-item takes a band of rows and goes through it in tiles.
-- So it uses all of each cache line before the line is dropped.
local TILE_SIDE = 16
local CPU_TILES_KERNEL = [[
kernel void elementwise(long side, INPUT_PARAMETERS) {
  long width = input_length${rank}, band = (long)get_global_id(0) * side * width;
  long end = min(band + side * width, input_size);
  for (long column = 0; column < width; column += side) {
    long count = min(side, width - column);
    for (long first = band + column; first < end; first += width) {
      INPUT_COORDINATES(first)
      for (long k = 0; k < count; k++)
        input_store_at(input1_at(first + k${coordinates} + k), first + k${coordinates} + k);
    }
  }
}
]]

local function crosses_rows(input)
  if input.rank < 2 then return false end
  for _, node in ipairs(input.strided) do
    if input.layouts[node] == "n" then return true end
  end
  return false
end

local function choose_template(session, input, is_in_place)
  if not session.is_cpu then return crosses_rows(input) and GPU_TILES_KERNEL or GPU_KERNEL end
  if input.rank == 0 and is_in_place then return CPU_IN_PLACE_KERNEL end
  if input.rank < 2 then return CPU_KERNEL end
  return crosses_rows(input) and CPU_TILES_KERNEL or CPU_ROWS_KERNEL
end

local function make_source(template, input)
  local batch = not input.session.is_cpu and GPU_ITEM_ELEMENTS or nil
  return input:source(batch) .. template:gsub("%${(%l+)}", { coordinates = input_source.coordinates(input),
    rank = input.rank, position = input.rank == 1 and ", i" or "" })
end

local function divide_up(count, divisor)
  return (count + divisor - 1) // divisor
end

-- Returns the number of tiles, and their `step`. An array with few rows or few columns gets tiles that fit it.
local function plan_tiles(input, group_size)
  local width, height = input.row_length, input.size // input.row_length
  local step = math.min(GPU_TILE_STEP, group_size)
  while step > 1 and step * GPU_ITEM_ELEMENTS >= 2 * width do step = step // 2 end
  while group_size // step >= 2 * height do step = step * 2 end
  return divide_up(width, step * GPU_ITEM_ELEMENTS) * divide_up(height, group_size // step), step
end

---Returns the kernel, the global and local sizes, the input, and the kernel's first argument: what `session:launch`
---takes. `target` is a memory node that is not empty, and `node` has its type and broadcasts to its shape.
---@param is_in_place? boolean Whether the target's buffer may be an operand too.
function assignment.prepare(session, target, node, is_in_place)
  local input = fusion.assignment(session, target, node)
  local template = choose_template(session, input, is_in_place)
  local key = (is_in_place and "in place " or "elementwise ") .. input.key
  local kernel = session:kernels(key, make_source, template, input).elementwise

  if template == CPU_TILES_KERNEL then
    return kernel, divide_up(input.size // input.row_length, TILE_SIDE), 1, input, TILE_SIDE
  elseif session.is_cpu then
    local runs = session.compute_units * CPU_RUNS_PER_UNIT
    local run = divide_up(input.size, runs * MIN_CPU_RUN) * MIN_CPU_RUN
    return kernel, divide_up(input.size, run), 1, input, run
  end

  local group_size = session:group_size(kernel, GPU_GROUP_SIZE)
  if template == GPU_TILES_KERNEL then
    local tiles, step = plan_tiles(input, group_size)
    return kernel, tiles * group_size, group_size, input, step
  end
  return kernel, divide_up(input.size, group_size * GPU_ITEM_ELEMENTS) * group_size, group_size, input, group_size
end

---Stores the elements of `node` in `target`. The two must not overlap, unless each element is read where it is written.
function assignment.run(session, target, node)
  if target.size > 0 then session:launch(assignment.prepare(session, target, node)) end
end

return assignment
