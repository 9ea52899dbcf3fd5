/* Finding data races. Each few bytes of memory that the kernel may write have a cell in shadow
 * memory, with records of the accesses to them: the last write, two reads, and two atomics if the
 * kernel has any. An access first adds its own record and then looks at the others, so of two that
 * happen at once, at least one sees the other.
 *
 * A record is one 64-bit word. From the top, its fields are:
 *   group     the work-group's number, from 1; in local memory, how often its block has been taken
 *   epoch     how many barriers the work-item has passed that order this address space
 *   lane      the local id
 *   releases  how many atomics it has made
 *   polls     one bit: it is a read that is meant to run beside atomics
 *   site      where in the source
 *   hash      of the value that was written
 * The widths depend on the launch. A count that has reached its largest value orders everything, and
 * equal hashes count as equal values, so running out of bits can hide a race but never invent one.
 */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define CLOBJ_WRITE_WORD 0
#define CLOBJ_READ_WORDS 1
#define CLOBJ_ATOMIC_WORDS 3

#define CLOBJ_RELEASE_BITS (CLOBJ_ORDERS_BY_ATOMICS ? 3 : 0)
#define CLOBJ_MAX_RELEASES ((1u << CLOBJ_RELEASE_BITS) - 1)
#define CLOBJ_HASH_FACTOR 0x9e3779b97f4a7c15UL

/* The last group in a dimension may be smaller than the others. */
#if __OPENCL_C_VERSION__ >= 200
#define clobj_full_size get_enqueued_local_size
#else
#define clobj_full_size get_local_size
#endif

typedef struct clobj_watcher {
  volatile global ulong *shadow;
  global const clobj_race_report *plan;
  ulong block; /* where its group's block begins, or 0 if it has none */
  uint block_number;
  /* What its records have now, without a site and a hash. The first is for global memory. */
  ulong stamps[2];
  uint site_shift, lane_shift, epoch_shift, group_shift;
  uint group, lane, full_group_size;
  bool has_acquired, has_passed_barrier;
  /* Its first race. `region` is 0 until there is one. */
  uint region, site;
  ulong offset, other;
} clobj_watcher;

/* A write whose value is not yet known. `region` is 0 if it does not happen. */
typedef struct {
  uint region, site;
  size_t offset, size;
} clobj_pending_write;

CLOBJ_INLINE uint clobj_field(ulong record, uint low, uint high) {
  return (record >> low) & ((1UL << (high - low)) - 1);
}
#define CLOBJ_EPOCH_OF(watcher, record)                                                            \
  clobj_field(record, (watcher)->epoch_shift, (watcher)->group_shift)
#define CLOBJ_LANE_OF(watcher, record)                                                             \
  clobj_field(record, (watcher)->lane_shift, (watcher)->epoch_shift)
#define CLOBJ_RELEASES_OF(watcher, record)                                                         \
  clobj_field(record, (watcher)->lane_shift - CLOBJ_RELEASE_BITS, (watcher)->lane_shift)
#define CLOBJ_POLLS_BIT(watcher) (1UL << ((watcher)->site_shift + CLOBJ_SITE_BITS))

CLOBJ_INLINE bool clobj_is_out_of_epochs(const clobj_watcher *self, ulong stamp) {
  return CLOBJ_EPOCH_OF(self, stamp) == CLOBJ_EPOCH_OF(self, ~0UL);
}

CLOBJ_INLINE uint clobj_group_of(const clobj_watcher *self, ulong record, bool is_local) {
  return is_local ? self->group : (uint)(record >> self->group_shift) - 1;
}

/* Whether the record is another work-item's, with no barrier between it and now. In local memory,
 * another group's record is left from an earlier use of the block. */
CLOBJ_INLINE bool clobj_is_concurrent(const clobj_watcher *self, ulong other, bool is_local) {
  ulong difference = other ^ self->stamps[is_local];
  if (difference >> self->group_shift)
    return other != 0 && !is_local;
  return difference >> self->epoch_shift == 0 && difference >> self->lane_shift != 0 &&
         !clobj_is_out_of_epochs(self, other);
}

