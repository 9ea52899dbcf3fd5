/* Devices. A root device lives for ever and may be shared between threads. */
#ifndef CLOBJ_DEVICE_H
#define CLOBJ_DEVICE_H

#include <clobj/source.h>

CLOBJ_BEGIN_API

/* What the library's own checks need to know of a device, asked of the driver once. */
typedef struct clobj_device_facts {
  const char *name;
  cl_device_type type;
  unsigned version; /* 120 for OpenCL 1.2: the lower of the device's and its platform's */
  bool simulator;
  size_t max_group_size, max_item_sizes[3];
  cl_ulong local_memory, max_allocation, max_constant_size;
  size_t base_alignment; /* in bytes */
  unsigned address_bits;
  clobj_dialect dialect;
} clobj_device_facts;

const clobj_device_facts *clobj_device_facts_of(const clobj_device *device);
clobj_platform *clobj_device_platform(const clobj_device *device);

/* The device for the driver's own handle, which is retained. */
clobj_status clobj_device_wrap(cl_device_id handle, clobj_device **device, clobj_error *error);

/* By its whole name. */
bool clobj_device_has_extension(const clobj_device *device, const char *extension);

/* Succeeds where the device has OpenCL `version` (unless that is 0) or `extension` (unless that is
 * NULL). Otherwise fails with CLOBJ_ERROR_UNSUPPORTED, saying what `feature` needs. */
clobj_status clobj_device_require(const clobj_device *device, unsigned version,
                                  const char *extension, const char *feature, clobj_error *error);

/* The device that OPENCL_DEVICE names, else a GPU, else a CPU; a simulator only when it is named or
 * alone. Fails with CLOBJ_ERROR_LOOKUP. */
clobj_status clobj_device_default(clobj_device **device, clobj_error *error);

CLOBJ_END_API
#endif
