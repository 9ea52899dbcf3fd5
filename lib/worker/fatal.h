/* What a worker finds out as it dies, so that its parent does not blame the kernel by mistake: was
 * the driver's compiler at work, and was the machine short of something? */
#ifndef CLOBJ_WORKER_FATAL_H
#define CLOBJ_WORKER_FATAL_H

#include "worker/session.h"

#include <clobj/kernel.h>

#include <signal.h>

/* Installs the handlers, for fatal signals and for a driver's call of exit. */
void fatal_prepare(void);

/* The handler. It reports what it finds, and ends the process with the same signal. */
void fatal_signal(int number, siginfo_t *info, void *context);

/* Launches a kernel and waits for it. POCL compiles a kernel at its first launch, and a worker that
 * dies there tells its parent that the stage was "compiling". */
clobj_status fatal_first_launch(worker_session *session, clobj_kernel *kernel,
                                const clobj_ndrange *range, clobj_event **event,
                                clobj_error *error);

/* Whether such a launch is under way, and the kernel has not started. `driver_gave_up` is true
 * in abort and exit. */
bool fatal_is_compiling(bool driver_gave_up);

/* Writes to stderr if the process has reached a limit, which may be why a request has failed. */
void fatal_report_limits(void);

#endif
