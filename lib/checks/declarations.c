/* Rewriting declarations of variables. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY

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
  bool is_constant = clobj_space_of(clobj_type_of(declaration)) == IN_CONSTANT;
  /* Its value is worked out when the source is compiled. */
  if (!record || libclang.Cursor_isNull(value) || is_constant ||
      libclang.Cursor_hasVarDeclGlobalStorage(declaration) == 1)
    return;

  if (record->slot != UNKNOWN_SLOT)
    rewrite_pointer_initializer(self, declaration, value, record->slot);
  else
    clobj_rewrite_value(self, value);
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
    if (declarations.items[i].kind == CXCursor_VarDecl) {
      clobj_align_array(self, declarations.items[i]);
      rewrite_variable(self, declarations.items[i]);
    }
  }
  for (size_t i = 0; i < declarations.count; i++)
    if (declarations.items[i].kind == CXCursor_VarDecl)
      list_local_variable(self, statement, declarations.items[i]);
  free(declarations.items);
}
#endif
