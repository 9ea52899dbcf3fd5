/* Converting libclang's types to clobj_type. */
#include "source/tree.h"

#ifdef LIBCLANG_LIBRARY
#include "core/object.h"
#include "source/lines.h"
#include "source/string_list.h"

#include <string.h>

struct clobj_record {
  CXCursor declaration;
  const clobj_type *type;
};

typedef struct converter {
  clobj_records *records;
  clobj_error *error;
  unsigned depth;
} converter;

typedef struct field_list {
  converter *converter;
  clobj_field *items;
  size_t count, capacity;
  clobj_strings names;
  clobj_status status;
  bool is_union;
  size_t end;          /* of the fields so far */
  bool has_bit_fields; /* or any other field whose place cannot be given in bytes */
} field_list;

static clobj_status convert(converter *self, CXType type, const clobj_type **result);

void clobj_records_clear(clobj_records *records) {
  for (size_t i = 0; i < records->count; i++)
    clobj_release(records->items[i].type);
  free(records->items);
}

static bool is_qualifier(const char *word, size_t length) {
  static const char *const qualifiers[] = {
      "const",       "volatile",     "restrict",     "__private", "__global",
      "__local",     "__constant",   "__generic",    "read_only", "write_only",
      "__read_only", "__write_only", "__read_write", "pipe"};
  for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
    if (strlen(qualifiers[i]) == length && strncmp(qualifiers[i], word, length) == 0)
      return true;
  return false;
}

char *clobj_tree_type_name(CXType type, clobj_error *error) {
  char *name = clobj_libclang_text(libclang.getTypeSpelling(type), error), *out = name;
  if (!name)
    return NULL;
  for (const char *at = name; *at;) {
    size_t length = clobj_identifier_length(at);
    if (is_qualifier(at, length)) {
      at += length + (at[length] == ' ');
      continue;
    }
    for (length = length ? length : 1; length; length--)
      *out++ = *at++;
  }
  while (out > name && out[-1] == ' ')
    out--;
  *out = '\0';
  /* A type with no name is spelt with the place of its definition. */
  if ((out = strstr(name, " (unnamed")) || (out = strstr(name, " (anonymous")))
    *out = '\0';
  if (strstr(name, "::"))
    name[strcspn(name, " ")] = '\0';
  return name;
}

static const clobj_type *builtin(CXType scalar, size_t width) {
  static const struct {
    enum CXTypeKind kind;
    clobj_scalar scalar;
  } scalars[] = {
      {CXType_Bool, CLOBJ_BOOL},     {CXType_Char_S, CLOBJ_CHAR}, {CXType_Char_U, CLOBJ_CHAR},
      {CXType_SChar, CLOBJ_CHAR},    {CXType_UChar, CLOBJ_UCHAR}, {CXType_Short, CLOBJ_SHORT},
      {CXType_UShort, CLOBJ_USHORT}, {CXType_Int, CLOBJ_INT},     {CXType_UInt, CLOBJ_UINT},
      {CXType_Long, CLOBJ_LONG},     {CXType_ULong, CLOBJ_ULONG}, {CXType_Half, CLOBJ_HALF},
      {CXType_Float16, CLOBJ_HALF},  {CXType_Float, CLOBJ_FLOAT}, {CXType_Double, CLOBJ_DOUBLE}};
  enum CXTypeKind kind = libclang.getCanonicalType(scalar).kind;
  for (size_t i = 0; i < COUNT_OF(scalars); i++)
    if (scalars[i].kind == kind)
      return clobj_type_builtin(scalars[i].scalar, width);
  return NULL;
}

/* Completes `layout` with the name, size and alignment of `type`. */
static clobj_status create(converter *self, CXType type, clobj_layout layout,
                           const clobj_type **result) {
  char *name = clobj_tree_type_name(type, self->error);
  if (!name)
    return CLOBJ_ERROR_MEMORY;
  layout.name = name;
  layout.size = (size_t)libclang.Type_getSizeOf(type);
  layout.alignment = (size_t)libclang.Type_getAlignOf(type);
  clobj_status status = clobj_type_create(&layout, result, self->error);
  free(name);
  return status;
}

static clobj_status convert_array(converter *self, CXType type, const clobj_type **result) {
  clobj_layout layout = {.kind = CLOBJ_TYPE_ARRAY, .count = (size_t)libclang.getNumElements(type)};
  CLOBJ_TRY(convert(self, libclang.getElementType(type), &layout.element));
  clobj_status status = layout.element ? create(self, type, layout, result) : CLOBJ_OK;
  clobj_release(layout.element);
  return status;
}

static clobj_status add_field(field_list *list, CXCursor cursor) {
  clobj_error *error = list->converter->error;
  CXType type = libclang.getCursorType(cursor);
  /* A flexible array or an empty struct takes no room. */
  if (libclang.Type_getSizeOf(type) <= 0)
    return CLOBJ_OK;
  char *name = clobj_libclang_text(libclang.getCursorSpelling(cursor), error);
  CLOBJ_TRY(clobj_strings_add(&list->names, name, error));
  CLOBJ_TRY(
      clobj_reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items, error));
  clobj_field field = {.name = strchr(name, '(') ? "" : name};
  CLOBJ_TRY(convert(list->converter, type, &field.type));
  long long bits = libclang.Cursor_getOffsetOfField(cursor);
  field.offset = (size_t)bits / 8;
  list->items[list->count++] = field;

  /* A bit-field has the type of its declaration, so it overlaps its neighbours or the struct's end.
   */
  if (!field.type || bits < 0 || bits % 8 != 0 || (!list->is_union && field.offset < list->end))
    list->has_bit_fields = true;
  else if (field.offset + clobj_type_size(field.type) > list->end)
    list->end = field.offset + clobj_type_size(field.type);
  return CLOBJ_OK;
}

