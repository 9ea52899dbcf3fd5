/* Counting. A work-item counts in private memory, and adds that to the report when it ends. Each
 * function numbers its own counters from 0, and has constants that say where they begin. */

#define CLOBJ_RANGE_WORDS (CLOBJ_RANGE_PAIR_WORDS * (CLOBJ_REGION_END + CLOBJ_COMPARISON_COUNT))

typedef struct clobj_tally {
  ulong sums[CLOBJ_COUNTER_COUNT];
  uint ranges[CLOBJ_RANGE_WORDS];
  size_t first_addresses[CLOBJ_SAMPLE_COUNT];
  uint switch_site; /* of the switch that has not yet reached its case, or 0 */
} clobj_tally;

/* A work-item that is masked (see barriers.cl) counts nothing. */
#define CLOBJ_ADD(counter, amount) (clobj->tally->sums[clobj_first_counter + (counter)] += (amount))
#define CLOBJ_COUNT(counter) CLOBJ_ADD(counter, !clobj_mask)

/* ---- Branches ---- */

CLOBJ_INLINE bool clobj_count_branch(ulong *sums, bool holds) {
  sums[0] += holds;
  sums[1] += !holds;
  return holds;
}
#define CLOBJ_BRANCH(condition, counter)                                                           \
  clobj_count_branch(&clobj->tally->sums[clobj_first_counter + (counter)], (condition) != 0)

CLOBJ_INLINE ulong clobj_enter_switch(clobj_tally *tally, ulong value, uint site) {
  tally->switch_site = site;
  return value;
}
#define CLOBJ_SWITCH(value, type, site) ((type)clobj_enter_switch(clobj->tally, value, site))

/* A case that is reached by falling through does not count as taken. */
#define CLOBJ_CASE(site, counter)                                                                  \
  (CLOBJ_ADD(counter, clobj->tally->switch_site == (site)), CLOBJ_DEFAULT)
#define CLOBJ_DEFAULT (clobj->tally->switch_site = 0)

/* ---- Ranges ---- */

/* Keys are in the order of the numbers that they stand for, and neither they nor their complements
 * are 0. */
CLOBJ_INLINE uint clobj_key_of_signed(long value) {
  long least = INT_MIN + 1, most = INT_MAX - 1;
  return (uint)(value < least ? least : value > most ? most : value) ^ CLOBJ_SIGN_BIT;
}

CLOBJ_INLINE uint clobj_key_of_unsigned(ulong value) {
  return clobj_key_of_signed(value > INT_MAX ? INT_MAX : value);
}

/* NaN stands for 0. */
CLOBJ_INLINE uint clobj_key_of_real(float value) {
  uint bits = value == value ? as_uint(value) : 0;
  return bits & CLOBJ_SIGN_BIT ? ~bits : bits ^ CLOBJ_SIGN_BIT;
}

/* The lowest key is complemented only for the report. With AVX-512, Intel's CPU runtime miscompiles
 * a key and its complement that are stored side by side. */
CLOBJ_INLINE void clobj_widen(uint *range, uint low, uint high) {
  range[0] = range[0] < low ? range[0] : low;
  range[1] = range[1] > high ? range[1] : high;
}

/* `side` is 0 for the left operand of a comparison, and 1 for the right. */
#define CLOBJ_OPERAND(value, type, kind, comparison, side)                                         \
  ({                                                                                               \
    type clobj_operand = value;                                                                    \
    uint clobj_key = clobj_key_of_##kind(clobj_operand);                                           \
    uint clobj_pair = CLOBJ_REGION_END + clobj_first_comparison + (comparison);                    \
    clobj_widen(&clobj->tally->ranges[CLOBJ_RANGE_PAIR_WORDS * clobj_pair + 2 * (side)],           \
                clobj_key, clobj_key);                                                             \
    clobj_operand;                                                                                 \
  })

/* `counter` is for an access through a generic pointer, which is counted here because only its
 * region tells its address space. It is the first of two, for global and for local memory. */
