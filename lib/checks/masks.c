/* Rewriting a function in which the work-items of a group may take different paths to a barrier.
 *
 * A driver may hang if they do, so here they all take the same one. An `if` or a loop that has a
 * barrier is *followed* by the whole group: both branches, and as many iterations as any work-item
 * needs. A work-item that should not be there is *masked*, and jumps over all other statements. If
 * it is masked at a barrier that another is not, that is the fault. Nothing else changes, so a
 * kernel whose paths differ only where no barrier is reached is not blamed. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

static unsigned new_mask(rewriter *self) { return ++self->mask_count; }

bool clobj_is_followed(rewriter *self, CXCursor statement) {
  bool has_parts = statement.kind == CXCursor_CompoundStmt || statement.kind == CXCursor_IfStmt ||
                   statement.kind == CXCursor_UnexposedStmt || clobj_is_loop(statement);
  return clobj_is_barrier(statement) || (has_parts && clobj_reaches_barrier(self, statement));
}

/* ---- What masked work-items skip ---- */

static enum CXChildVisitResult refuse_choice(CXCursor cursor, CXCursor parent, CXClientData data) {
  rewriter *self = data;
  bool is_first = clobj_start_of(cursor) == clobj_start_of(parent);
  bool is_chosen = parent.kind == CXCursor_ConditionalOperator || parent.kind == CXCursor_StmtExpr;
  if (parent.kind == CXCursor_BinaryOperator && !is_first) {
    CXCursor left, right;
    clobj_two_operands(self, parent, &left, &right);
    const char *symbol = clobj_operator_after(self, left, right);
    is_chosen = strncmp(symbol, "&&", 2) == 0 || strncmp(symbol, "||", 2) == 0;
  }
  if (is_chosen && !is_first && clobj_reaches_barrier(self, cursor))
    clobj_refuse(self, cursor,
                 "a barrier inside ?:, && or || cannot be checked where work-items may take "
                 "different paths");
  return self->status == CLOBJ_OK ? CXChildVisit_Recurse : CXChildVisit_Break;
}

/* Writes an expression that says whether the work-item evaluates `code`. If that has a barrier, the
 * whole group does or none of it. */
static void write_guard(rewriter *self, size_t offset, CXCursor code) {
  if (libclang.Cursor_isNull(code) || !clobj_reaches_barrier(self, code)) {
    clobj_insert(self, offset, "!clobj_mask");
    return;
  }

  if (code.kind == CXCursor_SwitchStmt || code.kind == CXCursor_LabelStmt)
    clobj_refuse(self, code,
                 "a barrier in a switch or after a label cannot be checked where work-items may "
                 "take different paths");
  libclang.visitChildren(code, refuse_choice, self);
  unsigned site = clobj_add_site(self, code, (clobj_site){.kind = CLOBJ_SITE_GROUP_CALL});
  clobj_insert(self, offset, "CLOBJ_TOGETHER(%u)", site);
}

/* A statement that calls a function with a barrier stands alone. */
size_t clobj_begin_skipped(rewriter *self, const CXCursor *statements, size_t count) {
  size_t taken = 1;
  if (!clobj_reaches_barrier(self, statements[0]))
    while (taken < count && !clobj_reaches_barrier(self, statements[taken]))
      taken++;

  masked_jumps *jumps = &self->jumps;
  jumps->label = new_mask(self);
  jumps->start = clobj_start_of(statements[0]);
  jumps->end = clobj_statement_end(self, statements[taken - 1]);
  clobj_insert(self, jumps->start, " if (!(");
  write_guard(self, jumps->start, statements[0]);
  clobj_insert(self, jumps->start, ")) goto clobj_skip%u; ", jumps->label);
  return taken;
}

void clobj_end_skipped(rewriter *self) {
  clobj_insert(self, self->jumps.end, " clobj_skip%u:; ", self->jumps.label);
  self->jumps.label = 0;
}

