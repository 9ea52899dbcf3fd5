/* Rewriting a function: its extra parameters, and the variables that its checks use. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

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

/* ---- The list of functions ---- */

static enum CXChildVisitResult note_calls(CXCursor cursor, CXCursor parent, CXClientData self) {
  (void)parent;
  if (cursor.kind == CXCursor_CallExpr && !libclang.Cursor_isNull(clobj_callee(cursor))) {
    variable *record = clobj_variable(self, clobj_callee(cursor));
    if (record)
      record->is_called = true;
  }
  return CXChildVisit_Recurse;
}

void clobj_number_functions(rewriter *self, cursor_list declarations) {
  for (size_t i = 0; i < declarations.count; i++)
    libclang.visitChildren(declarations.items[i], note_calls, self);

  for (size_t i = 0; i < declarations.count; i++) {
    CXCursor definition = declarations.items[i];
    if (definition.kind != CXCursor_FunctionDecl || !libclang.isCursorDefinition(definition))
      continue;
    variable *record = clobj_variable(self, definition);
    if (!record)
      return;

    record->position = self->checked->function_count;
    clobj_function function = {.name =
                                   clobj_keep_text(self, libclang.getCursorSpelling(definition)),
                               .is_kernel = clobj_is_kernel(definition)};
    CLOBJ_APPEND(self, functions, function, function);
    if (function.is_kernel && record->is_called) {
      function.is_kernel = false;
      CLOBJ_APPEND(self, functions, function, function);
    }
  }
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
static void add_parameters(rewriter *self, CXCursor definition, size_t open, size_t close) {
  int count = libclang.Cursor_getNumArguments(definition);
  if (count == 0)
    clobj_drop(self, open + 1, close);
  else
    clobj_insert(self, close, ", ");
  bool is_kernel = self->function->is_kernel;
  if (is_kernel)
    clobj_insert(self, close,
                 "global clobj_report *clobj_out, ulong clobj_limit, uint clobj_trusts_unknown%s",
                 self->checked->finds_races ? ", global ulong *clobj_shadow" : "");
  else
    clobj_insert(self, close, "clobj_state *clobj");

  for (int i = 0; i < count; i++)
    if (clobj_is_pointer(parameter(definition, i)))
      clobj_insert(self, close,
                   is_kernel ? ", ulong clobj_size_%d" : ", const clobj_bounds *clobj_from_%d", i);
}

/* A function that is declared `const` or `pure` promises to write nothing, so a compiler would
 * discard the faults that it notes. This drops those attributes, up to the offset `end`. */
static void drop_promises(rewriter *self, CXCursor function, size_t end) {
  cursor_list children = clobj_children(self, function);
  for (size_t i = 0; i < children.count; i++) {
    CXCursor child = children.items[i];
    bool is_promise = child.kind == CXCursor_ConstAttr || child.kind == CXCursor_PureAttr;
    if (is_promise && clobj_start_of(child) >= self->copied && clobj_start_of(child) < end)
      clobj_drop(self, clobj_start_of(child), clobj_end_of(child));
  }
  free(children.items);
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
      cursor.kind == CXCursor_VarDecl && (clobj_space_of(clobj_type_of(cursor)) != IN_PRIVATE ||
                                          libclang.Cursor_hasVarDeclGlobalStorage(cursor) == 1);
  variable *record = clobj_variable(self, cursor);
  if (record && !is_shared && value.kind != CXCursor_InitListExpr)
    record->slot = clobj_new_slot(self);
  return CXChildVisit_Recurse;
}

/* Notes what the rewriting of a body must know beforehand. */
static enum CXChildVisitResult survey_body(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  rewriter *self = data;
  if (cursor.kind == CXCursor_CallExpr &&
      clobj_is_named(cursor, "atom*@(cmpxchg|compare_exchange)*"))
    self->has_compare_exchange = true;

  bool takes_address =
      cursor.kind == CXCursor_UnaryOperator && self->text[clobj_start_of(cursor)] == '&';
  CXCursor reference = takes_address ? clobj_strip(clobj_operand(cursor)) : cursor;
  variable *record = NULL;
  if (reference.kind == CXCursor_DeclRefExpr)
    record = clobj_variable(self, libclang.getCursorReferenced(reference));

  /* A pointer may be changed through its address, and its bounds would not be. */
  if (record && takes_address)
    record->slot = UNKNOWN_SLOT;
  else if (record)
    record->use_count++;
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

unsigned clobj_add_region(rewriter *self, clobj_kernel_region region) {
  CLOBJ_APPEND(self, regions, region, region);
  size_t number = self->checked->region_count - self->function->first_region;
  return (unsigned)number << CLOBJ_OBJECT_BITS | region.object;
}

/* Makes regions of a kernel's pointer parameters in one address space, and sets their bounds. */
static void set_argument_bounds(rewriter *self, CXCursor kernel, size_t start,
                                clobj_memory_space space) {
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
      CXType pointee = parameter_pointee(kernel, i);
      clobj_kernel_region region = {.space = space,
                                    .object = clobj_add_object(self, declaration, pointee),
                                    .argument = i,
                                    .is_const = libclang.isConstQualifiedType(pointee)};
      unsigned object = clobj_add_region(self, region);
      clobj_insert(self, start,
                   "clobj_set(&clobj_b%u, clobj_address%s(%s), clobj_size_%d, %u); "
                   "CLOBJ_LIST(%u, %u); ",
                   slot, clobj_space_suffix(space), name, i, object, slot,
                   object >> CLOBJ_OBJECT_BITS);
    }
    libclang.disposeString(spelling);
  }
}

