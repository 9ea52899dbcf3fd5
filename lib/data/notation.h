/* How floating-point numbers print. */
#ifndef CLOBJ_DATA_NOTATION_H
#define CLOBJ_DATA_NOTATION_H

#include "data/scalar.h"

/* Writes 0, an infinity or a NaN, and returns its end. Returns NULL for any other number. */
static inline char *write_special(char *text, double value) {
  if (isfinite(value) && value != 0)
    return NULL;

  const char *word = value == 0 ? "0" : "inf";
  if (isnan(value))
    word = "nan";
  else if (signbit(value))
    *text++ = '-';
  while (*word)
    *text++ = *word++;
  return text;
}

/* Rewrites "1.25e+03" as "1250" and returns the new end. As in Python, the exponent stays on
 * numbers below 0.0001 and from 1e+16 on. */
static inline char *drop_exponent(char *text, char *end) {
  if (end[-4] != 'e') /* the exponent has three digits */
    return end;
  int exponent = ((end[-2] - '0') * 10 + end[-1] - '0') * (end[-3] == '-' ? -1 : 1);
  if (exponent < -4 || exponent >= 16)
    return end;

  if (*text == '-')
    text++;
  int decimals = text[1] == '.' ? (int)(end - text) - (int)strlen("1.e+03") : 0;
  if (exponent < 0) {
    /* The digits move right, to make room for "0." and the zeros after it. */
    char first = text[0];
    memmove(text + 2 - exponent, text + 2, (size_t)decimals);
    for (int i = 0; i <= -exponent; i++)
      text[i] = i == 1 ? '.' : '0';
    text[1 - exponent] = first;
    return text + 2 - exponent + decimals;
  }

  /* The point moves right, past the digits and then past zeros. */
  for (int i = 1; i <= exponent; i++)
    text[i] = (char)(i <= decimals ? text[i + 1] : '0');
  text[exponent + 1] = '.';
  return text + (decimals > exponent ? decimals + 2 : exponent + 1);
}

#endif
