/* Rewriting expressions. A value is something computed, and a place is something in memory: a
 * variable, `*p`, `p[i]`, or a member of one of those. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

/* What the surrounding expression does with a place. */
typedef enum place_use {
  IGNORED,   /* nothing that needs a check or bounds, as in sizeof */
  ADDRESSED, /* takes its address, so its bounds are needed */
  READ,
  WRITTEN
} place_use;

typedef struct place_context {
  place_use use;
  memory_access access; /* of the part that is read or written, relative to this place */
} place_context;

static bounds_slot rewrite_place(rewriter *self, CXCursor place, place_context context);

static bounds_slot new_slot(rewriter *self) { return self->slot_count++; }

/* ---- Operators ---- */

/* libclang does not tell an operator, but it is the token between the operands. Where the operands
 * come from one of OpenCL's macros there is none, and this gives "". */
static const char *operator_after(const rewriter *self, CXCursor left, CXCursor right) {
  size_t end = clobj_end_of(left);
  return end <= clobj_start_of(right) ? self->text + clobj_next_token(self, end) : "";
}

/* The first character of a unary operator, whether that stands before its operand or after it. */
static char unary_operator(const rewriter *self, CXCursor expression) {
  CXCursor operand = clobj_operand(expression);
  if (clobj_start_of(expression) < clobj_start_of(operand))
    return self->text[clobj_start_of(expression)];
  return self->text[clobj_next_token(self, clobj_end_of(operand))];
}

static bool is_increment(const rewriter *self, CXCursor expression) {
  CXCursor operand = clobj_operand(expression);
  size_t start = clobj_start_of(expression);
  if (start == clobj_start_of(operand))
    start = clobj_next_token(self, clobj_end_of(operand));
  if (start >= clobj_end_of(expression))
    return false;
  return strncmp(self->text + start, "++", 2) == 0 || strncmp(self->text + start, "--", 2) == 0;
}

/* Stores the expression's two operands, or null cursors where it has another number. */
static void two_operands(rewriter *self, CXCursor expression, CXCursor *left, CXCursor *right) {
  cursor_list children = clobj_children(self, expression);
  *left = *right = libclang.getNullCursor();
  if (children.count == 2) {
    *left = children.items[0];
    *right = children.items[1];
  }
  free(children.items);
}

/* ---- Places ---- */

/* `v.xy`, which libclang does not expose. It is an operand followed by a dot or an arrow. */
static bool is_swizzle(const rewriter *self, CXCursor expression) {
  if (expression.kind != CXCursor_UnexposedExpr || clobj_is_implicit_cast(expression))
    return false;
  CXCursor operand = clobj_operand(expression);
  if (libclang.Cursor_isNull(operand) || clobj_start_of(operand) != clobj_start_of(expression))
    return false;
  const char *next = self->text + clobj_next_token(self, clobj_end_of(operand));
  return *next == '.' || strncmp(next, "->", 2) == 0;
}

static bool is_place(const rewriter *self, CXCursor expression) {
  switch (expression.kind) {
  case CXCursor_DeclRefExpr:
  case CXCursor_MemberRefExpr:
  case CXCursor_ArraySubscriptExpr:
    return true;
  case CXCursor_ParenExpr:
    return is_place(self, clobj_operand(expression));
  case CXCursor_UnaryOperator:
    return unary_operator(self, expression) == '*';
  default:
    return is_swizzle(self, expression);
  }
}

/* The context in which the whole of a place is used. */
static place_context whole(CXCursor place, place_use use) {
  CXType type = clobj_type_of(place);
  long long size = libclang.Type_getSizeOf(type), alignment = libclang.Type_getAlignOf(type);
  return (place_context){use,
                         {.size = size > 0 ? (size_t)size : 0,
                          .alignment = alignment > 0 ? (size_t)alignment : 1,
                          .writes = use == WRITTEN}};
}

static bool is_accessed(place_context context) {
  return context.use == READ || context.use == WRITTEN;
}

