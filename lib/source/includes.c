/* Each #include is replaced by the header's text. Conditions are not evaluated here: a header
 * inside an #if is inserted all the same, and the compiler skips it if the condition is false. */
#include "source/includes.h"

#include "core/object.h"
#include "source/lines.h"
#include "source/options.h"
#include "source/text.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_INCLUDE_DEPTH 200

/* One branch of an #if: how deeply it is nested, and a number that no other branch has. Outside of
 * all conditionals, both are 0. */
typedef struct branch {
  size_t depth, id;
} branch;

typedef struct header {
  struct header *next;
  clobj_header content; /* the unit owns this memory */
  dev_t device;
  ino_t inode;
  size_t number;
  char *guard; /* the macro of its include guard, or NULL */
  clobj_once once;
  bool open;    /* it is being written now, so to include it again would recurse */
  bool written; /* its text is in the output already */
  branch place; /* where it was last written */
} header;

typedef struct expander {
  clobj_expansion *job;
  clobj_error *error;
  header *headers;
  size_t include_capacity, nesting;
  size_t *branches, depth, branch_capacity, branch_count; /* the ids of the open branches */
} expander;

static clobj_status expand(expander *self, const char *text, const char *name, const header *file);

bool clobj_reads_clock(const char *code) {
  return strstr(code, "__DATE__") || strstr(code, "__TIME__") || strstr(code, "__TIMESTAMP__");
}

/* The bytes of the printable UTF-8 character that `at` begins with, or 0. */
static size_t character_length(const unsigned char *at) {
  if (*at < ' ')
    return 0;
  if (*at < 0x80)
    return 1;
  if (*at < 0xC2 || *at > 0xF4)
    return 0;

  /* The first byte gives the length, and each of the others has the bits 10xxxxxx. */
  size_t length = 2;
  if (*at >= 0xF0)
    length = 4;
  else if (*at >= 0xE0)
    length = 3;
  for (size_t i = 1; i < length; i++)
    if ((at[i] & 0xC0) != 0x80)
      return 0;
  return length;
}

/* Writes `text` as a string literal that ends the line. A byte that is not valid UTF-8 becomes "_",
 * because newer versions of clang allow no escape such as \xFF in a #line directive. */
static void write_string(FILE *out, const char *text) {
  fputc('"', out);
  for (size_t length; *text; text += length ? length : 1) {
    length = character_length((const unsigned char *)text);
    if (strchr("\"\\?", *text))
      fputc('\\', out);
    fwrite(length ? text : "_", 1, length ? length : 1, out);
  }
  fputs("\"\n", out);
}

static void write_position(const expander *self, size_t line, const char *name) {
  fprintf(self->job->out, "#line %zu ", line);
  write_string(self->job->out, name);
}

/* The length of a path's folder, with its slash. */
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path + 1) : 0;
}

/* ---- Finding a header ---- */

static clobj_status add_header(expander *self, clobj_header content, header **found) {
  header *file = clobj_allocate(1, sizeof *file, self->error);
  if (!file)
    return CLOBJ_ERROR_MEMORY;
  *file = (header){.next = self->headers, .content = content};
  file->number = file->next ? file->next->number + 1 : 1;
  *found = self->headers = file;
  return clobj_find_guard(content.text, &file->guard, &file->once, self->error);
}

/* Takes over `text`, which the unit then holds. */
static clobj_status add_include(expander *self, const char *path, char *text, header **found) {
  clobj_unit *unit = self->job->unit;
  char *name = clobj_copy_text(path, self->error);
  if (!name || clobj_reserve(&unit->includes, &self->include_capacity, unit->include_count + 1,
                             sizeof *unit->includes, self->error) != CLOBJ_OK) {
    free(name);
    free(text);
    return CLOBJ_ERROR_MEMORY;
  }
  unit->includes[unit->include_count] = (clobj_header){name, text};
  return add_header(self, unit->includes[unit->include_count++], found);
}

