/* An owner's insides: the work that it has in flight, and waiting for that work. */
#ifndef CLOBJ_TRACKING_OWNER_H
#define CLOBJ_TRACKING_OWNER_H

#include <clobj/queue.h>

#include "core/fence.h"
#include "object/context.h"

#define CLOBJ_GATE_COUNT 64

/* Oclgrind runs the commands before the one that is waited for by recursion, and searches its queue
 * for each. So it is made to run them before more than this many have gathered. */
#define CLOBJ_MOST_SIMULATED_BACKLOG 1024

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
  bool hides_failure; /* its driver calls a command complete that a failed event has cancelled */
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
  uint64_t number;       /* of its command on its queue, from 1; 0 where we did not enqueue it */
  unsigned chain_length; /* of the longest chain of wait lists that ends in it */
  bool open;             /* a user event of ours that has not ended */
  unsigned listeners;    /* callbacks, each of which holds a reference */
  LIST_ENTRY(clobj_event) link;
};

struct clobj_queue {
  clobj_child child;
  bool in_order, profiling, simulated, hides_failure;
  bool dirty;           /* has commands that are not known to have ended */
  cl_event tail;        /* a marker behind all its commands, or NULL */
  clobj_gates gates;    /* of any of its commands */
  clobj_gates blocking; /* that hold back its next command */
  uint64_t enqueued;    /* how many commands we have given it */
  uint64_t ended;       /* how many of them, from the first on, are known to have ended */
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
  /* Whether a command may wait for a user event that has no gate, such as one of the host's. */
  bool has_unknown_waits;
  size_t commands_while_open; /* enqueued since the last time that no user event was open */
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
/* The same, but negative for a failed command on every driver. */
cl_int clobj_progress_status(clobj_progress progress);
/* The progress of a command on that queue. */
clobj_progress clobj_queue_progress(const clobj_queue *queue, cl_event handle, clobj_gates gates);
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
/* Has a simulator run, one by one, the commands that no user event holds back any more. */
void clobj_work_run_simulated(clobj_owner *owner);
/* Blocks until there is no work left. */
void clobj_work_drain(clobj_owner *owner);
/* Releases a queue's handle once `last` has ended. */
void clobj_work_linger(clobj_owner *owner, cl_command_queue handle, clobj_progress last);

/* ---- queue.c ---- */

/* Whether the queue has commands that have not ended. If so it stores their progress. */
bool clobj_queue_busy(clobj_queue *queue, clobj_progress *last);
/* Notes that a wait for the command with this number has seen it complete. */
void clobj_queue_note_end(clobj_queue *queue, uint64_t number);
/* Notes that there is a new command, or that there are none left. */
void clobj_queue_mark(clobj_queue *queue, bool dirty);

/* ---- event.c ---- */

/* An event with no handle and no context yet. */
clobj_event *clobj_event_allocate(clobj_error *error);
/* Fails a user event that nobody can end any more. */
void clobj_event_abandon(clobj_event *event);
/* The event's status, as clobj_progress_status gives it, but never behind what a wait has shown. */
cl_int clobj_event_status(const clobj_event *event);
/* Sends the event's command to the device, unless it is there. This never waits. */
void clobj_event_flush(const clobj_event *event);
/* Comes before a user's look at the status, so that a loop of such looks ends. */
void clobj_event_advance(const clobj_event *event);

/* ---- callback.c ---- */

clobj_status clobj_callbacks_run(clobj_owner *owner, clobj_error *error);
/* Has a simulator run the commands that callbacks wait for. */
void clobj_callbacks_hasten(clobj_owner *owner);
/* Whether one will fall due without any user event ending first. */
bool clobj_callbacks_coming(const clobj_owner *owner);
void clobj_callbacks_drop(clobj_owner *owner);

#endif
