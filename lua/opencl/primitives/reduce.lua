-- Reductions, for cl.reduce and opencl.ndarray.
--
-- A pass cuts each line into chunks, and combines each chunk into one element. Passes follow each other until one
-- element is left of each line. The order of the operations depends only on the lengths and the device, so every run
-- gives the same bits, and rounding errors grow with the logarithm of the length. No neutral element is needed.
local dtypes = require "opencl.runtime.dtypes"
local fusion = require "opencl.runtime.fusion"
local graph = require "opencl.runtime.graph"
local operators = require "opencl.primitives.operators"
local tuning = require "opencl.primitives.tuning"

local reduce = {}

---An array seen as three axes, in C's order. A line is the elements along the middle one.
---@class opencl.primitives.Lines
---@field outer integer The product of the extents before the axis.
---@field length integer The axis's extent.
---@field inner integer The product of the extents after it, which is the distance between a line's elements.

-- A CPU keeps this many totals apart, so that the compiler can put them in vector registers.
local LANES = 32
-- A work-item on a GPU starts this many loads before it needs the first one. The kernel has a copy of the input's
-- expression for each, so one of more than MAX_SIMPLE_NODES nodes gets fewer. So do positions, which fill registers.
local BATCH, SMALL_BATCH, MAX_SIMPLE_NODES = 16, 8, 4
-- It takes this many chains' worth of elements, or the second number if that would leave compute units idle. Adding
-- each batch up first keeps its longest chain short.
local CHAINS_PER_MEMBER, FEWER_CHAINS_PER_MEMBER, MIN_GROUPS_PER_UNIT = 8, 2, 4
-- On a CPU, one work-item serves this many neighbouring lines, if at least MIN_WIDTH lie side by side.
local WIDTH, MIN_WIDTH = 256, 8

-- For any operator and any lines. A work-item combines one chunk of WIDTH neighbouring lines, in order.
local IN_ORDER = [[
kernel void reduce_in_order(OUTPUT_PARAMETERS, long length, long inner, long chunk, long chunks, long parts,
                            INPUT_PARAMETERS) {
  long strips = (inner + WIDTH - 1) / WIDTH;
  long part = get_global_id(0) / strips, column = get_global_id(0) % strips * WIDTH;
  if (part >= parts)
    return;
  long first = part % chunks * chunk, end = min(first + chunk, length);
  long at = (part / chunks * length + first) * inner + column;
  int width = WIDTH == 1 ? 1 : min((long)WIDTH, inner - column);

  total_t totals[WIDTH];
  for (int j = 0; j < width; j++)
    totals[j] = fetch(at + j, first);
  for (long k = first + 1; k < end; k++) {
    at += inner;
    for (int j = 0; j < width; j++)
      totals[j] = combine(totals[j], fetch(at + j, k));
  }

  for (int j = 0; j < width; j++)
    store(part * inner + column + j, totals[j]);
}
]]

-- For a commutative operator and contiguous lines, on a CPU. A work-item combines one chunk.
local IN_LANES = [[
kernel void reduce_in_lanes(OUTPUT_PARAMETERS, long length, long chunk, long chunks, INPUT_PARAMETERS) {
  long part = get_global_id(0);
  long first = part % chunks * chunk, count = min(chunk, length - first);
  long at = part / chunks * length + first;

  total_t lanes[LANES];
  long done = 1;
  if (count < LANES) {
    lanes[0] = fetch(at, first);
  } else {
    for (int j = 0; j < LANES; j++)
      lanes[j] = fetch(at + j, first + j);
    for (done = LANES; done + LANES <= count; done += LANES)
      for (int j = 0; j < LANES; j++)
        lanes[j] = combine(lanes[j], fetch(at + done + j, first + done + j));

    for (int width = LANES / 2; width > 0; width /= 2)
      for (int j = 0; j < width; j++)
        lanes[j] = combine(lanes[j], lanes[j + width]);
  }

  total_t total = lanes[0];
  if (done < count) {
    total_t rest = fetch(at + done, first + done);
    for (done++; done < count; done++)
      rest = combine(rest, fetch(at + done, first + done));
    total = combine(total, rest);
  }
  store(part, total);
}
]]

