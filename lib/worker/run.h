/* Runs the kernel of a "run" request, and looks for overruns and trapped divisions. */
#ifndef CLOBJ_WORKER_RUN_H
#define CLOBJ_WORKER_RUN_H

#include "worker/build.h"

/* Adds the results to the job's reply. An overrun is a result, and no error. */
clobj_status run_kernel(worker_job *job, worker_build *build, clobj_error *error);

#endif
