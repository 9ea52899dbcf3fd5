/* Checking accesses to memory, and divisions. */

constant uchar clobj_constant_scratch[CLOBJ_CONSTANT_SCRATCH]
    __attribute__((aligned(CLOBJ_SCRATCH_ALIGNMENT))) = {0};

/* ---- Bounds ---- */

CLOBJ_INLINE void clobj_set(clobj_bounds *bounds, size_t base, size_t size, uint object) {
  bounds->base = base;
  bounds->size = size;
  bounds->object = object;
#if CLOBJ_OBSERVES
  bounds->origin = base;
#endif
#if CLOBJ_SEARCHES_PRIVATE
  bounds->is_guess = false;
#endif
}

CLOBJ_INLINE void clobj_copy(clobj_bounds *to, const clobj_bounds *from) {
  to->base = from->base;
  to->size = from->size;
  to->object = from->object;
#if CLOBJ_OBSERVES
  to->origin = from->origin;
#endif
#if CLOBJ_SEARCHES_PRIVATE
  to->is_guess = from->is_guess;
#endif
}

CLOBJ_INLINE bool clobj_holds(const clobj_bounds *bounds, size_t address, size_t size) {
  return (bounds->size >= size) & (address - bounds->base <= bounds->size - size);
}

#define CLOBJ_GLOBAL 0
#define CLOBJ_LOCAL 1
#define CLOBJ_CONSTANT 2
#define CLOBJ_PRIVATE 3

/* Bounds that hold every address but 0. */
#define CLOBJ_ANYWHERE 1, (size_t)-2, CLOBJ_OBJECT_UNKNOWN

/* How far an address is from an object. The address just after its end is at distance 0. */
CLOBJ_INLINE size_t clobj_distance(const clobj_bounds *object, size_t address) {
  if (address < object->base)
    return object->base - address;
  return address - object->base > object->size ? address - object->base - object->size : 0;
}

#if CLOBJ_SEARCHES_PRIVATE
/* A private pointer may point into the private variables, and a generic one also into the regions
 * in global and local memory. */
CLOBJ_INLINE uint clobj_candidate_count(const clobj_state *state) {
  uint regions = CLOBJ_SEARCHES_GENERIC ? state->region_end - CLOBJ_FIRST_GLOBAL_REGION : 0;
  return CLOBJ_VARIABLE_COUNT + regions;
}

CLOBJ_INLINE const clobj_bounds *clobj_candidate(const clobj_state *state, uint number) {
  if (number < CLOBJ_VARIABLE_COUNT)
    return &state->variables[number];
  return &state->regions[number - CLOBJ_VARIABLE_COUNT + CLOBJ_FIRST_GLOBAL_REGION];
}

/* Private variables lie side by side, and one may have the memory of another that has ended. So the
 * nearest only gives a fault its name, and an access is allowed if it is inside any of them. */
CLOBJ_INLINE void clobj_guess(const clobj_state *state, size_t address, clobj_bounds *to) {
  clobj_set(to, 0, 0, CLOBJ_OBJECT_NULL);
  size_t least = (size_t)-1;
  for (uint i = 0; i < clobj_candidate_count(state); i++) {
    const clobj_bounds *object = clobj_candidate(state, i);
    size_t distance = clobj_distance(object, address);
    if (object->size > 0 && (distance < least || clobj_holds(object, address, 1))) {
      least = distance;
      clobj_set(to, object->base, object->size, object->object & CLOBJ_OBJECT_MASK);
    }
  }
  to->is_guess = true;
}
#endif

/* Whether a pointer with these bounds may reach `size` bytes at `address`. */
CLOBJ_INLINE bool clobj_reaches(const clobj_state *state, const clobj_bounds *bounds,
                                size_t address, size_t size) {
  bool reaches = clobj_holds(bounds, address, size);
#if CLOBJ_SEARCHES_PRIVATE
  if (bounds->is_guess)
    for (uint i = 0; !reaches && i < clobj_candidate_count(state); i++)
      reaches = clobj_holds(clobj_candidate(state, i), address, size);
#endif
  return reaches;
}

