/* Turning what a kernel has counted into the object that clobj_kernel_counts describes. */
#ifndef CLOBJ_CHECKS_COUNTS_H
#define CLOBJ_CHECKS_COUNTS_H

#include "checks/assemble.h"
#include "checks/report.h"

#include <clobj/kernel.h>

struct json_object;

/* Sets the members of the header that counting needs, and returns the size of the whole report. */
size_t clobj_plan_counts(const clobj_kernel_layout *layout, const clobj_ndrange *range,
                         clobj_report_header *header);

clobj_status clobj_read_counts(const clobj_kernel_layout *layout, const clobj_ndrange *range,
                               const clobj_report *report, struct json_object **counts,
                               clobj_error *error);

#endif
