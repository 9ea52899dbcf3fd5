-- The kernels that end a pass of the radix sort. They move each key of a chunk, and its value, to the next free place
-- of its digit. `ends` has, for each line, digit and chunk, the place where those keys end.
--
-- The text before them defines `bits_t` and `digit_of`, and the macros that opencl.primitives.sort lists.
local radix_kernels = {}

local HEAD = [[
void distribute(global KEY *restrict sorted_keys, global const KEY *restrict given_keys, uint shift,
                global const COUNT *restrict ends, long length, long chunk, long chunks VALUE_PARAMETERS) {
  long part = get_group_id(0), line = part / chunks, index = part - line * chunks;
  long at = line * length + index * chunk;
  int count = min(chunk, length - index * chunk);

  global const COUNT *line_ends = ends + line * DIGITS * chunks;
  global const bits_t *keys = (global const bits_t *)given_keys + at;
  global bits_t *key_output = (global bits_t *)sorted_keys + line * length;
#if HAS_VALUES
  global const VALUE_BITS *values = (global const VALUE_BITS *)given_values + at;
  global VALUE_BITS *value_output = (global VALUE_BITS *)sorted_values + line * length;
#endif
]]

local FIRST_PLACE = [[
#define first_place(digit) ((digit) * chunks + index > 0 ? line_ends[(digit) * chunks + index - 1] : 0)
]]

---For a CPU: a work-item moves the keys of a chunk one by one.
radix_kernels.BY_WORK_ITEM = FIRST_PLACE .. "kernel " .. HEAD .. [[

  COUNT next[DIGITS];
  for (int digit = 0; digit < DIGITS; digit++)
    next[digit] = first_place(digit);

  for (int k = 0; k < count; k++) {
    bits_t key = keys[k];
    COUNT place = next[digit_of(key, shift)]++;
    key_output[place] = key;
#if HAS_VALUES
    value_output[place] = values[k];
#endif
  }
}
]]

