#include "data/pairing.h"

#include <clobj/convert.h>

/* Steps through the numbers of an array. */
typedef struct cursor {
  const clobj_runs *runs;
  char *element;
  size_t stride, run, number;
} cursor;

/* Returns where the next number is, and stores its type. */
static inline char *advance(cursor *self, clobj_scalar *scalar) {
  const scalar_run *run = &self->runs->items[self->run];
  char *place = self->element + run->offset + self->number * scalar_rows[run->scalar].size;
  *scalar = (clobj_scalar)run->scalar;
  if (++self->number == run->count) {
    self->number = 0;
    if (++self->run == self->runs->count) {
      self->run = 0;
      self->element += self->stride;
    }
  }
  return place;
}

/* Makes the array that so many numbers fill. */
static clobj_status create_for(const clobj_type *type, size_t numbers, clobj_array **array,
                               clobj_error *error) {
  size_t each = clobj_type_numbers(type);
  if (each == 0 || numbers % each != 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "%zu numbers do not make whole elements of %s, which has %zu", numbers,
                      clobj_type_name(type), each);
  return clobj_array_create(type, numbers / each, array, error);
}

static clobj_status start(clobj_array *array, const clobj_runs *runs, cursor *self,
                          clobj_error *error) {
  void *data;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  *self =
      (cursor){.runs = runs, .element = data, .stride = clobj_type_size(clobj_array_type(array))};
  return CLOBJ_OK;
}

static clobj_status store_numbers(clobj_array *array, const clobj_runs *runs,
                                  const clobj_number *numbers, size_t count, clobj_error *error) {
  cursor to;
  CLOBJ_TRY(start(array, runs, &to, error));
  for (size_t i = 0; i < count; i++) {
    clobj_scalar scalar;
    char *place = advance(&to, &scalar);
    if (clobj_number_store(numbers[i], scalar, place, error) != CLOBJ_OK) {
      if (count > 1)
        clobj_error_prefix(error, "item %zu: ", i + 1);
      return CLOBJ_ERROR_VALUE;
    }
  }
  return CLOBJ_OK;
}

clobj_status clobj_array_from_numbers(const clobj_type *type, const clobj_number *numbers,
                                      size_t count, clobj_array **array, clobj_error *error) {
  clobj_array *made;
  clobj_runs runs;
  CLOBJ_TRY(create_for(type, count, &made, error));
  clobj_status status = clobj_type_runs(type, SELECT_LISTED, &runs, error);
  if (status == CLOBJ_OK)
    status = store_numbers(made, &runs, numbers, count, error);
  free(runs.items);
  return clobj_object_finish(status, made, array);
}

/* Whether `b`, which is `a` after it was stored in another type, still has the same value. */
static bool same_number(clobj_number a, clobj_number b) {
  if (a.kind == CLOBJ_NUMBER_REAL && b.kind == CLOBJ_NUMBER_REAL)
    return a.as_real == b.as_real || isnan(a.as_real);
  if (a.kind == CLOBJ_NUMBER_REAL || b.kind != CLOBJ_NUMBER_REAL)
    return true; /* an integer type takes a number whole or not at all */
  uint64_t back;
  clobj_scalar scalar = a.kind == CLOBJ_NUMBER_UNSIGNED ? CLOBJ_ULONG : CLOBJ_LONG;
  return clobj_number_store(b, scalar, &back, NULL) == CLOBJ_OK && back == a.as_unsigned;
}

static clobj_status move_numbers(cursor from, cursor to, size_t count, clobj_error *error) {
  for (size_t i = 0; i < count; i++) {
    clobj_scalar held, wanted;
    const char *source = advance(&from, &held);
    char *target = advance(&to, &wanted);
    if (held == wanted) {
      memcpy(target, source, scalar_rows[held].size);
      continue;
    }
    clobj_number number = clobj_number_load(held, source);
    if (clobj_number_store(number, wanted, target, NULL) != CLOBJ_OK ||
        !same_number(number, clobj_number_load(wanted, target))) {
      char text[CLOBJ_NUMBER_TEXT];
      clobj_scalar_format(held, source, text);
      return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "the value %s would change", text);
    }
  }
  return CLOBJ_OK;
}

/* Fails unless the numbers that a conversion leaves out are all 0. */
static clobj_status check_unused(clobj_array *array, const clobj_runs *unused, clobj_error *error) {
  size_t count = clobj_array_count(array) * clobj_runs_numbers(unused);
  cursor at;
  CLOBJ_TRY(start(array, unused, &at, error));

  for (size_t i = 0; i < count; i++) {
    clobj_scalar scalar;
    const char *place = advance(&at, &scalar);
    clobj_number number = clobj_number_load(scalar, place);
    if (number.kind == CLOBJ_NUMBER_REAL ? number.as_real == 0 : number.as_unsigned == 0)
      continue;
    char text[CLOBJ_NUMBER_TEXT];
    clobj_scalar_format(scalar, place, text);
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE,
                      "a vector of three would lose the fourth number, %s; set it to 0, or drop it "
                      "as with numpy's x[..., :3]",
                      text);
  }
  return CLOBJ_OK;
}

static clobj_status convert(clobj_array *array, const clobj_type *type, clobj_pairing *pairing,
                            clobj_array **made, clobj_error *error) {
  CLOBJ_TRY(clobj_pair_types(clobj_array_type(array), type, pairing, error));
  CLOBJ_TRY(check_unused(array, &pairing->unused, error));

  size_t count = clobj_array_count(array) * clobj_runs_numbers(&pairing->from);
  cursor from, to;
  CLOBJ_TRY(create_for(type, count, made, error));
  CLOBJ_TRY(start(array, &pairing->from, &from, error));
  CLOBJ_TRY(start(*made, &pairing->to, &to, error));
  return move_numbers(from, to, count, error);
}

clobj_status clobj_array_convert(clobj_array *array, const clobj_type *type, clobj_array **result,
                                 clobj_error *error) {
  if (clobj_array_type(array) == type)
    return clobj_array_copy(array, result, error);

  clobj_pairing pairing = {0};
  clobj_array *made = NULL;
  clobj_status status = convert(array, type, &pairing, &made, error);
  clobj_pairing_clear(&pairing);
  if (status == CLOBJ_ERROR_TYPE)
    clobj_error_prefix(error, "cannot convert %s to %s: ", clobj_type_name(clobj_array_type(array)),
                       clobj_type_name(type));
  return clobj_object_finish(status, made, result);
}
