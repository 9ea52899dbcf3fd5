/* Cache entries. Each is given a true checksum, or nothing behind that would ever be read. */
#include "harness.h"
#include "signatures.h"

#include "worker/cache.h"

static const char KEY[CLOBJ_DIGEST_TEXT] = "key";

void fuzz_seeds(void) {
  json_object *head = json_tokener_parse("{'key':'key','log':'a warning'}");
  fuzz_put_signatures(head);
  char *entry = clobj_format_text(NULL, "%s\nbinary", json_object_to_json_string(head));
  if (entry)
    fuzz_add_seed(entry, strlen(entry));
  free(entry);
  json_object_put(head);
}

static bool decodes(const char *data, size_t size) {
  cache_entry entry = {0};
  char digest[CLOBJ_DIGEST_TEXT];
  bool accepted = cache_decode(KEY, data, size, &entry);
  if (accepted)
    clobj_digest(entry.binary.data, entry.binary.size, digest);
  cache_entry_clear(&entry);
  return accepted;
}

bool fuzz_one(const char *data, size_t size) {
  size_t checksum = CLOBJ_DIGEST_TEXT - 1;
  char *file = malloc(checksum + size + !size);
  if (!file || decodes(data, size))
    abort();
  clobj_digest(data, size, file);
  memcpy(file + checksum, data, size);
  bool accepted = decodes(file, checksum + size);
  free(file);
  return accepted;
}
