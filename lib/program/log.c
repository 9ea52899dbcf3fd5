/* Oclgrind and NVIDIA ignore #line in their build logs, and give places such as "input.cl:40". This
 * puts the user's file names and line numbers back. */
#include "program/program.h"

#include <stdio.h>
#include <string.h>

#define DIRECTIVE "#line "

/* The length of Oclgrind's or NVIDIA's name for the source, where a line of the log begins so. */
static int driver_name(const char *line) {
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

/* Writes "file:line" for a line of `text`, counted from 1. */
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
    if (remaining > 2 && rest[1] == '"') {
      file = rest + 2;
      length = remaining - 3;
    }
  }
  fprintf(out, "%.*s:%lu", length, file, line);
}

void clobj_log_relocate(char **log, const char *text) {
  char *result;
  size_t size;
  FILE *out = open_memstream(&result, &size);
  if (!out)
    return;
  for (const char *line = *log; *line; line = next_line(line)) {
    char *rest = (char *)line;
    int length = driver_name(line);
    if (length)
      write_place(out, text, line, length, strtoul(line + length + 1, &rest, 10));
    fwrite(rest, 1, (size_t)(next_line(line) - rest), out);
  }
  bool written = fclose(out) == 0 && result;
  free(written ? *log : result);
  *log = written ? result : *log;
}