static clobj_status open_given(expander *self, const clobj_header *given, header **found) {
  for (*found = self->headers; *found; *found = (*found)->next)
    if (!(*found)->inode && strcmp((*found)->content.name, given->name) == 0)
      return CLOBJ_OK;
  char *text;
  CLOBJ_TRY(clobj_text_clean(given->text, strlen(given->text), given->name, &text, self->error));
  return add_include(self, given->name, text, found);
}

/* Leaves `*found` NULL where there is no such file. */
static clobj_status open_file(expander *self, const char *path, header **found) {
  struct stat info;
  if (stat(path, &info) != 0 || S_ISDIR(info.st_mode))
    return CLOBJ_OK;
  if (!S_ISREG(info.st_mode))
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_IO, "%s is not a regular file", path);
  for (*found = self->headers; *found; *found = (*found)->next)
    if ((*found)->device == info.st_dev && (*found)->inode == info.st_ino)
      return CLOBJ_OK;
  char *text;
  CLOBJ_TRY(clobj_text_load(path, &text, self->error));
  CLOBJ_TRY(add_include(self, path, text, found));
  (*found)->device = info.st_dev;
  (*found)->inode = info.st_ino;
  return CLOBJ_OK;
}

static clobj_status look_in(expander *self, const char *folder, int length, const char *wanted,
                            header **found) {
  char path[PATH_MAX];
  const char *slash = length && folder[length - 1] != '/' ? "/" : "";
  if (snprintf(path, sizeof path, "%.*s%s%s", length, folder, slash, wanted) >= PATH_MAX)
    return CLOBJ_OK;
  for (size_t i = 0; i < self->job->header_count; i++)
    if (strcmp(self->job->headers[i].name, path) == 0)
      return open_given(self, &self->job->headers[i], found);
  return open_file(self, path, found);
}

/* `beside` is the file that names the header in quotes, or NULL for angle brackets. */
static clobj_status find(expander *self, const char *wanted, const char *beside, header **found) {
  for (size_t i = 0; i < self->job->header_count; i++)
    if (strcmp(self->job->headers[i].name, wanted) == 0)
      return open_given(self, &self->job->headers[i], found);
  if (*wanted == '/')
    return open_file(self, wanted, found);
  if (beside)
    CLOBJ_TRY(look_in(self, beside, folder_length(beside), wanted, found));
  const clobj_strings *options = self->job->options;
  for (size_t i = 0; i < options->count && !*found; i++) {
    const char *folder = clobj_option_value(options->items[i], "-I");
    if (folder)
      CLOBJ_TRY(look_in(self, folder, (int)strlen(folder), wanted, found));
  }
  return *found ? CLOBJ_OK : look_in(self, "", 0, wanted, found);
}

/* ---- Writing it ---- */

static branch current_branch(const expander *self) {
  return (branch){self->depth, self->depth ? self->branches[self->depth - 1] : 0};
}

/* Whether the compiler is sure to have read a guarded header by now. Without this, headers that
 * include each other would grow the text exponentially. */
static bool already_read(const expander *self, const header *file) {
  branch place = file->place;
  bool guarded = file->guard || file->once == CLOBJ_ONCE_ALWAYS;
  return guarded && file->written && place.depth <= self->depth &&
         (place.depth == 0 || self->branches[place.depth - 1] == place.id);
}

static clobj_status write_header(expander *self, header *file) {
  FILE *out = self->job->out;
  const char *name = file->content.name;
  if (self->nesting == MAX_INCLUDE_DEPTH)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_PREPROCESS, "%s: includes nest more than %d deep",
                      name, MAX_INCLUDE_DEPTH);
  if (file->once != CLOBJ_ONCE_NEVER)
    fprintf(out, "#ifndef " ONCE_MACRO_PREFIX "%zu\n", file->number);
  write_position(self, 1, name);
  file->open = file->written = true;
  file->place = current_branch(self);
  self->nesting++;
  CLOBJ_TRY(expand(self, file->content.text, name, file));
  self->nesting--;
  file->open = false;
  /* If the header ends with a backslash, the empty line keeps it from joining the next line. */
  fputs(file->once != CLOBJ_ONCE_NEVER ? "\n#endif\n" : "\n", out);
  return CLOBJ_OK;
}

