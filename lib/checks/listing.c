/* Writes libclang's tree as listing.h describes. Macros are expanded first, as they are for the
 * rewriter, since libclang can tell an operator only from the text. */
#include "checks/listing.h"

#include "checks/preprocess.h"
#include "checks/rewriter.h"
#include "source/stream.h"
#include "source/tree.h"

#ifdef LIBCLANG_LIBRARY
#include <string.h>

/* Each evaluation reads the whole expression, so only small ones are evaluated. */
enum { MAX_EVALUATED_NODES = 64 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The children of one node, as far as they have been written. */
typedef struct siblings {
  const rewriter *reader; /* only its text and its output are used */
  unsigned count;
  unsigned nodes; /* with all that they hold */
  bool varies;    /* one of them is not a constant */
  CXCursor first, last;
} siblings;

static const struct {
  enum CXCursorKind kind;
  const char *name;
} KINDS[] = {{CXCursor_FunctionDecl, "function"},
             {CXCursor_ParmDecl, "parameter"},
             {CXCursor_VarDecl, "declare"},
             {CXCursor_DeclRefExpr, "variable"},
             {CXCursor_FloatingLiteral, "float"},
             {CXCursor_BinaryOperator, "binary"},
             {CXCursor_CompoundAssignOperator, "binary"},
             {CXCursor_UnaryOperator, "unary"},
             {CXCursor_ArraySubscriptExpr, "index"},
             {CXCursor_MemberRefExpr, "member"},
             {CXCursor_CStyleCastExpr, "cast"},
             {CXCursor_InitListExpr, "braces"},
             {CXCursor_ConditionalOperator, "choice"},
             {CXCursor_CallExpr, "call"},
             {CXCursor_IfStmt, "if"},
             {CXCursor_SwitchStmt, "switch"},
             {CXCursor_CaseStmt, "case"},
             {CXCursor_ForStmt, "loop"},
             {CXCursor_WhileStmt, "loop"},
             {CXCursor_DoStmt, "do"},
             {CXCursor_ReturnStmt, "return"},
             {CXCursor_BreakStmt, "jump"},
             {CXCursor_ContinueStmt, "jump"},
             {CXCursor_GotoStmt, "jump"},
             {CXCursor_DeclStmt, "block"},
             {CXCursor_CompoundStmt, "block"}};

/* The name of the lanes in `v.xy`, which libclang does not expose, or NULL for another node. */
static const char *lanes_of(const siblings *children, CXCursor cursor) {
  if (cursor.kind != CXCursor_UnexposedExpr || children->count != 1)
    return NULL;
  size_t end = clobj_end_of(children->last);
  if (end >= clobj_end_of(cursor))
    return NULL;

  const char *text = children->reader->text;
  size_t dot = clobj_next_token(children->reader, end);
  return text[dot] == '.' ? text + clobj_next_token(children->reader, dot + 1) : NULL;
}

static const char *kind_of(const siblings *children, CXCursor cursor) {
  for (size_t i = 0; i < COUNT_OF(KINDS); i++)
    if (KINDS[i].kind == cursor.kind)
      return KINDS[i].name;
  return lanes_of(children, cursor) ? "member" : "other";
}

static unsigned line_of(CXSourceLocation location) {
  unsigned line = 0;
  libclang.getPresumedLocation(location, NULL, &line, NULL);
  return line;
}

/* A variable goes by the offset of its name in its declaration. */
static void write_identity(FILE *out, CXCursor declaration) {
  unsigned offset = 0;
  libclang.getFileLocation(libclang.getCursorLocation(declaration), NULL, NULL, NULL, &offset);
  fprintf(out, "%u", offset);
}

static void write_name(FILE *out, CXCursor cursor) {
  CXString name = libclang.getCursorSpelling(cursor);
  fputs(libclang.getCString(name), out);
  libclang.disposeString(name);
}

/* An operator is one character, perhaps doubled, and then perhaps an equals sign. */
static void write_operator(FILE *out, const char *text) {
  if (!text[0] || !strchr("+-*/%&|^<>=!,", text[0]))
    return;
  int length = 1;
  if (text[1] == text[0] && strchr("<>&|", text[0]))
    length++;
  if (text[length] == '=')
    length++;
  fprintf(out, "%.*s", length, text);
}

static void write_unary_operator(const rewriter *reader, CXCursor cursor) {
  char first = clobj_unary_operator(reader, cursor);
  if (!first || !strchr("+-*&!~", first))
    return;
  fputc(first, reader->out);
  if (clobj_is_increment(reader, cursor))
    fputc(first, reader->out);
}

/* The length of the array that is subscripted, if its type has one. */
static void write_length(FILE *out, CXCursor operand) {
  CXCursor array = clobj_strip(operand);
  CXType type = clobj_type_of(array);
  if (type.kind == CXType_ConstantArray && !clobj_is_pointer(array))
    fprintf(out, "%lld", libclang.getNumElements(type));
}

static void write_detail(const siblings *children, CXCursor cursor) {
  const rewriter *reader = children->reader;
  const char *lanes = lanes_of(children, cursor);
  if (lanes) {
    fprintf(reader->out, "%.*s", (int)strspn(lanes, NAME_CHARACTERS), lanes);
    return;
  }

  switch (cursor.kind) {
  case CXCursor_FunctionDecl:
  case CXCursor_CallExpr:
  case CXCursor_MemberRefExpr:
    write_name(reader->out, cursor);
    break;
  case CXCursor_ParmDecl:
  case CXCursor_VarDecl:
    write_identity(reader->out, cursor);
    break;
  case CXCursor_DeclRefExpr:
    write_identity(reader->out, libclang.getCursorReferenced(cursor));
    break;
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator:
    if (children->count == 2)
      write_operator(reader->out, clobj_operator_after(reader, children->first, children->last));
    break;
  case CXCursor_UnaryOperator:
    if (children->count == 1)
      write_unary_operator(reader, cursor);
    break;
  case CXCursor_ArraySubscriptExpr:
    if (children->count == 2)
      write_length(reader->out, children->first);
    break;
  default:
    break;
  }
}

/* Whether the node is a constant integer, which is then stored. */
static bool evaluate(const siblings *children, CXCursor cursor, long long *value) {
  if (!libclang.isExpression(cursor.kind) || children->varies ||
      children->nodes > MAX_EVALUATED_NODES)
    return false;
  CXEvalResult result = libclang.Cursor_Evaluate(cursor);
  if (!result)
    return false;

  bool is_integer = libclang.EvalResult_getKind(result) == CXEval_Int;
  if (is_integer)
    *value = libclang.EvalResult_getAsLongLong(result);
  libclang.EvalResult_dispose(result);
  return is_integer;
}

static bool is_listed(CXCursor cursor, CXCursor parent) {
  if (cursor.kind == CXCursor_FunctionDecl)
    return libclang.isCursorDefinition(cursor) &&
           !libclang.Location_isInSystemHeader(libclang.getCursorLocation(cursor));
  if (parent.kind == CXCursor_TranslationUnit || parent.kind == CXCursor_ParmDecl)
    return false;

  /* A declaration's other children are the lengths of its array. */
  if (parent.kind == CXCursor_VarDecl)
    return libclang.isExpression(cursor.kind) &&
           !libclang.Cursor_isNull(libclang.Cursor_getVarDeclInitializer(parent)) &&
           clobj_start_of(cursor) >= clobj_start_of(libclang.Cursor_getVarDeclInitializer(parent));
  return cursor.kind == CXCursor_ParmDecl || cursor.kind == CXCursor_VarDecl ||
         libclang.isExpression(cursor.kind) || libclang.isStatement(cursor.kind);
}

static enum CXChildVisitResult write_node(CXCursor outer, CXCursor parent, CXClientData data) {
  siblings *self = data;
  if (!is_listed(outer, parent))
    return CXChildVisit_Continue;

