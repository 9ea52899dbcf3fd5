/* Writing a source's includes into it. */
#ifndef CLOBJ_SOURCE_INCLUDES_H
#define CLOBJ_SOURCE_INCLUDES_H

#include "source/words.h"

#include <clobj/unit.h>

#include <stdio.h>

/* `#pragma once` means nothing in a header that is written in, so a macro takes its place. */
#define ONCE_MACRO_PREFIX "CLOBJ_ONCE_"

typedef struct clobj_expansion {
  /* Given. */
  FILE *out;
  const clobj_words *options;
  const clobj_header *headers;
  size_t header_count;
  clobj_unit *unit; /* gets its includes, and may cease to be repeatable */
  /* Found: the folders of the files in which the compiler must still seek an include. */
  clobj_words open_folders;
} clobj_expansion;

/* Writes cleaned text to `expansion->out`. The caller checks that stream for failure. */
clobj_status clobj_expand_includes(clobj_expansion *expansion, const char *text, const char *name,
                                   clobj_error *error);

/* Whether code names a macro whose value changes from one build to the next. */
bool clobj_reads_clock(const char *code);

#endif
