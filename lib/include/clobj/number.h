/* Numbers on their way into and out of a scalar type. */
#ifndef CLOBJ_NUMBER_H
#define CLOBJ_NUMBER_H

#include <clobj/type.h>

CLOBJ_BEGIN_API

typedef enum clobj_number_kind {
  CLOBJ_NUMBER_SIGNED,
  CLOBJ_NUMBER_UNSIGNED,
  CLOBJ_NUMBER_REAL,
  /* Unsigned for a ulong and signed for all else, for languages with no unsigned integers. */
  CLOBJ_NUMBER_WRAPPING
} clobj_number_kind;

typedef struct clobj_number {
  clobj_number_kind kind;
  union {
    int64_t as_signed;
    uint64_t as_unsigned;
    double as_real;
  };
} clobj_number;

static inline clobj_number clobj_integer(int64_t value) {
  clobj_number number = {CLOBJ_NUMBER_SIGNED, {value}};
  return number;
}

static inline clobj_number clobj_real(double value) {
  clobj_number number = {CLOBJ_NUMBER_REAL, {0}};
  number.as_real = value;
  return number;
}

/* Stores a number, rounded where `scalar` is a floating type. Refuses a fraction for an integer
 * type and a finite value beyond the type's range. `target` need not be aligned. */
clobj_status clobj_number_store(clobj_number number, clobj_scalar scalar, void *target,
                                clobj_error *error);
clobj_number clobj_number_load(clobj_scalar scalar, const void *source);

CLOBJ_END_API
#endif
