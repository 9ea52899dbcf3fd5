/* numpy's .npz files, which are zip archives of .npy files. libzip reads and writes the archive. */
#include "core/object.h"
#include "core/optional.h"
#include "data/npy.h"
#include "data/stream.h"

#include <string.h>

#define MEMBER_SUFFIX ".npy"

/* What is used of zip.h. */
enum { ZIP_CREATE = 1, ZIP_TRUNCATE = 8, ZIP_RDONLY = 16, ZIP_CM_STORE = 0, ZIP_CM_DEFLATE = 8 };

typedef struct zip_facts {
  uint64_t valid;
  const char *name;
  uint64_t index, size;
  uint64_t others[16];
} zip_facts;

typedef struct zip_fragment {
  void *data;
  uint64_t length;
} zip_fragment;

static struct {
  void *(*open)(const char *path, int flags, int *code);
  int (*close)(void *archive);
  void (*discard)(void *archive);
  const char *(*strerror)(void *archive);
  int64_t (*get_num_entries)(void *archive, uint32_t flags);
  int (*stat_index)(void *archive, uint64_t index, uint32_t flags, zip_facts *facts);
  void *(*fopen_index)(void *archive, uint64_t index, uint32_t flags);
  int64_t (*fread)(void *member, void *target, uint64_t length);
  int (*fclose)(void *member);
  void *(*source_buffer_fragment)(void *archive, const zip_fragment *fragments, uint64_t count,
                                  int frees);
  void (*source_free)(void *source);
  int64_t (*file_add)(void *archive, const char *name, void *source, uint32_t flags);
  int (*set_file_compression)(void *archive, uint64_t index, int32_t method, uint32_t level);
} zip;

#define SYMBOL(name)                                                                               \
  { "zip_" #name, &zip.name }
static const clobj_symbol symbols[] = {SYMBOL(open),
                                       SYMBOL(close),
                                       SYMBOL(discard),
                                       SYMBOL(strerror),
                                       SYMBOL(get_num_entries),
                                       SYMBOL(stat_index),
                                       SYMBOL(fopen_index),
                                       SYMBOL(fread),
                                       SYMBOL(fclose),
                                       SYMBOL(source_buffer_fragment),
                                       SYMBOL(source_free),
                                       SYMBOL(file_add),
                                       SYMBOL(set_file_compression),
                                       {NULL, NULL}};

static const char *const files[] = {"libzip.so.5", "libzip.so.4", NULL};
static clobj_optional_library libzip = {.feature = "a .npz file",
                                        .name = "libzip",
                                        .package = "libzip-dev",
                                        .variable = "CLOBJ_LIBZIP",
                                        .files = files,
                                        .symbols = symbols};

static clobj_status open_archive(const char *path, void **archive, clobj_error *error) {
  FILE *file;
  size_t size;
  CLOBJ_TRY(clobj_open_input(path, &file, &size, error));
  fclose(file);
  CLOBJ_TRY(clobj_optional_load(&libzip, error));

  *archive = zip.open(path, ZIP_RDONLY, NULL);
  if (*archive)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                    "%s: it is not a .npz file, or is cut short; write it with numpy.savez", path);
}

/* The length of a member's name without its suffix, or 0 if it is no .npy file. */
static size_t array_name_length(const char *name) {
  size_t length = strlen(name), suffix = strlen(MEMBER_SUFFIX);
  return length > suffix && strcmp(name + length - suffix, MEMBER_SUFFIX) == 0 ? length - suffix
                                                                               : 0;
}

/* Stores the first array from `facts->index` on, or returns false if there is none. */
static bool find_array(void *archive, zip_facts *facts) {
  for (int64_t i = (int64_t)facts->index; i < zip.get_num_entries(archive, 0); i++)
    if (zip.stat_index(archive, (uint64_t)i, 0, facts) == 0 && array_name_length(facts->name) > 0)
      return true;
  return false;
}

