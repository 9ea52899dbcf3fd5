/* Small questions about libclang's tree. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <fnmatch.h>
#include <string.h>

typedef struct child_collector {
  rewriter *rewriter;
  cursor_list list;
} child_collector;

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  child_collector *self = data;
  cursor_list *list = &self->list;
  self->rewriter->status = clobj_reserve(&list->items, &list->capacity, list->count + 1,
                                         sizeof *list->items, self->rewriter->error);
  if (self->rewriter->status != CLOBJ_OK)
    return CXChildVisit_Break;
  list->items[list->count++] = cursor;
  return CXChildVisit_Continue;
}

cursor_list clobj_children(rewriter *self, CXCursor cursor) {
  child_collector collector = {.rewriter = self};
  if (self->status == CLOBJ_OK)
    libclang.visitChildren(cursor, collect, &collector);
  if (self->status != CLOBJ_OK)
    collector.list.count = 0;
  return collector.list;
}

static enum CXChildVisitResult keep_expression(CXCursor cursor, CXCursor parent,
                                               CXClientData last) {
  (void)parent;
  if (libclang.isExpression(cursor.kind))
    *(CXCursor *)last = cursor;
  return CXChildVisit_Continue;
}

CXCursor clobj_operand(CXCursor cursor) {
  CXCursor last = libclang.getNullCursor();
  libclang.visitChildren(cursor, keep_expression, &last);
  return last;
}

static size_t skip_space(const char *text, size_t offset) {
  for (;;) {
    offset += strspn(text + offset, " \t\n");
    if (text[offset] != '#')
      return offset;
    offset += strcspn(text + offset, "\n");
  }
}

/* How many parentheses are opened between two offsets, and not closed. */
static long count_unclosed(const char *text, size_t start, size_t end) {
  long count = 0;
  char quote = '\0';
  for (size_t i = start; i < end; i++) {
    if (quote && text[i] == '\\')
      i++;
    else if (quote && text[i] == quote)
      quote = '\0';
    else if (!quote && (text[i] == '"' || text[i] == '\''))
      quote = text[i];
    else if (!quote)
      count += (text[i] == '(') - (text[i] == ')');
  }
  return count;
}

/* Stores the offsets that libclang gives, and returns the text that they are in, or NULL.
 * OpenCL's standard macros are still in the text. This gives an argument of one, as in as_float(x),
 * its own place, and anything else from a macro the place of the macro. */
static const char *find_extent(CXCursor cursor, size_t *start, size_t *end) {
  CXSourceRange extent = libclang.getCursorExtent(cursor);
  CXFile file = NULL;
  unsigned first = 0, last = 0;
  libclang.getFileLocation(libclang.getRangeStart(extent), NULL, NULL, NULL, &first);
  libclang.getFileLocation(libclang.getRangeEnd(extent), &file, NULL, NULL, &last);
  *start = first;
  *end = last;
  return file ? libclang.getFileContents(libclang.Cursor_getTranslationUnit(cursor), file, NULL)
              : NULL;
}

static size_t skip_back(const char *text, size_t offset, const char *characters) {
  while (offset > 0 && strchr(characters, text[offset - 1]))
    offset--;
  return offset;
}

/* libclang starts `to_global(p)`, and all that starts with it, at the argument. */
size_t clobj_start_of(CXCursor cursor) {
  size_t start, end;
  const char *text = find_extent(cursor, &start, &end);
  if (!text || start >= end)
    return start;

  size_t opening = skip_back(text, start, " \t\n");
  if (opening == 0 || text[opening - 1] != '(' || count_unclosed(text, start, end) >= 0)
    return start;
  return skip_back(text, skip_back(text, opening - 1, " \t\n"), "abcdefghijklmnopqrstuvwxyz_");
}

/* libclang ends `(float4)(x)`, and all that ends with it, before the last parenthesis. */
size_t clobj_end_of(CXCursor cursor) {
  size_t start, end;
  const char *text = find_extent(cursor, &start, &end);
  if (!text || text[skip_space(text, end)] != ')')
    return end;

  for (long count = count_unclosed(text, clobj_start_of(cursor), end);
       count > 0 && text[skip_space(text, end)] == ')'; count--)
    end = skip_space(text, end) + 1;
  return end;
}

size_t clobj_next_token(const rewriter *self, size_t offset) {
  return skip_space(self->text, offset);
}

CXType clobj_type_of(CXCursor cursor) {
  return libclang.getCanonicalType(libclang.getCursorType(cursor));
}

bool clobj_is_array(CXType type) {
  return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray;
}

/* libclang gives a parameter such as `float a[4]` the type as it is written, and so too each
 * expression that is computed from it. Only variables, members and elements are truly arrays. */
