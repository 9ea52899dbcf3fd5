/* Small programs of the library's own, which ask a device's compiler what it sees. */
#ifndef CLOBJ_PROGRAM_PROBE_H
#define CLOBJ_PROGRAM_PROBE_H

#include <clobj/context.h>

#include "source/string_list.h"

#include <stdio.h>

/* Where a probe is built. */
typedef struct clobj_probe {
  clobj_context *context;
  const clobj_device *device;
  const char *options;
} clobj_probe;

/* Finds out whether `text` compiles. Nothing is linked or run. */
clobj_status clobj_probe_compiles(const clobj_probe *probe, const char *text, bool *compiles,
                                  clobj_error *error);

/* Builds `declarations` and then `string`, an expression for a string literal, and reads that
 * string back from the device. The caller frees `*answer`, which is NULL where the text does not
 * build. */
clobj_status clobj_probe_string(const clobj_probe *probe, const char *declarations,
                                const char *string, char **answer, clobj_error *error);

/* The device's definitions of these macros, as #define and #undef lines for libclang. A name may
 * also be a query such as "__has_builtin(name)". Answers are cached for the life of the process.
 * The caller frees `*text`, which is NULL where the device does not answer (device_macros.c). */
clobj_status clobj_probe_macros(const clobj_probe *probe, const clobj_strings *names, char **text,
                                clobj_error *error);

#endif