/* Gives bounds to a pointer that was loaded from memory, or made from an integer. They are those of
 * the nearest of the kernel's objects in its address space. Constant memory is not
 * searched, and a pointer to where one object ends and the next begins could belong to either. */
CLOBJ_INLINE void clobj_find(const clobj_state *state, int space, size_t address, clobj_bounds *to) {
  clobj_set(to, CLOBJ_ANYWHERE);
  if (address == 0 && space != CLOBJ_LOCAL) {
    clobj_set(to, 0, 0, CLOBJ_OBJECT_NULL);
    return;
  }
#if CLOBJ_SEARCHES_PRIVATE
  if (space == CLOBJ_PRIVATE && !(CLOBJ_SEARCHES_GENERIC && state->trusts_unknown))
    clobj_guess(state, address, to);
#endif
  if (space >= CLOBJ_CONSTANT || (space == CLOBJ_GLOBAL && state->trusts_unknown))
    return;

  uint first = space == CLOBJ_GLOBAL ? CLOBJ_FIRST_GLOBAL_REGION : CLOBJ_FIRST_LOCAL_REGION;
  uint end = space == CLOBJ_GLOBAL ? CLOBJ_FIRST_LOCAL_REGION : state->region_end;
  size_t least = (size_t)-1;
  for (uint i = first; i < end; i++) {
    const clobj_bounds *object = &state->regions[i];
    size_t distance = clobj_distance(object, address);
    bool is_same_memory = object->base == to->base && object->size == to->size;
    if (distance == 0 && least == 0 && !is_same_memory)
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
  bool allowed = clobj_reaches(state, bounds, address, size);
#if CLOBJ_CHECKS_ALIGNMENT
  allowed &= (address & (alignment - 1)) == 0;
#endif
  clobj_note(state, !allowed, site, bounds->object, (ptrdiff_t)(address - bounds->base),
             bounds->size);
  return allowed;
}

/* Shows an access to the counts and the race check, in a kernel that has them. For `sample` and
 * `counter`, see clobj_count_access. */
CLOBJ_INLINE void clobj_observe(clobj_state *state, int space, bool allowed, size_t address,
                                size_t size, uint how, const clobj_bounds *bounds, uint site,
                                int sample, int counter, void *pending) {
#if CLOBJ_COUNTS
  clobj_count_access(state, address, size, how, bounds, sample, counter);
#endif
#if CLOBJ_RACES
  if (space != CLOBJ_CONSTANT)
    clobj_watch_access(state, allowed, address, size, how, bounds, site, pending);
#endif
}

/* With a generic address space, a pointer must give the same number however it has been converted.
 * Under OpenCL C 2.0, POCL 3.1 claims one that it lacks, so the types are asked too. */
#if defined(__opencl_c_generic_address_space) || __OPENCL_C_VERSION__ == 200
#define CLOBJ_WIDEST(SPACE)                                                                        \
  __typeof__(__builtin_choose_expr(__builtin_types_compatible_p(void *, private void *),           \
                                   (const volatile SPACE void *)0, (const volatile void *)0))
#define clobj_address_global(pointer) ((size_t)(CLOBJ_WIDEST(global))(pointer))
#define clobj_address_local(pointer) ((size_t)(CLOBJ_WIDEST(local))(pointer))
#define clobj_address_private(pointer) ((size_t)(const volatile void *)(pointer))
#else
#define clobj_address_global(pointer) ((size_t)(pointer))
#define clobj_address_local(pointer) ((size_t)(pointer))
#define clobj_address_private(pointer) ((size_t)(pointer))
#endif
#define clobj_address_constant(pointer) ((size_t)(pointer))

#if CLOBJ_SEARCHES_PRIVATE
#define CLOBJ_SETTLE_GUESS(bounds, is_known) (bounds)->is_guess &= !(is_known)
#else
#define CLOBJ_SETTLE_GUESS(bounds, is_known)
#endif

/* These exist once for each address space. Private stands for generic too. Each returns its pointer,
 * so that the pointer's expression is evaluated once, and before its bounds are read. */
#define CLOBJ_DEFINE_SPACE(name, SPACE, number, scratch)                                           \
  CLOBJ_INLINE SPACE void *clobj_access_##name(                                                    \
      clobj_state *state, const volatile SPACE void *pointer, size_t skip, size_t size,            \
      size_t alignment, uint how, const clobj_bounds *bounds, uint site, bool observed,            \
      int sample, int counter, void *pending) {                                                    \
    SPACE void *wanted = (SPACE void *)pointer, *spare = (SPACE void *)(scratch);                  \
    size_t address = clobj_address_##name(pointer) + skip;                                         \
    bool allowed = clobj_allows(state, address, size, alignment, bounds, site);                    \
    if (CLOBJ_OBSERVES && observed)                                                                \
      clobj_observe(state, number, allowed, address, size, how, bounds, site, sample, counter,     \
                    pending);                                                                      \
    return allowed ? wanted : spare;                                                               \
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
  CLOBJ_INLINE SPACE void *clobj_narrow_##name(const clobj_state *state,                           \
                                               const volatile SPACE void *member, size_t size,     \
                                               uint object, clobj_bounds *to,                      \
                                               const clobj_bounds *whole) {                        \
    size_t address = clobj_address_##name(member);                                                 \
    bool inside = clobj_reaches(state, whole, address, size);                                      \
    clobj_copy(to, whole);                                                                         \
    size_t base = to->base, whole_size = to->size;                                                 \
    uint whole_object = to->object, own_object = (whole_object & ~CLOBJ_OBJECT_MASK) | object;     \
    to->base = inside ? address : base;                                                            \
    to->size = inside ? size : whole_size;                                                         \
    to->object = inside ? own_object : whole_object;                                               \
    CLOBJ_SETTLE_GUESS(to, inside);                                                                \
    return (SPACE void *)member;                                                                   \
  }

