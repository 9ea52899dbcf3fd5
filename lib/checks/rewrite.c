/* The rewriter's steps: expand the macros, parse, survey the functions, and rewrite each. */
#include "checks/preprocess.h"
#include "checks/rewriter.h"
#include "source/stream.h"
#include "source/tree.h"

#include <clobj/checks.h>

#include <search.h>
#include <string.h>

void clobj_checked_source_clear(clobj_checked_source *checked) {
  free(checked->text);
  free(checked->options);
  free(checked->functions);
  free(checked->callees);
  free(checked->sites);
  free(checked->objects);
  free(checked->regions);
  clobj_strings_clear(&checked->strings);
  *checked = (clobj_checked_source){0};
}

#ifdef LIBCLANG_LIBRARY

typedef struct rewriting {
  rewriter rewriter;
  char *first_error; /* libclang's */
} rewriting;

static void rewrite_declaration(rewriter *self, CXCursor declaration) {
  if (declaration.kind == CXCursor_FunctionDecl) {
    clobj_rewrite_function(self, declaration);
  } else {
    clobj_rewrite_declaration(self, declaration);
    if (declaration.kind == CXCursor_VarDecl &&
        clobj_space_of(clobj_type_of(declaration)) == IN_GLOBAL)
      self->checked->has_global_variables = true;
  }
}

/* The declarations of the source itself. The caller frees `items`. */
static cursor_list own_declarations(rewriter *self, CXCursor root) {
  cursor_list list = clobj_children(self, root);
  size_t kept = 0;
  for (size_t i = 0; i < list.count; i++)
    if (!libclang.Location_isInSystemHeader(libclang.getCursorLocation(list.items[i])))
      list.items[kept++] = list.items[i];
  list.count = kept;
  return list;
}

static clobj_status rewrite_tree(CXCursor root, void *data, clobj_error *error) {
  rewriting *job = data;
  rewriter *self = &job->rewriter;
  if (job->first_error)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "libclang cannot read it: %s",
                      job->first_error);

  cursor_list declarations = own_declarations(self, root);
  clobj_number_functions(self, declarations);
  clobj_find_divergence(self, declarations);
  for (size_t i = 0; i < declarations.count && self->status == CLOBJ_OK; i++)
    rewrite_declaration(self, declarations.items[i]);
  free(declarations.items);
  clobj_insert(self, strlen(self->text), "\n");
  CLOBJ_TRY(self->status);

  if (self->checked->object_count + CLOBJ_FIRST_OBJECT > 1u << CLOBJ_OBJECT_BITS ||
      self->checked->site_count >= 1u << (32 - CLOBJ_OBJECT_BITS))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "it has too many arrays or accesses");
  return CLOBJ_OK;
}

static clobj_status write_text(rewriting *job, const clobj_unit *expanded,
                               const clobj_target *target, clobj_error *error) {
  rewriter *self = &job->rewriter;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&self->out, &self->checked->text, &length, error));

  /* The device's macros have done their work, and the rest must keep libclang's meaning. */
  clobj_target plain = {target->dialect, target->address_bits, NULL};
  clobj_status status =
      clobj_tree_read_for(expanded, &plain, rewrite_tree, job, &job->first_error, error);
  return clobj_stream_close(self->out, &self->checked->text, status, error);
}

clobj_status clobj_rewrite(const clobj_unit *unit, const clobj_target *target, unsigned checks,
                           clobj_checked_source *checked, clobj_error *error) {
  *checked = (clobj_checked_source){.finds_races = checks & CLOBJ_CHECK_RACES,
                                    .checks_arithmetic = checks & CLOBJ_CHECK_ARITHMETIC,
                                    .counts = checks & CLOBJ_CHECK_COUNTS};
  if (strcasestr(unit->options, "-cl-std=CLC++"))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "C++ for OpenCL cannot be checked");

  clobj_unit expanded;
  clobj_status status = clobj_preprocess(unit, target->macros, &expanded, error);
  rewriting job = {
      .rewriter = {
          .text = expanded.text, .checked = checked, .counting = checked->counts, .error = error}};
  if (status == CLOBJ_OK)
    status = write_text(&job, &expanded, target, error);
  if (status == CLOBJ_OK) {
    checked->options = clobj_format_text(error, "%s-w", expanded.options);
    if (!checked->options)
      status = CLOBJ_ERROR_MEMORY;
  }

  tdestroy(job.rewriter.variables, free);
  free(job.first_error);
  clobj_unit_clear(&expanded);
  return status;
}

#else

clobj_status clobj_rewrite(const clobj_unit *unit, const clobj_target *target, unsigned checks,
                           clobj_checked_source *checked, clobj_error *error) {
  (void)unit, (void)target, (void)checks;
  *checked = (clobj_checked_source){0};
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "checks need libclang, which this build was made without; " LIBCLANG_ADVICE
                    ", and build again");
}
#endif
