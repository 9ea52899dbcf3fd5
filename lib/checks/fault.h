/* Turning what a checked kernel has reported into an error. */
#ifndef CLOBJ_CHECKS_FAULT_H
#define CLOBJ_CHECKS_FAULT_H

#include "checks/build.h"
#include "checks/report.h"

/* Fails with CLOBJ_ERROR_FAULT, and sets what clobj_last_fault gives. The report must have a fault.
 */
clobj_status clobj_report_fault(const clobj_checked_build *build, const char *kernel,
                                unsigned dimensions, const clobj_report *report,
                                clobj_error *error);

#endif