void clobj_close_access(rewriter *self, CXCursor place, size_t offset, CXType pointee,
                        memory_access access, bounds_slot bounds) {
  memory_space space = clobj_space_of(pointee);
  if (access.skip + access.size > self->scratch[space])
    self->scratch[space] = access.skip + access.size;

  clobj_site site = {.kind = access.writes ? CLOBJ_SITE_WRITE : CLOBJ_SITE_READ,
                     .size = access.size,
                     .alignment = access.alignment};
  clobj_close_macro(self, offset, "), %s, %zu, %zu, %zu, %d, &clobj_b%u, %u)",
                    clobj_space_suffix(space), access.skip, access.size, access.alignment,
                    access.writes, bounds, clobj_add_site(self, place, site));
}

/* The address space of what a pointer expression points to. libclang gives it on an array itself,
 * and not on the array's elements. */
static CXType pointed_to(CXCursor pointer) {
  CXType type = clobj_type_of(pointer);
  return clobj_is_array(type) ? type : clobj_pointee(type);
}

/* For the pointer in `*p` or `p->x`. */
static bounds_slot rewrite_dereference(rewriter *self, CXCursor place, CXCursor pointer,
                                       place_context context) {
  if (context.use == IGNORED) {
    clobj_rewrite_value(self, pointer);
    return UNKNOWN_SLOT;
  }
  if (!is_accessed(context))
    return clobj_rewrite_pointer(self, pointer);

  clobj_open_macro(self, pointer, "CLOBJ_ACCESS((");
  bounds_slot bounds = clobj_rewrite_pointer(self, pointer);
  clobj_close_access(self, place, clobj_end_of(pointer), pointed_to(pointer), context.access,
                     bounds);
  return bounds;
}

/* `p[i]`, or `i[p]`. Returns the bounds of p. */
static bounds_slot rewrite_index_operands(rewriter *self, CXCursor left, CXCursor right) {
  if (clobj_is_pointer(left)) {
    bounds_slot bounds = clobj_rewrite_pointer(self, left);
    clobj_rewrite_value(self, right);
    return bounds;
  }
  clobj_rewrite_value(self, left);
  return clobj_rewrite_pointer(self, right);
}

static bounds_slot rewrite_subscript(rewriter *self, CXCursor place, place_context context) {
  CXCursor left, right;
  two_operands(self, place, &left, &right);
  if (libclang.Cursor_isNull(left))
    return UNKNOWN_SLOT;

  /* A lane of a vector. The access is to the whole vector. */
  if (!clobj_is_pointer(left) && !clobj_is_pointer(right)) {
    bounds_slot bounds = rewrite_place(self, left, whole(left, context.use));
    clobj_rewrite_value(self, right);
    return bounds;
  }
  if (!is_accessed(context))
    return rewrite_index_operands(self, left, right);

  clobj_open_macro(self, place, "(*CLOBJ_ACCESS((&");
  bounds_slot bounds = rewrite_index_operands(self, left, right);
  CXCursor pointer = clobj_is_pointer(left) ? left : right;
  clobj_close_access(self, place, clobj_end_of(place), pointed_to(pointer), context.access, bounds);
  clobj_insert(self, clobj_end_of(place), ")");
  return bounds;
}

/* The struct that a member belongs to, or the pointer to it. Only the member's own bytes are
 * checked, since a buffer may end before the rest of its last struct. */