static enum CXVisitorResult visit_field(CXCursor cursor, CXClientData data) {
  field_list *list = data;
  list->status = add_field(list, cursor);
  return list->status == CLOBJ_OK ? CXVisit_Continue : CXVisit_Break;
}

static enum CXVisitorResult count_field(CXCursor cursor, CXClientData count) {
  (void)cursor;
  ++*(size_t *)count;
  return CXVisit_Continue;
}

static clobj_status convert_fields(converter *self, CXType type, clobj_type_kind kind,
                                   const clobj_type **result) {
  /* libclang takes quadratic time to give the fields' offsets, so too many are refused first. */
  size_t count = 0;
  libclang.Type_visitFields(type, count_field, &count);
  if (count > CLOBJ_MAX_TYPE_FIELDS)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_UNSUPPORTED, "its type has more than %d fields",
                      CLOBJ_MAX_TYPE_FIELDS);
  field_list list = {.converter = self, .is_union = kind == CLOBJ_TYPE_UNION};
  libclang.Type_visitFields(type, visit_field, &list);
  clobj_layout layout = {.kind = kind, .count = list.count, .fields = list.items};
  list.has_bit_fields |= list.end > (size_t)libclang.Type_getSizeOf(type);
  if (list.status == CLOBJ_OK && list.count && !list.has_bit_fields)
    list.status = create(self, type, layout, result);
  for (size_t i = 0; i < list.count; i++)
    clobj_release(list.items[i].type);
  free(list.items);
  clobj_strings_clear(&list.names);
  return list.status;
}

static clobj_status convert_record(converter *self, CXType type, const clobj_type **result) {
  clobj_records *records = self->records;
  struct clobj_record record = {libclang.getTypeDeclaration(type), NULL};
  for (size_t i = 0; i < records->count; i++)
    if (libclang.equalCursors(records->items[i].declaration, record.declaration)) {
      *result = clobj_retain(records->items[i].type);
      return CLOBJ_OK;
    }
  bool is_union = record.declaration.kind == CXCursor_UnionDecl;
  CLOBJ_TRY(
      convert_fields(self, type, is_union ? CLOBJ_TYPE_UNION : CLOBJ_TYPE_STRUCT, &record.type));
  if (clobj_reserve(&records->items, &records->capacity, records->count + 1, sizeof record,
                    self->error) != CLOBJ_OK) {
    clobj_release(record.type);
    return CLOBJ_ERROR_MEMORY;
  }
  records->items[records->count++] = record;
  *result = clobj_retain(record.type);
  return CLOBJ_OK;
}

static clobj_status convert_composite(converter *self, CXType type, const clobj_type **result) {
  if (self->depth == CLOBJ_MAX_TYPE_DEPTH)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_UNSUPPORTED, "its type nests more than %d deep",
                      CLOBJ_MAX_TYPE_DEPTH);
  if (libclang.Type_getSizeOf(type) <= 0)
    return CLOBJ_OK;
  converter inner = {self->records, self->error, self->depth + 1};
  return (type.kind == CXType_Record ? convert_record : convert_array)(&inner, type, result);
}

/* Leaves `result` NULL where the host has no matching type. */
static clobj_status convert_exactly(converter *self, CXType type, const clobj_type **result) {
  switch (type.kind) {
  case CXType_Pointer:
    *result = clobj_type_pointer((size_t)libclang.Type_getSizeOf(type));
    return CLOBJ_OK;
  case CXType_Record:
  case CXType_ConstantArray:
    return convert_composite(self, type, result);
  case CXType_Atomic:
    return convert(self, libclang.Type_getValueType(type), result);
  case CXType_Enum:
    *result = builtin(libclang.getEnumDeclIntegerType(libclang.getTypeDeclaration(type)), 1);
    return CLOBJ_OK;
  case CXType_Vector:
  case CXType_ExtVector:
    *result = builtin(libclang.getElementType(type), (size_t)libclang.getNumElements(type));
    return CLOBJ_OK;
  default:
    *result = builtin(type, 1);
    return CLOBJ_OK;
  }
}

/* Images, samplers, events and the like are handles, which only the driver can make. */
static bool is_handle(CXType type) {
  return type.kind == CXType_Pipe ||
         (type.kind >= CXType_OCLImage1dRO && type.kind <= CXType_OCLReserveID);
}

/* A type that the host has no match for still needs its room, so it becomes an array of bytes. Only
 * a type with no size, such as void or a struct that is never defined, gives NULL. */
static clobj_status convert(converter *self, CXType type, const clobj_type **result) {
  *result = NULL;
  type = libclang.getCanonicalType(type);
  CLOBJ_TRY(convert_exactly(self, type, result));
  if (*result || type.kind == CXType_Void || type.kind == CXType_Invalid)
    return CLOBJ_OK;

  long long size = libclang.Type_getSizeOf(type);
  bool is_member = self->depth > 0;
  if (size <= 0 || (is_handle(type) && !is_member))
    return CLOBJ_OK;
  clobj_layout bytes = {
      .kind = CLOBJ_TYPE_ARRAY, .element = clobj_type_byte(), .count = (size_t)size};
  return clobj_type_create(&bytes, result, self->error);
}

clobj_status clobj_tree_type(clobj_records *records, CXType type, const clobj_type **result,
                             clobj_error *error) {
  converter self = {records, error, 0};
  return convert(&self, type, result);
}
#endif
