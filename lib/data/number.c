#include "data/number.h"
#include "data/digits.h"
#include "data/notation.h"

#include <inttypes.h>
#include <stdio.h>

__attribute__((cold, noinline)) static clobj_status refuse(clobj_number number, clobj_scalar scalar,
                                                           clobj_error *error) {
  const scalar_row *row = &scalar_rows[scalar];
  const char *name = clobj_type_name(clobj_type_builtin(scalar, 1));
  char text[CLOBJ_NUMBER_TEXT];
  clobj_number_format(number, text);
  if (row->family == 'f')
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "the number %s is too large for %s", text, name);
  if (number.kind == CLOBJ_NUMBER_REAL && number.as_real != floor(number.as_real))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "the number %s does not fit %s, which holds whole numbers", text, name);
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                    "the number %s does not fit %s, which holds %" PRId64 " to %" PRIu64, text,
                    name, row->least, row->greatest);
}

/* The least magnitude that a floating-point type rounds to infinity. */
static inline double overflow_of(clobj_scalar scalar) {
  if (scalar == CLOBJ_FLOAT)
    return 0x1.ffffffp127;
  return scalar == CLOBJ_HALF ? (double)HALF_OVERFLOW : (double)INFINITY;
}

static inline bool store_real(clobj_number number, clobj_scalar scalar, void *target) {
  /* By way of a double, an integer would be rounded twice. */
  if (number.kind != CLOBJ_NUMBER_REAL && scalar == CLOBJ_FLOAT) {
    bool is_unsigned = number.kind == CLOBJ_NUMBER_UNSIGNED;
    SCALAR_PUT(float, is_unsigned ? (float)number.as_unsigned : (float)number.as_signed);
    return true;
  }

  double value = clobj_number_as_double(number);
  if (fabs(value) >= overflow_of(scalar) && isfinite(value))
    return false;
  put_real(scalar, value, target);
  return true;
}

static inline bool store_integer(clobj_number number, clobj_scalar scalar, void *target) {
  const scalar_row *row = &scalar_rows[scalar];
  uint64_t bits = number.as_unsigned;
  bool negative = number.as_signed < 0 && number.kind != CLOBJ_NUMBER_UNSIGNED &&
                  !(number.kind == CLOBJ_NUMBER_WRAPPING && scalar == CLOBJ_ULONG);
  if (number.kind == CLOBJ_NUMBER_REAL) {
    double value = number.as_real;
    if (!(value >= -0x1p63 && value < 0x1p64) || value != floor(value))
      return false;
    negative = value < 0;
    bits = negative ? (uint64_t)(int64_t)value : (uint64_t)value;
  }
  if (negative ? (int64_t)bits < row->least : bits > row->greatest)
    return false;
  put_integer(scalar, bits, target);
  return true;
}

clobj_status clobj_number_store(clobj_number number, clobj_scalar scalar, void *target,
                                clobj_error *error) {
  bool stored = scalar_rows[scalar].family == 'f' ? store_real(number, scalar, target)
                                                  : store_integer(number, scalar, target);
  return stored ? CLOBJ_OK : refuse(number, scalar, error);
}

clobj_number clobj_number_load(clobj_scalar scalar, const void *source) {
  if (scalar_rows[scalar].family == 'f')
    return clobj_real(get_real(scalar, source));
  return (clobj_number){scalar == CLOBJ_ULONG ? CLOBJ_NUMBER_UNSIGNED : CLOBJ_NUMBER_SIGNED,
                        {.as_unsigned = get_integer(scalar, source)}};
}

/* The value of a digit in any base up to 16, or 16 for any other character. */
static unsigned digit_value(char character) {
  if (character >= '0' && character <= '9')
    return (unsigned)(character - '0');
  if (character >= 'a' && character <= 'f')
    return (unsigned)(character - 'a' + 10);
  if (character >= 'A' && character <= 'F')
    return (unsigned)(character - 'A' + 10);
  return 16;
}

static bool is_one_of(char character, const char *set) {
  return character != '\0' && strchr(set, character);
}

static unsigned base_of(const char *text, const char *end) {
  if (end - text <= 2 || text[0] != '0')
    return 10;
  if (is_one_of(text[1], "xX"))
    return 16;
  return is_one_of(text[1], "bB") ? 2 : 10;
}

/* Reads an integer with no sign. It may have _ between its digits, and end in C's u, l or ull. */
static bool parse_integer(const char *text, const char *end, uint64_t *value) {
  enum { LONGEST_SUFFIX = 3 };
  for (int i = 0; i < LONGEST_SUFFIX && end > text && is_one_of(end[-1], "uUlL"); i++)
    end--;
  unsigned base = base_of(text, end);
  const char *first = base == 10 ? text : text + 2;

  *value = 0;
  for (const char *at = first; at < end; at++) {
    if (*at == '_' && at > first && at + 1 < end)
      continue;
    unsigned digit = digit_value(*at);
    if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
        __builtin_add_overflow(*value, digit, value))
      return false;
  }
  return first < end;
}

