/* Rewriting expressions whose value is a pointer, so that its bounds are known. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

void clobj_rewrite_kept_pointer(rewriter *self, CXCursor expression, const char *destination) {
  /* The macro is around the text, and so is passed the pointer as it is before any implicit cast.
   */
  CXCursor written = expression;
  while (clobj_is_implicit_cast(written))
    written = clobj_operand(written);

  clobj_open_macro(self, expression, "CLOBJ_KEEP((");
  bounds_slot bounds = clobj_rewrite_pointer(self, expression);
  clobj_close_macro(self, clobj_end_of(expression), "), %s, %s, &clobj_b%u)",
                    clobj_space_suffix(clobj_space_of(clobj_pointed_to(written))), destination,
                    bounds);
}

/* The slot of the pointer variable that the expression names, or UNKNOWN_SLOT. */
static bounds_slot slot_of_variable(rewriter *self, CXCursor expression) {
  expression = clobj_strip(expression);
  if (expression.kind != CXCursor_DeclRefExpr)
    return UNKNOWN_SLOT;
  variable *record = clobj_variable(self, libclang.getCursorReferenced(expression));
  return record ? record->slot : UNKNOWN_SLOT;
}

static bounds_slot rewrite_pointer_assignment(rewriter *self, CXCursor assignment, CXCursor left,
                                              CXCursor right) {
  bounds_slot slot = slot_of_variable(self, left);
  if (slot == UNKNOWN_SLOT)
    return clobj_rewrite_assignment(self, assignment, left, right);

  CXString name = libclang.getCursorSpelling(clobj_strip(left));
  clobj_insert(self, clobj_start_of(assignment), "(");
  bounds_slot bounds = clobj_rewrite_pointer(self, right);
  clobj_insert(self, clobj_end_of(assignment), ", clobj_copy(&clobj_b%u, &clobj_b%u), %s)", slot,
               bounds, libclang.getCString(name));
  libclang.disposeString(name);
  return slot;
}

/* A null constant must stay one to keep the type of the whole, so its bounds are set beforehand. */
static bounds_slot rewrite_pointer_choice(rewriter *self, CXCursor choice) {
  bounds_slot slot = clobj_new_slot(self);
  char destination[32];
  snprintf(destination, sizeof destination, "&clobj_b%u", slot);
  clobj_insert(self, clobj_start_of(choice), "(clobj_copy(%s, &clobj_b%d), ", destination,
               NULL_SLOT);

  cursor_list children = clobj_children(self, choice);
  unsigned block = self->block, taken = 0;
  for (unsigned i = 0; i < children.count; i++) {
    if (i == 0) {
      taken = clobj_rewrite_condition(self, children.items[i], "?:");
    } else if (!clobj_is_null(children.items[i])) {
      self->block = taken + i - 1;
      clobj_rewrite_kept_pointer(self, children.items[i], destination);
    }
  }
  self->block = block;
  free(children.items);
  clobj_insert(self, clobj_end_of(choice), ")");
  return slot;
}

static bounds_slot rewrite_pointer_operator(rewriter *self, CXCursor expression) {
  CXCursor left, right;
  clobj_two_operands(self, expression, &left, &right);
  if (libclang.Cursor_isNull(left))
    return UNKNOWN_SLOT;

  char symbol = *clobj_operator_after(self, left, right);
  if (symbol == '=')
    return rewrite_pointer_assignment(self, expression, left, right);
  if (symbol == ',') {
    clobj_rewrite_value(self, left);
    return clobj_rewrite_pointer(self, right);
  }
  if (expression.kind != CXCursor_CompoundAssignOperator)
    return clobj_rewrite_index_operands(self, left, right);

  clobj_rewrite_place(self, left, clobj_whole(left, UPDATED));
  clobj_rewrite_value(self, right);
  return slot_of_variable(self, left);
}

static bool points_to_const(CXType type) {
  return libclang.isConstQualifiedType(clobj_pointee(type)) ||
         (clobj_is_array(type) && libclang.isConstQualifiedType(type));
}

/* Alignment is checked only in a kernel that has a cast which could spoil it. */
static void note_cast(rewriter *self, CXCursor cast, CXCursor operand) {
  CXType to = clobj_type_of(cast), from = clobj_type_of(operand);
  bool is_from_pointer = clobj_is_array(from) || from.kind == CXType_Pointer;
  long long alignment = libclang.Type_getAlignOf(clobj_pointee(to));
  long long before = is_from_pointer ? libclang.Type_getAlignOf(clobj_pointee(from)) : 1;
  size_t *most = &self->function->needs.cast_alignment;
  if (alignment > 1 && alignment > before && (size_t)alignment > *most)
    *most = (size_t)alignment;

  if (!points_to_const(to) && (!is_from_pointer || points_to_const(from)))
    clobj_need(self, CLOBJ_NEEDS_CONST_WATCHED);
}

