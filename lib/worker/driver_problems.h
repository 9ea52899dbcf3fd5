/* Finds out why an installed driver offers no device. The ICD loader skips such a driver without a
 * message. */
#ifndef CLOBJ_WORKER_DRIVER_PROBLEMS_H
#define CLOBJ_WORKER_DRIVER_PROBLEMS_H

#include "worker/job.h"

/* Adds a sentence to a list for each such driver. The loader must have started. */
void diagnose_drivers(json_object *problems);

#endif
