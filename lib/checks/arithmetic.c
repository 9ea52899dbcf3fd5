/* Rewriting the arithmetic whose result OpenCL C does not define: a signed sum, difference or
 * product that overflows, and a float that is converted to an integer type that cannot hold it.
 * Vectors are not checked, since their arithmetic wraps around on every known compiler. */
#include "checks/rewriter.h"

#include <limits.h>

#ifdef LIBCLANG_LIBRARY

/* A narrower type is promoted to int, where its values cannot overflow. */
static bool can_overflow(CXType type) {
  return type.kind == CXType_Int || type.kind == CXType_Long;
}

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

static bool rewrite_signed_operator(rewriter *self, CXCursor expression) {
  CXCursor left, right;
  clobj_two_operands(self, expression, &left, &right);
  if (libclang.Cursor_isNull(left) || clobj_is_pointer(left))
    return false;

  CXType type = clobj_type_of(expression);
  const char *symbol = clobj_operator_after(self, left, right);
  const char *operation = operation_of(symbol[0]);
  bool is_update = expression.kind == CXCursor_CompoundAssignOperator;
  if (!operation || clobj_type_of(right).kind != type.kind || clobj_is_constant(expression) ||
      (is_update && !is_addressable(self, left)))
    return false;

  clobj_insert(self, clobj_start_of(left), " CLOBJ_SIGNED%s(%s, %s, (", is_update ? "_UPDATE" : "",
               operation, clobj_scalar_name(type));
  if (is_update)
    clobj_rewrite_place(self, left, clobj_whole(left, UPDATED));
  else
    clobj_rewrite_value(self, left);

  size_t offset = (size_t)(symbol - self->text);
  clobj_insert(self, offset, "), (");
  clobj_drop(self, offset, offset + (is_update ? 2 : 1));
  clobj_rewrite_value(self, right);
  clobj_insert(self, clobj_end_of(right), "), %u)",
               add_site(self, expression, CLOBJ_SITE_OVERFLOW));
  return true;
}

static bool rewrite_negation(rewriter *self, CXCursor expression) {
  if (clobj_unary_operator(self, expression) != '-' || clobj_is_increment(self, expression) ||
      clobj_is_constant(expression))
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
  CXType target = clobj_type_of(cast);
  CXCursor operand = clobj_operand(cast);
  const char *name = clobj_scalar_name(target);
  if (!name || clobj_is_real(target) || libclang.Cursor_isNull(operand) ||
      !clobj_is_real(clobj_type_of(operand)) || clobj_is_constant(operand))
    return false;

  bool is_signed = name[0] != 'u';
  long long bits = CHAR_BIT * libclang.Type_getSizeOf(target) - is_signed;
  clobj_insert(self, clobj_start_of(operand), " CLOBJ_IN_RANGE((");
  clobj_rewrite_value(self, operand);
  clobj_insert(self, clobj_end_of(operand), "), %s, -0x%dp%lldf, 0x1p%lldf, %u)",
               clobj_type_of(operand).kind == CXType_Double ? "double" : "float", is_signed, bits,
               bits, add_site(self, cast, CLOBJ_SITE_CONVERSION));
  return true;
}

bool clobj_rewrite_arithmetic(rewriter *self, CXCursor expression) {
  if (!self->checked->checks_arithmetic)
    return false;
  if (expression.kind == CXCursor_CStyleCastExpr || clobj_is_implicit_cast(expression))
    return rewrite_conversion(self, expression);
  if (!can_overflow(clobj_type_of(expression)))
    return false;

  if (expression.kind == CXCursor_UnaryOperator)
    return rewrite_negation(self, expression);
  bool is_binary = expression.kind == CXCursor_BinaryOperator ||
                   expression.kind == CXCursor_CompoundAssignOperator;
  return is_binary && rewrite_signed_operator(self, expression);
}
#endif
