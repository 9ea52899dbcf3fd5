/* Rewriting calls of the built-in functions that access memory or wait for the group. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <fnmatch.h>
#include <string.h>

static CXCursor argument(CXCursor call, int index) {
  return libclang.Cursor_getArgument(call, (unsigned)index);
}

static bool matches(const char *pattern, const char *name) {
  return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

/* The offset of a call's closing parenthesis. */
static size_t end_of_arguments(CXCursor call) { return clobj_end_of(call) - 1; }

/* What a pointer argument points to as it is written, before its conversion to the parameter's
 * type. For an array this is the array, which has the address space. */
static CXType written_pointee(CXCursor pointer) {
  while (clobj_is_implicit_cast(pointer))
    pointer = clobj_operand(pointer);
  CXType type = clobj_type_of(pointer);
  return clobj_is_array(type) ? type : clobj_pointee(type);
}

static size_t element_size(CXCursor pointer) {
  long long size = libclang.Type_getSizeOf(clobj_pointee(clobj_type_of(pointer)));
  return size > 0 ? (size_t)size : 1;
}

/* Puts parentheses around an argument of a macro, as it may have commas of its own. */
static bounds_slot rewrite_macro_argument(rewriter *self, CXCursor expression) {
  bounds_slot bounds = UNKNOWN_SLOT;
  clobj_insert(self, clobj_start_of(expression), "(");
  if (clobj_is_pointer(expression))
    bounds = clobj_rewrite_pointer(self, expression);
  else
    clobj_rewrite_value(self, expression);
  clobj_insert(self, clobj_end_of(expression), ")");
  return bounds;
}

/* Makes the function's name the first argument of a macro, and writes `more` after it. */
static void open_macro_with_name(rewriter *self, CXCursor call, const char *name, const char *macro,
                                 const char *more) {
  size_t opening = clobj_next_token(self, clobj_start_of(call) + strlen(name));
  clobj_open_macro(self, call, macro);
  clobj_insert(self, opening, ", %s", more);
  clobj_drop(self, opening, opening + 1);
}

/* ---- vload and vstore ---- */

/* Gives the race check the value of a store. Its lanes may be wider than those in memory. */
static void open_watched_store(rewriter *self, CXCursor call, const char *name, size_t element) {
  CXType type = clobj_type_of(argument(call, 0)), lane;
  size_t lanes = clobj_lanes(type, &lane);
  const char *lane_name = clobj_scalar_name(lane);
  char more[64];
  snprintf(more, sizeof more, "%s%.0zu, %zu, %zu, ", lane_name ? lane_name : "int",
           lanes > 1 ? lanes : 0, clobj_value_size(type),
           (size_t)libclang.Type_getSizeOf(lane) / element);
  open_macro_with_name(self, call, name, "CLOBJ_VSTORE(", more);
}

/* vload4(i, p) becomes vload4(0, p + i * 4), with that pointer checked. */
static void rewrite_vector_access(rewriter *self, CXCursor call, const char *name) {
  bool stores = matches("vstore*", name);
  CXCursor index = argument(call, stores ? 1 : 0), pointer = argument(call, stores ? 2 : 1);
  size_t lanes = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
  if (lanes == 0)
    lanes = 1;
  /* The aligned forms, vloada_half and vstorea_half, give three lanes the room of four. */
  bool aligned = matches("v@(load|store)a_*", name);
  size_t stride = aligned && lanes == 3 ? 4 : lanes;
  size_t element = element_size(pointer);
  memory_access access = {
      .size = lanes * element, .alignment = element, .how = stores ? CLOBJ_WRITES : CLOBJ_READS};
  if (aligned) {
    access.alignment = stride * element;
    if (access.alignment > self->function->needs.cast_alignment)
      self->function->needs.cast_alignment = access.alignment;
  }

  bool is_watched = stores && clobj_is_watched(self, written_pointee(pointer));
  if (is_watched) {
    access.how |= CLOBJ_STORES;
    open_watched_store(self, call, name, element);
  }
  if (stores)
    rewrite_macro_argument(self, argument(call, 0));

  clobj_open_macro(self, index, "0, CLOBJ_ACCESS((CLOBJ_VECTOR((");
  clobj_rewrite_value(self, index);
  clobj_insert(self, clobj_end_of(index), ")");
  clobj_insert(self, clobj_start_of(pointer), "(");
  bounds_slot bounds = clobj_rewrite_pointer(self, pointer);
  clobj_insert(self, clobj_end_of(pointer), "), %zu)", stride);
  clobj_close_access(self, call, clobj_end_of(pointer), written_pointee(pointer), access, bounds);
  if (is_watched)
    clobj_close_macro(self, end_of_arguments(call), "%s", "");
}

