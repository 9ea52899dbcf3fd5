/* The guard for a device with its own memory. A buffer gets a margin on each side, which is filled
 * with a known byte before the launch and checked after it. */
#ifndef CLOBJ_WORKER_GUARD_MARGINS_H
#define CLOBJ_WORKER_GUARD_MARGINS_H

#include "worker/argument.h"

/* Whether the argument can have margins: it is a global buffer, and the device has room for them.
 * */
bool margins_fit(const worker_argument *self, const worker_session *session);
/* Creates the argument's `with_margins`, and its `memory` as a sub-buffer of that. */
clobj_status margins_create(worker_argument *self, worker_session *session, clobj_error *error);
/* Adds any writes to the margins to the argument's overrun. */
clobj_status margins_check(worker_argument *self, worker_session *session, clobj_error *error);

#endif