CLOBJ_DEFINE_SPACE(global, global, CLOBJ_GLOBAL,
                   (global uchar *)state->header + CLOBJ_SCRATCH_OFFSET +
                       (how & CLOBJ_WRITES ? CLOBJ_GLOBAL_SCRATCH : 0))
CLOBJ_DEFINE_SPACE(local, local, CLOBJ_LOCAL, state->local_scratch)
CLOBJ_DEFINE_SPACE(constant, constant, CLOBJ_CONSTANT, clobj_constant_scratch)
#define CLOBJ_NO_QUALIFIER
CLOBJ_DEFINE_SPACE(private, CLOBJ_NO_QUALIFIER, CLOBJ_PRIVATE, state->private_scratch)

/* ---- What the rewriter writes around expressions ---- */

/* The type of a pointer, or of the pointer that an array decays to. */
#define CLOBJ_TYPE(pointer) __typeof__(&*(pointer))

/* The pointer, if `size` bytes at `skip` bytes from it may be accessed; else one to scratch memory. */
#define CLOBJ_ACCESS(pointer, space, skip, size, alignment, how, bounds, site, observation)        \
  ((CLOBJ_TYPE(pointer))clobj_access##space(clobj, pointer, skip, size, alignment, how, bounds,    \
                                            site, observation))

/* The last argument of CLOBJ_ACCESS is one of these. */
#define CLOBJ_UNOBSERVED false, -1, -1, 0
#define CLOBJ_OBSERVED(sample, counter, pending)                                                   \
  true, sample < 0 ? -1 : clobj_first_sample + sample,                                             \
      counter < 0 ? -1 : clobj_first_counter + counter, pending

