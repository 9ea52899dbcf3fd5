/* Reading a source as one device's compiler reads it. */
#ifndef CLOBJ_SOURCE_TARGET_H
#define CLOBJ_SOURCE_TARGET_H

#include <clobj/source.h>

typedef struct clobj_target {
  const clobj_dialect *dialect; /* NULL where there is no device */
  unsigned address_bits;        /* 0 for the host's */
  const char *macros;           /* #define and #undef lines to read before the source, or NULL */
} clobj_target;

/* Reads the signatures of a source that the device has accepted, so libclang's errors do not count.
 * The first of them, or NULL, is stored in `*first_error`, which the caller frees in any case.
 * After an error any type may be wrong, since libclang takes a type that it does not know for int.
 */
clobj_status clobj_source_parse_for(const clobj_unit *unit, const clobj_target *target,
                                    clobj_source **source, char **first_error, clobj_error *error);

#endif
