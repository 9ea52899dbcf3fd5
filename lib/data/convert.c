#include "data/runs.h"

#include <clobj/convert.h>

/* Steps through the numbers of an array. */
typedef struct cursor {
  const clobj_runs *runs;
  char *element;
  size_t stride, run, number;
} cursor;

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

static const clobj_type *innermost(const clobj_type *type) {
  while (clobj_type_layout(type)->kind == CLOBJ_TYPE_ARRAY)
    type = clobj_type_layout(type)->element;
  return type;
}

static bool has_fields(const clobj_type *type) {
  return clobj_type_layout(innermost(type))->fields;
}

/* Appends the runs of `wanted`, in the order of the fields of `held` that have their names. */
static clobj_status match(const clobj_type *held, const clobj_type *wanted, size_t offset,
                          clobj_runs *runs, clobj_error *error) {
  const clobj_layout *from = clobj_type_layout(held), *to = clobj_type_layout(wanted);
  if (!has_fields(held) || !has_fields(wanted))
    return clobj_runs_append(runs, wanted, offset, SELECT_LISTED, error);
  if (!from->fields != !to->fields || (!from->fields && from->count != to->count))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "%s does not match %s", from->name, to->name);
  for (size_t i = 0; from->size && i < from->count; i++) {
    clobj_field member = clobj_type_member(held, i), twin = {"", wanted, 0};
    if (!clobj_type_fills(held, i))
      continue;
    if (!from->fields)
      twin = clobj_type_member(wanted, i);
    else if (member.name[0] && !clobj_type_find_field(wanted, member.name, &twin))
      return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "%s has no field '%s'", to->name, member.name);
    if (twin.type != wanted && clobj_type_numbers(member.type) != clobj_type_numbers(twin.type))
      return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "field '%s' is %s in one and %s in the other",
                        member.name, clobj_type_name(member.type), clobj_type_name(twin.type));
    CLOBJ_TRY(match(member.type, twin.type, offset + twin.offset, runs, error));
  }
  return CLOBJ_OK;
}

static clobj_status convert(clobj_array *array, const clobj_type *type, clobj_runs runs[2],
                            clobj_array **made, clobj_error *error) {
  const clobj_type *held = clobj_array_type(array);
  size_t each = clobj_type_numbers(held), count = clobj_array_count(array) * each;
  CLOBJ_TRY(clobj_type_runs(held, SELECT_LISTED, &runs[0], error));
  CLOBJ_TRY(match(held, type, 0, &runs[1], error));
  size_t matched = 0;
  for (size_t i = 0; i < runs[1].count; i++)
    matched += runs[1].items[i].count;
  if (has_fields(held) && has_fields(type) && (matched != each || each != clobj_type_numbers(type)))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "their fields differ");
  cursor from, to;
  CLOBJ_TRY(create_for(type, count, made, error));
  CLOBJ_TRY(start(array, &runs[0], &from, error));
  CLOBJ_TRY(start(*made, &runs[1], &to, error));
  return move_numbers(from, to, count, error);
}

clobj_status clobj_array_convert(clobj_array *array, const clobj_type *type, clobj_array **result,
                                 clobj_error *error) {
  if (clobj_array_type(array) == type)
    return clobj_array_copy(array, result, error);
  clobj_runs runs[2] = {0};
  clobj_array *made = NULL;
  clobj_status status = convert(array, type, runs, &made, error);
  free(runs[0].items);
  free(runs[1].items);
  if (status == CLOBJ_ERROR_TYPE)
    clobj_error_prefix(error, "cannot convert %s to %s: ", clobj_type_name(clobj_array_type(array)),
                       clobj_type_name(type));
  return clobj_object_finish(status, made, result);
}
