/* What the library adds to json-c. */
#ifndef CLOBJ_JSON_H
#define CLOBJ_JSON_H

#include <clobj/type.h>

CLOBJ_BEGIN_API

struct json_object;

/* Deep enough for the deepest type inside a record. */
#define CLOBJ_MAX_JSON_DEPTH 256

/* Parses one whole value, for json_object_put; null gives NULL. Fails with CLOBJ_ERROR_VALUE. */
clobj_status clobj_json_parse(const char *text, size_t length, struct json_object **value,
                              clobj_error *error);
/* The value as one line of text, which the value owns; NULL if memory runs out. `length` may be
 * NULL. */
const char *clobj_json_text(struct json_object *value, size_t *length);

/* Makes a valid JSON string from any bytes. A byte from 0x80 to 0xff that is not part of valid
 * UTF-8 becomes the private character from U+EF80 to U+EFFF. Returns NULL if memory runs out. */
struct json_object *clobj_json_string(const char *bytes, size_t length);
/* Turns those characters back into bytes, in place, and returns the new length. */
size_t clobj_json_restore(char *text, size_t length);

/* A type as a value for json_object_put, and back again. Reading is safe on any value. */
clobj_status clobj_json_from_type(const clobj_type *type, struct json_object **value,
                                  clobj_error *error);
clobj_status clobj_json_to_type(struct json_object *value, const clobj_type **type,
                                clobj_error *error);

CLOBJ_END_API
#endif
