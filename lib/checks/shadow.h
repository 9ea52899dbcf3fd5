/* Where the race check keeps its records for one launch. runtime/races.cl says what they hold. */
#ifndef CLOBJ_CHECKS_SHADOW_H
#define CLOBJ_CHECKS_SHADOW_H

#include "checks/assemble.h"
#include "checks/report.h"

#include <clobj/device.h>
#include <clobj/kernel.h>

/* The memory that an argument gives a kernel. Two with the same `root` may overlap. */
typedef struct clobj_extent {
  const void *root;
  size_t offset, size;
} clobj_extent;

/* Fills in the host's part of `plan`, and stores how many bytes of zeros the launch needs. There is
 * an extent for each argument. The range's local size is 0 if the driver is to choose it. */
clobj_status clobj_plan_shadow(const clobj_kernel_layout *layout, const clobj_extent *extents,
                               const clobj_ndrange *range, const clobj_device *device,
                               clobj_race_report *plan, size_t *bytes, clobj_error *error);

#endif
