#include "core/object.h"
#include "data/scalar.h"

#include <clobj/format.h>
#include <clobj/json.h>
#include <clobj/number.h>

#include <json.h>

typedef struct printer {
  clobj_bytes *text;
  bool json;
  clobj_error *error;
} printer;

clobj_status clobj_bytes_add(clobj_bytes *self, const void *bytes, size_t length,
                             clobj_error *error) {
  if (length == 0)
    return CLOBJ_OK;
  CLOBJ_TRY(clobj_reserve(&self->bytes, &self->capacity, self->length + length, 1, error));
  memcpy(self->bytes + self->length, bytes, length);
  self->length += length;
  return CLOBJ_OK;
}

void clobj_bytes_clear(clobj_bytes *self) {
  free(self->bytes);
  *self = (clobj_bytes){0};
}

static clobj_status add(const printer *self, const char *text) {
  return clobj_bytes_add(self->text, text, strlen(text), self->error);
}

/* JSON has no nan or inf, so those are quoted. Its readers take -0 for the integer 0, so that
 * becomes -0.0. Returns the new length. */
static size_t adapt_to_json(char *text, size_t length) {
  bool ends_in_letter = text[length - 1] > '9';
  if (ends_in_letter) {
    memmove(text + 1, text, length);
    text[0] = text[length + 1] = '"';
    return length + 2;
  }
  if (length == 2 && text[0] == '-' && text[1] == '0') {
    text[2] = '.';
    text[3] = '0';
    return 4;
  }
  return length;
}

static clobj_status add_numbers(const printer *self, clobj_scalar scalar, const char *data,
                                size_t count, bool first) {
  clobj_bytes *text = self->text;
  for (size_t i = 0; i < count; i++, data += scalar_rows[scalar].size) {
    size_t room = text->length + CLOBJ_NUMBER_TEXT + 1;
    if (room > text->capacity)
      CLOBJ_TRY(clobj_reserve(&text->bytes, &text->capacity, room, 1, self->error));
    if (i > 0 || !first)
      text->bytes[text->length++] = self->json ? ',' : ' ';
    char *number = text->bytes + text->length;
    size_t length = clobj_scalar_format(scalar, data, number);
    text->length += self->json ? adapt_to_json(number, length) : length;
  }
  return CLOBJ_OK;
}

static clobj_status add_name(const printer *self, const char *name) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  if (!self->json || name[strspn(name, plain)] == '\0') {
    CLOBJ_TRY(add(self, self->json ? "\"" : ""));
    CLOBJ_TRY(add(self, name));
    return add(self, self->json ? "\":" : ": ");
  }

  /* Any other name may need escapes. */
  json_object *string = clobj_json_string(name, strlen(name));
  const char *quoted = string ? clobj_json_text(string, NULL) : NULL;
  clobj_status status = quoted ? add(self, quoted)
                               : CLOBJ_FAIL(self->error, CLOBJ_ERROR_MEMORY, "out of host memory");
  json_object_put(string);
  return status == CLOBJ_OK ? add(self, ":") : status;
}

static clobj_status add_value(const printer *self, const clobj_type *type, const char *data);

/* The fields of an anonymous member stand among its parent's, as they do in C. */
static clobj_status add_fields(const printer *self, const clobj_layout *layout, const char *data,
                               bool *first) {
  for (size_t i = 0; layout->fields && i < layout->count; i++) {
    const clobj_field *field = &layout->fields[i];
    if (!field->name[0]) {
      CLOBJ_TRY(add_fields(self, clobj_type_layout(field->type), data + field->offset, first));
      continue;
    }
    if (!*first)
      CLOBJ_TRY(add(self, self->json ? "," : ", "));
    *first = false;
    CLOBJ_TRY(add_name(self, field->name));
    CLOBJ_TRY(add_value(self, field->type, data + field->offset));
  }
  return CLOBJ_OK;
}

static clobj_status add_elements(const printer *self, const clobj_type *type, const char *data,
                                 size_t count) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->kind == CLOBJ_TYPE_SCALAR)
    return add_numbers(self, layout->scalar, data, count, true);
  for (size_t i = 0; layout->size && i < count; i++, data += layout->size) {
    if (layout->kind == CLOBJ_TYPE_VECTOR) {
      CLOBJ_TRY(add_numbers(self, layout->scalar, data, layout->count, i == 0));
    } else {
      if (i > 0)
        CLOBJ_TRY(add(self, self->json ? "," : " "));
      CLOBJ_TRY(add_value(self, type, data));
    }
  }
  return CLOBJ_OK;
}

static clobj_status add_value(const printer *self, const clobj_type *type, const char *data) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->kind == CLOBJ_TYPE_SCALAR)
    return add_elements(self, type, data, 1);

  if (layout->fields) {
    bool first = true;
    CLOBJ_TRY(add(self, "{"));
    CLOBJ_TRY(add_fields(self, layout, data, &first));
    return add(self, "}");
  }

  CLOBJ_TRY(add(self, "["));
  CLOBJ_TRY(add_elements(self, layout->element, data, layout->count));
  return add(self, "]");
}

clobj_status clobj_format_elements(const clobj_type *type, const void *data, size_t count,
                                   clobj_style style, clobj_bytes *text, clobj_error *error) {
  return add_elements(&(printer){text, style == CLOBJ_STYLE_JSON, error}, type, data, count);
}

clobj_status clobj_format_value(const clobj_type *type, const void *data, clobj_style style,
                                clobj_bytes *text, clobj_error *error) {
  return add_value(&(printer){text, style == CLOBJ_STYLE_JSON, error}, type, data);
}
