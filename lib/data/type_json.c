/* Types as JSON: "float4", ["array", TYPE, COUNT], or
 * ["struct" or "union", NAME, SIZE, ALIGNMENT, [NAME, TYPE, OFFSET]...]. */
#include "core/object.h"

#include <clobj/json.h>

#include <json.h>
#include <string.h>

/* Where the fields begin in the list for a struct or a union. */
enum { FIRST_FIELD = 4 };

/* Adds an item to a list, which it returns. If either is NULL or memory runs out, it releases both
 * and returns NULL, so that calls can be nested. */
static json_object *append(json_object *list, json_object *item) {
  if (list && item && json_object_array_add(list, item) == 0)
    return list;
  json_object_put(list);
  json_object_put(item);
  return NULL;
}

static json_object *begin(const char *word) {
  return append(json_object_new_array(), json_object_new_string(word));
}

static json_object *encode(const clobj_type *type) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->kind <= CLOBJ_TYPE_VECTOR)
    return json_object_new_string(layout->name);
  if (layout->kind == CLOBJ_TYPE_ARRAY)
    return append(append(begin("array"), encode(layout->element)),
                  json_object_new_uint64(layout->count));
  json_object *list = begin(layout->kind == CLOBJ_TYPE_UNION ? "union" : "struct");
  list = append(list, json_object_new_string(layout->name));
  list = append(list, json_object_new_uint64(layout->size));
  list = append(list, json_object_new_uint64(layout->alignment));
  for (size_t i = 0; list && i < layout->count; i++) {
    const clobj_field *field = &layout->fields[i];
    list = append(list, append(append(begin(field->name), encode(field->type)),
                               json_object_new_uint64(field->offset)));
  }
  return list;
}

clobj_status clobj_json_from_type(const clobj_type *type, json_object **value, clobj_error *error) {
  *value = encode(type);
  return *value ? CLOBJ_OK : CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
}

static json_object *item(json_object *list, size_t index) {
  return json_object_is_type(list, json_type_array) ? json_object_array_get_idx(list, index) : NULL;
}

static const char *text_at(json_object *list, size_t index) {
  json_object *value = item(list, index);
  return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static bool size_at(json_object *list, size_t index, size_t *size) {
  json_object *value = item(list, index);
  *size = (size_t)json_object_get_int64(value);
  return json_object_is_type(value, json_type_int) && *size <= CLOBJ_MAX_TYPE_SIZE;
}

static clobj_status malformed(clobj_error *error) {
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "this JSON does not describe a type");
}

static clobj_status decode_field(json_object *value, clobj_field *field, clobj_error *error) {
  field->name = text_at(value, 0);
  if (!field->name || !size_at(value, 2, &field->offset))
    return malformed(error);
  return clobj_json_to_type(item(value, 1), &field->type, error);
}

static clobj_status decode_record(json_object *value, clobj_type_kind kind, const clobj_type **type,
                                  clobj_error *error) {
  clobj_layout layout = {.kind = kind, .name = text_at(value, 1)};
  if (!layout.name || !size_at(value, 2, &layout.size) || !size_at(value, 3, &layout.alignment))
    return malformed(error);
  layout.count = json_object_array_length(value) - FIRST_FIELD;
  clobj_field *fields = clobj_allocate(layout.count, sizeof *fields, error);
  if (!fields)
    return CLOBJ_ERROR_MEMORY;
  layout.fields = fields;
  clobj_status status = CLOBJ_OK;
  for (size_t i = 0; status == CLOBJ_OK && i < layout.count; i++)
    status = decode_field(item(value, FIRST_FIELD + i), &fields[i], error);
  if (status == CLOBJ_OK)
    status = clobj_type_create(&layout, type, error);
  for (size_t i = 0; i < layout.count; i++)
    clobj_release(fields[i].type);
  free(fields);
  return status;
}

clobj_status clobj_json_to_type(json_object *value, const clobj_type **type, clobj_error *error) {
  if (json_object_is_type(value, json_type_string)) {
    *type = clobj_type_named(json_object_get_string(value));
    return *type ? CLOBJ_OK : malformed(error);
  }
  const char *kind = text_at(value, 0);
  if (kind && (strcmp(kind, "struct") == 0 || strcmp(kind, "union") == 0))
    return decode_record(value, kind[0] == 'u' ? CLOBJ_TYPE_UNION : CLOBJ_TYPE_STRUCT, type, error);
  clobj_layout layout = {.kind = CLOBJ_TYPE_ARRAY};
  if (!kind || strcmp(kind, "array") != 0 || !size_at(value, 2, &layout.count))
    return malformed(error);
  CLOBJ_TRY(clobj_json_to_type(item(value, 1), &layout.element, error));
  clobj_status status = clobj_type_create(&layout, type, error);
  clobj_release(layout.element);
  return status;
}

clobj_status clobj_type_to_json(const clobj_type *type, char **text, clobj_error *error) {
  json_object *value;
  CLOBJ_TRY(clobj_json_from_type(type, &value, error));
  const char *written = clobj_json_text(value, NULL);
  *text = written ? strdup(written) : NULL;
  json_object_put(value);
  return *text ? CLOBJ_OK : CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
}

clobj_status clobj_type_from_json(const char *text, size_t length, const clobj_type **type,
                                  clobj_error *error) {
  json_object *value;
  CLOBJ_TRY(clobj_json_parse(text, length, &value, error));
  clobj_status status = clobj_json_to_type(value, type, error);
  json_object_put(value);
  return status;
}
