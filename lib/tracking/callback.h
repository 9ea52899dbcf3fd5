/* Event callbacks. The driver's own callbacks are not used: they run on its threads, and POCL skips
 * them for a command that a user event has failed. Instead, the owner checks each event's status
 * whenever it waits or is polled. */
#ifndef CLOBJ_TRACKING_CALLBACK_H
#define CLOBJ_TRACKING_CALLBACK_H

#include "tracking/objects.h"

/* Runs the callbacks whose events have reached their status, and stops at the first that fails.
 * Inside a callback it does nothing, so callbacks never nest. */
clobj_status clobj_callbacks_run(clobj_owner *owner, clobj_error *error);

/* Has a simulator run the commands that callbacks wait for. */
void clobj_callbacks_simulate(clobj_owner *owner);

/* Whether some callback will be able to run even if no user event is ended first. */
bool clobj_callbacks_expected(const clobj_owner *owner);

/* Removes all the callbacks without running them. */
void clobj_callbacks_drop(clobj_owner *owner);

#endif
