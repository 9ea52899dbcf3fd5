/* Adding counters to a source. Straight code shares one counter, its *block*, so the kernel counts
 * only where control flows. The host works out bytes and operations from the sites of each block.
 */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

/* ---- Statements and blocks ---- */

static enum CXChildVisitResult find_initializer(CXCursor cursor, CXCursor parent,
                                                CXClientData found) {
  (void)parent;
  if (cursor.kind == CXCursor_VarDecl &&
      !libclang.Cursor_isNull(libclang.Cursor_getVarDeclInitializer(cursor)))
    *(bool *)found = true;
  return CXChildVisit_Continue;
}

static bool does_something(CXCursor statement) {
  bool has_initializer = false;
  switch (statement.kind) {
  case CXCursor_CompoundStmt:
  case CXCursor_NullStmt:
  case CXCursor_UnexposedStmt:
  case CXCursor_LabelStmt:
  case CXCursor_CaseStmt:
  case CXCursor_DefaultStmt:
    return false;
  case CXCursor_DeclStmt:
    libclang.visitChildren(statement, find_initializer, &has_initializer);
    return has_initializer;
  default:
    return true;
  }
}

void clobj_count_statement(rewriter *self, CXCursor statement) {
  if (self->counting && does_something(statement))
    clobj_add_site(self, statement, (clobj_site){.kind = CLOBJ_SITE_STATEMENT});
}

void clobj_begin_block(rewriter *self, size_t offset, const char *before, const char *after) {
  if (!self->counting)
    return;
  self->block = clobj_new_counter(self);
  clobj_insert(self, offset, " %sCLOBJ_COUNT(%u)%s ", before, self->block, after);
}

void clobj_rewrite_as_block(rewriter *self, CXCursor expression) {
  unsigned block = self->block;
  self->discarded = expression;
  clobj_begin_block(self, clobj_start_of(expression), "", ",");
  clobj_rewrite_value(self, expression);
  self->block = block;
}

/* ---- Conditions ---- */

unsigned clobj_rewrite_condition(rewriter *self, CXCursor condition, const char *kind) {
  unsigned counter = clobj_new_counter(self);
  clobj_new_counter(self);
  if (!self->counting) {
    clobj_rewrite_value(self, condition);
    return counter;
  }

  /* A constant, as in `while (0)`, is no branch. */
  if (!clobj_is_constant(condition))
    clobj_add_counted_site(self, condition,
                           (clobj_site){.kind = CLOBJ_SITE_CONDITION, .text = kind}, counter);
  clobj_insert(self, clobj_start_of(condition), " CLOBJ_BRANCH((");
  clobj_rewrite_value(self, condition);
  clobj_insert(self, clobj_end_of(condition), "), %u)", counter);
  return counter;
}

unsigned clobj_rewrite_loop_condition(rewriter *self, CXCursor condition) {
  clobj_begin_block(self, clobj_start_of(condition), "", ",");
  return clobj_rewrite_condition(self, condition, "loop");
}

void clobj_rewrite_switch_value(rewriter *self, CXCursor value) {
  if (!self->counting) {
    clobj_rewrite_value(self, value);
    return;
  }
  const char *type = clobj_scalar_name(clobj_type_of(value));
  unsigned site =
      clobj_add_site(self, value, (clobj_site){.kind = CLOBJ_SITE_SWITCH, .text = "switch"});
  clobj_insert(self, clobj_start_of(value), " CLOBJ_SWITCH((");
  clobj_rewrite_value(self, value);
  clobj_insert(self, clobj_end_of(value), "), %s, %u)", type ? type : "long", site);
  self->switch_site = site;
}

/* The default is taken whenever no case is, so it needs no counter. */
void clobj_count_case(rewriter *self, CXCursor label, size_t offset) {
  if (!self->counting)
    return;
  if (label.kind == CXCursor_DefaultStmt) {
    clobj_insert(self, offset, " if (CLOBJ_DEFAULT, 0) ; else ");
    return;
  }
  unsigned counter = clobj_new_counter(self);
  clobj_site site = {.kind = CLOBJ_SITE_CASE, .link = (int)self->switch_site};
  clobj_add_counted_site(self, label, site, counter);
  clobj_insert(self, offset, " if (CLOBJ_CASE(%u, %u), 0) ; else ", self->switch_site, counter);
}

static bool is_vector(CXCursor expression) {
  CXType lane;
  return clobj_lanes(clobj_type_of(expression), &lane) > 1;
}

static void rewrite_in_block(rewriter *self, CXCursor expression, unsigned counter) {
  unsigned block = self->block;
  self->block = counter;
  clobj_rewrite_value(self, expression);
  self->block = block;
}

/* An expression of constants is left alone, since it may have to stay a constant. With a vector for
 * its condition, `?:` evaluates both of its other operands. */
bool clobj_rewrite_counted_choice(rewriter *self, CXCursor choice) {
  if (!self->counting)
    return false;
  cursor_list parts = clobj_children(self, choice);
  const CXCursor *part = parts.items;
  bool is_counted = parts.count == 3 && !is_vector(part[0]);
  if (is_counted && clobj_is_constant(part[0]))
    is_counted = !clobj_is_constant(part[1]) || !clobj_is_constant(part[2]);

  if (is_counted) {
    unsigned taken = clobj_rewrite_condition(self, part[0], "?:");
    rewrite_in_block(self, part[1], taken);
    rewrite_in_block(self, part[2], taken + 1);
  }
  free(parts.items);
  return is_counted;
}