/* ---- The order that atomics give ----
 *
 * An earlier access is taken to be ordered if its work-item has made an atomic since, and this one
 * has used the result of an atomic. Across a barrier, any work-item of the same group may have done
 * either. Which address the atomics were for is not looked at. */

#define CLOBJ_ITEM_RELEASES 0
#define CLOBJ_GROUP_RELEASE_EPOCHS 1
#define CLOBJ_GROUP_ACQUIRES 2

CLOBJ_INLINE volatile global uint *clobj_order_table(const clobj_watcher *self, uint table) {
  return (volatile global uint *)(self->shadow + self->plan->order_tables) +
         table * self->plan->item_count;
}

CLOBJ_INLINE bool clobj_atomics_order(const clobj_watcher *self, ulong other, bool is_local) {
  if (!CLOBJ_ORDERS_BY_ATOMICS)
    return false;
  uint group = clobj_group_of(self, other, is_local);
  bool is_across_groups = group != self->group;
  bool group_has_acquired = is_across_groups && self->has_passed_barrier &&
                            clobj_order_table(self, CLOBJ_GROUP_ACQUIRES)[self->group];
  if (!self->has_acquired && !group_has_acquired)
    return false;

  ulong item = (ulong)group * self->full_group_size + CLOBJ_LANE_OF(self, other);
  uint releases = CLOBJ_RELEASES_OF(self, other);
  if (releases == CLOBJ_MAX_RELEASES ||
      clobj_order_table(self, CLOBJ_ITEM_RELEASES)[item] > releases)
    return true;
  return is_across_groups &&
         clobj_order_table(self, CLOBJ_GROUP_RELEASE_EPOCHS)[group] > CLOBJ_EPOCH_OF(self, other);
}

/* This comes just before the atomic itself. */
CLOBJ_INLINE void clobj_note_atomic(clobj_watcher *self, uint how) {
  if (CLOBJ_RELEASES_OF(self, self->stamps[0]) < CLOBJ_MAX_RELEASES) {
    ulong one = 1UL << (self->lane_shift - CLOBJ_RELEASE_BITS);
    self->stamps[0] += one;
    self->stamps[1] += one;
    ulong item = (ulong)self->group * self->full_group_size + self->lane;
    atomic_inc(&clobj_order_table(self, CLOBJ_ITEM_RELEASES)[item]);
  }

  uint epoch = CLOBJ_EPOCH_OF(self, self->stamps[0]);
  volatile global uint *release = &clobj_order_table(self, CLOBJ_GROUP_RELEASE_EPOCHS)[self->group];
  if (*release < epoch)
    atomic_max(release, epoch);
  if (how & CLOBJ_ACQUIRES && !self->has_acquired) {
    self->has_acquired = true;
    clobj_order_table(self, CLOBJ_GROUP_ACQUIRES)[self->group] = 1;
  }
  mem_fence(CLK_GLOBAL_MEM_FENCE);
}

/* ---- Cells ---- */

/* Of a pair of records, the first is that of the highest work-item in the latest epoch of the
 * highest group. The second is stored with these bits flipped, which makes it that of the lowest
 * work-item in the latest epoch of the lowest group. If a write races with any access that the pair
 * stands for, it races with one of those two. */
CLOBJ_INLINE ulong clobj_flipped_bits(const clobj_watcher *self, bool is_local) {
  ulong lane = (1UL << self->epoch_shift) - (1UL << self->lane_shift);
  return is_local ? lane : lane | ~0UL << self->group_shift;
}

CLOBJ_INLINE ulong clobj_second_of(const clobj_watcher *self, volatile global ulong *pair,
                                   bool is_local) {
  ulong stored = pair[1];
  return stored ? stored ^ clobj_flipped_bits(self, is_local) : 0;
}