-- For a commutative operator and contiguous lines, on a GPU. A team of neighbouring work-items combines one chunk.
-- Its size is a power of two, and at most that of the work-group.
local IN_TEAMS = [[
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void reduce_in_teams(OUTPUT_PARAMETERS, long length, long chunk, long chunks, long parts, int team,
                     INPUT_PARAMETERS) {
  local total_t totals[GROUP];
  int id = get_local_id(0), member = id & (team - 1);
  long part = get_global_id(0) >> (31 - clz(team));
  long line = part / chunks, first = (part - line * chunks) * chunk;
  long at = line * length + first;
  int count = part < parts ? min(chunk, length - first) : 0;

  if (member < count) {
    total_t total;
    int k = member;
    for (; k + (BATCH - 1) * team < count; k += BATCH * team) {
      total_t batch[BATCH];
#ifdef input1_batch
      input1_batch(at + k, team, batch);
#else
#pragma unroll
      for (int j = 0; j < BATCH; j++)
        batch[j] = fetch(at + k + j * team, first + k + j * team);
#endif
#pragma unroll
      for (int j = 1; j < BATCH; j++)
        batch[0] = combine(batch[0], batch[j]);
      total = k == member ? batch[0] : combine(total, batch[0]);
    }
    for (; k < count; k += team) {
      total_t item = fetch(at + k, first + k);
      total = k == member ? item : combine(total, item);
    }
    totals[id] = total;
  }

  for (int width = team / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member < width && member + width < count)
      totals[id] = combine(totals[id], totals[id + width]);
  }
  if (member == 0 && count > 0)
    store(part, totals[id]);
}
]]

local function write(group, kernel, width, operator, input, has_positions)
  local is_simple = #input.nodes <= MAX_SIMPLE_NODES and not operator.has_position
  local batch = is_simple and BATCH or SMALL_BATCH
  local reads_batches = kernel == IN_TEAMS and not operator.has_position
  return operators.prelude(operator, input, has_positions, reads_batches and batch or nil)
    .. tuning.defines { GROUP = group, WIDTH = width, LANES = LANES, BATCH = batch } .. kernel
end

---How many neighbouring lines a work-item serves, in the kernels that go through a chunk in order.
---@param sizes opencl.primitives.Tuning
---@param lines opencl.primitives.Lines
function reduce.width(sizes, lines)
  if sizes.uses_groups or lines.inner < MIN_WIDTH then return 1 end
  return WIDTH
end

-- A pass is a table with the session, the operator, the input, the lines, and `has_positions` as for
-- operators.prelude. Each of the next three functions launches one, and returns its outputs and their number in a line.

local function allocate(pass, chunks)
  local count = pass.lines.outer * chunks * pass.lines.inner
  local totals = pass.session:allocate(pass.operator.dtype, count)
  if not pass.operator.has_position then return totals end
  return totals, pass.session:allocate(dtypes.long, count)
end

local function find_kernel(pass, name, source, group, width)
  local key = (width == 1 and "narrow " or "wide ") .. pass.operator.key .. " " .. pass.input.key
  return tuning.kernel(pass.session, name, key, group, write, source, width, pass.operator, pass.input,
    pass.has_positions)
end

local function launch(pass, kernel, count, group, chunks, ...)
  local totals, positions = allocate(pass, chunks)
  if positions then
    tuning.launch(pass.session, kernel, count, group, pass.input, totals, positions, ...)
  else
    tuning.launch(pass.session, kernel, count, group, pass.input, totals, ...)
  end
  return chunks, totals, positions
end

local function pass_in_order(pass, sizes, chunk)
  local lines, width = pass.lines, reduce.width(sizes, pass.lines)
  local kernel, group = find_kernel(pass, "reduce_in_order", IN_ORDER, width == 1 and sizes.group or 1, width)
  chunk = chunk or sizes.chain

  local chunks = tuning.parts(lines.length, chunk)
  local parts = lines.outer * chunks
  local count = parts * tuning.parts(lines.inner, width)
  return launch(pass, kernel, count, group, chunks, lines.length, lines.inner, chunk, chunks, parts)
