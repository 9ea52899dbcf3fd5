/* Filling arrays with generated inputs, the same on every machine. */
#ifndef CLOBJ_GENERATE_H
#define CLOBJ_GENERATE_H

#include <clobj/array.h>
#include <clobj/number.h>

CLOBJ_BEGIN_API

/* A generator fills the lanes and fields of the first element, then those of the second, and so on.
 * A number that is too large for its type wraps around. Padding is zeroed, and a union is filled
 * through its main member (see clobj_type_fills). */
typedef enum clobj_generator {
  CLOBJ_GENERATOR_ARANGE, /* 0, 1, 2 and so on */
  CLOBJ_GENERATOR_ZEROS,
  CLOBJ_GENERATOR_ONES,
  CLOBJ_GENERATOR_RAND, /* floats in [0, 1), integers in [0, count) within the type's range */
  CLOBJ_GENERATOR_CONSTANT,
  /* Normally distributed around 0: floats with a standard deviation of 1, and integers of 32. An
   * unsigned type gets the magnitude. */
  CLOBJ_GENERATOR_NORMAL,
  /* Zeros of both signs, small numbers, extremes, denormals, infinities and NaN. Each 23 numbers
   * in a row hold them all. */
  CLOBJ_GENERATOR_EDGE,
  CLOBJ_GENERATOR_FULL, /* any integer of the type, and any finite float, by uniform bits */
  CLOBJ_GENERATOR_COUNT
} clobj_generator;

typedef struct clobj_generation {
  clobj_generator generator;
  uint64_t seed;
  uint64_t stream; /* tells apart the arrays of one seed, such as a kernel's arguments */
  /* Unless 0, numbers stay below it: arange starts again, and rand draws whole numbers. */
  uint64_t limit;
  clobj_number value; /* of the constant generator */
} clobj_generation;

/* "arange" and so on; NULL for a number that is no generator. */
const char *clobj_generator_name(clobj_generator generator);

clobj_status clobj_array_generate(clobj_array *array, const clobj_generation *generation,
                                  clobj_error *error);

/* Fills an array with uniform random numbers from `low` to `high`, as far as each number's type has
 * them, and fails if a type has none. Of `generation`, only the seed and the stream are used. */
clobj_status clobj_array_generate_range(clobj_array *array, const clobj_generation *generation,
                                        clobj_number low, clobj_number high, clobj_error *error);

CLOBJ_END_API
#endif
