/* No file is kept open, because an application may close descriptors that are not its own. */
#include "layer/store.h"
#include "layer/table.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A longer name is cut short in the summary. */
enum { MAX_NAME_BYTES = 2048 };

store_totals *totals;
bool is_tracing;

static char *folder, *kernel_patterns, *launch_ranges;
static uint64_t limit;

static void make_path(char path[PATH_MAX], const char *subfolder, const char *name) {
  snprintf(path, PATH_MAX, "%s/%s%s", folder, subfolder, name);
}

/* Under `ulimit -f`, a write past the limit would end the application with a signal. */
static bool may_grow_to(uint64_t size) {
  struct rlimit most;
  if (getrlimit(RLIMIT_FSIZE, &most) != 0 || size <= most.rlim_cur)
    return true;
  errno = EFBIG;
  return false;
}

static bool write_all(int fd, const char *data, size_t size) {
  while (size > 0) {
    ssize_t written = write(fd, data, size);
    if (written < 0 && errno == EINTR)
      continue;
    if (written <= 0)
      return false;
    data += written;
    size -= (size_t)written;
  }
  return true;
}

/* Writes a file so that it appears whole or not at all. One that exists is left alone. Returns 0 or
 * an errno value. */
static int create_file(const char *path, const void *data, size_t size) {
  char partial[PATH_MAX];
  snprintf(partial, sizeof partial, "%s/data/partial-XXXXXX", folder);
  int fd = may_grow_to(size) ? mkostemp(partial, O_CLOEXEC) : -1;
  if (fd < 0)
    return errno;

  int code = write_all(fd, data, size) ? 0 : errno;
  if (close(fd) != 0 && !code)
    code = errno;

  /* Some file systems have no links. There two processes may race, and one's counts are lost. */
  if (!code && link(partial, path) != 0 && errno != EEXIST && rename(partial, path) != 0)
    code = errno;
  unlink(partial);
  return code;
}

/* NULL, with errno set, on failure. */
static void *map_file(const char *path, size_t size) {
  struct stat info;
  int fd = open(path, O_RDWR | O_CLOEXEC);
  if (fd < 0)
    return NULL;

  void *memory = MAP_FAILED;
  errno = EIO;
  if (fstat(fd, &info) == 0 && (size_t)info.st_size >= size)
    memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  return memory == MAP_FAILED ? NULL : memory;
}

/* A copy, since the application may change its environment. */
static char *read_variable(const char *name) {
  const char *value = secure_getenv(name);
  return clobj_copy_text(value ? value : "", NULL);
}

bool store_open(void) {
  const char *limit_text = secure_getenv("CLOBJ_CAPTURE_LIMIT");
  const char *trace_text = secure_getenv("CLOBJ_CAPTURE_TRACE");
  folder = read_variable("CLOBJ_CAPTURE");
  kernel_patterns = read_variable("CLOBJ_CAPTURE_KERNELS");
  launch_ranges = read_variable("CLOBJ_CAPTURE_LAUNCHES");
  if (!limit_text || !folder || !folder[0] || !kernel_patterns || !launch_ranges)
    return false;
  limit = strtoull(limit_text, NULL, 10);
  is_tracing = trace_text && strcmp(trace_text, "1") == 0;

  char path[PATH_MAX];
  make_path(path, "", "totals");
  totals = map_file(path, sizeof *totals);
  if (totals)
    totals->processes++;
  return totals != NULL;
}

bool store_wants_kernel(const char *name) {
  char pattern[MAX_NAME_BYTES];
  for (const char *at = kernel_patterns, *end; (end = strchr(at, '\n')); at = end + 1) {
    snprintf(pattern, sizeof pattern, "%.*s", (int)(end - at), at);
    if (fnmatch(pattern, name, 0) == 0)
      return true;
  }
  return false;
}

bool store_wants_launch(uint64_t number) {
  for (char *at = launch_ranges; *at; at++) {
    uint64_t first = strtoull(at, &at, 10);
    if (*at != '-')
      return false;
    uint64_t last = strtoull(at + 1, &at, 10);
    if (number >= first && number <= last)
      return true;
    if (*at != ',')
      return false;
  }
  return false;
}

void store_stop(uint64_t reason) {
  uint64_t none = 0;
  atomic_compare_exchange_strong(&totals->stopped, &none, reason);
}

bool store_exceeds_limit(uint64_t bytes) { return bytes > limit; }

/* Counts bytes against the limit, unless they would pass it. */
static bool take_room(uint64_t bytes) {
  if (atomic_fetch_add(&totals->used_bytes, bytes) + bytes <= limit)
    return true;
  totals->used_bytes -= bytes;
  return false;
}

static kernel_counters *map_counters(const char *key, const char *name) {
  static kernel_counters dummy;
  struct {
    kernel_counters counters;
    char name[MAX_NAME_BYTES];
  } file = {0};
  snprintf(file.name, sizeof file.name, "%s", name);

  char path[PATH_MAX];
  make_path(path, "kernels/", key);
  int code = 0;
  if (access(path, F_OK) != 0)
    code = create_file(path, &file, sizeof file.counters + strlen(file.name));

  kernel_counters *counters = code ? NULL : map_file(path, sizeof *counters);
  if (counters)
    return counters;
  store_stop((uint64_t)(code ? code : errno));
  return &dummy;
}

kernel_counters *store_counters(const char key[CLOBJ_DIGEST_TEXT], const char *name) {
  char start[2 * sizeof(uintptr_t) + 1];
  snprintf(start, sizeof start, "%.*s", (int)sizeof start - 1, key);
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the table never follows its handles. */
  const void *hash = (const void *)(uintptr_t)strtoull(start, NULL, 16);

  kernel_counters *_Atomic *known = table_add(HANDLE_COUNTERS, hash, sizeof *known);
  if (!known)
    return map_counters(key, name);
  if (!*known)
    *known = map_counters(key, name);
  return *known;
}

uint64_t store_data(const void *data, size_t size, char digest[CLOBJ_DIGEST_TEXT]) {
  char path[PATH_MAX];
  clobj_digest(data, size, digest);
  make_path(path, "data/", digest);
  if (access(path, F_OK) == 0)
    return 0;

  if (!take_room(size))
    return STOPPED_BY_LIMIT;
  int code = create_file(path, data, size);
  if (code)
    totals->used_bytes -= size;
  return (uint64_t)code;
}

/* One write to a file that is opened for appending does not mix with those of other processes. */
static void append(const char *name, const char *text, size_t length) {
  char path[PATH_MAX];
  struct stat info;
  make_path(path, "", name);
  int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (fd < 0 || fstat(fd, &info) != 0 || !may_grow_to((uint64_t)info.st_size + length) ||
      !write_all(fd, text, length))
    store_stop((uint64_t)errno);
  if (fd >= 0)
    close(fd);
}

void store_entry(json_object *entry) {
  const char *text = entry ? clobj_json_text(entry, NULL) : NULL;
  /* The first newline ends any line that a full disk has cut short. */
  char *line = text ? clobj_format_text(NULL, "\n%s\n", text) : NULL;
  json_object_put(entry);
  if (!line) {
    store_stop(ENOMEM);
    return;
  }

  /* An entry is written even past the limit, as it may complete a launch that is stored already. */
  if (!take_room(strlen(line)))
    store_stop(STOPPED_BY_LIMIT);
  append("journal", line, strlen(line));
  free(line);
}

void store_trace(const char *lines, size_t length) {
  if (totals->stopped)
    return;
  if (take_room(length))
    append("trace", lines, length);
  else
    store_stop(STOPPED_BY_LIMIT);
}