CLOBJ_INLINE void clobj_add_to_pair(const clobj_watcher *self, volatile global ulong *pair,
                                    ulong mine, bool is_local) {
  ulong first = pair[0];
  if (first >> self->lane_shift == mine >> self->lane_shift)
    return;

  /* Memory that many read soon has a pair that no further record can improve. */
  ulong second = clobj_second_of(self, pair, is_local);
  bool has_two_groups = !is_local && (first ^ second) >> self->group_shift;
  bool has_two_of_epoch = ((first ^ mine) | (second ^ mine)) >> self->epoch_shift == 0;
  if (first != 0 && second != 0 && (has_two_groups || has_two_of_epoch))
    return;

  if (first < mine)
    first = atom_max(&pair[0], mine);
  if (clobj_is_concurrent(self, first, is_local)) {
    ulong flip = clobj_flipped_bits(self, is_local);
    atom_max(&pair[1], (first ^ flip) > (mine ^ flip) ? first ^ flip : mine ^ flip);
  }
}

/* Returns the record if it races with an access that is made now, and else 0. */
CLOBJ_INLINE ulong clobj_if_racing(const clobj_watcher *self, ulong other, bool is_local) {
  bool races =
      clobj_is_concurrent(self, other, is_local) && !clobj_atomics_order(self, other, is_local);
  return races ? other : 0;
}

/* The same for either record of a pair, unless it has one of the `harmless` bits. */
CLOBJ_INLINE ulong clobj_racing_in_pair(const clobj_watcher *self, volatile global ulong *pair,
                                        ulong harmless, bool is_local) {
  ulong first = pair[0];
  if (first == 0)
    return 0;
  if (!(first & harmless) && clobj_if_racing(self, first, is_local))
    return first;
  ulong second = clobj_second_of(self, pair, is_local);
  return second & harmless ? 0 : clobj_if_racing(self, second, is_local);
}

/* Adds an access to one cell, and returns the record of one that it races with, or 0. */
CLOBJ_INLINE ulong clobj_access_cell(const clobj_watcher *self, volatile global ulong *cell,
                                     ulong mine, uint how, bool is_local) {
  bool has_atomics = (is_local ? CLOBJ_LOCAL_CELL_WORDS : CLOBJ_GLOBAL_CELL_WORDS) >
                     CLOBJ_ATOMIC_WORDS;
  bool is_atomic = how & CLOBJ_ATOMIC, is_plain_write = how & CLOBJ_WRITES && !is_atomic;
  ulong written;
  if (is_plain_write) {
    written = atom_xchg(&cell[CLOBJ_WRITE_WORD], mine);
    if (((written ^ mine) & ((1UL << self->site_shift) - 1)) == 0)
      written = 0;
  } else {
    bool is_atomic_write = is_atomic && how & CLOBJ_WRITES;
    clobj_add_to_pair(self, cell + (is_atomic_write ? CLOBJ_ATOMIC_WORDS : CLOBJ_READ_WORDS), mine,
                      is_local);
    written = cell[CLOBJ_WRITE_WORD];
  }

  ulong other = clobj_if_racing(self, written, is_local);
  if (!other && how & CLOBJ_WRITES)
    other = clobj_racing_in_pair(self, cell + CLOBJ_READ_WORDS,
                                 is_atomic ? CLOBJ_POLLS_BIT(self) : 0, is_local);
  if (!other && has_atomics && !(how & (CLOBJ_ATOMIC | CLOBJ_POLLS)))
    other = clobj_racing_in_pair(self, cell + CLOBJ_ATOMIC_WORDS, 0, is_local);
  return other;
}

/* ---- Accesses ---- */

CLOBJ_INLINE ulong clobj_hash(const uchar *value, uint start, uint end) {
  ulong hash = 0;
  for (uint i = start; i < end; i++)
    hash = hash * 257 + value[i];
  return (hash ^ hash >> 32) * CLOBJ_HASH_FACTOR;
}

/* For a write, `value` has the `value_size` bytes that count, or is null if they are not known. A
 * value that is converted as it is stored has `scale` bytes for each byte of memory. */
