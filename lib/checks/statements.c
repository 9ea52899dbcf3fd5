/* Rewriting statements: loops, returns and declarations. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

static void rewrite_part(rewriter *self, CXCursor part) {
  if (libclang.isExpression(part.kind))
    clobj_rewrite_value(self, part);
  else if (libclang.isStatement(part.kind))
    clobj_rewrite_statement(self, part);
}

static void rewrite_parts(rewriter *self, CXCursor statement) {
  cursor_list parts = clobj_children(self, statement);
  for (size_t i = 0; i < parts.count; i++)
    rewrite_part(self, parts.items[i]);
  free(parts.items);
}

/* ---- Loops ---- */

/* Each insertion is an `if` whose `else` is the original statement. That needs no closing brace,
 * and keeps the meaning of an `else` that follows. */
static void rewrite_loop(rewriter *self, CXCursor loop) {
  unsigned number = self->loop_count++;
  unsigned site = clobj_add_site(self, loop, (clobj_site){.kind = CLOBJ_SITE_LOOP});
  const char *test = "clobj_loop_ends";
  if (clobj_reaches_barrier(self, loop)) {
    test = "clobj_group_loop_ends";
    self->has_group_loops = true;
  }
  clobj_insert(self, clobj_start_of(loop), " if (clobj_began%u = clobj->polls, 0) ; else ", number);

  cursor_list parts = clobj_children(self, loop);
  size_t body = loop.kind == CXCursor_DoStmt ? 0 : parts.count - 1;
  for (size_t i = 0; i < parts.count; i++) {
    if (i == body)
      clobj_insert(self, clobj_start_of(parts.items[i]),
                   " if (%s(clobj, clobj_began%u, %u)) break; else ", test, number, site);
    rewrite_part(self, parts.items[i]);
  }
  free(parts.items);
}

/* A jump backwards is a loop too. It is not taken once loops must end. */
static void rewrite_goto(rewriter *self, CXCursor jump) {
  if (clobj_start_of(libclang.getCursorReferenced(jump)) > clobj_start_of(jump))
    return;
  unsigned site = clobj_add_site(self, jump, (clobj_site){.kind = CLOBJ_SITE_LOOP});
  const char *test = "clobj_loop_ends";
  if (self->reaches_barrier) {
    test = "clobj_group_loop_ends";
    self->has_group_loops = true;
  }
  clobj_insert(self, clobj_start_of(jump), " if (%s(clobj, 0, %u)) ; else ", test, site);
}

/* libclang does not expose a statement with attributes. A loop's hint to unroll must go, since it
 * may not stand before the `if` that is inserted. */
static void rewrite_unexposed(rewriter *self, CXCursor statement) {
  cursor_list parts = clobj_children(self, statement);
  if (parts.count == 1) {
    enum CXCursorKind kind = parts.items[0].kind;
    if (kind == CXCursor_ForStmt || kind == CXCursor_WhileStmt || kind == CXCursor_DoStmt)
      clobj_drop(self, clobj_start_of(statement), clobj_start_of(parts.items[0]));
  }
  free(parts.items);
  rewrite_parts(self, statement);
}

/* ---- Returning ---- */

static void rewrite_return(rewriter *self, CXCursor statement) {
  CXCursor value = clobj_operand(statement);
  bool has_value = !libclang.Cursor_isNull(value);
  size_t start = clobj_start_of(statement), after_keyword = start + sizeof "return" - 1;

  /* A kernel reports at its end, so it must always get there. */
  if (self->in_kernel && !has_value) {
    clobj_insert(self, start, "goto clobj_exit");
    clobj_drop(self, start, after_keyword);
  } else if (self->in_kernel) {
    clobj_insert(self, start, "if (");
    clobj_drop(self, start, after_keyword);
    clobj_rewrite_value(self, value);
    clobj_insert(self, clobj_end_of(value), ", 0) ; else goto clobj_exit");
  } else if (has_value && self->returns_pointer && clobj_is_null(value)) {
    clobj_insert(self, start, " if (clobj_copy(&clobj->result, &clobj_b%d), 0) ; else ", NULL_SLOT);
  } else if (has_value && self->returns_pointer) {
    clobj_rewrite_kept_pointer(self, value, "&clobj->result");
  } else if (has_value) {
    clobj_rewrite_value(self, value);
  }
}

