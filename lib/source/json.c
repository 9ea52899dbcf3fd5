/* Signatures as JSON: a list of kernels, each with a list of parameters. Only this version of the
 * library reads it back, so enumerations go as numbers. */
#include "source/source.h"

#include <clobj/json.h>

#include <json.h>
#include <limits.h>
#include <string.h>

typedef enum member_kind { TEXT, FLAG, NUMBER, SIZE } member_kind;

typedef struct member {
  const char *key;
  size_t offset;
  member_kind kind;
  int64_t lowest, highest; /* of a NUMBER, which is as wide as an unsigned */
} member;

#define KERNEL(name, ...)                                                                          \
  { #name, offsetof(clobj_signature, name), __VA_ARGS__ }
static const member kernel_members[] = {KERNEL(name, TEXT, 0, 0),
                                        KERNEL(file, TEXT, 0, 0),
                                        KERNEL(line, NUMBER, 0, UINT_MAX),
                                        KERNEL(required_size[0], SIZE, 0, INT64_MAX),
                                        KERNEL(required_size[1], SIZE, 0, INT64_MAX),
                                        KERNEL(required_size[2], SIZE, 0, INT64_MAX),
                                        {0}};

#define PARAMETER(name, ...)                                                                       \
  { #name, offsetof(clobj_parameter, name), __VA_ARGS__ }
static const member parameter_members[] = {
    PARAMETER(name, TEXT, 0, 0),
    PARAMETER(type_name, TEXT, 0, 0),
    PARAMETER(declaration, TEXT, 0, 0),
    PARAMETER(kind, NUMBER, 0, CLOBJ_PARAMETER_OTHER),
    PARAMETER(space, NUMBER, 0, CLOBJ_SPACE_CONSTANT),
    PARAMETER(access, NUMBER, CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ACCESS_NONE),
    PARAMETER(image_type, NUMBER, 0, CL_MEM_OBJECT_IMAGE1D_BUFFER),
    PARAMETER(pixel, NUMBER, 0, CLOBJ_FLOAT),
    PARAMETER(is_const, FLAG, 0, 0),
    PARAMETER(is_restrict, FLAG, 0, 0),
    PARAMETER(is_volatile, FLAG, 0, 0),
    {0}};

/* A parameter has these too where its type was dropped. */
static const member unknown_members[] = {
    {"type_error", offsetof(clobj_unknown_type, reason), TEXT, 0, 0},
    {"differs", offsetof(clobj_unknown_type, differs), FLAG, 0, 0},
    {0}};

_Static_assert(sizeof(clobj_space) == sizeof(unsigned), "enumerations are stored as unsigned");

/* ---- Writing ---- */

/* Takes over `value`, which is NULL where making it failed. Without a key, appends to a list. */
static clobj_status put(json_object *container, const char *key, json_object *value,
                        clobj_error *error) {
  if (value && (key ? json_object_object_add(container, key, value)
                    : json_object_array_add(container, value)) == 0)
    return CLOBJ_OK;
  json_object_put(value);
  return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
}

static json_object *value_of(const member *row, const void *at) {
  if (row->kind == TEXT)
    return clobj_json_string(*(const char *const *)at, strlen(*(const char *const *)at));
  if (row->kind == FLAG)
    return json_object_new_boolean(*(const bool *)at);
  return json_object_new_uint64(row->kind == SIZE ? *(const size_t *)at : *(const unsigned *)at);
}

/* Appends a struct's members to `list` as an object. `*object` is set to that object, which `list`
 * owns. */
static clobj_status write_members(json_object *list, const member *row, const void *record,
                                  json_object **object, clobj_error *error) {
  CLOBJ_TRY(put(list, NULL, *object = json_object_new_object(), error));
  for (; row->key; row++)
    CLOBJ_TRY(put(*object, row->key, value_of(row, (const char *)record + row->offset), error));
  return CLOBJ_OK;
}

static clobj_status write_parameter(json_object *list, const clobj_source *source,
                                    const clobj_parameter *parameter, clobj_error *error) {
  json_object *object;
  CLOBJ_TRY(write_members(list, parameter_members, parameter, &object, error));

  const clobj_unknown_type *unknown = clobj_source_find_unknown(source, parameter);
  for (const member *row = unknown_members; unknown && row->key; row++)
    CLOBJ_TRY(put(object, row->key, value_of(row, (const char *)unknown + row->offset), error));
  if (!parameter->type)
    return CLOBJ_OK;
  json_object *type;
  CLOBJ_TRY(clobj_json_from_type(parameter->type, &type, error));
  return put(object, "type", type, error);
}

static clobj_status write_source(json_object *list, const clobj_source *source, char **text,
                                 clobj_error *error) {
  for (size_t i = 0; list && i < source->count; i++) {
    const clobj_signature *kernel = &source->kernels[i];
    json_object *object, *parameters;
    CLOBJ_TRY(write_members(list, kernel_members, kernel, &object, error));
    if (source->from_device)
      CLOBJ_TRY(put(object, "from_device", json_object_new_boolean(true), error));
    CLOBJ_TRY(put(object, "parameters", parameters = json_object_new_array(), error));
    for (size_t j = 0; j < kernel->count; j++)
      CLOBJ_TRY(write_parameter(parameters, source, &kernel->parameters[j], error));
  }
  const char *json = list ? clobj_json_text(list, NULL) : NULL;
  if (!json)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  return (*text = clobj_copy_text(json, error)) ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

clobj_status clobj_source_to_json(const clobj_source *source, char **text, clobj_error *error) {
  json_object *list = json_object_new_array();
  clobj_status status = write_source(list, source, text, error);
  json_object_put(list);
  return status;
}

/* ---- Reading ---- */

static clobj_status malformed(const char *what, clobj_error *error) {
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "malformed signatures: bad %s", what);
}

static clobj_status read_member(clobj_source *source, json_object *value, const member *row,
                                void *at, clobj_error *error) {
  static const json_type types[] = {json_type_string, json_type_boolean, json_type_int,
                                    json_type_int};
  if (!json_object_is_type(value, types[row->kind]))
    return malformed(row->key, error);
  if (row->kind == TEXT) {
    char *text = clobj_copy_text(json_object_get_string(value), error);
    if (text)
      text[clobj_json_restore(text, strlen(text))] = '\0';
    return clobj_source_keep(source, text, at, error);
  }
  int64_t number = json_object_get_int64(value);
  if (row->kind == FLAG)
    *(bool *)at = number;
  else if (number < row->lowest || number > row->highest)
    return malformed(row->key, error);
  else if (row->kind == SIZE)
    *(size_t *)at = (size_t)number;
  else
    *(unsigned *)at = (unsigned)number;
  return CLOBJ_OK;
}

static clobj_status read_members(clobj_source *source, json_object *object, const member *row,
                                 void *record, clobj_error *error) {
  for (; row->key; row++)
    CLOBJ_TRY(read_member(source, json_object_object_get(object, row->key), row,
                          (char *)record + row->offset, error));
  return CLOBJ_OK;
}

static clobj_status read_parameter(clobj_source *source, json_object *object,
                                   clobj_parameter *parameter, clobj_error *error) {
  CLOBJ_TRY(read_members(source, object, parameter_members, parameter, error));
  if (parameter->kind == CLOBJ_PARAMETER_IMAGE ? parameter->image_type < CL_MEM_OBJECT_IMAGE2D
                                               : parameter->image_type != 0)
    return malformed("image_type", error);

  if (json_object_object_get(object, "type_error")) {
    clobj_unknown_type unknown = {.reason = ""};
    CLOBJ_TRY(read_members(source, object, unknown_members, &unknown, error));
    return clobj_source_drop_type(source, parameter, clobj_copy_text(unknown.reason, error),
                                  unknown.differs, error);
  }
  json_object *type = json_object_object_get(object, "type");
  return type ? clobj_json_to_type(type, &parameter->type, error) : CLOBJ_OK;
}

static clobj_status read_source(clobj_source *source, json_object *list, clobj_error *error) {
  if (!json_object_is_type(list, json_type_array))
    return malformed("list of kernels", error);
  for (size_t i = 0; i < json_object_array_length(list); i++) {
    json_object *object = json_object_array_get_idx(list, i);
    json_object *items = json_object_object_get(object, "parameters");
    if (!json_object_is_type(items, json_type_array))
      return malformed("list of parameters", error);
    source->from_device = json_object_object_get(object, "from_device") != NULL;
    clobj_signature *kernel;
    clobj_parameter *parameters;
    CLOBJ_TRY(
        clobj_source_add(source, json_object_array_length(items), &kernel, &parameters, error));
    CLOBJ_TRY(read_members(source, object, kernel_members, kernel, error));
    for (size_t j = 0; j < kernel->count; j++)
      CLOBJ_TRY(read_parameter(source, json_object_array_get_idx(items, j), &parameters[j], error));
  }
  return CLOBJ_OK;
}

clobj_status clobj_source_from_json(const char *text, size_t length, clobj_source **source,
                                    clobj_error *error) {
  json_object *list;
  CLOBJ_TRY(clobj_json_parse(text, length, &list, error));
  clobj_source *self = clobj_source_create(error);
  clobj_status status = self ? read_source(self, list, error) : CLOBJ_ERROR_MEMORY;
  json_object_put(list);
  return clobj_object_finish(status, self, source);
}
