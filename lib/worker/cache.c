/* An entry is a file: a digest of all the rest, a line of JSON, and the binary. A damaged binary
 * would crash POCL. Entries are spread over 64 folders, so that pruning after a store
 * has few files to look at. */
#include "worker/cache.h"
#include "worker/folders.h"

#include <clobj/json.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDERS = 64, FOLDER_BYTES = 4 << 20, CHECKSUM = CLOBJ_DIGEST_TEXT - 1 };

static bool find_entry(const char *key, char folder[PATH_MAX], char path[PATH_MAX]) {
  char name[16];
  snprintf(name, sizeof name, "%02lu", strtoul(key + CHECKSUM - 2, NULL, 16) % FOLDERS);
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
  if (size <= CHECKSUM)
    return false;
  const char *head = data + CHECKSUM, *end = memchr(head, '\n', size - CHECKSUM);
  clobj_digest(head, size - CHECKSUM, checksum);
  if (!end || memcmp(checksum, data, CHECKSUM) != 0)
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
  int fd = find_entry(key, folder, path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (fd < 0)
    return false;
  struct stat about;
  clobj_bytes *file = &entry->file;
  if (fstat(fd, &about) == 0 && about.st_size <= FOLDER_BYTES &&
      clobj_reserve(&file->bytes, &file->capacity, (size_t)about.st_size, 1, NULL) == CLOBJ_OK &&
      read(fd, file->bytes, (size_t)about.st_size) == about.st_size)
    file->length = (size_t)about.st_size;
  futimens(fd, NULL); /* what was used last is pruned last */
  close(fd);
  return cache_decode(key, file->bytes, file->length, entry);
}

static bool encode(const char *key, const cache_entry *entry, clobj_bytes *file) {
  json_object *head = json_object_new_object();
  char checksum[CLOBJ_DIGEST_TEXT] = {0}, *source = NULL;
  const char *text;
  bool whole =
      clobj_source_to_json(entry->source, &source, NULL) == CLOBJ_OK &&
      clobj_put_text(head, "source", source) && clobj_put_text(head, "key", key) &&
      clobj_put_text(head, "log", entry->log) && (text = clobj_json_text(head, NULL)) &&
      !clobj_bytes_add(file, checksum, CHECKSUM, NULL) &&
      !clobj_bytes_add(file, text, strlen(text), NULL) && !clobj_bytes_add(file, "\n", 1, NULL) &&
      !(entry->binary.size && clobj_bytes_add(file, entry->binary.data, entry->binary.size, NULL));
  json_object_put(head);
  free(source);
  if (whole) {
    clobj_digest(file->bytes + CHECKSUM, file->length - CHECKSUM, checksum);
    memcpy(file->bytes, checksum, CHECKSUM);
  }
  return whole;
}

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
  if (find_entry(key, folder, path) && encode(key, entry, &file) && file.length <= FOLDER_BYTES) {
    mkdir(folder, 0700);
    replace_file(path, &file);
    folders_prune(folder, SIZE_MAX, FOLDER_BYTES);
  }
  clobj_bytes_clear(&file);
}
