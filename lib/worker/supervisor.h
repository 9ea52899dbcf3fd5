/* The supervisor: a small process that outlives the worker and cleans up after it. */
#ifndef CLOBJ_WORKER_SUPERVISOR_H
#define CLOBJ_WORKER_SUPERVISOR_H

#include <stdbool.h>

/* Forks, and returns only in the child, which is the worker. The supervisor waits until the worker
 * ends, or the host closes the lifeline or dies. Then it kills the worker and its children, removes
 * their files, and tells the host how the worker ended. */
void supervise(bool cache);

#endif
