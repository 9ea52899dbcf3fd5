#include "data/generator.h"
#include "data/number.h"
#include "data/runs.h"

#include <clobj/generate.h>

#include <float.h>

_Static_assert((int)CLOBJ_GENERATOR_FULL == (int)GENERATOR_FULL,
               "both enums must have the same order");

const char *clobj_generator_name(clobj_generator id) {
  static const char *const names[] = {"arange",   "zeros",  "ones", "rand",
                                      "constant", "normal", "edge", "full"};
  return (size_t)id < COUNT_OF(names) ? names[id] : NULL;
}

/* Integer types get the constant's whole part, modulo 2^64. */
static void set_constant(generator *how, clobj_number value) {
  how->real = clobj_number_as_double(value);
  if (value.kind != CLOBJ_NUMBER_REAL) {
    how->whole = value.as_unsigned;
    return;
  }

  how->whole = isfinite(how->real) ? (uint64_t)fmod(fabs(how->real), 0x1p64) : 0;
  if (how->real < 0)
    how->whole = -how->whole;
}

#ifdef __x86_64__
/* The same code, compiled for AVX2: its vectors are twice as wide, and multiply 32-bit integers. */
__attribute__((target("avx2"), flatten)) static void generate_avx2(generator how,
                                                                   const scalar_run *runs,
                                                                   size_t run_count, size_t size,
                                                                   size_t count, void *data) {
  generate(how, runs, run_count, size, count, data);
}
#define FASTEST_GENERATE (__builtin_cpu_supports("avx2") ? generate_avx2 : generate)
#else
#define FASTEST_GENERATE generate
#endif

static clobj_status fill(clobj_array *array, generator how, const clobj_runs *runs,
                         clobj_error *error) {
  size_t count = clobj_array_count(array), size = clobj_type_size(clobj_array_type(array));
  void *data;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  if (count > 0)
    FASTEST_GENERATE(how, runs->items, runs->count, size, count, data);
  return CLOBJ_OK;
}

clobj_status clobj_array_generate(clobj_array *array, const clobj_generation *generation,
                                  clobj_error *error) {
  if (!clobj_generator_name(generation->generator))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "there is no generator %d", generation->generator);
  generator how = {.kind = generation->generator,
                   .seed = generation->seed,
                   .stream = generation->stream,
                   .limit = generation->limit};
  set_constant(&how, generation->value);

  clobj_runs runs;
  CLOBJ_TRY(clobj_type_runs(clobj_array_type(array), SELECT_GENERATED, &runs, error));
  clobj_status status = fill(array, how, &runs, error);
  free(runs.items);
  return status;
}

/* A long double holds every 64-bit integer exactly. */
static long double exact_value(clobj_number number) {
  if (number.kind == CLOBJ_NUMBER_REAL)
    return number.as_real;
  if (number.kind == CLOBJ_NUMBER_UNSIGNED)
    return number.as_unsigned;
  return number.as_signed;
}

static uint64_t whole_bits(long double whole) {
  return whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

/* Finds the part of a range that a scalar type can hold. */
static clobj_status narrow_range(int scalar, long double low, long double high,
                                 struct scalar_range *range, clobj_error *error) {
  static const double largest_floats[] = {
      [SCALAR_HALF] = 65504, [SCALAR_FLOAT] = FLT_MAX, [SCALAR_DOUBLE] = DBL_MAX};
  const scalar_row *row = &scalar_rows[scalar];
  bool is_float = row->family == 'f';

  low = is_float ? fmaxl(low, -largest_floats[scalar]) : fmaxl(ceill(low), row->least);
  high = is_float ? fminl(high, largest_floats[scalar]) : fminl(floorl(high), row->greatest);
  if (low > high)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "the range holds no number of the type %s",
                      clobj_type_name(clobj_type_builtin((clobj_scalar)scalar, 1)));

  *range = (struct scalar_range){.low = (double)low, .high = (double)high};
  if (!is_float) {
    range->low_whole = whole_bits(low);
    range->high_whole = whole_bits(high);
  }
  return CLOBJ_OK;
}

clobj_status clobj_array_generate_range(clobj_array *array, const clobj_generation *generation,
                                        clobj_number low, clobj_number high, clobj_error *error) {
  if (!(exact_value(low) <= exact_value(high)))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "a range's low end must not be above its high end");

  struct scalar_range ranges[COUNT_OF(scalar_rows)] = {0};
  generator how = {.kind = GENERATOR_RANGE,
                   .seed = generation->seed,
                   .stream = generation->stream,
                   .ranges = ranges};
  clobj_runs runs;
  CLOBJ_TRY(clobj_type_runs(clobj_array_type(array), SELECT_GENERATED, &runs, error));

  clobj_status status = CLOBJ_OK;
  for (size_t i = 0; i < runs.count && status == CLOBJ_OK; i++) {
    int scalar = runs.items[i].scalar;
    status = narrow_range(scalar, exact_value(low), exact_value(high), &ranges[scalar], error);
  }
  if (status == CLOBJ_OK)
    status = fill(array, how, &runs, error);
  free(runs.items);
  return status;
}
