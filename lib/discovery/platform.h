/* The structs of platforms and devices. */
#ifndef CLOBJ_DISCOVERY_PLATFORM_H
#define CLOBJ_DISCOVERY_PLATFORM_H

#include <clobj/device.h>

#include "discovery/ask.h"

struct clobj_platform {
  clobj_object object;
  clobj_platform_facts facts;
  bool is_pocl, is_rusticl, is_intel_cpu; /* drivers whose faults the library works around */
};

struct clobj_device {
  clobj_object object;
  clobj_platform *platform;
  clobj_device *parent; /* retained; NULL for a root device */
  clobj_device_facts facts;
  bool is_old_pocl;   /* POCL before version 7, which has faults that later versions lack */
  bool uneven_groups; /* the last work-group may be smaller, in a program that allows it */
};

/* Why the first platform or device that had to be skipped is unusable, or NULL if none was. Call it
 * after clobj_devices. */
const char *clobj_discovery_fault(void);

/* Makes the object for a root device. `number` is its place among the platform's devices. */
clobj_status clobj_device_load(clobj_platform *platform, cl_device_id handle, size_t number,
                               clobj_device **device, clobj_error *error);

#endif