/* Leaves an #include in the file `name` for the driver to resolve, which needs that file's folder.
 */
static clobj_status leave_to_driver(expander *self, const char *name) {
  self->job->unit->repeatable = false;
  char *folder = clobj_format_text(self->error, "%.*s.", folder_length(name), name);
  return clobj_strings_add(&self->job->driver_folders, folder, self->error);
}

/* Handles an #include in the file `name`. Sets `*replaced` unless the line must stay as it is. */
static clobj_status include(expander *self, const char *operand, const char *name, bool *replaced) {
  if (*operand != '"' && *operand != '<')
    return leave_to_driver(self, name);
  char wanted[PATH_MAX];
  const char *end = strchr(operand + 1, *operand == '<' ? '>' : '"');
  if (!end || end - operand >= PATH_MAX)
    return CLOBJ_OK;
  snprintf(wanted, sizeof wanted, "%.*s", (int)(end - operand - 1), operand + 1);
  header *file = NULL;
  clobj_status status = find(self, wanted, *operand == '"' ? name : NULL, &file);
  if (status == CLOBJ_ERROR_IO || status == CLOBJ_ERROR_VALUE) {
    /* An unreadable header matters only if the compiler gets here. */
    fputs("#error ", self->job->out);
    write_string(self->job->out, self->error->message);
    *replaced = true;
    return CLOBJ_OK;
  }
  if (status != CLOBJ_OK || !file)
    return status;
  if (file->open && !already_read(self, file))
    return leave_to_driver(self, name);
  *replaced = true;
  return already_read(self, file) ? CLOBJ_OK : write_header(self, file);
}

/* Handles `#include MACRO`. The header is known only if every #define of the macro so far agrees.
 */
static clobj_status include_macro(expander *self, const char *operand, const char *name,
                                  bool *replaced) {
  char macro[128], *value = NULL;
  size_t length = clobj_identifier_length(operand);
  snprintf(macro, sizeof macro, "%.*s", (int)length, operand);
  bool known = fflush(self->job->out) == 0;
  for (size_t i = 0; i < self->job->options->count; i++) {
    const char *defined = clobj_option_value(self->job->options->items[i], "-D");
    /* A -D option with a quote has become a #define in the text. Any other -D of this macro gives
     * it a meaning that the search below would not see. */
    if (defined && strncmp(defined, macro, length) == 0 && !strchr(defined, '"'))
      known = false;
  }
  if (known && length < sizeof macro)
    CLOBJ_TRY(clobj_find_definition(self->job->unit->text, macro, &value, self->error));
  clobj_status status = include(self, value ? value : operand, name, replaced);
  free(value);
  return status;
}

static clobj_status follow_conditional(expander *self, const clobj_lines *lines) {
  if (clobj_lines_opens(lines)) {
    CLOBJ_TRY(clobj_reserve(&self->branches, &self->branch_capacity, self->depth + 1,
                            sizeof *self->branches, self->error));
    self->branches[self->depth++] = ++self->branch_count;
  } else if (self->depth && clobj_lines_branches(lines)) {
    self->branches[self->depth - 1] = ++self->branch_count;
  } else if (self->depth && clobj_lines_operand(lines, "endif")) {
    self->depth--;
  }
  return CLOBJ_OK;
}

static void forget_guard(expander *self, const char *macro) {
  size_t length = clobj_identifier_length(macro);
  for (header *file = self->headers; file; file = file->next)
    if (file->guard && strlen(file->guard) == length && strncmp(file->guard, macro, length) == 0)
      file->written = false;
}

