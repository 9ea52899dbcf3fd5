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
  /* Releases what the object holds, but does not free the object itself. It must accept an object
   * that is only half built. NULL marks an object that lives for ever, and whose references are not
   * counted. */
  void (*destroy)(void *object);
  void *handle; /* the driver's, such as a cl_mem; NULL if there is none */
} clobj_object;

/* Makes a zeroed object of `size` bytes with one reference. On failure it returns NULL, with
 * CLOBJ_ERROR_MEMORY in `error`. */
void *clobj_object_create(clobj_class id, size_t size, void (*destroy)(void *object),
                          clobj_error *error);

/* The last step of a constructor. If `status` is CLOBJ_OK, it stores `object` in the pointer that
 * `result` points to. Otherwise it releases `object`. It returns `status`. */
clobj_status clobj_object_finish(clobj_status status, void *object, void *result);

/* These three return memory that the caller frees, or NULL with CLOBJ_ERROR_MEMORY in `error`.
 * clobj_allocate zeroes the memory. */
void *clobj_allocate(size_t count, size_t size, clobj_error *error);
char *clobj_copy_text(const char *text, clobj_error *error);
char *clobj_format_text(clobj_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Makes room for `count` items in a list that grows; `items` points to the list's pointer. */
clobj_status clobj_reserve(void *items, size_t *capacity, size_t count, size_t size,
                           clobj_error *error);

#endif