static void rewrite_masked_return(rewriter *self, CXCursor statement) {
  size_t start = clobj_start_of(statement), end = start + strlen("return");
  CXCursor value = clobj_operand(statement);
  clobj_insert(self, start, " if (");
  clobj_drop(self, start, end);

  if (!libclang.Cursor_isNull(value)) {
    bool is_kept = clobj_type_of(value).kind != CXType_Void;
    clobj_insert(self, end, "%s(", is_kept ? "clobj_result = " : "");
    clobj_rewrite_result(self, value);
    end = clobj_end_of(value);
    clobj_insert(self, end, "), ");
  }
  clobj_insert(self, end, "clobj_mask = CLOBJ_RETURNED, 0) ; else goto clobj_skip%u",
               self->jumps.label);
}

bool clobj_rewrite_masked_jump(rewriter *self, CXCursor jump) {
  if (!self->has_masks)
    return false;
  if (jump.kind == CXCursor_ReturnStmt) {
    rewrite_masked_return(self, jump);
    return true;
  }

  unsigned mask = jump.kind == CXCursor_BreakStmt ? self->jumps.on_break : self->jumps.on_continue;
  if (mask == 0)
    return false;
  clobj_insert(self, clobj_start_of(jump), " if (clobj_mask = %u, 0) ; else goto clobj_skip%u",
               mask, self->jumps.label);
  clobj_drop(self, clobj_start_of(jump), clobj_end_of(jump));
  return true;
}

/* ---- What they follow ---- */

/* The caller has opened a brace before it, and closes that. */
static void rewrite_part(rewriter *self, CXCursor statement) {
  clobj_rewrite_statements(self, &statement, 1);
}

static void drop_keyword(rewriter *self, size_t start, const char *keyword) {
  clobj_drop(self, start, start + strlen(keyword));
}

static void rewrite_if(rewriter *self, CXCursor statement) {
  cursor_list parts = clobj_children(self, statement);
  if (parts.count < 2) {
    free(parts.items);
    return;
  }
  unsigned mask = new_mask(self);
  size_t start = clobj_start_of(statement);
  clobj_insert(self, start, " CLOBJ_MASK_UNLESS(%u, ", mask);
  write_guard(self, start, parts.items[0]);
  clobj_insert(self, start, " && 0 != ");
  drop_keyword(self, start, "if");
  unsigned taken = clobj_rewrite_condition(self, parts.items[0], "if");

  clobj_insert(self, clobj_start_of(parts.items[1]), "); {");
  self->block = taken;
  rewrite_part(self, parts.items[1]);
  size_t end = clobj_statement_end(self, parts.items[1]);

  if (parts.count > 2) {
    clobj_insert(self, end, " } CLOBJ_ELSE(%u); {", mask);
    drop_keyword(self, clobj_next_token(self, end), "else");
    self->block = taken + 1;
    rewrite_part(self, parts.items[2]);
    end = clobj_statement_end(self, parts.items[2]);
  }
  clobj_insert(self, end, " } CLOBJ_UNMASK(%u); ", mask);
  free(parts.items);
}

/* A followed loop. Its numbers are those of its variable, its site and its two masks. */
typedef struct followed_loop {
  loop_parts parts;
  unsigned number, site, on_break, on_continue;
} followed_loop;

/* Writes the loop's condition as a vote. Without a condition, `offset` is where it would be. */
static void rewrite_vote(rewriter *self, const followed_loop *loop, size_t offset) {
  CXCursor condition = loop->parts.condition;
  bool has_condition = !libclang.Cursor_isNull(condition);
  if (has_condition)
    offset = clobj_start_of(condition);
  clobj_insert(self, offset, " CLOBJ_GOES_ON(%u, clobj_began%u, %u, ", loop->on_break, loop->number,
               loop->site);
  write_guard(self, offset, condition);

  if (has_condition) {
    clobj_insert(self, offset, " && 0 != (");
    clobj_rewrite_loop_condition(self, condition);
    offset = clobj_end_of(condition);
    clobj_insert(self, offset, ")");
  }
  clobj_insert(self, offset, ")");
}

