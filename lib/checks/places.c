/* Rewriting places. A place is something in memory: a variable, `*p`, `p[i]`, or a member of one of
 * those. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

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

bool clobj_is_place(const rewriter *self, CXCursor expression) {
  switch (expression.kind) {
  case CXCursor_DeclRefExpr:
  case CXCursor_MemberRefExpr:
  case CXCursor_ArraySubscriptExpr:
    return true;
  case CXCursor_ParenExpr:
    return clobj_is_place(self, clobj_operand(expression));
  case CXCursor_UnaryOperator:
    return clobj_unary_operator(self, expression) == '*';
  default:
    return is_swizzle(self, expression);
  }
}

/* The context in which the whole of a place is used. */
place_context clobj_whole(CXCursor place, place_use use) {
  static const unsigned deeds[] = {[READ] = CLOBJ_READS,
                                   [WRITTEN] = CLOBJ_WRITES,
                                   [STORED] = CLOBJ_WRITES | CLOBJ_STORES,
                                   [UPDATED] = CLOBJ_READS | CLOBJ_WRITES};
  long long size = libclang.Type_getSizeOf(clobj_type_of(place));
  return (place_context){use,
                         {.size = size > 0 ? (size_t)size : 0,
                          .alignment = clobj_alignment_of(libclang.getCursorType(place)),
                          .how = deeds[use]}};
}

static bool is_accessed(place_context context) { return context.access.how != 0; }

/* A compiler loads the whole of a vector to reach some of its lanes, and stores the whole again. */
static place_use use_of_vector(place_use use_of_lanes) {
  return use_of_lanes == WRITTEN || use_of_lanes == STORED ? UPDATED : use_of_lanes;
}

/* The context of the vector to which some lanes belong. They may be lanes of lanes, as in v.lo.x.
 */
static place_context context_of_vector(CXCursor vector, CXCursor lanes, place_context of_lanes) {
  place_context context = clobj_whole(vector, use_of_vector(of_lanes.use));
  context.access.lanes = of_lanes.access.lanes;
  if (context.access.lanes.size == 0) {
    context.access.lanes.size = clobj_value_size(clobj_type_of(lanes));
    context.access.lanes.is_assigned = of_lanes.use == WRITTEN || of_lanes.use == STORED;
  }
  return context;
}

/* The address space of what a pointer expression points to. libclang gives it on an array itself,
 * and not on the array's elements. */
CXType clobj_pointed_to(CXCursor pointer) {
  CXType type = clobj_type_of(pointer);
  return clobj_is_array(type) ? type : clobj_pointee(type);
}

/* The alignment of what a pointer points to. */
static size_t pointee_alignment(CXCursor pointer) {
  CXType written = libclang.getPointeeType(libclang.getCursorType(pointer));
  return clobj_alignment_of(written.kind != CXType_Invalid ? written
                                                           : clobj_pointee(clobj_type_of(pointer)));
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
  clobj_close_access(self, place, clobj_end_of(pointer), clobj_pointed_to(pointer), context.access,
                     bounds);
  return bounds;
}

/* The length of the array that `pointer` stands for if that is a row of another array, or else 0.
 */
static long long row_length(CXCursor pointer) {
  CXCursor row = clobj_strip(pointer);
  CXType type = clobj_type_of(row);
  if (row.kind != CXCursor_ArraySubscriptExpr || type.kind != CXType_ConstantArray)
    return 0;
  return libclang.getNumElements(type);
}

/* `p[i]`, `i[p]` or `p + i`. Returns the bounds of p. */
bounds_slot clobj_rewrite_index_operands(rewriter *self, CXCursor left, CXCursor right) {
  if (clobj_is_pointer(left)) {
    bounds_slot bounds = clobj_rewrite_pointer(self, left);
    if (row_length(left) > 0 && *clobj_operator_after(self, left, right) == '[')
      clobj_rewrite_row_index(self, right, row_length(left));
    else
      clobj_rewrite_value(self, right);
    return bounds;
  }
  clobj_rewrite_value(self, left);
  return clobj_rewrite_pointer(self, right);
}

