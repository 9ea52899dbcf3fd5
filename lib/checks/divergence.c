/* Finding the functions in which the work-items of a group may take different paths to a barrier.
 * Only those need masks, which cost time. Where in doubt, a value is taken to vary. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

/* ---- Finding barriers ---- */

typedef struct search {
  rewriter *rewriter;
  bool found;
} search;

static bool call_reaches_barrier(rewriter *self, CXCursor call) {
  /* All of these are made by the whole group together. */
  CXCursor function = clobj_callee(call);
  if (libclang.Cursor_isNull(function))
    return clobj_is_named(call, "@(barrier|work_group_*|async_work_group_*|wait_group_events)");

  /* A function's record holds the answer, so that each function is searched once. */
  variable *record = clobj_variable(self, function);
  if (record && !record->searched) {
    record->searched = true;
    record->reaches_barrier = clobj_reaches_barrier(self, function);
  }
  return record && record->reaches_barrier;
}

static enum CXChildVisitResult find_barrier(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  search *self = data;
  self->found = cursor.kind == CXCursor_CallExpr && call_reaches_barrier(self->rewriter, cursor);
  return self->found ? CXChildVisit_Break : CXChildVisit_Recurse;
}

static bool search_tree(rewriter *self, CXCursor root, CXCursorVisitor visit) {
  search state = {self, false};
  if (visit(root, root, &state) == CXChildVisit_Recurse)
    libclang.visitChildren(root, visit, &state);
  return state.found;
}

bool clobj_reaches_barrier(rewriter *self, CXCursor cursor) {
  return search_tree(self, cursor, find_barrier);
}

/* ---- Which values vary ---- */

/* Whether every work-item that reads the same address of this place gets the same value. */
static bool is_unchanging(CXCursor place) {
  CXType type = clobj_type_of(place);
  clobj_memory_space space = clobj_space_of(type);
  return space == IN_CONSTANT || (space == IN_GLOBAL && libclang.isConstQualifiedType(type));
}

/* Whether the expression varies even if its operands do not. */
static bool varies_by_itself(rewriter *self, CXCursor expression) {
  if (expression.kind == CXCursor_CallExpr)
    return !libclang.Cursor_isNull(clobj_callee(expression)) ||
           clobj_is_named(expression, "@(get_@(global|local)_?(linear_)id|*sub_group*|atom*|vload*|"
                                      "work_group_scan*|printf|*_pipe*)");
  if (!clobj_is_place(self, expression) || expression.kind == CXCursor_ParenExpr)
    return false;

  if (expression.kind == CXCursor_DeclRefExpr) {
    CXCursor declaration = libclang.getCursorReferenced(expression);
    if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_ParmDecl)
      return false;
    if (is_unchanging(expression))
      return false;
    if (!clobj_is_pointer(expression) && clobj_is_array(clobj_type_of(expression)))
      return true;
    variable *record = clobj_variable(self, declaration);
    return !record || record->is_varying || clobj_space_of(clobj_type_of(expression)) != IN_PRIVATE;
  }

  /* A member or a lane of a variable varies if the variable does. */
  bool is_part = expression.kind != CXCursor_ArraySubscriptExpr &&
                 !clobj_is_pointer(clobj_operand(expression));
  return !is_part && !is_unchanging(expression);
}

static enum CXChildVisitResult find_varying(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  search *self = data;
  self->found = libclang.isExpression(cursor.kind) && varies_by_itself(self->rewriter, cursor);
  return self->found ? CXChildVisit_Break : CXChildVisit_Recurse;
}

static bool varies(rewriter *self, CXCursor expression) {
  return !libclang.Cursor_isNull(expression) && search_tree(self, expression, find_varying);
}

/* ---- Following a function ---- */

typedef struct survey {
  rewriter *rewriter;
  bool changed;
  variable *function;
  size_t last_barrier; /* the offset of the function's last one */
  bool has_varying_goto;
} survey;

/* Where the survey is in the function. */
typedef struct position {
  survey *survey;
  bool is_varying; /* only some work-items may get here */
  bool in_barrier_loop;
  bool break_matters, continue_matters; /* such a jump would leave a statement with a barrier */
} position;

static void set(survey *self, bool *flag) {
  self->changed |= !*flag;
  *flag = true;
}

static void mark_varying(survey *self, CXCursor declaration) {
  variable *record = clobj_variable(self->rewriter, declaration);
  if (record)
    set(self, &record->is_varying);
}

static enum CXChildVisitResult keep_first(CXCursor cursor, CXCursor parent, CXClientData first) {
  (void)parent;
  *(CXCursor *)first = cursor;
  return CXChildVisit_Break;
}

/* Marks the variable that the place is, or is a part of. */
static void mark_place(survey *self, CXCursor place) {
  for (place = clobj_strip(place); place.kind != CXCursor_DeclRefExpr;) {
    CXCursor whole = libclang.getNullCursor();
    libclang.visitChildren(place, keep_first, &whole);
    if (libclang.Cursor_isNull(whole) || clobj_is_pointer(clobj_strip(whole)))
      return;
    place = clobj_strip(whole);
  }
  mark_varying(self, libclang.getCursorReferenced(place));
}

static void follow(position at, CXCursor cursor);

static enum CXChildVisitResult follow_child(CXCursor cursor, CXCursor parent, CXClientData at) {
  (void)parent;
  follow(*(position *)at, cursor);
  return CXChildVisit_Continue;
}

