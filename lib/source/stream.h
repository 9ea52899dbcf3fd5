/* Text that is built up with stdio. */
#ifndef CLOBJ_SOURCE_STREAM_H
#define CLOBJ_SOURCE_STREAM_H

#include <clobj/error.h>

#include <stdio.h>

static inline clobj_status clobj_stream_open(FILE **out, char **text, size_t *length,
                                             clobj_error *error) {
  *out = open_memstream(text, length);
  return *out ? CLOBJ_OK : CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
}

/* Returns `status`, or else a failure of any write. The text is the caller's to free either way. */
static inline clobj_status clobj_stream_close(FILE *out, char *const *text, clobj_status status,
                                              clobj_error *error) {
  bool failed = ferror(out);
  if ((fclose(out) != 0 || failed || !*text) && status == CLOBJ_OK)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  return status;
}

#endif