/* Whether the expression is a literal or a result, such as that of a call, or a part of one. */
static bool is_temporary(rewriter *self, CXCursor expression) {
  expression = clobj_strip(expression);
  if (clobj_is_pointer(expression) || expression.kind == CXCursor_StringLiteral)
    return false;
  if (expression.kind == CXCursor_MemberRefExpr)
    return is_temporary(self, clobj_operand(expression));
  if (expression.kind != CXCursor_ArraySubscriptExpr)
    return !clobj_is_place(self, expression);

  CXCursor left, right;
  clobj_two_operands(self, expression, &left, &right);
  return !libclang.Cursor_isNull(left) && clobj_is_pointer(left) && is_temporary(self, left);
}

/* An array in a temporary has no address in any address space, so its index is checked instead. */
static void rewrite_temporary_element(rewriter *self, CXCursor array, CXCursor index) {
  CXType type = clobj_type_of(array);
  size_t element = (size_t)libclang.Type_getSizeOf(clobj_pointee(type));
  clobj_rewrite_unevaluated(self, array);

  clobj_insert(self, clobj_start_of(index), " clobj_index(clobj, (");
  clobj_rewrite_value(self, index);
  clobj_site site = {.kind = CLOBJ_SITE_ACCESS, .how = CLOBJ_READS, .size = element, .link = -1};
  clobj_insert(self, clobj_end_of(index), "), %lld, %zu, %u, %u)", libclang.getNumElements(type),
               element, clobj_add_object(self, array, type), clobj_add_site(self, index, site));
}

static bounds_slot rewrite_subscript(rewriter *self, CXCursor place, place_context context) {
  CXCursor left, right;
  clobj_two_operands(self, place, &left, &right);
  if (libclang.Cursor_isNull(left))
    return UNKNOWN_SLOT;

  /* A lane of a vector. */
  if (!clobj_is_pointer(left) && !clobj_is_pointer(right)) {
    bounds_slot bounds = clobj_rewrite_place(self, left, context_of_vector(left, place, context));
    clobj_rewrite_value(self, right);
    return bounds;
  }
  if (context.use != ADDRESSED && clobj_is_pointer(left) && is_temporary(self, left)) {
    rewrite_temporary_element(self, clobj_strip(left), right);
    return UNKNOWN_SLOT;
  }
  if (!is_accessed(context))
    return clobj_rewrite_index_operands(self, left, right);

  clobj_open_macro(self, place, "(*CLOBJ_ACCESS((&");
  bounds_slot bounds = clobj_rewrite_index_operands(self, left, right);
  CXCursor pointer = clobj_is_pointer(left) ? left : right;
  clobj_close_access(self, place, clobj_end_of(place), clobj_pointed_to(pointer), context.access,
                     bounds);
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

  size_t alignment =
      arrow ? pointee_alignment(owner) : clobj_alignment_of(libclang.getCursorType(owner));
  context.access.skip += (size_t)bits / 8;
  if (alignment < context.access.alignment)
    context.access.alignment = alignment;
  if (context.access.skip % context.access.alignment != 0)
    context.access.alignment = 1;

  if (arrow)
    return rewrite_dereference(self, member, owner, context);
  return clobj_rewrite_place(self, owner, context);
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
  bounds_slot bounds = clobj_new_slot(self);
  clobj_close_macro(self, clobj_end_of(member), "), %s, %u, &clobj_b%u, &clobj_b%u)",
                    clobj_space_suffix(clobj_space_of(type)), record->object, bounds, of_struct);
  return bounds;
}

/* The record of a variable whose address is taken, with its numbers; NULL if it has no size. */
static variable *addressed_variable(rewriter *self, CXCursor reference) {
  CXType type = clobj_type_of(reference);
  variable *record = clobj_variable(self, libclang.getCursorReferenced(reference));
  if (clobj_space_of(type) == IN_GLOBAL)
    clobj_need(self, CLOBJ_NEEDS_UNLISTED);
  if (!record || libclang.Type_getSizeOf(type) <= 0)
    return NULL;

  if (!record->object)
    record->object = clobj_add_object(self, reference, type);
  if (record->own_slot_function != self->function) {
    record->own_slot_function = self->function;
    record->own_slot = clobj_new_slot(self);
    if (clobj_space_of(type) == IN_PRIVATE)
      record->number = self->function->variable_count++;
  }
  return record;
}

