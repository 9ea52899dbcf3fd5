/* Elements as text. */
#ifndef CLOBJ_FORMAT_H
#define CLOBJ_FORMAT_H

#include <clobj/type.h>

CLOBJ_BEGIN_API

typedef enum clobj_style {
  CLOBJ_STYLE_TEXT, /* 1 2 nan {x: 1, v: [2 3]} */
  CLOBJ_STYLE_JSON  /* 1,2,"nan",{"x":1,"v":[2,3]} */
} clobj_style;

/* A growing string of bytes. Initialize it with zeros, and free it with clobj_bytes_clear. Setting
 * `length` to 0 empties it and keeps its memory. */
typedef struct clobj_bytes {
  char *bytes;
  size_t length, capacity;
} clobj_bytes;

clobj_status clobj_bytes_add(clobj_bytes *self, const void *bytes, size_t length,
                             clobj_error *error);
/* Frees the bytes, and zeroes the struct so that it can be used again. */
void clobj_bytes_clear(clobj_bytes *self);

/* Adds `count` elements to `text`, with separators between them but no brackets around, so that a
 * large array can be printed piece by piece. Vectors are flat, and padding is left out. */
clobj_status clobj_format_elements(const clobj_type *type, const void *data, size_t count,
                                   clobj_style style, clobj_bytes *text, clobj_error *error);

/* Adds one element as it would stand in a struct: a vector has brackets. */
clobj_status clobj_format_value(const clobj_type *type, const void *data, clobj_style style,
                                clobj_bytes *text, clobj_error *error);

CLOBJ_END_API
#endif