bool clobj_is_pointer(CXCursor expression) {
  CXType type = clobj_type_of(expression);
  if (!clobj_is_array(type))
    return type.kind == CXType_Pointer;

  switch (expression.kind) {
  case CXCursor_ParmDecl:
    return true;
  case CXCursor_DeclRefExpr:
    return libclang.getCursorReferenced(expression).kind == CXCursor_ParmDecl;
  case CXCursor_ParenExpr:
    return clobj_is_pointer(clobj_operand(expression));
  case CXCursor_UnaryOperator: {
    /* Of a pointer to an array, `*p` is the array. `p++` has the type of p. */
    return libclang.equalTypes(type, clobj_type_of(clobj_operand(expression)));
  }
  case CXCursor_VarDecl:
  case CXCursor_MemberRefExpr:
  case CXCursor_ArraySubscriptExpr:
  case CXCursor_StringLiteral:
  case CXCursor_CompoundLiteralExpr:
  case CXCursor_InitListExpr:
    return false;
  default:
    return true;
  }
}

CXType clobj_pointee(CXType type) {
  if (clobj_is_array(type))
    return libclang.getCanonicalType(libclang.getArrayElementType(type));
  return libclang.getCanonicalType(libclang.getPointeeType(type));
}

size_t clobj_alignment_of(CXType written) {
  long long own = libclang.Type_getAlignOf(written);
  long long usual = libclang.Type_getAlignOf(libclang.getCanonicalType(written));
  long long least = own < usual ? own : usual;
  return least > 0 ? (size_t)least : 1;
}

clobj_memory_space clobj_space_of(CXType type) {
  /* These are the numbers that clang gives the first address spaces. */
  static const clobj_memory_space spaces[] = {IN_PRIVATE, IN_GLOBAL, IN_LOCAL, IN_CONSTANT};
  unsigned number = type.kind == CXType_Invalid ? 0 : libclang.getAddressSpace(type);
  return number < COUNT_OF(spaces) ? spaces[number] : IN_PRIVATE;
}

const char *clobj_space_suffix(clobj_memory_space space) {
  static const char *const suffixes[] = {"_private", "_global", "_local", "_constant"};
  return suffixes[space];
}

bool clobj_is_generic(CXType type) {
  enum { GENERIC_SPACE = 5 };
  return type.kind != CXType_Invalid && libclang.getAddressSpace(type) == GENERIC_SPACE;
}

const char *clobj_scalar_name(CXType type) {
  static const struct {
    enum CXTypeKind kind;
    const char *name;
  } scalars[] = {{CXType_Char_S, "char"}, {CXType_SChar, "char"},    {CXType_UChar, "uchar"},
                 {CXType_Short, "short"}, {CXType_UShort, "ushort"}, {CXType_Int, "int"},
                 {CXType_UInt, "uint"},   {CXType_Long, "long"},     {CXType_ULong, "ulong"},
                 {CXType_Half, "half"},   {CXType_Float, "float"},   {CXType_Double, "double"}};
  for (size_t i = 0; i < COUNT_OF(scalars); i++)
    if (scalars[i].kind == type.kind)
      return scalars[i].name;
  return NULL;
}

size_t clobj_lanes(CXType type, CXType *lane) {
  *lane = type;
  if (type.kind != CXType_ExtVector && type.kind != CXType_Vector)
    return 1;
  *lane = libclang.getCanonicalType(libclang.getElementType(type));
  return (size_t)libclang.getNumElements(type);
}

bool clobj_is_real(CXType type) {
  return type.kind == CXType_Half || type.kind == CXType_Float || type.kind == CXType_Double;
}

/* libclang does not expose these, but only they take up the same text as their operand. */
bool clobj_is_implicit_cast(CXCursor cursor) {
  if (cursor.kind != CXCursor_UnexposedExpr)
    return false;
  CXCursor operand = clobj_operand(cursor);
  return !libclang.Cursor_isNull(operand) &&
         libclang.equalRanges(libclang.getCursorExtent(cursor), libclang.getCursorExtent(operand));
}

CXCursor clobj_strip(CXCursor expression) {
  while (expression.kind == CXCursor_ParenExpr || clobj_is_implicit_cast(expression))
    expression = clobj_operand(expression);
  return expression;
}

CXCursor clobj_strip_casts(CXCursor expression) {
  expression = clobj_strip(expression);
  while (expression.kind == CXCursor_CStyleCastExpr)
    expression = clobj_strip(clobj_operand(expression));
  return expression;
}

bool clobj_is_null(CXCursor expression) {
  expression = clobj_strip_casts(expression);
  return expression.kind == CXCursor_IntegerLiteral && !clobj_is_nonzero_constant(expression);
}

bool clobj_is_nonzero_constant(CXCursor expression) {
  CXEvalResult result = libclang.Cursor_Evaluate(expression);
  if (!result)
    return false;
  bool nonzero = libclang.EvalResult_getKind(result) == CXEval_Int &&
                 libclang.EvalResult_getAsLongLong(result) != 0;
  libclang.EvalResult_dispose(result);
  return nonzero;
}

bool clobj_is_constant(CXCursor expression) {
  CXEvalResult result = libclang.Cursor_Evaluate(expression);
  if (!result)
    return false;
  CXEvalResultKind kind = libclang.EvalResult_getKind(result);
  libclang.EvalResult_dispose(result);
  return kind == CXEval_Int || kind == CXEval_Float;
}

