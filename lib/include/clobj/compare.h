/* Digests and comparisons of arrays. Padding bytes are always ignored. */
#ifndef CLOBJ_COMPARE_H
#define CLOBJ_COMPARE_H

#include <clobj/array.h>
#include <clobj/number.h>

CLOBJ_BEGIN_API

/* Room for XXH3-128 in hexadecimal, and a NUL. */
#define CLOBJ_DIGEST_TEXT 33

void clobj_digest(const void *bytes, size_t length, char text[CLOBJ_DIGEST_TEXT]);
clobj_status clobj_array_digest(clobj_array *array, char text[CLOBJ_DIGEST_TEXT],
                                clobj_error *error);

/* Counts the elements whose bits differ, in arrays of one type and length. */
clobj_status clobj_array_changed(clobj_array *before, clobj_array *after, size_t *count,
                                 clobj_error *error);

/* Floating-point numbers agree when they are within any one of these; NaN agrees with NaN and an
 * infinity only with itself. Integers must be equal. */
typedef struct clobj_tolerance {
  uint64_t ulp;
  double relative; /* a fraction of the larger magnitude */
  double absolute;
} clobj_tolerance;

typedef struct clobj_difference {
  size_t count; /* of elements that disagree; if it is 0, the other members are 0 too */
  size_t index; /* of the first of them */
  /* The first two numbers that disagree: their type, their place in the element, their values. */
  clobj_scalar scalar;
  size_t offset;
  clobj_number a, b;
  /* The largest errors among the numbers that disagree. If such a number is NaN or infinite, the
   * errors are infinite. */
  double absolute, relative, ulp;
} clobj_difference;

/* Compares arrays of one type and length. `tolerance` may be NULL. */
clobj_status clobj_array_compare(clobj_array *a, clobj_array *b, const clobj_tolerance *tolerance,
                                 clobj_difference *difference, clobj_error *error);

CLOBJ_END_API
#endif
