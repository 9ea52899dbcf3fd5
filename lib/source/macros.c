#include "source/macros.h"

#include "core/object.h"
#include "source/includes.h"
#include "source/lines.h"
#include "source/options.h"

#include <clobj/type.h>

#include <ctype.h>
#include <fnmatch.h>
#include <search.h>
#include <string.h>

/* Operators that ask the compiler whether it knows their argument. */
static const char *const QUERIES[] = {"__has_attribute", "__has_builtin", "__has_extension",
                                      "__has_feature", "__is_identifier"};

/* These belong to the preprocessor, and have no fixed text to ask for. Each is a prefix. */
static const char *const PREPROCESSOR_NAMES[] = {
    "__has_",      "__is_",  "__building_module", "_Pragma",       "__VA_",
    "__FILE",      "__LINE", "__BASE_FILE__",     "__DATE__",      "__TIME",
    "__COUNTER__", "__FUNC", "__INCLUDE_LEVEL__", "__PRETTY_FUNC", ONCE_MACRO_PREFIX};

typedef struct name_entry {
  char *name;
  clobj_strings bodies; /* of its definitions */
  bool from_options;    /* -D defines it */
  bool surely_defined;  /* at the line that the scan has reached */
  bool tested;          /* the device must be asked about it */
  bool followed;        /* its bodies have been, or are about to be, searched for more names */
  bool is_argument;     /* a condition has it in parentheses, so a query may be about it */
  struct name_entry *next, *next_to_follow;
} name_entry;

/* An #if that is open at the line that the scan has reached. */
typedef struct conditional {
  name_entry *guard; /* the macro of what looks like an include guard so far, or NULL */
  bool was_defined;  /* that macro was surely defined before the guard */
} conditional;

typedef struct scanner {
  void *index; /* for tsearch */
  name_entry *first, **last, *to_follow;
  conditional *open;
  size_t depth, capacity;
  size_t branches;     /* how many of the open conditionals are no guards */
  bool follows_ifndef; /* the line before was an #ifndef */
  clobj_error *error;
} scanner;

bool clobj_is_keyword(const char *name) {
  static const char *const keywords[] = {
      "aligned",   "asm",        "attribute", "const",     "constant",  "enum",
      "extension", "extern",     "func",      "generic",   "global",    "inline",
      "kernel",    "local",      "packed",    "private",   "read_only", "read_write",
      "restrict",  "sampler_t",  "signed",    "size_t",    "sizeof",    "static",
      "struct",    "typedef",    "typeof",    "union",     "unsigned",  "void",
      "volatile",  "write_only", "alignof",   "image1d_t", "image2d_t", "image3d_t"};
  /* Most of them may be written with underscores too: __global, __attribute__. */
  const char *bare = name + strspn(name, "_");
  size_t length = strlen(bare);
  if (length > 2 && strcmp(bare + length - 2, "__") == 0)
    length -= 2;

  for (size_t i = 0; i < COUNT_OF(keywords); i++)
    if (strlen(keywords[i]) == length && strncmp(keywords[i], bare, length) == 0)
      return true;
  return clobj_type_named(name) != NULL;
}

static bool is_preprocessor_name(const char *name) {
  for (size_t i = 0; i < COUNT_OF(PREPROCESSOR_NAMES); i++)
    if (strncmp(name, PREPROCESSOR_NAMES[i], strlen(PREPROCESSOR_NAMES[i])) == 0)
      return true;
  return strcmp(name, "defined") == 0;
}

/* Compilers name their macros __LIKE_THIS or __like_this__. */
static bool looks_predefined(const char *name) {
  size_t length = strlen(name);
  if (length < 4 || strncmp(name, "__", 2) != 0 || clobj_is_keyword(name))
    return false;
  return isupper((unsigned char)name[2]) || strcmp(name + length - 2, "__") == 0;
}

/* Whether the name is like that of an include guard: BLUR_H, __BLUR_CL__ or BLUR_INCLUDED. */
static bool looks_like_guard(const char *name) {
  return fnmatch("*_@(H|HPP|CL|CLH|INC|INCLUDED|GUARD)*(_)", name, FNM_EXTMATCH | FNM_CASEFOLD) ==
         0;
}

/* ---- The table of names ---- */

static int compare_names(const void *left, const void *right) {
  return strcmp(((const name_entry *)left)->name, ((const name_entry *)right)->name);
}

static void free_entry(void *data) {
  name_entry *entry = data;
  clobj_strings_clear(&entry->bodies);
  free(entry->name);
  free(entry);
}