static clobj_status follow_directive(expander *self, const clobj_lines *lines, const char *name,
                                     bool *replaced) {
  const char *operand;
  if (strstr(lines->code, "__has_include") || clobj_lines_operand(lines, "include_next"))
    CLOBJ_TRY(leave_to_driver(self, name));
  if ((operand = clobj_lines_operand(lines, "include"))) {
    if (clobj_identifier_length(operand) > 0)
      return include_macro(self, operand, name, replaced);
    return include(self, operand, name, replaced);
  }
  if ((operand = clobj_lines_operand(lines, "undef")))
    forget_guard(self, operand);
  return CLOBJ_OK;
}

static clobj_status expand_lines(expander *self, clobj_lines *lines, const char *name,
                                 const header *file) {
  size_t outer_depth = self->depth;
  bool guarded = file && file->guard;
  bool moved = false;
  while (clobj_lines_next(lines)) {
    bool replaced = false, closes = clobj_lines_operand(lines, "endif");
    if (clobj_reads_clock(lines->code))
      self->job->unit->repeatable = false;
    if (clobj_lines_is_pragma_once(lines)) {
      if (file)
        fprintf(self->job->out, "#define " ONCE_MACRO_PREFIX "%zu\n", file->number);
      replaced = true;
    } else if (lines->directive) {
      CLOBJ_TRY(follow_directive(self, lines, name, &replaced));
    }
    /* The header's include guard does not count as a branch, since the compiler is sure to enter it
     * the first time. */
    if (guarded && clobj_lines_opens(lines))
      guarded = false;
    else if (!closes || self->depth > outer_depth)
      CLOBJ_TRY(follow_conditional(self, lines));
    if (!replaced)
      fwrite(lines->start, 1, (size_t)(lines->end - lines->start), self->job->out);
    /* A #line in a branch that is skipped has no effect, so it is repeated after the branch. */
    moved |= replaced;
    if (replaced || (moved && (closes || clobj_lines_branches(lines))))
      write_position(self, lines->next_number, name);
    if (replaced && (size_t)ftell(self->job->out) > CLOBJ_MAX_SOURCE_BYTES)
      return clobj_text_too_large(name, self->error);
  }
  return CLOBJ_OK;
}

static clobj_status expand(expander *self, const char *text, const char *name, const header *file) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, self->error));
  clobj_status status = expand_lines(self, &lines, name, file);
  clobj_lines_close(&lines);
  return status;
}

/* -include names a header to read before the source. It is sought from the current folder first. */
static clobj_status include_from_options(expander *self, const char *source_name) {
  const clobj_strings *options = self->job->options;
  for (size_t i = 0; i < options->count; i++) {
    const char *wanted = clobj_option_value(options->items[i], "-include");
    header *file = NULL;
    if (!wanted)
      continue;
    CLOBJ_TRY(find(self, wanted, "", &file));
    if (!file)
      CLOBJ_TRY(find(self, wanted, source_name, &file));
    if (!file)
      return CLOBJ_FAIL(self->error, CLOBJ_ERROR_PREPROCESS,
                        "-include: '%s' file not found; name its folder with -I", wanted);
    if (!already_read(self, file))
      CLOBJ_TRY(write_header(self, file));
  }
  return CLOBJ_OK;
}

clobj_status clobj_expand_includes(clobj_expansion *expansion, const char *text, const char *name,
                                   clobj_error *error) {
  clobj_error failure;
  expander self = {.job = expansion, .error = &failure};
  const char *shown_name = name ? name : UNNAMED_SOURCE;
  clobj_status status = include_from_options(&self, shown_name);
  if (name || ftell(expansion->out) > 0)
    write_position(&self, 1, shown_name);
  if (status == CLOBJ_OK)
    status = expand(&self, text, shown_name, NULL);

  for (header *file = self.headers, *next; file; file = next) {
    next = file->next;
    free(file->guard);
    free(file);
  }
  free(self.branches);
  if (status != CLOBJ_OK && error)
    *error = failure;
  return status;
}
