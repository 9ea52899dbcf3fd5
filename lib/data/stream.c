#include "data/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static clobj_status fail(const char *verb, const char *path, clobj_error *error) {
  char reason[128];
  return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot %s %s: %s", verb, path,
                    strerror_r(errno, reason, sizeof reason));
}

clobj_status clobj_open_input(const char *path, FILE **file, size_t *size, clobj_error *error) {
  /* Opening a pipe could wait for ever, so the kind of file is checked first. */
  struct stat facts;
  if (stat(path, &facts) != 0)
    return fail("read", path, error);
  if (!S_ISREG(facts.st_mode))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot read %s: it is %s", path,
                      S_ISDIR(facts.st_mode) ? "a folder"
                                             : "a pipe or a device; save it to a file");
  *size = (size_t)facts.st_size;
  *file = fopen(path, "rbe");
  return *file ? CLOBJ_OK : fail("read", path, error);
}

clobj_status clobj_open_output(const char *path, FILE **file, clobj_error *error) {
  *file = fopen(path, "wbe");
  return *file ? CLOBJ_OK : fail("write", path, error);
}

clobj_status clobj_close_output(FILE *file, const char *path, clobj_status status,
                                clobj_error *error) {
  bool failed = ferror(file);
  return fclose(file) != 0 || failed ? fail("write", path, error) : status;
}
