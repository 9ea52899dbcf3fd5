#include "source/options.h"

#include "core/object.h"

#include <clobj/unit.h>

#include <string.h>

#define SPACES " \t\n\r\f\v"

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

/* The options that name a macro, a folder or a header, each with the flag that stands for it here.
 * Drivers differ in which of them they take, and none of the differences matters to a kernel. */
static const struct {
  const char *flag, *same_as;
} VALUE_FLAGS[] = {{"-D", "-D"},
                   {"-U", "-U"},
                   {"-I", "-I"},
                   {"-isystem", "-I"},
                   {"-iquote", "-I"},
                   {"-idirafter", "-I"},
                   {"-include", "-include"},
                   {"--include", "-include"},
                   {"-imacros", "-include"}};

/* As copy_word, but joins one of those flags to its value. */
static const char *copy_option(const char *at, char *out) {
  at = copy_word(at, out);
  for (size_t i = 0; at && i < COUNT_OF(VALUE_FLAGS); i++) {
    size_t length = strlen(VALUE_FLAGS[i].flag);
    if (strncmp(out, VALUE_FLAGS[i].flag, length) != 0)
      continue;

    /* No replacement is longer than its flag, so the word fits where it is. */
    size_t new_length = strlen(VALUE_FLAGS[i].same_as);
    const char *value = out + length;
    if (length > strlen("-D") && *value == '=')
      value++;
    memmove(out + new_length, value, strlen(value) + 1);
    memcpy(out, VALUE_FLAGS[i].same_as, new_length);
    return out[new_length] ? at : copy_word(at, out + new_length);
  }
  return at;
}

clobj_status clobj_options_split(clobj_strings *words, const char *options, clobj_error *error) {
  if (!options)
    return CLOBJ_OK;
  char *word = clobj_copy_text(options, error);
  clobj_status status = word ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  for (const char *at = options + strspn(options, SPACES); status == CLOBJ_OK && *at;) {
    at = copy_option(at, word);
    status = at ? clobj_strings_add(words, clobj_copy_text(word, error), error)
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

/* Whether the word after this option may be its value. That is so only for a vendor's own options:
 * the standard ones below either have no value or have been joined to it already. */
static bool may_take_value(const char *word) {
  static const char *const standard[] = {"-D", "-U", "-I", "-include", "-cl-",
                                         "-w", "-W", "-O", "-g"};
  for (size_t i = 0; i < COUNT_OF(standard); i++)
    if (strncmp(word, standard[i], strlen(standard[i])) == 0)
      return false;
  return word[0] == '-';
}

static clobj_status check_words(const clobj_strings *words, clobj_error *error) {
  for (size_t i = 0; i < words->count; i++) {
    const char *word = words->items[i];
    bool is_option = word[0] == '-' && word[strspn(word, "-")];
    if (!is_option && !(i > 0 && may_take_value(words->items[i - 1])))
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_BUILD, CL_INVALID_BUILD_OPTIONS,
                             "'%s' is not a build option; quote a value that has spaces in it",
                             word);
    bool lacks_value = is_option && strchr("DUI", word[1]) && !word[2];
    if (lacks_value || strcmp(word, "-include") == 0)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_BUILD, CL_INVALID_BUILD_OPTIONS,
                             "the build option %s needs a value", word);
  }
  return CLOBJ_OK;
}

clobj_status clobj_options_check(const char *options, clobj_error *error) {
  clobj_strings words = {0};
  clobj_status status = clobj_options_split(&words, options, error);
  if (status == CLOBJ_OK)
    status = check_words(&words, error);
  clobj_strings_clear(&words);
  return status;
}
