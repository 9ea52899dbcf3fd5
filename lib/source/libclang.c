#include "source/libclang.h"

#ifdef LIBCLANG_LIBRARY
#include "core/object.h"
#include "source/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct clobj_libclang libclang;

/* Creating an index changes the signal handlers, so it is done once. An index is not thread-safe,
 * so it has a lock. */
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static CXIndex shared_index;

static const char *setting(const char *variable, const char *otherwise) {
  const char *value = secure_getenv(variable);
  return value && *value ? value : otherwise;
}

const char *clobj_libclang_include(void) {
  return setting("CLOBJ_CLANG_INCLUDE", LIBCLANG_INCLUDE);
}

static clobj_status unavailable(const char *reason, const char *variable, clobj_error *error) {
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_UNSUPPORTED, CL_COMPILER_NOT_AVAILABLE,
                         "reading a kernel's source needs libclang: %s; " LIBCLANG_ADVICE
                         ", or set %s to where it is",
                         reason, variable);
}

static bool find_functions(void *library) {
#define LIBCLANG_ROW(name) {"clang_" #name, &libclang.name},
  static const struct {
    const char *name;
    void *member;
  } functions[] = {LIBCLANG_FUNCTIONS(LIBCLANG_ROW)};
  for (size_t i = 0; i < COUNT_OF(functions); i++) {
    void *function = dlsym(library, functions[i].name);
    if (!function)
      return false;
    memcpy(functions[i].member, &function, sizeof function);
  }
  return true;
}

static clobj_status load(clobj_error *error) {
  /* If opencl-c-base.h is missing, libclang still parses, but reads types such as float4 as int. */
  char header[PATH_MAX];
  snprintf(header, sizeof header, "%s/opencl-c-base.h", clobj_libclang_include());
  if (access(header, R_OK) != 0)
    return unavailable("the folder of its opencl-c-base.h is missing", "CLOBJ_CLANG_INCLUDE",
                       error);
  /* Were its symbols global, a driver built on another LLVM would call them and crash. */
  void *library = dlopen(setting("CLOBJ_LIBCLANG", LIBCLANG_LIBRARY), RTLD_LAZY | RTLD_LOCAL);
  if (!library || !find_functions(library))
    return unavailable(dlerror(), "CLOBJ_LIBCLANG", error);
  /* Without this, libclang parses on a thread of its own, whose stack of 8 MiB is too small. */
  setenv("LIBCLANG_NOTHREADS", "1", 0);
  shared_index = libclang.createIndex(0, 0);
  /* Creating the index replaced the host's signal handlers. This puts them back. */
  libclang.toggleCrashRecovery(0);
  return CLOBJ_OK;
}

clobj_status clobj_libclang_parse(const clobj_unit *unit, const char *macros,
                                  const char *const *arguments, int count, CXTranslationUnit *tree,
                                  clobj_error *error) {
  struct CXUnsavedFile files[] = {{UNNAMED_SOURCE, unit->text, unit->length},
                                  {LIBCLANG_MACRO_FILE, macros, macros ? strlen(macros) : 0}};
  unsigned file_count = macros ? 2 : 1;

  pthread_mutex_lock(&index_lock);
  clobj_status status = shared_index ? CLOBJ_OK : load(error);
  if (status == CLOBJ_OK &&
      libclang.parseTranslationUnit2(shared_index, UNNAMED_SOURCE, arguments, count, files,
                                     file_count, CXTranslationUnit_None, tree) != CXError_Success)
    status =
        CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_BUILD_OPTIONS,
                        "the source cannot be read with the build options '%s'", unit->options);
  pthread_mutex_unlock(&index_lock);
  return status;
}

char *clobj_libclang_text(CXString string, clobj_error *error) {
  const char *text = libclang.getCString(string);
  char *copy = clobj_copy_text(text ? text : "", error);
  libclang.disposeString(string);
  return copy;
}
#endif
