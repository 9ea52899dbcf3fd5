/* Oclgrind's log ignores #line, and places everything in "input.cl". This puts it right. */
#include "object/program.h"

#include <stdio.h>
#include <string.h>

#define DRIVER_NAME "input.cl:"
#define DIRECTIVE "#line "

static const char *next_line(const char *line) {
  line += strcspn(line, "\n");
  return *line ? line + 1 : line;
}

/* Writes "file:line" for a line of `text`, counted from 1. */
static void write_place(FILE *out, const char *text, unsigned long target) {
  const char *file = DRIVER_NAME;
  int length = (int)strlen(DRIVER_NAME) - 1;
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
  FILE *out = strstr(*log, DRIVER_NAME) ? open_memstream(&result, &size) : NULL;
  if (!out)
    return;
  for (const char *line = *log; *line; line = next_line(line)) {
    char *rest = (char *)line;
    if (strncmp(line, DRIVER_NAME, strlen(DRIVER_NAME)) == 0)
      write_place(out, text, strtoul(line + strlen(DRIVER_NAME), &rest, 10));
    fwrite(rest, 1, (size_t)(next_line(line) - rest), out);
  }
  bool written = fclose(out) == 0 && result;
  free(written ? *log : result);
  *log = written ? result : *log;
}
