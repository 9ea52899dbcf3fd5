#include "core/object.h"
#include "data/scalar.h"

#include <clobj/type.h>

#include <stdio.h>

struct clobj_type {
  clobj_object object;
  clobj_layout layout;
  size_t depth;       /* of nesting */
  size_t field_total; /* with those of nested types */
  size_t numbers;     /* that fill one element; not set for a built-in type */
  size_t main_member; /* of a union */
  bool has_pointers, is_opaque;
};

enum { WIDTH_COUNT = 6 };
static const size_t widths[WIDTH_COUNT] = {1, 2, 3, 4, 8, 16};

#define X(id, ...) _Static_assert((int)CLOBJ_##id == (int)SCALAR_##id, "the same order is needed");
SCALARS(X)
#undef X

/* A vector of three takes the room of four. */
#define BUILTIN(constant, text, type, width, room)                                                 \
  {                                                                                                \
    .object = {.id = CLOBJ_CLASS_TYPE}, .layout = {                                                \
      (width) == 1 ? CLOBJ_TYPE_SCALAR : CLOBJ_TYPE_VECTOR,                                        \
      text,                                                                                        \
      sizeof(type) * (room),                                                                       \
      sizeof(type) * (room),                                                                       \
      constant,                                                                                    \
      width,                                                                                       \
      (width) == 1 ? NULL : &builtins[constant][0],                                                \
      NULL                                                                                         \
    }                                                                                              \
  }
