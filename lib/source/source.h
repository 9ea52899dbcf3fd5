/* The inside of a clobj_source, for the two things that fill one: the parser and the JSON reader.
 */
#ifndef CLOBJ_SOURCE_SOURCE_H
#define CLOBJ_SOURCE_SOURCE_H

#include "core/object.h"
#include "source/words.h"

#include <clobj/source.h>

struct clobj_source {
  clobj_object object;
  clobj_signature *kernels;
  size_t count, capacity;
  clobj_words strings;
};

clobj_source *clobj_source_create(clobj_error *error);

/* Adds a zeroed kernel with `count` zeroed parameters. The source releases their types. */
clobj_status clobj_source_add(clobj_source *source, size_t count, clobj_signature **kernel,
                              clobj_parameter **parameters, clobj_error *error);

/* Takes over `text` as clobj_words_add does, and stores it in `*kept`. */
clobj_status clobj_source_keep(clobj_source *source, char *text, const char **kept,
                               clobj_error *error);

#endif