static bounds_slot rewrite_owner(rewriter *self, CXCursor member, place_context context) {
  CXCursor owner = clobj_operand(member);
  bool arrow = clobj_is_pointer(owner);
  CXType record = arrow ? clobj_pointee(clobj_type_of(owner)) : clobj_type_of(owner);

  /* A member of an anonymous struct or union is found by its name in the struct around that. */
  CXString name = libclang.getCursorSpelling(member);
  long long bits = libclang.Type_getOffsetOf(record, libclang.getCString(name));
  libclang.disposeString(name);
  if (bits < 0)
    bits = libclang.Cursor_getOffsetOfField(libclang.getCursorReferenced(member));
  if (bits < 0) {
    clobj_refuse(self, member, "the offset of this member is not known");
    return UNKNOWN_SLOT;
  }

  long long alignment = libclang.Type_getAlignOf(record);
  context.access.skip += (size_t)bits / 8;
  if (alignment > 0 && (size_t)alignment < context.access.alignment)
    context.access.alignment = (size_t)alignment;
  if (context.access.skip % context.access.alignment != 0)
    context.access.alignment = 1;

  if (arrow)
    return rewrite_dereference(self, member, owner, context);
  return rewrite_place(self, owner, context);
}

static enum CXVisitorResult keep_field(CXCursor field, CXClientData last) {
  *(CXCursor *)last = field;
  return CXVisit_Continue;
}

/* A last member such as `int items[1]` is the old way to write an array of any length. */
static bool has_own_bounds(CXCursor member) {
  CXType type = clobj_type_of(member);
  if (type.kind != CXType_ConstantArray)
    return false;
  if (libclang.getNumElements(type) > 1)
    return true;

  CXCursor field = libclang.getCursorReferenced(member), last = field;
  libclang.Type_visitFields(clobj_type_of(libclang.getCursorSemanticParent(field)), keep_field,
                            &last);
  return !libclang.equalCursors(field, last);
}

/* A pointer into such an array would promise an alignment that its elements do not have. */
static bool is_packed_array(CXCursor member) {
  CXCursor field = libclang.getCursorReferenced(member);
  long long alignment = libclang.Type_getAlignOf(clobj_pointee(clobj_type_of(member)));
  CXType record = clobj_type_of(libclang.getCursorSemanticParent(field));
  return libclang.Type_getAlignOf(record) < alignment;
}

static bounds_slot rewrite_member(rewriter *self, CXCursor member, place_context context) {
  if (context.use != ADDRESSED || !clobj_is_array(clobj_type_of(member)))
    return rewrite_owner(self, member, context);
  if (is_packed_array(member))
    clobj_refuse(self, member, "an array in a packed struct cannot be checked");
  if (!has_own_bounds(member))
    return rewrite_owner(self, member, context);

  CXType type = clobj_type_of(member);
  variable *record = clobj_variable(self, libclang.getCursorReferenced(member));
  if (!record)
    return UNKNOWN_SLOT;
  if (!record->object)
    record->object = clobj_add_object(self, member, type);

  clobj_open_macro(self, member, "CLOBJ_MEMBER((");
  bounds_slot of_struct = rewrite_owner(self, member, context);
  bounds_slot bounds = new_slot(self);
  clobj_close_macro(self, clobj_end_of(member), "), %s, %u, &clobj_b%u, &clobj_b%u)",
                    clobj_space_suffix(clobj_space_of(type)), record->object, bounds, of_struct);
  return bounds;
}

/* A variable that is used by name needs no check. Only a pointer to it needs its bounds. */
static bounds_slot rewrite_variable(rewriter *self, CXCursor reference, place_context context) {
  if (context.use != ADDRESSED)
    return UNKNOWN_SLOT;
  CXType type = clobj_type_of(reference);
  variable *record = clobj_variable(self, libclang.getCursorReferenced(reference));
  if (!record || libclang.Type_getSizeOf(type) <= 0)
    return UNKNOWN_SLOT;

  if (!record->object)
    record->object = clobj_add_object(self, reference, type);
  if (record->own_slot_function != self->function_number) {
    record->own_slot_function = self->function_number;
    record->own_slot = new_slot(self);
  }
  bounds_slot bounds = record->own_slot;
  clobj_insert(self, clobj_start_of(reference), " CLOBJ_VARIABLE(");
  clobj_insert(self, clobj_end_of(reference), ", %s, %u, &clobj_b%u)",
               clobj_space_suffix(clobj_space_of(type)), record->object, bounds);
  return bounds;
}

