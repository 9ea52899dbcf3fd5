#include "source/lines.h"

#include "core/object.h"

#include <string.h>

#define BLANKS " \t\f\v"

clobj_status clobj_lines_open(clobj_lines *lines, const char *text, clobj_error *error) {
  *lines = (clobj_lines){.end = text, .next_number = 1};
  lines->code = clobj_allocate(strlen(text) + 1, 1, error);
  return lines->code ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

void clobj_lines_close(clobj_lines *lines) { free(lines->code); }

/* The next character, past any continuations. Compilers allow blanks after the backslash. */
static char peek(clobj_lines *lines) {
  while (*lines->end == '\\') {
    const char *after = lines->end + 1 + strspn(lines->end + 1, BLANKS);
    if (*after != '\n')
      break;
    lines->end = after + 1;
    lines->next_number++;
  }
  return *lines->end;
}

static char take(clobj_lines *lines) {
  char next = peek(lines);
  lines->end += next != '\0';
  lines->next_number += next == '\n';
  return next;
}

/* Follows a slash: skips the comment that it begins, if it begins one. */
static bool skip_comment(clobj_lines *lines) {
  if (peek(lines) == '/') {
    while (peek(lines) && peek(lines) != '\n')
      take(lines);
    return true;
  }
  if (peek(lines) != '*')
    return false;
  take(lines);
  while (peek(lines) && !(take(lines) == '*' && peek(lines) == '/'))
    continue;
  take(lines);
  return true;
}

bool clobj_lines_next(clobj_lines *lines) {
  lines->start = lines->end;
  if (!*lines->start)
    return false;
  char *out = lines->code, quote = '\0';
  for (char next; (next = take(lines)) && next != '\n';) {
    if (quote && next == '\\' && peek(lines) && peek(lines) != '\n') {
      *out++ = next;
      next = take(lines);
    } else if (quote && next == quote) {
      quote = '\0';
    } else if (!quote && (next == '"' || next == '\'')) {
      quote = next;
    } else if (!quote && next == '/' && skip_comment(lines)) {
      next = ' ';
    }
    if (out > lines->code || !strchr(BLANKS, next))
      *out++ = next;
  }
  *out = '\0';
  lines->directive = *lines->code == '#' ? lines->code + 1 + strspn(lines->code + 1, BLANKS) : NULL;
  return true;
}

size_t clobj_identifier_length(const char *text) {
  return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$");
}

const char *clobj_skip_literal(const char *text) {
  const char *at = text + 1;
  while (*at && *at != *text)
    at += *at == '\\' && at[1] ? 2 : 1;
  return *at ? at + 1 : at;
}

/* Where `text` begins with that identifier, what follows it. */
static const char *after_word(const char *text, const char *word) {
  size_t length = strlen(word);
  if (!text || strncmp(text, word, length) != 0 || clobj_identifier_length(text + length))
    return NULL;
  return text + length + strspn(text + length, BLANKS);
}

const char *clobj_lines_operand(const clobj_lines *lines, const char *directive) {
  return after_word(lines->directive, directive);
}

bool clobj_lines_opens(const clobj_lines *lines) {
  return lines->directive && strncmp(lines->directive, "if", 2) == 0;
}

bool clobj_lines_branches(const clobj_lines *lines) {
  return lines->directive && strncmp(lines->directive, "el", 2) == 0;
}

const char *clobj_lines_undefined_macro(const clobj_lines *lines) {
  const char *macro = clobj_lines_operand(lines, "ifndef");
  const char *test = clobj_lines_operand(lines, "if");
  if (test && *test == '!')
    macro = after_word(test + 1 + strspn(test + 1, BLANKS), "defined");
  if (!macro)
    return NULL;
  macro += strspn(macro, BLANKS "(");
  const char *rest = macro + clobj_identifier_length(macro);
  return rest[strspn(rest, BLANKS ")")] ? NULL : macro;
}

bool clobj_lines_is_pragma_once(const clobj_lines *lines) {
  const char *operand = after_word(lines->code, "_Pragma");
  if (operand && *operand == '(')
    return strncmp(operand + 1 + strspn(operand + 1, BLANKS), "\"once\"", strlen("\"once\"")) == 0;
  return after_word(clobj_lines_operand(lines, "pragma"), "once") != NULL;
}

clobj_status clobj_find_guard(const char *text, char **guard, clobj_once *once,
                              clobj_error *error) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, error));
  clobj_status status = CLOBJ_OK;
  size_t seen = 0, depth = 0;
  bool whole = true;
  while (status == CLOBJ_OK && clobj_lines_next(&lines)) {
    bool pragma = clobj_lines_is_pragma_once(&lines);
    if (pragma && depth == 0)
      *once = CLOBJ_ONCE_ALWAYS;
    else if (pragma && *once == CLOBJ_ONCE_NEVER)
      *once = CLOBJ_ONCE_CONDITIONAL;
    if (pragma || !*lines.code)
      continue;
    const char *macro = ++seen == 1 ? clobj_lines_undefined_macro(&lines) : NULL;
    if (macro) {
      *guard = clobj_format_text(error, "%.*s", (int)clobj_identifier_length(macro), macro);
      status = *guard ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
    } else if (!*guard || depth == 0 || (depth == 1 && clobj_lines_branches(&lines)) ||
               (seen == 2 && !after_word(clobj_lines_operand(&lines, "define"), *guard))) {
      whole = false;
    }
    depth += clobj_lines_opens(&lines);
    depth -= depth && clobj_lines_operand(&lines, "endif");
  }
  clobj_lines_close(&lines);
  if (!whole) {
    free(*guard);
    *guard = NULL;
  }
  return status;
}

clobj_status clobj_find_definition(const char *text, const char *macro, char **value,
                                   clobj_error *error) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, error));
  clobj_status status = CLOBJ_OK;
  bool agreed = true;
  *value = NULL;
  while (status == CLOBJ_OK && agreed && clobj_lines_next(&lines)) {
    const char *found = after_word(clobj_lines_operand(&lines, "define"), macro);
    if (found && *value)
      agreed = strcmp(found, *value) == 0;
    else if (found && !(*value = clobj_copy_text(found, error)))
      status = CLOBJ_ERROR_MEMORY;
  }
  clobj_lines_close(&lines);
  if (!agreed) {
    free(*value);
    *value = NULL;
  }
  return status;
}
