/* Conversions between floating-point numbers and text that ignore the locale. */
#ifndef CLOBJ_DATA_DIGITS_H
#define CLOBJ_DATA_DIGITS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each writes at most 24 characters, with no NUL, and returns their end. The first two give the
 * fewest digits that read back exactly, in the form "-1.25e+03". */
char *clobj_float_digits(char *text, float value);
char *clobj_double_digits(char *text, double value);
char *clobj_rounded_digits(char *text, double value, int decimals);

/* Whether all the text is one number that a double can hold. */
bool clobj_read_double(const char *text, const char *end, double *value);

#ifdef __cplusplus
}
#endif
#endif
