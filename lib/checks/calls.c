/* Rewriting calls: of the source's own functions, which are passed bounds, and of the built-in
 * functions that access memory or wait for the group. */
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

/* The definition of the function that is called, or a null cursor for a built-in one. */
static CXCursor definition_of(CXCursor call) {
  CXCursor function = libclang.getCursorDefinition(libclang.getCursorReferenced(call));
  if (function.kind != CXCursor_FunctionDecl ||
      libclang.Location_isInSystemHeader(libclang.getCursorLocation(function)))
    return libclang.getNullCursor();
  return function;
}

/* The offset of a call's closing parenthesis. */
static size_t end_of_arguments(CXCursor call) { return clobj_end_of(call) - 1; }

/* ---- The source's own functions ---- */

/* The bounds are passed by address, so that they are read after every argument has been evaluated.
 */
static void rewrite_own_arguments(rewriter *self, CXCursor call, CXCursor function) {
  int count = libclang.Cursor_getNumArguments(call);
  if (count != libclang.Cursor_getNumArguments(function)) {
    clobj_refuse(self, call, "this call does not match the function's parameters");
    return;
  }

  bounds_slot *slots = clobj_allocate((size_t)count, sizeof *slots, self->error);
  if (!slots) {
    self->status = CLOBJ_ERROR_MEMORY;
    return;
  }
  for (int i = 0; i < count; i++) {
    if (clobj_is_pointer(argument(function, i)))
      slots[i] = clobj_rewrite_pointer(self, argument(call, i));
    else
      clobj_rewrite_value(self, argument(call, i));
  }

  clobj_insert(self, end_of_arguments(call), "%sclobj", count > 0 ? ", " : "");
  for (int i = 0; i < count; i++)
    if (clobj_is_pointer(argument(function, i)))
      clobj_insert(self, end_of_arguments(call), ", &clobj_b%u", slots[i]);
  free(slots);
}

static bounds_slot rewrite_own_call(rewriter *self, CXCursor call, CXCursor function) {
  if (clobj_is_kernel(function))
    clobj_refuse(self, call, "a kernel that another kernel calls cannot be checked");
  if (!clobj_is_pointer(call)) {
    rewrite_own_arguments(self, call, function);
    return UNKNOWN_SLOT;
  }

  clobj_open_macro(self, call, "CLOBJ_KEEP((");
  rewrite_own_arguments(self, call, function);
  bounds_slot slot = clobj_new_slot(self);
  memory_space space = clobj_space_of(clobj_pointee(clobj_type_of(call)));
  clobj_close_macro(self, clobj_end_of(call), "), %s, &clobj_b%u, &clobj->result)",
                    clobj_space_suffix(space), slot);
  return slot;
}

/* ---- Built-in functions ---- */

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

