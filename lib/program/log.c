/* Oclgrind and NVIDIA ignore #line in their build logs, and give places such as "input.cl:40". This
 * puts the user's file names and line numbers back. */
#include "program/program.h"

#include <stdio.h>
#include <string.h>

#define DIRECTIVE "#line "

/* The length of Oclgrind's or NVIDIA's name for the source, where a line of the log begins so. */
static int source_name_length(const char *line) {
  static const char *const names[] = {"input.cl:", "<kernel>:"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strncmp(line, names[i], strlen(names[i])) == 0)
      return (int)strlen(names[i]) - 1;
  return 0;
}

static const char *next_line(const char *line) {
  line += strcspn(line, "\n");
  return *line ? line + 1 : line;
}

/* Writes "file:line" for line `target` of `text`, counted from 1, as its #line directives give
 * them. `file`, of `length` bytes, is the name to use if no directive has one. */
static void write_place(FILE *out, const char *text, const char *file, int length,
                        unsigned long target) {
  unsigned long line = 1;
  for (unsigned long at = 1; at < target && *text; at++, text = next_line(text)) {
    line++;
    if (strncmp(text, DIRECTIVE, strlen(DIRECTIVE)) != 0)
      continue;

    char *rest;
    line = strtoul(text + strlen(DIRECTIVE), &rest, 10);
    int remaining = (int)strcspn(rest, "\n");
    /* The number may be followed by a space and a file name in quotes. */
    if (remaining > (int)strlen(" \"") && rest[1] == '"') {
      file = rest + strlen(" \"");
      length = remaining - (int)strlen(" \"\"");
    }
  }
  fprintf(out, "%.*s:%lu", length, file, line);
}

void clobj_program_relocate_log(const clobj_program *program, char **log) {
  const char *text = program->unit_text;
  if (!text)
    return;

  char *result;
  size_t size;
  FILE *out = open_memstream(&result, &size);
  if (!out)
    return;

  for (const char *line = *log; *line; line = next_line(line)) {
    char *rest = (char *)line;
    int length = source_name_length(line);
    if (length)
      write_place(out, text, line, length, strtoul(line + length + 1, &rest, 10));
    fwrite(rest, 1, (size_t)(next_line(line) - rest), out);
  }

  if (fclose(out) == 0 && result) {
    free(*log);
    *log = result;
  } else {
    free(result);
  }
}
