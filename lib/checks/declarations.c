/* Rewriting declarations of variables. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

/* The most that the vector loads and stores of a processor need. */
enum { USUAL_ALIGNMENT = 16 };

/* Aligns an array for any cast that the source makes, as a compiler would that saw the cast. */
static void align_array(rewriter *self, CXCursor declaration) {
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
  bool is_constant = clobj_space_of(clobj_type_of(declaration)) == IN_CONSTANT;
  if (!record || libclang.Cursor_isNull(value) || clobj_rewrite_sampler(self, value))
    return;
  /* Its value is worked out when the source is compiled. */
  if (is_constant || libclang.Cursor_hasVarDeclGlobalStorage(declaration) == 1)
    return;

  if (record->slot != UNKNOWN_SLOT)
    rewrite_pointer_initializer(self, declaration, value, record->slot);
  else
    clobj_rewrite_value(self, value);
}

void clobj_rewrite_declaration(rewriter *self, CXCursor declaration) {
  CXCursor value = libclang.Cursor_getVarDeclInitializer(declaration);
  if (declaration.kind == CXCursor_VarDecl)
    align_array(self, declaration);
  clobj_rewrite_calls_in_types(self, declaration,
                               libclang.Cursor_isNull(value) ? SIZE_MAX : clobj_start_of(value));
  if (declaration.kind == CXCursor_VarDecl)
    rewrite_variable(self, declaration);
}

/* Other variables are small, and mostly stay in registers. */
static void add_private_bytes(rewriter *self, CXCursor declaration) {
  CXType type = clobj_type_of(declaration);
  long long size = libclang.Type_getSizeOf(type);
  if (clobj_space_of(type) == IN_PRIVATE && size > 0 &&
      (clobj_is_array(type) || type.kind == CXType_Record))
    self->function->needs.private_bytes += (size_t)size;
}

/* Makes a kernel's local variable one of its regions. */
static void list_local_variable(rewriter *self, CXCursor statement, CXCursor declaration) {
  CXType type = clobj_type_of(declaration);
  variable *record = clobj_variable(self, declaration);
  if (!record || clobj_space_of(type) != IN_LOCAL)
    return;
  if (!self->function->is_kernel) {
    clobj_refuse(self, declaration, "a kernel that is called cannot have local variables");
    return;
  }
  clobj_kernel_region region = {.space = IN_LOCAL,
                                .object = clobj_add_object(self, declaration, type),
                                .argument = -1,
                                .size = (size_t)libclang.Type_getSizeOf(type)};
  record->object = clobj_add_region(self, region);

  CXString name = libclang.getCursorSpelling(declaration);
  clobj_insert(self, clobj_end_of(statement), " CLOBJ_LIST_LOCAL(%s, %u, %u);",
               libclang.getCString(name), record->object >> CLOBJ_OBJECT_BITS, record->object);
  libclang.disposeString(name);
}

void clobj_rewrite_declarations(rewriter *self, CXCursor statement) {
  cursor_list declarations = clobj_children(self, statement);
  for (size_t i = 0; i < declarations.count; i++) {
    if (declarations.items[i].kind == CXCursor_FunctionDecl)
      clobj_refuse(self, declarations.items[i], "a function is declared inside another");
    clobj_rewrite_declaration(self, declarations.items[i]);
    if (declarations.items[i].kind == CXCursor_VarDecl)
      add_private_bytes(self, declarations.items[i]);
  }
  for (size_t i = 0; i < declarations.count; i++)
    if (declarations.items[i].kind == CXCursor_VarDecl)
      list_local_variable(self, statement, declarations.items[i]);
  free(declarations.items);
}
#endif
