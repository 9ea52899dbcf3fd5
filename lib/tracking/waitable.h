/* Reading the status of a command, and blocking on it in the driver. Nothing here runs callbacks or
 * can be interrupted: wait.h has the waits that do. */
#ifndef CLOBJ_TRACKING_WAITABLE_H
#define CLOBJ_TRACKING_WAITABLE_H

#include "tracking/owner.h"

/* A driver's event, with all that the library must know in order to wait for it safely. */
typedef struct clobj_waitable {
  cl_event handle;             /* not retained */
  clobj_user_events waits_for; /* the command cannot start until these have ended */
  bool simulated;              /* it is Oclgrind's, which runs commands only during a wait */
  bool hides_failure; /* its driver calls a command complete that a failed event has cancelled */
} clobj_waitable;

/* The status of a command about which the driver gives no answer. It is above CL_QUEUED, so that
 * the command counts as not yet ended. */
#define CLOBJ_STATUS_UNKNOWN (CL_QUEUED + 1)

/* The execution status as the driver reports it, or CLOBJ_STATUS_UNKNOWN. OpenCL's statuses count
 * down to CL_COMPLETE, which is 0, and a failure is negative. */
cl_int clobj_reported_status(cl_event handle);

/* The same, but negative for a failed command on every driver. */
cl_int clobj_waitable_status(clobj_waitable waitable);

/* Calls the driver's own wait, and returns its code. */
cl_int clobj_waitable_block(clobj_waitable waitable);

/* Has a simulator run the command now, unless an open user event holds it back. On any other device
 * this does nothing, because there commands run without being waited for. */
void clobj_waitable_simulate(const clobj_owner *owner, clobj_waitable waitable);

/* Fails if `status`, the final status of a command, is negative. */
clobj_status clobj_check_final_status(cl_int status, clobj_error *error);

#endif
