/* The structs of queues and events. They are here because most of their members track commands;
 * lib/object has the public functions of these classes. */
#ifndef CLOBJ_TRACKING_OBJECTS_H
#define CLOBJ_TRACKING_OBJECTS_H

#include <clobj/event.h>
#include <clobj/queue.h>

#include "tracking/child.h"
#include "tracking/waitable.h"

struct clobj_queue {
  clobj_child child;
  bool in_order, profiling;
  bool simulated, hides_failure; /* as in clobj_waitable */

  bool has_pending;    /* it has commands that are not known to have ended */
  cl_event end_marker; /* a marker behind all its commands, or NULL */
  uint64_t enqueued;   /* how many commands the library has given it */
  uint64_t ended;      /* how many of them, from the first on, are known to have ended */
  clobj_user_events any_waits_for;  /* what at least one of its commands waits for */
  clobj_user_events next_waits_for; /* what its next command will wait for, with no wait list */

  /* These are allocated before a command, so that nothing can fail once the driver has taken it. */
  clobj_event *spare_event;
  struct clobj_work *spare_work;

  /* The handles of the current command's wait list. Every command reuses this memory. */
  cl_event *wait_list;
  size_t wait_list_capacity;

  /* The idle memory of its pool, the oldest first. */
  struct clobj_idle_buffer *idle;
  size_t idle_count, idle_capacity, idle_bytes;
  size_t missed_bytes; /* The sum of the requests that idle memory could not serve */

  /* The shadow memory of its last launch that looked for races, for the next to use again. */
  cl_mem shadow;
  size_t shadow_bytes;

  LIST_ENTRY(clobj_queue) link; /* in the owner's list */
};

struct clobj_event {
  clobj_child child;
  clobj_queue *queue;          /* retained; NULL for a user event */
  clobj_user_events waits_for; /* for a user event, this holds the event itself */
  uint64_t number; /* of its command on its queue, from 1; 0 if the library did not enqueue it */
  unsigned chain_length;        /* of the longest chain of wait lists that ends in this event */
  bool open;                    /* it is a user event that the library made, with no status yet */
  unsigned callback_count;      /* each pending callback holds one reference to the event */
  LIST_ENTRY(clobj_event) link; /* in the owner's list, while it is open */
};

/* Describes the command on `queue` whose event is `handle`. */
static inline clobj_waitable clobj_queue_waitable(const clobj_queue *queue, cl_event handle,
                                                  clobj_user_events waits_for) {
  return (clobj_waitable){handle, waits_for, queue->simulated, queue->hides_failure};
}

static inline clobj_waitable clobj_event_waitable(const clobj_event *event) {
  cl_event handle = event->child.object.handle;
  if (!event->queue)
    return (clobj_waitable){.handle = handle, .waits_for = event->waits_for};
  return clobj_queue_waitable(event->queue, handle, event->waits_for);
}

#endif
