/* Rewriting statements. Most insertions are an `if` whose `else` is the original statement. That
 * needs no closing brace, and keeps the meaning of an `else` that follows. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

static bool is_label(CXCursor statement) {
  return statement.kind == CXCursor_LabelStmt || statement.kind == CXCursor_CaseStmt ||
         statement.kind == CXCursor_DefaultStmt;
}

/* After a statement with a jump or a label, the next may run more or less often than it did. */
void clobj_rewrite_statements(rewriter *self, const CXCursor *statements, size_t count) {
  bool may_skip = self->has_masks && self->jumps.label == 0;
  bool needs_block = false;
  size_t skipped_end = 0;
  for (size_t i = 0; i < count; i++) {
    if (may_skip && i >= skipped_end && !clobj_is_followed(self, statements[i]))
      skipped_end = i + clobj_begin_skipped(self, statements + i, count - i);
    if (needs_block && !is_label(statements[i]))
      clobj_begin_block(self, clobj_start_of(statements[i]), "", ";");

    unsigned block = self->block, jump_count = self->jump_count;
    clobj_rewrite_statement(self, statements[i]);
    self->block = block;
    needs_block = self->jump_count != jump_count;
    if (i + 1 == skipped_end)
      clobj_end_skipped(self);
  }
}

static void rewrite_children(rewriter *self, CXCursor statement) {
  cursor_list parts = clobj_children(self, statement);
  clobj_rewrite_statements(self, parts.items, parts.count);
  free(parts.items);
}

static void rewrite_if(rewriter *self, CXCursor statement) {
  cursor_list parts = clobj_children(self, statement);
  unsigned taken = 0;
  for (unsigned i = 0; i < parts.count; i++) {
    if (i == 0) {
      taken = clobj_rewrite_condition(self, parts.items[i], "if");
    } else {
      self->block = taken + i - 1;
      clobj_rewrite_statement(self, parts.items[i]);
    }
  }
  free(parts.items);
}

static void rewrite_switch(rewriter *self, CXCursor statement) {
  unsigned outer_site = self->switch_site, outer_mask = self->jumps.on_break;
  cursor_list parts = clobj_children(self, statement);
  if (parts.count == 2) {
    clobj_rewrite_switch_value(self, parts.items[0]);
    self->jumps.on_break = 0;
    self->block = clobj_new_counter(self); /* for what stands before the first case */
    clobj_rewrite_statement(self, parts.items[1]);
  }
  free(parts.items);
  self->switch_site = outer_site;
  self->jumps.on_break = outer_mask;
}

/* The value of a case is a constant, and is left as it is. */
static void rewrite_label(rewriter *self, CXCursor label) {
  cursor_list parts = clobj_children(self, label);
  if (parts.count > 0) {
    CXCursor statement = parts.items[parts.count - 1];
    size_t start = clobj_start_of(statement);
    if (label.kind != CXCursor_LabelStmt)
      clobj_count_case(self, label, start);
    if (!is_label(statement))
      clobj_begin_block(self, start, "if (", ", 0) ; else");
    clobj_rewrite_statement(self, statement);
  }
  free(parts.items);
  self->jump_count++;
}

/* libclang does not expose a statement with attributes. A loop's hint to unroll must go, since it
 * may not stand before the `if` that is inserted. */
static void rewrite_unexposed(rewriter *self, CXCursor statement) {
  cursor_list parts = clobj_children(self, statement);
  if (parts.count == 1 && clobj_is_loop(parts.items[0]))
    clobj_drop(self, clobj_start_of(statement), clobj_start_of(parts.items[0]));
  for (size_t i = 0; i < parts.count; i++)
    clobj_rewrite_statement(self, parts.items[i]);
  free(parts.items);
}

/* ---- Jumps ---- */

/* A null constant must stay one, since it has no type of its own. */
void clobj_rewrite_result(rewriter *self, CXCursor value) {
  if (!self->returns_pointer) {
    clobj_rewrite_value(self, value);
  } else if (clobj_is_null(value)) {
    clobj_insert(self, clobj_start_of(value), " 0");
    clobj_drop(self, clobj_start_of(value), clobj_end_of(value));
  } else {
    clobj_rewrite_kept_pointer(self, value, "&clobj->result");
  }
}

static void rewrite_return(rewriter *self, CXCursor statement) {
  CXCursor value = clobj_operand(statement);
  bool has_value = !libclang.Cursor_isNull(value);
  size_t start = clobj_start_of(statement), after_keyword = start + strlen("return");
  if (has_value && self->returns_pointer && clobj_is_null(value))
    clobj_insert(self, start, " if (clobj_copy(&clobj->result, &clobj_b%d), 0) ; else ", NULL_SLOT);
  if (clobj_rewrite_masked_jump(self, statement))
    return;

  /* A kernel reports at its end, so it must always get there. */
  if (self->function->is_kernel && !has_value) {
    clobj_insert(self, start, "goto clobj_exit");
    clobj_drop(self, start, after_keyword);
  } else if (self->function->is_kernel) {
    clobj_insert(self, start, "if (");
    clobj_drop(self, start, after_keyword);
    clobj_rewrite_value(self, value);
    clobj_insert(self, clobj_end_of(value), ", 0) ; else goto clobj_exit");
  } else if (has_value) {
    clobj_rewrite_result(self, value);
  }
}

static void rewrite_jump(rewriter *self, CXCursor jump) {
  self->jump_count++;
  if (jump.kind == CXCursor_ReturnStmt)
    rewrite_return(self, jump);
  else if (jump.kind == CXCursor_GotoStmt)
    clobj_rewrite_goto(self, jump);
  else
    clobj_rewrite_masked_jump(self, jump);
}

void clobj_rewrite_statement(rewriter *self, CXCursor statement) {
  clobj_count_statement(self, statement);
  bool is_wrapper =
      statement.kind == CXCursor_CompoundStmt || statement.kind == CXCursor_UnexposedStmt;
  if (self->has_masks && self->jumps.label == 0 && !is_wrapper) {
    clobj_rewrite_followed(self, statement);
    return;
  }

  switch (statement.kind) {
  case CXCursor_IfStmt:
    rewrite_if(self, statement);
    break;
  case CXCursor_SwitchStmt:
    rewrite_switch(self, statement);
    break;
  case CXCursor_LabelStmt:
  case CXCursor_CaseStmt:
  case CXCursor_DefaultStmt:
    rewrite_label(self, statement);
    break;
  case CXCursor_ForStmt:
  case CXCursor_WhileStmt:
  case CXCursor_DoStmt:
    clobj_rewrite_loop(self, statement);
    break;
  case CXCursor_GotoStmt:
  case CXCursor_BreakStmt:
  case CXCursor_ContinueStmt:
  case CXCursor_ReturnStmt:
    rewrite_jump(self, statement);
    break;
  case CXCursor_DeclStmt:
    clobj_rewrite_declarations(self, statement);
    break;
  case CXCursor_UnexposedStmt:
    rewrite_unexposed(self, statement);
    break;
  case CXCursor_CompoundStmt:
    rewrite_children(self, statement);
    break;
  default:
    self->discarded = statement;
    if (libclang.isExpression(statement.kind))
      clobj_rewrite_value(self, statement);
    else
      clobj_rewrite_children(self, statement);
  }
}
#endif
