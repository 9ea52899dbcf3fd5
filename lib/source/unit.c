#include "core/object.h"
#include "source/depth.h"
#include "source/includes.h"
#include "source/options.h"
#include "source/stream.h"

#include <string.h>

static bool is_macro_option(const char *word) {
  return clobj_option_value(word, "-D") || clobj_option_value(word, "-U");
}

/* Drivers disagree about quotes, backslashes and spaces in options, but not in a #define. Order
 * matters among macros, so where one must move into the text they all do. */
static bool macros_must_move(const clobj_strings *options) {
  for (size_t i = 0; i < options->count; i++)
    if (is_macro_option(options->items[i]) && strpbrk(options->items[i], " \t\n\r\f\v\"'\\"))
      return true;
  return false;
}

static void write_macro(FILE *out, const char *word) {
  const char *macro = word + 2;
  int length = (int)strcspn(macro, "=\n\r");
  const char *value = macro[length] == '=' ? macro + length + 1 : "1";
  /* If the value ends with a backslash, the empty line keeps it from joining the next #define. */
  if (word[1] == 'U')
    fprintf(out, "#undef %.*s\n", length, macro);
  else
    fprintf(out, "#define %.*s %.*s\n\n", length, macro, (int)strcspn(value, "\n\r"), value);
}

static clobj_status write_text(clobj_expansion *job, const char *text, const char *name,
                               clobj_error *error) {
  CLOBJ_TRY(clobj_stream_open(&job->out, &job->unit->text, &job->unit->length, error));
  bool move = macros_must_move(job->options);
  for (size_t i = 0; i < job->options->count; i++) {
    const char *word = job->options->items[i];
    if (move && is_macro_option(word))
      write_macro(job->out, word);
    /* Rarer options, such as -isysroot, bring in files that are not followed. */
    bool hides_files = clobj_option_value(word, "-i") && !clobj_option_value(word, "-include");
    if (clobj_reads_clock(word) || hides_files)
      job->unit->repeatable = false;
  }
  clobj_status status = clobj_expand_includes(job, text, name, error);
  return clobj_stream_close(job->out, &job->unit->text, status, error);
}

static clobj_status write_option(FILE *out, const char *flag, const char *value,
                                 clobj_error *error) {
  char *quoted;
  CLOBJ_TRY(clobj_option_quote(value, &quoted, error));
  fprintf(out, "%s%s%s", ftell(out) > 0 ? " " : "", flag, quoted);
  free(quoted);
  return CLOBJ_OK;
}

/* Writes the options for the driver. POCL misreads an -I folder in quotes, so -I is passed on only
 * if the source still has an #include that the driver must resolve. */
static clobj_status write_options(FILE *out, const clobj_expansion *job, clobj_error *error) {
  const clobj_strings *folders = &job->driver_folders;
  for (size_t i = 0; i < folders->count; i++)
    if (i == 0 || strcmp(folders->items[i], folders->items[i - 1]) != 0)
      CLOBJ_TRY(write_option(out, "-I ", folders->items[i], error));
  bool moved = macros_must_move(job->options);
  for (size_t i = 0; i < job->options->count; i++) {
    const char *word = job->options->items[i], *folder = clobj_option_value(word, "-I");
    if (clobj_option_value(word, "-include"))
      continue;
    if (folder && folders->count)
      CLOBJ_TRY(write_option(out, "-I ", folder, error));
    else if (!folder && !(moved && is_macro_option(word)))
      CLOBJ_TRY(write_option(out, "", word, error));
  }
  return CLOBJ_OK;
}

static clobj_status write_unit(clobj_expansion *job, const char *text, const char *name,
                               clobj_error *error) {
  CLOBJ_TRY(write_text(job, text, name, error));
  CLOBJ_TRY(clobj_depth_check(job->unit->text, error));
  FILE *out;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, &job->unit->options, &length, error));
  return clobj_stream_close(out, &job->unit->options, write_options(out, job, error), error);
}

clobj_status clobj_unit_prepare(const char *text, size_t length, const char *name,
                                const char *options, const clobj_header *headers,
                                size_t header_count, clobj_unit *unit, clobj_error *error) {
  *unit = (clobj_unit){.repeatable = true};
  char *clean;
  CLOBJ_TRY(clobj_text_clean(text, length, name, &clean, error));
  clobj_strings words = {0};
  clobj_expansion job = {
      .options = &words, .headers = headers, .header_count = header_count, .unit = unit};
  clobj_status status = clobj_options_split(&words, options, error);
  if (status == CLOBJ_OK)
    status = write_unit(&job, clean, name, error);
  clobj_strings_clear(&job.driver_folders);
  clobj_strings_clear(&words);
  free(clean);
  if (status != CLOBJ_OK)
    clobj_unit_clear(unit);
  return status;
}

void clobj_unit_clear(clobj_unit *unit) {
  for (size_t i = 0; i < unit->include_count; i++) {
    free((char *)unit->includes[i].name);
    free((char *)unit->includes[i].text);
  }
  free(unit->includes);
  free(unit->text);
  free(unit->options);
  *unit = (clobj_unit){0};
}