/* ---- Async copies and images ---- */

static unsigned add_copy_site(rewriter *self, CXCursor call, CXCursor pointer, unsigned how,
                              unsigned counter) {
  CXType pointee = written_pointee(pointer);
  size_t size = element_size(pointer);
  clobj_note_access(self, pointee, (memory_access){.size = size, .alignment = size, .how = how});
  clobj_site site = {.kind = CLOBJ_SITE_ACCESS,
                     .space = clobj_space_of(pointee),
                     .how = how,
                     .size = size,
                     .is_copy = true,
                     .link = -1};
  return clobj_add_counted_site(self, call, site, counter);
}

static void rewrite_copy(rewriter *self, CXCursor call, const char *name) {
  int count = libclang.Cursor_getNumArguments(call);
  clobj_open_macro(self, call, strstr(name, "strided") ? "CLOBJ_STRIDED_COPY" : "CLOBJ_COPY");
  clobj_drop(self, clobj_start_of(call), clobj_start_of(call) + strlen(name));
  bounds_slot to = rewrite_macro_argument(self, argument(call, 0));
  bounds_slot from = rewrite_macro_argument(self, argument(call, 1));
  for (int i = 2; i < count; i++)
    rewrite_macro_argument(self, argument(call, i));

  clobj_memory_space to_space = clobj_space_of(written_pointee(argument(call, 0)));
  clobj_memory_space from_space = clobj_space_of(written_pointee(argument(call, 1)));
  unsigned counter = clobj_new_counter(self);
  unsigned write = add_copy_site(self, call, argument(call, 0), CLOBJ_WRITES, counter);
  unsigned read = add_copy_site(self, call, argument(call, 1), CLOBJ_READS, counter);
  clobj_close_macro(self, end_of_arguments(call),
                    ", %s, &clobj_b%u, %u, %s, &clobj_b%u, %u, %d, %u",
                    clobj_space_suffix(to_space), to, write, clobj_space_suffix(from_space), from,
                    read, to_space == IN_GLOBAL, counter);
}

typedef struct image_kind {
  const char *type, *write_macro, *read_macro, *dimensions[3];
} image_kind;

static const image_kind *kind_of_image(CXCursor image) {
  static const image_kind kinds[] = {
      {"*image1d_array_t",
       "CLOBJ_WRITE_1D_ARRAY(",
       "CLOBJ_READ_1D_ARRAY(",
       {"width", "number of layers"}},
      {"*image1d_*", "CLOBJ_WRITE_1D(", "CLOBJ_READ_1D(", {"width"}},
      {"*image2d_array_*",
       "CLOBJ_WRITE_2D_ARRAY(",
       "CLOBJ_READ_2D_ARRAY(",
       {"width", "height", "number of layers"}},
      {"*image2d_*", "CLOBJ_WRITE_2D(", "CLOBJ_READ_2D(", {"width", "height"}},
      {"*", "CLOBJ_WRITE_3D(", "CLOBJ_READ_3D(", {"width", "height", "depth"}}};
  CXString type = libclang.getTypeSpelling(clobj_type_of(image));
  const image_kind *kind = kinds;
  while (!matches(kind->type, libclang.getCString(type)))
    kind++;
  libclang.disposeString(type);
  return kind;
}

static void rewrite_read_without_sampler(rewriter *self, CXCursor call) {
  CXCursor image = clobj_strip(argument(call, 0)), place = argument(call, 1);
  CXString name = libclang.getCursorSpelling(image);
  clobj_open_macro(self, place, kind_of_image(image)->read_macro);
  rewrite_macro_argument(self, place);
  clobj_close_macro(self, clobj_end_of(place), ", %s)", libclang.getCString(name));
  libclang.disposeString(name);
}

