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

/* Which of an element's numbers a list of runs holds. */
typedef enum clobj_selection {
  SELECT_LISTED,    /* those of a flat list: all, but of a union only its main member's */
  SELECT_GENERATED, /* the same, without pointers and without unions that have one */
  SELECT_ALL,       /* those of every member of a union too */
  SELECT_VALUES,    /* all but pointers */
  SELECT_POINTERS
} clobj_selection;

/* Lists the selected numbers of one element, in order. */
clobj_status clobj_type_runs(const clobj_type *type, clobj_selection selection, clobj_runs *runs,
                             clobj_error *error);

/* Adds to such a list the numbers of a member at `offset`. */
clobj_status clobj_runs_append(clobj_runs *runs, const clobj_type *type, size_t offset,
                               clobj_selection selection, clobj_error *error);

/* How many numbers the runs hold in all. */
size_t clobj_runs_numbers(const clobj_runs *runs);

/* Gives a byte for each of an element's, for free(): 0 for padding and 0xff for the rest. Gives
 * NULL where there is no padding. */
clobj_status clobj_type_mask(const clobj_type *type, unsigned char **mask, clobj_error *error);

#endif
