/* Printing numbers, simply and slowly. Reproducers carry this text, so it is plain C99. */
#ifndef CLOBJ_REPRODUCER_PRINT_H
#define CLOBJ_REPRODUCER_PRINT_H

#include "data/notation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int reads_back(int scalar, const char *text, double value) {
  if (scalar == SCALAR_HALF)
    return half_to_double(half_from_double(strtod(text, NULL))) == value;
  return (scalar == SCALAR_FLOAT ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

/* Tries ever more digits. Below a power of two the numbers lie closer together, so digits that are
 * rounded up may read back where the nearest ones do not. */
static void print_real(int scalar, double value) {
  long double nudge = scalar == SCALAR_HALF ? 0x1p-12 : scalar == SCALAR_FLOAT ? 0x1p-25 : 0x1p-54;
  char text[48], *end = write_special(text, value);
  for (int attempt = 0; !end; attempt++) {
    int length = snprintf(text, sizeof text, "%.*Le", attempt / 2 % 20,
                          attempt % 2 ? value * (1 + nudge) : value);
    if (reads_back(scalar, text, value))
      end = drop_exponent(text, text + length);
  }
  fwrite(text, 1, (size_t)(end - text), stdout);
}

/* A kernel without arguments has nothing to print. */
__attribute__((unused)) static void print_numbers(int scalar, size_t count, const char *data) {
  const scalar_row *row = &scalar_rows[scalar];
  for (size_t i = 0; i < count; i++, data += row->size) {
    fputs(i ? " " : "", stdout);
    if (row->family == 'f')
      print_real(scalar, get_real(scalar, data));
    else if (row->family == 'i')
      printf("%" PRId64, (int64_t)get_integer(scalar, data));
    else
      printf("%" PRIu64, get_integer(scalar, data));
  }
}

static void print_each(void (*print)(const char *data), size_t size, size_t count,
                       const char *data) {
  for (size_t i = 0; i < count; i++) {
    fputs(i ? " " : "", stdout);
    print(data + i * size);
  }
}

#endif
