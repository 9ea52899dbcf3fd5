/* Printing and checking numbers, simply and slowly. A reproducer carries those of these definitions
 * that it uses, so they are plain C99. */
#ifndef CLOBJ_REPRODUCER_PRINT_H
#define CLOBJ_REPRODUCER_PRINT_H

#include "data/scalar.h"
#include "reproducer/host.h"

/* clang-format off */
#define EACH(count, print) for (size_t i = 0; i < (count); i++) fputs(i ? " " : "", stdout), print
#define PRINT(name, count, print) fputs(name ": [", stdout); EACH(count, print); puts("]")
/* clang-format on */

static double read_half(const char *text) {
  return half_to_double(half_from_double(strtod(text, NULL)));
}

static double read_float(const char *text) { return strtof(text, NULL); }
static double read_double(const char *text) { return strtod(text, NULL); }

/* Prints the shortest text that reads back, rounded or else nudged up by less than half a step. */
static void print_real(double value, double (*read)(const char *), long double nudge) {
  char text[48];
  int digits = 0;
  snprintf(text, sizeof text, "%g", isnan(value) ? NAN : value);
  for (int attempt = 0; isfinite(value) && value != 0; attempt++) {
    digits = attempt / 2 % 20;
    snprintf(text, sizeof text, "%.*Le", digits, value * (1 + attempt % 2 * nudge));
    if (read(text) == value)
      break;
  }
  int exponent = strchr(text, 'e') ? atoi(strchr(text, 'e') + 1) : 99;
  if (exponent < -4 || exponent >= 16)
    fputs(text, stdout);
  else
    printf("%.*Lf", digits > exponent ? digits - exponent : 0, strtold(text, NULL));
}

static int mismatches;

static void mismatch(const char *name, size_t index, long double seen, long double expected) {
  if (mismatches++ == 0)
    warnx("MISMATCH: %s[%zu] has %.20Lg, and not %.20Lg", name, index, seen, expected);
}

static int is_close(double a, double b, double relative, double absolute) {
  double error = fabs(a - b), larger = fabs(a) > fabs(b) ? fabs(a) : fabs(b);
  return a == b || (isnan(a) && isnan(b)) ||
         (isfinite(error) && (error <= absolute || error <= relative * larger));
}

/* How many values of their type lie between two floats, which are given as bits. */
static uint64_t steps_between(uint64_t a, uint64_t b, uint64_t sign) {
  uint64_t x = a & ~sign, y = b & ~sign;
  if ((a ^ b) & sign)
    return x + y;
  return x > y ? x - y : y - x;
}

#endif
