/* Rewriting expressions that are used for their value or their effects. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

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

/* Oclgrind makes a pointer into constant memory null if it is in a list of constants. With its
 * bounds, it is no longer a constant. */
static void rewrite_list_item(rewriter *self, CXCursor item) {
  if (clobj_is_pointer(item) && clobj_space_of(clobj_pointed_to(item)) == IN_CONSTANT)
    clobj_rewrite_pointer(self, item);
  else
    clobj_rewrite_value(self, item);
}

/* Whether the text between any two of a designator's parts is that of a range, as in `[0 ... 3]`.
 */
static bool has_range(const rewriter *self, cursor_list parts) {
  for (size_t i = 0; i + 1 < parts.count; i++)
    if (strncmp(clobj_operator_after(self, parts.items[i], parts.items[i + 1]), "...", 3) == 0)
      return true;
  return false;
}

/* `.x = value` or `[1] = value`. clang cannot repeat a value with effects over a range, and every
 * check is an effect. */
static void rewrite_designated(rewriter *self, CXCursor item) {
  cursor_list parts = clobj_children(self, item);
  bool is_range = has_range(self, parts);
  free(parts.items);

  size_t copied = self->copied;
  CXCursor value = clobj_operand(item);
  if (is_range && clobj_strip_casts(value).kind == CXCursor_StringLiteral)
    return;
  rewrite_list_item(self, value);
  if (is_range && self->copied != copied)
    clobj_refuse(
        self, item,
        "the value of a range such as [0 ... 3] cannot be checked; put it in a variable first");
}

/* libclang does not expose an item with a designator, but only that has no type. */
static void rewrite_list(rewriter *self, CXCursor list) {
  cursor_list items = clobj_children(self, list);
  for (size_t i = 0; i < items.count; i++) {
    CXCursor item = items.items[i];
    if (item.kind == CXCursor_UnexposedExpr && clobj_type_of(item).kind == CXType_Void)
      rewrite_designated(self, item);
    else
      rewrite_list_item(self, item);
  }
  free(items.items);
}

bool clobj_rewrite_sampler(rewriter *self, CXCursor expression) {
  if (clobj_type_of(expression).kind != CXType_OCLSampler ||
      clobj_type_of(clobj_strip(expression)).kind == CXType_OCLSampler)
    return false;
  /* clang puts the flags of a constant sampler in each place where that is used. */
  if (clobj_start_of(expression) < self->copied)
    return true;

  clobj_insert(self, clobj_start_of(expression), " CLOBJ_SAMPLER((");
  clobj_insert(self, clobj_end_of(expression), "))");
  return true;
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

static bool is_wide_integer(CXType type) {
  return type.kind == CXType_LongLong || type.kind == CXType_ULongLong ||
         type.kind == CXType_Int128 || type.kind == CXType_UInt128;
}

/* A vector is not checked: it is divided in every lane, also in those that a `?:` then discards. */
static void rewrite_divisor(rewriter *self, CXCursor division, CXCursor dividend,
                            CXCursor divisor) {
  const char *type = integer_name(clobj_type_of(divisor));
  CXType lane;
  bool is_scalar_integer = clobj_lanes(clobj_type_of(dividend), &lane) == 1 && !clobj_is_real(lane);
  bool is_wide = is_wide_integer(clobj_type_of(divisor));
  if (!(type || is_wide) || !is_scalar_integer || clobj_is_nonzero_constant(divisor)) {
    clobj_rewrite_value(self, divisor);
    return;
  }
  clobj_insert(self, clobj_start_of(divisor),
               is_wide ? " CLOBJ_WIDE_DIVISOR((" : " CLOBJ_DIVISOR((");
  clobj_rewrite_value(self, divisor);
  unsigned site = clobj_add_site(self, division, (clobj_site){.kind = CLOBJ_SITE_DIVISION});
  if (is_wide)
    clobj_insert(self, clobj_end_of(divisor), "), %u)", site);
  else
    clobj_insert(self, clobj_end_of(divisor), "), %s, %u)", type, site);
}

/* Two writes of the same value do not race, so the race check is given the value. */
bounds_slot clobj_rewrite_assignment(rewriter *self, CXCursor assignment, CXCursor left,
                                     CXCursor right) {
  CXType type = clobj_type_of(left);
  bool is_watched = clobj_is_watched(self, type);
  if (is_watched)
    clobj_open_macro(self, assignment, "CLOBJ_ASSIGN((");
  clobj_rewrite_place(self, left, clobj_whole(left, is_watched ? STORED : WRITTEN));
  bounds_slot bounds = UNKNOWN_SLOT;
  if (type.kind == CXType_Pointer)
    bounds = clobj_rewrite_pointer(self, right);
  else
    clobj_rewrite_value(self, right);
  if (!is_watched)
    return bounds;

  clobj_insert(self, clobj_end_of(assignment), "), ");
  size_t size = clobj_clear_padding(self, clobj_end_of(assignment), type);
  clobj_close_macro(self, clobj_end_of(assignment), ", %zu)", size);
  return bounds;
}

static void rewrite_binary(rewriter *self, CXCursor expression) {
  CXCursor left, right;
  clobj_two_operands(self, expression, &left, &right);
  if (libclang.Cursor_isNull(left))
    return;

  const char *symbol = clobj_operator_after(self, left, right);
  if (symbol[0] == '=' && symbol[1] != '=') {
    clobj_rewrite_assignment(self, expression, left, right);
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

  if (clobj_rewrite_sampler(self, expression) || clobj_rewrite_arithmetic(self, expression))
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
  case CXCursor_InitListExpr:
    rewrite_list(self, expression);
    return;
  case CXCursor_CStyleCastExpr:
    clobj_rewrite_calls_in_types(self, expression, clobj_start_of(operand));
    clobj_rewrite_value(self, operand);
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
