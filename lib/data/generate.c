#include "data/generator.h"
#include "data/number.h"
#include "data/runs.h"

#include <clobj/generate.h>

_Static_assert((int)CLOBJ_GENERATOR_CONSTANT == (int)GENERATOR_CONSTANT,
               "both enums must have the same order");

const char *clobj_generator_name(clobj_generator id) {
  static const char *const names[] = {"arange", "zeros", "ones", "rand", "constant"};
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

clobj_status clobj_array_generate(clobj_array *array, const clobj_generation *generation,
                                  clobj_error *error) {
  if (!clobj_generator_name(generation->generator))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "there is no generator %d", generation->generator);
  generator how = {.kind = generation->generator,
                   .seed = generation->seed,
                   .stream = generation->stream,
                   .limit = generation->limit};
  set_constant(&how, generation->value);

  const clobj_type *type = clobj_array_type(array);
  size_t count = clobj_array_count(array);
  void *data;
  clobj_runs runs;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  CLOBJ_TRY(clobj_type_runs(type, SELECT_GENERATED, &runs, error));
  if (count > 0)
    FASTEST_GENERATE(how, runs.items, runs.count, clobj_type_size(type), count, data);
  free(runs.items);
  return CLOBJ_OK;
}
