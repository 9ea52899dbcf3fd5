#include "data/pairing.h"
#include "data/rows.h"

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
                      "%zu numbers do not make whole elements of %s, which has %zu numbers",
                      numbers, clobj_type_name(type), each);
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

static clobj_status convert_elements(clobj_array *array, const clobj_type *type,
                                     clobj_array **result, clobj_error *error) {
  clobj_pairing pairing = {0};
  clobj_array *made = NULL;
  clobj_status status = convert(array, type, &pairing, &made, error);
  clobj_pairing_clear(&pairing);
  if (status == CLOBJ_ERROR_TYPE)
    clobj_error_prefix(error, "cannot convert %s to %s: ", clobj_type_name(clobj_array_type(array)),
                       clobj_type_name(type));
  return clobj_object_finish(status, made, result);
}

/* ---- Arrays with rows ---- */

/* Whether each row seems to be one element, although its length does not suit `type`. A longer row
 * may belong to a matrix, which vectors run across. */
static bool rows_would_be_cut(size_t length, const clobj_type *type) {
  enum { LONGEST_POINT = 4 };
  if (clobj_groups_align(length, clobj_type_numbers(type)))
    return false;
  return length <= LONGEST_POINT || clobj_type_layout(type)->fields;
}

/* Makes each row one element first, so that the conversion cannot regroup the numbers. */
static clobj_status convert_rows(clobj_array *array, const clobj_type *type, clobj_array **result,
                                 clobj_error *error) {
  size_t length = clobj_array_row_length(array);
  clobj_layout layout = {
      .kind = CLOBJ_TYPE_ARRAY, .element = clobj_array_type(array), .count = length};
  const clobj_type *row;
  CLOBJ_TRY(clobj_type_create(&layout, &row, error));

  clobj_array *rows = NULL;
  clobj_status status =
      clobj_array_view(array, row, 0, clobj_array_count(array) / length, &rows, error);
  if (status == CLOBJ_OK)
    status = convert_elements(rows, type, result, error);
  clobj_release(rows);
  clobj_release(row);

  if (status == CLOBJ_ERROR_TYPE)
    clobj_error_prefix(error, "its last axis has length %zu; ", length);
  return status;
}

static size_t first_scalar_size(const clobj_type *type) {
  while (clobj_type_layout(type)->kind != CLOBJ_TYPE_SCALAR && clobj_type_layout(type)->count > 0)
    type = clobj_type_member(type, 0).type;
  return clobj_type_size(type);
}

/* Whether a row of scalars of this size has just the room for whole structs with their padding. */
static bool row_fits_padded(size_t length, size_t scalar_size, const clobj_type *type) {
  if (scalar_size == 0 || clobj_type_size(type) % scalar_size != 0)
    return false;
  size_t padded_length = clobj_type_size(type) / scalar_size;
  return padded_length > clobj_type_numbers(type) && length % padded_length == 0;
}

/* Rows of 8 floats may each be one struct { float3 p; float m; } with its padding, or two without.
 * The numbers may also have been saved in a wider type than the struct's own. */
static bool rows_may_hold_padding(const clobj_array *array, const clobj_type *type) {
  size_t length = clobj_array_row_length(array);
  if (length == 0 || clobj_type_layout(type)->kind != CLOBJ_TYPE_STRUCT)
    return false;
  return row_fits_padded(length, clobj_type_size(clobj_array_type(array)), type) ||
         row_fits_padded(length, first_scalar_size(type), type);
}

clobj_status clobj_array_convert(clobj_array *array, const clobj_type *type, clobj_array **result,
                                 clobj_error *error) {
  if (clobj_array_type(array) == type)
    return clobj_array_copy(array, result, error);

  size_t length = clobj_array_row_length(array);
  if (rows_may_hold_padding(array, type))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE,
                      "its last axis has length %zu, but %s has %zu numbers, so the rows may hold "
                      "padding too; if they do, save them as raw bytes, and if not, flatten the "
                      "array",
                      length, clobj_type_name(type), clobj_type_numbers(type));
  if (rows_would_be_cut(length, type))
    return convert_rows(array, type, result, error);

  CLOBJ_TRY(convert_elements(array, type, result, error));
  if (clobj_type_layout(type)->kind == CLOBJ_TYPE_SCALAR)
    clobj_array_set_row_length(*result, length);
  return CLOBJ_OK;
}
