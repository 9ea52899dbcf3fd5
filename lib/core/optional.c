#include "core/optional.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *open_library(const clobj_optional_library *library) {
  const char *chosen = secure_getenv(library->variable);
  if (chosen && chosen[0])
    return dlopen(chosen, RTLD_LAZY | RTLD_LOCAL);

  void *handle = NULL;
  for (const char *const *file = library->files; *file && !handle; file++)
    handle = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
  return handle;
}

static bool find_symbols(void *handle, const clobj_symbol *symbols) {
  for (; symbols->name; symbols++) {
    void *address = dlsym(handle, symbols->name);
    if (!address)
      return false;
    memcpy(symbols->pointer, &address, sizeof address);
  }
  return true;
}

clobj_status clobj_optional_load(clobj_optional_library *library, clobj_error *error) {
  pthread_mutex_lock(&lock);
  if (!library->loaded) {
    void *handle = open_library(library);
    library->loaded = handle && find_symbols(handle, library->symbols);
  }
  bool loaded = library->loaded;
  pthread_mutex_unlock(&lock);

  if (loaded)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "%s needs %s; install it (on Debian, %s), or set %s to its file (%s)",
                    library->feature, library->name, library->package, library->variable,
                    dlerror());
}
