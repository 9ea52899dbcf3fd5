/* The header that every object begins with, and allocation that reports its failure. */
#ifndef CLOBJ_CORE_OBJECT_H
#define CLOBJ_CORE_OBJECT_H

#include <clobj/error.h>

#include <stdatomic.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct clobj_object {
  clobj_class id;
  atomic_uint references;
  /* Lets go of what the object holds, which may be half built, but not of the object itself. NULL
   * marks an object that lives for ever, and whose references are not counted. */
  void (*destroy)(void *object);
  void *handle;
} clobj_object;

/* A zeroed object with one reference, or NULL with CLOBJ_ERROR_MEMORY in `error`. */
void *clobj_object_create(clobj_class id, size_t size, void (*destroy)(void *object),
                          clobj_error *error);

/* Ends a constructor: hands `object` to the caller through `result`, a pointer to a pointer, when
 * `status` is CLOBJ_OK, and releases it when not. */
clobj_status clobj_object_finish(clobj_status status, void *object, void *result);

/* These give memory for free(), or NULL with CLOBJ_ERROR_MEMORY in `error`. The first zeroes it. */
void *clobj_allocate(size_t count, size_t size, clobj_error *error);
char *clobj_copy_text(const char *text, clobj_error *error);
char *clobj_format_text(clobj_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Makes room for `count` items in a list that grows; `items` points to the list's pointer. */
clobj_status clobj_reserve(void *items, size_t *capacity, size_t count, size_t size,
                           clobj_error *error);

#endif
