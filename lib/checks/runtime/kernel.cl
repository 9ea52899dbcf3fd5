/* What the rewriter writes at the start of a function, and at the start and the end of a kernel. */

CLOBJ_INLINE void clobj_begin(clobj_state *state, global clobj_report *report, ulong max_iterations,
                              uint trusts_unknown) {
  state->header = &report->header;
  state->item = clobj_item_number();
  state->fault = 0;
  state->offset = state->size = 0;
  state->region_end = CLOBJ_FIRST_LOCAL_REGION;
  state->trusts_unknown = trusts_unknown;
  state->countdown = 0; /* so the first iteration sees whether the launch is being stopped */
  state->polls = 0;
  state->max_polls = max_iterations / CLOBJ_POLL_INTERVAL + 1;
  state->stopped = state->unplaced = state->group_stopped = state->group_has_parted = false;
  state->grace = state->vote_count = 0;
}

CLOBJ_INLINE void clobj_end(const clobj_state *state, global clobj_report *report) {
  if (state->fault == 0)
    return;
  uint item = state->item;
  if (atomic_min((volatile global uint *)&report->header.first_item, item) <= item)
    return;

  uint slot = atomic_inc((volatile global uint *)&report->header.entry_count);
  global clobj_report_entry *entry = &report->entries[slot % CLOBJ_REPORT_ENTRIES];
  entry->item = item;
  entry->fault = state->fault;
  entry->offset = state->offset;
  entry->size = state->size;
  entry->id[0] = get_global_id(0);
  entry->id[1] = get_global_id(1);
  entry->id[2] = get_global_id(2);
}

/* The first two bounds are those of a null pointer and of one that may point anywhere. */
#define CLOBJ_BEGIN_FUNCTION                                                                       \
  uint clobj_mask = 0;                                                                             \
  clobj_bounds clobj_b0, clobj_b1;                                                                 \
  clobj_set(&clobj_b0, 0, 0, CLOBJ_OBJECT_NULL);                                                   \
  clobj_set(&clobj_b1, CLOBJ_ANYWHERE);

/* The others start as null, so that a pointer which is never set cannot be used. */
#define CLOBJ_SLOT(number)                                                                         \
  clobj_bounds clobj_b##number;                                                                    \
  clobj_copy(&clobj_b##number, &clobj_b0);
#define CLOBJ_LOOP(number) ulong clobj_began##number = 0;

#define CLOBJ_SCRATCH(SPACE, name, size)                                                           \
  SPACE uchar clobj_##name[size] __attribute__((aligned(size < 32 ? 16 : CLOBJ_SCRATCH_ALIGNMENT))); \
  clobj->name = clobj_##name

#if CLOBJ_LOCAL_SCRATCH
#define CLOBJ_BEGIN_LOCAL CLOBJ_SCRATCH(local, local_scratch, CLOBJ_LOCAL_SCRATCH)
#else
#define CLOBJ_BEGIN_LOCAL
#endif

#if CLOBJ_PRIVATE_SCRATCH
#define CLOBJ_BEGIN_PRIVATE CLOBJ_SCRATCH(private, private_scratch, CLOBJ_PRIVATE_SCRATCH)
#else
#define CLOBJ_BEGIN_PRIVATE
#endif

#if CLOBJ_SEARCHES_PRIVATE
#define CLOBJ_BEGIN_VARIABLES                                                                      \
  clobj_bounds clobj_variables[CLOBJ_VARIABLE_COUNT];                                              \
  for (uint clobj_i = 0; clobj_i < CLOBJ_VARIABLE_COUNT; clobj_i++)                                \
    clobj_copy(&clobj_variables[clobj_i], &clobj_b0);                                              \
  clobj->variables = clobj_variables
#else
#define CLOBJ_BEGIN_VARIABLES
#endif

#if CLOBJ_HAS_GROUP_LOOPS || CLOBJ_HAS_MASKS
#define CLOBJ_BEGIN_VOTES                                                                          \
  local uint clobj_own_ballots[CLOBJ_BALLOT_COUNT];                                                \
  clobj_clear_ballots(clobj, clobj_own_ballots)
#else
#define CLOBJ_BEGIN_VOTES
#endif

#if !CLOBJ_COUNTS
#define CLOBJ_BEGIN_COUNTS
#define CLOBJ_END_COUNTS
#endif
#if !CLOBJ_RACES
#define CLOBJ_BEGIN_RACES
#define CLOBJ_END_RACES
#endif

#define CLOBJ_BEGIN_KERNEL                                                                         \
  clobj_state clobj_own_state, *clobj = &clobj_own_state;                                          \
  clobj_bounds clobj_regions[CLOBJ_REGION_END];                                                    \
  clobj_begin(clobj, clobj_out, clobj_limit, clobj_trusts_unknown || CLOBJ_HAS_GLOBAL_VARIABLES);  \
  clobj->regions = clobj_regions;                                                                  \
  CLOBJ_BEGIN_LOCAL;                                                                               \
  CLOBJ_BEGIN_PRIVATE;                                                                             \
  CLOBJ_BEGIN_VARIABLES;                                                                           \
  CLOBJ_BEGIN_COUNTS;                                                                              \
  CLOBJ_BEGIN_RACES;                                                                               \
  CLOBJ_BEGIN_VOTES

#define CLOBJ_END_KERNEL                                                                           \
  clobj_end(clobj, clobj_out);                                                                     \
  CLOBJ_END_RACES;                                                                                 \
  CLOBJ_END_COUNTS

/* These add a pointer argument and a local variable to the regions that clobj_find searches. */
#define CLOBJ_LIST(slot, region)                                                                   \
  if (CLOBJ_SEARCHES)                                                                              \
  clobj_copy(&clobj_regions[region], &clobj_b##slot), clobj->region_end = region + 1
#define CLOBJ_LIST_LOCAL(name, region, object)                                                     \
  if (CLOBJ_SEARCHES)                                                                              \
  clobj_set(&clobj_regions[region], clobj_address_local(&name), sizeof name, object),              \
      clobj->region_end = region + 1
