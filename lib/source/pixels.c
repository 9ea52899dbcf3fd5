/* An image's type does not tell what its pixels are, but the call that reads or writes it does. */
#include "source/tree.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

#define MAX_HELPER_DEPTH 6

typedef struct pixel_search {
  CXCursor image;
  unsigned depth;
  clobj_scalar *found; /* CLOBJ_SCALAR_COUNT until a call is found */
} pixel_search;

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data);

static clobj_scalar pixel_of_function(const char *name) {
  if (strncmp(name, "read_image", strlen("read_image")) != 0 &&
      strncmp(name, "write_image", strlen("write_image")) != 0)
    return CLOBJ_SCALAR_COUNT;
  const char *suffix = strstr(name, "image") + strlen("image");
  if (*suffix == 'u')
    return CLOBJ_UINT;
  if (*suffix == 'i')
    return CLOBJ_INT;
  return CLOBJ_FLOAT;
}

static enum CXChildVisitResult take_child(CXCursor cursor, CXCursor parent, CXClientData child) {
  (void)parent;
  *(CXCursor *)child = cursor;
  return CXChildVisit_Break;
}

/* The declaration that an expression names, looking through parentheses and implicit casts. */
static CXCursor named_by(CXCursor expression) {
  while ((expression.kind == CXCursor_ParenExpr || expression.kind == CXCursor_UnexposedExpr) &&
         libclang.visitChildren(expression, take_child, &expression))
    continue;
  return libclang.getCursorReferenced(expression);
}

/* The image is the call's argument at `position`. */
static void follow_call(const pixel_search *search, CXCursor call, unsigned position) {
  CXCursor helper = libclang.getCursorDefinition(libclang.getCursorReferenced(call));
  if (helper.kind != CXCursor_FunctionDecl) {
    CXString name = libclang.getCursorSpelling(call);
    *search->found = pixel_of_function(libclang.getCString(name));
    libclang.disposeString(name);
  } else if (search->depth < MAX_HELPER_DEPTH) {
    pixel_search inner = {libclang.Cursor_getArgument(helper, position), search->depth + 1,
                          search->found};
    libclang.visitChildren(helper, visit, &inner);
  }
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  const pixel_search *search = data;
  int count = cursor.kind == CXCursor_CallExpr ? libclang.Cursor_getNumArguments(cursor) : 0;
  for (int i = 0; i < count && *search->found == CLOBJ_SCALAR_COUNT; i++) {
    CXCursor argument = libclang.Cursor_getArgument(cursor, (unsigned)i);
    if (libclang.equalCursors(named_by(argument), search->image))
      follow_call(search, cursor, (unsigned)i);
  }
  return *search->found == CLOBJ_SCALAR_COUNT ? CXChildVisit_Recurse : CXChildVisit_Break;
}

clobj_scalar clobj_tree_pixel(CXCursor kernel, CXCursor image) {
  clobj_scalar found = CLOBJ_SCALAR_COUNT;
  libclang.visitChildren(kernel, visit, &(pixel_search){image, 0, &found});
  return found == CLOBJ_SCALAR_COUNT ? CLOBJ_FLOAT : found;
}
#endif
