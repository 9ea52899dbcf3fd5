/* Barriers. Whatever the source does, every work-item of a group reaches the same real barriers. */

#if !CLOBJ_RACES
#define CLOBJ_NEXT_EPOCH(fences) ((void)0)
#endif

/* ---- Votes ----
 *
 * A work-item marks a ballot with the number of the vote before a barrier, and all read it
 * afterwards. Two pairs of ballots are used alternately, so that none is marked while a slow
 * work-item reads it. */

#define CLOBJ_BALLOT_COUNT 4

CLOBJ_INLINE volatile local uint *clobj_ballots(const clobj_state *state) {
  return state->ballots + 2 * (state->vote_count & 1);
}

CLOBJ_INLINE void clobj_mark(clobj_state *state, bool first, bool second) {
  state->vote_count++;
  if (first)
    clobj_ballots(state)[0] = state->vote_count;
  if (second)
    clobj_ballots(state)[1] = state->vote_count;
}

CLOBJ_INLINE bool clobj_is_marked(const clobj_state *state, uint ballot) {
  return clobj_ballots(state)[ballot] == state->vote_count;
}

CLOBJ_INLINE void clobj_clear_ballots(clobj_state *state, volatile local uint *ballots) {
  state->ballots = ballots;
  ballots[0] = ballots[1] = ballots[2] = ballots[3] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

/* ---- In a function that all of a group run alike ---- */

/* The source's own barrier tells the group whether any of its work-items has stopped. */
CLOBJ_INLINE void clobj_after_barrier(clobj_state *state) {
  state->group_stopped |= clobj_is_marked(state, 0);
  state->grace = 0;
}

#if CLOBJ_HAS_GROUP_LOOPS
#define CLOBJ_BARRIER(call)                                                                        \
  (clobj_mark(clobj, clobj->stopped, false), call, clobj_after_barrier(clobj))
#define CLOBJ_FENCES(fences) (CLOBJ_NEXT_EPOCH(fences), (fences) | CLK_LOCAL_MEM_FENCE)
#else
#define CLOBJ_BARRIER(call) call
#define CLOBJ_FENCES(fences) (CLOBJ_NEXT_EPOCH(fences), fences)
#endif

#define CLOBJ_WAIT_FOR_COPIES(call)                                                                \
  (CLOBJ_NEXT_EPOCH(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE), call)

/* ---- In a function where they may take different paths to a barrier ----
 *
 * There, a work-item that would leave the path is masked instead: it follows the group through each
 * `if` and loop that has a barrier, and skips all other statements. Its clobj_mask is then the
 * number of the place where it will go on. See masks.c. */

#define CLOBJ_RETURNED 1

/* The type without `const`, for the variable that keeps a function's result. */
#define CLOBJ_UNQUALIFIED(type) __typeof__((void)0, *(__typeof__(type) *)0)

CLOBJ_INLINE void clobj_mask_unless(uint *mask, uint number, bool holds) {
  *mask = (*mask == 0) & !holds ? number : *mask;
}
#define CLOBJ_MASK_UNLESS(number, holds) clobj_mask_unless(&clobj_mask, number, holds)
#define CLOBJ_UNMASK(number) (clobj_mask = clobj_mask == number ? 0 : clobj_mask)
#define CLOBJ_ELSE(number) (clobj_mask = clobj_mask == number ? 0 : clobj_mask ? clobj_mask : number)

CLOBJ_INLINE bool clobj_any(clobj_state *state, bool holds) {
  clobj_mark(state, holds, false);
  barrier(CLK_LOCAL_MEM_FENCE);
  return clobj_is_marked(state, 0);
}

/* Whether the group makes another iteration of a loop. */
#define CLOBJ_GOES_ON(number, began, site, condition)                                              \
  (CLOBJ_MASK_UNLESS(number, clobj_mask || !clobj_loop_ends(clobj, began, site)),                  \
   CLOBJ_MASK_UNLESS(number, condition), clobj_any(clobj, !clobj_mask))

/* Waits for the group, and returns whether any of it is not masked. It is a fault if only some are,
 * except for a work-item whose loops were ended for another reason. */
CLOBJ_INLINE bool clobj_meet(clobj_state *state, uint mask, uint site) {
  clobj_mark(state, mask == 0, mask != 0);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  bool is_reached = clobj_is_marked(state, 0);
  clobj_note(state, is_reached & (mask != 0) & !state->stopped, site, CLOBJ_OBJECT_NULL, 0, 0);
  state->group_has_parted |= is_reached & clobj_is_marked(state, 1);
  return is_reached;
}

#define CLOBJ_MASKED_BARRIER(site, fences)                                                         \
  if (clobj_meet(clobj, clobj_mask, site))                                                         \
    CLOBJ_NEXT_EPOCH(fences);                                                                      \
  else                                                                                             \
    (void)0

/* For a call that the whole group must make together. If only some would, all leave the function. */
CLOBJ_INLINE bool clobj_together(clobj_state *state, uint *mask, uint site) {
  bool is_reached = clobj_meet(state, *mask, site), is_missed = clobj_is_marked(state, 1);
  *mask = is_reached & is_missed ? CLOBJ_RETURNED : *mask;
  return is_reached & !is_missed;
}
#define CLOBJ_TOGETHER(site) clobj_together(clobj, &clobj_mask, site)
