/* Asking a device's compiler what its macros stand for. The probe's answer has a line for each
 * name: the macro's text in parentheses, or nothing where it is not defined. */
#include "program/probe.h"

#include "core/object.h"
#include "source/lines.h"
#include "source/macros.h"
#include "source/options.h"
#include "source/stream.h"

#include <clobj/device.h>

#include <pthread.h>
#include <search.h>
#include <string.h>

/* Few enough names that their answers fit in a device's constant memory. */
enum { NAMES_PER_PROBE = 2000 };
/* A process that reads very many sources empties the cache when it holds this many answers. */
enum { MAX_CACHED_ANSWERS = 100000 };

/* ---- The cache ---- */

/* An entry is a key and then an answer, each ended by a NUL. */
static void *cache;
static size_t cached_answers;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_keys(const void *left, const void *right) { return strcmp(left, right); }

/* A sub-device has the number of its root, and the same compiler. */
static char *make_key(const clobj_probe *probe, const char *name, clobj_error *error) {
  size_t platform = clobj_platform_facts_of(clobj_device_platform(probe->device))->number;
  size_t device = clobj_device_facts_of(probe->device)->number;
  return clobj_format_text(error, "%s %zu:%zu %s", name, platform, device, probe->options);
}

/* Leaves `*answer` NULL where the cache has none. */
static clobj_status cache_get(const clobj_probe *probe, const char *name, char **answer,
                              clobj_error *error) {
  char *key = make_key(probe, name, error);
  if (!key)
    return CLOBJ_ERROR_MEMORY;

  pthread_mutex_lock(&cache_lock);
  char **entry = tfind(key, &cache, compare_keys);
  if (entry)
    *answer = clobj_copy_text(*entry + strlen(key) + 1, error);
  pthread_mutex_unlock(&cache_lock);
  free(key);
  return entry && !*answer ? CLOBJ_ERROR_MEMORY : CLOBJ_OK;
}

/* Where memory is short, the answer is not kept. */
static void cache_put(const clobj_probe *probe, const char *name, const char *answer) {
  char *key = make_key(probe, name, NULL);
  if (!key)
    return;
  char *entry = clobj_format_text(NULL, "%s%c%s", key, '\0', answer);
  free(key);
  if (!entry)
    return;

  pthread_mutex_lock(&cache_lock);
  if (++cached_answers > MAX_CACHED_ANSWERS) {
    tdestroy(cache, free);
    cache = NULL;
    cached_answers = 1;
  }
  char **stored = tsearch(entry, &cache, compare_keys);
  if (!stored || *stored != entry)
    free(entry);
  pthread_mutex_unlock(&cache_lock);
}

/* ---- Asking ---- */

/* The names, and the answer for each that has one so far. */
typedef struct questions {
  const clobj_probe *probe;
  const clobj_strings *names;
  char **answers;
  clobj_error *error;
} questions;

/* Writes the lines of the probe that expand to this name's line of the answer. */
static void write_question(FILE *out, const char *name) {
  int length = (int)clobj_identifier_length(name);
  /* A query such as __has_builtin(x) does not compile if x is itself a macro, so that is tested
   * first. */
  if (name[length] == '(')
    fprintf(out, "#if defined %.*s && !defined%s\n#if %s\n\"(1)\"\n#endif\n#endif\n", length, name,
            name + length, name);
  else
    fprintf(out, "#ifdef %s\nCLOBJ_EXPAND((%s))\n#endif\n", name, name);
  fputs("\"\\n\"\n", out);
}

/* Asks the device's compiler how it defines the macros from index `first` up to `end`, leaving out
 * those whose definition is known already. The caller frees `*reply`, which has a line for each. */
static clobj_status ask(questions *self, size_t first, size_t end, char **reply) {
  FILE *out;
  char *string = NULL;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, &string, &length, self->error));
  fputs("\n", out);
  for (size_t i = first; i < end; i++)
    if (!self->answers[i])
      write_question(out, self->names->items[i]);
  clobj_status status = clobj_stream_close(out, &string, CLOBJ_OK, self->error);

  if (status == CLOBJ_OK)
    status = clobj_probe_string(self->probe,
                                "#define CLOBJ_QUOTE(text) #text\n"
                                "#define CLOBJ_EXPAND(text) CLOBJ_QUOTE(text)\n",
                                string, reply, self->error);
  free(string);
  return status;
}

static clobj_status take_answers(questions *self, size_t first, size_t end, char *reply) {
  for (size_t i = first; i < end && reply; i++) {
    if (self->answers[i])
      continue;
    self->answers[i] = clobj_copy_text(strsep(&reply, "\n"), self->error);
    if (!self->answers[i])
      return CLOBJ_ERROR_MEMORY;
    cache_put(self->probe, self->names->items[i], self->answers[i]);
  }
  return CLOBJ_OK;
}