/* vload4(i, p) becomes vload4(0, p + i * 4), with that pointer checked. */
static void rewrite_vector_access(rewriter *self, CXCursor call, const char *name) {
  bool stores = matches("vstore*", name);
  if (stores)
    clobj_rewrite_value(self, argument(call, 0));
  CXCursor index = argument(call, stores ? 1 : 0), pointer = argument(call, stores ? 2 : 1);

  size_t lanes = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
  if (lanes == 0)
    lanes = 1;
  /* The aligned forms, vloada_half and vstorea_half, give three lanes the room of four. */
  bool aligned = matches("v@(load|store)a_*", name);
  size_t stride = aligned && lanes == 3 ? 4 : lanes;
  size_t element = element_size(pointer);
  memory_access access = {.size = lanes * element, .alignment = element, .writes = stores};
  if (aligned) {
    access.alignment = stride * element;
    if (access.alignment > self->cast_alignment)
      self->cast_alignment = access.alignment;
  }

  clobj_open_macro(self, index, "0, CLOBJ_ACCESS((CLOBJ_VECTOR((");
  clobj_rewrite_value(self, index);
  clobj_insert(self, clobj_end_of(index), ")");
  clobj_insert(self, clobj_start_of(pointer), "(");
  bounds_slot bounds = clobj_rewrite_pointer(self, pointer);
  clobj_insert(self, clobj_end_of(pointer), "), %zu)", stride);
  clobj_close_access(self, call, clobj_end_of(pointer), written_pointee(pointer), access, bounds);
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

static void rewrite_copy(rewriter *self, CXCursor call, const char *name) {
  int count = libclang.Cursor_getNumArguments(call);
  clobj_open_macro(self, call, strstr(name, "strided") ? "CLOBJ_STRIDED_COPY" : "CLOBJ_COPY");
  clobj_drop(self, clobj_start_of(call), clobj_start_of(call) + strlen(name));
  bounds_slot to = rewrite_macro_argument(self, argument(call, 0));
  bounds_slot from = rewrite_macro_argument(self, argument(call, 1));
  for (int i = 2; i < count; i++)
    rewrite_macro_argument(self, argument(call, i));

  memory_space to_space = clobj_space_of(written_pointee(argument(call, 0)));
  memory_space from_space = clobj_space_of(written_pointee(argument(call, 1)));
  unsigned write = clobj_add_site(self, call, (clobj_site){.kind = CLOBJ_SITE_WRITE});
  unsigned read = clobj_add_site(self, call, (clobj_site){.kind = CLOBJ_SITE_READ});
  clobj_close_macro(self, end_of_arguments(call), ", %s, &clobj_b%u, %u, %s, &clobj_b%u, %u, %d",
                    clobj_space_suffix(to_space), to, write, clobj_space_suffix(from_space), from,
                    read, to_space == GLOBAL);
}

static void rewrite_image_write(rewriter *self, CXCursor call, const char *name) {
  static const struct {
    const char *type, *macro, *dimensions[3];
  } images[] = {
      {"*image1d_array_t", "CLOBJ_WRITE_1D_ARRAY(", {"width", "number of layers"}},
      {"*image1d_*", "CLOBJ_WRITE_1D(", {"width"}},
      {"*image2d_array_*", "CLOBJ_WRITE_2D_ARRAY(", {"width", "height", "number of layers"}},
      {"*image2d_*", "CLOBJ_WRITE_2D(", {"width", "height"}},
      {"*", "CLOBJ_WRITE_3D(", {"width", "height", "depth"}}};
  CXCursor image = argument(call, 0);
  CXString type = libclang.getTypeSpelling(clobj_type_of(image));
  size_t kind = 0;
  while (!matches(images[kind].type, libclang.getCString(type)))
    kind++;
  libclang.disposeString(type);

  /* The function's name becomes the macro's first argument. */
  size_t opening = clobj_next_token(self, clobj_start_of(call) + strlen(name));
  clobj_open_macro(self, call, images[kind].macro);
  clobj_insert(self, opening, ", ");
  clobj_drop(self, opening, opening + 1);
  for (int i = 0; i < 3; i++)
    rewrite_macro_argument(self, argument(call, i));

  unsigned first_site = 0;
  for (int i = 0; i < 3; i++) {
    clobj_site site = {.kind = CLOBJ_SITE_IMAGE_WRITE, .dimension = images[kind].dimensions[i]};
    unsigned number = clobj_add_site(self, call, site);
    if (i == 0)
      first_site = number;
  }
  clobj_close_macro(self, end_of_arguments(call), ", %u, %u",
                    clobj_add_object(self, clobj_strip(image), clobj_type_of(image)), first_site);
}

static bool is_barrier(const char *name) { return matches("?(work_group_)barrier", name); }

static void rewrite_barrier(rewriter *self, CXCursor call) {
  CXCursor fences = argument(call, 0);
  clobj_insert(self, clobj_start_of(call), " CLOBJ_BARRIER(");
  clobj_insert(self, clobj_start_of(fences), "CLOBJ_FENCES((");
  clobj_rewrite_value(self, fences);
  clobj_insert(self, clobj_end_of(fences), "))");
  clobj_insert(self, clobj_end_of(call), ")");
}

/* Atomics, and the math functions with a second result, access one element through each pointer. */
static bool accesses_pointees(const char *name) {
  return matches("@(atom_*|atomic_*|fract|frexp|lgamma_r|modf|remquo|sincos)", name);
}

static void rewrite_pointer_argument(rewriter *self, CXCursor call, CXCursor pointer, bool writes) {
  size_t size = element_size(pointer);
  memory_access access = {.size = size, .alignment = size, .writes = writes};
  clobj_open_macro(self, pointer, "CLOBJ_ACCESS((");
  bounds_slot bounds = clobj_rewrite_pointer(self, pointer);
  clobj_close_access(self, call, clobj_end_of(pointer), written_pointee(pointer), access, bounds);
}

static void rewrite_builtin(rewriter *self, CXCursor call, const char *name) {
  int count = libclang.Cursor_getNumArguments(call);
  if ((matches("vload*", name) && count == 2) || (matches("vstore*", name) && count == 3)) {
    rewrite_vector_access(self, call, name);
  } else if (matches("async_work_group_?(strided_)copy", name)) {
    rewrite_copy(self, call, name);
  } else if (matches("write_image*", name) && count == 3) {
    rewrite_image_write(self, call, name);
  } else if (is_barrier(name) && count > 0) {
    rewrite_barrier(self, call);
  } else {
    for (int i = 0; i < count; i++) {
      if (accesses_pointees(name) && clobj_is_pointer(argument(call, i)))
        rewrite_pointer_argument(self, call, argument(call, i), !matches("atomic_load*", name));
      else
        clobj_rewrite_value(self, argument(call, i));
    }
  }
}

bounds_slot clobj_rewrite_call(rewriter *self, CXCursor call) {
  CXCursor function = definition_of(call);
  if (!libclang.Cursor_isNull(function))
    return rewrite_own_call(self, call, function);

  CXString name = libclang.getCursorSpelling(call);
  rewrite_builtin(self, call, libclang.getCString(name));
  libclang.disposeString(name);
  return UNKNOWN_SLOT;
}

/* ---- Finding barriers ---- */

typedef struct barrier_search {
  rewriter *rewriter;
  bool found;
} barrier_search;

/* A function's record holds the answer, so that each function is searched once. */
static bool function_reaches_barrier(rewriter *self, CXCursor function) {
  variable *record = clobj_variable(self, function);
  if (!record)
    return false;
  if (!record->searched) {
    record->searched = true;
    record->reaches_barrier = clobj_reaches_barrier(self, function);
  }
  return record->reaches_barrier;
}

static enum CXChildVisitResult find_barrier(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  barrier_search *search = data;
  if (cursor.kind != CXCursor_CallExpr)
    return CXChildVisit_Recurse;

  CXCursor function = definition_of(cursor);
  if (libclang.Cursor_isNull(function)) {
    CXString name = libclang.getCursorSpelling(cursor);
    /* All of these are made by the whole group together. */
    search->found = matches("@(barrier|work_group_*|async_work_group_*|wait_group_events)",
                            libclang.getCString(name));
    libclang.disposeString(name);
  } else {
    search->found = function_reaches_barrier(search->rewriter, function);
  }
  return search->found ? CXChildVisit_Break : CXChildVisit_Recurse;
}

bool clobj_reaches_barrier(rewriter *self, CXCursor cursor) {
  barrier_search search = {self, false};
  libclang.visitChildren(cursor, find_barrier, &search);
  return search.found;
}
#endif
