/* Conversions between floating-point numbers and text that ignore the locale. */
#ifndef CLOBJ_DATA_DIGITS_H
#define CLOBJ_DATA_DIGITS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each writes the fewest digits that read back exactly, in the form "-1.25e+03", and returns their
 * end. That is at most 24 characters, with no NUL. */
char *clobj_float_digits(char *text, float value);
char *clobj_double_digits(char *text, double value);

/* Whether all the text is one number that a double can hold. */
bool clobj_read_double(const char *text, const char *end, bool hexadecimal, double *value);

#ifdef __cplusplus
}
#endif
#endif