static bounds_slot rewrite_addressed_variable(rewriter *self, CXCursor reference) {
  const variable *record = addressed_variable(self, reference);
  if (!record)
    return UNKNOWN_SLOT;

  clobj_memory_space space = clobj_space_of(clobj_type_of(reference));
  size_t start = clobj_start_of(reference), end = clobj_end_of(reference);
  if (space == IN_PRIVATE) {
    clobj_insert(self, start, " CLOBJ_PRIVATE_VARIABLE(");
    clobj_insert(self, end, ", %u, %u, &clobj_b%u)", record->number, record->object,
                 record->own_slot);
  } else {
    clobj_insert(self, start, " CLOBJ_VARIABLE(");
    clobj_insert(self, end, ", %s, %u, &clobj_b%u)", clobj_space_suffix(space), record->object,
                 record->own_slot);
  }
  return record->own_slot;
}

/* Nothing needs the bounds of this variable now, but its address may be stored, and searched for
 * later. */
static void rewrite_ignored_variable(rewriter *self, CXCursor reference) {
  enum CXCursorKind kind = libclang.getCursorReferenced(reference).kind;
  clobj_memory_space space = clobj_space_of(clobj_type_of(reference));
  if ((kind != CXCursor_VarDecl && kind != CXCursor_ParmDecl) || space == IN_LOCAL ||
      space == IN_CONSTANT)
    return;

  const variable *record = addressed_variable(self, reference);
  if (!record || space != IN_PRIVATE)
    return;
  clobj_insert(self, clobj_start_of(reference), " CLOBJ_LISTED(");
  clobj_insert(self, clobj_end_of(reference), ", %u, %u)", record->number, record->object);
}

/* A variable that is used by name is in bounds. But counts and the race check must see an access to
 * one that work-items share. */
static bounds_slot rewrite_variable(rewriter *self, CXCursor reference, place_context context) {
  if (context.use == ADDRESSED)
    return rewrite_addressed_variable(self, reference);
  if (context.use == IGNORED)
    rewrite_ignored_variable(self, reference);

  CXType type = clobj_type_of(reference);
  clobj_memory_space space = clobj_space_of(type);
  bool is_observed = self->counting || self->checked->finds_races;
  if (!is_accessed(context) || !is_observed || (space != IN_LOCAL && space != IN_GLOBAL))
    return UNKNOWN_SLOT;

  clobj_open_macro(self, reference, "(*CLOBJ_ACCESS((&");
  bounds_slot bounds = rewrite_addressed_variable(self, reference);
  clobj_close_access(self, reference, clobj_end_of(reference), type, context.access, bounds);
  clobj_insert(self, clobj_end_of(reference), ")");
  return UNKNOWN_SLOT;
}

/* Returns the bounds of the object that the place is in, if the context takes its address. */
bounds_slot clobj_rewrite_place(rewriter *self, CXCursor place, place_context context) {
  if (!clobj_is_place(self, place)) {
    /* Such as a string, or the struct that a function returns. */
    bool is_object = clobj_strip(place).kind == CXCursor_CompoundLiteralExpr ||
                     clobj_type_of(place).kind == CXType_Record;
    if (is_object && !is_accessed(context))
      clobj_need(self, CLOBJ_NEEDS_UNLISTED);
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
    return clobj_rewrite_place(self, operand, context);
  case CXCursor_UnaryOperator:
    return rewrite_dereference(self, place, operand, context);
  default:
    break;
  }

  /* Some lanes of a vector. */
  if (!clobj_is_pointer(operand))
    return clobj_rewrite_place(self, operand, context_of_vector(operand, place, context));
  context = context_of_vector(place, place, context);
  CXType vector = clobj_pointee(clobj_type_of(operand));
  context.access.size = (size_t)libclang.Type_getSizeOf(vector);
  context.access.alignment = pointee_alignment(operand);
  return rewrite_dereference(self, place, operand, context);
}

void clobj_rewrite_unevaluated(rewriter *self, CXCursor expression) {
  clobj_rewrite_place(self, expression, clobj_whole(expression, IGNORED));
}
#endif
