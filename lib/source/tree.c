/* Running the parser as a device's compiler would run, and reporting its errors. */
#include "source/tree.h"

#ifdef LIBCLANG_LIBRARY
#include "core/object.h"
#include "source/depth.h"
#include "source/options.h"
#include "source/stream.h"
#include "source/string_list.h"

#include <string.h>
#include <strings.h>

#define MAX_LOGGED_ERRORS 20

/* ---- Arguments ---- */

#define ADD(...)                                                                                   \
  CLOBJ_TRY(clobj_strings_add(arguments, clobj_format_text(error, __VA_ARGS__), error))

/* The options that change what a source means. The rest are the driver's alone. */
static bool changes_meaning(const char *word) {
  static const char *const flags[] = {"-D", "-U", "-I", "-cl-std="};
  for (size_t i = 0; i < COUNT_OF(flags); i++)
    if (clobj_option_value(word, flags[i]))
      return true;
  return strcmp(word, "-cl-fast-relaxed-math") == 0 || strcmp(word, "-cl-finite-math-only") == 0 ||
         strcmp(word, "-cl-single-precision-constant") == 0;
}

static clobj_status add_extension(clobj_strings *arguments, const char *name, clobj_error *error) {
  ADD("-Xclang");
  ADD("-cl-ext=+%s", name);
  ADD("-D%s=1", name);
  return CLOBJ_OK;
}

static clobj_status add_extensions(clobj_strings *arguments, const clobj_strings *names,
                                   bool features, clobj_error *error) {
  /* OpenCL C 3.0 has a feature macro for each of these extensions, and clang wants both or neither.
   */
  static const char *const pairs[][2] = {{"cl_khr_fp64", "__opencl_c_fp64"},
                                         {"cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"}};
  for (size_t i = 0; i < names->count; i++) {
    const char *name = names->items[i];
    if (features || !clobj_option_value(name, "__opencl_c_"))
      CLOBJ_TRY(add_extension(arguments, name, error));
    if (!features)
      continue;
    for (size_t j = 0; j < COUNT_OF(pairs); j++) {
      if (strcmp(name, pairs[j][0]) == 0)
        CLOBJ_TRY(add_extension(arguments, pairs[j][1], error));
      if (strcmp(name, pairs[j][1]) == 0)
        CLOBJ_TRY(add_extension(arguments, pairs[j][0], error));
    }
  }
  return CLOBJ_OK;
}

static clobj_status add_dialect(clobj_strings *arguments, const clobj_dialect *dialect,
                                bool features, clobj_error *error) {
  ADD("-D__OPENCL_VERSION__=%u", dialect ? dialect->version : 300);
  if (!dialect || dialect->images)
    ADD("-D__IMAGE_SUPPORT__=1");
  if (!dialect || !dialect->extensions)
    return CLOBJ_OK;
  ADD("-Xclang");
  ADD("-cl-ext=-all");
  if (features && dialect->images)
    CLOBJ_TRY(add_extension(arguments, "__opencl_c_images", error));
  clobj_strings names = {0};
  clobj_status status = clobj_options_split(&names, dialect->extensions, error);
  if (status == CLOBJ_OK)
    status = add_extensions(arguments, &names, features, error);
  clobj_strings_clear(&names);
  return status;
}

/* Warnings are off, except those that the options make errors with -Werror=NAME. */
static clobj_status add_warnings(clobj_strings *arguments, const clobj_strings *options,
                                 clobj_error *error) {
  bool has_errors = false;
  for (size_t i = 0; i < options->count; i++)
    if (clobj_option_value(options->items[i], "-Werror=")) {
      ADD("%s", options->items[i]);
      has_errors = true;
    }
  if (!has_errors)
    ADD("-w");
  return CLOBJ_OK;
}