#define X(id, name, type, ...)                                                                     \
  {BUILTIN(CLOBJ_##id, #name, type, 1, 1),     BUILTIN(CLOBJ_##id, #name "2", type, 2, 2),         \
   BUILTIN(CLOBJ_##id, #name "3", type, 3, 4), BUILTIN(CLOBJ_##id, #name "4", type, 4, 4),         \
   BUILTIN(CLOBJ_##id, #name "8", type, 8, 8), BUILTIN(CLOBJ_##id, #name "16", type, 16, 16)},
static const clobj_type builtins[CLOBJ_SCALAR_COUNT][WIDTH_COUNT] = {SCALARS(X)};
#undef X

/* These are stored as unsigned integers, but equal no type other than themselves. */
#define OPAQUE(text, constant, type, is_pointer)                                                   \
  {                                                                                                \
    .object = {.id = CLOBJ_CLASS_TYPE},                                                            \
    .layout = {CLOBJ_TYPE_SCALAR, text, sizeof(type), sizeof(type), constant, 1, NULL, NULL},      \
    .has_pointers = (is_pointer), .is_opaque = true                                                \
  }
enum { BYTE, POINTER32, POINTER64 };
static const clobj_type opaque_types[] = {
    [BYTE] = OPAQUE("byte", CLOBJ_UCHAR, uint8_t, false),
    [POINTER32] = OPAQUE("pointer32", CLOBJ_UINT, uint32_t, true),
    [POINTER64] = OPAQUE("pointer64", CLOBJ_ULONG, uint64_t, true)};

const clobj_type *clobj_type_pointer(size_t size) {
  if (size == sizeof(uint32_t))
    return &opaque_types[POINTER32];
  return size == sizeof(uint64_t) ? &opaque_types[POINTER64] : NULL;
}

const clobj_type *clobj_type_byte(void) { return &opaque_types[BYTE]; }
bool clobj_type_has_pointers(const clobj_type *type) { return type->has_pointers; }
bool clobj_type_is_opaque(const clobj_type *type) { return type->is_opaque; }

const clobj_layout *clobj_type_layout(const clobj_type *type) { return &type->layout; }
const char *clobj_type_name(const clobj_type *type) { return type->layout.name; }
size_t clobj_type_size(const clobj_type *type) { return type->layout.size; }

const clobj_type *clobj_type_builtin(clobj_scalar scalar, size_t width) {
  if ((size_t)scalar >= CLOBJ_SCALAR_COUNT || (scalar == CLOBJ_BOOL && width != 1))
    return NULL;
  for (size_t i = 0; i < WIDTH_COUNT; i++)
    if (widths[i] == width)
      return &builtins[scalar][i];
  return NULL;
}

const clobj_type *clobj_type_named(const char *name) {
  static const struct {
    const char *name;
    clobj_scalar scalar;
  } spellings[] = {{"signed char", CLOBJ_CHAR},
                   {"unsigned char", CLOBJ_UCHAR},
                   {"signed short", CLOBJ_SHORT},
                   {"short int", CLOBJ_SHORT},
                   {"unsigned short", CLOBJ_USHORT},
                   {"unsigned short int", CLOBJ_USHORT},
                   {"signed", CLOBJ_INT},
                   {"signed int", CLOBJ_INT},
                   {"unsigned", CLOBJ_UINT},
                   {"unsigned int", CLOBJ_UINT},
                   {"signed long", CLOBJ_LONG},
                   {"long int", CLOBJ_LONG},
                   {"unsigned long", CLOBJ_ULONG},
                   {"unsigned long int", CLOBJ_ULONG},
                   {"_Bool", CLOBJ_BOOL}};
  for (size_t scalar = 0; scalar < CLOBJ_SCALAR_COUNT; scalar++) {
    const clobj_type *row = builtins[scalar];
    if (name[0] != row->layout.name[0])
      continue;
    for (size_t i = 0; i < WIDTH_COUNT; i++)
      if (strcmp(name, row[i].layout.name) == 0)
        return clobj_type_builtin((clobj_scalar)scalar, widths[i]);
  }
  for (size_t i = 0; i < COUNT_OF(spellings); i++)
    if (strcmp(name, spellings[i].name) == 0)
      return builtins[spellings[i].scalar];
  for (size_t i = 0; i < COUNT_OF(opaque_types); i++)
    if (strcmp(name, opaque_types[i].layout.name) == 0)
      return &opaque_types[i];
  return NULL;
}

const char *clobj_scalar_dtype(clobj_scalar scalar) {
  /* By family, and then by size: 1, 2, 4 or 8 bytes. */
  static const char families[] = "iufb";
  static const char *const names[][4] = {{"int8", "int16", "int32", "int64"},
                                         {"uint8", "uint16", "uint32", "uint64"},
                                         {NULL, "float16", "float32", "float64"},
                                         {"bool"}};
  const scalar_row *row = &scalar_rows[scalar];
  return names[strchr(families, row->family) - families][__builtin_ctzl(row->size)];
}

static void destroy(void *object) {
  clobj_layout *layout = &((clobj_type *)object)->layout;
  for (size_t i = 0; layout->fields && i < layout->count; i++) {
    free((char *)layout->fields[i].name);
    clobj_release(layout->fields[i].type);
  }
  free((clobj_field *)layout->fields);
  free((char *)layout->name);
  clobj_release(layout->element);
}

/* Adds a member's depth and fields to those of the type, and checks both against the limits. */
static clobj_status count_member(clobj_type *self, const clobj_type *member, clobj_error *error) {
  if (!member)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "a member has no type");
  if (member->depth >= CLOBJ_MAX_TYPE_DEPTH)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "a type may be nested at most %d deep",
                      CLOBJ_MAX_TYPE_DEPTH);
  if (member->depth >= self->depth)
    self->depth = member->depth + 1;
  self->has_pointers |= member->has_pointers;
  self->is_opaque |= member->is_opaque;
  self->field_total += member->field_total + 1;
  if (self->field_total > CLOBJ_MAX_TYPE_FIELDS)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "a type may have at most %d fields",
                      CLOBJ_MAX_TYPE_FIELDS);
  return CLOBJ_OK;
}

static clobj_status too_large(clobj_error *error) {
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "a type may have at most %zu bytes",
                    CLOBJ_MAX_TYPE_SIZE);
}

