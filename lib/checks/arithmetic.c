/* Rewriting the arithmetic whose result OpenCL C does not define: a signed sum, difference or
 * product that overflows, and a float that is converted to an integer type that cannot hold it.
 * The sums and products of vectors are not checked, since they wrap around on every known compiler.
 * Their division by zero is, as the check of bounds leaves it out. */
#include "checks/rewriter.h"

#include <limits.h>

#ifdef LIBCLANG_LIBRARY

/* A narrower type is promoted to int, where its values cannot overflow. */
static bool can_overflow(CXType type) {
  return type.kind == CXType_Int || type.kind == CXType_Long;
}

static bool is_integer(CXType type) { return clobj_scalar_name(type) && !clobj_is_real(type); }

static const char *operation_of(char symbol) {
  switch (symbol) {
  case '+':
    return "sum";
  case '-':
    return "difference";
  case '*':
    return "product";
  default:
    return NULL;
  }
}

static unsigned add_site(rewriter *self, CXCursor expression, clobj_site_kind kind) {
  const char *type = clobj_scalar_name(clobj_type_of(expression));
  return clobj_add_site(self, expression, (clobj_site){.kind = kind, .text = type});
}

/* A lane of a vector has no address. */
static bool is_addressable(rewriter *self, CXCursor place) {
  place = clobj_strip(place);
  if (place.kind != CXCursor_ArraySubscriptExpr)
    return place.kind == CXCursor_DeclRefExpr || place.kind == CXCursor_MemberRefExpr ||
           place.kind == CXCursor_UnaryOperator;

  CXCursor base, index;
  CXType lane;
  clobj_two_operands(self, place, &base, &index);
  return clobj_lanes(clobj_type_of(base), &lane) == 1;
}

/* Writes the operands as two arguments of a macro, whose first parenthesis is there already. */
static void rewrite_operands(rewriter *self, CXCursor left, CXCursor right, const char *symbol,
                             bool is_update) {
  if (is_update)
    clobj_rewrite_place(self, left, clobj_whole(left, UPDATED));
  else
    clobj_rewrite_value(self, left);

  size_t offset = (size_t)(symbol - self->text);
  clobj_insert(self, offset, "), (");
  clobj_drop(self, offset, offset + (is_update ? 2 : 1));
  clobj_rewrite_value(self, right);
}

/* Ends a macro that converts the value of `real` to the integer type of `expression`. */
static void close_conversion(rewriter *self, CXCursor expression, CXCursor real) {
  CXType target = clobj_type_of(expression);
  bool is_signed = clobj_scalar_name(target)[0] != 'u';
  long long bits = CHAR_BIT * libclang.Type_getSizeOf(target) - is_signed;
  clobj_insert(self, clobj_end_of(real), "), %s, -0x%dp%lldf, 0x1p%lldf, %u)",
               clobj_type_of(real).kind == CXType_Double ? "double" : "float", is_signed, bits,
               bits, add_site(self, expression, CLOBJ_SITE_CONVERSION));
}

static void rewrite_vector_division(rewriter *self, CXCursor division, CXCursor left,
                                    CXCursor right) {
  if (division.kind == CXCursor_CompoundAssignOperator)
    clobj_rewrite_place(self, left, clobj_whole(left, UPDATED));
  else
    clobj_rewrite_value(self, left);

  clobj_insert(self, clobj_start_of(right), " CLOBJ_LANES_DIVISOR((");
  clobj_rewrite_value(self, right);
  clobj_insert(self, clobj_end_of(right), "), %u)",
               clobj_add_site(self, division, (clobj_site){.kind = CLOBJ_SITE_DIVISION}));
}

