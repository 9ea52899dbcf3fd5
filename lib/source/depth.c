#include "source/depth.h"

#include "source/lines.h"

#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#define MOST_TOKENS 50000
/* Calls of a macro within its own arguments take memory by the square of their number. */
#define MOST_BRACKETS 2000
/* Only the pages that are used take memory. */
#define DEEP_STACK ((size_t)1 << 30)
#define USUAL_STACK ((size_t)8 << 20)

/* A statement is no deeper than it has tokens, leaving out those in brackets that have closed. */
typedef struct gauge {
  unsigned tokens, open;
  char last;
  struct bracket {
    unsigned tokens;
    unsigned commas; /* which divide a list in braces, but are operators once a `;` follows */
    bool braces;
  } brackets[MOST_BRACKETS + 3];
} gauge;

static size_t token_length(const char *at) {
  size_t length = clobj_identifier_length(at);
  if (*at != '"' && *at != '\'')
    return length ? length : 1;
  for (length = 1; at[length] && at[length] != *at; length++)
    length += at[length] == '\\' && at[length + 1];
  return length + (at[length] != '\0');
}

static bool begins_statement(const gauge *self, const char *token) {
  size_t length = clobj_identifier_length(token);
  if (length == 4 && strncmp(token, "else", length) == 0)
    return false;
  return self->last == ';' || (self->last == '}' && (length || *token == '{'));
}

static void count(gauge *self, const char *token) {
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

static bool within_limits(const gauge *self) {
  return self->tokens <= MOST_TOKENS && self->open <= MOST_BRACKETS;
}

/* A directive counts on its own, as if it stood in braces. */
static bool line_fits(gauge *self, const clobj_lines *lines) {
  unsigned tokens = self->tokens, open = self->open;
  char last = self->last;
  if (lines->directive)
    count(self, "{");
  for (const char *at = lines->code; within_limits(self); at += token_length(at)) {
    at += strspn(at, " \t\f\v");
    if (!*at)
      break;
    count(self, at);
  }
  bool fits = within_limits(self);
  if (lines->directive)
    self->tokens = tokens, self->open = open, self->last = last;
  return fits;
}

clobj_status clobj_depth_check(const char *text, clobj_error *error) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, error));
  gauge self = {0};
  clobj_status status = CLOBJ_OK;
  while (status == CLOBJ_OK && clobj_lines_next(&lines))
    if (!line_fits(&self, &lines))
      status = CLOBJ_FAIL(error, CLOBJ_ERROR_SYNTAX,
                          "a statement may have at most %d tokens and %d open brackets; "
                          "divide the one at '%.40s'",
                          MOST_TOKENS, MOST_BRACKETS, lines.code);
  clobj_lines_close(&lines);
  return status;
}

static bool start(pthread_t *thread, size_t stack, void *(*work)(void *), void *data) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0)
    return false;
  bool started = pthread_attr_setstacksize(&attributes, stack) == 0 &&
                 pthread_create(thread, &attributes, work, data) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

/* Under a limit on address space, the work needs what there is for its heap. */
static size_t largest_stack(void) {
  struct rlimit limit;
  bool limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 16 < DEEP_STACK;
  return limited ? (size_t)limit.rlim_cur / 16 : DEEP_STACK;
}

static _Thread_local bool stays;

void clobj_stay_on_this_stack(void) { stays = true; }

void clobj_on_deep_stack(void *(*work)(void *), void *data) {
  pthread_t thread;
  for (size_t stack = largest_stack(); !stays && stack >= USUAL_STACK; stack /= 2)
    if (start(&thread, stack, work, data)) {
      pthread_join(thread, NULL);
      return;
    }
  work(data);
}
