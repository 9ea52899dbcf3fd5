-- Compaction: the elements where a mask is true, or their positions, in order.
--
-- The mask is evaluated once, and packed into words of 32 bits. A scan of the words' counts then gives each word the
-- place where its elements end in the output.
local dtypes = require "opencl.runtime.dtypes"
local fusion = require "opencl.runtime.fusion"
local graph = require "opencl.runtime.graph"
local scan = require "opencl.primitives.scan"
local tuning = require "opencl.primitives.tuning"

local compact = {}

local WORD_BITS = 32
-- A work-item on a GPU moves this many elements, a work-group apart.
local BATCH = 4

-- A work-item makes one word.
local PACK_BY_WORK_ITEM = [[
kernel void pack_mask(global uint *restrict words, global uchar *restrict counts, INPUT_PARAMETERS) {
  long index = get_global_id(0), first = index * WORD_BITS;
  if (first >= input_size)
    return;

  uint word = 0;
  if (first + WORD_BITS > input_size) {
    for (int bit = 0; first + bit < input_size; bit++)
      word |= (uint)input1(first + bit) << bit;
  } else {
    for (int bit = 0; bit < WORD_BITS; bit++)
      word |= (uint)input1(first + bit) << bit;
  }
  words[index] = word;
  counts[index] = popcount(word);
}
]]

