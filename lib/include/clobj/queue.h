/* Command queues, and what all their commands share. */
#ifndef CLOBJ_QUEUE_H
#define CLOBJ_QUEUE_H

#include <clobj/event.h>

CLOBJ_BEGIN_API

typedef enum clobj_blocking {
  CLOBJ_BLOCK_DEFAULT, /* a command blocks when it reads, writes or maps host memory */
  CLOBJ_BLOCK_ALWAYS,
  CLOBJ_BLOCK_NEVER
} clobj_blocking;

/* How a command is enqueued. Every command takes one, or NULL for all zeros. */
typedef struct clobj_enqueue {
  clobj_event **event; /* receives the command's event, unless NULL */
  clobj_event *const *wait_list;
  size_t wait_count;
  clobj_blocking blocking;
} clobj_enqueue;

/* A NULL `device` means the context's first. `properties` may ask for profiling and for
 * out-of-order execution. */
clobj_status clobj_queue_create(clobj_context *context, clobj_device *device,
                                cl_command_queue_properties properties, clobj_queue **queue,
                                clobj_error *error);
clobj_status clobj_queue_wrap(clobj_owner *owner, cl_command_queue handle, clobj_queue **queue,
                              clobj_error *error);

/* One of the queues that an owner has now, counted from 0, or NULL beyond the last. */
clobj_queue *clobj_owner_queue(const clobj_owner *owner, size_t index);

clobj_status clobj_queue_flush(clobj_queue *queue, clobj_error *error);
clobj_status clobj_queue_finish(clobj_queue *queue, clobj_error *error);

/* A marker or a barrier completes when the events of its wait list have, or, if that list is empty,
 * when all earlier commands have. Later commands also wait for a barrier. */
clobj_status clobj_queue_marker(clobj_queue *queue, const clobj_enqueue *how, clobj_error *error);
clobj_status clobj_queue_barrier(clobj_queue *queue, const clobj_enqueue *how, clobj_error *error);

CLOBJ_END_API
#endif
