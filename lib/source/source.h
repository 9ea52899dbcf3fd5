/* The inside of a clobj_source, for the two things that fill one: the parser and the JSON reader.
 */
#ifndef CLOBJ_SOURCE_SOURCE_H
#define CLOBJ_SOURCE_SOURCE_H

#include "core/object.h"
#include "source/string_list.h"

#include <clobj/source.h>

/* A parameter whose type is NULL because the device's layout of it is not known. */
typedef struct clobj_unknown_type {
  const clobj_parameter *parameter;
  const char *reason;
  bool differs; /* libclang read the type without error, but the device lays it out otherwise */
} clobj_unknown_type;

struct clobj_source {
  clobj_object object;
  clobj_signature *kernels;
  size_t count, capacity;
  clobj_strings strings;
  clobj_unknown_type *unknown_types;
  size_t unknown_count, unknown_capacity;
  bool from_device; /* these are the signatures of a built program, and need no further check */
};

clobj_source *clobj_source_create(clobj_error *error);

/* Adds a zeroed kernel with `count` zeroed parameters. The source releases their types. */
clobj_status clobj_source_add(clobj_source *source, size_t count, clobj_signature **kernel,
                              clobj_parameter **parameters, clobj_error *error);

/* Adds a copy of a kernel's signature, and stores a pointer to the copy, which `source` owns. */
clobj_status clobj_source_add_copy(clobj_source *source, const clobj_signature *original,
                                   clobj_signature **kernel, clobj_error *error);

/* Drops the type of one of the source's parameters, and notes why. Takes over `reason`. */
clobj_status clobj_source_drop_type(clobj_source *source, clobj_parameter *parameter, char *reason,
                                    bool differs, clobj_error *error);
/* NULL unless the parameter's type was dropped. */
const clobj_unknown_type *clobj_source_find_unknown(const clobj_source *source,
                                                    const clobj_parameter *parameter);

/* Takes over `text` as clobj_strings_add does, and stores it in `*kept`. */
clobj_status clobj_source_keep(clobj_source *source, char *text, const char **kept,
                               clobj_error *error);

#endif