static void follow_call(position at, CXCursor call) {
  survey *self = at.survey;
  if (!call_reaches_barrier(self->rewriter, call))
    return;
  if (clobj_start_of(call) > self->last_barrier)
    self->last_barrier = clobj_start_of(call);
  if (at.is_varying)
    set(self, &self->function->needs_masks);

  CXCursor callee = clobj_callee(call);
  for (int i = 0; i < libclang.Cursor_getNumArguments(callee); i++) {
    CXCursor argument = libclang.Cursor_getArgument(call, (unsigned)i);
    if (self->function->needs_masks || varies(self->rewriter, argument))
      mark_varying(self, libclang.Cursor_getArgument(callee, (unsigned)i));
  }
}

static void follow_jump(position at, CXCursor jump) {
  survey *self = at.survey;
  bool matters = at.in_barrier_loop || self->last_barrier > clobj_start_of(jump);
  if (jump.kind == CXCursor_BreakStmt)
    matters = at.break_matters;
  else if (jump.kind == CXCursor_ContinueStmt)
    matters = at.continue_matters;

  if (at.is_varying && jump.kind == CXCursor_GotoStmt)
    self->has_varying_goto = true;
  else if (at.is_varying && matters)
    set(self, &self->function->needs_masks);
}

/* A loop without a barrier may be ended early in one work-item, after a fault. */
static position enter_loop(position at, CXCursor loop) {
  rewriter *reader = at.survey->rewriter;
  bool has_barrier = clobj_reaches_barrier(reader, loop);
  at.is_varying |= !has_barrier || varies(reader, clobj_loop_parts(reader, loop).condition);
  at.in_barrier_loop |= has_barrier;
  at.break_matters = at.continue_matters = has_barrier;
  return at;
}

/* For `if`, `switch`, `?:`, `&&` and `||`, whose first child decides which others are run. */
static void follow_choice(position at, CXCursor choice) {
  rewriter *reader = at.survey->rewriter;
  cursor_list parts = clobj_children(reader, choice);
  for (size_t i = 0; i < parts.count; i++) {
    follow(at, parts.items[i]);
    if (i > 0)
      continue;
    at.is_varying |= varies(reader, parts.items[0]);
    if (choice.kind == CXCursor_SwitchStmt) {
      at.break_matters = clobj_reaches_barrier(reader, choice);
      at.is_varying |= !at.break_matters;
    }
  }
  free(parts.items);
}

/* Returns whether it is a choice. */
static bool follow_operator(position at, CXCursor expression) {
  survey *self = at.survey;
  CXCursor left, right;
  clobj_two_operands(self->rewriter, expression, &left, &right);
  if (libclang.Cursor_isNull(left))
    return false;

  const char *symbol = clobj_operator_after(self->rewriter, left, right);
  bool assigns =
      expression.kind == CXCursor_CompoundAssignOperator || (symbol[0] == '=' && symbol[1] != '=');
  if (assigns && (at.is_varying || varies(self->rewriter, expression)))
    mark_place(self, left);
  return strncmp(symbol, "&&", 2) == 0 || strncmp(symbol, "||", 2) == 0;
}

static void follow(position at, CXCursor cursor) {
  survey *self = at.survey;
  rewriter *reader = self->rewriter;
  bool is_choice = false;
  switch (cursor.kind) {
  case CXCursor_VarDecl:
    if (at.is_varying || varies(reader, libclang.Cursor_getVarDeclInitializer(cursor)))
      mark_varying(self, cursor);
    break;
  case CXCursor_MemberRefExpr:
    /* An array in a struct can be changed through a pointer. */
    if (clobj_is_array(clobj_type_of(cursor)))
      mark_place(self, cursor);
    break;
  case CXCursor_UnaryOperator:
    if (clobj_unary_operator(reader, cursor) == '&' ||
        (clobj_is_increment(reader, cursor) && (at.is_varying || varies(reader, cursor))))
      mark_place(self, clobj_operand(cursor));
    break;
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator:
    is_choice = follow_operator(at, cursor);
    break;
  case CXCursor_IfStmt:
  case CXCursor_SwitchStmt:
  case CXCursor_ConditionalOperator:
    is_choice = true;
    break;
  case CXCursor_UnexposedExpr:
    is_choice = clobj_is_short_choice(reader, cursor);
    break;
  case CXCursor_ForStmt:
  case CXCursor_WhileStmt:
  case CXCursor_DoStmt:
    at = enter_loop(at, cursor);
    break;
  case CXCursor_CallExpr:
    follow_call(at, cursor);
    break;
  case CXCursor_ReturnStmt:
  case CXCursor_BreakStmt:
  case CXCursor_ContinueStmt:
  case CXCursor_GotoStmt:
    follow_jump(at, cursor);
    break;
  default:
    break;
  }

  if (is_choice)
    follow_choice(at, cursor);
  else
    libclang.visitChildren(cursor, follow_child, &at);
}

/* Returns whether it has found anything new. The first round finds the last barrier. */
static bool survey_function(rewriter *reader, CXCursor definition) {
  survey self = {.rewriter = reader, .function = clobj_variable(reader, definition)};
  if (!self.function)
    return false;
  for (int round = 0; round < 2; round++) {
    position start = {.survey = &self};
    libclang.visitChildren(definition, follow_child, &start);
  }
  if (self.has_varying_goto)
    set(&self, &self.function->needs_masks);
  return self.changed;
}

void clobj_find_divergence(rewriter *self, cursor_list declarations) {
  /* Callers usually come after what they call, and tell it which parameters vary. */
  for (bool changed = true; changed && self->status == CLOBJ_OK;) {
    changed = false;
    for (size_t i = declarations.count; i-- > 0;) {
      CXCursor function = declarations.items[i];
      if (function.kind == CXCursor_FunctionDecl && clobj_reaches_barrier(self, function))
        changed |= survey_function(self, function);
    }
  }
}
#endif
