/* A lock on a device for timed runs, so that they do not slow each other down. It is shared by all
 * the workers that one user has on a machine. */
#ifndef CLOBJ_WORKER_TIMING_LOCK_H
#define CLOBJ_WORKER_TIMING_LOCK_H

#include "worker/session.h"

/* Takes the lock. The time spent waiting for it does not count against the timeout. */
clobj_status timing_lock(const worker_session *session, clobj_error *error);
/* Releases the lock, and returns whether it was held. The end of the process releases it too. */
bool timing_unlock(void);

#endif
