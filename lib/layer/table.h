/* What the layer knows about the application's handles. Each function takes `layer_mutex` itself.
 * An entry's data may be used without that lock for as long as the application holds the handle. */
#ifndef CLOBJ_LAYER_TABLE_H
#define CLOBJ_LAYER_TABLE_H

#include "layer/layer.h"

typedef enum handle_kind {
  HANDLE_MEMORY,
  HANDLE_SAMPLER,
  HANDLE_QUEUE,
  HANDLE_PROGRAM,
  HANDLE_KERNEL,
  HANDLE_STAND_IN, /* an event that the application was given in place of a launch's own */
  HANDLE_COUNTERS  /* no handle, but the hash of a kernel and its build */
} handle_kind;

/* Adds a reference to a handle's entry. If there is none, it makes one with `size` zeroed bytes of
 * data. Returns the data, or NULL if memory ran out or the handle is NULL. */
void *table_add(handle_kind kind, const void *handle, size_t size);

/* The data of a handle's entry, or NULL. */
void *table_find(handle_kind kind, const void *handle);

/* These do nothing for a handle without an entry. With the last reference the entry is removed, and
 * `clear`, unless NULL, is called on its data. */
void table_retain(handle_kind kind, const void *handle);
void table_release(handle_kind kind, const void *handle, void (*clear)(void *data));

#endif