/* Returns the bounds of the object that the place is in, if the context takes its address. */
static bounds_slot rewrite_place(rewriter *self, CXCursor place, place_context context) {
  if (!is_place(self, place)) {
    /* Such as a string, or the struct that a function returns. */
    clobj_rewrite_value(self, place);
    return UNKNOWN_SLOT;
  }

  CXCursor operand = clobj_operand(place);
  switch (place.kind) {
  case CXCursor_DeclRefExpr:
    return rewrite_variable(self, place, context);
  case CXCursor_MemberRefExpr:
    return rewrite_member(self, place, context);
  case CXCursor_ArraySubscriptExpr:
    return rewrite_subscript(self, place, context);
  case CXCursor_ParenExpr:
    return rewrite_place(self, operand, context);
  case CXCursor_UnaryOperator:
    return rewrite_dereference(self, place, operand, context);
  default:
    break;
  }

  /* A compiler loads or stores the whole vector to reach some of its lanes. */
  if (!clobj_is_pointer(operand))
    return rewrite_place(self, operand, whole(operand, context.use));
  CXType vector = clobj_pointee(clobj_type_of(operand));
  context.access.size = (size_t)libclang.Type_getSizeOf(vector);
  context.access.alignment = (size_t)libclang.Type_getAlignOf(vector);
  return rewrite_dereference(self, place, operand, context);
}

void clobj_rewrite_unevaluated(rewriter *self, CXCursor expression) {
  rewrite_place(self, expression, whole(expression, IGNORED));
}

/* ---- Pointers ---- */

void clobj_rewrite_kept_pointer(rewriter *self, CXCursor expression, const char *destination) {
  /* The macro is around the text, and so is passed the pointer as it is before any implicit cast.
   */
  CXCursor written = expression;
  while (clobj_is_implicit_cast(written))
    written = clobj_operand(written);

  clobj_open_macro(self, expression, "CLOBJ_KEEP((");
  bounds_slot bounds = clobj_rewrite_pointer(self, expression);
  clobj_close_macro(self, clobj_end_of(expression), "), %s, %s, &clobj_b%u)",
                    clobj_space_suffix(clobj_space_of(pointed_to(written))), destination, bounds);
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
  if (slot == UNKNOWN_SLOT) {
    rewrite_place(self, left, whole(left, WRITTEN));
    return clobj_rewrite_pointer(self, right);
  }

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
  bounds_slot slot = new_slot(self);
  char destination[32];
  snprintf(destination, sizeof destination, "&clobj_b%u", slot);
  clobj_insert(self, clobj_start_of(choice), "(clobj_copy(%s, &clobj_b%d), ", destination,
               NULL_SLOT);

  cursor_list children = clobj_children(self, choice);
  for (size_t i = 0; i < children.count; i++) {
    if (i == 0)
      clobj_rewrite_value(self, children.items[i]);
    else if (!clobj_is_null(children.items[i]))
      clobj_rewrite_kept_pointer(self, children.items[i], destination);
  }
  free(children.items);
  clobj_insert(self, clobj_end_of(choice), ")");
  return slot;
}

static bounds_slot rewrite_pointer_operator(rewriter *self, CXCursor expression) {
  CXCursor left, right;
  two_operands(self, expression, &left, &right);
  if (libclang.Cursor_isNull(left))
    return UNKNOWN_SLOT;

  char symbol = *operator_after(self, left, right);
  if (symbol == '=')
    return rewrite_pointer_assignment(self, expression, left, right);
  if (symbol == ',') {
    clobj_rewrite_value(self, left);
    return clobj_rewrite_pointer(self, right);
  }
  if (expression.kind != CXCursor_CompoundAssignOperator)
    return rewrite_index_operands(self, left, right);

  rewrite_place(self, left, whole(left, WRITTEN));
  clobj_rewrite_value(self, right);
  return slot_of_variable(self, left);
}