static clobj_status answer_some(questions *self, size_t first, size_t end) {
  bool complete = true;
  for (size_t i = first; i < end; i++) {
    CLOBJ_TRY(cache_get(self->probe, self->names->items[i], &self->answers[i], self->error));
    if (!self->answers[i])
      complete = false;
  }
  if (complete)
    return CLOBJ_OK;

  char *reply;
  CLOBJ_TRY(ask(self, first, end, &reply));
  clobj_status status = take_answers(self, first, end, reply);
  free(reply);
  return status;
}

/* ---- Telling libclang ---- */

/* The query becomes a macro that pastes its argument to a name, which is defined if it holds. */
static void write_query(FILE *out, const char *query, bool holds) {
  int length = (int)clobj_identifier_length(query);
  const char *argument = query + length + 1;
  fprintf(out, "#undef %.*s\n#define %.*s(name) CLOBJ%.*s_##name\n", length, query, length, query,
          length, query);
  fprintf(out, "#define CLOBJ%.*s_%.*s %d\n", length, query, (int)clobj_identifier_length(argument),
          argument, holds);
}

/* Whether only the fact that the macro is defined may be passed on. A function-like macro stands
 * for its own name here, POCL renames each built-in function to _cl_NAME, and libclang must keep
 * its own meaning of a keyword. */
static bool hides_text(const char *name, const char *text, size_t length) {
  if (strncmp(text, "_cl_", strlen("_cl_")) == 0 || clobj_is_keyword(name))
    return true;
  return length == strlen(name) && strncmp(text, name, length) == 0;
}

static void write_definition(FILE *out, const char *name, const char *answer) {
  if (strchr(name, '(')) {
    write_query(out, name, answer[0] != '\0');
    return;
  }
  if (!answer[0]) {
    fprintf(out, "#undef %s\n", name);
    return;
  }

  const char *text = answer + 1;
  size_t length = strlen(answer) - strlen("()");
  if (hides_text(name, text, length))
    fprintf(out, "#ifndef %s\n#define %s %s\n#endif\n", name, name, name);
  else
    fprintf(out, "#undef %s\n#define %s %.*s\n", name, name, (int)length, text);
}

static clobj_status write_definitions(const questions *self, char **text) {
  for (size_t i = 0; i < self->names->count; i++)
    if (!self->answers[i])
      return CLOBJ_OK;

  FILE *out;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, text, &length, self->error));
  for (size_t i = 0; i < self->names->count; i++)
    write_definition(out, self->names->items[i], self->answers[i]);
  return clobj_stream_close(out, text, CLOBJ_OK, self->error);
}

/* Only the options that may change the compiler's own macros stay. Those that define the user's
 * macros could break the probe, and would make each variant of a kernel miss the cache. */
static clobj_status keep_compiler_options(const char *options, char **kept, clobj_error *error) {
  clobj_strings words = {0};
  FILE *out;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, kept, &length, error));
  clobj_status status = clobj_options_split(&words, options, error);
  for (size_t i = 0; status == CLOBJ_OK && i < words.count; i++) {
    const char *word = words.items[i];
    if (!clobj_option_value(word, "-D") && !clobj_option_value(word, "-I") &&
        !clobj_option_value(word, "-W"))
      fprintf(out, "%s ", word);
  }
  clobj_strings_clear(&words);
  return clobj_stream_close(out, kept, status, error);
}

static clobj_status answer_all(questions *self, char **text) {
  size_t count = self->names->count;
  for (size_t first = 0; first < count; first += NAMES_PER_PROBE) {
    size_t end = count - first > NAMES_PER_PROBE ? first + NAMES_PER_PROBE : count;
    CLOBJ_TRY(answer_some(self, first, end));
  }
  return write_definitions(self, text);
}

clobj_status clobj_probe_macros(const clobj_probe *probe, const clobj_strings *names, char **text,
                                clobj_error *error) {
  char *options = NULL;
  *text = NULL;
  clobj_status status = keep_compiler_options(probe->options, &options, error);
  clobj_probe plain = {probe->context, probe->device, options};
  questions self = {.probe = &plain, .names = names, .error = error};
  if (status == CLOBJ_OK) {
    self.answers = clobj_allocate(names->count, sizeof *self.answers, error);
    status = self.answers ? answer_all(&self, text) : CLOBJ_ERROR_MEMORY;
  }

  for (size_t i = 0; self.answers && i < names->count; i++)
    free(self.answers[i]);
  free(self.answers);
  free(options);
  if (status != CLOBJ_OK) {
    free(*text);
    *text = NULL;
  }
  return status;
}
