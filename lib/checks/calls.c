/* Rewriting calls. The source's own functions are passed the bounds of their pointer arguments. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

static CXCursor argument(CXCursor call, int index) {
  return libclang.Cursor_getArgument(call, (unsigned)index);
}

/* The offset of a call's closing parenthesis. */
static size_t end_of_arguments(CXCursor call) { return clobj_end_of(call) - 1; }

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
  variable *record = clobj_variable(self, function);
  if (!record)
    return UNKNOWN_SLOT;
  bool is_kernel = clobj_is_kernel(function);
  CLOBJ_APPEND(self, callees, callee, record->position + is_kernel);
  if (is_kernel)
    clobj_insert(self, clobj_start_of(call), " " CLOBJ_CALLED_PREFIX);
  if (!clobj_is_pointer(call)) {
    rewrite_own_arguments(self, call, function);
    return UNKNOWN_SLOT;
  }

  clobj_open_macro(self, call, "CLOBJ_KEEP((");
  rewrite_own_arguments(self, call, function);
  bounds_slot slot = clobj_new_slot(self);
  clobj_memory_space space = clobj_space_of(clobj_pointee(clobj_type_of(call)));
  clobj_close_macro(self, clobj_end_of(call), "), %s, &clobj_b%u, &clobj->result)",
                    clobj_space_suffix(space), slot);
  return slot;
}

/* Such a call is never made, so it needs only the right number of arguments. */
void clobj_rewrite_calls_in_types(rewriter *self, CXCursor cursor, size_t end) {
  cursor_list children = clobj_children(self, cursor);
  for (size_t i = 0; i < children.count; i++)
    if (clobj_start_of(children.items[i]) < end)
      clobj_rewrite_calls_in_types(self, children.items[i], end);
  free(children.items);

  if (cursor.kind != CXCursor_CallExpr || end_of_arguments(cursor) <= self->copied)
    return;
  CXCursor function = clobj_callee(cursor);
  if (libclang.Cursor_isNull(function))
    return;

  int count = libclang.Cursor_getNumArguments(function);
  clobj_insert(self, end_of_arguments(cursor), "%s0", count > 0 ? ", " : "");
  for (int i = 0; i < count; i++)
    if (clobj_is_pointer(argument(function, i)))
      clobj_insert(self, end_of_arguments(cursor), ", 0");
}

bounds_slot clobj_rewrite_call(rewriter *self, CXCursor call) {
  CXCursor function = clobj_callee(call);
  if (!libclang.Cursor_isNull(function))
    return rewrite_own_call(self, call, function);

  CXString name = libclang.getCursorSpelling(call);
  clobj_rewrite_builtin(self, call, libclang.getCString(name));
  libclang.disposeString(name);
  return UNKNOWN_SLOT;
}
#endif