static void begin_kernel(rewriter *self, CXCursor kernel, size_t start) {
  clobj_insert(self, start, " CLOBJ_BEGIN_KERNEL; ");
  set_argument_bounds(self, kernel, start, IN_CONSTANT);
  set_argument_bounds(self, kernel, start, IN_GLOBAL);
  set_argument_bounds(self, kernel, start, IN_LOCAL);

  self->slot_reads =
      clobj_allocate(self->function->slot_count, sizeof *self->slot_reads, self->error);
  if (self->slot_reads)
    self->parameter_slot_end = self->function->slot_count;
  else
    self->status = CLOBJ_ERROR_MEMORY;
}

/* Each read with a parameter's bounds names the parameter once. If it is named nowhere else, the
 * kernel cannot write through it. */
static void end_kernel(rewriter *self, CXCursor kernel, size_t end) {
  clobj_insert(self, end, " clobj_exit: CLOBJ_END_KERNEL; ");

  clobj_checked_source *checked = self->checked;
  for (size_t i = self->function->first_region; i < checked->region_count; i++) {
    clobj_kernel_region *region = &checked->regions[i];
    if (region->argument < 0)
      continue;
    variable *record = clobj_variable(self, parameter(kernel, region->argument));
    region->only_read = record && record->slot != UNKNOWN_SLOT &&
                        record->slot < self->parameter_slot_end &&
                        self->slot_reads[record->slot] == record->use_count;
  }
  free(self->slot_reads);
  self->slot_reads = NULL;
  self->parameter_slot_end = 0;
}

/* ---- The body ---- */

/* A work-item that has returned still follows its group, so its result is kept until the end. */
static bool keeps_result(const rewriter *self, CXCursor function) {
  CXType result = libclang.getCanonicalType(libclang.getCursorResultType(function));
  return self->has_masks && result.kind != CXType_Void;
}

/* How much has been written, once the text up to `offset` has been. */
static size_t output_position(rewriter *self, size_t offset) {
  clobj_insert(self, offset, "%s", "");
  return (size_t)ftell(self->out);
}

