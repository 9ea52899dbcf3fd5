#include "tracking/idle.h"

#include <string.h>

/* A pool keeps at most this many buffers, and as many bytes as the device's largest allocation. */
enum { MAX_IDLE_BUFFERS = 256 };
/* An idle buffer is freed once the pool has needed this many times its size in new memory. Without
 * that, arrays of ever new sizes would fill the host's memory, which gives no warning. */
enum { MAX_MISSED_SIZES = 4 };

typedef struct clobj_idle_buffer {
  cl_mem handle;
  size_t bytes;
  size_t missed_bytes; /* The queue's, when the buffer became idle */
} idle_buffer;

static void free_buffer(const clobj_queue *queue, idle_buffer buffer) {
  clReleaseMemObject(buffer.handle);
  queue->child.context->owner->memory_used -= buffer.bytes;
}

static idle_buffer remove_at(clobj_queue *queue, size_t index) {
  idle_buffer removed = queue->idle[index];
  queue->idle_count--;
  queue->idle_bytes -= removed.bytes;
  memmove(&queue->idle[index], &queue->idle[index + 1],
          (queue->idle_count - index) * sizeof *queue->idle);
  return removed;
}

void clobj_idle_add(clobj_queue *queue, cl_mem handle, size_t bytes) {
  idle_buffer added = {handle, bytes, queue->missed_bytes};
  if (clobj_reserve(&queue->idle, &queue->idle_capacity, queue->idle_count + 1, sizeof added,
                    NULL) != CLOBJ_OK) {
    free_buffer(queue, added);
    return;
  }
  queue->idle[queue->idle_count++] = added;
  queue->idle_bytes += bytes;

  cl_ulong max_bytes = clobj_device_facts_of(queue->child.device)->max_allocation;
  while (queue->idle_count > MAX_IDLE_BUFFERS || queue->idle_bytes > max_bytes)
    free_buffer(queue, remove_at(queue, 0));
}

/* The search begins with the newest buffer, which is the most likely to be in a cache. */
static bool find(const clobj_queue *queue, size_t bytes, size_t *index) {
  for (*index = queue->idle_count; (*index)-- > 0;)
    if (queue->idle[*index].bytes == bytes)
      return true;
  return false;
}

static void free_unwanted(clobj_queue *queue) {
  for (size_t i = queue->idle_count; i-- > 0;) {
    size_t missed_since = queue->missed_bytes - queue->idle[i].missed_bytes;
    if (missed_since / MAX_MISSED_SIZES >= queue->idle[i].bytes)
      free_buffer(queue, remove_at(queue, i));
  }
}

cl_mem clobj_idle_take(clobj_queue *queue, size_t bytes) {
  size_t index;
  if (find(queue, bytes, &index))
    return remove_at(queue, index).handle;

  queue->missed_bytes += bytes;
  free_unwanted(queue);
  return NULL;
}

bool clobj_pool_has_idle(const clobj_queue *queue, size_t bytes) {
  size_t index;
  return find(queue, bytes, &index);
}

void clobj_pool_clear(clobj_queue *queue) {
  while (queue->idle_count > 0)
    free_buffer(queue, remove_at(queue, queue->idle_count - 1));
}

void clobj_idle_free_all(clobj_owner *owner) {
  for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link))
    clobj_pool_clear(queue);
}
