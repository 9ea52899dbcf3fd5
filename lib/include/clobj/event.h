/* Events. A user event is "open" until its status is set. Only one thread at a time uses an owner,
 * so a wait for one of the same owner's open events could never end, and fails at once. */
#ifndef CLOBJ_EVENT_H
#define CLOBJ_EVENT_H

#include <clobj/context.h>

CLOBJ_BEGIN_API

/* Makes a user event. If it is released while open, it fails, and so do the commands that wait for
 * it. */
clobj_status clobj_event_create_user(clobj_context *context, clobj_event **event,
                                     clobj_error *error);
clobj_status clobj_event_wrap(clobj_owner *owner, cl_event handle, clobj_event **event,
                              clobj_error *error);

/* Declares that other code may set a user event's status through its handle. The library then waits
 * for the event instead of refusing to, and does not fail it when it is released. */
void clobj_event_share(clobj_event *event);

/* NULL for a user event. */
clobj_queue *clobj_event_queue(const clobj_event *event);

/* Waits for the event. If its command has failed, this fails with the command's own code. */
clobj_status clobj_event_wait(clobj_event *event, clobj_error *error);

/* Ends a user event with CL_COMPLETE or a negative code. */
clobj_status clobj_event_set_status(clobj_event *event, cl_int status, clobj_error *error);

/* Nanoseconds from the command's start to its end, after waiting for it. */
clobj_status clobj_event_duration(clobj_event *event, cl_ulong *nanoseconds, clobj_error *error);

typedef struct clobj_callback {
  /* If this fails, the wait or the poll that called it fails with the same error. */
  clobj_status (*run)(void *data, clobj_event *event, cl_int status, clobj_error *error);
  /* Unless NULL, this is called once when `data` is no longer needed, whether `run` was called or
   * not. */
  void (*drop)(void *data);
  void *data;
} clobj_callback;

/* Runs `callback` once the event has reached CL_SUBMITTED, CL_RUNNING or CL_COMPLETE, or has
 * failed: on the owner's thread, during a wait or clobj_owner_poll. */
clobj_status clobj_event_set_callback(clobj_event *event, cl_int status, clobj_callback callback,
                                      clobj_error *error);

CLOBJ_END_API
#endif