static bool rewrite_operator(rewriter *self, CXCursor expression) {
  CXCursor left, right;
  clobj_two_operands(self, expression, &left, &right);
  if (libclang.Cursor_isNull(left) || clobj_is_pointer(left) || clobj_is_constant(expression))
    return false;

  CXType type = clobj_type_of(expression), lane;
  const char *symbol = clobj_operator_after(self, left, right);
  bool is_vector = clobj_lanes(type, &lane) > 1;
  if (is_vector && is_integer(lane) && (symbol[0] == '/' || symbol[0] == '%')) {
    rewrite_vector_division(self, expression, left, right);
    return true;
  }

  bool is_update = expression.kind == CXCursor_CompoundAssignOperator;
  if (is_update && !is_addressable(self, left))
    return false;

  /* In `i *= 0.5f` the conversion of the result has no cursor of its own. */
  if (is_update && is_integer(type) && clobj_is_real(clobj_type_of(right))) {
    clobj_insert(self, clobj_start_of(left), " CLOBJ_REAL_UPDATE(%c, (", symbol[0]);
    rewrite_operands(self, left, right, symbol, true);
    close_conversion(self, expression, right);
    return true;
  }

  const char *operation = operation_of(symbol[0]);
  if (!operation || !can_overflow(type) || clobj_type_of(right).kind != type.kind)
    return false;

  clobj_insert(self, clobj_start_of(left), " CLOBJ_SIGNED%s(%s, %s, (", is_update ? "_UPDATE" : "",
               operation, clobj_scalar_name(type));
  rewrite_operands(self, left, right, symbol, is_update);
  clobj_insert(self, clobj_end_of(right), "), %u)",
               add_site(self, expression, CLOBJ_SITE_OVERFLOW));
  return true;
}

static bool rewrite_increment(rewriter *self, CXCursor expression) {
  CXCursor place = clobj_operand(expression);
  if (!is_addressable(self, place))
    return false;

  size_t start = clobj_start_of(expression);
  bool is_postfix = start == clobj_start_of(place);
  size_t symbol = is_postfix ? clobj_next_token(self, clobj_end_of(place)) : start;
  clobj_insert(self, start, " CLOBJ_SIGNED_STEP(%s, %s, (", operation_of(self->text[symbol]),
               clobj_scalar_name(clobj_type_of(expression)));
  if (!is_postfix)
    clobj_drop(self, symbol, symbol + 2);
  clobj_rewrite_place(self, place, clobj_whole(place, UPDATED));
  if (is_postfix)
    clobj_drop(self, symbol, symbol + 2);
  clobj_insert(self, clobj_end_of(expression), "), %d, %u)", is_postfix,
               add_site(self, expression, CLOBJ_SITE_OVERFLOW));
  return true;
}

static bool rewrite_negation(rewriter *self, CXCursor expression) {
  if (clobj_unary_operator(self, expression) != '-' || clobj_is_constant(expression))
    return false;

  size_t start = clobj_start_of(expression);
  clobj_insert(self, start, " CLOBJ_SIGNED(difference, %s, 0, (",
               clobj_scalar_name(clobj_type_of(expression)));
  clobj_drop(self, start, start + 1);
  clobj_rewrite_value(self, clobj_operand(expression));
  clobj_insert(self, clobj_end_of(expression), "), %u)",
               add_site(self, expression, CLOBJ_SITE_OVERFLOW));
  return true;
}

static bool rewrite_conversion(rewriter *self, CXCursor cast) {
  CXCursor operand = clobj_operand(cast);
  if (!is_integer(clobj_type_of(cast)) || libclang.Cursor_isNull(operand) ||
      !clobj_is_real(clobj_type_of(operand)) || clobj_is_constant(operand))
    return false;

  clobj_insert(self, clobj_start_of(operand), " CLOBJ_IN_RANGE((");
  clobj_rewrite_value(self, operand);
  close_conversion(self, cast, operand);
  return true;
}

bool clobj_rewrite_arithmetic(rewriter *self, CXCursor expression) {
  if (!self->checked->checks_arithmetic)
    return false;
  if (expression.kind == CXCursor_CStyleCastExpr || clobj_is_implicit_cast(expression))
    return rewrite_conversion(self, expression);
  if (expression.kind == CXCursor_BinaryOperator ||
      expression.kind == CXCursor_CompoundAssignOperator)
    return rewrite_operator(self, expression);

  if (expression.kind != CXCursor_UnaryOperator || !can_overflow(clobj_type_of(expression)))
    return false;
  if (clobj_is_increment(self, expression))
    return rewrite_increment(self, expression);
  return rewrite_negation(self, expression);
}
#endif
