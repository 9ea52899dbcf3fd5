/* The syntax tree as text. Before version 17 libclang cannot tell an expression's operator, so this
 * is the way to see inside a function. */
#include "source/stream.h"
#include "source/tree.h"

#ifdef LIBCLANG_LIBRARY
#include <stdlib.h>

static enum CXChildVisitResult print(CXCursor cursor, CXCursor parent, CXClientData out) {
  (void)parent;
  if (!libclang.Location_isInSystemHeader(libclang.getCursorLocation(cursor))) {
    /* A function is printed with the definitions of its types. Otherwise the newest clangs would
     * leave out the members of a local union that has no name. */
    CXPrintingPolicy policy = libclang.getCursorPrintingPolicy(cursor);
    libclang.PrintingPolicy_setProperty(policy, CXPrintingPolicy_IncludeTagDefinition,
                                        cursor.kind == CXCursor_FunctionDecl);
    /* Indented, the text would grow with the square of its depth. */
    libclang.PrintingPolicy_setProperty(policy, CXPrintingPolicy_Indentation, 0);
    CXString text = libclang.getCursorPrettyPrinted(cursor, policy);
    libclang.PrintingPolicy_dispose(policy);
    fprintf(out, "%s;\n", libclang.getCString(text));
    libclang.disposeString(text);
  }
  return CXChildVisit_Continue;
}

static clobj_status print_all(CXCursor root, void *printed, clobj_error *error) {
  FILE *out;
  char *result = NULL;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, &result, &length, error));
  libclang.visitChildren(root, print, out);
  clobj_status status = clobj_stream_close(out, &result, CLOBJ_OK, error);
  if (status == CLOBJ_OK)
    *(char **)printed = result;
  else
    free(result);
  return status;
}

clobj_status clobj_source_print(const char *text, size_t length, const clobj_parse_options *options,
                                char **printed, clobj_error *error) {
  return clobj_tree_read(text, length, options, print_all, printed, error);
}
#endif