CLOBJ_INLINE void clobj_watch(clobj_watcher *self, uint region, size_t offset, size_t size,
                              uint how, uint site, const uchar *value, uint value_size,
                              uint scale) {
  ulong start = ((global const ulong *)(self->plan + 1))[region];
  bool is_local = region >= CLOBJ_FIRST_LOCAL_REGION;
  if (start == 0 || (is_local && self->block == 0))
    return;

  uint granule = is_local ? CLOBJ_LOCAL_GRANULE : CLOBJ_GLOBAL_GRANULE;
  uint words = is_local ? CLOBJ_LOCAL_CELL_WORDS : CLOBJ_GLOBAL_CELL_WORDS;
  size_t at = offset & ~(size_t)(granule - 1);
  size_t index = is_local ? at / CLOBJ_LOCAL_GRANULE : at / CLOBJ_GLOBAL_GRANULE;
  volatile global ulong *cell = self->shadow + (is_local ? self->block : 0) + start + index * words;
  ulong record = self->stamps[is_local] | (ulong)site << self->site_shift;
  if (how & (CLOBJ_POLLS | CLOBJ_ATOMIC))
    record |= CLOBJ_POLLS_BIT(self);

  for (uint from = 0; at < offset + size; at += granule, from += granule * scale, cell += words) {
    ulong hash = 0;
    if (value) {
      uint end = from + granule * scale;
      hash = clobj_hash(value, from, end < value_size ? end : value_size);
    } else if (how == (CLOBJ_READS | CLOBJ_WRITES)) {
      /* Two updates, such as x += 1, race whatever they write. */
      hash = (self->stamps[0] >> self->lane_shift) * CLOBJ_HASH_FACTOR | 1UL << 63;
    }

    ulong other = clobj_access_cell(self, cell, record | hash >> (64 - self->site_shift), how,
                                    is_local);
    if (other && self->region == 0) {
      self->region = region;
      self->site = site;
      self->offset = at > offset ? at : offset;
      self->other = other;
    }
  }
}

/* These two are not static, so that no argument is folded into them. POCL crashes if that moves the
 * address of a local variable out of its kernel. */
__attribute__((noinline)) void clobj_watch_read(clobj_watcher *self, uint region, size_t offset, size_t size,
                                    uint how, uint site) {
  clobj_watch(self, region, offset, size, how & ~CLOBJ_WRITES, site, 0, 0, 1);
}

__attribute__((noinline)) void clobj_watch_write(clobj_watcher *self, uint region, size_t offset, size_t size,
                                     uint how, uint site, const uchar *value, uint value_size,
                                     uint scale) {
  clobj_watch(self, region, offset, size, how | CLOBJ_WRITES, site, value, value_size, scale);
}

CLOBJ_OUTLINE void clobj_watch_atomic(clobj_watcher *self, uint how) {
  clobj_note_atomic(self, how);
}

/* `how` is a constant, so no branch is left of this. A region of 0 is never watched. */
CLOBJ_INLINE void clobj_watch_access(clobj_state *state, bool allowed, size_t address, size_t size,
                                     uint how, const clobj_bounds *bounds, uint site,
                                     clobj_pending_write *pending) {
  uint region = allowed ? bounds->object >> CLOBJ_OBJECT_BITS : 0;
  size_t offset = address - bounds->origin;
  if (how & CLOBJ_STORES) {
    pending->region = region;
    pending->site = site;
    pending->offset = offset;
    pending->size = size;
  } else if (how & CLOBJ_WRITES) {
    clobj_watch_write(state->watcher, region, offset, size, how, site, 0, 0, 1);
  } else {
    clobj_watch_read(state->watcher, region, offset, size, how, site);
  }
  if (CLOBJ_ORDERS_BY_ATOMICS && how & CLOBJ_ATOMIC)
    clobj_watch_atomic(state->watcher, how);
}

#define CLOBJ_WATCH_STORE(value_size, scale)                                                       \
  clobj_watch_write(clobj->watcher, clobj_pending.region, clobj_pending.offset,                    \
                    clobj_pending.size, CLOBJ_WRITES, clobj_pending.site,                          \
                    (const uchar *)&clobj_value, value_size, scale)

#define CLOBJ_PADDING(start, end)                                                                  \
  for (uint clobj_i = start; clobj_i < end; clobj_i++)                                             \
    ((uchar *)&clobj_value)[clobj_i] = 0;

