/* Ending loops: at the limit on iterations, after a fault, and when the host asks for it. */

/* A loop looks at the report once in this many iterations. Code that is not optimized has
 * no speed to lose, and a search needs low limits. */
#ifdef CLOBJ_QUICK_COMPILE
#define CLOBJ_POLL_INTERVAL 64
#else
#define CLOBJ_POLL_INTERVAL 4096
#endif
/* A loop that has a barrier must end for the whole group at once. If a work-item goes on for this
 * many iterations without reaching the barrier, it leaves alone. */
#define CLOBJ_GRACE_ITERATIONS 65536

/* A search has low limits, and needs counts that do not depend on which work-item ran first. */
#if CLOBJ_COUNTS && defined CLOBJ_QUICK_COMPILE
#define CLOBJ_YIELDS(state) false
#else
#define CLOBJ_YIELDS(state) ((state)->header->first_endless < (state)->item)
#endif

/* Decides whether the work-item's loops must end. `began` is the number of polls when this loop was
 * entered. Those above an endless work-item stop at once, and those below it go on, so that the
 * lowest one is reported whichever ran first. */
CLOBJ_INLINE bool clobj_poll(clobj_state *state, ulong began, uint site) {
  if (!state->stopped) {
    state->polls++;
    /* After a fault a work-item reads zeros, with which a correct loop may never end. One that
     * counts goes on all the same, to find all that it would access. A loop may also be waiting for
     * a work-item that has missed a barrier. */
    if ((state->fault != 0 && !CLOBJ_COUNTS) || state->group_has_parted ||
        state->header->interrupted || CLOBJ_YIELDS(state)) {
      state->stopped = true;
    } else if (state->polls > state->max_polls) {
      state->stopped = true;
      state->unplaced = state->fault == 0;
      atomic_min((volatile global uint *)&state->header->first_endless, state->item);
      clobj_note(state, true, site, CLOBJ_OBJECT_NULL, 0, 0);
    }
  }

  /* Loops end from the inside out. The first that has run for most of the time is the endless one. */
  if (state->unplaced && state->polls - began > state->max_polls / 2) {
    state->unplaced = false;
    state->fault = site << CLOBJ_OBJECT_BITS;
  }
  state->countdown = state->stopped ? 0 : CLOBJ_POLL_INTERVAL - 1;
  return state->stopped;
}

CLOBJ_INLINE bool clobj_loop_ends(clobj_state *state, ulong began, uint site) {
  return __builtin_expect(--state->countdown < 0, 0) && clobj_poll(state, began, site);
}

/* For a loop that has a barrier, and that all of a group run alike. */
CLOBJ_INLINE bool clobj_group_loop_ends(clobj_state *state, ulong began, uint site) {
  bool alone = clobj_loop_ends(state, began, site) && ++state->grace > CLOBJ_GRACE_ITERATIONS;
  return state->group_stopped || alone;
}