static void rewrite_image_write(rewriter *self, CXCursor call, const char *name) {
  CXCursor image = argument(call, 0);
  const image_kind *kind = kind_of_image(image);
  open_macro_with_name(self, call, name, kind->write_macro, "");
  for (int i = 0; i < 3; i++)
    rewrite_macro_argument(self, argument(call, i));

  unsigned first_site = 0;
  for (int i = 0; i < 3; i++) {
    clobj_site site = {.kind = CLOBJ_SITE_IMAGE_WRITE, .text = kind->dimensions[i]};
    unsigned number = clobj_add_site(self, call, site);
    if (i == 0)
      first_site = number;
  }
  clobj_close_macro(self, end_of_arguments(call), ", %u, %u",
                    clobj_add_object(self, clobj_strip(image), clobj_type_of(image)), first_site);
}

/* The bytes of a pixel depend on the image's format, so they are counted as the kernel runs. */
static void open_pixel_count(rewriter *self, CXCursor call, unsigned how) {
  unsigned counter = clobj_new_counter(self);
  clobj_add_counted_site(self, call, (clobj_site){.kind = CLOBJ_SITE_PIXEL, .how = how}, counter);
  CXString image = libclang.getCursorSpelling(clobj_strip(argument(call, 0)));
  clobj_insert(self, clobj_start_of(call), " (CLOBJ_PIXEL(%s, %u), ", libclang.getCString(image),
               counter);
  libclang.disposeString(image);
}

static void rewrite_image_call(rewriter *self, CXCursor call, const char *name) {
  bool writes = matches("write*", name);
  int count = libclang.Cursor_getNumArguments(call);
  bool is_named = clobj_strip(argument(call, 0)).kind == CXCursor_DeclRefExpr;
  bool is_counted = self->counting && is_named;
  if (is_counted)
    open_pixel_count(self, call, writes ? CLOBJ_WRITES : CLOBJ_READS);

  if (writes && count == 3)
    rewrite_image_write(self, call, name);
  else if (count == 2 && is_named)
    rewrite_read_without_sampler(self, call);
  else
    for (int i = 0; i < count; i++)
      clobj_rewrite_value(self, argument(call, i));
  if (is_counted)
    clobj_insert(self, clobj_end_of(call), ")");
}

/* ---- Barriers ---- */

bool clobj_is_barrier(CXCursor expression) {
  return expression.kind == CXCursor_CallExpr && libclang.Cursor_getNumArguments(expression) > 0 &&
         clobj_is_named(expression, "?(work_group_)barrier") &&
         libclang.Cursor_isNull(clobj_callee(expression));
}

static void rewrite_barrier(rewriter *self, CXCursor call) {
  CXCursor fences = argument(call, 0);
  clobj_need(self, CLOBJ_NEEDS_EPOCHS);
  clobj_add_site(self, call, (clobj_site){.kind = CLOBJ_SITE_BARRIER});
  clobj_insert(self, clobj_start_of(call), " CLOBJ_BARRIER(");
  clobj_insert(self, clobj_start_of(fences), "CLOBJ_FENCES((");
  clobj_rewrite_value(self, fences);
  clobj_insert(self, clobj_end_of(fences), "))");
  clobj_insert(self, clobj_end_of(call), ")");
}

static void rewrite_wait_for_copies(rewriter *self, CXCursor call) {
  clobj_need(self, CLOBJ_NEEDS_EPOCHS);
  clobj_insert(self, clobj_start_of(call), " CLOBJ_WAIT_FOR_COPIES(");
  for (int i = 0; i < libclang.Cursor_getNumArguments(call); i++)
    clobj_rewrite_value(self, argument(call, i));
  clobj_insert(self, clobj_end_of(call), ")");
}

/* ---- Other functions ---- */

#define WITH_SECOND_RESULT "fract|frexp|lgamma_r|modf|remquo|sincos"

/* The race check needs the value of a second result. So the function puts it in a private variable,
 * from where it is assigned. */
static void rewrite_watched_second_result(rewriter *self, CXCursor call, CXCursor pointer) {
  CXType type = clobj_pointee(clobj_type_of(pointer)), lane;
  size_t lanes = clobj_lanes(type, &lane), size = element_size(pointer);
  clobj_insert(self, clobj_start_of(call),
               " ({ %s%.0zu clobj_second; __auto_type clobj_first = ", clobj_scalar_name(lane),
               lanes > 1 ? lanes : 0);
  clobj_count_math(self, call);
  for (int i = 0; i + 1 < libclang.Cursor_getNumArguments(call); i++)
    clobj_rewrite_value(self, argument(call, i));

  memory_access access = {.size = size, .alignment = size, .how = CLOBJ_WRITES | CLOBJ_STORES};
  clobj_open_macro(self, pointer, "&clobj_second); CLOBJ_ASSIGN((");
  clobj_open_macro(self, pointer, "*CLOBJ_ACCESS((");
  bounds_slot bounds = clobj_rewrite_pointer(self, pointer);
  clobj_close_access(self, call, clobj_end_of(pointer), written_pointee(pointer), access, bounds);
  clobj_close_macro(self, end_of_arguments(call), " = clobj_second), , %zu",
                    clobj_value_size(type));
  clobj_insert(self, clobj_end_of(call), "; clobj_first; })");
}