/* Alignment is checked only in a source that has a cast which could spoil it. */
static void note_cast(rewriter *self, CXCursor cast, CXCursor operand) {
  long long alignment = libclang.Type_getAlignOf(clobj_pointee(clobj_type_of(cast)));
  CXType from = clobj_type_of(operand);
  long long before = 1;
  if (clobj_is_array(from) || from.kind == CXType_Pointer)
    before = libclang.Type_getAlignOf(clobj_pointee(from));
  if (alignment > 1 && alignment > before && (size_t)alignment > self->cast_alignment)
    self->cast_alignment = (size_t)alignment;
}

static bounds_slot rewrite_pointer_cast(rewriter *self, CXCursor cast) {
  CXCursor operand = clobj_operand(cast);
  note_cast(self, cast, operand);
  if (clobj_is_pointer(operand))
    return clobj_rewrite_pointer(self, operand);
  if (clobj_is_array(clobj_type_of(operand)))
    return rewrite_place(self, operand, whole(operand, ADDRESSED));
  clobj_rewrite_value(self, operand);
  return UNKNOWN_SLOT;
}

/* A pointer that is read from a place, or changed there by ++ or --. */
static bounds_slot rewrite_stored_pointer(rewriter *self, CXCursor place, place_use use) {
  rewrite_place(self, place, whole(place, use));
  return slot_of_variable(self, place);
}

static void rewrite_children(rewriter *self, CXCursor expression) {
  cursor_list children = clobj_children(self, expression);
  for (size_t i = 0; i < children.count; i++) {
    if (libclang.isExpression(children.items[i].kind))
      clobj_rewrite_value(self, children.items[i]);
    else if (libclang.isStatement(children.items[i].kind))
      clobj_rewrite_statement(self, children.items[i]);
  }
  free(children.items);
}

/* Returns UNKNOWN_SLOT for a pointer whose bounds do not follow from the expression. */
static bounds_slot follow_pointer(rewriter *self, CXCursor expression) {
  if (expression.kind == CXCursor_ParenExpr)
    return clobj_rewrite_pointer(self, clobj_operand(expression));
  if (is_place(self, expression))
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
    if (unary_operator(self, expression) == '&')
      return rewrite_place(self, operand, whole(operand, ADDRESSED));
    if (is_increment(self, expression))
      return rewrite_stored_pointer(self, operand, WRITTEN);
    return clobj_rewrite_pointer(self, operand);
  default:
    rewrite_children(self, expression);
    return UNKNOWN_SLOT;
  }
}

/* Whether the pointer comes from memory or from an integer, so that its object must be searched
 * for. */
static bool has_lost_its_bounds(rewriter *self, CXCursor pointer) {
  if (pointer.kind == CXCursor_ParenExpr)
    return false;
  if (is_place(self, pointer))
    return slot_of_variable(self, pointer) == UNKNOWN_SLOT;

  CXCursor operand = clobj_operand(pointer);
  if (pointer.kind == CXCursor_CStyleCastExpr)
    return !clobj_is_pointer(operand) && !clobj_is_array(clobj_type_of(operand));
  if (pointer.kind == CXCursor_UnaryOperator && is_increment(self, pointer))
    return slot_of_variable(self, operand) == UNKNOWN_SLOT;
  return false;
}

bounds_slot clobj_rewrite_pointer(rewriter *self, CXCursor expression) {
  if (self->status != CLOBJ_OK || clobj_is_null(expression))
    return NULL_SLOT;
  if (!has_lost_its_bounds(self, expression))
    return follow_pointer(self, expression);

  self->has_unknown_pointers = true;
  clobj_open_macro(self, expression, "CLOBJ_FIND((");
  follow_pointer(self, expression);
  bounds_slot slot = new_slot(self);
  clobj_close_macro(self, clobj_end_of(expression), "), %s, &clobj_b%u)",
                    clobj_space_suffix(clobj_space_of(pointed_to(expression))), slot);
  return slot;
}

/* ---- Values ---- */

