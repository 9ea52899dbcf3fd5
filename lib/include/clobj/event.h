/* Events. A wait that only an open user event of the same owner could end fails at once, since no
 * other thread may use that owner. */
#ifndef CLOBJ_EVENT_H
#define CLOBJ_EVENT_H

#include <clobj/context.h>

CLOBJ_BEGIN_API

/* A user event that is released while still open fails, and with it the commands that wait. */
clobj_status clobj_event_create_user(clobj_context *context, clobj_event **event,
                                     clobj_error *error);
clobj_status clobj_event_wrap(clobj_owner *owner, cl_event handle, clobj_event **event,
                              clobj_error *error);

/* Says that others may end a user event through its handle, so it is waited for and never failed.
 */
void clobj_event_share(clobj_event *event);

/* NULL for a user event. */
clobj_queue *clobj_event_queue(const clobj_event *event);

/* Fails with the command's own code where the command has failed. */
clobj_status clobj_event_wait(clobj_event *event, clobj_error *error);

/* Ends a user event with CL_COMPLETE or a negative code. */
clobj_status clobj_event_set_status(clobj_event *event, cl_int status, clobj_error *error);

/* Nanoseconds from the command's start to its end, after waiting for it. */
clobj_status clobj_event_duration(clobj_event *event, cl_ulong *nanoseconds, clobj_error *error);

typedef struct clobj_callback {
  /* Its failure becomes that of the wait or poll that ran it. */
  clobj_status (*run)(void *data, clobj_event *event, cl_int status, clobj_error *error);
  /* Unless NULL, called once when the callback is done with, whether it ran or not. */
  void (*drop)(void *data);
  void *data;
} clobj_callback;

/* Runs `callback` once the event has reached CL_SUBMITTED, CL_RUNNING or CL_COMPLETE, or has
 * failed: on the owner's thread, during a wait or clobj_owner_poll. */
clobj_status clobj_event_set_callback(clobj_event *event, cl_int status, clobj_callback callback,
                                      clobj_error *error);

CLOBJ_END_API
#endif