static clobj_status add_arguments(clobj_strings *arguments, const clobj_strings *options,
                                  const clobj_target *target, unsigned language,
                                  clobj_error *error) {
  static const char *const fixed[] = {"-xcl",
                                      "-nostdinc",
                                      "-ferror-limit=0",
                                      "-fno-spell-checking",
                                      "-Xclang",
                                      "-disable-pragma-debug-crash"};
  for (size_t i = 0; i < COUNT_OF(fixed); i++)
    ADD("%s", fixed[i]);
  ADD("-isystem%s", clobj_libclang_include());
  /* OpenCL fixes the size and alignment of every other type, so any 32-bit target serves. */
  if (target->address_bits == 32)
    ADD("--target=i686-linux-gnu");
  if (target->macros)
    ADD("-include" LIBCLANG_MACRO_FILE);
  /* OpenCL 2.1 and 2.2 have no OpenCL C of their own. */
  ADD("-cl-std=CL%u.%u", language / 100, language < 200 ? language / 10 % 10 : 0);

  /* Whether the language has feature macros, such as __opencl_c_images. */
  bool features = language >= 300;
  for (size_t i = 0; i < options->count; i++) {
    const char *standard = clobj_option_value(options->items[i], "-cl-std=");
    if (standard)
      features = strcasecmp(standard, "CL3.0") == 0 || strcasecmp(standard, "CLC++2021") == 0;
  }
  CLOBJ_TRY(add_dialect(arguments, target->dialect, features, error));
  for (size_t i = 0; i < options->count; i++)
    if (changes_meaning(options->items[i]))
      ADD("%s", options->items[i]);
  return add_warnings(arguments, options, error);
}

/* ---- Diagnostics ---- */

static bool has_text(CXString string, const char *part) {
  bool found = strstr(libclang.getCString(string), part);
  libclang.disposeString(string);
  return found;
}

static void log_error(FILE *log, CXDiagnostic diagnostic) {
  CXString file, message = libclang.getDiagnosticSpelling(diagnostic);
  unsigned line, column;
  libclang.getPresumedLocation(libclang.getDiagnosticLocation(diagnostic), &file, &line, &column);
  if (line)
    fprintf(log, "%s:%u:%u: ", libclang.getCString(file), line, column);
  const char *text = libclang.getCString(message);
  fprintf(log, "error: %s%s\n", text,
          strstr(text, "' file not found") ? "; name its folder with -I" : "");
  libclang.disposeString(file);
  libclang.disposeString(message);
}

/* "User-Defined" is the category of #error. */
static clobj_status kind_of(CXDiagnostic diagnostic) {
  if (has_text(libclang.getDiagnosticCategoryText(diagnostic), "Preprocessor") ||
      has_text(libclang.getDiagnosticCategoryText(diagnostic), "User-Defined"))
    return CLOBJ_ERROR_PREPROCESS;
  return CLOBJ_ERROR_SYNTAX;
}

/* Logs the errors, and returns the kind of the first. */
static clobj_status log_errors(FILE *log, CXTranslationUnit tree, bool *fatal) {
  clobj_status kind = CLOBJ_OK;
  for (unsigned i = 0, logged = 0, count = libclang.getNumDiagnostics(tree); i < count; i++) {
    CXDiagnostic diagnostic = libclang.getDiagnostic(tree, i);
    enum CXDiagnosticSeverity severity = libclang.getDiagnosticSeverity(diagnostic);
    *fatal |= severity == CXDiagnostic_Fatal;
    if (severity >= CXDiagnostic_Error && logged++ < MAX_LOGGED_ERRORS)
      log_error(log, diagnostic);
    if (severity >= CXDiagnostic_Error && kind == CLOBJ_OK)
      kind = kind_of(diagnostic);
    libclang.disposeDiagnostic(diagnostic);
  }
  return kind;
}

/* clang carries on from an unknown type as if it were int, so such a signature is not to be used.
 */
static enum CXChildVisitResult find_invalid(CXCursor cursor, CXCursor parent, CXClientData found) {
  (void)parent;
  if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_CompoundStmt)
    return CXChildVisit_Continue;
  *(bool *)found |= libclang.isInvalidDeclaration(cursor) != 0;
  return CXChildVisit_Recurse;
}

/* Fails with the first error that libclang found, and the log of them all. */
static clobj_status report_errors(CXTranslationUnit tree, bool *fatal, clobj_error *error) {
  FILE *out;
  char *log = NULL;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, &log, &length, error));
  clobj_status kind = log_errors(out, tree, fatal);
  clobj_status status = clobj_stream_close(out, &log, CLOBJ_OK, error);

  if (status == CLOBJ_OK && kind != CLOBJ_OK) {
    status = CLOBJ_FAIL(error, kind, "%.*s", (int)strcspn(log, "\n"), log);
    if (error) {
      error->log = log;
      return status;
    }
  }
  free(log);
  return status;
}

