/* A hash table with chaining, which doubles when it has as many entries as buckets. */
#include "layer/table.h"

#include <stdalign.h>
#include <stddef.h>

enum { FIRST_BUCKET_COUNT = 256 };

typedef struct entry {
  struct entry *next;
  const void *handle;
  handle_kind kind;
  size_t references;
  alignas(max_align_t) char data[];
} entry;

static entry *first_buckets[FIRST_BUCKET_COUNT];
static entry **buckets = first_buckets;
static size_t bucket_count = FIRST_BUCKET_COUNT, entry_count;

/* Fibonacci hashing, since the low bits of an address are all alike. */
static size_t bucket_of(const void *handle, size_t count) {
  return (size_t)((uint64_t)(uintptr_t)handle * FIBONACCI_MULTIPLIER >> 32) & (count - 1);
}

/* The link that points to a handle's entry, or the NULL at the end of its bucket. */
static entry **link_to(handle_kind kind, const void *handle) {
  entry **link = &buckets[bucket_of(handle, bucket_count)];
  while (*link && ((*link)->handle != handle || (*link)->kind != kind))
    link = &(*link)->next;
  return link;
}

static void grow(void) {
  size_t count = 2 * bucket_count;
  entry **larger = calloc(count, sizeof(entry *));
  if (!larger)
    return;

  for (size_t i = 0; i < bucket_count; i++)
    while (buckets[i]) {
      entry *moved = buckets[i];
      buckets[i] = moved->next;
      moved->next = larger[bucket_of(moved->handle, count)];
      larger[bucket_of(moved->handle, count)] = moved;
    }

  if (buckets != first_buckets)
    free(buckets);
  buckets = larger;
  bucket_count = count;
}

void *table_add(handle_kind kind, const void *handle, size_t size) {
  if (!handle)
    return NULL;

  pthread_mutex_lock(&layer_mutex);
  if (entry_count >= bucket_count)
    grow();
  entry **link = link_to(kind, handle);
  if (!*link && (*link = calloc(1, sizeof(entry) + size))) {
    (*link)->handle = handle;
    (*link)->kind = kind;
    entry_count++;
  }

  entry *found = *link;
  if (found)
    found->references++;
  pthread_mutex_unlock(&layer_mutex);
  return found ? found->data : NULL;
}

void *table_find(handle_kind kind, const void *handle) {
  pthread_mutex_lock(&layer_mutex);
  entry *found = *link_to(kind, handle);
  pthread_mutex_unlock(&layer_mutex);
  return found ? found->data : NULL;
}

void table_retain(handle_kind kind, const void *handle) {
  pthread_mutex_lock(&layer_mutex);
  entry *found = *link_to(kind, handle);
  if (found)
    found->references++;
  pthread_mutex_unlock(&layer_mutex);
}

void table_release(handle_kind kind, const void *handle, void (*clear)(void *data)) {
  pthread_mutex_lock(&layer_mutex);
  entry **link = link_to(kind, handle), *found = *link;
  bool is_last = found && --found->references == 0;
  if (is_last) {
    *link = found->next;
    entry_count--;
  }
  pthread_mutex_unlock(&layer_mutex);

  if (!is_last)
    return;
  if (clear)
    clear(found->data);
  free(found);
}