/* The access inside each of these finds the clobj_pending that is declared here. */
#define CLOBJ_ASSIGN(assignment, padding, value_size)                                              \
  ({                                                                                               \
    clobj_pending_write clobj_pending = {0, 0, 0, 0};                                              \
    __typeof__(assignment) clobj_assigned = assignment, clobj_value = clobj_assigned;              \
    padding;                                                                                       \
    CLOBJ_WATCH_STORE(value_size, 1);                                                              \
    clobj_assigned;                                                                                \
  })
#define CLOBJ_VSTORE(store, type, value_size, scale, value, index, pointer)                        \
  ({                                                                                               \
    clobj_pending_write clobj_pending = {0, 0, 0, 0};                                              \
    type clobj_value = value;                                                                      \
    store(clobj_value, index, pointer);                                                            \
    CLOBJ_WATCH_STORE(value_size, scale);                                                          \
  })

/* The whole group makes an async copy. Here each element is moved by one work-item, and not by the
 * one with its number, which is the most likely to be the only other user of it. */
#define CLOBJ_WATCH_COPY(to_space, to_bounds, to_site, to_stride, from_space, from_bounds,         \
                         from_site, from_stride)                                                   \
  for (size_t clobj_i = (clobj_lane_number() + 1) % clobj_group_size();                            \
       clobj_fits && clobj_i < clobj_count; clobj_i += clobj_group_size()) {                       \
    clobj_pending_write clobj_pending;                                                             \
    __typeof__(*clobj_to = *clobj_from) clobj_value = clobj_from[clobj_i * (from_stride)];         \
    clobj_watch_access(clobj, true,                                                                \
                       clobj_address##from_space(clobj_from + clobj_i * (from_stride)),            \
                       sizeof clobj_value, CLOBJ_READS, from_bounds, from_site, 0);                \
    clobj_watch_access(clobj, true, clobj_address##to_space(clobj_to + clobj_i * (to_stride)),     \
                       sizeof clobj_value, CLOBJ_STORES, to_bounds, to_site, &clobj_pending);      \
    CLOBJ_WATCH_STORE(sizeof clobj_value, 1);                                                      \
  }

/* ---- Barriers ---- */

CLOBJ_OUTLINE void clobj_next_epoch(clobj_watcher *self, uint fences) {
  self->has_passed_barrier = true;
  if (fences & CLK_GLOBAL_MEM_FENCE && !clobj_is_out_of_epochs(self, self->stamps[0]))
    self->stamps[0] += 1UL << self->epoch_shift;
  if (fences & CLK_LOCAL_MEM_FENCE && !clobj_is_out_of_epochs(self, self->stamps[1]))
    self->stamps[1] += 1UL << self->epoch_shift;
}
#define CLOBJ_NEXT_EPOCH(fences) clobj_next_epoch(clobj->watcher, fences)

/* ---- Starting and ending ---- */

CLOBJ_INLINE uint clobj_bits_for(uint largest) { return 32 - clz(largest); }

CLOBJ_INLINE void clobj_begin_watch(clobj_watcher *self, global ulong *shadow,
                                    global const clobj_race_report *plan) {
  self->shadow = shadow;
  self->plan = plan;
  self->block = 0;
  self->region = 0;
  self->has_acquired = self->has_passed_barrier = false;
  self->group = clobj_group_number();
  self->lane = get_local_id(0) +
               clobj_full_size(0) * (get_local_id(1) + clobj_full_size(1) * get_local_id(2));
  self->full_group_size = clobj_full_size(0) * clobj_full_size(1) * clobj_full_size(2);

  /* One number more than there are groups keeps a flipped record from being 0. The epoch and the
   * hash share the bits that are left. */
  uint group_bits = clobj_bits_for(get_num_groups(0) * get_num_groups(1) * get_num_groups(2) + 1);
  uint lane_bits = clobj_bits_for(self->full_group_size - 1);
  uint spare = 64 - group_bits - lane_bits - CLOBJ_RELEASE_BITS - 1 - CLOBJ_SITE_BITS;
  uint epoch_bits = CLOBJ_HAS_BARRIERS ? spare / 2 : 1;
  self->group_shift = 64 - group_bits;
  self->epoch_shift = self->group_shift - epoch_bits;
  self->lane_shift = self->epoch_shift - lane_bits;
  self->site_shift = spare - epoch_bits;

  self->stamps[1] = (ulong)self->lane << self->lane_shift;
  self->stamps[0] = self->stamps[1] | (ulong)(self->group + 1) << self->group_shift;
}

