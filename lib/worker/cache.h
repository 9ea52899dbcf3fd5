/* The cache of builds on disk. It reports no errors: after a failure, an entry is just not stored
 * or not found. */
#ifndef CLOBJ_WORKER_CACHE_H
#define CLOBJ_WORKER_CACHE_H

#include "isolation/message.h"

#include <clobj/compare.h>
#include <clobj/program.h>

typedef struct cache_entry {
  clobj_source *source;
  const char *log;
  clobj_binary binary; /* may be empty */
  json_object *head;   /* this and `file` hold the log and the binary of an entry that was read */
  clobj_bytes file;
} cache_entry;

/* Both leave the entry empty where they return false. Decoding is safe on any bytes. */
bool cache_load(const char key[CLOBJ_DIGEST_TEXT], cache_entry *entry);
bool cache_decode(const char key[CLOBJ_DIGEST_TEXT], const char *data, size_t size,
                  cache_entry *entry);
void cache_entry_clear(cache_entry *entry);

void cache_store(const char key[CLOBJ_DIGEST_TEXT], const cache_entry *entry);

#endif
