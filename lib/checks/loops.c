/* Rewriting loops, so that each can be ended. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

/* The runtime's function that says whether a loop must end. */
static const char *end_test(rewriter *self, bool has_barrier) {
  if (!has_barrier)
    return "clobj_loop_ends";
  clobj_need(self, CLOBJ_NEEDS_GROUP_LOOPS);
  return "clobj_group_loop_ends";
}

static void rewrite_body(rewriter *self, CXCursor body, bool has_block) {
  masked_jumps outer = self->jumps;
  self->jumps.on_break = self->jumps.on_continue = 0;
  if (!has_block)
    clobj_begin_block(self, clobj_start_of(body), "if (", ", 0) ; else");
  clobj_rewrite_statement(self, body);
  self->jumps = outer;
}

void clobj_rewrite_loop(rewriter *self, CXCursor loop) {
  loop_parts parts = clobj_loop_parts(self, loop);
  if (self->status != CLOBJ_OK)
    return;
  unsigned number = self->function->loop_count++;
  unsigned site = clobj_add_site(self, loop, (clobj_site){.kind = CLOBJ_SITE_LOOP});
  const char *test = end_test(self, clobj_reaches_barrier(self, loop));
  clobj_insert(self, clobj_start_of(loop), " if (clobj_began%u = clobj->polls, 0) ; else ", number);

  if (!libclang.Cursor_isNull(parts.init))
    clobj_rewrite_statement(self, parts.init);
  bool tests_first = loop.kind != CXCursor_DoStmt && !libclang.Cursor_isNull(parts.condition);
  if (tests_first)
    self->block = clobj_rewrite_loop_condition(self, parts.condition);
  if (!libclang.Cursor_isNull(parts.increment))
    clobj_rewrite_as_block(self, parts.increment);

  clobj_insert(self, clobj_start_of(parts.body), " if (%s(clobj, clobj_began%u, %u)) break; else ",
               test, number, site);
  rewrite_body(self, parts.body, tests_first);
  if (loop.kind == CXCursor_DoStmt)
    clobj_rewrite_loop_condition(self, parts.condition);
}

/* A jump backwards is a loop too. It is not taken once loops must end. */
void clobj_rewrite_goto(rewriter *self, CXCursor jump) {
  size_t label = clobj_start_of(libclang.getCursorReferenced(jump));
  if (self->has_masks && (label < self->jumps.start || label >= self->jumps.end))
    clobj_refuse(self, jump,
                 "a goto across a barrier cannot be checked where work-items may take different "
                 "paths");
  if (label > clobj_start_of(jump))
    return;

  unsigned site = clobj_add_site(self, jump, (clobj_site){.kind = CLOBJ_SITE_LOOP});
  const char *test = end_test(self, self->reaches_barrier && !self->has_masks);
  clobj_insert(self, clobj_start_of(jump), " if (%s(clobj, 0, %u)) ; else ", test, site);
}
#endif
