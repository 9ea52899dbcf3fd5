/* Converting numbers to and from scalar types and text. */
#ifndef CLOBJ_NUMBER_H
#define CLOBJ_NUMBER_H

#include <clobj/type.h>

CLOBJ_BEGIN_API

typedef enum clobj_number_kind {
  CLOBJ_NUMBER_SIGNED,
  CLOBJ_NUMBER_UNSIGNED,
  CLOBJ_NUMBER_REAL,
  /* 64 bits that are read as unsigned when stored in a ulong, and as signed otherwise. This is for
   * languages that have no unsigned integers. */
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

/* Reads a whole text such as "-3", "0xff", "1e-3" or "nan", whatever the locale. 64-bit integers
 * are exact. Spaces around it, C's suffixes ("1.0f", "10u") and _ between digits are ignored. */
clobj_status clobj_number_parse(const char *text, size_t length, clobj_number *number,
                                clobj_error *error);

/* Room for any number's text and its NUL. */
#define CLOBJ_NUMBER_TEXT 32

/* Writes the fewest digits that read back as the same value of that type, as "2", "0.25", "1e-08"
 * or "nan", and returns the length. */
size_t clobj_scalar_format(clobj_scalar scalar, const void *source, char text[CLOBJ_NUMBER_TEXT]);
size_t clobj_number_format(clobj_number number, char text[CLOBJ_NUMBER_TEXT]);

CLOBJ_END_API
#endif
