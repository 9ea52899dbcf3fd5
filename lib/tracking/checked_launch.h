/* Launches of checked kernels, each of which is kept until its report has been looked at. */
#ifndef CLOBJ_TRACKING_CHECKED_LAUNCH_H
#define CLOBJ_TRACKING_CHECKED_LAUNCH_H

#include "checks/build.h"
#include "tracking/objects.h"

typedef struct clobj_checked_launch clobj_checked_launch;

/* Prepares a launch, and stores the buffer that the kernel is to report to. */
clobj_status clobj_checked_launch_create(clobj_queue *queue, clobj_checked_build *build,
                                         const char *kernel, unsigned dimensions,
                                         clobj_checked_launch **launch, cl_mem *report,
                                         clobj_error *error);
/* For a launch that the driver has refused. */
void clobj_checked_launch_free(clobj_checked_launch *launch);
/* For one that it has taken: enqueues the reading of the report, and gives the launch to the owner.
 */
cl_int clobj_checked_launch_start(clobj_checked_launch *launch, clobj_queue *queue,
                                  cl_event kernel);

/* The command of the oldest launch. The owner must have one. */
clobj_waitable clobj_checked_launches_oldest(const clobj_owner *owner);
/* Lets go of the launches that have ended. Fails with the fault of the earliest that has one. */
clobj_status clobj_checked_launches_collect(clobj_owner *owner, clobj_error *error);
/* Ends the loops of those that run on a CPU, and returns whether there were any. */
bool clobj_checked_launches_interrupt(clobj_owner *owner);
/* Waits for them all, and forgets their faults. */
void clobj_checked_launches_drop(clobj_owner *owner);

#endif