/* ---- Declarations ---- */

/* The most that the vector loads and stores of a processor need. */
enum { USUAL_ALIGNMENT = 16 };

void clobj_align_array(rewriter *self, CXCursor declaration) {
  CXType type = clobj_type_of(declaration);
  size_t start = clobj_start_of(declaration);
  if (clobj_is_array(type) && libclang.Type_getAlignOf(type) <= USUAL_ALIGNMENT &&
      start >= self->copied)
    clobj_insert(self, start, " CLOBJ_ALIGNED ");
}

static void rewrite_pointer_initializer(rewriter *self, CXCursor declaration, CXCursor value,
                                        bounds_slot slot) {
  char destination[32];
  snprintf(destination, sizeof destination, "&clobj_b%u", slot);
  if (!clobj_is_null(value)) {
    clobj_rewrite_kept_pointer(self, value, destination);
    return;
  }

  CXString name = libclang.getCursorSpelling(declaration);
  clobj_insert(self, clobj_start_of(value), "(clobj_copy(%s, &clobj_b%d), (CLOBJ_TYPE(%s))0)",
               destination, NULL_SLOT, libclang.getCString(name));
  clobj_drop(self, clobj_start_of(value), clobj_end_of(value));
  libclang.disposeString(name);
}

static void rewrite_variable(rewriter *self, CXCursor declaration) {
  CXCursor value = libclang.Cursor_getVarDeclInitializer(declaration);
  variable *record = clobj_variable(self, declaration);
  bool is_constant = clobj_space_of(clobj_type_of(declaration)) == CONSTANT;
  /* Its value is worked out when the source is compiled. */
  if (!record || libclang.Cursor_isNull(value) || is_constant ||
      libclang.Cursor_hasVarDeclGlobalStorage(declaration) == 1)
    return;

  if (record->slot != UNKNOWN_SLOT)
    rewrite_pointer_initializer(self, declaration, value, record->slot);
  else
    clobj_rewrite_value(self, value);
}

/* Adds a kernel's local variable to the list that is searched for pointers of unknown objects. */
static void list_local_variable(rewriter *self, CXCursor statement, CXCursor declaration) {
  CXType type = clobj_type_of(declaration);
  variable *record = clobj_variable(self, declaration);
  if (!record || clobj_space_of(type) != LOCAL)
    return;
  record->object = clobj_add_object(self, declaration, type);

  CXString name = libclang.getCursorSpelling(declaration);
  clobj_insert(self, clobj_end_of(statement), " CLOBJ_LIST_LOCAL(%s, %u, %u);",
               libclang.getCString(name), self->listed_objects++, record->object);
  libclang.disposeString(name);
}

static void rewrite_declarations(rewriter *self, CXCursor statement) {
  cursor_list declarations = clobj_children(self, statement);
  if (declarations.count > 0 && declarations.items[0].kind == CXCursor_VarDecl)
    clobj_align_array(self, declarations.items[0]);

  for (size_t i = 0; i < declarations.count; i++) {
    if (declarations.items[i].kind == CXCursor_FunctionDecl)
      clobj_refuse(self, declarations.items[i], "a function is declared inside another");
    if (declarations.items[i].kind == CXCursor_VarDecl)
      rewrite_variable(self, declarations.items[i]);
  }
  for (size_t i = 0; i < declarations.count; i++)
    if (declarations.items[i].kind == CXCursor_VarDecl)
      list_local_variable(self, statement, declarations.items[i]);
  free(declarations.items);
}

void clobj_rewrite_statement(rewriter *self, CXCursor statement) {
  switch (statement.kind) {
  case CXCursor_ForStmt:
  case CXCursor_WhileStmt:
  case CXCursor_DoStmt:
    rewrite_loop(self, statement);
    break;
  case CXCursor_GotoStmt:
    rewrite_goto(self, statement);
    break;
  case CXCursor_ReturnStmt:
    rewrite_return(self, statement);
    break;
  case CXCursor_DeclStmt:
    rewrite_declarations(self, statement);
    break;
  case CXCursor_UnexposedStmt:
    rewrite_unexposed(self, statement);
    break;
  default:
    rewrite_parts(self, statement);
  }
}
#endif
