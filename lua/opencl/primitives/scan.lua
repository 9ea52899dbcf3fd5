-- Inclusive scans, with an operator that need not be commutative.
--
-- A line that is longer than one chunk takes three steps: combine each chunk, scan those totals, and scan each chunk
-- from the total before it. That reads the input twice. A scan in one pass would have work-groups wait for each
-- other, and OpenCL does not promise that such a wait ends.
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"
local fusion = require "opencl.runtime.fusion"
local graph = require "opencl.runtime.graph"
local operators = require "opencl.primitives.operators"
local reduce = require "opencl.primitives.reduce"
local tuning = require "opencl.primitives.tuning"

local scan = {}

-- A work-item on a GPU scans this many bytes at most, and this many elements.
local MAX_ITEM_BYTES, MAX_ITEMS = 64, 15
-- A contiguous chunk on a CPU is this many times as long as `chain`.
local CHAINS_IN_CHUNK = 64

-- For any lines. A work-item scans one chunk of WIDTH neighbouring lines. The total of the earlier chunks is combined
-- with each result last, so that a large total does not swallow small elements one by one.
local IN_ORDER = [[
kernel void scan_in_order(OUTPUT_PARAMETERS, global const STORED *restrict carries, long length, long inner,
                          long chunk, long chunks, long parts, INPUT_PARAMETERS) {
  long strips = (inner + WIDTH - 1) / WIDTH;
  long part = get_global_id(0) / strips, column = get_global_id(0) % strips * WIDTH;
  if (part >= parts)
    return;
  long first = part % chunks * chunk, end = min(first + chunk, length);
  long at = (part / chunks * length + first) * inner + column;
  int width = WIDTH == 1 ? 1 : min((long)WIDTH, inner - column);

  total_t before[WIDTH], totals[WIDTH];
  for (int j = 0; j < width; j++) {
    totals[j] = fetch(at + j, first);
    before[j] = first > 0 ? load_carry((part - 1) * inner + column + j) : totals[j];
    store(at + j, first > 0 ? combine(before[j], totals[j]) : totals[j]);
  }

  for (long k = first + 1; k < end; k++) {
    at += inner;
    for (int j = 0; j < width; j++) {
      totals[j] = combine(totals[j], fetch(at + j, k));
      store(at + j, first > 0 ? combine(before[j], totals[j]) : totals[j]);
    }
  }
}
]]

