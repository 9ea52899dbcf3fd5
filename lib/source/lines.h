/* Cleaned source, a logical line at a time, as the preprocessor divides it. */
#ifndef CLOBJ_SOURCE_LINES_H
#define CLOBJ_SOURCE_LINES_H

#include <clobj/error.h>

typedef struct clobj_lines {
  const char *start, *end; /* the line as written, with its newline */
  size_t next_number;      /* of the line that begins at `end` */
  char *code;              /* the line without comments, continuations or leading space */
  const char *directive;   /* in `code`, what follows the #; else NULL */
} clobj_lines;

clobj_status clobj_lines_open(clobj_lines *lines, const char *text, clobj_error *error);
void clobj_lines_close(clobj_lines *lines);
/* False at the end of the text. */
bool clobj_lines_next(clobj_lines *lines);

/* Where the line is that directive, what follows its name; else NULL. */
const char *clobj_lines_operand(const clobj_lines *lines, const char *directive);
/* Whether the line opens a conditional, or begins its next branch. */
bool clobj_lines_opens(const clobj_lines *lines);
bool clobj_lines_branches(const clobj_lines *lines);
/* The macro of `#ifndef X` or `#if !defined(X)`; else NULL. */
const char *clobj_lines_undefined_macro(const clobj_lines *lines);
/* Whether the line is `#pragma once`, in either of its spellings. */
bool clobj_lines_is_pragma_once(const clobj_lines *lines);

/* What follows the string or character literal that `text` begins with. */
const char *clobj_skip_literal(const char *text);

/* The length of the identifier that `text` begins with. */
size_t clobj_identifier_length(const char *text);

/* Whether a header has `#pragma once`, and if so whether that stands inside an #if. */
typedef enum clobj_once { CLOBJ_ONCE_NEVER, CLOBJ_ONCE_CONDITIONAL, CLOBJ_ONCE_ALWAYS } clobj_once;

/* Finds what keeps a header from being read twice: `*guard`, which the caller frees, is the macro
 * of an #ifndef around the whole of it or else NULL, and `*once` tells of #pragma once. */
clobj_status clobj_find_guard(const char *text, char **guard, clobj_once *once, clobj_error *error);

/* Gives the text that a macro stands for, which the caller frees, if every #define of it agrees;
 * else NULL. */
clobj_status clobj_find_definition(const char *text, const char *macro, char **value,
                                   clobj_error *error);

#endif
