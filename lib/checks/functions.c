/* Rewriting a function: its extra parameters, and the variables that its checks use. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

bool clobj_is_kernel(CXCursor function) {
  return libclang.getFunctionTypeCallingConv(libclang.getCursorType(function)) ==
         CXCallingConv_Unexposed;
}

static CXCursor parameter(CXCursor function, int index) {
  return libclang.Cursor_getArgument(function, (unsigned)index);
}

/* What a pointer parameter points to. In the function's type, an array has decayed to a pointer. */
static CXType parameter_pointee(CXCursor function, int index) {
  return clobj_pointee(libclang.getArgType(clobj_type_of(function), (unsigned)index));
}

/* ---- Parameters ---- */

/* Finds the parentheses of the list of parameters, which follow the function's name. */
static bool find_parameter_list(const rewriter *self, CXCursor function, size_t *open,
                                size_t *close) {
  unsigned name = 0;
  libclang.getFileLocation(libclang.getCursorLocation(function), NULL, NULL, NULL, &name);
  for (*open = name; self->text[*open] != '('; ++*open)
    if (!self->text[*open])
      return false;

  size_t depth = 0;
  for (*close = *open; self->text[*close]; ++*close) {
    if (self->text[*close] == '(')
      depth++;
    else if (self->text[*close] == ')' && --depth == 0)
      return true;
  }
  return false;
}

/* `definition` says which parameters there are, as a prototype may have left them out. */
static void add_parameters(rewriter *self, CXCursor function, CXCursor definition) {
  size_t open, close;
  int count = libclang.Cursor_getNumArguments(definition);
  if (!find_parameter_list(self, function, &open, &close) ||
      libclang.Cursor_getNumArguments(function) != count) {
    clobj_refuse(self, function, "this function's parameters cannot be found");
    return;
  }

  if (count == 0)
    clobj_drop(self, open + 1, close);
  else
    clobj_insert(self, close, ", ");
  bool is_kernel = clobj_is_kernel(definition);
  if (is_kernel)
    clobj_insert(self, close,
                 "global clobj_report *clobj_out, ulong clobj_limit, uint clobj_trusts_unknown");
  else
    clobj_insert(self, close, "clobj_state *clobj");

  for (int i = 0; i < count; i++)
    if (clobj_is_pointer(parameter(definition, i)))
      clobj_insert(self, close,
                   is_kernel ? ", ulong clobj_size_%d" : ", const clobj_bounds *clobj_from_%d", i);
}

/* ---- Pointer variables ---- */

static enum CXChildVisitResult give_slots(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  rewriter *self = data;
  bool is_variable = cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl;
  if (!is_variable || !clobj_is_pointer(cursor))
    return CXChildVisit_Recurse;

  /* One that work-items share, or that has its value in braces, is treated like any other memory.
   */
  CXCursor value = libclang.Cursor_getVarDeclInitializer(cursor);
  bool is_shared =
      cursor.kind == CXCursor_VarDecl && (clobj_space_of(clobj_type_of(cursor)) != PRIVATE ||
                                          libclang.Cursor_hasVarDeclGlobalStorage(cursor) == 1);
  variable *record = clobj_variable(self, cursor);
  if (record && !is_shared && value.kind != CXCursor_InitListExpr)
    record->slot = clobj_new_slot(self);
  return CXChildVisit_Recurse;
}

/* A pointer variable whose address is taken may be changed through that, and its bounds would not.
 */
static enum CXChildVisitResult take_slots_back(CXCursor cursor, CXCursor parent,
                                               CXClientData data) {
  (void)parent;
  rewriter *self = data;
  if (cursor.kind != CXCursor_UnaryOperator || self->text[clobj_start_of(cursor)] != '&')
    return CXChildVisit_Recurse;

  CXCursor operand = clobj_strip(clobj_operand(cursor));
  variable *record = NULL;
  if (operand.kind == CXCursor_DeclRefExpr)
    record = clobj_variable(self, libclang.getCursorReferenced(operand));
  if (record)
    record->slot = UNKNOWN_SLOT;
  return CXChildVisit_Recurse;
}

/* ---- The start of the body ---- */

static void copy_passed_bounds(rewriter *self, CXCursor function, size_t start) {
  for (int i = 0; i < libclang.Cursor_getNumArguments(function); i++) {
    variable *record = clobj_variable(self, parameter(function, i));
    if (record && record->slot != UNKNOWN_SLOT)
      clobj_insert(self, start, "clobj_copy(&clobj_b%u, clobj_from_%d); ", record->slot, i);
  }
}

