/* Which number of one type becomes which number of another, when an array is converted. */
#ifndef CLOBJ_DATA_PAIRING_H
#define CLOBJ_DATA_PAIRING_H

#include "data/runs.h"

/* The n-th number of `from` becomes the n-th of `to`. Each list covers one element of its type, and
 * starts again with the next element. */
typedef struct clobj_pairing {
  clobj_runs from, to;
  clobj_runs unused; /* the fourth numbers that go to vectors of three, which must be 0 */
} clobj_pairing;

/* `pairing` must start out zeroed, and be cleared even when this fails. */
clobj_status clobj_pair_types(const clobj_type *held, const clobj_type *wanted,
                              clobj_pairing *pairing, clobj_error *error);
void clobj_pairing_clear(clobj_pairing *pairing);

/* Whether groups of `held` numbers can be regrouped by `wanted` without one straddling two others.
 */
static inline bool clobj_groups_align(size_t held, size_t wanted) {
  return held == 0 || wanted == 0 || held % wanted == 0 || wanted % held == 0;
}

/* Whether a field has a name such as "padding0" or "_pad". The name need not end with a NUL. */
bool clobj_names_padding(const char *name, size_t length);

#endif