  CXCursor cursor = clobj_strip(outer);
  siblings children = {.reader = self->reader};
  libclang.visitChildren(cursor, write_node, &children);

  long long value = 0;
  bool is_constant = evaluate(&children, cursor, &value);
  CXSourceRange extent = libclang.getCursorExtent(cursor);
  FILE *out = self->reader->out;
  fprintf(out, "%s %u %u %u ", is_constant ? "integer" : kind_of(&children, cursor), children.count,
          line_of(libclang.getRangeStart(extent)), line_of(libclang.getRangeEnd(extent)));
  if (is_constant)
    fprintf(out, "%lld", value);
  else
    write_detail(&children, cursor);
  fputc('\n', out);

  if (self->count++ == 0)
    self->first = outer;
  self->last = outer;
  self->nodes += children.nodes + 1;
  self->varies |= !is_constant;
  return CXChildVisit_Continue;
}

static clobj_status write_functions(CXCursor root, void *reader, clobj_error *error) {
  (void)error;
  libclang.visitChildren(root, write_node, &(siblings){.reader = reader});
  return CLOBJ_OK;
}

static clobj_status list_expanded(const clobj_unit *expanded, const clobj_target *target,
                                  char **listing, clobj_error *error) {
  rewriter reader = {.text = expanded->text, .error = error};
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&reader.out, listing, &length, error));

  /* The device's macros have done their work. */
  clobj_target plain = {target->dialect, target->address_bits, NULL};
  char *first_error = NULL;
  clobj_status status =
      clobj_tree_read_for(expanded, &plain, write_functions, &reader, &first_error, error);
  free(first_error);
  return clobj_stream_close(reader.out, listing, status, error);
}

clobj_status clobj_list_functions(const clobj_unit *unit, const clobj_target *target,
                                  char **listing, clobj_error *error) {
  *listing = NULL;
  clobj_unit expanded;
  clobj_status status = clobj_preprocess(unit, target->macros, &expanded, error);
  if (status == CLOBJ_OK)
    status = list_expanded(&expanded, target, listing, error);
  clobj_unit_clear(&expanded);
  return status;
}

#else

clobj_status clobj_list_functions(const clobj_unit *unit, const clobj_target *target,
                                  char **listing, clobj_error *error) {
  (void)unit, (void)target;
  *listing = NULL;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "this build was made without libclang");
}
#endif
