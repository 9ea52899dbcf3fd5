/* Putting off a release until the commands in flight have ended. Destroy functions use this,
 * because they must not block. */
#ifndef CLOBJ_TRACKING_DEFERRED_H
#define CLOBJ_TRACKING_DEFERRED_H

#include "tracking/objects.h"

/* Calls `action(data)` once every command enqueued so far has ended, on all the queues of the
 * context's clobj_owner. If none is pending, it calls it at once. Use it to free memory that
 * commands use but do not retain. `data` must keep no reference to the clobj_context: retain the
 * cl_context instead. */
void clobj_context_defer(clobj_context *context, void (*action)(void *data), void *data);

/* Releases the handle of a destroyed queue once `last`, its last command, has ended. */
void clobj_defer_queue_release(clobj_owner *owner, cl_command_queue handle, clobj_waitable last);

#endif
