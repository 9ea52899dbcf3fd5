/* Writing the checked text, and the tables that tell the host what its numbers mean. */
#include "checks/rewriter.h"

#ifdef LIBCLANG_LIBRARY
#include <search.h>
#include <stdarg.h>
#include <string.h>

/* Each level doubles the text that the device's compiler must read. */
enum { MAX_NESTING = 14 };

void clobj_refuse(rewriter *self, CXCursor cursor, const char *reason) {
  if (self->status != CLOBJ_OK)
    return;
  CXString file;
  unsigned line;
  libclang.getPresumedLocation(libclang.getCursorLocation(cursor), &file, &line, NULL);
  self->status = CLOBJ_FAIL(self->error, CLOBJ_ERROR_UNSUPPORTED, "%s:%u: %s",
                            libclang.getCString(file), line, reason);
  libclang.disposeString(file);
}

static bool copy_up_to(rewriter *self, size_t offset) {
  if (self->status == CLOBJ_OK && offset < self->copied)
    self->status = CLOBJ_FAIL(self->error, CLOBJ_ERROR_UNSUPPORTED,
                              "a check has no place in the text at '%.*s'",
                              (int)strcspn(self->text + offset, "\n"), self->text + offset);
  if (self->status != CLOBJ_OK)
    return false;
  fwrite(self->text + self->copied, 1, offset - self->copied, self->out);
  self->copied = offset;
  return true;
}

void clobj_insert(rewriter *self, size_t offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (copy_up_to(self, offset))
    vfprintf(self->out, format, arguments);
  va_end(arguments);
}

void clobj_drop(rewriter *self, size_t start, size_t end) {
  if (copy_up_to(self, start))
    self->copied = end;
}

void clobj_open_macro(rewriter *self, CXCursor cursor, const char *start) {
  if (++self->nesting > MAX_NESTING)
    clobj_refuse(self, cursor, "too many accesses to memory are nested in one expression");
  /* The space keeps the macro's name apart from a keyword before it, as in `return*p`. */
  clobj_insert(self, clobj_start_of(cursor), " %s", start);
}

void clobj_close_macro(rewriter *self, size_t offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  self->nesting--;
  if (copy_up_to(self, offset))
    vfprintf(self->out, format, arguments);
  va_end(arguments);
}

const char *clobj_keep_text(rewriter *self, CXString string) {
  clobj_strings *strings = &self->checked->strings;
  if (self->status != CLOBJ_OK) {
    libclang.disposeString(string);
    return "";
  }
  char *text = clobj_libclang_text(string, self->error);
  self->status = clobj_strings_add(strings, text, self->error);
  return self->status == CLOBJ_OK ? text : "";
}

unsigned clobj_add_counted_site(rewriter *self, CXCursor cursor, clobj_site site,
                                unsigned counter) {
  clobj_checked_source *checked = self->checked;
  site.counter = counter;
  CXString file;
  libclang.getPresumedLocation(libclang.getCursorLocation(cursor), &file, &site.line, NULL);

  /* Most sites are in the same file as the one before. */
  const char *previous = checked->site_count ? checked->sites[checked->site_count - 1].file : "";
  if (strcmp(previous, libclang.getCString(file)) == 0) {
    site.file = previous;
    libclang.disposeString(file);
  } else {
    site.file = clobj_keep_text(self, file);
  }

  CLOBJ_APPEND(self, sites, site, site);
  return (unsigned)checked->site_count;
}

unsigned clobj_add_site(rewriter *self, CXCursor cursor, clobj_site site) {
  return clobj_add_counted_site(self, cursor, site, self->block);
}

unsigned clobj_add_object(rewriter *self, CXCursor declaration, CXType element) {
  clobj_checked_source *checked = self->checked;
  /* The elements of an array of arrays are counted as if it were flat. */
  while (clobj_is_array(element))
    element = clobj_pointee(element);
  long long size = libclang.Type_getSizeOf(element);
  clobj_named_object object = {clobj_keep_text(self, libclang.getCursorSpelling(declaration)),
                               size > 0 ? (size_t)size : 1};
  if (!*object.name)
    object.name = "(unnamed)";

  CLOBJ_APPEND(self, objects, object, object);
  return (unsigned)checked->object_count - 1 + CLOBJ_FIRST_OBJECT;
}

/* The first of a cursor's data is the declaration's address in clang's tree. */
static int compare_variables(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const variable *)left)->declaration.data[0];
  uintptr_t b = (uintptr_t)((const variable *)right)->declaration.data[0];
  return (a > b) - (a < b);
}

variable *clobj_variable(rewriter *self, CXCursor declaration) {
  variable sought = {.declaration = declaration, .slot = UNKNOWN_SLOT};
  variable **found = tfind(&sought, &self->variables, compare_variables);
  if (found)
    return *found;

  variable *added = malloc(sizeof *added);
  if (added)
    *added = sought;
  if (added && tsearch(added, &self->variables, compare_variables))
    return added;
  free(added);
  if (self->status == CLOBJ_OK)
    self->status = CLOBJ_FAIL(self->error, CLOBJ_ERROR_MEMORY, "out of host memory");
  return NULL;
}
#endif