clobj_status clobj_npz_list(const char *path, clobj_npz_member **members, size_t *count,
                            clobj_error *error) {
  void *archive;
  CLOBJ_TRY(open_archive(path, &archive, error));

  size_t name_bytes = 0;
  *count = 0;
  for (zip_facts facts = {0}; find_array(archive, &facts); facts.index++) {
    name_bytes += array_name_length(facts.name) + 1;
    ++*count;
  }

  /* The names follow the list, in the same block of memory. */
  *members = clobj_allocate(*count * sizeof **members + name_bytes + 1, 1, error);
  if (*members) {
    clobj_npz_member *member = *members;
    char *name = (char *)(member + *count);
    for (zip_facts facts = {0}; find_array(archive, &facts); facts.index++) {
      memcpy(name, facts.name, array_name_length(facts.name));
      *member++ = (clobj_npz_member){name, facts.size};
      name += array_name_length(facts.name) + 1;
    }
  }
  zip.discard(archive);
  return *members ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

static ssize_t read_member(void *member, char *target, size_t length) {
  return (ssize_t)zip.fread(member, target, length);
}

/* libzip compares the checksum only when it is asked for more than the member holds. */
static bool is_intact(FILE *file) {
  while (fgetc(file) != EOF)
    continue;
  return !ferror(file);
}

static clobj_status load_member(void *archive, const zip_facts *facts, const clobj_type *type,
                                clobj_array **array, clobj_shape *shape, clobj_error *error) {
  void *member = zip.fopen_index(archive, facts->index, 0);
  if (!member)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%s", zip.strerror(archive));
  FILE *file = fopencookie(member, "r", (cookie_io_functions_t){.read = read_member});
  if (!file) {
    zip.fclose(member);
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  }

  clobj_array *loaded = NULL;
  clobj_status status = clobj_npy_read(file, facts->size, type, &loaded, shape, error);
  if (ferror(file) || (status == CLOBJ_OK && !is_intact(file)))
    status = CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "the archive is damaged");
  fclose(file);
  zip.fclose(member);
  return clobj_object_finish(status, loaded, array);
}

static bool find_named(void *archive, const char *name, zip_facts *facts) {
  for (; find_array(archive, facts); facts->index++)
    if (array_name_length(facts->name) == strlen(name) &&
        strncmp(facts->name, name, strlen(name)) == 0)
      return true;
  return false;
}

clobj_status clobj_npz_load(const char *path, const char *name, const clobj_type *type,
                            clobj_array **array, clobj_shape *shape, clobj_error *error) {
  void *archive;
  CLOBJ_TRY(open_archive(path, &archive, error));

  zip_facts facts = {0};
  clobj_status status;
  if (find_named(archive, name, &facts))
    status = load_member(archive, &facts, type, array, shape, error);
  else
    status = CLOBJ_FAIL(error, CLOBJ_ERROR_LOOKUP, "there is no such array");

  zip.discard(archive);
  if (status != CLOBJ_OK)
    clobj_error_prefix(error, "%s:%s: ", path, name);
  return status;
}

static clobj_status fail_to_write(void *archive, const char *path, clobj_error *error) {
  return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot write %s: %s", path, zip.strerror(archive));
}

/* libzip reads the member only when the archive is closed, so `header` must last until then. */
static clobj_status add_member(void *archive, const char *path, const clobj_npy_entry *entry,
                               bool compress, char **header, clobj_error *error) {
  size_t header_length;
  void *data;
  CLOBJ_TRY(clobj_npy_entry_header(entry, header, &header_length, error));
  CLOBJ_TRY(clobj_array_data(entry->array, &data, error));
  char *name = clobj_format_text(error, "%s" MEMBER_SUFFIX, entry->name);
  if (!name)
    return CLOBJ_ERROR_MEMORY;

  zip_fragment fragments[] = {{*header, header_length}, {data, clobj_array_nbytes(entry->array)}};
  void *source = zip.source_buffer_fragment(archive, fragments, fragments[1].length ? 2 : 1, 0);
  int64_t index = source ? zip.file_add(archive, name, source, 0) : -1;
  free(name);
  if (index < 0) {
    zip.source_free(source);
    return fail_to_write(archive, path, error);
  }

  int32_t method = compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
  if (zip.set_file_compression(archive, (uint64_t)index, method, 0) != 0)
    return fail_to_write(archive, path, error);
  return CLOBJ_OK;
}

static clobj_status write_archive(const char *path, const clobj_npy_entry *entries, size_t count,
                                  bool compress, char **headers, clobj_error *error) {
  void *archive = zip.open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
  if (!archive)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot write %s: it cannot be opened as a file",
                      path);

  clobj_status status = CLOBJ_OK;
  for (size_t i = 0; i < count && status == CLOBJ_OK; i++)
    status = add_member(archive, path, &entries[i], compress, &headers[i], error);
  if (status == CLOBJ_OK && zip.close(archive) != 0)
    status = fail_to_write(archive, path, error);
  if (status != CLOBJ_OK)
    zip.discard(archive);
  return status;
}

clobj_status clobj_npz_save(const char *path, const clobj_npy_entry *entries, size_t count,
                            bool compress, clobj_error *error) {
  /* Given no members, libzip would delete the file. */
  if (count == 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%s: there is no array to save", path);
  CLOBJ_TRY(clobj_optional_load(&libzip, error));
  char **headers = clobj_allocate(count, sizeof *headers, error);
  if (!headers)
    return CLOBJ_ERROR_MEMORY;

  clobj_status status = write_archive(path, entries, count, compress, headers, error);
  for (size_t i = 0; i < count; i++)
    free(headers[i]);
  free(headers);
  return status;
}
