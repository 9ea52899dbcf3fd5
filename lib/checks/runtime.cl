/* The functions that a checked source calls. It follows report.h and the macros that the rewriter
 * defines for one source: the CLOBJ_..._SCRATCH sizes, CLOBJ_CHECKS_ALIGNMENT, CLOBJ_SEARCHES and
 * CLOBJ_HAS_GROUP_LOOPS.
 *
 * A work-item never leaves early, since the others may wait for it at a barrier. It notes its first
 * fault in private memory, sends the faulty access to scratch memory, and reports when it ends. */

#define CLOBJ_INLINE static inline __attribute__((always_inline))

/* A loop looks at the report once in this many iterations. */
#define CLOBJ_POLL_INTERVAL 4096
/* A loop that has a barrier must end for the whole group at once. If a work-item goes on for this
 * many iterations without reaching the barrier, it leaves alone. */
#define CLOBJ_GRACE_ITERATIONS 65536

/* The object that a pointer points into. */
typedef struct {
  size_t base, size;
  uint object;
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
  /* The kernel's buffers and local arrays, for pointers whose object is unknown. */
  const clobj_bounds *objects;
  uint global_count, local_count;
  bool trusts_unknown; /* global pointers may lead to memory that is not among them */
  local uchar *local_scratch;
  uchar *private_scratch;
  int countdown; /* iterations until the next look at the report */
  ulong polls, max_polls;
  bool stopped;   /* its loops must end */
  bool unplaced;  /* it has passed the limit, and the loop to name is yet to be found */
  uint grace, parity;
  bool group_stopped;
  volatile local uint *group_flags;
} clobj_state;

constant uchar clobj_constant_scratch[CLOBJ_CONSTANT_SCRATCH]
    __attribute__((aligned(CLOBJ_SCRATCH_ALIGNMENT))) = {0};

CLOBJ_INLINE uint clobj_item_number(void) {
  ulong x = get_global_id(0) - get_global_offset(0);
  ulong y = get_global_id(1) - get_global_offset(1);
  ulong z = get_global_id(2) - get_global_offset(2);
  ulong number = x + get_global_size(0) * (y + get_global_size(1) * z);
  return number < CLOBJ_NO_ITEM ? (uint)number : CLOBJ_NO_ITEM - 1;
}

/* Notes a fault if `happened` and it is the first. There is no branch here, nor in the checks of an
 * access: a compiler takes minutes over a kernel with thousands of them. */
CLOBJ_INLINE void clobj_note(clobj_state *state, bool happened, uint site, uint object, long offset,
                             size_t size) {
  uint fault = state->fault;
  long old_offset = state->offset;
  size_t old_size = state->size;
  bool is_first = happened & (fault == 0);
  state->fault = is_first ? site << CLOBJ_OBJECT_BITS | object : fault;
  state->offset = is_first ? offset : old_offset;
  state->size = is_first ? size : old_size;
}

/* ---- Starting and ending a kernel ---- */

