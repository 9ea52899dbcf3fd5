/* Platforms and devices. A platform or a root device lives for ever and may be shared between
 * threads. The first call that needs one starts the drivers. */
#ifndef CLOBJ_DEVICE_H
#define CLOBJ_DEVICE_H

#include <clobj/source.h>

CLOBJ_BEGIN_API

/* Stores the list of platforms, which the library owns. If there is none, this fails with
 * CLOBJ_ERROR_LOOKUP and says what to install. */
clobj_status clobj_platforms(clobj_platform *const **platforms, size_t *count, clobj_error *error);
/* Stores the library's list of all root devices, which may be empty. Fails as clobj_platforms
 * does. */
clobj_status clobj_devices(clobj_device *const **devices, size_t *count, clobj_error *error);

typedef struct clobj_platform_facts {
  const char *name, *vendor, *extensions;
  unsigned version; /* 120 for OpenCL 1.2 */
  size_t number;    /* its place in the list */
  clobj_device *const *devices;
  size_t device_count;
} clobj_platform_facts;

const clobj_platform_facts *clobj_platform_facts_of(const clobj_platform *platform);
clobj_status clobj_platform_wrap(cl_platform_id handle, clobj_platform **platform,
                                 clobj_error *error);
bool clobj_platform_has_extension(const clobj_platform *platform, const char *extension);

/* Stores an extension's entry point in the function pointer that `function` points to. Fails with
 * CLOBJ_ERROR_UNSUPPORTED. */
clobj_status clobj_platform_function(const clobj_platform *platform, const char *name,
                                     void *function, clobj_error *error);

/* What the library's own checks need to know of a device, asked of the driver once. */
typedef struct clobj_device_facts {
  const char *name, *vendor, *driver_version;
  size_t number; /* its place, or its root's, among its platform's devices */
  cl_device_type type;
  unsigned version; /* 120 for OpenCL 1.2: the lower of the device's and its platform's */
  bool simulator;   /* it is Oclgrind */
  size_t max_group_size, max_item_sizes[3];
  cl_ulong local_memory, max_allocation, max_constant_size;
  size_t base_alignment; /* in bytes */
  unsigned address_bits;
  cl_device_svm_capabilities svm; /* 0 without shared virtual memory */
  bool pipes, sub_groups;
  clobj_dialect dialect;
} clobj_device_facts;

const clobj_device_facts *clobj_device_facts_of(const clobj_device *device);
clobj_platform *clobj_device_platform(const clobj_device *device);
/* NULL for a root device. */
clobj_device *clobj_device_parent(const clobj_device *device);

/* The device for the driver's own handle, which is retained. A sub-device gets a new object each
 * time, so compare devices by their handles. */
clobj_status clobj_device_wrap(cl_device_id handle, clobj_device **device, clobj_error *error);

/* `extension` must be a whole name. The names of OpenCL C features count too. */
bool clobj_device_has_extension(const clobj_device *device, const char *extension);

/* Succeeds where the device has OpenCL `version` (unless that is 0) or `extension` (unless that is
 * NULL). Otherwise fails with CLOBJ_ERROR_UNSUPPORTED, saying what `feature` needs. */
clobj_status clobj_device_require(const clobj_device *device, unsigned version,
                                  const char *extension, const char *feature, clobj_error *error);

/* Stores the device that OPENCL_DEVICE names, or else a GPU, or else a CPU. A simulator is chosen
 * only if it is named or if there is no other device. Fails with CLOBJ_ERROR_LOOKUP. */
clobj_status clobj_device_default(clobj_device **device, clobj_error *error);

/* Divides a device as `properties` say, a list for clCreateSubDevices. The caller releases each of
 * `devices`, and frees the list. */
clobj_status clobj_device_partition(clobj_device *device,
                                    const cl_device_partition_property *properties,
                                    clobj_device ***devices, size_t *count, clobj_error *error);

/* Reads the device's clock and the host's at one moment, in nanoseconds. Where `device_time` is
 * NULL it reads the host's alone, which is quicker. */
clobj_status clobj_device_timers(const clobj_device *device, cl_ulong *device_time,
                                 cl_ulong *host_time, clobj_error *error);

CLOBJ_END_API
#endif