static bounds_slot rewrite_string(rewriter *self, CXCursor string) {
  bounds_slot slot = clobj_new_slot(self);
  clobj_insert(self, clobj_start_of(string), " CLOBJ_STRING(");
  clobj_insert(self, clobj_end_of(string), ", %u, &clobj_b%u)",
               clobj_add_object(self, string, clobj_type_of(string)), slot);
  return slot;
}

static bounds_slot rewrite_pointer_cast(rewriter *self, CXCursor cast) {
  CXCursor operand = clobj_operand(cast);
  note_cast(self, cast, operand);
  if (cast.kind == CXCursor_CStyleCastExpr)
    clobj_rewrite_calls_in_types(self, cast, clobj_start_of(operand));
  if (clobj_strip(operand).kind == CXCursor_StringLiteral)
    return rewrite_string(self, clobj_strip(operand));
  if (clobj_is_pointer(operand))
    return clobj_rewrite_pointer(self, operand);
  if (clobj_is_array(clobj_type_of(operand)))
    return clobj_rewrite_place(self, operand, clobj_whole(operand, ADDRESSED));
  clobj_rewrite_value(self, operand);
  return UNKNOWN_SLOT;
}

/* A pointer that is read from a place, or changed there by ++ or --. */
static bounds_slot rewrite_stored_pointer(rewriter *self, CXCursor place, place_use use) {
  clobj_rewrite_place(self, place, clobj_whole(place, use));
  return slot_of_variable(self, place);
}

/* Returns UNKNOWN_SLOT for a pointer whose bounds do not follow from the expression. */
static bounds_slot follow_pointer(rewriter *self, CXCursor expression) {
  if (expression.kind == CXCursor_ParenExpr)
    return clobj_rewrite_pointer(self, clobj_operand(expression));
  if (clobj_is_place(self, expression))
    return rewrite_stored_pointer(self, expression, READ);
  if (expression.kind == CXCursor_CStyleCastExpr || clobj_is_implicit_cast(expression))
    return rewrite_pointer_cast(self, expression);

  CXCursor operand = clobj_operand(expression);
  switch (expression.kind) {
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator:
    return rewrite_pointer_operator(self, expression);
  case CXCursor_ConditionalOperator:
    return rewrite_pointer_choice(self, expression);
  case CXCursor_CallExpr:
    return clobj_rewrite_call(self, expression);
  case CXCursor_UnaryOperator:
    if (clobj_unary_operator(self, expression) == '&')
      return clobj_rewrite_place(self, operand, clobj_whole(operand, ADDRESSED));
    if (clobj_is_increment(self, expression))
      return rewrite_stored_pointer(self, operand, UPDATED);
    return clobj_rewrite_pointer(self, operand);
  default:
    clobj_rewrite_children(self, expression);
    return UNKNOWN_SLOT;
  }
}

/* Whether the pointer's object must be searched for. It must if the pointer comes from memory, from
 * an integer, from a built-in function, or from an expression that follow_pointer does not know. */
static bool has_lost_its_bounds(rewriter *self, CXCursor pointer) {
  if (pointer.kind == CXCursor_ParenExpr)
    return false;
  if (clobj_is_place(self, pointer))
    return slot_of_variable(self, pointer) == UNKNOWN_SLOT;

  CXCursor operand = clobj_operand(pointer);
  if (pointer.kind == CXCursor_CStyleCastExpr)
    return !clobj_is_pointer(operand) && !clobj_is_array(clobj_type_of(operand));
  if (pointer.kind == CXCursor_UnaryOperator && clobj_is_increment(self, pointer))
    return slot_of_variable(self, operand) == UNKNOWN_SLOT;
  if (pointer.kind == CXCursor_CallExpr)
    return libclang.Cursor_isNull(clobj_callee(pointer));
  return pointer.kind == CXCursor_StmtExpr || pointer.kind == CXCursor_GenericSelectionExpr ||
         (pointer.kind == CXCursor_UnexposedExpr && !clobj_is_implicit_cast(pointer));
}

bounds_slot clobj_rewrite_pointer(rewriter *self, CXCursor expression) {
  if (self->status != CLOBJ_OK || clobj_is_null(expression))
    return NULL_SLOT;
  if (!has_lost_its_bounds(self, expression))
    return follow_pointer(self, expression);

  clobj_need(self, CLOBJ_NEEDS_SEARCH);
  if (clobj_space_of(clobj_pointed_to(expression)) == IN_PRIVATE)
    clobj_need(self, CLOBJ_NEEDS_PRIVATE_SEARCH);
  if (clobj_is_generic(clobj_pointed_to(expression)))
    clobj_need(self, CLOBJ_NEEDS_GENERIC_SEARCH);

  clobj_open_macro(self, expression, "CLOBJ_FIND((");
  follow_pointer(self, expression);
  bounds_slot slot = clobj_new_slot(self);
  clobj_close_macro(self, clobj_end_of(expression), "), %s, &clobj_b%u)",
                    clobj_space_suffix(clobj_space_of(clobj_pointed_to(expression))), slot);
  return slot;
}
#endif
