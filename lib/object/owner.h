/* An owner's insides: the work that it has in flight, and waiting for that work. */
#ifndef CLOBJ_OBJECT_OWNER_H
#define CLOBJ_OBJECT_OWNER_H

#include <clobj/queue.h>

#include "core/fence.h"
#include "object/context.h"

#define CLOBJ_GATE_COUNT 64

/* The user events that something waits for. Each open one has a bit, which is reused once it has
 * ended, so a bit counts only if its event is no younger than `epoch`. */
typedef struct clobj_gates {
  uint64_t bits, epoch;
} clobj_gates;

/* All that a wait needs to know of a command. */
typedef struct clobj_progress {
  cl_event handle;
  clobj_gates gates;
  bool simulated;
} clobj_progress;

/* A command in flight, and the objects that must outlive it. */
typedef struct clobj_work {
  clobj_fence fence;
  clobj_owner *owner; /* NULL until it has started and once it has ended */
  clobj_progress progress;
  cl_int failure;
  bool last_of_queue; /* of a queue that has been released */
  void *kept[2];
  TAILQ_ENTRY(clobj_work) link;
} clobj_work;

struct clobj_event {
  clobj_child child;
  clobj_queue *queue;
  clobj_gates gates;
  bool open;          /* a user event of ours that has not ended */
  unsigned listeners; /* callbacks, each of which holds a reference */
  LIST_ENTRY(clobj_event) link;
};

struct clobj_queue {
  clobj_child child;
  bool in_order, profiling, simulated;
  bool dirty;           /* has commands that are not known to have ended */
  cl_event tail;        /* a marker behind all its commands, or NULL */
  clobj_gates gates;    /* of any of its commands */
  clobj_gates blocking; /* that hold back its next command */
  /* Allocated ahead of a command, so that nothing can fail after the driver has taken it. */
  clobj_event *spare_event;
  clobj_work *spare_work;
  cl_event *handles;
  size_t handle_capacity;
  LIST_ENTRY(clobj_queue) link;
};

struct clobj_owner {
  clobj_object object;
  clobj_hooks hooks;
  size_t memory_limit, memory_used;
  /* These three do not retain their members. */
  LIST_HEAD(, clobj_context) contexts;
  LIST_HEAD(, clobj_queue) queues;
  LIST_HEAD(, clobj_event) user_events;
  TAILQ_HEAD(, clobj_work) work;
  size_t work_count, sweep_at;
  TAILQ_HEAD(clobj_listeners, clobj_listener) listeners;
  bool dispatching;
  uint64_t open_gates, epoch, gate_epochs[CLOBJ_GATE_COUNT];
};

/* ---- owner.c ---- */

/* Lets go of finished work, and runs the callbacks that are due already. */
clobj_status clobj_owner_catch_up(clobj_owner *owner, clobj_error *error);

/* ---- wait.c ---- */

/* The driver's own wait, which nothing interrupts. */
cl_int clobj_progress_block(clobj_progress progress);
/* The bits of `gates` whose events are still open. */
uint64_t clobj_gates_open(const clobj_owner *owner, clobj_gates gates);
/* A command's status. Where the driver will not say, it must be taken to be still running. */
#define CLOBJ_STATUS_UNKNOWN (CL_QUEUED + 1)
cl_int clobj_status_of(cl_event handle);
/* Waits for a command to end, well or not, and stores how it did. */
clobj_status clobj_progress_wait(clobj_owner *owner, clobj_progress progress, cl_int *status,
                                 clobj_error *error);
clobj_status clobj_command_outcome(cl_int status, clobj_error *error);
/* Whether a wait for something behind `gates` has more to do than sleep in the driver. */
bool clobj_wait_is_watched(const clobj_owner *owner, clobj_gates gates);
clobj_progress clobj_event_progress(const clobj_event *event);

/* ---- work.c ---- */

clobj_work *clobj_work_create(clobj_error *error);
/* Gives the caller's reference to the owner, and retains the event. */
void clobj_work_start(clobj_work *work, clobj_owner *owner, clobj_progress progress);
/* Lets go of work that has ended: of all such, or only of the oldest, which is cheap. */
void clobj_work_sweep(clobj_owner *owner, bool all);
/* Blocks until there is no work left. */
void clobj_work_drain(clobj_owner *owner);
/* Releases a queue's handle once `last` has ended. */
void clobj_work_linger(clobj_owner *owner, cl_command_queue handle, clobj_progress last);

/* ---- queue.c ---- */

/* Whether the queue has commands that have not ended. If so it stores their progress. */
bool clobj_queue_busy(clobj_queue *queue, clobj_progress *last);
/* Notes that there is a new command, or that there are none left. */
void clobj_queue_mark(clobj_queue *queue, bool dirty);

/* ---- event.c ---- */

/* An event with no handle and no context yet. */
clobj_event *clobj_event_allocate(clobj_error *error);
/* Fails a user event that nobody can end any more. */
void clobj_event_abandon(clobj_event *event);

/* ---- callback.c ---- */

clobj_status clobj_callbacks_run(clobj_owner *owner, clobj_error *error);
/* Has a simulator run the commands that callbacks wait for. */
void clobj_callbacks_hasten(clobj_owner *owner);
/* Whether one will fall due without any user event ending first. */
bool clobj_callbacks_coming(const clobj_owner *owner);
void clobj_callbacks_drop(clobj_owner *owner);

#endif
