/* Putting off a release until the commands in flight have ended. Destroy functions use this,
 * because they must not block. */
#ifndef CLOBJ_TRACKING_DEFERRED_H
#define CLOBJ_TRACKING_DEFERRED_H

#include "tracking/objects.h"

/* Calls `action(data)` once all that the owner has enqueued so far has ended, which may be now. It
 * is for freeing what commands use without retaining it. `data` must keep no reference to the
 * clobj_context: retain the cl_context instead. */
void clobj_context_defer(clobj_context *context, void (*action)(void *data), void *data);

/* Releases the handle of a destroyed queue once `last`, its last command, has ended. */
void clobj_defer_queue_release(clobj_owner *owner, cl_command_queue handle, clobj_waitable last);

#endif
