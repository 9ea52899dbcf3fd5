/* The probe consists of the source's directives alone, and defines a macro of its own in the branch
 * after each #if and #elif. Its answer has a digit for each of them: 1 if that macro is defined. */
#include "program/conditions.h"

#include "core/object.h"
#include "program/probe.h"
#include "source/lines.h"
#include "source/stream.h"

#include <string.h>

#define TAKEN_MACRO "CLOBJ_TAKEN_%zu"

static bool has_condition(const clobj_lines *lines) {
  return clobj_lines_operand(lines, "if") || clobj_lines_operand(lines, "elif");
}

/* Whether the line can affect a later condition. Most pragmas cannot, and some of those are allowed
 * only before a statement. */
static bool affects_conditions(const clobj_lines *lines) {
  const char *pragma = clobj_lines_operand(lines, "pragma");
  if (pragma)
    return strstr(pragma, "push_macro") || strstr(pragma, "pop_macro");
  return lines->directive != NULL;
}

/* Writes the directives, and counts the conditions among them. */
static clobj_status write_directives(FILE *out, const char *text, size_t *count,
                                     clobj_error *error) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, error));
  while (clobj_lines_next(&lines)) {
    if (affects_conditions(&lines))
      fprintf(out, "%s\n", lines.code);
    if (has_condition(&lines))
      fprintf(out, "#define " TAKEN_MACRO "\n", (*count)++);
  }
  clobj_lines_close(&lines);
  return CLOBJ_OK;
}

/* The source's macros could break the probe's kernel, which follows them. */
static clobj_status write_undefs(FILE *out, const char *text, clobj_error *error) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, error));
  while (clobj_lines_next(&lines)) {
    const char *macro = clobj_lines_operand(&lines, "define");
    if (macro && clobj_identifier_length(macro) > 0)
      fprintf(out, "#undef %.*s\n", (int)clobj_identifier_length(macro), macro);
  }
  clobj_lines_close(&lines);
  return CLOBJ_OK;
}

static clobj_status make_declarations(const char *text, char **declarations, size_t *count,
                                      clobj_error *error) {
  FILE *out;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, declarations, &length, error));
  clobj_status status = write_directives(out, text, count, error);
  if (status == CLOBJ_OK)
    status = write_undefs(out, text, error);
  return clobj_stream_close(out, declarations, status, error);
}

static clobj_status make_question(size_t count, char **question, clobj_error *error) {
  FILE *out;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, question, &length, error));
  fputs("\"\"\n", out);
  for (size_t i = 0; i < count; i++)
    fprintf(out, "#ifdef " TAKEN_MACRO "\n\"1\"\n#else\n\"0\"\n#endif\n", i);
  return clobj_stream_close(out, question, CLOBJ_OK, error);
}

/* Leaves `*digits` NULL unless the device gives one for each condition. */
static clobj_status ask_device(const clobj_probe *probe, const char *text, char **digits,
                               clobj_error *error) {
  char *declarations = NULL, *question = NULL;
  size_t count = 0;
  clobj_status status = make_declarations(text, &declarations, &count, error);
  if (status == CLOBJ_OK)
    status = make_question(count, &question, error);
  if (status == CLOBJ_OK && count > 0)
    status = clobj_probe_string(probe, declarations, question, digits, error);
  free(declarations);
  free(question);

  if (*digits && strlen(*digits) != count) {
    free(*digits);
    *digits = NULL;
  }
  return status;
}

/* Writes the current #if or #elif with `digit` in place of its condition. The condition's line
 * breaks are kept, so that the lines after it keep their numbers. */
static void write_condition(FILE *out, const clobj_lines *lines, char digit) {
  fprintf(out, "#%s %c", clobj_lines_opens(lines) ? "if" : "elif", digit);
  for (const char *at = lines->start; at < lines->end; at++)
    if (*at == '\n')
      fputc('\n', out);
}

/* Writes the text with `digits` for its conditions, or unchanged if that is NULL. */
static clobj_status write_resolved(FILE *out, const char *text, const char *digits,
                                   clobj_error *error) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, error));
  while (clobj_lines_next(&lines)) {
    if (digits && has_condition(&lines))
      write_condition(out, &lines, *digits++);
    else
      fwrite(lines.start, 1, (size_t)(lines.end - lines.start), out);
  }
  clobj_lines_close(&lines);
  return CLOBJ_OK;
}

static clobj_status make_unit(const clobj_unit *unit, const char *digits, clobj_unit *resolved,
                              clobj_error *error) {
  resolved->options = clobj_copy_text(unit->options, error);
  if (!resolved->options)
    return CLOBJ_ERROR_MEMORY;

  FILE *out;
  CLOBJ_TRY(clobj_stream_open(&out, &resolved->text, &resolved->length, error));
  clobj_status status = write_resolved(out, unit->text, digits, error);
  return clobj_stream_close(out, &resolved->text, status, error);
}

clobj_status clobj_resolve_conditions(clobj_context *context, const clobj_device *device,
                                      const clobj_unit *unit, clobj_unit *resolved,
                                      clobj_error *error) {
  *resolved = (clobj_unit){.repeatable = unit->repeatable};
  clobj_probe probe = {context, device, unit->options};
  char *digits = NULL;
  clobj_status status = ask_device(&probe, unit->text, &digits, error);
  if (status == CLOBJ_OK)
    status = make_unit(unit, digits, resolved, error);
  free(digits);

  if (status != CLOBJ_OK)
    clobj_unit_clear(resolved);
  return status;
}