/* ---- Parsing ---- */

/* One parse, and what is done with its tree. */
typedef struct reading {
  const clobj_unit *unit;
  const clobj_target *target;
  bool lenient;       /* errors pass if they leave every declaration valid */
  char **first_error; /* if not NULL, all errors pass, and the first is stored here */
  clobj_tree_reader *read;
  void *result;
  clobj_error *error;
  clobj_status status;
} reading;

static bool has_invalid_declaration(CXTranslationUnit tree) {
  bool found = false;
  libclang.visitChildren(libclang.getTranslationUnitCursor(tree), find_invalid, &found);
  return found;
}

/* Fails if the tree has errors that this reading does not let pass. */
static clobj_status check_errors(const reading *self, CXTranslationUnit tree, clobj_error *error) {
  bool fatal = false;
  clobj_error found;
  clobj_status status = report_errors(tree, &fatal, &found);
  if (status == CLOBJ_OK)
    return CLOBJ_OK;

  if (status != CLOBJ_ERROR_MEMORY && self->first_error) {
    clobj_error_clear(&found);
    *self->first_error = clobj_copy_text(found.message, error);
    return *self->first_error ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  }
  if (status != CLOBJ_ERROR_MEMORY && self->lenient && !fatal && !has_invalid_declaration(tree))
    status = CLOBJ_OK;
  if (status != CLOBJ_OK && error)
    *error = found;
  else
    clobj_error_clear(&found);
  return status;
}

static clobj_status parse_as(const reading *self, unsigned language, CXTranslationUnit *tree,
                             clobj_error *error) {
  clobj_strings options = {0}, arguments = {0};
  clobj_status status = clobj_options_split(&options, self->unit->options, error);
  if (status == CLOBJ_OK)
    status = add_arguments(&arguments, &options, self->target, language, error);
  if (status == CLOBJ_OK)
    status =
        clobj_libclang_parse(self->unit, self->target->macros, (const char *const *)arguments.items,
                             (int)arguments.count, tree, error);
  clobj_strings_clear(&options);
  clobj_strings_clear(&arguments);
  CLOBJ_TRY(status);

  status = check_errors(self, *tree, error);
  if (status != CLOBJ_OK)
    libclang.disposeTranslationUnit(*tree);
  return status;
}

static void *parse_and_read(void *data) {
  reading *self = data;
  CXTranslationUnit tree;
  unsigned language = self->target->dialect ? self->target->dialect->language : 0;
  self->status = parse_as(self, language ? language : 120, &tree, self->error);

  /* With no device to say which language is meant, a source may be in either. */
  if (self->status == CLOBJ_ERROR_SYNTAX && !language &&
      parse_as(self, 300, &tree, NULL) == CLOBJ_OK) {
    clobj_error_clear(self->error);
    self->status = CLOBJ_OK;
  }
  if (self->status == CLOBJ_OK) {
    self->status = self->read(libclang.getTranslationUnitCursor(tree), self->result, self->error);
    libclang.disposeTranslationUnit(tree);
  }
  return NULL;
}

clobj_status clobj_tree_read(const char *text, size_t length, const clobj_parse_options *options,
                             clobj_tree_reader *read, void *result, clobj_error *error) {
  static const clobj_parse_options defaults;
  options = options ? options : &defaults;
  clobj_unit unit;
  CLOBJ_TRY(clobj_unit_prepare(text, length, options->name, options->build_options,
                               options->headers, options->header_count, &unit, error));

  clobj_target target = {.dialect = options->dialect};
  reading job = {.unit = &unit,
                 .target = &target,
                 .lenient = options->lenient,
                 .read = read,
                 .result = result,
                 .error = error};
  clobj_on_deep_stack(parse_and_read, &job);
  clobj_unit_clear(&unit);
  return job.status;
}

clobj_status clobj_tree_read_for(const clobj_unit *unit, const clobj_target *target,
                                 clobj_tree_reader *read, void *result, char **first_error,
                                 clobj_error *error) {
  reading job = {.unit = unit,
                 .target = target,
                 .first_error = first_error,
                 .read = read,
                 .result = result,
                 .error = error};
  *first_error = NULL;
  clobj_on_deep_stack(parse_and_read, &job);
  return job.status;
}
#endif