/* Reads a floating-point number with no sign. It may end in OpenCL C's f or h. */
static bool parse_real(const char *text, const char *end, double *value) {
  if (end - text > 1 && is_one_of(end[-1], "fFhH") && is_one_of(end[-2], "0123456789."))
    end--;
  if (base_of(text, end) != 16)
    return text < end && *text != '-' && clobj_read_double(text, end, false, value);

  /* As in C, a hexadecimal one needs its exponent. */
  size_t length = (size_t)(end - text);
  bool has_exponent = memchr(text, 'p', length) || memchr(text, 'P', length);
  return has_exponent && text[2] != '-' && clobj_read_double(text + 2, end, true, value);
}

clobj_status clobj_number_parse(const char *text, size_t length, clobj_number *number,
                                clobj_error *error) {
  enum { LONGEST_QUOTED = 60 };
  const char *digits = text, *end = text + length;
  while (digits < end && is_one_of(*digits, " \t\r\n"))
    digits++;
  while (end > digits && is_one_of(end[-1], " \t\r\n"))
    end--;
  bool negative = digits < end && *digits == '-';
  if (digits < end && is_one_of(*digits, "+-"))
    digits++;

  uint64_t whole;
  bool is_integer = parse_integer(digits, end, &whole);
  /* Only a floating-point number can be -0. */
  if (is_integer && (!negative || (whole > 0 && whole - 1 <= INT64_MAX))) {
    bool large = !negative && whole > INT64_MAX;
    *number = (clobj_number){large ? CLOBJ_NUMBER_UNSIGNED : CLOBJ_NUMBER_SIGNED,
                             {.as_unsigned = negative ? -whole : whole}};
    return CLOBJ_OK;
  }

  /* An integer just below the least long would round to that long, and so seem to fit. */
  double real = (double)whole;
  if (is_integer ? real == 0x1p63 : !parse_real(digits, end, &real))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "'%.*s' is not a number that any type holds",
                      length > LONGEST_QUOTED ? LONGEST_QUOTED : (int)length, text);
  *number = clobj_real(negative ? -real : real);
  return CLOBJ_OK;
}

static char *write_integer(char *text, uint64_t bits, bool is_signed) {
  if (is_signed && (int64_t)bits < 0) {
    *text++ = '-';
    bits = -bits;
  }
  char digits[20], *first = digits + sizeof digits;
  do
    *--first = (char)('0' + bits % 10);
  while (bits /= 10);
  while (first < digits + sizeof digits)
    *text++ = *first++;
  return text;
}

/* The decimal with the fewest digits that reads back as this half. Below a power of two the halves
 * lie closer together, so digits that are rounded up may read back where the nearest ones do not.
 */
static double shortest_half(double value) {
  uint16_t half = half_from_double(value);
  bool is_power_of_two = (half & HALF_FRACTION_MASK) == 0;

  /* Each round keeps one more digit, from the ten thousands on. Only the last division rounds. */
  for (uint64_t scale = 1;; scale *= 10) {
    double digits = value * (double)scale / 1e4;
    double nearest = rint(digits) * 1e4 / (double)scale;
    if (half_from_double(nearest) == half)
      return nearest;

    double above = rint(digits * (1 + 0x1p-12)) * 1e4 / (double)scale;
    if (is_power_of_two && half_from_double(above) == half)
      return above;
  }
}

static char *write_real(char *text, clobj_scalar scalar, double value) {
  char *end = write_special(text, value);
  if (end)
    return end;
  /* Small whole numbers are common, and their own digits are the shortest. */
  if (fabs(value) <= (scalar == CLOBJ_HALF ? 0x1p11 : 0x1p24) && value == (double)(int)value)
    return write_integer(text, (uint64_t)(int64_t)value, true);

  if (scalar == CLOBJ_FLOAT)
    end = clobj_float_digits(text, (float)value);
  else
    end = clobj_double_digits(text, scalar == CLOBJ_HALF ? shortest_half(value) : value);
  return drop_exponent(text, end);
}

size_t clobj_scalar_format(clobj_scalar scalar, const void *source, char text[CLOBJ_NUMBER_TEXT]) {
  char family = scalar_rows[scalar].family;
  char *end = family == 'f' ? write_real(text, scalar, get_real(scalar, source))
                            : write_integer(text, get_integer(scalar, source), family == 'i');
  *end = '\0';
  return (size_t)(end - text);
}

size_t clobj_number_format(clobj_number number, char text[CLOBJ_NUMBER_TEXT]) {
  clobj_scalar scalar = CLOBJ_LONG;
  if (number.kind == CLOBJ_NUMBER_REAL)
    scalar = CLOBJ_DOUBLE;
  else if (number.kind == CLOBJ_NUMBER_UNSIGNED)
    scalar = CLOBJ_ULONG;
  return clobj_scalar_format(scalar, &number.as_unsigned, text);
}
