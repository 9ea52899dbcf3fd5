/* A list of strings that grows. */
#ifndef CLOBJ_SOURCE_STRING_LIST_H
#define CLOBJ_SOURCE_STRING_LIST_H

#include <clobj/error.h>

/* Starts zeroed, and owns its strings. */
typedef struct clobj_strings {
  char **items;
  size_t count, capacity;
} clobj_strings;

/* Takes over `string`. It may be the result of an allocation that has just failed: NULL gives
 * CLOBJ_ERROR_MEMORY, and leaves `error` as that allocation filled it. */
clobj_status clobj_strings_add(clobj_strings *list, char *string, clobj_error *error);
void clobj_strings_clear(clobj_strings *list);

#endif
