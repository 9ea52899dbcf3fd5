#include "discovery/ask.h"

#include <string.h>

static clobj_status call_driver(cl_platform_id platform, cl_device_id device, cl_uint query,
                                size_t size, void *value, size_t *needed, clobj_error *error) {
  if (device)
    return CLOBJ_CALL(error, clGetDeviceInfo, device, query, size, value, needed);
  return CLOBJ_CALL(error, clGetPlatformInfo, platform, query, size, value, needed);
}

clobj_status clobj_ask(cl_platform_id platform, cl_device_id device, cl_uint query, void *reply,
                       size_t *size, clobj_error *error) {
  size_t needed = 0;
  CLOBJ_TRY(call_driver(platform, device, query, 0, NULL, &needed, error));
  char *bytes = clobj_allocate(needed + 1, 1, error);
  if (!bytes)
    return CLOBJ_ERROR_MEMORY;

  clobj_status status = CLOBJ_OK;
  if (needed > 0)
    status = call_driver(platform, device, query, needed, bytes, NULL, error);
  if (status != CLOBJ_OK) {
    free(bytes);
    return status;
  }

  memcpy(reply, &bytes, sizeof bytes);
  if (size)
    *size = needed;
  return CLOBJ_OK;
}

clobj_status clobj_ask_version(cl_platform_id platform, cl_device_id device, cl_uint query,
                               unsigned *version, clobj_error *error) {
  char *text, *rest;
  CLOBJ_TRY(clobj_ask(platform, device, query, &text, NULL, error));
  unsigned long major = strtoul(text + strcspn(text, "0123456789"), &rest, 10);
  unsigned long minor = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
  free(text);

  /* A text without a version is taken for OpenCL 1.0. */
  *version = major ? (unsigned)(100 * major + 10 * minor) : 100;
  return CLOBJ_OK;
}

bool clobj_has_word(const char *list, const char *word) {
  const char *next = list + strspn(list, " ");
  while (*next) {
    size_t length = strcspn(next, " ");
    if (length == strlen(word) && memcmp(next, word, length) == 0)
      return true;

    next += length;
    next += strspn(next, " ");
  }
  return false;
}