static bool has_watched_second_result(const rewriter *self, CXCursor call, const char *name) {
  CXCursor last = argument(call, libclang.Cursor_getNumArguments(call) - 1);
  return matches("@(" WITH_SECOND_RESULT ")", name) && clobj_is_pointer(last) &&
         clobj_is_watched(self, written_pointee(last));
}

/* What the function does through its pointer argument at `index`. Atomics, and the math functions
 * with a second result, access one element. */
static unsigned deed_through(const rewriter *self, CXCursor call, const char *name, int index) {
  if (matches("@(" WITH_SECOND_RESULT "|atomic_init|read_pipe)", name))
    return CLOBJ_WRITES;
  if (matches("write_pipe", name))
    return CLOBJ_READS;
  if (!matches("atom?(ic)_*", name))
    return 0;
  if (index > 0)
    return CLOBJ_READS | CLOBJ_WRITES;

  unsigned how = CLOBJ_ATOMIC;
  if (!matches("atomic_load*", name))
    how |= CLOBJ_WRITES;
  if (!matches("atomic_@(store|flag_clear)*", name))
    how |= CLOBJ_READS;
  if (!libclang.equalRanges(libclang.getCursorExtent(call),
                            libclang.getCursorExtent(self->discarded)))
    how |= CLOBJ_ACQUIRES;
  return how;
}

static void rewrite_pointer_argument(rewriter *self, CXCursor call, CXCursor pointer,
                                     unsigned how) {
  size_t size = element_size(pointer);
  memory_access access = {.size = size, .alignment = size, .how = how};
  clobj_open_macro(self, pointer, "CLOBJ_ACCESS((");
  bounds_slot bounds = clobj_rewrite_pointer(self, pointer);
  clobj_close_access(self, call, clobj_end_of(pointer), written_pointee(pointer), access, bounds);
}

/* Whether the function takes a pointer without needing the memory there. printf reads only
 * literals.
 */
static bool ignores_pointee(const char *name) {
  return matches("@(?(__builtin_)@(printf|prefetch)|to_@(global|local|private)|get_fence|"
                 "__builtin_@(assume_aligned|constant_p|object_size))",
                 name);
}

static void rewrite_other_call(rewriter *self, CXCursor call, const char *name) {
  if (self->checked->finds_races && matches("sub_group_barrier", name))
    clobj_refuse(self, call, "races cannot be found in a kernel with sub_group_barrier");
  clobj_count_math(self, call);

  for (int i = 0; i < libclang.Cursor_getNumArguments(call); i++) {
    bool is_used = clobj_is_pointer(argument(call, i)) && !ignores_pointee(name);
    unsigned how = is_used ? deed_through(self, call, name, i) : 0;
    if (is_used && !how)
      clobj_refuse(self, call, "what this built-in function does with its pointer is not known");
    if (how)
      rewrite_pointer_argument(self, call, argument(call, i), how);
    else
      clobj_rewrite_value(self, argument(call, i));
  }
}

void clobj_rewrite_builtin(rewriter *self, CXCursor call, const char *name) {
  int count = libclang.Cursor_getNumArguments(call);
  if ((matches("vload*", name) && count == 2) || (matches("vstore*", name) && count == 3))
    rewrite_vector_access(self, call, name);
  else if (matches("async_work_group_?(strided_)copy", name))
    rewrite_copy(self, call, name);
  else if (matches("@(read|write)_image*", name) && count >= 2)
    rewrite_image_call(self, call, name);
  else if (clobj_is_barrier(call))
    rewrite_barrier(self, call);
  else if (matches("wait_group_events", name))
    rewrite_wait_for_copies(self, call);
  else if (has_watched_second_result(self, call, name))
    rewrite_watched_second_result(self, call, argument(call, count - 1));
  else
    rewrite_other_call(self, call, name);
}
#endif