CLOBJ_INLINE void clobj_begin(clobj_state *state, global clobj_report *report, ulong max_iterations,
                              uint trusts_unknown) {
  state->header = &report->header;
  state->item = clobj_item_number();
  state->fault = 0;
  state->offset = state->size = 0;
  state->global_count = state->local_count = 0;
  state->trusts_unknown = trusts_unknown;
  state->countdown = 0; /* so the first iteration sees whether the launch is being stopped */
  state->polls = 0;
  state->max_polls = max_iterations / CLOBJ_POLL_INTERVAL + 1;
  state->stopped = state->unplaced = state->group_stopped = false;
  state->grace = state->parity = 0;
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

/* ---- Bounds ---- */

CLOBJ_INLINE void clobj_set(clobj_bounds *bounds, size_t base, size_t size, uint object) {
  bounds->base = base;
  bounds->size = size;
  bounds->object = object;
}

CLOBJ_INLINE void clobj_copy(clobj_bounds *to, const clobj_bounds *from) {
  clobj_set(to, from->base, from->size, from->object);
}

CLOBJ_INLINE bool clobj_holds(const clobj_bounds *bounds, size_t address, size_t size) {
  return (bounds->size >= size) & (address - bounds->base <= bounds->size - size);
}

#define CLOBJ_GLOBAL 0
#define CLOBJ_LOCAL 1
#define CLOBJ_OTHER 2

/* Bounds that hold every address but 0. */
#define CLOBJ_ANYWHERE 1, (size_t)-2, CLOBJ_OBJECT_UNKNOWN

/* Gives bounds to a pointer that was loaded from memory, or made from an integer. They are those of
 * the nearest of the kernel's objects in its address space. Private and constant objects are not
 * listed, and a pointer to where one object ends and the next begins could belong to either. */
CLOBJ_INLINE void clobj_find(const clobj_state *state, int space, size_t address, clobj_bounds *to) {
  clobj_set(to, CLOBJ_ANYWHERE);
  if (address == 0 && space != CLOBJ_LOCAL) {
    clobj_set(to, 0, 0, CLOBJ_OBJECT_NULL);
    return;
  }
  if (space == CLOBJ_OTHER || (space == CLOBJ_GLOBAL && state->trusts_unknown))
    return;

  uint first = space == CLOBJ_GLOBAL ? 0 : state->global_count;
  uint end = space == CLOBJ_GLOBAL ? state->global_count : first + state->local_count;
  size_t least = (size_t)-1;
  for (uint i = first; i < end; i++) {
    const clobj_bounds *object = &state->objects[i];
    size_t distance = 0;
    if (address < object->base)
      distance = object->base - address;
    else if (address - object->base > object->size)
      distance = address - object->base - object->size;

    if (distance == 0 && least == 0)
      clobj_set(to, CLOBJ_ANYWHERE);
    if (object->size > 0 && distance < least) {
      least = distance;
      clobj_copy(to, object);
    }
  }
}

/* Whether `size` bytes may be accessed at `address`. If not, notes the fault. */
CLOBJ_INLINE bool clobj_allows(clobj_state *state, size_t address, size_t size, size_t alignment,
                               const clobj_bounds *bounds, uint site) {
  bool allowed = clobj_holds(bounds, address, size);
#if CLOBJ_CHECKS_ALIGNMENT
  allowed &= (address & (alignment - 1)) == 0;
#endif
  clobj_note(state, !allowed, site, bounds->object, (ptrdiff_t)(address - bounds->base),
             bounds->size);
  return allowed;
}

/* With a generic address space, a pointer must give the same number however it has been converted. */
#if defined(__opencl_c_generic_address_space) || __OPENCL_C_VERSION__ == 200
#define CLOBJ_CONVERTED(pointer) ((size_t)(const volatile void *)(pointer))
#else
#define CLOBJ_CONVERTED(pointer) ((size_t)(pointer))
#endif
#define clobj_address_global(pointer) CLOBJ_CONVERTED(pointer)
#define clobj_address_local(pointer) CLOBJ_CONVERTED(pointer)
#define clobj_address_private(pointer) CLOBJ_CONVERTED(pointer)
#define clobj_address_constant(pointer) ((size_t)(pointer))

/* These exist once for each address space. Private stands for generic too. Each returns its pointer,
 * so that the pointer's expression is evaluated once, and before its bounds are read. */
#define CLOBJ_DEFINE_SPACE(name, SPACE, number, scratch)                                           \
  CLOBJ_INLINE SPACE void *clobj_access_##name(                                                    \
      clobj_state *state, const volatile SPACE void *pointer, size_t skip, size_t size,            \
      size_t alignment, bool writes, const clobj_bounds *bounds, uint site) {                      \
    SPACE void *wanted = (SPACE void *)pointer, *spare = (SPACE void *)(scratch);                  \
    size_t address = clobj_address_##name(pointer) + skip;                                         \
    return clobj_allows(state, address, size, alignment, bounds, site) ? wanted : spare;           \
  }                                                                                                \
                                                                                                   \
  CLOBJ_INLINE bool clobj_range_##name(clobj_state *state, const volatile SPACE void *pointer,     \
                                       size_t size, const clobj_bounds *bounds, uint site) {       \
    return clobj_allows(state, clobj_address_##name(pointer), size, 1, bounds, site);              \
  }                                                                                                \
                                                                                                   \
  CLOBJ_INLINE SPACE void *clobj_find_##name(const clobj_state *state,                             \
                                             const volatile SPACE void *pointer,                   \
                                             clobj_bounds *to) {                                   \
    clobj_find(state, number, clobj_address_##name(pointer), to);                                  \
    return (SPACE void *)pointer;                                                                  \
  }                                                                                                \
                                                                                                   \
  CLOBJ_INLINE SPACE void *clobj_keep_##name(const volatile SPACE void *pointer, clobj_bounds *to, \
                                             const clobj_bounds *from) {                           \
    clobj_copy(to, from);                                                                          \
    return (SPACE void *)pointer;                                                                  \
  }                                                                                                \
                                                                                                   \
  CLOBJ_INLINE SPACE void *clobj_narrow_##name(const volatile SPACE void *member, size_t size,     \
                                               uint object, clobj_bounds *to,                      \
                                               const clobj_bounds *whole) {                        \
    size_t address = clobj_address_##name(member), base = whole->base, whole_size = whole->size;   \
    uint whole_object = whole->object;                                                             \
    bool inside = clobj_holds(whole, address, size);                                               \
    clobj_set(to, inside ? address : base, inside ? size : whole_size,                             \
              inside ? object : whole_object);                                                     \
    return (SPACE void *)member;                                                                   \
  }