static void write_body(rewriter *self, CXCursor function, CXCursor body) {
  /* A pragma may have to stay first in the braces. */
  size_t start = clobj_next_token(self, clobj_start_of(body) + 1), end = clobj_end_of(body) - 1;
  self->function->code_start = output_position(self, start);
  if (self->function->is_kernel)
    begin_kernel(self, function, start);
  else
    copy_passed_bounds(self, function, start);
  if (keeps_result(self, function)) {
    CXString type = libclang.getTypeSpelling(libclang.getCursorResultType(function));
    clobj_insert(self, start, " CLOBJ_UNQUALIFIED(%s) clobj_result; ", libclang.getCString(type));
    libclang.disposeString(type);
  }

  clobj_begin_block(self, start, "", ";");
  cursor_list statements = clobj_children(self, body);
  clobj_rewrite_statements(self, statements.items, statements.count);
  free(statements.items);

  if (self->function->is_kernel)
    end_kernel(self, function, end);
  else if (keeps_result(self, function))
    clobj_insert(self, end, " return clobj_result; ");
}

static void rewrite_body(rewriter *self, CXCursor definition, const variable *record,
                         CXCursor body) {
  clobj_checked_source *checked = self->checked;
  clobj_function *function = self->function;
  function->slot_count = FIRST_FREE_SLOT;
  function->first_site = checked->site_count;
  function->first_callee = checked->callee_count;
  function->first_region = checked->region_count;

  self->returns_pointer =
      libclang.getCanonicalType(libclang.getCursorResultType(definition)).kind == CXType_Pointer;
  self->reaches_barrier = clobj_reaches_barrier(self, definition);
  self->has_compare_exchange = false;
  self->has_masks = record->needs_masks;
  self->mask_count = 1; /* which is CLOBJ_RETURNED */
  if (self->has_masks)
    clobj_need(self, CLOBJ_NEEDS_MASKS);
  libclang.visitChildren(definition, give_slots, self);
  libclang.visitChildren(body, survey_body, self);

  function->body_start = output_position(self, clobj_start_of(body));
  write_body(self, definition, body);
  function->body_end = output_position(self, clobj_end_of(body));
  function->site_count = checked->site_count - function->first_site;
  function->callee_count = checked->callee_count - function->first_callee;
  function->region_count = checked->region_count - function->first_region;
}

static void rewrite_body_if_any(rewriter *self, CXCursor function, const variable *record) {
  cursor_list children = clobj_children(self, function);
  for (size_t i = 0; i < children.count; i++)
    if (children.items[i].kind == CXCursor_CompoundStmt)
      rewrite_body(self, function, record, children.items[i]);
  free(children.items);
}

void clobj_rewrite_function(rewriter *self, CXCursor function) {
  /* A prototype with no definition declares a built-in function, which keeps its parameters. */
  CXCursor definition = libclang.getCursorDefinition(function);
  variable *record = libclang.Cursor_isNull(definition) ? NULL : clobj_variable(self, definition);
  if (!record || self->status != CLOBJ_OK)
    return;

  size_t open, close;
  if (!find_parameter_list(self, function, &open, &close) ||
      libclang.Cursor_getNumArguments(function) != libclang.Cursor_getNumArguments(definition)) {
    clobj_refuse(self, function, "this function's parameters cannot be found");
    return;
  }
  self->function = &self->checked->functions[record->position];
  drop_promises(self, function, open);
  add_parameters(self, definition, open, close);
  drop_promises(self, function, SIZE_MAX);
  rewrite_body_if_any(self, function, record);
  if (!self->function->is_kernel || !record->is_called)
    return;

  /* The text of a kernel that is called is written a second time, as a plain function. */
  self->function++;
  clobj_insert(self, clobj_end_of(function), "; static void " CLOBJ_CALLED_PREFIX "%s",
               self->function->name);
  self->copied = open;
  add_parameters(self, definition, open, close);
  rewrite_body_if_any(self, function, record);
}
#endif