/* Finds or adds the entry for the identifier that `text` begins with. */
static clobj_status look_up(scanner *self, const char *text, name_entry **result) {
  name_entry sought = {.name = strndup(text, clobj_identifier_length(text))};
  name_entry **found = sought.name ? tfind(&sought, &self->index, compare_names) : NULL;
  if (found) {
    free(sought.name);
    *result = *found;
    return CLOBJ_OK;
  }

  name_entry *entry = sought.name ? malloc(sizeof *entry) : NULL;
  if (entry)
    *entry = sought;
  if (!entry || !tsearch(entry, &self->index, compare_names)) {
    free(sought.name);
    free(entry);
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_MEMORY, "out of host memory");
  }
  *result = *self->last = entry;
  self->last = &entry->next;
  return CLOBJ_OK;
}

static void mark_tested(scanner *self, name_entry *entry) {
  if (!entry->surely_defined)
    entry->tested = true;
  if (!entry->followed) {
    entry->followed = true;
    entry->next_to_follow = self->to_follow;
    self->to_follow = entry;
  }
}

/* ---- Scanning ---- */

/* The next identifier at or after `at`, outside of literals and numbers; NULL if there is none. */
static const char *next_identifier(const char *at) {
  while (*at) {
    if (*at == '"' || *at == '\'')
      at = clobj_skip_literal(at);
    else if (isdigit((unsigned char)*at))
      at += clobj_identifier_length(at);
    else if (clobj_identifier_length(at) > 0)
      return at;
    else
      at++;
  }
  return NULL;
}

static bool is_in_parentheses(const char *code, const char *identifier) {
  while (identifier > code && isblank((unsigned char)identifier[-1]))
    identifier--;
  return identifier > code && identifier[-1] == '(';
}

static clobj_status scan_code(scanner *self, const char *code, bool is_condition) {
  for (const char *at = code; (at = next_identifier(at)); at += clobj_identifier_length(at)) {
    name_entry *entry;
    CLOBJ_TRY(look_up(self, at, &entry));
    if (is_condition && is_in_parentheses(code, at))
      entry->is_argument = true;
    if (is_condition || (!entry->bodies.count && looks_predefined(entry->name)))
      mark_tested(self, entry);
  }
  return CLOBJ_OK;
}

/* `definition` is what follows #define or -D. */
static clobj_status scan_definition(scanner *self, const char *definition, name_entry **macro) {
  const char *body = definition + clobj_identifier_length(definition);
  CLOBJ_TRY(look_up(self, definition, macro));
  CLOBJ_TRY(clobj_strings_add(&(*macro)->bodies, clobj_copy_text(body, self->error), self->error));
  return scan_code(self, body, false);
}

/* The innermost conditional has turned out to be a real test. */
static void reject_guard(scanner *self) {
  conditional *innermost = &self->open[self->depth - 1];
  if (!innermost->guard)
    return;
  innermost->guard->surely_defined = innermost->was_defined;
  mark_tested(self, innermost->guard);
  innermost->guard = NULL;
  self->branches++;
}

static clobj_status open_conditional(scanner *self, const clobj_lines *lines) {
  CLOBJ_TRY(clobj_reserve(&self->open, &self->capacity, self->depth + 1, sizeof *self->open,
                          self->error));
  conditional *opened = &self->open[self->depth++];
  *opened = (conditional){0};

  const char *macro = clobj_lines_undefined_macro(lines);
  if (macro && clobj_identifier_length(macro) > 0) {
    self->follows_ifndef = true;
    CLOBJ_TRY(look_up(self, macro, &opened->guard));
    opened->was_defined = opened->guard->surely_defined;
    return CLOBJ_OK;
  }
  self->branches++;
  return scan_code(self, lines->directive + clobj_identifier_length(lines->directive), true);
}

/* An include guard is `#ifndef X`, followed at once by `#define X` with no text, and no #else.
 * Its name must look like a guard's too, since the same lines can give a default for any macro. */
static void confirm_guard(scanner *self, const clobj_lines *lines) {
  const name_entry *candidate = self->open[self->depth - 1].guard;
  self->follows_ifndef = false;
  if (!candidate)
    return;

  const char *guard = candidate->name;
  const char *defined = clobj_lines_operand(lines, "define");
  size_t length = strlen(guard);
  bool defines_guard = defined && strncmp(defined, guard, length) == 0 &&
                       !defined[length + strspn(defined + length, " \t")];
  bool is_ours = strncmp(guard, ONCE_MACRO_PREFIX, strlen(ONCE_MACRO_PREFIX)) == 0;
  if (!is_ours && !(defines_guard && looks_like_guard(guard)))
    reject_guard(self);
}

static clobj_status scan_line(scanner *self, const clobj_lines *lines) {
  if (self->follows_ifndef && *lines->code)
    confirm_guard(self, lines);
  if (!lines->directive)
    return scan_code(self, lines->code, false);
  if (clobj_lines_opens(lines))
    return open_conditional(self, lines);

  const char *operand;
  name_entry *macro;
  if (self->depth > 0 && clobj_lines_branches(lines)) {
    reject_guard(self);
    return scan_code(self, lines->directive + clobj_identifier_length(lines->directive), true);
  }
  if (self->depth > 0 && clobj_lines_operand(lines, "endif")) {
    if (!self->open[--self->depth].guard)
      self->branches--;
  } else if ((operand = clobj_lines_operand(lines, "define")) && clobj_identifier_length(operand)) {
    CLOBJ_TRY(scan_definition(self, operand, &macro));
    if (self->branches == 0)
      macro->surely_defined = true;
  }
  return CLOBJ_OK;
}

