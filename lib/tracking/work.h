/* Keeping objects alive until the command that uses them has ended. */
#ifndef CLOBJ_TRACKING_WORK_H
#define CLOBJ_TRACKING_WORK_H

#include "core/fence.h"
#include "tracking/waitable.h"

/* The most arrays that one command reads or writes. */
#define CLOBJ_MAX_COMMAND_ARRAYS 2

/* A command in flight, and the objects that must outlive it. */
typedef struct clobj_work {
  clobj_fence fence;  /* its functions are set only if an array waits for this work */
  clobj_owner *owner; /* NULL until the work has started, and again once it has been retired */
  clobj_waitable waitable;
  cl_command_queue simulated_queue; /* the command's queue, retained; NULL except on a simulator */
  cl_int final_status;
  bool last_of_queue; /* it is the last command of a queue that has been released */
  void *retained[CLOBJ_MAX_COMMAND_ARRAYS]; /* released when the work is retired */
  TAILQ_ENTRY(clobj_work) link;             /* in the owner's list */
} clobj_work;

clobj_work *clobj_work_create(clobj_error *error);

/* Puts the work on the owner's list, which takes over the caller's reference. Retains the event. */
void clobj_work_start(clobj_work *work, clobj_owner *owner, clobj_waitable waitable);

/* Retains a command's event until the command has ended. This is needed for every command that
 * waits for a user event: if that event fails, POCL 3.1 goes on using the command's event after
 * its last release. */
void clobj_work_retain_event(clobj_owner *owner, clobj_waitable waitable);

bool clobj_work_has_ended(const clobj_work *work);

/* Takes work that has ended off its owner's list, and releases what it retained. Those releases can
 * start or retire other work. Work that has been retired already is left as it is. */
void clobj_work_retire(clobj_work *work, cl_int final_status);

/* Retires all the work that has ended. */
void clobj_work_retire_ended(clobj_owner *owner);

/* A cheaper form, which usually stops at the oldest work that has not ended. */
void clobj_work_retire_oldest(clobj_owner *owner);

/* Has a simulator run, one by one, the commands that no user event holds back any more. */
void clobj_work_simulate(clobj_owner *owner);

/* Blocks until there is no work left. */
void clobj_work_drain(clobj_owner *owner);

#endif