/* ---- Comparisons ---- */

static unsigned add_comparison(rewriter *self, CXCursor left, const char *symbol, size_t length) {
  unsigned number = self->function->comparison_count++;
  clobj_site site = {.kind = CLOBJ_SITE_COMPARISON,
                     .text = symbol,
                     .size = length,
                     .link = (int)number,
                     .is_real = clobj_is_real(clobj_type_of(left))};
  clobj_add_site(self, left, site);
  return number;
}

static void rewrite_operand(rewriter *self, CXCursor operand, unsigned comparison, int side) {
  CXType type = clobj_type_of(operand);
  const char *name = clobj_scalar_name(type), *kind = "signed";
  if (clobj_is_real(type))
    kind = "real";
  else if (name[0] == 'u')
    kind = "unsigned";
  clobj_insert(self, clobj_start_of(operand), " CLOBJ_OPERAND((");
  clobj_rewrite_value(self, operand);
  clobj_insert(self, clobj_end_of(operand), "), %s, %s, %u, %d)", name, kind, comparison, side);
}

void clobj_rewrite_row_index(rewriter *self, CXCursor index, long long length) {
  if (self->counting && clobj_scalar_name(clobj_type_of(index)) && !clobj_is_constant(index))
    rewrite_operand(self, index, add_comparison(self, index, "[]", (size_t)length), 0);
  else
    clobj_rewrite_value(self, index);
}

/* The operator that the text starts with if it compares or short-circuits, or else NULL. */
static const char *counted_operator(const char *text) {
  static const char *const symbols[] = {"&&", "||", "==", "!=", "<=", ">=", "<", ">"};
  if (strncmp(text, "<<", 2) == 0 || strncmp(text, ">>", 2) == 0)
    return NULL;
  for (size_t i = 0; i < COUNT_OF(symbols); i++)
    if (strncmp(text, symbols[i], strlen(symbols[i])) == 0)
      return symbols[i];
  return NULL;
}

bool clobj_rewrite_counted_operator(rewriter *self, CXCursor left, CXCursor right,
                                    const char *symbol) {
  symbol = self->counting ? counted_operator(symbol) : NULL;
  if (!symbol || is_vector(left) || is_vector(right) ||
      (clobj_is_constant(right) && clobj_is_constant(left)))
    return false;

  if (symbol[0] == '&' || symbol[0] == '|') {
    unsigned taken = clobj_rewrite_condition(self, left, symbol);
    rewrite_in_block(self, right, symbol[0] == '&' ? taken : taken + 1);
    return true;
  }

  if (!clobj_scalar_name(clobj_type_of(left)) || !clobj_scalar_name(clobj_type_of(right)))
    return false;
  unsigned comparison = add_comparison(self, left, symbol, 0);
  rewrite_operand(self, left, comparison, 0);
  rewrite_operand(self, right, comparison, 1);
  return true;
}

/* ---- Floating-point operations ---- */

/* The lanes of a floating-point value, or 0 for any other. */
static size_t real_lanes(CXCursor expression) {
  CXType lane;
  size_t lanes = clobj_lanes(clobj_type_of(expression), &lane);
  return clobj_is_real(lane) ? lanes : 0;
}

static void add_flops(rewriter *self, CXCursor cursor, size_t count) {
  if (count > 0)
    clobj_add_site(self, cursor, (clobj_site){.kind = CLOBJ_SITE_FLOPS, .size = count});
}

void clobj_count_arithmetic(rewriter *self, CXCursor left, CXCursor right, const char *symbol) {
  if (!self->counting || !*symbol || !strchr("+-*/", *symbol))
    return;
  size_t lanes = real_lanes(left) > real_lanes(right) ? real_lanes(left) : real_lanes(right);
  if (lanes > 0 && !(clobj_is_constant(right) && clobj_is_constant(left)))
    add_flops(self, right, lanes);
}

void clobj_count_math(rewriter *self, CXCursor call) {
  if (!self->counting || libclang.Cursor_getNumArguments(call) < 1 || real_lanes(call) == 0)
    return;
  size_t lanes = real_lanes(libclang.Cursor_getArgument(call, 0));
  if (lanes == 0 || clobj_is_named(call, "@(convert_*|*select|*shuffle*|atom*|*_broadcast|fabs|"
                                         "copysign|?(f)min|?(f)max|clamp|step|sign)"))
    return;

  static const struct {
    const char *names;
    long per_lane, more;
  } costs[] = {{"@(fma|mad)", 2, 0},
               {"mix", 3, 0},
               {"dot", 2, -1},
               {"?(fast_)length", 2, 0},
               {"?(fast_)@(distance|normalize)", 3, 0},
               {"cross", 0, 9}};
  for (size_t i = 0; i < COUNT_OF(costs); i++) {
    if (clobj_is_named(call, costs[i].names)) {
      add_flops(self, call, (size_t)(costs[i].per_lane * (long)lanes + costs[i].more));
      return;
    }
  }
  add_flops(self, call, real_lanes(call));
}
#endif
