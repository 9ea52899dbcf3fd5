/* A type flattened into runs of numbers, which is how arrays are filled, compared and converted. */
#ifndef CLOBJ_DATA_RUNS_H
#define CLOBJ_DATA_RUNS_H

#include "core/object.h"
#include "data/scalar.h"

#include <clobj/array.h>

typedef struct clobj_runs {
  scalar_run *items; /* for free() */
  size_t count, capacity;
} clobj_runs;

/* Lists the numbers of one element in order. A union gives those of its main member, unless
 * `whole_unions` asks for every member's. */
clobj_status clobj_type_runs(const clobj_type *type, bool whole_unions, clobj_runs *runs,
                             clobj_error *error);

/* Adds to such a list the numbers of a member at `offset`. */
clobj_status clobj_runs_append(clobj_runs *runs, const clobj_type *type, size_t offset,
                               bool whole_unions, clobj_error *error);

/* Whether the numbers are of one type and leave no padding, so that an array is one long run. */
static inline bool clobj_runs_dense(const clobj_runs *runs, const clobj_type *type) {
  return runs->count == 1 &&
         runs->items->count * scalar_rows[runs->items->scalar].size == clobj_type_size(type);
}

/* Gives a byte for each of an element's, for free(): 0 for padding and 0xff for the rest. Gives
 * NULL where there is no padding. */
clobj_status clobj_type_mask(const clobj_type *type, unsigned char **mask, clobj_error *error);

#endif
