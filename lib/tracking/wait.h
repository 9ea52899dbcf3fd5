/* Waiting for a command, in a way that can be interrupted and that never waits for ever on the
 * owner's own user events. */
#ifndef CLOBJ_TRACKING_WAIT_H
#define CLOBJ_TRACKING_WAIT_H

#include "tracking/work.h"

/* Waits until the command has completed or failed, and stores its final status. The result is
 * CLOBJ_OK in both cases: it tells only whether the wait itself succeeded, and whether a checked
 * kernel that has ended by then had a fault. */
clobj_status clobj_wait(clobj_owner *owner, clobj_waitable waitable, cl_int *final_status,
                        clobj_error *error);
/* The same, but a checked launch's fault is left for a later wait. */
clobj_status clobj_wait_leaving_faults(clobj_owner *owner, clobj_waitable waitable,
                                       cl_int *final_status, clobj_error *error);

/* Whether a wait must poll instead of blocking in the driver. It must if it can be interrupted, or
 * if the command waits for one of these user events and that event is still open. */
bool clobj_wait_must_poll(const clobj_owner *owner, clobj_user_events waits_for);

/* Waits for the work and retires it. If its command failed, the first call reports that, so that a
 * half-filled array is not taken for a result. Later calls succeed. */
clobj_status clobj_wait_for_work(clobj_work *work, clobj_error *error);

/* Gives the work as a fence, through which an array waits for it. */
clobj_fence *clobj_work_as_fence(clobj_work *work);

#endif