end

local function pass_in_lanes(pass, sizes, chunk)
  local lines = pass.lines
  local kernel = find_kernel(pass, "reduce_in_lanes", IN_LANES, 1, 1)
  chunk = chunk or LANES * sizes.chain

  local chunks = tuning.parts(lines.length, chunk)
  return launch(pass, kernel, lines.outer * chunks, 1, chunks, lines.length, chunk, chunks)
end

local function pass_in_teams(pass, sizes, chunk)
  local session, lines = pass.session, pass.lines
  local room = (session.local_memory - tuning.SPARE_LOCAL_BYTES) // operators.total_size(pass.operator)
  local largest = room < sizes.group and tuning.power_of_two_within(room) or sizes.group
  local kernel, group = find_kernel(pass, "reduce_in_teams", IN_TEAMS, largest, 1)
  if not chunk then
    chunk = group * CHAINS_PER_MEMBER * sizes.chain
    local is_enough = lines.outer * tuning.parts(lines.length, chunk) >= MIN_GROUPS_PER_UNIT * session.compute_units
    if not is_enough then chunk = group * FEWER_CHAINS_PER_MEMBER * sizes.chain end
  end

  local team = tuning.power_of_two_within(math.min(group, math.min(chunk, lines.length) // BATCH))
  local chunks = tuning.parts(lines.length, chunk)
  local parts = lines.outer * chunks
  return launch(pass, kernel, parts * team, group, chunks, lines.length, chunk, chunks, parts, team)
end

local function run_pass(pass, chunk)
  local sizes, lines = tuning.of(pass.session), pass.lines
  if lines.inner > 1 or not pass.operator.is_commutative then return pass_in_order(pass, sizes, chunk) end
  if sizes.uses_groups then return pass_in_teams(pass, sizes, chunk) end
  -- Structs do not vectorize. In one long run a new extreme is rare, so the processor predicts the branch.
  if pass.operator.has_position then return pass_in_order(pass, sizes, LANES * sizes.chain) end
  if lines.length < LANES and lines.outer > 1 then return pass_in_order(pass, sizes, chunk) end
  return pass_in_lanes(pass, sizes, chunk)
end

---Combines each chunk of each line. The result has the same three axes, with an element for each chunk.
---@param operator opencl.primitives.Operator
---@param input table From `fusion.input`.
---@param lines opencl.primitives.Lines
---@param chunk integer
---@return opencl.Buffer
function reduce.chunks(session, operator, input, lines, chunk)
  return (select(2, run_pass({ session = session, operator = operator, input = input, lines = lines }, chunk)))
end

local function reduce_lines(pass)
  local chunks, totals, positions = run_pass(pass)
  if chunks == 1 then return totals, positions end

  local _ <close>, session, lines = totals, pass.session, pass.lines
  local _ <close> = positions
  local dims = { lines.outer * chunks * lines.inner }
  local node = graph.of_buffer(session, totals, pass.operator.dtype, dims)
  local input
  if positions then
    input = fusion.input(session, node, graph.of_buffer(session, positions, dtypes.long, dims))
  else
    input = fusion.input(session, node)
  end

  return reduce_lines { session = session, operator = pass.operator, input = input, has_positions = positions ~= nil,
    lines = { outer = lines.outer, length = chunks, inner = lines.inner } }
end

---Combines the elements of each line of a node that is not empty. Returns a pooled buffer with an element for each
---line. For an operator with positions, those are the positions, from 1.
---@param operator opencl.primitives.Operator
---@param lines opencl.primitives.Lines
---@return opencl.Buffer
function reduce.lines(session, operator, node, lines)
  local input = fusion.input(session, graph.cast(node, operator.dtype))
  local totals, positions = reduce_lines { session = session, operator = operator, input = input, lines = lines }
  if not positions then return totals end

  totals:release()
  return positions
end

return reduce
