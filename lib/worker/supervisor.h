/* What outlives a worker, to clean up after it. */
#ifndef CLOBJ_WORKER_SUPERVISOR_H
#define CLOBJ_WORKER_SUPERVISOR_H

#include <stdbool.h>

/* Forks, and returns only in the child, which is the worker proper. The supervisor waits until that
 * ends or the host lets go of the lifeline, however it does so. Then it kills the worker with its
 * children, removes their files, and tells the host how the worker ended. */
void supervise(bool cache);

#endif
