/* The files of this folder are the functions that a checked kernel calls. assemble.c puts them
 * before the kernel, after report.h and the macros that say what this kernel needs.
 *
 * A work-item never leaves early, since the others may wait for it at a barrier. It notes its first
 * fault in private memory, sends the faulty access to scratch memory, and reports when it ends. */

#ifdef CLOBJ_QUICK_COMPILE
#define CLOBJ_INLINE static
/* Nothing is inlined without optimization, and in C an inline function has no code of its own. */
#undef inline
#define inline
#define __inline
#define __inline__
#else
#define CLOBJ_INLINE static inline __attribute__((always_inline))
#endif
/* For a long function that has many callers. It must not ask for a work-item's ids, or POCL inlines
 * it all the same. */
#define CLOBJ_OUTLINE static __attribute__((noinline))

#define CLOBJ_OBSERVES (CLOBJ_COUNTS || CLOBJ_RACES)

/* The object that a pointer points into. */
typedef struct {
  size_t base, size;
  uint object; /* with its region; see report.h */
#if CLOBJ_OBSERVES
  size_t origin; /* where its region begins */
#endif
#if CLOBJ_SEARCHES_PRIVATE
  bool is_guess; /* it is only the nearest object, and the pointer may belong to another */
#endif
} clobj_bounds;

/* All that one work-item knows. Each function of the source is passed a pointer to it. */
typedef struct {
  volatile global clobj_report_header *header;
  uint item;
  /* The first fault, as in clobj_report_entry. `fault` is 0 until there is one. */
  uint fault;
  long offset;
  size_t size;
  /* The bounds of the pointer that a function has just returned. */
  clobj_bounds result;
  /* The bounds of the kernel's regions so far, for pointers whose object is unknown. */
  const clobj_bounds *regions;
  uint region_end;
  bool trusts_unknown; /* global pointers may lead to memory that is not among them */
#if CLOBJ_SEARCHES_PRIVATE
  /* The bounds of each private variable, from the last time that its address was taken. There is no
   * recursion, so only that instance of it can be alive. */
  clobj_bounds *variables;
#endif
  local uchar *local_scratch;
  uchar *private_scratch;

  int countdown; /* iterations until the next look at the report */
  ulong polls, max_polls;
  bool stopped;  /* its loops must end */
  bool unplaced; /* it has passed the limit, and the loop to name is yet to be found */

  volatile local uint *ballots;
  uint vote_count, grace;
  bool group_stopped;
  bool group_has_parted; /* some of the group have missed a barrier */

  /* These are apart from the rest, so that the rest can stay in registers. */
  struct clobj_tally *tally;
  struct clobj_watcher *watcher;
} clobj_state;

/* After a barrier in a branch, POCL 7.1 can give a work-item its neighbour's global id. Its other ids
 * are right, and all its groups have the same size. */
#ifdef POCL_DEVICE_ADDRESS_BITS
CLOBJ_INLINE __attribute__((overloadable)) size_t clobj_global_id(uint axis) {
  return get_global_offset(axis) + get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}
#define get_global_id clobj_global_id

CLOBJ_INLINE __attribute__((overloadable)) size_t clobj_global_linear_id(void) {
  size_t number = 0;
  for (int axis = 2; axis >= 0; axis--)
    number = number * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
  return number;
}
#if __OPENCL_C_VERSION__ >= 200
#define get_global_linear_id clobj_global_linear_id
#endif
#endif

CLOBJ_INLINE uint clobj_item_number(void) {
  ulong x = get_global_id(0) - get_global_offset(0);
  ulong y = get_global_id(1) - get_global_offset(1);
  ulong z = get_global_id(2) - get_global_offset(2);
  ulong number = x + get_global_size(0) * (y + get_global_size(1) * z);
  return number < CLOBJ_NO_ITEM ? (uint)number : CLOBJ_NO_ITEM - 1;
}

CLOBJ_INLINE uint clobj_group_number(void) {
  return get_group_id(0) +
         get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
}

CLOBJ_INLINE uint clobj_lane_number(void) {
  return get_local_id(0) +
         get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

CLOBJ_INLINE uint clobj_group_size(void) {
  return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

/* Notes a fault if `happened` and it is the first. There is no branch here, nor in the checks of an
 * access: a compiler takes minutes over a kernel with thousands of them. */
CLOBJ_INLINE void clobj_note(clobj_state *state, bool happened, uint site, uint object, long offset,
                             size_t size) {
  uint fault = state->fault;
  long old_offset = state->offset;
  size_t old_size = state->size;
  bool is_first = happened & (fault == 0);
  state->fault = is_first ? site << CLOBJ_OBJECT_BITS | (object & CLOBJ_OBJECT_MASK) : fault;
  state->offset = is_first ? offset : old_offset;
  state->size = is_first ? size : old_size;
}

/* A part of the buffer that the kernel reports to. */
#define CLOBJ_PART(state, type, offset) ((global type *)((global uchar *)(state)->header + (offset)))
