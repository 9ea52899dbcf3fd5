/* Lists, chooses and describes devices. A request that needs other drivers than those that are
 * loaded restarts the worker. */
#ifndef CLOBJ_WORKER_DEVICES_H
#define CLOBJ_WORKER_DEVICES_H

#include "worker/job.h"

#include <clobj/match.h>

/* Answers a "devices" request. */
clobj_status devices_list(worker_job *job, clobj_error *error);

/* Finds the device that a request asks for. `selector` is set to what was searched for. */
clobj_status devices_choose(json_object *request, clobj_selector *selector, clobj_device **device,
                            clobj_error *error);

/* Adds the members of a device, as clobj/worker.h lists them, to `description`. */
clobj_status devices_describe(const clobj_device *device, json_object *description,
                              clobj_error *error);

#endif
