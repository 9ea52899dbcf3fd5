/* The scalar types, and how each is stored. Reproducers may carry the conversions of half. */
#ifndef CLOBJ_DATA_SCALAR_H
#define CLOBJ_DATA_SCALAR_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* The type table: constant, name, C type, family, least and greatest value. The family is
 * numpy's letter: 'i' for signed, 'u' for unsigned, 'f' for floating point and 'b' for bool. */
#define SCALARS(X)                                                                                 \
  X(CHAR, char, int8_t, 'i', INT8_MIN, INT8_MAX)                                                   \
  X(UCHAR, uchar, uint8_t, 'u', 0, UINT8_MAX)                                                      \
  X(SHORT, short, int16_t, 'i', INT16_MIN, INT16_MAX)                                              \
  X(USHORT, ushort, uint16_t, 'u', 0, UINT16_MAX)                                                  \
  X(INT, int, int32_t, 'i', INT32_MIN, INT32_MAX)                                                  \
  X(UINT, uint, uint32_t, 'u', 0, UINT32_MAX)                                                      \
  X(LONG, long, int64_t, 'i', INT64_MIN, INT64_MAX)                                                \
  X(ULONG, ulong, uint64_t, 'u', 0, UINT64_MAX)                                                    \
  X(HALF, half, uint16_t, 'f', 0, 0)                                                               \
  X(FLOAT, float, float, 'f', 0, 0)                                                                \
  X(DOUBLE, double, double, 'f', 0, 0)                                                             \
  X(BOOL, bool, uint8_t, 'b', 0, 1)

#define X(id, name, type, family, least, greatest) SCALAR_##id,
enum { SCALARS(X) };
#undef X

typedef struct scalar_row {
  size_t size;
  char family;
  int64_t least;
  uint64_t greatest;
} scalar_row;

#define X(id, name, type, family, least, greatest) {sizeof(type), family, least, greatest},
static const scalar_row scalar_rows[] = {SCALARS(X)};
#undef X

/* A half has a sign, 5 bits of exponent and 10 of fraction; a double has 1, 11 and 52. */
enum {
  HALF_SIGN = 0x8000,
  HALF_INFINITY = 0x7c00,
  HALF_NAN = 0x7e00,
  HALF_FRACTION_MASK = 0x3ff,
  HALF_OVERFLOW = 65520 /* the least number that rounds to infinity */
};

/* Rounds to the nearest half, ties to even. */
static inline uint16_t half_from_double(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  unsigned sign = (unsigned)(bits >> 48) & HALF_SIGN;
  int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
  if (exponent > 15)
    return (uint16_t)(sign | (isnan(value) ? HALF_NAN : HALF_INFINITY));
  if (exponent < -25)
    return (uint16_t)sign;

  /* The significand keeps its leading 1, which the sum at the end carries into the exponent. */
  int subnormal = exponent < -14;
  int shift = subnormal ? 28 - exponent : 42;
  uint64_t digits = (bits & 0xfffffffffffff) | (uint64_t)1 << 52;
  digits = (digits + ((uint64_t)1 << (shift - 1)) - 1 + (digits >> shift & 1)) >> shift;
  return (uint16_t)(sign | (digits + (subnormal ? 0 : (unsigned)(exponent + 14) << 10)));
}

static inline double half_to_double(uint16_t bits) {
  int exponent = (bits & HALF_INFINITY) >> 10, fraction = bits & HALF_FRACTION_MASK;
  double value;
  if (exponent == 0)
    value = fraction * 0x1p-24;
  else if ((bits & HALF_INFINITY) != HALF_INFINITY)
    value = (fraction + 1024) * 0x1p-25 * (double)(1L << exponent);
  else
    value = fraction ? NAN : INFINITY;
  return bits & HALF_SIGN ? -value : value;
}

#define SCALAR_PUT(type, value) memcpy(target, &(type){(type)(value)}, sizeof(type))

/* Stores the low bits of an integer. */
static inline void put_integer(int scalar, uint64_t value, void *target) {
  switch (scalar_rows[scalar].size) {
  case 1:
    SCALAR_PUT(uint8_t, scalar == SCALAR_BOOL ? value & 1 : value);
    break;
  case 2:
    SCALAR_PUT(uint16_t, value);
    break;
  case 4:
    SCALAR_PUT(uint32_t, value);
    break;
  default:
    SCALAR_PUT(uint64_t, value);
  }
}

static inline void put_real(int scalar, double value, void *target) {
  if (scalar == SCALAR_FLOAT)
    SCALAR_PUT(float, value);
  else if (scalar == SCALAR_DOUBLE)
    SCALAR_PUT(double, value);
  else
    SCALAR_PUT(uint16_t, half_from_double(value));
}

/* Loads an integer, with its sign extended. */
static inline uint64_t get_integer(int scalar, const void *source) {
  switch (scalar) {
#define X(id, name, type, family, least, greatest)                                                 \
  case SCALAR_##id: {                                                                              \
    type value;                                                                                    \
    memcpy(&value, source, sizeof value);                                                          \
    return (family) == 'f' ? 0 : (uint64_t)value;                                                  \
  }
    SCALARS(X)
#undef X
  default:
    return 0;
  }
}

static inline double get_real(int scalar, const void *source) {
  union {
    uint16_t half;
    float single;
    double wide;
  } value;
  if (scalar == SCALAR_FLOAT) {
    memcpy(&value.single, source, sizeof value.single);
    return value.single;
  }
  if (scalar == SCALAR_DOUBLE) {
    memcpy(&value.wide, source, sizeof value.wide);
    return value.wide;
  }
  memcpy(&value.half, source, sizeof value.half);
  return half_to_double(value.half);
}

/* `count` numbers side by side, `offset` bytes into an element. Any type is a list of these. */
typedef struct scalar_run {
  size_t offset;
  int scalar;
  size_t count;
} scalar_run;

#endif
