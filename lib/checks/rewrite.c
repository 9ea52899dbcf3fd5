/* The rewriter's steps: expand the macros, parse, rewrite each function, and put the parts
 * together. */
#include "checks/preprocess.h"
#include "checks/rewriter.h"
#include "source/stream.h"
#include "source/tree.h"

#include <search.h>
#include <string.h>

void clobj_checked_source_clear(clobj_checked_source *checked) {
  free(checked->text);
  free(checked->options);
  free(checked->sites);
  free(checked->objects);
  clobj_strings_clear(&checked->strings);
  *checked = (clobj_checked_source){0};
}

#ifdef LIBCLANG_LIBRARY

/* The text of the two files that begin every checked source. */
__asm__(".pushsection .rodata\n"
        "clobj_runtime_text:\n"
        ".incbin \"lib/checks/report.h\"\n"
        ".incbin \"lib/checks/runtime.cl\"\n"
        ".byte 0\n"
        ".popsection");
extern const char clobj_runtime_text[] __attribute__((visibility("hidden")));

/* A faulty access is sent to scratch memory of its own size, which may be local or private. */
enum { MAX_ACCESS_BYTES = 16 << 10 };
enum { LEAST_ARRAY_ALIGNMENT = 16 };

/* The parts of the checked text. */
typedef struct rewriting {
  rewriter rewriter;
  char *definitions, *body;
  size_t definitions_length, body_length;
  FILE *definitions_out;
  char *first_error; /* libclang's */
} rewriting;

static void rewrite_declaration(rewriting *job, CXCursor declaration, unsigned number) {
  rewriter *self = &job->rewriter;
  if (libclang.Location_isInSystemHeader(libclang.getCursorLocation(declaration)))
    return;
  if (declaration.kind == CXCursor_FunctionDecl) {
    clobj_rewrite_function(self, declaration, number, job->definitions_out);
  } else if (declaration.kind == CXCursor_VarDecl) {
    clobj_align_array(self, declaration);
    if (clobj_space_of(clobj_type_of(declaration)) == GLOBAL)
      self->has_global_variables = true;
  }
}

static size_t scratch_size(const rewriter *self, memory_space space) {
  size_t blocks = (self->scratch[space] + CLOBJ_SCRATCH_ALIGNMENT - 1) / CLOBJ_SCRATCH_ALIGNMENT;
  return (blocks > 0 ? blocks : 1) * CLOBJ_SCRATCH_ALIGNMENT;
}

/* The macros by which runtime.cl leaves out what this source does not need. */
static void define_needs(const rewriter *self, FILE *out) {
  fprintf(out, "#define CLOBJ_GLOBAL_SCRATCH %zu\n", scratch_size(self, GLOBAL));
  fprintf(out, "#define CLOBJ_CONSTANT_SCRATCH %zu\n", scratch_size(self, CONSTANT));
  fprintf(out, "#define CLOBJ_LOCAL_SCRATCH %zu\n", self->scratch[LOCAL]);
  fprintf(out, "#define CLOBJ_PRIVATE_SCRATCH %zu\n", self->scratch[PRIVATE]);
  fprintf(out, "#define CLOBJ_SEARCHES %d\n", self->has_unknown_pointers);
  fprintf(out, "#define CLOBJ_HAS_GROUP_LOOPS %d\n", self->has_group_loops);
  fprintf(out, "#define CLOBJ_HAS_GLOBAL_VARIABLES %d\n", self->has_global_variables);
  fprintf(out, "#define CLOBJ_CHECKS_ALIGNMENT %d\n", self->cast_alignment > 0);

  size_t alignment = self->cast_alignment;
  if (alignment == 0)
    fputs("#define CLOBJ_ALIGNED\n", out);
  else
    fprintf(out, "#define CLOBJ_ALIGNED __attribute__((aligned(%zu)))\n",
            alignment > LEAST_ARRAY_ALIGNMENT ? alignment : LEAST_ARRAY_ALIGNMENT);
}

static clobj_status rewrite_tree(CXCursor root, void *data, clobj_error *error) {
  rewriting *job = data;
  rewriter *self = &job->rewriter;
  if (job->first_error)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "libclang cannot read it: %s",
                      job->first_error);

  cursor_list declarations = clobj_children(self, root);
  for (size_t i = 0; i < declarations.count && self->status == CLOBJ_OK; i++)
    rewrite_declaration(job, declarations.items[i], (unsigned)i + 1);
  free(declarations.items);
  clobj_insert(self, strlen(self->text), "\n");
  CLOBJ_TRY(self->status);

  if (self->checked->object_count + CLOBJ_FIRST_OBJECT > 1u << CLOBJ_OBJECT_BITS ||
      self->checked->site_count >= 1u << (32 - CLOBJ_OBJECT_BITS))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "it has too many arrays or accesses");
  if (self->scratch[LOCAL] > MAX_ACCESS_BYTES || self->scratch[PRIVATE] > MAX_ACCESS_BYTES ||
      self->scratch[CONSTANT] > MAX_ACCESS_BYTES)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "it has a struct of more than %d bytes outside of global memory",
                      MAX_ACCESS_BYTES);
  define_needs(self, job->definitions_out);
  self->checked->global_scratch = scratch_size(self, GLOBAL);
  return CLOBJ_OK;
}

static clobj_status write_parts(rewriting *job, const clobj_unit *expanded,
                                const clobj_target *target, clobj_error *error) {
  rewriter *self = &job->rewriter;
  CLOBJ_TRY(
      clobj_stream_open(&job->definitions_out, &job->definitions, &job->definitions_length, error));
  clobj_status status = clobj_stream_open(&self->out, &job->body, &job->body_length, error);
  if (status == CLOBJ_OK) {
    /* The device's macros have done their work, and the rest must keep libclang's meaning. */
    clobj_target plain = {target->dialect, target->address_bits, NULL};
    status = clobj_tree_read_for(expanded, &plain, rewrite_tree, job, &job->first_error, error);
    status = clobj_stream_close(self->out, &job->body, status, error);
  }
  return clobj_stream_close(job->definitions_out, &job->definitions, status, error);
}

clobj_status clobj_rewrite(const clobj_unit *unit, const clobj_target *target,
                           clobj_checked_source *checked, clobj_error *error) {
  *checked = (clobj_checked_source){0};
  if (strcasestr(unit->options, "-cl-std=CLC++"))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "C++ for OpenCL cannot be checked");

  clobj_unit expanded;
  clobj_status status = clobj_preprocess(unit, target->macros, &expanded, error);
  rewriting job = {.rewriter = {.text = expanded.text, .checked = checked, .error = error}};
  if (status == CLOBJ_OK)
    status = write_parts(&job, &expanded, target, error);
  if (status == CLOBJ_OK) {
    checked->text =
        clobj_format_text(error, "%s%s%s", job.definitions, clobj_runtime_text, job.body);
    checked->options = clobj_format_text(error, "%s-w", expanded.options);
    if (!checked->text || !checked->options)
      status = CLOBJ_ERROR_MEMORY;
  }

  tdestroy(job.rewriter.variables, free);
  free(job.definitions);
  free(job.body);
  free(job.first_error);
  clobj_unit_clear(&expanded);
  return status;
}

#else

clobj_status clobj_rewrite(const clobj_unit *unit, const clobj_target *target,
                           clobj_checked_source *checked, clobj_error *error) {
  (void)unit, (void)target;
  *checked = (clobj_checked_source){0};
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "checks need libclang, which this build was made without; " LIBCLANG_ADVICE
                    ", and build again");
}
#endif
