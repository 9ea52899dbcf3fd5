/* The owner, which records all the work that one user of the library has in flight.
 *
 * The files of this folder call each other in one direction. From the lowest to the highest:
 *
 *   owner, child   the owner, and the link from an object to its context and so to its owner
 *   waitable       reading the status of a command, and blocking on it in the driver
 *   work           keeping objects alive until the command that uses them has ended
 *   checked_launch the reports of checked kernels
 *   user_event     opening and ending user events
 *   event_state    the status of an event object
 *   queue_state    whether a queue has commands left
 *   deferred       running an action once the commands enqueued so far have ended
 *   idle           the memory that waits in each queue's pool
 *   budget         counting device memory
 *   callback       running event callbacks
 *   wait           waits that run callbacks and can be interrupted
 *   poll           polling and closing an owner
 *   command        the steps of enqueueing a command */
#ifndef CLOBJ_TRACKING_OWNER_H
#define CLOBJ_TRACKING_OWNER_H

#include <clobj/owner.h>

#include "driver/driver.h"

#include <sys/queue.h>

/* How many open user events an owner can tell apart: one for each bit of a uint64_t. */
#define CLOBJ_USER_EVENT_BITS 64

/* Oclgrind runs the commands before the one that is waited for by recursion, and searches its queue
 * for each. So it is made to run them before more than this many have gathered. */
#define CLOBJ_MAX_SIMULATED_BACKLOG 1024

/* A set of user events, such as those that a command waits for. A user event is "open" until its
 * status is set, and has one bit while it is open. That bit is then given to a later event. So the
 * set also records the owner's `epoch` when it was made, and a bit counts only if the event that
 * has it now was opened at or before that epoch. */
typedef struct clobj_user_events {
  uint64_t bits, epoch;
} clobj_user_events;

struct clobj_owner {
  clobj_object object;
  clobj_hooks hooks;
  size_t memory_limit, memory_used; /* in bytes of device memory; a limit of 0 means none */

  /* These three lists do not retain their members. */
  LIST_HEAD(, clobj_context) contexts;
  LIST_HEAD(, clobj_queue) queues;
  LIST_HEAD(, clobj_event) user_events; /* the open ones */

  TAILQ_HEAD(, clobj_work) work; /* the oldest is first */
  size_t work_count;
  size_t full_scan_count; /* the work_count at which all the work is next checked for its end */

  TAILQ_HEAD(clobj_pending_callbacks, clobj_pending_callback) callbacks;
  bool running_callbacks;

  TAILQ_HEAD(, clobj_checked_launch) checked_launches; /* the oldest is first */
  bool has_own_checks; /* `checks` has been set, and the environment does not count */
  unsigned checks;

  /* Whether a command may wait for a user event that has no bit, such as one of the host's. The
   * library then cannot know that a wait will end, so it never starts one of its own accord. */
  bool has_unknown_waits;
  size_t commands_while_open; /* enqueued since the last time that no user event was open */
  uint64_t open_bits;         /* the bits of the open user events */
  uint64_t epoch;             /* how many user events have been given a bit */
  uint64_t bit_epochs[CLOBJ_USER_EVENT_BITS]; /* the epoch at which each bit was last given out */
};

/* The bits of those events in `set` that are still open. */
uint64_t clobj_owner_still_open(const clobj_owner *owner, clobj_user_events set);

#endif
