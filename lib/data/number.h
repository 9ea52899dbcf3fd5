/* What the files of this folder add to <clobj/number.h>. */
#ifndef CLOBJ_DATA_NUMBER_H
#define CLOBJ_DATA_NUMBER_H

#include <clobj/number.h>

/* The nearest double. */
static inline double clobj_number_as_double(clobj_number number) {
  if (number.kind == CLOBJ_NUMBER_REAL)
    return number.as_real;
  if (number.kind == CLOBJ_NUMBER_UNSIGNED)
    return (double)number.as_unsigned;
  return (double)number.as_signed;
}

#endif
