/* Writing a source's includes into it. */
#ifndef CLOBJ_SOURCE_INCLUDES_H
#define CLOBJ_SOURCE_INCLUDES_H

#include "source/string_list.h"

#include <clobj/unit.h>

#include <stdio.h>

/* `#pragma once` means nothing in a header that is written in, so a macro takes its place. */
#define ONCE_MACRO_PREFIX "CLOBJ_ONCE_"

typedef struct clobj_expansion {
  /* The caller sets these. */
  FILE *out;
  const clobj_strings *options;
  const clobj_header *headers;
  size_t header_count;
  clobj_unit *unit; /* the headers are added to it, and `repeatable` may be cleared */
  /* A result: the folder of each file that has an #include which only the driver can resolve. */
  clobj_strings driver_folders;
} clobj_expansion;

/* Writes cleaned text to `expansion->out`. The caller checks that stream for failure. */
clobj_status clobj_expand_includes(clobj_expansion *expansion, const char *text, const char *name,
                                   clobj_error *error);

/* Whether code names a macro whose value changes from one build to the next. */
bool clobj_reads_clock(const char *code);

#endif