CLOBJ_INLINE void clobj_count_access(clobj_state *state, size_t address, size_t size, uint how,
                                     const clobj_bounds *bounds, int sample, int counter) {
  clobj_tally *tally = state->tally;
  uint region = bounds->object >> CLOBJ_OBJECT_BITS;
  long offset = (ptrdiff_t)(address - bounds->origin);
  uint low = clobj_key_of_signed(offset), high = clobj_key_of_signed(offset + (long)size);
  if (how & CLOBJ_READS)
    clobj_widen(&tally->ranges[CLOBJ_RANGE_PAIR_WORDS * region], low, high);
  if (how & CLOBJ_WRITES)
    clobj_widen(&tally->ranges[CLOBJ_RANGE_PAIR_WORDS * region + 2], low, high);

  if (sample >= 0) {
    size_t first = tally->first_addresses[sample];
    tally->first_addresses[sample] = first != 0 ? first : address;
  }
  if (counter >= 0)
    tally->sums[counter + (region >= CLOBJ_FIRST_LOCAL_REGION)] += region != 0;
}

/* ---- Images ---- */

CLOBJ_OUTLINE uint clobj_pixel_bytes(int order, int type) {
  if (type == CLK_UNORM_SHORT_565 || type == CLK_UNORM_SHORT_555)
    return 2;
  if (type == CLK_UNORM_INT_101010)
    return 4;

  uint channels = 4, bytes = 2;
  if (order == CLK_R || order == CLK_A || order == CLK_INTENSITY || order == CLK_LUMINANCE)
    channels = 1;
  else if (order == CLK_RG || order == CLK_RA || order == CLK_Rx)
    channels = 2;
  if (type == CLK_FLOAT || type == CLK_SIGNED_INT32 || type == CLK_UNSIGNED_INT32)
    bytes = 4;
  else if (type == CLK_UNORM_INT8 || type == CLK_SNORM_INT8 || type == CLK_SIGNED_INT8 ||
           type == CLK_UNSIGNED_INT8)
    bytes = 1;
  return channels * bytes;
}

#define CLOBJ_PIXEL(image, counter)                                                                \
  CLOBJ_ADD(counter,                                                                               \
            clobj_pixel_bytes(get_image_channel_order(image), get_image_channel_data_type(image)))

/* ---- Starting and ending ---- */

CLOBJ_OUTLINE void clobj_clear_tally(clobj_tally *tally) {
  for (uint i = 0; i < CLOBJ_COUNTER_COUNT; i++)
    tally->sums[i] = 0;
  for (uint i = 0; i < CLOBJ_RANGE_WORDS; i++)
    tally->ranges[i] = i % 2 == 0 ? UINT_MAX : 0;
  for (uint i = 0; i < CLOBJ_SAMPLE_COUNT; i++)
    tally->first_addresses[i] = 0;
  tally->switch_site = 0;
}

/* A sum in the report is two words, the low one first, since a device may lack 64-bit atomics. */
CLOBJ_OUTLINE void clobj_add_tally(const clobj_tally *tally, global clobj_report_header *header,
                                   uint item, uint group) {
  global uchar *report = (global uchar *)header;
  volatile global uint *sums = (global uint *)(report + CLOBJ_SUMS_OFFSET);
  sums += 2 * CLOBJ_COUNTER_COUNT * (group % header->stripe_count);
  for (uint i = 0; i < CLOBJ_COUNTER_COUNT; i++) {
    uint low = (uint)tally->sums[i], high = (uint)(tally->sums[i] >> 32);
    if (low != 0 && atomic_add(&sums[2 * i], low) > ~low)
      high++;
    if (high != 0)
      atomic_add(&sums[2 * i + 1], high);
  }

  volatile global uint *ranges = (global uint *)(report + CLOBJ_RANGES_OFFSET);
  for (uint i = CLOBJ_RANGE_PAIR_WORDS; i < CLOBJ_RANGE_WORDS; i++) {
    uint word = i % 2 == 0 ? ~tally->ranges[i] : tally->ranges[i];
    if (word > ranges[i])
      atomic_max(&ranges[i], word);
  }

  uint run = item / header->sample_period, position = item % header->sample_period;
  if (run >= CLOBJ_SAMPLED_RUNS || position >= CLOBJ_RUN_LENGTH)
    return;
  global ulong *samples = (global ulong *)(report + CLOBJ_SAMPLES_OFFSET);
  samples += CLOBJ_SAMPLE_COUNT * (run * CLOBJ_RUN_LENGTH + position);
  for (uint i = 0; i < CLOBJ_SAMPLE_COUNT; i++)
    samples[i] = tally->first_addresses[i];
}

#define CLOBJ_BEGIN_COUNTS                                                                         \
  clobj_tally clobj_own_tally;                                                                     \
  clobj_clear_tally(clobj->tally = &clobj_own_tally)
#define CLOBJ_END_COUNTS                                                                           \
  clobj_add_tally(&clobj_own_tally, &clobj_out->header, clobj->item, clobj_group_number())
