#include "source/options.h"

#include "core/object.h"
#include "source/words.h"

#include <string.h>

/* A vendor's own option may have a value in the next word. These never do. */
static bool may_take_value(const char *word) {
  static const char *const whole[] = {"-D", "-U", "-I", "-include", "-cl-", "-w", "-W", "-O", "-g"};
  for (size_t i = 0; i < COUNT_OF(whole); i++)
    if (strncmp(word, whole[i], strlen(whole[i])) == 0)
      return false;
  return word[0] == '-';
}

static clobj_status check_words(const clobj_words *words, clobj_error *error) {
  for (size_t i = 0; i < words->count; i++) {
    const char *word = words->items[i];
    bool is_option = word[0] == '-' && word[strspn(word, "-")];
    if (!is_option && !(i > 0 && may_take_value(words->items[i - 1])))
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_BUILD, CL_INVALID_BUILD_OPTIONS,
                             "'%s' is no build option; quote a value that has spaces in it", word);
    bool lacks_value = is_option && strchr("DUI", word[1]) && !word[2];
    if (lacks_value || strcmp(word, "-include") == 0)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_BUILD, CL_INVALID_BUILD_OPTIONS,
                             "the build option %s needs a value", word);
  }
  return CLOBJ_OK;
}

clobj_status clobj_options_check(const char *options, clobj_error *error) {
  clobj_words words = {0};
  clobj_status status = clobj_words_split(&words, options, error);
  if (status == CLOBJ_OK)
    status = check_words(&words, error);
  clobj_words_clear(&words);
  return status;
}
