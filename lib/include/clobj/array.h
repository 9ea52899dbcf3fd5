/* Host arrays: a type, a count of elements, and memory that is aligned for any OpenCL type. */
#ifndef CLOBJ_ARRAY_H
#define CLOBJ_ARRAY_H

#include <clobj/type.h>

CLOBJ_BEGIN_API

/* The largest array: 256 GiB. A larger one is refused before any memory is taken. */
#define CLOBJ_MAX_ARRAY_BYTES ((uint64_t)1 << 38)

/* Stores the number of bytes in `count` elements. Fails with CLOBJ_ERROR_VALUE beyond the limit. */
clobj_status clobj_array_measure(const clobj_type *type, size_t count, size_t *nbytes,
                                 clobj_error *error);

/* Makes a zeroed array. The pages of a large one cost nothing until they are touched. */
clobj_status clobj_array_create(const clobj_type *type, size_t count, clobj_array **array,
                                clobj_error *error);

/* Makes an array over the caller's memory, with no copy. `release(context)`, unless NULL, is called
 * once the library has done with that memory; it is not called when this function fails. */
clobj_status clobj_array_wrap(const clobj_type *type, size_t count, void *data,
                              void (*release)(void *context), void *context, clobj_array **array,
                              clobj_error *error);

/* Makes an array that shares the memory of `array` from byte `offset` on, and keeps it alive. */
clobj_status clobj_array_view(clobj_array *array, const clobj_type *type, size_t offset,
                              size_t count, clobj_array **view, clobj_error *error);
clobj_status clobj_array_copy(clobj_array *array, clobj_array **copy, clobj_error *error);
/* Sets every element to the one at `element`, which must lie outside the array. */
clobj_status clobj_array_fill(clobj_array *array, const void *element, clobj_error *error);

const clobj_type *clobj_array_type(const clobj_array *array);
size_t clobj_array_count(const clobj_array *array);
size_t clobj_array_nbytes(const clobj_array *array);

/* Gives the memory, after waiting for any transfer that is using it. Fails once the array has been
 * revoked. */
clobj_status clobj_array_data(clobj_array *array, void **data, clobj_error *error);

/* Marks an array whose memory will be taken away by clobj_array_revoke, such as mapped memory. */
void clobj_array_make_revocable(clobj_array *array);
/* Fails if the array cannot be used with CL_MEM_USE_HOST_PTR. That is so for a revocable array and
 * its views, because the buffer would outlive the memory, and for a view that is less aligned than
 * a kernel may expect. */
clobj_status clobj_array_check_lasting(const clobj_array *array, clobj_error *error);

/* Makes every later use of the array's memory fail. `reason` is a static string that completes the
 * message "this array ...", such as "has been unmapped". */
void clobj_array_revoke(clobj_array *array, const char *reason);

CLOBJ_END_API
#endif