static clobj_status make_fixed_array(clobj_type *self, const clobj_layout *from,
                                     clobj_error *error) {
  CLOBJ_TRY(count_member(self, from->element, error));
  const clobj_layout *item = &from->element->layout;
  clobj_layout *layout = &self->layout;
  if (from->count > CLOBJ_MAX_TYPE_SIZE / (item->size ? item->size : 1))
    return too_large(error);
  layout->element = clobj_retain(from->element);
  layout->count = from->count;
  layout->size = from->count * item->size;
  layout->alignment = item->alignment;
  self->numbers = from->count * clobj_type_numbers(from->element);
  /* C writes the outer length first: two of int[4] are int[2][4]. */
  int stem = (int)strcspn(item->name, "[");
  layout->name =
      clobj_format_text(error, "%.*s[%zu]%s", stem, item->name, from->count, item->name + stem);
  return layout->name ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

static clobj_status make_record(clobj_type *self, const clobj_layout *from, clobj_error *error) {
  clobj_layout *layout = &self->layout;
  if (from->size > CLOBJ_MAX_TYPE_SIZE)
    return too_large(error);
  for (size_t i = 0; i < from->count; i++)
    CLOBJ_TRY(count_member(self, from->fields[i].type, error));

  layout->size = from->size;
  layout->alignment = from->alignment ? from->alignment : 1;
  const char *unnamed = from->kind == CLOBJ_TYPE_UNION ? "union" : "struct";
  layout->name = clobj_copy_text(from->name ? from->name : unnamed, error);
  clobj_field *fields = clobj_allocate(from->count, sizeof *fields, error);
  layout->fields = fields;
  if (!layout->name || !fields)
    return CLOBJ_ERROR_MEMORY;

  for (size_t i = 0; i < from->count; i++) {
    const clobj_field *field = &from->fields[i];
    const char *name = field->name ? field->name : "";
    if (field->offset > from->size || field->type->layout.size > from->size - field->offset)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "field '%s' lies outside %s", name, layout->name);
    fields[layout->count++] =
        (clobj_field){clobj_copy_text(name, error), clobj_retain(field->type), field->offset};
    if (!fields[i].name)
      return CLOBJ_ERROR_MEMORY;
    if (field->type->layout.size > fields[self->main_member].type->layout.size)
      self->main_member = i;
  }

  for (size_t i = 0; i < from->count; i++)
    if (clobj_type_fills(self, i))
      self->numbers += clobj_type_numbers(fields[i].type);
  /* Fields that overlap could otherwise multiply the work on an element without bound. */
  if (self->numbers > layout->size)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "the fields of %s overlap", layout->name);
  return CLOBJ_OK;
}

clobj_status clobj_type_create(const clobj_layout *layout, const clobj_type **type,
                               clobj_error *error) {
  bool fixed = layout->kind == CLOBJ_TYPE_ARRAY;
  if (!fixed && layout->kind != CLOBJ_TYPE_STRUCT && layout->kind != CLOBJ_TYPE_UNION)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "only a struct, union or array type can be made");
  clobj_type *self = clobj_object_create(CLOBJ_CLASS_TYPE, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  self->layout.kind = layout->kind;
  self->depth = 1;
  clobj_status status =
      fixed ? make_fixed_array(self, layout, error) : make_record(self, layout, error);
  return clobj_object_finish(status, self, type);
}

bool clobj_type_find_field(const clobj_type *type, const char *name, clobj_field *field) {
  const clobj_layout *layout = &type->layout;
  for (size_t i = 0; layout->fields && i < layout->count; i++) {
    const clobj_field *candidate = &layout->fields[i];
    if (candidate->name[0] && strcmp(candidate->name, name) == 0) {
      *field = *candidate;
      return true;
    }
    if (!candidate->name[0] && clobj_type_find_field(candidate->type, name, field)) {
      field->offset += candidate->offset;
      return true;
    }
  }
  return false;
}

static bool is_builtin(const clobj_type *type) { return type->layout.kind <= CLOBJ_TYPE_VECTOR; }

clobj_field clobj_type_member(const clobj_type *type, size_t index) {
  const clobj_layout *layout = &type->layout;
  if (layout->fields)
    return layout->fields[index];
  const clobj_type *item = layout->element ? layout->element : type;
  return (clobj_field){"", item, index * item->layout.size};
}

bool clobj_type_fills(const clobj_type *type, size_t index) {
  return type->layout.kind != CLOBJ_TYPE_UNION || index == type->main_member;
}

size_t clobj_type_numbers(const clobj_type *type) {
  return is_builtin(type) ? type->layout.count : type->numbers;
}

bool clobj_type_equal(const clobj_type *a, const clobj_type *b) {
  const clobj_layout *x = &a->layout, *y = &b->layout;
  if (a == b)
    return true;
  if (is_builtin(a) || x->kind != y->kind || x->size != y->size || x->count != y->count)
    return false;
  if (x->kind == CLOBJ_TYPE_ARRAY)
    return clobj_type_equal(x->element, y->element);
  for (size_t i = 0; i < x->count; i++) {
    const clobj_field *p = &x->fields[i], *q = &y->fields[i];
    if (p->offset != q->offset || strcmp(p->name, q->name) != 0 ||
        !clobj_type_equal(p->type, q->type))
      return false;
  }
  return true;
}

bool clobj_type_serves(const clobj_type *held, const clobj_type *wanted) {
  if (is_builtin(held) && is_builtin(wanted))
    return held->layout.scalar == wanted->layout.scalar;
  return clobj_type_equal(held, wanted);
}
