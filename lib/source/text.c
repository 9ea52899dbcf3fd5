#include "source/text.h"

#include "core/object.h"
#include "source/raw_string.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDARD_INPUT "standard input"
#define READ_BYTES 65536

clobj_status clobj_text_too_large(const char *name, clobj_error *error) {
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                    "%s is too large: a source with its includes may hold %zu MiB", name,
                    CLOBJ_MAX_SOURCE_BYTES >> 20);
}

static bool starts_with(const char *bytes, size_t length, const char *mark, size_t size) {
  return length >= size && memcmp(bytes, mark, size) == 0;
}

/* "UTF-16" or "UTF-32", known by a byte-order mark or by how ASCII looks in them; else NULL. */
static const char *wide_encoding(const char *bytes, size_t length) {
  if (starts_with(bytes, length, "\xFF\xFE\0\0", 4) ||
      starts_with(bytes, length, "\0\0\xFE\xFF", 4))
    return "UTF-32";
  if (starts_with(bytes, length, "\xFF\xFE", 2) || starts_with(bytes, length, "\xFE\xFF", 2))
    return "UTF-16";
  if (length < 4)
    return NULL;

  /* In UTF-16, every second byte of ASCII text is zero. */
  bool little_endian = bytes[0] && !bytes[1] && bytes[2] && !bytes[3];
  bool big_endian = !bytes[0] && bytes[1] && !bytes[2] && bytes[3];
  return little_endian || big_endian ? "UTF-16" : NULL;
}

static clobj_status check_is_text(const char *bytes, size_t length, const char *name,
                                  clobj_error *error) {
  if (length > CLOBJ_MAX_SOURCE_BYTES)
    return clobj_text_too_large(name, error);
  const char *encoding = wide_encoding(bytes, length);
  if (encoding)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%s is saved as %s; save it as UTF-8", name,
                      encoding);
  const char *nul = length ? memchr(bytes, 0, length) : NULL;
  if (!nul)
    return CLOBJ_OK;
  size_t line = 1;
  for (const char *at = bytes; at < nul; at++)
    line += *at == '\n';
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%s has a NUL byte on line %zu, so it is not text",
                    name, line);
}

clobj_status clobj_text_clean(const char *bytes, size_t length, const char *name, char **text,
                              clobj_error *error) {
  CLOBJ_TRY(check_is_text(bytes, length, name ? name : "the source", error));
  char *clean = clobj_allocate(length + 2, 1, error);
  if (!clean)
    return CLOBJ_ERROR_MEMORY;
  size_t used = 0;
  for (size_t i = starts_with(bytes, length, "\xEF\xBB\xBF", 3) ? 3 : 0; i < length; i++) {
    if (bytes[i] != '\r')
      clean[used++] = bytes[i];
    else if (i + 1 == length || bytes[i + 1] != '\n')
      clean[used++] = '\n';
  }
  if (used && clean[used - 1] != '\n')
    clean[used] = '\n';
  clobj_unwrap_raw_strings(clean);
  *text = clean;
  return CLOBJ_OK;
}

static clobj_status unreadable(const char *name, clobj_error *error) {
  char reason[128];
  return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot read %s: %s", name,
                    strerror_r(errno, reason, sizeof reason));
}

/* The caller frees `*bytes` in any case. A pipe has no size, so the limit is also checked while
 * reading. */
static clobj_status read_all(int file, const char *name, char **bytes, size_t *length,
                             clobj_error *error) {
  struct stat info;
  if (fstat(file, &info) != 0)
    return unreadable(name, error);
  if (S_ISDIR(info.st_mode))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "%s is a folder, not a kernel file", name);
  for (size_t capacity = 0;;) {
    if ((size_t)info.st_size > CLOBJ_MAX_SOURCE_BYTES || *length > CLOBJ_MAX_SOURCE_BYTES)
      return clobj_text_too_large(name, error);
    CLOBJ_TRY(clobj_reserve(bytes, &capacity, *length + READ_BYTES, 1, error));
    ssize_t got = read(file, *bytes + *length, READ_BYTES);
    if (got == 0)
      return CLOBJ_OK;
    if (got < 0)
      return errno == EINTR ? CLOBJ_FAIL(error, CLOBJ_ERROR_INTERRUPTED, "interrupted")
                            : unreadable(name, error);
    *length += (size_t)got;
  }
}

clobj_status clobj_text_load(const char *path, char **text, clobj_error *error) {
  const char *name = path ? path : STANDARD_INPUT;
  int file = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
  if (file < 0)
    return unreadable(name, error);
  char *bytes = NULL;
  size_t length = 0;
  clobj_status status = read_all(file, name, &bytes, &length, error);
  if (path)
    close(file);
  if (status == CLOBJ_OK)
    status = clobj_text_clean(bytes, length, name, text, error);
  free(bytes);
  return status;
}

clobj_status clobj_text_read(const char *path, char **text, clobj_error *error) {
  char *clean = NULL;
  CLOBJ_TRY(clobj_text_load(path, &clean, error));
  if (!clean[strspn(clean, " \t\n")]) {
    free(clean);
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%s is empty", path ? path : STANDARD_INPUT);
  }
  *text = clean;
  return CLOBJ_OK;
}
