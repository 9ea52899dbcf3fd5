/* Turning a launch's report into an error. */
#ifndef CLOBJ_CHECKS_FAULT_H
#define CLOBJ_CHECKS_FAULT_H

#include "checks/build.h"
#include "checks/report.h"

#include <clobj/kernel.h>

/* A checked launch that has ended. */
typedef struct clobj_launch_result {
  const clobj_checked_kernel *kernel;
  clobj_ndrange range;
  uint64_t max_iterations;
  clobj_report *report; /* the host's copy, with its other parts after it */
} clobj_launch_result;

bool clobj_has_fault(const clobj_launch_result *result);
/* For a launch that has one. It sets what clobj_last_fault gives. */
clobj_status clobj_report_fault(const clobj_launch_result *result, clobj_error *error);

#endif
