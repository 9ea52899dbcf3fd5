/* Launches of checked kernels, each of which is kept until its report has been looked at. */
#ifndef CLOBJ_TRACKING_CHECKED_LAUNCH_H
#define CLOBJ_TRACKING_CHECKED_LAUNCH_H

#include "checks/fault.h"
#include "checks/shadow.h"
#include "tracking/objects.h"

typedef struct clobj_checked_launch {
  clobj_object object;
  clobj_owner *owner;         /* retained */
  clobj_checked_build *build; /* retained */
  clobj_launch_result result;
  size_t reported_bytes; /* how much of the report is read back */
  cl_mem buffer, shadow; /* the report, and the race check's memory or NULL */
  bool in_place; /* the kernel works in the host's copy, and so sees what the host writes there */
  bool interrupted; /* its loops were cut short, so a fault may not be the kernel's own */
  clobj_waitable ran, read;
  TAILQ_ENTRY(clobj_checked_launch) link;
} clobj_checked_launch;

/* Prepares a launch, for clobj_release. `wanted` has all but its report. */
clobj_status clobj_checked_launch_create(clobj_queue *queue, clobj_checked_build *build,
                                         const clobj_launch_result *wanted,
                                         const clobj_extent *extents, clobj_checked_launch **launch,
                                         clobj_error *error);
/* For one that the driver has taken: enqueues the reading of the report, and gives the launch to
 * the owner. */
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
