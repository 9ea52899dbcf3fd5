/* What a worker reports as it dies, so that its parent does not blame the kernel by mistake:
 * whether the driver's compiler was running, and whether the process had reached a limit. */
#ifndef CLOBJ_WORKER_CRASH_REPORT_H
#define CLOBJ_WORKER_CRASH_REPORT_H

#include "worker/session.h"

#include <clobj/kernel.h>

#include <signal.h>

/* Installs the handlers, for fatal signals and for a driver's call of exit. */
void crash_report_prepare(void);

/* The handler. It reports what it finds, and ends the process with the same signal. */
void crash_report_on_signal(int number, siginfo_t *info, void *context);

/* Launches a kernel and waits for it. POCL compiles a kernel at its first launch, and a worker that
 * dies there tells its parent that the stage was "compiling". The caller releases `*event`, which
 * is also set if the result is CLOBJ_ERROR_FAULT. */
clobj_status crash_report_first_launch(worker_session *session, clobj_kernel *kernel,
                                       const clobj_ndrange *range, clobj_event **event,
                                       clobj_error *error);

/* Whether a first launch is in progress and its kernel has not started yet. `in_abort_or_exit` says
 * that the process is ending by one of those two calls. */
bool crash_report_is_compiling(bool in_abort_or_exit);

/* Writes to stderr if the process has reached a limit, which may be why a request has failed. */
void crash_report_limits(void);

#endif
