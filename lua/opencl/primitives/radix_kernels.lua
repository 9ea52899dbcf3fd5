-- The kernels of the radix sort that move keys. `distribute` ends a pass: it moves each key of a chunk, and its value,
-- to the next free place of its digit. `ends` has, for each line, digit and chunk, the place where those keys end.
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

---For a CPU: a work-item sorts a chunk of ITEMS keys in local memory, which stays in the cache. Then it copies the
---keys of each digit as one run. Writing each key to its place at once would miss the cache far more often.
radix_kernels.BY_WORK_ITEM = "kernel " .. HEAD .. [[

#define BATCH 8
  local bits_t tile[ITEMS];
#if HAS_VALUES
  local VALUE_BITS value_tile[ITEMS];
#define put(place, key, k) (tile[place] = (key), value_tile[place] = values[k])
#else
#define put(place, key, k) (tile[place] = (key))
#endif

  COUNT places[DIGITS]; /* Where each digit's run starts in the line */
  uint next[DIGITS], filled = 0;
  for (int digit = 0; digit < DIGITS; digit++) {
    long slot = digit * chunks + index;
    places[digit] = slot > 0 ? line_ends[slot - 1] : 0;
    next[digit] = filled;
    filled += line_ends[slot] - places[digit];
  }

  /* A load may have to wait until the addresses of all earlier stores are known, so a batch's stores come last. */
  long done = 0;
  for (; done + BATCH <= count; done += BATCH) {
    bits_t batch[BATCH];
    uint batch_places[BATCH];
#pragma unroll
    for (int j = 0; j < BATCH; j++)
      batch[j] = keys[done + j];
#pragma unroll
    for (int j = 0; j < BATCH; j++)
      batch_places[j] = next[digit_of(batch[j], shift)]++;
#pragma unroll
    for (int j = 0; j < BATCH; j++)
      put(batch_places[j], batch[j], done + j);
  }
  for (; done < count; done++) {
    uint place = next[digit_of(keys[done], shift)]++;
    put(place, keys[done], done);
  }

  for (int digit = 0; digit < DIGITS; digit++) {
    long start = digit > 0 ? next[digit - 1] : 0, run = next[digit] - start, place = places[digit];
    for (long k = 0; k < run; k++)
      key_output[place + k] = tile[start + k];
#if HAS_VALUES
    for (long k = 0; k < run; k++)
      value_output[place + k] = value_tile[start + k];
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

/* Sorts the tile stably by the 4 bits from bit `low` of the digit at `shift`. Places from `filled` on stay where they
   are. With values, `origins` has the place of each key before the first split. */
static void split(local bits_t *tile, local ushort *origins, bool is_first, int filled, uint shift, uint low,
                  local uint *counters, local uint *sums, local uint *segment_sums) {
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
    notes[j] |= (is_first ? k : origins[k]) << 16;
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

#define DECLARE_TILE                                                                                                   \
  local ulong2 tile_memory[(TILE * ITEM_BYTES + 15) / 16]; /* It holds the keys, and later the values. */              \
  local ushort origins[HAS_VALUES ? TILE : 1];                                                                         \
  local uint counters[ROWS * GROUP + ROWS * GROUP / 32], sums[GROUP + GROUP / SEGMENT], segment_sums[GROUP / SEGMENT]; \
  local bits_t *tile = (local bits_t *)tile_memory
#define SPLIT(is_first, shift, low) split(tile, origins, is_first, count, shift, low, counters, sums, segment_sums)
]]

local GROUP_KERNEL = "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\n"

---For a GPU: a chunk is one tile, which a work-group sorts in local memory first. Then neighbouring work-items write to
---neighbouring places.
radix_kernels.BY_GROUP = SPLIT .. GROUP_KERNEL .. HEAD .. [=[

  DECLARE_TILE;
  local COUNT offsets[DIGITS]; /* From a key's place in the sorted tile to its place in the line */

  int id = get_local_id(0);
  bits_t own[ITEMS];
#pragma unroll
  for (int j = 0; j < ITEMS; j++)
    own[j] = keys[min(id + j * GROUP, count - 1)];
  for (int digit = id; digit < DIGITS; digit += GROUP)
    offsets[digit] = line_ends[digit * chunks + index];
#pragma unroll
  for (int j = 0; j < ITEMS; j++)
    tile[id + j * GROUP] = own[j];
  barrier(CLK_LOCAL_MEM_FENCE);

  SPLIT(true, shift, 0);
  SPLIT(false, shift, 4);

  /* The last key of each digit goes just before the place where the chunk's keys of that digit end. */
#pragma unroll
  for (int j = 0; j < ITEMS; j++) {
    int k = id + j * GROUP;
    own[j] = tile[k];
    uint digit = digit_of(own[j], shift), later = digit_of(tile[min(k + 1, TILE - 1)], shift);
    if (k == count - 1 || (k < count && digit != later))
      offsets[digit] -= k + 1;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

#if HAS_VALUES
  local VALUE_BITS *value_tile = (local VALUE_BITS *)tile_memory;
#pragma unroll
  for (int j = 0; j < ITEMS; j++)
    value_tile[id + j * GROUP] = values[min(id + j * GROUP, count - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);
#endif

#pragma unroll
  for (int j = 0; j < ITEMS; j++) {
    int k = id + j * GROUP;
    if (k < count) {
      COUNT place = offsets[digit_of(own[j], shift)] + k;
      key_output[place] = own[j];
#if HAS_VALUES
      value_output[place] = value_tile[origins[k]];
#endif
    }
  }
}
]=]

---For a GPU and lines that fit one tile: a work-group sorts its line by every digit, all in local memory.
radix_kernels.WHOLE_LINE = SPLIT .. GROUP_KERNEL .. [=[
void sort_in_group(global KEY *restrict sorted_keys, global const KEY *restrict given_keys, int count
                   VALUE_PARAMETERS) {
  DECLARE_TILE;
  int id = get_local_id(0);
  long at = get_group_id(0) * (long)count;
#pragma unroll
  for (int j = 0; j < ITEMS; j++)
    tile[id + j * GROUP] = ((global const bits_t *)given_keys)[at + min(id + j * GROUP, count - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 1
  for (uint step = 0; step < 2 * DIGIT_COUNT; step++)
    SPLIT(step == 0, step / 2 * 8, step % 2 * 4);

  for (int k = id; k < count; k += GROUP) {
    ((global bits_t *)sorted_keys)[at + k] = tile[k];
#if HAS_VALUES
    ((global VALUE_BITS *)sorted_values)[at + k] = ((global const VALUE_BITS *)given_values)[at + origins[k]];
#endif
  }
}
]=]

return radix_kernels