/* A block's state is two words: how many work-items are using it, and how often it has been taken.
 * The host makes more blocks than there are groups that can run at once. */
CLOBJ_INLINE volatile global uint *clobj_block_state(const clobj_watcher *self, uint number) {
  return (volatile global uint *)(self->shadow + self->plan->block_states + number);
}

#define CLOBJ_BLOCK_ROUNDS 4

/* Returns the block's number and how often it has been taken, which is 0 if none was free. */
CLOBJ_OUTLINE uint2 clobj_find_block(const clobj_watcher *self, uint users) {
  uint count = self->plan->block_count;
  for (uint tries = 0; tries < CLOBJ_BLOCK_ROUNDS * count; tries++) {
    uint number = (self->group + tries) % count;
    if (atomic_cmpxchg(clobj_block_state(self, number), 0, users) == 0)
      return (uint2)(number, atomic_inc(clobj_block_state(self, number) + 1) + 1);
  }
  ((global clobj_race_report *)self->plan)->lacked_block = 1;
  return (uint2)(0, 0);
}

CLOBJ_INLINE void clobj_take_block(clobj_watcher *self, volatile local uint *found) {
  if (self->lane == 0) {
    uint2 block = clobj_find_block(self, clobj_group_size());
    found[0] = block.x;
    found[1] = block.y;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  uint uses = found[1];
  self->block_number = found[0];
  self->block = uses ? self->plan->first_block + self->block_number * self->plan->block_words : 0;
  self->stamps[1] |= (ulong)uses << self->group_shift;
}

CLOBJ_INLINE void clobj_end_watch(const clobj_watcher *self, global clobj_race_report *report,
                                  uint item) {
  if (self->block)
    atomic_dec(clobj_block_state(self, self->block_number));
  if (self->region == 0 || atomic_min((volatile global uint *)&report->first_item, item) <= item)
    return;

  uint slot = atomic_inc((volatile global uint *)&report->entry_count);
  global clobj_race_entry *entry = &report->entries[slot % CLOBJ_REPORT_ENTRIES];
  entry->item = item;
  entry->region = self->region;
  entry->offset = self->offset;
  entry->sites[0] = self->site;
  entry->sites[1] = clobj_field(self->other, self->site_shift, self->site_shift + CLOBJ_SITE_BITS);
  entry->groups[0] = self->group;
  entry->groups[1] = clobj_group_of(self, self->other, self->region >= CLOBJ_FIRST_LOCAL_REGION);
  entry->lanes[0] = self->lane;
  entry->lanes[1] = CLOBJ_LANE_OF(self, self->other);
  entry->local_size[0] = clobj_full_size(0);
  entry->local_size[1] = clobj_full_size(1);
  entry->local_size[2] = clobj_full_size(2);
}

#if CLOBJ_WATCHES_LOCAL
#define CLOBJ_TAKE_BLOCK                                                                           \
  local uint clobj_found_block[2];                                                                 \
  clobj_take_block(clobj->watcher, clobj_found_block)
#else
#define CLOBJ_TAKE_BLOCK
#endif

#define CLOBJ_RACE_REPORT CLOBJ_PART(clobj, clobj_race_report, CLOBJ_RACES_OFFSET)
#define CLOBJ_BEGIN_RACES                                                                          \
  clobj_watcher clobj_own_watcher;                                                                 \
  clobj_begin_watch(clobj->watcher = &clobj_own_watcher, clobj_shadow, CLOBJ_RACE_REPORT);         \
  CLOBJ_TAKE_BLOCK
#define CLOBJ_END_RACES clobj_end_watch(&clobj_own_watcher, CLOBJ_RACE_REPORT, clobj->item)
