/* Parsing the header of a .npy file. */
#include "core/object.h"
#include "data/npy.h"
#include "data/pairing.h"

typedef struct parser {
  const char *at;
  /* Fields in this machine's byte order count as padding, which leaves those to be swapped. */
  bool swapped_only;
  unsigned depth;
  clobj_error *error;
} parser;

/* A dtype. Padding has a size but no type. */
typedef struct dtype {
  const clobj_type *type;
  size_t size;
} dtype;

typedef struct field_list {
  clobj_field *items;
  size_t count, capacity, size;
} field_list;

static clobj_status damaged(const parser *self) {
  return CLOBJ_FAIL(self->error, CLOBJ_ERROR_VALUE, "its .npy header is damaged");
}

/* Skips spaces, and then the token if it comes next. */
static bool accept(parser *self, const char *token) {
  self->at += strspn(self->at, " \t\r\n");
  if (strncmp(self->at, token, strlen(token)) != 0)
    return false;
  self->at += strlen(token);
  return true;
}

static clobj_status expect(parser *self, const char *token) {
  return accept(self, token) ? CLOBJ_OK : damaged(self);
}

/* After an item: takes its comma, which the last one need not have. */
static clobj_status end_item(parser *self, char closer) {
  return accept(self, ",") || *self->at == closer ? CLOBJ_OK : damaged(self);
}

static clobj_status read_string(parser *self, const char **text, size_t *length) {
  accept(self, "u"); /* from Python 2 */
  char quote = *self->at;
  const char *end = quote == '\'' || quote == '"' ? strchr(self->at + 1, quote) : NULL;
  if (!end)
    return damaged(self);
  *text = self->at + 1;
  *length = (size_t)(end - *text);
  self->at = end + 1;
  return CLOBJ_OK;
}

static bool read_digits(const char **at, size_t *value) {
  const char *first = *at;
  for (*value = 0; **at >= '0' && **at <= '9'; ++*at)
    if (__builtin_mul_overflow(*value, 10, value) ||
        __builtin_add_overflow(*value, **at - '0', value))
      return false;
  return *at > first;
}

static clobj_status read_shape(parser *self, clobj_shape *shape) {
  CLOBJ_TRY(expect(self, "("));
  for (shape->rank = 0; !accept(self, ")"); shape->rank++) {
    if (shape->rank == CLOBJ_MAX_AXES || !read_digits(&self->at, &shape->lengths[shape->rank]))
      return damaged(self);
    accept(self, "L"); /* from Python 2 */
    CLOBJ_TRY(end_item(self, ')'));
  }
  return CLOBJ_OK;
}

/* A complex number is a vector of two. */
static const clobj_type *find_builtin(char family, size_t size) {
  size_t lanes = family == 'c' ? 2 : 1;
  for (size_t i = 0; i < COUNT_OF(scalar_rows); i++)
    if (scalar_rows[i].family == (lanes == 2 ? 'f' : family) && scalar_rows[i].size * lanes == size)
      return clobj_type_builtin((clobj_scalar)i, lanes);
  return NULL;
}

/* Reads a dtype such as '<f4': a byte order, a family and a size. The family V is padding. */
static clobj_status read_code(parser *self, dtype *result) {
  const char *text;
  size_t length;
  CLOBJ_TRY(read_string(self, &text, &length));
  const char *family = text + (strchr("<>|=", *text) != NULL), *end = family + 1;
  bool sized = family < text + length && read_digits(&end, &result->size) && end == text + length;
  if (sized && *family == 'V' && self->depth > 0 && result->size <= CLOBJ_MAX_TYPE_SIZE)
    return CLOBJ_OK;
  result->type = sized ? find_builtin(*family, result->size) : NULL;
  if (!result->type)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_TYPE, "its dtype '%.*s' has no match in OpenCL",
                      length > 40 ? 40 : (int)length, text);
  if (self->swapped_only && *text != (NPY_NATIVE == '<' ? '>' : '<'))
    result->type = NULL;
  return CLOBJ_OK;
}

/* Reads the shape that follows a field's dtype, and turns that dtype into a fixed array. */
static clobj_status read_lengths(parser *self, dtype *result) {
  clobj_shape shape;
  CLOBJ_TRY(read_shape(self, &shape));
  while (shape.rank-- > 0) {
    clobj_layout layout = {
        .kind = CLOBJ_TYPE_ARRAY, .element = result->type, .count = shape.lengths[shape.rank]};
    if (__builtin_mul_overflow(result->size, layout.count, &result->size) ||
        result->size > CLOBJ_MAX_TYPE_SIZE)
      return damaged(self);
    if (layout.element) {
      CLOBJ_TRY(clobj_type_create(&layout, &result->type, self->error));
      clobj_release(layout.element);
    }
  }
  return end_item(self, ')');
}

