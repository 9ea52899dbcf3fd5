/* Lists of strings, and build options as such a list. */
#ifndef CLOBJ_SOURCE_WORDS_H
#define CLOBJ_SOURCE_WORDS_H

#include <clobj/error.h>

/* Starts zeroed, and owns its strings. */
typedef struct clobj_words {
  char **items;
  size_t count, capacity;
} clobj_words;

/* Takes over `word`. NULL stands for an allocation that has failed and filled `error`. */
clobj_status clobj_words_add(clobj_words *words, char *word, clobj_error *error);
void clobj_words_clear(clobj_words *words);

/* Adds the words of build options, which may be NULL. Double quotes keep spaces in a word, and a
 * backslash escapes a quote, a space or itself. `-D N`, `-U N`, `-I DIR` and `-include FILE` become
 * one word, and `-isystem DIR` and the like become `-IDIR`. */
clobj_status clobj_words_split(clobj_words *words, const char *options, clobj_error *error);

/* What follows `flag` in `word`; NULL where `word` is another option, or the flag alone. */
const char *clobj_option_value(const char *word, const char *flag);

#endif
