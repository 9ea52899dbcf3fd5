/* The last arguments of CLOBJ_ACCESS, and what the host is told of an access. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

/* A faulty access is sent to scratch memory of its own size, which may be local or private. */
enum { MAX_SCRATCH_BYTES = 16 << 10 };

bool clobj_is_watched(const rewriter *self, CXType type) {
  clobj_memory_space space = clobj_space_of(type);
  return self->checked->finds_races &&
         (space == IN_GLOBAL || space == IN_LOCAL || clobj_is_generic(type));
}

size_t clobj_value_size(CXType type) {
  CXType lane;
  size_t lanes = clobj_lanes(type, &lane);
  return lanes * (size_t)libclang.Type_getSizeOf(lane);
}

/* ---- Padding ---- */

/* A value is compared only up to the first gap after these. */
enum { MAX_GAPS = 32 };

typedef struct padding {
  rewriter *rewriter;
  size_t offset; /* in the text */
  size_t start;  /* of the struct whose fields are being visited */
  size_t end;    /* of the bytes so far that mean something */
  unsigned gap_count;
} padding;

static void add_part(padding *self, CXType type, size_t start);

static enum CXVisitorResult add_field(CXCursor field, CXClientData data) {
  padding *self = data;
  size_t start = self->start;
  add_part(self, clobj_type_of(field), start + (size_t)libclang.Cursor_getOffsetOfField(field) / 8);
  self->start = start;
  return CXVisit_Continue;
}

static void add_part(padding *self, CXType type, size_t start) {
  if (type.kind == CXType_Record) {
    self->start = start;
    libclang.Type_visitFields(type, add_field, self);
  } else if (clobj_is_array(type)) {
    size_t size = (size_t)libclang.Type_getSizeOf(clobj_pointee(type));
    for (long long i = 0; i < libclang.getNumElements(type); i++)
      add_part(self, clobj_pointee(type), start + (size_t)i * size);
  } else {
    if (start > self->end && self->gap_count++ < MAX_GAPS)
      clobj_insert(self->rewriter, self->offset, "CLOBJ_PADDING(%zu, %zu) ", self->end, start);
    if (self->gap_count <= MAX_GAPS && start + clobj_value_size(type) > self->end)
      self->end = start + clobj_value_size(type);
  }
}

size_t clobj_clear_padding(rewriter *self, size_t offset, CXType type) {
  padding found = {.rewriter = self, .offset = offset};
  add_part(&found, type, 0);
  return found.end;
}

/* ---- Accesses ---- */

static void note_access_in(rewriter *self, clobj_memory_space space, memory_access access) {
  if (access.how & CLOBJ_WRITES)
    self->function->needs.write_units[space] |= access.size | access.alignment;
  if (access.how & CLOBJ_ATOMIC)
    clobj_need(self, space == IN_LOCAL ? CLOBJ_NEEDS_LOCAL_ATOMICS : CLOBJ_NEEDS_GLOBAL_ATOMICS);
  if (access.how & CLOBJ_ACQUIRES)
    clobj_need(self, CLOBJ_NEEDS_ATOMIC_ORDER);
}

void clobj_note_access(rewriter *self, CXType pointee, memory_access access) {
  if (clobj_is_generic(pointee)) {
    note_access_in(self, IN_GLOBAL, access);
    note_access_in(self, IN_LOCAL, access);
  } else if (clobj_space_of(pointee) != IN_PRIVATE) {
    note_access_in(self, clobj_space_of(pointee), access);
  }
}

static void reserve_scratch(rewriter *self, CXCursor place, clobj_memory_space space, size_t size) {
  if (size > self->function->needs.scratch[space])
    self->function->needs.scratch[space] = size;
  if (size > MAX_SCRATCH_BYTES && space != IN_GLOBAL)
    clobj_refuse(self, place, "a struct of more than 16 KiB outside of global memory is too large");
}

/* OpenCL 1.2 has no atomic load. Correct code reads plainly before a compare-and-exchange, and
 * reads through a volatile pointer to wait for another group. */
static bool is_polling(const rewriter *self, CXType pointee, memory_access access) {
  if (access.how != CLOBJ_READS)
    return false;
  return self->has_compare_exchange ||
         (clobj_space_of(pointee) == IN_GLOBAL && libclang.isVolatileQualifiedType(pointee));
}

/* An access through a generic pointer has two more sites, which count it when it is to global and
 * to local memory. Returns the counter of the first. */
static int add_generic_sites(rewriter *self, CXCursor place, clobj_site site) {
  unsigned first = clobj_new_counter(self);
  site.space = IN_GLOBAL;
  clobj_add_counted_site(self, place, site, first);
  site.space = IN_LOCAL;
  clobj_add_counted_site(self, place, site, clobj_new_counter(self));
  return (int)first;
}

void clobj_close_access(rewriter *self, CXCursor place, size_t offset, CXType pointee,
                        memory_access access, bounds_slot bounds) {
  clobj_memory_space space = clobj_space_of(pointee);
  reserve_scratch(self, place, space, access.skip + access.size);
  clobj_note_access(self, pointee, access);
  if (access.how == CLOBJ_READS && bounds < self->parameter_slot_end)
    self->slot_reads[bounds]++;
  if (is_polling(self, pointee, access))
    access.how |= CLOBJ_POLLS;

  clobj_site site = {.kind = CLOBJ_SITE_ACCESS,
                     .space = space,
                     .how = access.how,
                     .size = access.size,
                     .alignment = access.alignment,
                     .lanes = access.lanes,
                     .link = -1};
  /* An access that is never evaluated, as in sizeof, is left out of the counts. */
  if (self->checked->counts && !self->counting)
    site.space = IN_PRIVATE;
  int counter = -1;
  if (self->counting && clobj_is_generic(pointee))
    counter = add_generic_sites(self, place, site);
  else if (self->counting && space == IN_GLOBAL)
    site.link = (int)self->function->sample_count++;

  char observation[80] = "CLOBJ_UNOBSERVED";
  bool is_shared = space != IN_PRIVATE || clobj_is_generic(pointee);
  if (is_shared && (self->counting || self->checked->finds_races))
    snprintf(observation, sizeof observation, "CLOBJ_OBSERVED(%d, %d, %s)", site.link, counter,
             access.how & CLOBJ_STORES ? "&clobj_pending" : "0");
  clobj_close_macro(self, offset, "), %s, %zu, %zu, %zu, %u, &clobj_b%u, %u, %s)",
                    clobj_space_suffix(space), access.skip, access.size, access.alignment,
                    access.how, bounds, clobj_add_site(self, place, site), observation);
}
#endif