/* A name may come second in a pair, after a title. */
static clobj_status read_name(parser *self, const char **name, size_t *length) {
  if (!accept(self, "("))
    return read_string(self, name, length);
  CLOBJ_TRY(read_string(self, name, length));
  CLOBJ_TRY(expect(self, ","));
  CLOBJ_TRY(read_string(self, name, length));
  return expect(self, ")");
}

static clobj_status read_dtype(parser *self, dtype *result);

/* Reads (name, dtype) or (name, dtype, shape). */
static clobj_status read_field(parser *self, field_list *fields, dtype *member) {
  const char *name;
  size_t length;
  CLOBJ_TRY(expect(self, "("));
  CLOBJ_TRY(read_name(self, &name, &length));
  CLOBJ_TRY(expect(self, ","));
  CLOBJ_TRY(read_dtype(self, member));
  CLOBJ_TRY(end_item(self, ')'));
  if (!accept(self, ")")) {
    CLOBJ_TRY(read_lengths(self, member));
    CLOBJ_TRY(expect(self, ")"));
  }

  size_t offset = fields->size;
  fields->size += member->size;
  bool is_padding = length == 0 || clobj_names_padding(name, length);
  if (!member->type && !is_padding && !self->swapped_only)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_TYPE, "its field '%.*s' holds bytes of no type",
                      (int)length, name);
  if (!member->type)
    return CLOBJ_OK;

  CLOBJ_TRY(clobj_reserve(&fields->items, &fields->capacity, fields->count + 1,
                          sizeof *fields->items, self->error));
  char *copy = clobj_format_text(self->error, "%.*s", (int)length, name);
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): just reserved
  fields->items[fields->count++] = (clobj_field){copy, clobj_retain(member->type), offset};
  return copy ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

static clobj_status read_record(parser *self, field_list *fields, dtype *result) {
  if (++self->depth > CLOBJ_MAX_TYPE_DEPTH)
    return damaged(self);
  while (!accept(self, "]")) {
    dtype member = {0};
    clobj_status status = read_field(self, fields, &member);
    clobj_release(member.type);
    CLOBJ_TRY(status);
    CLOBJ_TRY(end_item(self, ']'));
  }
  self->depth--;
  result->size = fields->size;
  clobj_layout layout = {.kind = CLOBJ_TYPE_STRUCT,
                         .size = fields->size,
                         .count = fields->count,
                         .fields = fields->items};
  return clobj_type_create(&layout, &result->type, self->error);
}

static clobj_status read_dtype(parser *self, dtype *result) {
  if (!accept(self, "["))
    return read_code(self, result);
  field_list fields = {0};
  clobj_status status = read_record(self, &fields, result);
  for (size_t i = 0; i < fields.count; i++) {
    free((char *)fields.items[i].name);
    clobj_release(fields.items[i].type);
  }
  free(fields.items);
  return status;
}

/* The dtype is read twice: whole, and for the fields whose bytes must be swapped. */
static clobj_status read_descr(parser *self, npy_header *header) {
  parser again = {.at = self->at, .swapped_only = true, .error = self->error};
  dtype whole = {0}, swapped = {0};
  CLOBJ_TRY(read_dtype(self, &whole));
  header->type = whole.type;
  CLOBJ_TRY(read_dtype(&again, &swapped));
  header->swapped = swapped.type;
  return CLOBJ_OK;
}

static clobj_status read_order(parser *self, npy_header *header) {
  header->fortran_order = accept(self, "True");
  return header->fortran_order ? CLOBJ_OK : expect(self, "False");
}

static clobj_status read_axes(parser *self, npy_header *header) {
  return read_shape(self, &header->shape);
}

clobj_status clobj_npy_parse(const char *text, npy_header *header, clobj_error *error) {
  static const struct {
    const char *key;
    clobj_status (*read)(parser *self, npy_header *header);
  } entries[] = {{"descr", read_descr}, {"fortran_order", read_order}, {"shape", read_axes}};
  parser self = {.at = text, .error = error};
  bool seen[COUNT_OF(entries)] = {false};
  CLOBJ_TRY(expect(&self, "{"));
  for (size_t done = 0; done < COUNT_OF(entries); done++) {
    const char *key;
    size_t length, i = 0;
    CLOBJ_TRY(read_string(&self, &key, &length));
    while (i < COUNT_OF(entries) &&
           (strlen(entries[i].key) != length || strncmp(entries[i].key, key, length) != 0))
      i++;
    if (i == COUNT_OF(entries) || seen[i] || !accept(&self, ":"))
      return damaged(&self);
    seen[i] = true;
    CLOBJ_TRY(entries[i].read(&self, header));
    CLOBJ_TRY(end_item(&self, '}'));
  }
  return expect(&self, "}");
}
