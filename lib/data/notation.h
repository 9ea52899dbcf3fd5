/* How floating-point numbers print. Reproducers carry this text, so it is plain C99. */
#ifndef CLOBJ_DATA_NOTATION_H
#define CLOBJ_DATA_NOTATION_H

#include "data/scalar.h"

/* Writes a number that has no digits to search for, and returns its end; NULL for any other. */
static inline char *write_special(char *text, double value) {
  if (isfinite(value) && value != 0)
    return NULL;
  if (signbit(value) && !isnan(value))
    *text++ = '-';
  for (const char *word = isnan(value) ? "nan" : value == 0 ? "0" : "inf"; *word;)
    *text++ = *word++;
  return text;
}

/* Rewrites "1.25e+03" as "1250" and returns the new end. As in Python, the exponent stays on
 * numbers below 0.0001 and from 1e+16 on. */
static inline char *drop_exponent(char *text, char *end) {
  if (end[-4] != 'e')
    return end;
  int exponent = ((end[-2] - '0') * 10 + end[-1] - '0') * (end[-3] == '-' ? -1 : 1);
  if (exponent < -4 || exponent >= 16)
    return end;
  text += *text == '-';
  int decimals = text[1] == '.' ? (int)(end - text) - 6 : 0;
  if (exponent < 0) {
    char first = text[0];
    memmove(text + 2 - exponent, text + 2, (size_t)decimals);
    for (int i = 0; i <= -exponent; i++)
      text[i] = i == 1 ? '.' : '0';
    text[1 - exponent] = first;
    return text + 2 - exponent + decimals;
  }
  for (int i = 1; i <= exponent; i++)
    text[i] = (char)(i <= decimals ? text[i + 1] : '0');
  text[exponent + 1] = '.';
  return text + (decimals > exponent ? decimals + 2 : exponent + 1);
}

#endif