CLOBJ_DEFINE_SPACE(global, global, CLOBJ_GLOBAL,
                   (global uchar *)state->header + CLOBJ_SCRATCH_OFFSET +
                       (writes ? CLOBJ_GLOBAL_SCRATCH : 0))
CLOBJ_DEFINE_SPACE(local, local, CLOBJ_LOCAL, state->local_scratch)
CLOBJ_DEFINE_SPACE(constant, constant, CLOBJ_OTHER, clobj_constant_scratch)
#define CLOBJ_NO_QUALIFIER
CLOBJ_DEFINE_SPACE(private, CLOBJ_NO_QUALIFIER, CLOBJ_OTHER, state->private_scratch)

/* ---- What the rewriter writes around expressions ---- */

/* The type of a pointer, or of the pointer that an array decays to. */
#define CLOBJ_TYPE(pointer) __typeof__(&*(pointer))

/* The pointer, if `size` bytes at `skip` bytes from it may be accessed; else one to scratch memory. */
#define CLOBJ_ACCESS(pointer, space, skip, size, alignment, writes, bounds, site)                  \
  ((CLOBJ_TYPE(pointer))clobj_access##space(clobj, pointer, skip, size, alignment, writes, bounds, \
                                            site))

/* The pointer, with its bounds copied to `to`. */
#define CLOBJ_KEEP(pointer, space, to, from)                                                       \
  ((CLOBJ_TYPE(pointer))clobj_keep##space(pointer, to, from))

/* The pointer, with the bounds that clobj_find gives it stored in `to`. */
#define CLOBJ_FIND(pointer, space, to) ((CLOBJ_TYPE(pointer))clobj_find##space(clobj, pointer, to))

/* An array in a struct. `to` gets its own bounds if it lies inside `whole`, and those if not. */
#define CLOBJ_MEMBER(array, space, object, to, whole)                                              \
  (*(__typeof__(&(array)))clobj_narrow##space(&(array), sizeof(array), object, to, whole))

/* A variable, with its bounds stored in `to`. */
#define CLOBJ_VARIABLE(name, space, object, to)                                                    \
  (*(clobj_set(to, clobj_address##space(&name), sizeof name, object), &name))

/* For vload and vstore: the pointer to vector number `index`, where each takes `stride` elements. */
#define CLOBJ_VECTOR(index, pointer, stride) ((pointer) + (size_t)(index) * (stride))

/* The bytes from the first to the end of the last of `count` elements, or too many for any object. */
CLOBJ_INLINE size_t clobj_span(size_t count, size_t stride, size_t element) {
  size_t most = (size_t)-1 / 4 / element;
  if (count > most || stride > most || (stride > 0 && count - 1 > most / stride))
    return (size_t)-1 / 2;
  return ((count - 1) * stride + 1) * element;
}

/* A faulty copy is made with no elements. The stride applies to the side that is in global memory. */
#define CLOBJ_STRIDED_COPY(to, from, count, stride, event, to_space, to_bounds, to_site,           \
                           from_space, from_bounds, from_site, to_global)                          \
  ({                                                                                               \
    CLOBJ_TYPE(to) clobj_to = (to);                                                                \
    CLOBJ_TYPE(from) clobj_from = (from);                                                          \
    size_t clobj_count = (count), clobj_stride = (stride);                                         \
    size_t clobj_packed = clobj_span(clobj_count, 1, sizeof *clobj_to);                            \
    size_t clobj_spread = clobj_span(clobj_count, clobj_stride, sizeof *clobj_to);                 \
    bool clobj_fits =                                                                              \
        clobj_count > 0 &&                                                                         \
        clobj_range##from_space(clobj, clobj_from, to_global ? clobj_packed : clobj_spread,        \
                                from_bounds, from_site) &&                                         \
        clobj_range##to_space(clobj, clobj_to, to_global ? clobj_spread : clobj_packed, to_bounds, \
                              to_site);                                                            \
    async_work_group_strided_copy(clobj_to, clobj_from, clobj_fits ? clobj_count : 0,              \
                                  clobj_stride, event);                                            \
  })
#define CLOBJ_COPY(to, from, count, event, to_space, to_bounds, to_site, from_space, from_bounds,  \
                   from_site, to_global)                                                           \
  CLOBJ_STRIDED_COPY(to, from, count, 1, event, to_space, to_bounds, to_site, from_space,          \
                     from_bounds, from_site, to_global)

/* An image has a site for each of its dimensions, the first of which is `site`. */
CLOBJ_INLINE bool clobj_in_image(clobj_state *state, int x, int y, int z, int width, int height,
                                 int depth, uint object, uint site) {
  bool in_row = (uint)x < (uint)width, in_plane = (uint)y < (uint)height;
  bool in_volume = (uint)z < (uint)depth;
  clobj_note(state, !in_row, site, object, x, width);
  clobj_note(state, !in_plane, site + 1, object, y, height);
  clobj_note(state, !in_volume, site + 2, object, z, depth);
  return in_row & in_plane & in_volume;
}

#define CLOBJ_WRITE_IMAGE(write, image, place, colour, type, x, y, z, height, depth, object, site) \
  ({                                                                                               \
    type clobj_at = (place);                                                                       \
    if (clobj_in_image(clobj, x, y, z, get_image_width(image), height, depth, object, site))       \
      write(image, clobj_at, colour);                                                              \
  })
#define CLOBJ_WRITE_1D(write, image, place, colour, object, site)                                  \
  CLOBJ_WRITE_IMAGE(write, image, place, colour, int, clobj_at, 0, 0, 1, 1, object, site)
#define CLOBJ_WRITE_1D_ARRAY(write, image, place, colour, object, site)                            \
  CLOBJ_WRITE_IMAGE(write, image, place, colour, int2, clobj_at.x, clobj_at.y, 0,                  \
                    get_image_array_size(image), 1, object, site)
#define CLOBJ_WRITE_2D(write, image, place, colour, object, site)                                  \
  CLOBJ_WRITE_IMAGE(write, image, place, colour, int2, clobj_at.x, clobj_at.y, 0,                  \
                    get_image_height(image), 1, object, site)
#define CLOBJ_WRITE_2D_ARRAY(write, image, place, colour, object, site)                            \
  CLOBJ_WRITE_IMAGE(write, image, place, colour, int4, clobj_at.x, clobj_at.y, clobj_at.z,         \
                    get_image_height(image), get_image_array_size(image), object, site)
#define CLOBJ_WRITE_3D(write, image, place, colour, object, site)                                  \
  CLOBJ_WRITE_IMAGE(write, image, place, colour, int4, clobj_at.x, clobj_at.y, clobj_at.z,         \
                    get_image_height(image), get_image_depth(image), object, site)

/* A divisor of zero is replaced by one. */
CLOBJ_INLINE ulong clobj_divisor(clobj_state *state, ulong divisor, uint site) {
  clobj_note(state, divisor == 0, site, CLOBJ_OBJECT_NULL, 0, 0);
  return divisor + (divisor == 0);
}
#define CLOBJ_DIVISOR(value, type, site) ((type)clobj_divisor(clobj, value, site))

/* ---- Loops ---- */

/* Decides whether the work-item's loops must end. `began` is the number of polls when this loop was
 * entered. Those above an endless work-item stop at once, and those below it go on, so that the
 * lowest one is reported whichever ran first. */
CLOBJ_INLINE bool clobj_poll(clobj_state *state, ulong began, uint site) {
  if (!state->stopped) {
    state->polls++;
    /* After a fault a work-item reads zeros, with which a correct loop may never end. */
    if (state->fault != 0 || state->header->interrupted ||
        state->header->first_endless < state->item) {
      state->stopped = true;
    } else if (state->polls > state->max_polls) {
      state->stopped = state->unplaced = true;
      atomic_min((volatile global uint *)&state->header->first_endless, state->item);
      state->fault = site << CLOBJ_OBJECT_BITS;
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

/* For a loop that has a barrier. */
CLOBJ_INLINE bool clobj_group_loop_ends(clobj_state *state, ulong began, uint site) {
  bool alone = clobj_loop_ends(state, began, site) && ++state->grace > CLOBJ_GRACE_ITERATIONS;
  return state->group_stopped || alone;
}

/* Tells the whole group, across one of the source's own barriers, whether any of its work-items has
 * stopped. Two flags are used alternately, so that none is written while a slow work-item reads it. */
CLOBJ_INLINE void clobj_before_barrier(clobj_state *state) {
  if (state->stopped)
    state->group_flags[state->parity] = 1;
}

CLOBJ_INLINE void clobj_after_barrier(clobj_state *state) {
  if (state->group_flags[state->parity])
    state->group_stopped = true;
  state->parity ^= 1;
  state->grace = 0;
}

CLOBJ_INLINE void clobj_clear_group_flags(clobj_state *state, volatile local uint *flags) {
  state->group_flags = flags;
  flags[0] = flags[1] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

#if CLOBJ_HAS_GROUP_LOOPS
#define CLOBJ_BARRIER(call) (clobj_before_barrier(clobj), call, clobj_after_barrier(clobj))
#define CLOBJ_FENCES(fences) ((fences) | CLK_LOCAL_MEM_FENCE)
#else
#define CLOBJ_BARRIER(call) call
#define CLOBJ_FENCES(fences) fences
#endif

/* ---- What the rewriter writes at the start of a function ---- */

/* The first two bounds are those of a null pointer and of one that may point anywhere. */
#define CLOBJ_BEGIN_FUNCTION(variables)                                                            \
  clobj_bounds clobj_b0, clobj_b1;                                                                 \
  clobj_set(&clobj_b0, 0, 0, CLOBJ_OBJECT_NULL);                                                   \
  clobj_set(&clobj_b1, CLOBJ_ANYWHERE);                                                            \
  variables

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

#define CLOBJ_BEGIN_GROUP_0
#if CLOBJ_HAS_GROUP_LOOPS
#define CLOBJ_BEGIN_GROUP_1                                                                        \
  local uint clobj_group_flags[2];                                                                 \
  clobj_clear_group_flags(clobj, clobj_group_flags)
#else
#define CLOBJ_BEGIN_GROUP_1
#endif

#define CLOBJ_BEGIN_KERNEL(object_count, has_barrier)                                              \
  clobj_state clobj_own_state, *clobj = &clobj_own_state;                                          \
  clobj_bounds clobj_objects[object_count];                                                        \
  clobj_begin(clobj, clobj_out, clobj_limit, clobj_trusts_unknown || CLOBJ_HAS_GLOBAL_VARIABLES);  \
  clobj->objects = clobj_objects;                                                                  \
  CLOBJ_BEGIN_LOCAL;                                                                               \
  CLOBJ_BEGIN_PRIVATE;                                                                             \
  CLOBJ_BEGIN_GROUP_##has_barrier

/* The list has the global buffers first, and then all that is in local memory. */
#define CLOBJ_LIST(slot, position, count)                                                          \
  if (CLOBJ_SEARCHES)                                                                              \
  clobj_copy(&clobj_objects[position], &clobj_b##slot), clobj->count++
#define CLOBJ_LIST_LOCAL(name, position, object)                                                   \
  if (CLOBJ_SEARCHES)                                                                              \
  clobj_set(&clobj_objects[position], clobj_address_local(&name), sizeof name, object),            \
      clobj->local_count = position + 1 - clobj->global_count