-- Each work-item has ITEMS neighbouring keys of the tile, and counts their 16 possible half digits in the nibbles of a
-- ulong. A scan of all those counts, by half digit and then by work-item, gives each key its place. To halve that
-- scan, the counts of the half digits h and h + 8 share a uint, in row h of `counters`.
local SPLIT = [[
#define TILE (GROUP * ITEMS)
#define ROWS 8
#define SEGMENT (GROUP < 16 ? GROUP : 16)

/* A gap after every 32 counters keeps the work-items in different banks, along rows and along runs of ROWS. */
#define COUNTER(i) counters[(i) + (i) / 32]

/* Returns the sum of `own` over the earlier work-items, and stores that over all of them in `total`. */
static uint sum_before(uint own, local uint *sums, local uint *segment_sums, uint *total) {
  uint id = get_local_id(0);
  sums[id + id / SEGMENT] = own;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (id < GROUP / SEGMENT) {
    uint segment[SEGMENT], sum = 0;
#pragma unroll
    for (int j = 0; j < SEGMENT; j++)
      segment[j] = sums[id * (SEGMENT + 1) + j];
#pragma unroll
    for (int j = 0; j < SEGMENT; j++) {
      sums[id * (SEGMENT + 1) + j] = sum;
      sum += segment[j];
    }
    segment_sums[id] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  uint before = sums[id + id / SEGMENT], all = 0;
#pragma unroll
  for (uint j = 0; j < GROUP / SEGMENT; j++) {
    before += j == id / SEGMENT ? all : 0;
    all += segment_sums[j];
  }
  *total = all;
  return before;
}

/* Sorts the tile stably by the 4 bits of each digit from bit `low`. Places from `filled` on stay where they are. */
static void split(local bits_t *tile, local ushort *origins, int filled, uint shift, uint low, local uint *counters,
                  local uint *sums, local uint *segment_sums) {
  uint id = get_local_id(0);
  bits_t keys[ITEMS];
  uint notes[ITEMS]; /* A key's origin in the upper half, then its rank among the work-item's own, and its half digit */
  ulong nibbles = 0;
#pragma unroll
  for (int j = 0; j < ITEMS; j++) {
    int k = id * ITEMS + j;
    keys[j] = tile[k];
    uint half_digit = k < filled ? digit_of(keys[j], shift) >> low & 15 : 15;
    notes[j] = ((uint)(nibbles >> 4 * half_digit) & 15) << 4 | half_digit;
    nibbles += 1ul << 4 * half_digit;
#if HAS_VALUES
    notes[j] |= (low == 0 ? k : origins[k]) << 16;
#endif
  }
#pragma unroll
  for (uint row = 0; row < ROWS; row++)
    COUNTER(row * GROUP + id) = ((uint)nibbles >> 4 * row & 15) | ((uint)(nibbles >> 32) >> 4 * row & 15) << 16;
  barrier(CLK_LOCAL_MEM_FENCE);

  uint run[ROWS], sum = 0, total;
#pragma unroll
  for (uint j = 0; j < ROWS; j++) {
    run[j] = sum;
    sum += COUNTER(id * ROWS + j);
  }
  uint before = sum_before(sum, sums, segment_sums, &total);
  before += total << 16; /* The half digits from 8 on come after all the others. */
#pragma unroll
  for (uint j = 0; j < ROWS; j++)
    COUNTER(id * ROWS + j) = before + run[j];
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
  for (int j = 0; j < ITEMS; j++) {
    uint pair = COUNTER((notes[j] & 7) * GROUP + id);
    uint place = (notes[j] & 8 ? pair >> 16 : pair & 0xffff) + (notes[j] >> 4 & 15);
    tile[place] = keys[j];
#if HAS_VALUES
    origins[place] = notes[j] >> 16;
#endif
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
]]

local GROUP_KERNEL = "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\n"

---For a GPU: a work-group sorts each tile of a chunk in local memory first, so that neighbouring work-items write to
---neighbouring places.
radix_kernels.BY_GROUP = FIRST_PLACE .. SPLIT .. GROUP_KERNEL .. HEAD .. [=[

  local bits_t tile[TILE];
  local ushort origins[HAS_VALUES ? TILE : 1]; /* Where in the tile each key was at first */
  local uint counters[ROWS * GROUP + ROWS * GROUP / 32], sums[GROUP + GROUP / SEGMENT], segment_sums[GROUP / SEGMENT];
  local ushort run_starts[DIGITS], run_ends[DIGITS]; /* Where the keys of each digit are in the sorted tile */
  local COUNT next[DIGITS], offsets[DIGITS];

  int id = get_local_id(0);
  for (int digit = id; digit < DIGITS; digit += GROUP)
    next[digit] = first_place(digit);

  for (int done = 0; done < count; done += TILE) {
    int filled = min(TILE, count - done);
    bits_t own[ITEMS];
#pragma unroll
    for (int j = 0; j < ITEMS; j++)
      own[j] = keys[done + min(id + j * GROUP, filled - 1)];
#pragma unroll
    for (int j = 0; j < ITEMS; j++)
      tile[id + j * GROUP] = own[j];
    for (int digit = id; digit < DIGITS; digit += GROUP)
      run_starts[digit] = run_ends[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    split(tile, origins, filled, shift, 0, counters, sums, segment_sums);
    split(tile, origins, filled, shift, 4, counters, sums, segment_sums);

#pragma unroll
    for (int j = 0; j < ITEMS; j++) {
      int k = id + j * GROUP;
      own[j] = tile[k];
      uint digit = digit_of(own[j], shift), earlier = digit_of(tile[max(k - 1, 0)], shift);
      if (k < filled && digit != earlier)
        run_starts[digit] = run_ends[earlier] = k;
    }
    if (id == 0)
      run_ends[digit_of(tile[filled - 1], shift)] = filled;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int digit = id; digit < DIGITS; digit += GROUP) {
      offsets[digit] = next[digit] - run_starts[digit];
      next[digit] = offsets[digit] + run_ends[digit];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (int j = 0; j < ITEMS; j++) {
      int k = id + j * GROUP;
      if (k < filled) {
        COUNT place = offsets[digit_of(own[j], shift)] + k;
        key_output[place] = own[j];
#if HAS_VALUES
        value_output[place] = values[done + origins[k]];
#endif
      }
    }
  }
}
]=]

return radix_kernels
