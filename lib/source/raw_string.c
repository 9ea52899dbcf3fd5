#include "source/raw_string.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* The limit that C++ sets on the word between the quote and the parenthesis. */
enum { MAX_DELIMITER = 16 };

/* Skips spaces, comments, and the punctuation that may end a C++ declaration. */
static char *skip_filler(char *at) {
  for (;;) {
    at += strspn(at, " \t\n\f\v;,");
    char *comment_end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
    if (comment_end)
      at = comment_end + 2;
    else if (strncmp(at, "//", 2) == 0)
      at += strcspn(at, "\n");
    else
      return at;
  }
}

/* If a raw string begins at `at`, finds its content and returns what follows it; else NULL. */
static char *read_raw_string(char *at, char **content, char **content_end) {
  if (strncmp(at, "R\"", 2) != 0)
    return NULL;
  char *delimiter = at + 2;
  size_t length = strcspn(delimiter, "( \n");
  if (length > MAX_DELIMITER || delimiter[length] != '(')
    return NULL;

  char ending[MAX_DELIMITER + sizeof ")\""];
  snprintf(ending, sizeof ending, ")%.*s\"", (int)length, delimiter);
  *content = delimiter + length + 1;
  *content_end = strstr(*content, ending);
  return *content_end ? *content_end + strlen(ending) : NULL;
}

static bool is_only_raw_strings(char *text) {
  char *content, *content_end, *at = skip_filler(text);
  do {
    at = read_raw_string(at, &content, &content_end);
    if (!at)
      return false;
    at = skip_filler(at);
  } while (*at);
  return true;
}

static void blank_out(char *start, const char *end) {
  for (; start < end; start++)
    if (*start != '\n')
      *start = ' ';
}

void clobj_unwrap_raw_strings(char *text) {
  if (!is_only_raw_strings(text))
    return;
  char *content, *content_end, *outside = text, *at = text;
  while ((at = read_raw_string(skip_filler(at), &content, &content_end))) {
    blank_out(outside, content);
    outside = content_end;
  }
  blank_out(outside, outside + strlen(outside));
}
