#include "source/words.h"

#include "core/object.h"

#include <clobj/unit.h>

#include <string.h>

#define SPACES " \t\n\r\f\v"

clobj_status clobj_words_add(clobj_words *words, char *word, clobj_error *error) {
  if (!word || clobj_reserve(&words->items, &words->capacity, words->count + 1, sizeof word,
                             error) != CLOBJ_OK) {
    free(word);
    return CLOBJ_ERROR_MEMORY;
  }
  words->items[words->count++] = word;
  return CLOBJ_OK;
}

void clobj_words_clear(clobj_words *words) {
  for (size_t i = 0; i < words->count; i++)
    free(words->items[i]);
  free(words->items);
  *words = (clobj_words){0};
}

const char *clobj_option_value(const char *word, const char *flag) {
  size_t length = strlen(flag);
  return strncmp(word, flag, length) == 0 && word[length] ? word + length : NULL;
}

/* Copies one word to `out`, and returns where the next begins; NULL where a quote is left open. */
static const char *copy_word(const char *at, char *out) {
  bool quoted = false;
  for (; *at && (quoted || !strchr(SPACES, *at)); at++) {
    if (*at == '"')
      quoted = !quoted;
    else if (*at == '\\' && at[1] && strchr("\"\\ ", at[1]))
      *out++ = *++at;
    else
      *out++ = *at;
  }
  *out = '\0';
  return quoted ? NULL : at + strspn(at, SPACES);
}

clobj_status clobj_words_split(clobj_words *words, const char *options, clobj_error *error) {
  if (!options)
    return CLOBJ_OK;
  char *word = clobj_copy_text(options, error);
  clobj_status status = word ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  for (const char *at = options + strspn(options, SPACES); status == CLOBJ_OK && *at;) {
    at = copy_word(at, word);
    if (at && strlen(word) == 2 && word[0] == '-' && strchr("DUI", word[1]))
      at = copy_word(at, word + 2);
    status = at ? clobj_words_add(words, clobj_copy_text(word, error), error)
                : CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_BUILD_OPTIONS,
                                  "a quote is left open in the build options: %s", options);
  }
  free(word);
  return status;
}

clobj_status clobj_option_quote(const char *word, char **quoted, clobj_error *error) {
  char *out = *quoted = clobj_allocate(strlen(word) + 2, 2, error);
  if (!out)
    return CLOBJ_ERROR_MEMORY;
  bool needed = !*word || strpbrk(word, SPACES "\"\\");
  if (needed)
    *out++ = '"';
  for (; *word; word++) {
    if (*word == '"' || *word == '\\')
      *out++ = '\\';
    *out++ = *word;
  }
  if (needed)
    *out = '"';
  return CLOBJ_OK;
}