/* The pointer, with its bounds copied to `to`. */
#define CLOBJ_KEEP(pointer, space, to, from)                                                       \
  ((CLOBJ_TYPE(pointer))clobj_keep##space(pointer, to, from))

/* The pointer, with the bounds that clobj_find gives it stored in `to`. */
#define CLOBJ_FIND(pointer, space, to) ((CLOBJ_TYPE(pointer))clobj_find##space(clobj, pointer, to))

/* An array in a struct. `to` gets its own bounds if it lies inside `whole`, and those if not. */
#define CLOBJ_MEMBER(array, space, object, to, whole)                                              \
  (*(__typeof__(&(array)))clobj_narrow##space(clobj, &(array), sizeof(array), object, to, whole))

/* A variable, with its bounds stored in `to`. */
#define CLOBJ_VARIABLE(name, space, object, to)                                                    \
  (*(clobj_set(to, clobj_address##space(&name), sizeof name, object), &name))

/* A private variable. In a kernel that searches for private pointers, it can now be found. */
#if CLOBJ_SEARCHES_PRIVATE
#define CLOBJ_LISTED(name, number, object)                                                         \
  CLOBJ_VARIABLE(name, _private, object, &clobj->variables[clobj_first_variable + number])
#else
#define CLOBJ_LISTED(name, number, object) name
#endif

/* The same, with its bounds stored in `to`. */
#define CLOBJ_PRIVATE_VARIABLE(name, number, object, to)                                           \
  (*(clobj_set(to, clobj_address_private(&name), sizeof name, object),                             \
     &CLOBJ_LISTED(name, number, object)))

/* A string, with its bounds stored in `to`. */
#define CLOBJ_STRING(string, object, to)                                                           \
  ((CLOBJ_TYPE(string))clobj_string(string, sizeof(string), object, to))

CLOBJ_INLINE constant void *clobj_string(constant void *text, size_t size, uint object,
                                         clobj_bounds *to) {
  clobj_set(to, clobj_address_constant(text), size, object);
  return text;
}

/* For an array that has no address: the index if it is below `length`, and else 0. */
CLOBJ_INLINE long clobj_index(clobj_state *state, long index, size_t length, size_t element,
                              uint object, uint site) {
  bool allowed = (ulong)index < length;
  clobj_note(state, !allowed, site, object, (ulong)index * element, length * element);
  return allowed ? index : 0;
}

/* For vload and vstore: the pointer to vector number `index`, where each takes `stride` elements. */
#define CLOBJ_VECTOR(index, pointer, stride) ((pointer) + (size_t)(index) * (stride))

/* The bytes from the first to the end of the last of `count` elements, or too many for any object. */
CLOBJ_INLINE size_t clobj_span(size_t count, size_t stride, size_t element) {
  size_t most = (size_t)-1 / 4 / element;
  if (count > most || stride > most || (stride > 0 && count - 1 > most / stride))
    return (size_t)-1 / 2;
  return ((count - 1) * stride + 1) * element;
}

#if !CLOBJ_RACES
#define CLOBJ_WATCH_COPY(to_space, to_bounds, to_site, to_stride, from_space, from_bounds,         \
                         from_site, from_stride)
#endif

/* A group's copy is counted by its first work-item. */
#if CLOBJ_COUNTS
#define CLOBJ_COUNT_COPY(to_space, to_bounds, to_size, from_space, from_bounds, from_size, counter) \
  if (clobj_count > 0) {                                                                           \
    CLOBJ_ADD(counter, clobj_lane_number() == 0 ? clobj_count : 0);                                \
    clobj_count_access(clobj, clobj_address##to_space(clobj_to), to_size, CLOBJ_WRITES, to_bounds, \
                       -1, -1);                                                                    \
    clobj_count_access(clobj, clobj_address##from_space(clobj_from), from_size, CLOBJ_READS,       \
                       from_bounds, -1, -1);                                                       \
  }
#else
#define CLOBJ_COUNT_COPY(to_space, to_bounds, to_size, from_space, from_bounds, from_size, counter)
#endif

/* A faulty copy is made with no elements. The stride applies to the side that is in global memory. */
#define CLOBJ_STRIDED_COPY(to, from, count, stride, event, to_space, to_bounds, to_site,           \
                           from_space, from_bounds, from_site, to_global, counter)                 \
  ({                                                                                               \
    CLOBJ_TYPE(to) clobj_to = (to);                                                                \
    CLOBJ_TYPE(from) clobj_from = (from);                                                          \
    size_t clobj_count = (count), clobj_stride = (stride);                                         \
    size_t clobj_to_stride = to_global ? clobj_stride : 1;                                         \
    size_t clobj_from_stride = to_global ? 1 : clobj_stride;                                       \
    size_t clobj_to_size = clobj_span(clobj_count, clobj_to_stride, sizeof *clobj_to);             \
    size_t clobj_from_size = clobj_span(clobj_count, clobj_from_stride, sizeof *clobj_to);         \
    bool clobj_fits =                                                                              \
        clobj_count > 0 &&                                                                         \
        clobj_range##from_space(clobj, clobj_from, clobj_from_size, from_bounds, from_site) &&     \
        clobj_range##to_space(clobj, clobj_to, clobj_to_size, to_bounds, to_site);                 \
    CLOBJ_COUNT_COPY(to_space, to_bounds, clobj_to_size, from_space, from_bounds, clobj_from_size, \
                     counter)                                                                      \
    CLOBJ_WATCH_COPY(to_space, to_bounds, to_site, clobj_to_stride, from_space, from_bounds,       \
                     from_site, clobj_from_stride)                                                 \
    async_work_group_strided_copy(clobj_to, clobj_from, clobj_fits ? clobj_count : 0,              \
                                  clobj_stride, event);                                            \
  })
#define CLOBJ_COPY(to, from, count, event, to_space, to_bounds, to_site, from_space, from_bounds,  \
                   from_site, to_global, counter)                                                  \
  CLOBJ_STRIDED_COPY(to, from, count, 1, event, to_space, to_bounds, to_site, from_space,          \
                     from_bounds, from_site, to_global, counter)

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

/* An image read is not checked. But Intel's CPU runtime crashes on one that is far outside, so there
 * a sampler with no addressing mode gets one, and a read without a sampler has its place clamped. */
#ifdef CLOBJ_CLAMPS_IMAGE_READS
#define CLOBJ_ADDRESS_MODES                                                                        \
  (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT)
#define CLOBJ_SAMPLER(flags) (flags | (flags & CLOBJ_ADDRESS_MODES ? 0 : CLK_ADDRESS_CLAMP_TO_EDGE))
#define CLOBJ_CLAMPED(place, type, size) clamp((type)place, (type)(0), ((type)size) - 1)
#else
#define CLOBJ_SAMPLER(flags) flags
#define CLOBJ_CLAMPED(place, type, size) place
#endif
#define CLOBJ_READ_1D(place, image) CLOBJ_CLAMPED(place, int, (get_image_width(image)))
#define CLOBJ_READ_1D_ARRAY(place, image)                                                          \
  CLOBJ_CLAMPED(place, int2, (get_image_width(image), (int)get_image_array_size(image)))
#define CLOBJ_READ_2D(place, image) CLOBJ_CLAMPED(place, int2, (get_image_dim(image)))
#define CLOBJ_READ_2D_ARRAY(place, image)                                                          \
  CLOBJ_CLAMPED(place, int4, (get_image_dim(image), (int)get_image_array_size(image), 1))
#define CLOBJ_READ_3D(place, image) CLOBJ_CLAMPED(place, int4, (get_image_dim(image).xyz, 1))

/* A divisor of zero is replaced by one. */
CLOBJ_INLINE ulong clobj_divisor(clobj_state *state, ulong divisor, uint site) {
  clobj_note(state, divisor == 0, site, CLOBJ_OBJECT_NULL, 0, 0);
  return divisor + (divisor == 0);
}
#define CLOBJ_DIVISOR(value, type, site) ((type)clobj_divisor(clobj, value, site))

/* The same for a type that may be wider than ulong. */
#define CLOBJ_WIDE_DIVISOR(value, site)                                                            \
  ({                                                                                               \
    __auto_type clobj_wide = (value);                                                              \
    clobj_note(clobj, clobj_wide == 0, site, CLOBJ_OBJECT_NULL, 0, 0);                             \
    clobj_wide + (clobj_wide == 0);                                                                \
  })
