/* An entry is one file, which holds a checksum of the rest, a line of JSON, and the binary. The
 * checksum is needed because a damaged binary would crash POCL. Entries are spread over 64 folders,
 * so that pruning after a store has few files to look at. */
#include "worker/cache.h"
#include "worker/folders.h"

#include <clobj/json.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_COUNT = 64, MAX_FOLDER_BYTES = 4 << 20, CHECKSUM_BYTES = CLOBJ_DIGEST_TEXT - 1 };

/* The last two hexadecimal digits of the key choose the folder. Returns false if there is no cache.
 * */
static bool make_paths(const char *key, char folder[PATH_MAX], char path[PATH_MAX]) {
  char name[16];
  snprintf(name, sizeof name, "%02lu", strtoul(key + CHECKSUM_BYTES - 2, NULL, 16) % FOLDER_COUNT);
  return folders_cache() && folders_join(folder, folders_cache(), name) &&
         folders_join(path, folder, key);
}

void cache_entry_clear(cache_entry *entry) {
  clobj_release(entry->source);
  json_object_put(entry->head);
  clobj_bytes_clear(&entry->file);
  *entry = (cache_entry){0};
}

static bool decode(const char *key, const char *data, size_t size, cache_entry *entry) {
  char checksum[CLOBJ_DIGEST_TEXT];
  if (size <= CHECKSUM_BYTES)
    return false;

  const char *head = data + CHECKSUM_BYTES, *end = memchr(head, '\n', size - CHECKSUM_BYTES);
  clobj_digest(head, size - CHECKSUM_BYTES, checksum);
  if (!end || memcmp(checksum, data, CHECKSUM_BYTES) != 0)
    return false;

  entry->head = clobj_message_parse(head, (size_t)(end - head));
  entry->log = clobj_member_text(entry->head, "log");
  entry->binary = (clobj_binary){end + 1, (size_t)(data + size - end - 1)};
  const char *own_key = clobj_member_text(entry->head, "key");
  const char *source = clobj_member_text(entry->head, "source");
  return entry->log && source && own_key && strcmp(own_key, key) == 0 &&
         clobj_source_from_json(source, strlen(source), &entry->source, NULL) == CLOBJ_OK;
}

bool cache_decode(const char key[CLOBJ_DIGEST_TEXT], const char *data, size_t size,
                  cache_entry *entry) {
  if (decode(key, data, size, entry))
    return true;
  cache_entry_clear(entry);
  return false;
}

bool cache_load(const char key[CLOBJ_DIGEST_TEXT], cache_entry *entry) {
  char folder[PATH_MAX], path[PATH_MAX];
  *entry = (cache_entry){0};
  if (!make_paths(key, folder, path))
    return false;
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0)
    return false;

  struct stat info;
  clobj_bytes *file = &entry->file;
  if (fstat(fd, &info) == 0 && info.st_size <= MAX_FOLDER_BYTES &&
      clobj_reserve(&file->bytes, &file->capacity, (size_t)info.st_size, 1, NULL) == CLOBJ_OK &&
      read(fd, file->bytes, (size_t)info.st_size) == info.st_size)
    file->length = (size_t)info.st_size;

  /* Pruning removes the oldest files, so this one is marked as just used. */
  futimens(fd, NULL);
  close(fd);
  return cache_decode(key, file->bytes, file->length, entry);
}

/* Appends the line of JSON, with its newline. */
static bool add_head(const char *key, const cache_entry *entry, clobj_bytes *file) {
  char *source;
  if (clobj_source_to_json(entry->source, &source, NULL) != CLOBJ_OK)
    return false;

  json_object *head = json_object_new_object();
  const char *text = NULL;
  if (clobj_put_text(head, "source", source) && clobj_put_text(head, "key", key) &&
      clobj_put_text(head, "log", entry->log))
    text = clobj_json_text(head, NULL);
  bool added = text && clobj_bytes_add(file, text, strlen(text), NULL) == CLOBJ_OK &&
               clobj_bytes_add(file, "\n", 1, NULL) == CLOBJ_OK;

  json_object_put(head);
  free(source);
  return added;
}

static bool encode(const char *key, const cache_entry *entry, clobj_bytes *file) {
  /* Zeros keep the checksum's place until the rest is known. */
  char checksum[CLOBJ_DIGEST_TEXT] = {0};
  if (clobj_bytes_add(file, checksum, CHECKSUM_BYTES, NULL) != CLOBJ_OK ||
      !add_head(key, entry, file))
    return false;
  if (entry->binary.size > 0 &&
      clobj_bytes_add(file, entry->binary.data, entry->binary.size, NULL) != CLOBJ_OK)
    return false;

  clobj_digest(file->bytes + CHECKSUM_BYTES, file->length - CHECKSUM_BYTES, checksum);
  memcpy(file->bytes, checksum, CHECKSUM_BYTES);
  return true;
}

/* The file is renamed into place, so that another worker never reads half of it. */
static void replace_file(const char *path, const clobj_bytes *file) {
  char temporary[PATH_MAX];
  if (!folders_join(temporary, folders_cache(), FOLDERS_TEMPORARY "XXXXXX"))
    return;
  int fd = mkostemp(temporary, O_CLOEXEC);
  if (fd < 0)
    return;

  bool written = write(fd, file->bytes, file->length) == (ssize_t)file->length;
  if (close(fd) != 0 || !written || rename(temporary, path) != 0)
    unlink(temporary);
}

void cache_store(const char key[CLOBJ_DIGEST_TEXT], const cache_entry *entry) {
  char folder[PATH_MAX], path[PATH_MAX];
  clobj_bytes file = {0};
  if (make_paths(key, folder, path) && encode(key, entry, &file) &&
      file.length <= MAX_FOLDER_BYTES) {
    mkdir(folder, 0700);
    replace_file(path, &file);
    folders_prune(folder, SIZE_MAX, MAX_FOLDER_BYTES);
  }
  clobj_bytes_clear(&file);
}