-- On a GPU the flags first go to local memory, so that neighbouring work-items read neighbouring elements.
local PACK_BY_GROUP = [[
#define LOADS (WORD_BITS / 2)
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void pack_mask(global uint *restrict words, global uchar *restrict counts, INPUT_PARAMETERS) {
  local uchar4 fours[GROUP * WORD_BITS / 4];
  local uchar *flags = (local uchar *)fours;
  int id = get_local_id(0);
  long first = get_group_id(0) * (long)(GROUP * WORD_BITS);
  int count = min((long)GROUP * WORD_BITS, input_size - first);

  for (int k = id; k < GROUP * WORD_BITS; k += LOADS * GROUP) {
    uchar batch[LOADS];
#pragma unroll
    for (int j = 0; j < LOADS; j++)
      batch[j] = input1(first + min(k + j * GROUP, count - 1));
#pragma unroll
    for (int j = 0; j < LOADS; j++)
      flags[k + j * GROUP] = k + j * GROUP < count ? batch[j] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  uint word = 0;
#pragma unroll
  for (int bit = 0; bit < WORD_BITS; bit += 4) {
    uchar4 four = fours[(id * WORD_BITS + bit) / 4];
    word |= (uint)(four.x | four.y << 1 | four.z << 2 | four.w << 3) << bit;
  }
  if (id * WORD_BITS < count) {
    words[get_global_id(0)] = word;
    counts[get_global_id(0)] = popcount(word);
  }
}
]]

-- On a CPU, a work-item visits the set bits of one word.
local MOVE_BY_WORD = [[
kernel void move_selected(global STORED *restrict output, global const uint *restrict words,
                          global const COUNT *restrict ends, long size MORE_PARAMETERS) {
  long index = get_global_id(0);
  if (index * WORD_BITS >= size)
    return;

  long place = index > 0 ? ends[index - 1] : 0;
  for (uint word = words[index]; word != 0; word &= word - 1) {
    int bit = popcount(~word & (word - 1));
    store(place, element(index * WORD_BITS + bit));
    place++;
  }
}
]]

local MOVE_BY_ELEMENT = [[
kernel void move_selected(global STORED *restrict output, global const uint *restrict words,
                          global const COUNT *restrict ends, long size MORE_PARAMETERS) {
  long first = get_group_id(0) * (long)(GROUP * BATCH) + get_local_id(0);

  /* Each of these has the bit of an element at the bottom, and those of the later elements of its word above. */
  uint bits[BATCH];
  COUNT places[BATCH];
#pragma unroll
  for (int j = 0; j < BATCH; j++) {
    ulong i = first + j * GROUP;
    bits[j] = i < size ? words[i / WORD_BITS] >> (i % WORD_BITS) : 0;
    places[j] = i < size ? ends[i / WORD_BITS] : 0;
  }

  VALUE values[BATCH];
#pragma unroll
  for (int j = 0; j < BATCH; j++)
    if (bits[j] & 1)
      values[j] = element(first + j * GROUP);
#pragma unroll
  for (int j = 0; j < BATCH; j++)
    if (bits[j] & 1)
      store(places[j] - popcount(bits[j]), values[j]);
}
]]

local function write_pack(group, uses_groups, input)
  return input:source() .. tuning.defines { GROUP = group, WORD_BITS = WORD_BITS }
    .. (uses_groups and PACK_BY_GROUP or PACK_BY_WORK_ITEM)
end

-- Without an input, the elements are their own positions, from 1.
local function write_move(group, uses_groups, dtype, count_type, input)
  local macros = {
    GROUP = group, BATCH = BATCH, WORD_BITS = WORD_BITS,
    STORED = dtype.stored, VALUE = dtype.c, COUNT = count_type.c,
    MORE_PARAMETERS = input and ", INPUT_PARAMETERS" or "",
    ["element(i)"] = input and "input1(i)" or "((i) + 1)",
    ["store(i, value)"] = dtypes.store(dtype, "output", "(i)", "(value)"),
  }
  return (input and input:source() or "") .. tuning.defines(macros) .. (uses_groups and MOVE_BY_ELEMENT or MOVE_BY_WORD)
end

-- Returns the mask's words, and the number of set bits up to the end of each.
local function pack(session, mask, count_type)
  local sizes, word_count = tuning.of(session), tuning.parts(mask.size, WORD_BITS)
  local byte = dtypes.get("uchar")
  local words = session:allocate(dtypes.get("uint"), word_count)
  local counts <close> = session:allocate(byte, word_count)

  local input = fusion.input(session, graph.cast(mask, dtypes.bool))
  local kernel, group = tuning.kernel(session, "pack_mask", input.key, sizes.group, write_pack, sizes.uses_groups,
    input)
  tuning.launch(session, kernel, word_count, group, input, words, counts)
  return words, scan.counts(session, counts, byte, count_type, 1, word_count)
end

local function run(session, mask, values)
  if mask.size == 0 then return nil, 0 end
  local sizes, count_type = tuning.of(session), tuning.count_type(session, mask.size)
  local word_count = tuning.parts(mask.size, WORD_BITS)
  local packed, scanned = pack(session, mask, count_type)
  local words <close> = packed
  local ends <close> = scanned

  -- All that can be done without the count comes before the wait for it.
  local dtype = values and values.dtype or dtypes.long
  local input = values and fusion.input(session, values)
  local key = count_type.name .. " " .. (input and input.key or "positions")
  local kernel, group = tuning.kernel(session, "move_selected", key, sizes.group, write_move, sizes.uses_groups, dtype,
    count_type, input)
  local work_items = sizes.uses_groups and tuning.parts(mask.size, BATCH) or word_count

  local count = session:read(ends, count_type, word_count - 1)
  if count == 0 then return nil, 0 end
  local output = session:allocate(dtype, count)
  tuning.launch(session, kernel, work_items, group, input, output, words, ends, mask.size)
  return output, count
end

---The elements of the node `values` where the node `mask`, which has the same shape, is not zero.
---@return opencl.Buffer? buffer A pooled buffer, or nil if there are none.
---@return integer count
function compact.select(session, mask, values)
  return run(session, mask, values)
end

---The flat positions, as longs from 1, where the node `mask` is not zero.
---@return opencl.Buffer? buffer A pooled buffer, or nil if there are none.
---@return integer count
function compact.positions(session, mask)
  return run(session, mask, nil)
end

return compact
