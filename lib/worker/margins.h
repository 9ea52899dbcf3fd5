/* The guard for a device with memory of its own: margins round a buffer, in which writes show. */
#ifndef CLOBJ_WORKER_MARGINS_H
#define CLOBJ_WORKER_MARGINS_H

#include "worker/argument.h"

/* Whether a kernel can write to it, and the device has room. */
bool margins_fit(const worker_argument *self, const worker_session *session);
clobj_status margins_create(worker_argument *self, worker_session *session, clobj_error *error);
/* Notes what has been written to them. */
clobj_status margins_check(worker_argument *self, worker_session *session, clobj_error *error);

#endif