/* The type's name if it is an integer that is not a vector; else NULL. */
static const char *integer_name(CXType type) {
  static const struct {
    enum CXTypeKind kind;
    const char *name;
  } integers[] = {{CXType_Char_S, "char"}, {CXType_SChar, "char"},    {CXType_UChar, "uchar"},
                  {CXType_Short, "short"}, {CXType_UShort, "ushort"}, {CXType_Int, "int"},
                  {CXType_UInt, "uint"},   {CXType_Long, "long"},     {CXType_ULong, "ulong"}};
  for (size_t i = 0; i < COUNT_OF(integers); i++)
    if (integers[i].kind == type.kind)
      return integers[i].name;
  return NULL;
}

/* A vector is not checked: it is divided in every lane, also in those that a `?:` then discards. */
static void rewrite_divisor(rewriter *self, CXCursor division, CXCursor dividend,
                            CXCursor divisor) {
  const char *type = integer_name(clobj_type_of(divisor));
  if (!type || !integer_name(clobj_type_of(dividend)) || clobj_is_nonzero_constant(divisor)) {
    clobj_rewrite_value(self, divisor);
    return;
  }
  clobj_insert(self, clobj_start_of(divisor), " CLOBJ_DIVISOR((");
  clobj_rewrite_value(self, divisor);
  unsigned site = clobj_add_site(self, division, (clobj_site){.kind = CLOBJ_SITE_DIVISION});
  clobj_insert(self, clobj_end_of(divisor), "), %s, %u)", type, site);
}

static void rewrite_binary(rewriter *self, CXCursor expression) {
  CXCursor left, right;
  two_operands(self, expression, &left, &right);
  if (libclang.Cursor_isNull(left))
    return;

  const char *symbol = operator_after(self, left, right);
  bool assigns =
      expression.kind == CXCursor_CompoundAssignOperator || (symbol[0] == '=' && symbol[1] != '=');
  if (assigns)
    rewrite_place(self, left, whole(left, WRITTEN));
  else
    clobj_rewrite_value(self, left);

  if (symbol[0] == '/' || symbol[0] == '%')
    rewrite_divisor(self, expression, left, right);
  else
    clobj_rewrite_value(self, right);
}

/* A pointer whose bounds nobody needs, such as one that is compared. */
static void rewrite_unused_pointer(rewriter *self, CXCursor expression) {
  CXCursor inner = clobj_strip(expression);
  if (is_place(self, inner)) {
    rewrite_place(self, inner, whole(inner, clobj_is_pointer(inner) ? READ : IGNORED));
  } else if (inner.kind == CXCursor_UnaryOperator && unary_operator(self, inner) == '&') {
    clobj_rewrite_unevaluated(self, clobj_operand(inner));
  } else {
    clobj_rewrite_pointer(self, expression);
  }
}

void clobj_rewrite_value(rewriter *self, CXCursor expression) {
  if (self->status != CLOBJ_OK)
    return;
  if (clobj_is_pointer(expression)) {
    rewrite_unused_pointer(self, expression);
    return;
  }
  if (is_place(self, expression)) {
    place_use use = clobj_is_array(clobj_type_of(expression)) ? IGNORED : READ;
    rewrite_place(self, expression, whole(expression, use));
    return;
  }

  CXCursor operand = clobj_operand(expression);
  switch (expression.kind) {
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator:
    rewrite_binary(self, expression);
    return;
  case CXCursor_CallExpr:
    clobj_rewrite_call(self, expression);
    return;
  case CXCursor_UnaryExpr: /* sizeof and vec_step */
    if (!libclang.Cursor_isNull(operand))
      clobj_rewrite_unevaluated(self, operand);
    return;
  case CXCursor_BlockExpr:
    clobj_refuse(self, expression, "a block cannot be checked");
    return;
  case CXCursor_UnaryOperator:
    if (is_increment(self, expression))
      rewrite_place(self, operand, whole(operand, WRITTEN));
    else
      clobj_rewrite_value(self, operand);
    return;
  default:
    rewrite_children(self, expression);
  }
}
#endif
