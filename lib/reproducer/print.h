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

/* Prints the shortest text that reads back as the same value, by trying more and more digits. Each
 * length is also tried with a slightly larger value: below a power of two the numbers lie closer
 * together, so digits that are rounded up may read back where the nearest ones do not. */
static void print_real(int scalar, double value) {
  enum { MAX_DIGITS = 20 };

  /* This is at most half of the distance to the next number, relative to the value. */
  long double nudge = 0x1p-54;
  if (scalar == SCALAR_HALF)
    nudge = 0x1p-12;
  else if (scalar == SCALAR_FLOAT)
    nudge = 0x1p-25;

  char text[48], *end = write_special(text, value);
  for (int attempt = 0; !end; attempt++) {
    int digits = attempt / 2 % MAX_DIGITS;
    long double tried = attempt % 2 ? value * (1 + nudge) : value;
    int length = snprintf(text, sizeof text, "%.*Le", digits, tried);
    if (reads_back(scalar, text, value))
      end = drop_exponent(text, text + length);
  }
  fwrite(text, 1, (size_t)(end - text), stdout);
}

/* This is unused in the reproducer of a kernel that has no arguments. */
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
