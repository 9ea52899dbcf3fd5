#include "worker/prelude.h"
#include "object/oclgrind.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

clobj_status prelude_add(const char *source, clobj_error *error) {
  /* The file stays open, for every build to read. The pragma keeps its warnings out of the log. */
  int file = memfd_create("prelude", MFD_CLOEXEC);
  if (file < 0 || dprintf(file, "#pragma clang system_header\n%s", source) < 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot write a header for Oclgrind: %s",
                      strerror(errno));

  char option[64];
  snprintf(option, sizeof option, "-include /proc/self/fd/%d", file);
  return clobj_oclgrind_add_options(option, error);
}