/* ---- Calls ---- */

CXCursor clobj_callee(CXCursor call) {
  CXCursor function = libclang.getCursorDefinition(libclang.getCursorReferenced(call));
  if (function.kind != CXCursor_FunctionDecl ||
      libclang.Location_isInSystemHeader(libclang.getCursorLocation(function)))
    return libclang.getNullCursor();
  return function;
}

bool clobj_is_named(CXCursor cursor, const char *pattern) {
  CXString name = libclang.getCursorSpelling(cursor);
  bool matches = fnmatch(pattern, libclang.getCString(name), FNM_EXTMATCH) == 0;
  libclang.disposeString(name);
  return matches;
}

/* ---- Statements ---- */

static enum CXChildVisitResult keep_child(CXCursor cursor, CXCursor parent, CXClientData last) {
  (void)parent;
  *(CXCursor *)last = cursor;
  return CXChildVisit_Continue;
}

size_t clobj_statement_end(const rewriter *self, CXCursor statement) {
  CXCursor last = libclang.getNullCursor();
  switch (statement.kind) {
  case CXCursor_CompoundStmt:
  case CXCursor_DeclStmt:
  case CXCursor_NullStmt:
    return clobj_end_of(statement);
  case CXCursor_IfStmt:
  case CXCursor_ForStmt:
  case CXCursor_WhileStmt:
  case CXCursor_SwitchStmt:
  case CXCursor_LabelStmt:
  case CXCursor_CaseStmt:
  case CXCursor_DefaultStmt:
  case CXCursor_UnexposedStmt:
    libclang.visitChildren(statement, keep_child, &last);
    break;
  default:
    break;
  }
  if (!libclang.Cursor_isNull(last))
    return clobj_statement_end(self, last);
  return clobj_next_token(self, clobj_end_of(statement)) + 1;
}

bool clobj_is_loop(CXCursor statement) {
  return statement.kind == CXCursor_ForStmt || statement.kind == CXCursor_WhileStmt ||
         statement.kind == CXCursor_DoStmt;
}

/* libclang leaves out the parts that a `for` lacks, so the others are told by the text around them.
 */
loop_parts clobj_loop_parts(rewriter *self, CXCursor loop) {
  CXCursor none = libclang.getNullCursor();
  loop_parts parts = {none, none, none, none};
  size_t opening = clobj_next_token(self, clobj_start_of(loop) + strlen("for"));

  cursor_list children = clobj_children(self, loop);
  size_t body = loop.kind == CXCursor_DoStmt ? 0 : children.count - 1;
  for (size_t i = 0; i < children.count; i++) {
    CXCursor child = children.items[i];
    bool in_for = loop.kind == CXCursor_ForStmt;
    if (i == body)
      parts.body = child;
    else if (in_for && clobj_start_of(child) == clobj_next_token(self, opening + 1))
      parts.init = child;
    else if (in_for && self->text[clobj_next_token(self, clobj_end_of(child))] == ')')
      parts.increment = child;
    else
      parts.condition = child;
  }
  free(children.items);
  return parts;
}

/* ---- Operators ---- */

/* libclang does not tell an operator, but it is the token between the operands. Where the operands
 * come from one of OpenCL's macros there is none, and this gives "". */
const char *clobj_operator_after(const rewriter *self, CXCursor left, CXCursor right) {
  size_t end = clobj_end_of(left);
  return end <= clobj_start_of(right) ? self->text + clobj_next_token(self, end) : "";
}

/* The first character of a unary operator, whether that stands before its operand or after it. */
char clobj_unary_operator(const rewriter *self, CXCursor expression) {
  CXCursor operand = clobj_operand(expression);
  if (clobj_start_of(expression) < clobj_start_of(operand))
    return self->text[clobj_start_of(expression)];
  return self->text[clobj_next_token(self, clobj_end_of(operand))];
}

bool clobj_is_increment(const rewriter *self, CXCursor expression) {
  CXCursor operand = clobj_operand(expression);
  size_t start = clobj_start_of(expression);
  if (start == clobj_start_of(operand))
    start = clobj_next_token(self, clobj_end_of(operand));
  if (start >= clobj_end_of(expression))
    return false;
  return strncmp(self->text + start, "++", 2) == 0 || strncmp(self->text + start, "--", 2) == 0;
}

/* Stores the expression's two operands, or null cursors where it has another number. */
void clobj_two_operands(rewriter *self, CXCursor expression, CXCursor *left, CXCursor *right) {
  cursor_list children = clobj_children(self, expression);
  *left = *right = libclang.getNullCursor();
  if (children.count == 2) {
    *left = children.items[0];
    *right = children.items[1];
  }
  free(children.items);
}

bool clobj_is_short_choice(rewriter *self, CXCursor expression) {
  if (expression.kind != CXCursor_UnexposedExpr)
    return false;
  cursor_list parts = clobj_children(self, expression);
  bool found =
      parts.count == 4 && *clobj_operator_after(self, parts.items[0], parts.items[3]) == '?';
  free(parts.items);
  return found;
}
#endif