static clobj_status scan_options(scanner *self, const clobj_strings *options) {
  for (size_t i = 0; i < options->count; i++) {
    const char *definition = clobj_option_value(options->items[i], "-D");
    name_entry *macro;
    if (!definition || clobj_identifier_length(definition) == 0)
      continue;
    CLOBJ_TRY(scan_definition(self, definition, &macro));
    macro->from_options = macro->surely_defined = true;
  }
  return CLOBJ_OK;
}

static clobj_status scan_unit(scanner *self, const clobj_unit *unit) {
  clobj_strings options = {0};
  clobj_status status = clobj_options_split(&options, unit->options, self->error);
  if (status == CLOBJ_OK)
    status = scan_options(self, &options);
  clobj_strings_clear(&options);
  CLOBJ_TRY(status);

  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, unit->text, self->error));
  while (status == CLOBJ_OK && clobj_lines_next(&lines))
    status = scan_line(self, &lines);
  clobj_lines_close(&lines);
  return status;
}

/* A condition that tests a macro also tests the names in that macro's text. */
static clobj_status follow_definitions(scanner *self) {
  while (self->to_follow) {
    const name_entry *macro = self->to_follow;
    self->to_follow = macro->next_to_follow;
    for (size_t i = 0; i < macro->bodies.count; i++)
      CLOBJ_TRY(scan_code(self, macro->bodies.items[i], true));
  }
  return CLOBJ_OK;
}

/* ---- The result ---- */

static bool pastes_tokens(const char *body) {
  while (*body) {
    /* The second spelling is a digraph. */
    if (strncmp(body, "##", strlen("##")) == 0 || strncmp(body, "%:%:", strlen("%:%:")) == 0)
      return true;
    body = *body == '"' || *body == '\'' ? clobj_skip_literal(body) : body + 1;
  }
  return false;
}

static void note_pasting(const name_entry *entry, clobj_macro_names *names) {
  for (size_t i = 0; i < entry->bodies.count; i++) {
    if (!pastes_tokens(entry->bodies.items[i]))
      continue;
    names->pastes = true;
    if (entry->followed)
      names->condition_pastes = true;
  }
}

static clobj_status add_name(scanner *self, clobj_strings *list, const char *name) {
  return clobj_strings_add(list, clobj_copy_text(name, self->error), self->error);
}

/* A query may be wrapped in a macro, so it is asked about every argument in any condition. */
static clobj_status add_queries(scanner *self, const char *query, clobj_macro_names *names) {
  for (const name_entry *entry = self->first; entry; entry = entry->next) {
    if (!entry->is_argument || is_preprocessor_name(entry->name))
      continue;
    char *call = clobj_format_text(self->error, "%s(%s)", query, entry->name);
    CLOBJ_TRY(clobj_strings_add(&names->tested, call, self->error));
    CLOBJ_TRY(add_name(self, &names->all, call));
  }
  return CLOBJ_OK;
}

static clobj_status list_entry(scanner *self, const name_entry *entry, clobj_macro_names *names) {
  for (size_t i = 0; entry->tested && i < COUNT_OF(QUERIES); i++)
    if (strcmp(entry->name, QUERIES[i]) == 0)
      return add_queries(self, entry->name, names);
  if (is_preprocessor_name(entry->name))
    return CLOBJ_OK;

  if (entry->bodies.count > 0)
    CLOBJ_TRY(add_name(self, &names->defined, entry->name));
  if (entry->from_options)
    return CLOBJ_OK;
  if (entry->tested)
    CLOBJ_TRY(add_name(self, &names->tested, entry->name));
  return add_name(self, &names->all, entry->name);
}

clobj_status clobj_macro_names_find(const clobj_unit *unit, clobj_macro_names *names,
                                    clobj_error *error) {
  *names = (clobj_macro_names){0};
  scanner self = {.last = &self.first, .error = error};
  clobj_status status = scan_unit(&self, unit);
  if (status == CLOBJ_OK)
    status = follow_definitions(&self);
  for (const name_entry *entry = self.first; entry && status == CLOBJ_OK; entry = entry->next) {
    note_pasting(entry, names);
    status = list_entry(&self, entry, names);
  }

  tdestroy(self.index, free_entry);
  free(self.open);
  return status;
}

void clobj_macro_names_clear(clobj_macro_names *names) {
  clobj_strings_clear(&names->tested);
  clobj_strings_clear(&names->all);
  clobj_strings_clear(&names->defined);
}
