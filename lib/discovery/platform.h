/* The insides of platforms and devices. */
#ifndef CLOBJ_DISCOVERY_PLATFORM_H
#define CLOBJ_DISCOVERY_PLATFORM_H

#include <clobj/device.h>

#include "driver/driver.h"

struct clobj_platform {
  clobj_object object;
  clobj_platform_facts facts;
  bool is_pocl, is_rusticl, is_intel_cpu;
};

struct clobj_device {
  clobj_object object;
  clobj_platform *platform;
  clobj_device *parent;
  clobj_device_facts facts;
  bool is_old_pocl;   /* before 7, which has mended the faults that this marks */
  bool uneven_groups; /* the last work-group may be smaller, in a program that allows it */
};

/* After clobj_devices: why a platform or a device was passed over, or NULL. */
const char *clobj_discovery_fault(void);

/* Makes the counted object for a root device. */
clobj_status clobj_device_load(clobj_platform *platform, cl_device_id handle, size_t number,
                               clobj_device **device, clobj_error *error);

/* Asks a device, or the platform where `device` is NULL, for a reply of any size. The caller frees
 * it. A NUL follows it, which `size`, unless NULL, does not count. */
clobj_status clobj_ask(cl_platform_id platform, cl_device_id device, cl_uint query, void *reply,
                       size_t *size, clobj_error *error);
/* As above, for the version in a text such as "OpenCL 1.2 ...", as 120. */
clobj_status clobj_ask_version(cl_platform_id platform, cl_device_id device, cl_uint query,
                               unsigned *version, clobj_error *error);

/* Whether a list of words with spaces between has `word`. */
bool clobj_has_word(const char *list, const char *word);

#endif