-- For contiguous lines on a GPU. A team of neighbouring work-items scans one chunk, of ITEMS elements for each member.
-- They pass through local memory, where an odd ITEMS keeps the members in different banks. Places past the chunk's
-- end repeat its last element, which changes no result before them.
local IN_TEAMS = [[
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void scan_in_teams(OUTPUT_PARAMETERS, global const STORED *restrict carries, long length, long chunks, long parts,
                   int team, int stores_totals, INPUT_PARAMETERS) {
  local total_t tile[GROUP * ITEMS], sums[2 * GROUP];
  int id = get_local_id(0), member = id & (team - 1);
  int start = (id - member) * ITEMS;

  /* The second reading goes backwards, as the end of the first one may still be in the cache. */
  long group = stores_totals ? get_group_id(0) : get_num_groups(0) - 1 - get_group_id(0);
  long wanted = (group * GROUP + id) >> (31 - clz(team));
  long part = min(wanted, parts - 1), line = part / chunks;
  long first = (part - line * chunks) * team * ITEMS, at = line * length + first;
  int count = min((long)team * ITEMS, length - first);

  total_t items[ITEMS];
#pragma unroll
  for (int j = 0; j < ITEMS; j++)
    items[j] = fetch(at + min(member + j * team, count - 1), 0);
  bool has_before = first > 0 && !stores_totals;
  total_t before = has_before ? load_carry(part - 1) : items[0];
#pragma unroll
  for (int j = 0; j < ITEMS; j++)
    tile[start + member + j * team] = items[j];
  barrier(CLK_LOCAL_MEM_FENCE);

  items[0] = tile[id * ITEMS];
#pragma unroll
  for (int j = 1; j < ITEMS; j++)
    items[j] = combine(items[j - 1], tile[id * ITEMS + j]);

  /* The members' totals are scanned in the two halves of `sums` by turns. */
  total_t total = items[ITEMS - 1];
  int side = 0;
  sums[id] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = 1; distance < team; distance *= 2) {
    if (member >= distance)
      total = combine(sums[side + id - distance], total);
    side = GROUP - side;
    sums[side + id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (member > 0) {
    before = has_before ? combine(before, sums[side + id - 1]) : sums[side + id - 1];
    has_before = true;
  }
  if (!stores_totals || member == (count - 1) / ITEMS) {
#pragma unroll
    for (int j = 0; j < ITEMS; j++)
      tile[id * ITEMS + j] = has_before ? combine(before, items[j]) : items[j];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (wanted < parts && stores_totals && member == 0)
    store(part, tile[start + count - 1]);
  if (wanted < parts && !stores_totals) {
#pragma unroll
    for (int j = 0; j < ITEMS; j++)
      if (member + j * team < count)
        store(at + member + j * team, tile[start + member + j * team]);
  }
}
]]

local function write(group, kernel, size, operator, input)
  local macros = { GROUP = group, WIDTH = size, ITEMS = size }
  macros["load_carry(i)"] = dtypes.load(operator.dtype, "carries", "(i)")
  return operators.prelude(operator, input) .. tuning.defines(macros) .. kernel
end

local function find_kernel(session, name, source, group, size, operator, input)
  local key = size .. " " .. operator.key .. " " .. input.key
  return tuning.kernel(session, name, key, group, write, source, size, operator, input)
end

-- Scans the totals of the chunks, and releases them.
local function scan_totals(session, operator, totals, lines, chunks)
  local _ <close> = totals
  local node = graph.of_buffer(session, totals, operator.dtype, { lines.outer * chunks * lines.inner })
  return scan.lines(session, operator, node, { outer = lines.outer, length = chunks, inner = lines.inner })
end

local function scan_in_order(session, operator, input, lines, output)
  local sizes = tuning.of(session)
  local width, chunk, largest = reduce.width(sizes, lines), sizes.chain, sizes.group
  if lines.inner == 1 then chunk = CHAINS_IN_CHUNK * sizes.chain end
  if width > 1 or lines.inner == 1 and lines.length > sizes.chain then largest = 1 end
  local chunks = tuning.parts(lines.length, chunk)

  local carries <close> = chunks > 1
    and scan_totals(session, operator, reduce.chunks(session, operator, input, lines, chunk), lines, chunks)

  local kernel, group = find_kernel(session, "scan_in_order", IN_ORDER, largest, width, operator, input)
  local parts = lines.outer * chunks
  tuning.launch(session, kernel, parts * tuning.parts(lines.inner, width), group, input, output, carries or core.null,
    lines.length, lines.inner, chunk, chunks, parts)
end

local function scan_in_teams(session, operator, input, lines, output)
  local sizes, size = tuning.of(session), operators.total_size(operator)
  local items = math.min(MAX_ITEMS, MAX_ITEM_BYTES // size - 1)
  local room = (session.local_memory - tuning.SPARE_LOCAL_BYTES) // (size * (items + 2))
  local largest = tuning.power_of_two_within(math.min(room, sizes.group))
  local kernel, group = find_kernel(session, "scan_in_teams", IN_TEAMS, largest, items, operator, input)

  local team = math.min(group, tuning.power_of_two_within(2 * tuning.parts(lines.length, items) - 1))
  local chunks = tuning.parts(lines.length, team * items)
  local parts = lines.outer * chunks

  local totals
  if chunks > 1 then
    totals = session:allocate(operator.dtype, parts)
    tuning.launch(session, kernel, parts * team, group, input, totals, core.null, lines.length, chunks, parts, team, 1)
  end

  local carries <close> = totals and scan_totals(session, operator, totals, lines, chunks)
  tuning.launch(session, kernel, parts * team, group, input, output, carries or core.null, lines.length, chunks, parts,
    team, 0)
end

---Scans each line of a node that is not empty. Returns a pooled buffer of the operator's type and the node's size.
---@param operator opencl.primitives.Operator
---@param lines opencl.primitives.Lines
---@return opencl.Buffer
function scan.lines(session, operator, node, lines)
  local output = session:allocate(operator.dtype, node.size)
  local input = fusion.input(session, graph.cast(node, operator.dtype))
  if lines.inner == 1 and tuning.of(session).uses_groups then
    scan_in_teams(session, operator, input, lines, output)
  else
    scan_in_order(session, operator, input, lines, output)
  end
  return output
end

---The running sums of the first `length` elements of each of `outer` contiguous lines of a buffer.
---@param stored table The buffer's type.
---@param dtype table The type of the sums.
---@return opencl.Buffer
function scan.counts(session, buffer, stored, dtype, outer, length)
  local node = graph.of_buffer(session, buffer, stored, { outer * length })
  return scan.lines(session, operators.get("sum", dtype), node, { outer = outer, length = length, inner = 1 })
end

return scan
