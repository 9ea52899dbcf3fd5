/* Running a kernel, under guard. */
#ifndef CLOBJ_WORKER_RUN_H
#define CLOBJ_WORKER_RUN_H

#include "worker/build.h"

clobj_status run_kernel(worker_job *job, worker_build *build, clobj_error *error);

#endif