static void rewrite_loop_body(rewriter *self, const followed_loop *loop) {
  masked_jumps outer = self->jumps;
  self->jumps.on_break = loop->on_break;
  self->jumps.on_continue = loop->on_continue;

  CXCursor body = loop->parts.body;
  clobj_insert(self, clobj_start_of(body), " {");
  clobj_begin_block(self, clobj_start_of(body), "", ";");
  rewrite_part(self, body);
  clobj_insert(self, clobj_statement_end(self, body), " CLOBJ_UNMASK(%u); }", loop->on_continue);
  self->jumps = outer;
}

/* `for (a; b; c)` becomes `a; for (; b; c)`, so that `a` can be skipped. */
static void rewrite_for_head(rewriter *self, CXCursor statement, const followed_loop *loop) {
  size_t start = clobj_start_of(statement);
  size_t after_init = clobj_next_token(self, start + strlen("for")) + 1;
  clobj_drop(self, start, after_init);
  if (libclang.Cursor_isNull(loop->parts.init)) {
    after_init = clobj_next_token(self, after_init) + 1;
  } else {
    rewrite_part(self, loop->parts.init);
    after_init = clobj_statement_end(self, loop->parts.init);
  }
  clobj_insert(self, after_init, " for (;");
  rewrite_vote(self, loop, after_init);

  CXCursor increment = loop->parts.increment;
  if (libclang.Cursor_isNull(increment))
    return;
  write_guard(self, clobj_start_of(increment), increment);
  clobj_insert(self, clobj_start_of(increment), " && (");
  clobj_rewrite_as_block(self, increment);
  clobj_insert(self, clobj_end_of(increment), ", 0)");
}

static void rewrite_loop(rewriter *self, CXCursor statement) {
  followed_loop loop = {.parts = clobj_loop_parts(self, statement)};
  if (self->status != CLOBJ_OK)
    return;
  loop.number = self->function->loop_count++;
  loop.site = clobj_add_site(self, statement, (clobj_site){.kind = CLOBJ_SITE_LOOP});
  loop.on_break = new_mask(self);
  loop.on_continue = new_mask(self);
  clobj_insert(self, clobj_start_of(statement), " { clobj_began%u = clobj->polls; ", loop.number);

  if (statement.kind == CXCursor_ForStmt)
    rewrite_for_head(self, statement, &loop);
  else if (statement.kind == CXCursor_WhileStmt)
    rewrite_vote(self, &loop, 0);
  rewrite_loop_body(self, &loop);
  if (statement.kind == CXCursor_DoStmt)
    rewrite_vote(self, &loop, 0);
  clobj_insert(self, clobj_statement_end(self, statement), " CLOBJ_UNMASK(%u); }", loop.on_break);
}

static void rewrite_barrier(rewriter *self, CXCursor call) {
  CXCursor fences = libclang.Cursor_getArgument(call, 0);
  clobj_need(self, CLOBJ_NEEDS_EPOCHS);
  unsigned site = clobj_add_site(self, call, (clobj_site){.kind = CLOBJ_SITE_BARRIER});
  clobj_insert(self, clobj_start_of(call), " CLOBJ_MASKED_BARRIER(%u, (", site);
  clobj_drop(self, clobj_start_of(call), clobj_start_of(fences));
  clobj_rewrite_value(self, fences);
  clobj_insert(self, clobj_end_of(fences), "))");
  clobj_drop(self, clobj_end_of(fences), clobj_end_of(call));
}

void clobj_rewrite_followed(rewriter *self, CXCursor statement) {
  if (statement.kind == CXCursor_IfStmt)
    rewrite_if(self, statement);
  else if (clobj_is_loop(statement))
    rewrite_loop(self, statement);
  else
    rewrite_barrier(self, statement);
}
#endif
