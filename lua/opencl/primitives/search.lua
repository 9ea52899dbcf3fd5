-- Finding values among sorted ones: searchsorted, and histograms.
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"
local fusion = require "opencl.runtime.fusion"
local graph = require "opencl.runtime.graph"
local operators = require "opencl.primitives.operators"
local ordering = require "opencl.primitives.ordering"
local reduce = require "opencl.primitives.reduce"
local tally = require "opencl.primitives.tally"
local tuning = require "opencl.primitives.tuning"

local search = {}

-- Up to this many bins are counted in local or private memory. More are counted in global memory, with atomics.
local MAX_LOCAL_BINS = 4096
-- It must fit a float.
local MAX_GUESS_SCALE = 1e38

local PLACES = [[
kernel void find_places(global long *restrict places, global const STORED *restrict sorted, long count,
                        int after_equals, INPUT_PARAMETERS) {
  long i = get_global_id(0);
  if (i >= input_size)
    return;

  value_t value = input1(i);
  long low = 0, high = count;
  while (low < high) {
    long middle = low + (high - low) / 2;
    value_t other = load_sorted(middle);
    bool is_before = after_equals ? !is_less(value, other) : is_less(other, value);
    low = is_before ? middle + 1 : low;
    high = is_before ? high : middle;
  }
  places[i] = low + 1;
}
]]

local function write_places(_, sorted_type, dtype, input)
  local macros = { STORED = sorted_type.stored, ["load_sorted(i)"] = dtypes.load(sorted_type, "sorted", "(i)") }
  return input:source() .. ordering.comparison(dtype) .. tuning.defines(macros) .. PLACES
end

---For each element of a node that is not empty, the position from 1 at which it would be inserted among sorted
---elements. Those are converted to the node's type as C does. Returns a pooled buffer of longs.
---@param sorted { buffer: opencl.Buffer?, dtype: opencl.runtime.Dtype, count: integer }
---@param after_equals boolean
---@return opencl.Buffer
function search.places(session, sorted, node, after_equals)
  local places, input = session:allocate(dtypes.long, node.size), fusion.input(session, node)
  local kernel, group = tuning.kernel(session, "find_places", sorted.dtype.name .. " " .. input.key,
    tuning.of(session).group, write_places, sorted.dtype, node.dtype, input)
  tuning.launch(session, kernel, node.size, group, input, places, sorted.buffer or core.null, sorted.count,
    after_equals and 1 or 0)
  return places
end

-- The edges alone decide a value's bin. The first guess only saves the search where they are evenly spaced.
local FIND_BIN = [[
typedef input1_t element_t;

static uint find_bin(element_t value, global const element_t *edges, uint bins, float guess_scale) {
  if (!(value >= edges[0] && value <= edges[bins]))
    return bins;

  uint guess = min(convert_uint_sat(DISTANCE(value, edges[0]) * guess_scale), bins - 1);
  if (value >= edges[guess] && value < edges[guess + 1])
    return guess;

  uint low = 0, high = bins;
  while (high - low > 1) {
    uint middle = low + (high - low) / 2;
    bool is_above = value >= edges[middle];
    low = is_above ? middle : low;
    high = is_above ? high : middle;
  }
  return low;
}

#define ELEMENT_PARAMETERS global const element_t *restrict edges, float guess_scale, INPUT_PARAMETERS
#define element(i) input1(i)
#define bin_of(value) find_bin(value, edges, bins, guess_scale)
#define is_counted(bin) ((bin) < bins)
]]

-- It has the parameters of the kernel `tally`, and needs counts that are zero.
local TALLY_WITH_ATOMICS = [[
kernel void tally_with_atomics(global uint *restrict counts, uint bins, long length, long chunk, long chunks,
                               ELEMENT_PARAMETERS) {
  long i = get_global_id(0);
  if (i >= length)
    return;
  uint bin = bin_of(element(i));
  if (is_counted(bin))
    atomic_inc(&counts[bin * chunks + i / chunk]);
}
]]

local function write_bins(dtype, input)
  local distance = dtype.kind == "real" and "(float)((a) - (b))" or "(float)abs_diff(a, b)"
  return input:source() .. tuning.defines { MAX_BINS = MAX_LOCAL_BINS, ["DISTANCE(a, b)"] = distance } .. FIND_BIN
end

local function write_atomics(_, dtype, input)
  return write_bins(dtype, input) .. TALLY_WITH_ATOMICS
end

---Counts the elements of a node that is not empty in each of `bins` bins. A bin holds its lower edge, and the last one
---its upper edge too. Returns a pooled buffer of longs.
---@param edges opencl.Buffer One more than the bins, in rising order, of the node's type. That is not half.
---@param guess_scale number The bins for each unit of distance, if they were evenly spaced.
---@return opencl.Buffer
function search.histogram(session, node, edges, bins, guess_scale)
  local sizes, uint = tuning.of(session), dtypes.get("uint")
  local uses_atomics = bins > MAX_LOCAL_BINS
  local chunk = uses_atomics and sizes.narrow_count or sizes.run
  local chunks = tuning.parts(node.size, chunk)
  local counts <close> = session:allocate(uint, bins * chunks)

  local input = fusion.input(session, node)
  local kernel, group, work_items
  if uses_atomics then
    session:keep_order()
    session.queue:enqueue_fill_buffer(counts, 0, { event = false })
    kernel, group = tuning.kernel(session, "tally_with_atomics", input.key, sizes.group, write_atomics, node.dtype,
      input)
    work_items = node.size
  else
    kernel, group = tally.kernel(session, "bins of " .. input.key, 1, write_bins, node.dtype, input)
    work_items = chunks * group
  end
  tuning.launch(session, kernel, work_items, group, input, counts, bins, node.size, chunk, chunks, edges,
    math.min(guess_scale, MAX_GUESS_SCALE))

  local of_chunks = graph.of_buffer(session, counts, uint, { bins * chunks })
  local lines = { outer = bins, length = chunks, inner = 1 }
  return reduce.lines(session, operators.get("sum", dtypes.long), of_chunks, lines)
end

return search
