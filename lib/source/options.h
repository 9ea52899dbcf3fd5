#ifndef CLOBJ_SOURCE_OPTIONS_H
#define CLOBJ_SOURCE_OPTIONS_H

#include "source/string_list.h"

/* Adds the words of build options, which may be NULL. Double quotes keep spaces in a word, and a
 * backslash escapes a quote, a space or itself. `-D N`, `-U N`, `-I DIR` and `-include FILE` become
 * one word, and `-isystem DIR` and the like become `-IDIR`. */
clobj_status clobj_options_split(clobj_strings *words, const char *options, clobj_error *error);

/* What follows `flag` in `word`; NULL where `word` is another option, or the flag alone. */
const char *clobj_option_value(const char *word, const char *flag);

/* Refuses build options on which a driver would crash: Oclgrind takes a stray word for a file to
 * compile, and POCL reads past a final -I or -D. `options` may be NULL. */
clobj_status clobj_options_check(const char *options, clobj_error *error);

#endif
