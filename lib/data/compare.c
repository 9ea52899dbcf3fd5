#include "data/number.h"
#include "data/runs.h"

#include <clobj/compare.h>

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

static void write_digest(XXH128_hash_t hash, char text[CLOBJ_DIGEST_TEXT]) {
  snprintf(text, CLOBJ_DIGEST_TEXT, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

void clobj_digest(const void *bytes, size_t length, char text[CLOBJ_DIGEST_TEXT]) {
  write_digest(XXH3_128bits(bytes, length), text);
}

/* Digests the bytes as they would be with their padding zeroed. */
static clobj_status digest_masked(const unsigned char *bytes, size_t length,
                                  const unsigned char *mask, size_t size, char *text,
                                  clobj_error *error) {
  XXH3_state_t *state = XXH3_createState();
  if (!state)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  XXH3_128bits_reset(state);
  unsigned char piece[4096];
  for (size_t done = 0, place = 0; done < length;) {
    size_t filled = 0;
    for (; filled < sizeof piece && done < length; place = place + 1 == size ? 0 : place + 1)
      piece[filled++] = bytes[done++] & mask[place];
    XXH3_128bits_update(state, piece, filled);
  }
  write_digest(XXH3_128bits_digest(state), text);
  XXH3_freeState(state);
  return CLOBJ_OK;
}

clobj_status clobj_array_digest(clobj_array *array, char text[CLOBJ_DIGEST_TEXT],
                                clobj_error *error) {
  const clobj_type *type = clobj_array_type(array);
  size_t length = clobj_array_nbytes(array);
  void *data;
  unsigned char *mask;
  CLOBJ_TRY(clobj_array_data(array, &data, error));
  CLOBJ_TRY(clobj_type_mask(type, &mask, error));
  clobj_status status = CLOBJ_OK;
  if (mask)
    status = digest_masked(data, length, mask, clobj_type_size(type), text, error);
  else
    clobj_digest(data, length, text);
  free(mask);
  return status;
}

/* Checks that two arrays have one type and length, and gives their memory. */
static clobj_status open_pair(clobj_array *a, clobj_array *b, void *data[2], clobj_error *error) {
  const clobj_type *x = clobj_array_type(a), *y = clobj_array_type(b);
  if (!clobj_type_equal(x, y))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "an array of %s cannot be compared with one of %s",
                      clobj_type_name(x), clobj_type_name(y));
  if (clobj_array_count(a) != clobj_array_count(b))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%zu elements cannot be compared with %zu",
                      clobj_array_count(a), clobj_array_count(b));

  /* A callback that runs during the wait for `b` may revoke `a`, so `a` is checked again. */
  CLOBJ_TRY(clobj_array_data(a, &data[0], error));
  CLOBJ_TRY(clobj_array_data(b, &data[1], error));
  return clobj_array_data(a, &data[0], error);
}

static inline size_t count_changed(const char *a, const char *b, size_t size, size_t count) {
  size_t changed = 0;
  for (size_t i = 0; i < count; i++)
    changed += memcmp(a + i * size, b + i * size, size) != 0;
  return changed;
}

/* With a constant size, the compiler replaces memcmp by one instruction. */
static size_t count_unmasked(const char *a, const char *b, size_t size, size_t count) {
  switch (size) {
  case 1:
    return count_changed(a, b, 1, count);
  case 2:
    return count_changed(a, b, 2, count);
  case 4:
    return count_changed(a, b, 4, count);
  case 8:
    return count_changed(a, b, 8, count);
  default:
    return count_changed(a, b, size, count);
  }
}

static size_t count_masked(const char *a, const char *b, size_t size, size_t count,
                           const unsigned char *mask) {
  size_t changed = 0;
  for (size_t i = 0; i < count; i++, a += size, b += size) {
    size_t place = 0;
    while (place < size && !((a[place] ^ b[place]) & mask[place]))
      place++;
    changed += place < size;
  }
  return changed;
}

clobj_status clobj_array_changed(clobj_array *before, clobj_array *after, size_t *count,
                                 clobj_error *error) {
  void *data[2];
  unsigned char *mask;
  CLOBJ_TRY(open_pair(before, after, data, error));
  CLOBJ_TRY(clobj_type_mask(clobj_array_type(before), &mask, error));
  size_t size = clobj_type_size(clobj_array_type(before)), total = clobj_array_count(before);

  if (total == 0 || memcmp(data[0], data[1], total * size) == 0)
    *count = 0;
  else if (mask)
    *count = count_masked(data[0], data[1], size, total, mask);
  else
    *count = count_unmasked(data[0], data[1], size, total);
  free(mask);
  return CLOBJ_OK;
}

static int unsigned_of_size(size_t size) {
  if (size == sizeof(uint16_t))
    return SCALAR_USHORT;
  return size == sizeof(uint32_t) ? SCALAR_UINT : SCALAR_ULONG;
}

