/* Rewriting expressions that are used for their value or their effects. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

/* The parentheses hold the count of the second operand. */
static void rewrite_short_choice(rewriter *self, CXCursor first, CXCursor second) {
  clobj_rewrite_value(self, first);
  unsigned block = self->block;
  clobj_insert(self, clobj_start_of(second), "(");
  if (!clobj_is_constant(second) && !clobj_is_null(second))
    clobj_begin_block(self, clobj_start_of(second), "", ",");
  clobj_rewrite_value(self, second);
  clobj_insert(self, clobj_end_of(second), ")");
  self->block = block;
}

void clobj_rewrite_children(rewriter *self, CXCursor expression) {
  cursor_list children = clobj_children(self, expression);
  if (clobj_is_short_choice(self, expression)) {
    rewrite_short_choice(self, children.items[0], children.items[3]);
    free(children.items);
    return;
  }

  for (size_t i = 0; i < children.count; i++) {
    if (libclang.isExpression(children.items[i].kind))
      clobj_rewrite_value(self, children.items[i]);
    else if (libclang.isStatement(children.items[i].kind))
      clobj_rewrite_statement(self, children.items[i]);
  }
  free(children.items);
}

/* The type's name if it is an integer that is not a vector; else NULL. */
static const char *integer_name(CXType type) {
  return clobj_is_real(type) ? NULL : clobj_scalar_name(type);
}

/* A vector is not checked: it is divided in every lane, also in those that a `?:` then discards. */
static void rewrite_divisor(rewriter *self, CXCursor division, CXCursor dividend,
                            CXCursor divisor) {
  const char *type = integer_name(clobj_type_of(divisor));
  CXType lane;
  bool is_scalar_integer = clobj_lanes(clobj_type_of(dividend), &lane) == 1 && !clobj_is_real(lane);
  if (!type || !is_scalar_integer || clobj_is_nonzero_constant(divisor)) {
    clobj_rewrite_value(self, divisor);
    return;
  }
  clobj_insert(self, clobj_start_of(divisor), " CLOBJ_DIVISOR((");
  clobj_rewrite_value(self, divisor);
  unsigned site = clobj_add_site(self, division, (clobj_site){.kind = CLOBJ_SITE_DIVISION});
  clobj_insert(self, clobj_end_of(divisor), "), %s, %u)", type, site);
}

/* Two writes of the same value do not race, so the race check is given the value. */
static void rewrite_assignment(rewriter *self, CXCursor assignment, CXCursor left, CXCursor right) {
  CXType type = clobj_type_of(left);
  bool is_watched = clobj_is_watched(self, type);
  if (is_watched)
    clobj_open_macro(self, assignment, "CLOBJ_ASSIGN((");
  clobj_rewrite_place(self, left, clobj_whole(left, is_watched ? STORED : WRITTEN));
  clobj_rewrite_value(self, right);
  if (!is_watched)
    return;
  clobj_insert(self, clobj_end_of(assignment), "), ");
  size_t size = clobj_clear_padding(self, clobj_end_of(assignment), type);
  clobj_close_macro(self, clobj_end_of(assignment), ", %zu)", size);
}

static void rewrite_binary(rewriter *self, CXCursor expression) {
  CXCursor left, right;
  clobj_two_operands(self, expression, &left, &right);
  if (libclang.Cursor_isNull(left))
    return;

  const char *symbol = clobj_operator_after(self, left, right);
  if (symbol[0] == '=' && symbol[1] != '=') {
    rewrite_assignment(self, expression, left, right);
    return;
  }
  if (clobj_rewrite_counted_operator(self, left, right, symbol))
    return;

  clobj_count_arithmetic(self, left, right, symbol);
  if (expression.kind == CXCursor_CompoundAssignOperator)
    clobj_rewrite_place(self, left, clobj_whole(left, UPDATED));
  else
    clobj_rewrite_value(self, left);

  if (symbol[0] == '/' || symbol[0] == '%')
    rewrite_divisor(self, expression, left, right);
  else
    clobj_rewrite_value(self, right);
}

static void rewrite_choice(rewriter *self, CXCursor choice) {
  if (!clobj_rewrite_counted_choice(self, choice))
    clobj_rewrite_children(self, choice);
}

/* A pointer whose bounds nobody needs, such as one that is compared. A string is left as it is,
 * since printf may need a literal. */
static void rewrite_unused_pointer(rewriter *self, CXCursor expression) {
  CXCursor inner = clobj_strip(expression);
  if (clobj_strip_casts(inner).kind == CXCursor_StringLiteral)
    return;

  if (inner.kind == CXCursor_ConditionalOperator) {
    rewrite_choice(self, inner);
  } else if (clobj_is_place(self, inner)) {
    clobj_rewrite_place(self, inner, clobj_whole(inner, clobj_is_pointer(inner) ? READ : IGNORED));
  } else if (inner.kind == CXCursor_UnaryOperator && clobj_unary_operator(self, inner) == '&') {
    clobj_rewrite_unevaluated(self, clobj_operand(inner));
  } else {
    clobj_rewrite_pointer(self, expression);
  }
}

/* The operand of sizeof or vec_step. Its sites get a counter that stays 0. */
static void rewrite_measured(rewriter *self, CXCursor operand) {
  bool counting = self->counting;
  unsigned block = self->block;
  self->counting = false;
  self->block = clobj_new_counter(self);
  clobj_rewrite_unevaluated(self, operand);
  self->counting = counting;
  self->block = block;
}

void clobj_rewrite_value(rewriter *self, CXCursor expression) {
  if (self->status != CLOBJ_OK)
    return;
  if (clobj_is_pointer(expression)) {
    rewrite_unused_pointer(self, expression);
    return;
  }
  if (clobj_is_place(self, expression)) {
    place_use use = clobj_is_array(clobj_type_of(expression)) ? IGNORED : READ;
    clobj_rewrite_place(self, expression, clobj_whole(expression, use));
    return;
  }

  if (clobj_rewrite_arithmetic(self, expression))
    return;

  CXCursor operand = clobj_operand(expression);
  switch (expression.kind) {
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator:
    rewrite_binary(self, expression);
    return;
  case CXCursor_CallExpr:
    clobj_rewrite_call(self, expression);
    return;
  case CXCursor_ConditionalOperator:
    rewrite_choice(self, expression);
    return;
  case CXCursor_UnaryExpr:
    if (!libclang.Cursor_isNull(operand))
      rewrite_measured(self, operand);
    return;
  case CXCursor_BlockExpr:
    clobj_refuse(self, expression, "a block cannot be checked");
    return;
  case CXCursor_UnaryOperator:
    if (clobj_is_increment(self, expression))
      clobj_rewrite_place(self, operand, clobj_whole(operand, UPDATED));
    else
      clobj_rewrite_value(self, operand);
    return;
  default:
    clobj_rewrite_children(self, expression);
  }
}
#endif
