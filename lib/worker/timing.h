/* Timed runs take turns on a device, among all the workers that one user has on a machine. */
#ifndef CLOBJ_WORKER_TIMING_H
#define CLOBJ_WORKER_TIMING_H

#include "worker/session.h"

/* Waits for the device, while the parent's clock stands still. */
clobj_status timing_begin(const worker_session *session, clobj_error *error);
/* Lets the next one have it, as the end of the process does too. Returns whether it was held. */
bool timing_end(void);

#endif