/* A number's position among all the values of its type in ascending order, so that two positions
 * differ by the distance in ULP. 0 and -0 have the same position. */
static uint64_t position_of(int scalar, const char *number) {
  const scalar_row *row = &scalar_rows[scalar];
  uint64_t zero = (uint64_t)1 << 63;
  if (row->family != 'f')
    return get_integer(scalar, number) + (row->family == 'i' ? zero : 0);

  uint64_t bits = get_integer(unsigned_of_size(row->size), number);
  uint64_t sign = (uint64_t)1 << (8 * row->size - 1);
  return bits & sign ? zero - (bits ^ sign) : zero + bits;
}

/* Whether two numbers disagree; if so, their errors count towards the largest. */
static bool disagree(int scalar, const char *a, const char *b, const clobj_tolerance *tolerance,
                     clobj_difference *difference) {
  uint64_t p = position_of(scalar, a), q = position_of(scalar, b), ulp = p > q ? p - q : q - p;
  double x = clobj_number_as_double(clobj_number_load(scalar, a));
  double y = clobj_number_as_double(clobj_number_load(scalar, b));
  if (ulp == 0 || (isnan(x) && isnan(y)))
    return false;
  if (!isfinite(x) || !isfinite(y)) {
    difference->absolute = difference->relative = difference->ulp = INFINITY;
    return true;
  }

  bool real = scalar_rows[scalar].family == 'f';
  double absolute = real ? fabs(x - y) : (double)ulp;
  double relative = absolute / fmax(fabs(x), fabs(y));
  if (real &&
      (ulp <= tolerance->ulp || absolute <= tolerance->absolute || relative <= tolerance->relative))
    return false;

  difference->absolute = fmax(difference->absolute, absolute);
  difference->relative = fmax(difference->relative, relative);
  difference->ulp = fmax(difference->ulp, (double)ulp);
  return true;
}

/* Addresses differ from run to run, so pointers disagree only where just one of them is null. */
static bool pointers_disagree(int scalar, const char *a, const char *b) {
  return (get_integer(scalar, a) == 0) != (get_integer(scalar, b) == 0);
}

typedef struct comparison {
  clobj_runs values, pointers;
  const clobj_tolerance *tolerance;
  clobj_difference *difference;
} comparison;

/* Whether two elements disagree in the numbers that `runs` lists. The first disagreement of the
 * whole comparison is recorded. */
static bool runs_disagree(const comparison *self, const clobj_runs *runs, const char *a,
                          const char *b, size_t index) {
  clobj_difference *difference = self->difference;
  bool differs = false;
  for (size_t r = 0; r < runs->count; r++) {
    const scalar_run *run = &runs->items[r];
    for (size_t i = 0; i < run->count; i++) {
      size_t offset = run->offset + i * scalar_rows[run->scalar].size;
      if (runs == &self->pointers && !pointers_disagree(run->scalar, a + offset, b + offset))
        continue;
      if (!disagree(run->scalar, a + offset, b + offset, self->tolerance, difference))
        continue;
      if (!differs && difference->count == 0) {
        difference->index = index;
        difference->scalar = (clobj_scalar)run->scalar;
        difference->offset = offset;
        difference->a = clobj_number_load(difference->scalar, a + offset);
        difference->b = clobj_number_load(difference->scalar, b + offset);
      }
      differs = true;
    }
  }
  return differs;
}

static void compare_elements(const comparison *self, const char *a, const char *b, size_t size,
                             size_t count) {
  if (count == 0 || memcmp(a, b, count * size) == 0)
    return;
  for (size_t i = 0; i < count; i++, a += size, b += size) {
    if (memcmp(a, b, size) == 0)
      continue;
    if (runs_disagree(self, &self->values, a, b, i) ||
        runs_disagree(self, &self->pointers, a, b, i))
      self->difference->count++;
  }
}

clobj_status clobj_array_compare(clobj_array *a, clobj_array *b, const clobj_tolerance *tolerance,
                                 clobj_difference *difference, clobj_error *error) {
  static const clobj_tolerance exact = {0};
  const clobj_type *type = clobj_array_type(a);
  comparison self = {.tolerance = tolerance ? tolerance : &exact, .difference = difference};
  void *data[2];
  CLOBJ_TRY(open_pair(a, b, data, error));
  CLOBJ_TRY(clobj_type_runs(type, SELECT_VALUES, &self.values, error));

  clobj_status status = clobj_type_runs(type, SELECT_POINTERS, &self.pointers, error);
  *difference = (clobj_difference){0};
  if (status == CLOBJ_OK)
    compare_elements(&self, data[0], data[1], clobj_type_size(type), clobj_array_count(a));

  free(self.values.items);
  free(self.pointers.items);
  return status;
}