/* Sets the bounds of a kernel's pointer parameters in one address space, and lists them. */
static void set_argument_bounds(rewriter *self, CXCursor kernel, size_t start, memory_space space) {
  for (int i = 0; i < libclang.Cursor_getNumArguments(kernel); i++) {
    CXCursor declaration = parameter(kernel, i);
    variable *record = clobj_variable(self, declaration);
    if (!record || !clobj_is_pointer(declaration) ||
        clobj_space_of(parameter_pointee(kernel, i)) != space)
      continue;

    CXString spelling = libclang.getCursorSpelling(declaration);
    const char *name = libclang.getCString(spelling);
    if (*name) {
      bounds_slot slot = record->slot == UNKNOWN_SLOT ? clobj_new_slot(self) : record->slot;
      unsigned object = clobj_add_object(self, declaration, parameter_pointee(kernel, i));
      clobj_insert(self, start, "clobj_set(&clobj_b%u, clobj_address%s(%s), clobj_size_%d, %u); ",
                   slot, clobj_space_suffix(space), name, i, object);
      if (space != CONSTANT)
        clobj_insert(self, start, "CLOBJ_LIST(%u, %u, %s); ", slot, self->listed_objects++,
                     space == GLOBAL ? "global_count" : "local_count");
    }
    libclang.disposeString(spelling);
  }
}

static void begin_kernel(rewriter *self, CXCursor kernel, size_t start, unsigned number) {
  clobj_insert(self, start, "CLOBJ_BEGIN_KERNEL(CLOBJ_OBJECTS_%u, %d); ", number,
               self->reaches_barrier);
  set_argument_bounds(self, kernel, start, GLOBAL);
  set_argument_bounds(self, kernel, start, LOCAL);
  set_argument_bounds(self, kernel, start, CONSTANT);
}

static void rewrite_body(rewriter *self, CXCursor function, CXCursor body, unsigned number) {
  self->in_kernel = clobj_is_kernel(function);
  self->returns_pointer =
      libclang.getCanonicalType(libclang.getCursorResultType(function)).kind == CXType_Pointer;
  self->reaches_barrier = clobj_reaches_barrier(self, function);
  self->function_number = number;
  self->slot_count = FIRST_FREE_SLOT;
  self->loop_count = self->listed_objects = 0;
  libclang.visitChildren(function, give_slots, self);
  libclang.visitChildren(body, take_slots_back, self);

  /* Which variables it needs is known only at its end, so they are in a macro that goes above it.
   */
  size_t start = clobj_start_of(body) + 1;
  if (self->in_kernel) {
    CXString name = libclang.getCursorSpelling(function);
    clobj_insert(self, start, "\n#ifdef " CLOBJ_KERNEL_MACRO "%s\n", libclang.getCString(name));
    libclang.disposeString(name);
  }
  clobj_insert(self, start, " CLOBJ_BEGIN_FUNCTION(CLOBJ_VARIABLES_%u) ", number);
  if (self->in_kernel)
    begin_kernel(self, function, start, number);
  else
    copy_passed_bounds(self, function, start);

  clobj_rewrite_statement(self, body);
  if (self->in_kernel)
    clobj_insert(self, clobj_end_of(body) - 1,
                 " clobj_exit: clobj_end(clobj, clobj_out);\n#endif\n");
}

void clobj_rewrite_function(rewriter *self, CXCursor function, unsigned number, FILE *definitions) {
  /* A prototype with no definition declares a built-in function, which keeps its parameters. */
  CXCursor definition = libclang.getCursorDefinition(function);
  if (libclang.Cursor_isNull(definition))
    return;
  add_parameters(self, function, definition);
  if (!libclang.isCursorDefinition(function))
    return;

  cursor_list children = clobj_children(self, function);
  for (size_t i = 0; i < children.count; i++)
    if (children.items[i].kind == CXCursor_CompoundStmt)
      rewrite_body(self, function, children.items[i], number);
  free(children.items);

  fprintf(definitions, "#define CLOBJ_VARIABLES_%u", number);
  for (bounds_slot slot = FIRST_FREE_SLOT; slot < self->slot_count; slot++)
    fprintf(definitions, " CLOBJ_SLOT(%u)", slot);
  for (unsigned loop = 0; loop < self->loop_count; loop++)
    fprintf(definitions, " CLOBJ_LOOP(%u)", loop);
  /* An array may not be empty. */
  fprintf(definitions, "\n#define CLOBJ_OBJECTS_%u %u\n", number, self->listed_objects + 1);
}
#endif
