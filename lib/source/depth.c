#include "source/depth.h"

#include "source/lines.h"

#include <string.h>

#define MAX_TOKENS 50000
/* Nested calls of a macro, as in F(F(F(x))), take memory that grows with the square of their depth.
 */
#define MAX_BRACKETS 2000

/* An upper bound on how deep a compiler must recurse at the current token. Each level of a syntax
 * tree takes at least one token, so the bound is the number of tokens since the statement began.
 * Tokens inside brackets that have closed do not count, as the compiler has returned from them. */
typedef struct depth_counter {
  unsigned tokens;
  unsigned open; /* how many brackets are open */
  char last;     /* the first character of the previous token */
  struct bracket {
    unsigned tokens; /* the count when it opened */
    /* In braces, a comma usually separates items and adds no depth. If a `;` follows, the braces
     * were a block and the commas were operators, so they are counted then. */
    unsigned commas;
    bool braces;
  } brackets[MAX_BRACKETS + 3];
} depth_counter;

static size_t token_length(const char *at) {
  if (*at == '"' || *at == '\'')
    return (size_t)(clobj_skip_literal(at) - at);
  size_t length = clobj_identifier_length(at);
  return length ? length : 1;
}

static bool begins_statement(const depth_counter *self, const char *token) {
  size_t length = clobj_identifier_length(token);
  if (length == 4 && strncmp(token, "else", length) == 0)
    return false;
  return self->last == ';' || (self->last == '}' && (length || *token == '{'));
}

static void count_token(depth_counter *self, const char *token) {
  struct bracket *inner = &self->brackets[self->open];
  if (begins_statement(self, token) || (*token == ',' && inner->braces))
    self->tokens = inner->tokens;
  if (*token == ',' && inner->braces) {
    inner->commas++;
  } else if (*token == ';') {
    self->tokens += inner->commas;
    inner->commas = 0;
  } else if (strchr(")]}", *token) && self->open) {
    self->tokens = self->brackets[self->open--].tokens;
  }
  self->tokens++;
  if (strchr("([{", *token))
    self->brackets[++self->open] = (struct bracket){self->tokens, 0, *token == '{'};
  self->last = *token;
}

static bool within_limits(const depth_counter *self) {
  return self->tokens <= MAX_TOKENS && self->open <= MAX_BRACKETS;
}

/* A directive is not part of the statement around it, so the count is restored after one. */
static bool line_fits(depth_counter *self, const clobj_lines *lines) {
  unsigned tokens = self->tokens, open = self->open;
  char last = self->last;
  if (lines->directive)
    count_token(self, "{");
  for (const char *at = lines->code; within_limits(self); at += token_length(at)) {
    at += strspn(at, " \t\f\v");
    if (!*at)
      break;
    count_token(self, at);
  }
  bool fits = within_limits(self);
  if (lines->directive) {
    self->tokens = tokens;
    self->open = open;
    self->last = last;
  }
  return fits;
}

clobj_status clobj_depth_check(const char *text, clobj_error *error) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, error));
  depth_counter self = {0};
  clobj_status status = CLOBJ_OK;
  while (status == CLOBJ_OK && clobj_lines_next(&lines))
    if (!line_fits(&self, &lines))
      status = CLOBJ_FAIL(error, CLOBJ_ERROR_SYNTAX,
                          "a statement may have at most %d tokens and %d open brackets; "
                          "split the one at '%.40s'",
                          MAX_TOKENS, MAX_BRACKETS, lines.code);
  clobj_lines_close(&lines);
  return status;
}
