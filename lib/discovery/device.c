/* The Device class: the facts that are read once for each device, and sub-devices. */
#include "discovery/platform.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define ASK(device, query, member)                                                                 \
  CLOBJ_QUERY(error, clGetDeviceInfo, &(member), (device)->object.handle, query)

static void destroy(void *object) {
  clobj_device *device = object;
  if (device->parent)
    clReleaseDevice(device->object.handle);
  clobj_release(device->parent);
  free((char *)device->facts.name);
  free((char *)device->facts.vendor);
  free((char *)device->facts.driver_version);
  free((char *)device->facts.dialect.extensions);
}

static clobj_status load_identity(clobj_device *device, clobj_error *error) {
  cl_device_id id = device->object.handle;
  clobj_device_facts *facts = &device->facts;
  const clobj_platform_facts *platform = &device->platform->facts;
  CLOBJ_TRY(clobj_ask(NULL, id, CL_DEVICE_NAME, &facts->name, NULL, error));
  CLOBJ_TRY(clobj_ask(NULL, id, CL_DEVICE_VENDOR, &facts->vendor, NULL, error));
  CLOBJ_TRY(clobj_ask(NULL, id, CL_DRIVER_VERSION, &facts->driver_version, NULL, error));
  CLOBJ_TRY(clobj_ask(NULL, id, CL_DEVICE_EXTENSIONS, &facts->dialect.extensions, NULL, error));
  CLOBJ_TRY(clobj_ask_version(NULL, id, CL_DEVICE_VERSION, &facts->dialect.version, error));

  unsigned device_version = facts->dialect.version;
  facts->version = device_version < platform->version ? device_version : platform->version;
  facts->simulator = strcmp(platform->name, "Oclgrind") == 0;
  device->is_old_pocl = device->platform->is_pocl && strtol(facts->driver_version, NULL, 10) < 7;
  return ASK(device, CL_DEVICE_TYPE, facts->type);
}

static clobj_status load_limits(clobj_device *device, clobj_error *error) {
  clobj_device_facts *facts = &device->facts;
  cl_uint alignment_bits = 0;
  CLOBJ_TRY(ASK(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, facts->max_group_size));
  CLOBJ_TRY(ASK(device, CL_DEVICE_LOCAL_MEM_SIZE, facts->local_memory));
  CLOBJ_TRY(ASK(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, facts->max_allocation));
  CLOBJ_TRY(ASK(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, facts->max_constant_size));
  CLOBJ_TRY(ASK(device, CL_DEVICE_ADDRESS_BITS, facts->address_bits));
  CLOBJ_TRY(ASK(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits));
  facts->base_alignment = alignment_bits >= CHAR_BIT ? alignment_bits / CHAR_BIT : 1;

  size_t *sizes, bytes;
  CLOBJ_TRY(
      clobj_ask(NULL, device->object.handle, CL_DEVICE_MAX_WORK_ITEM_SIZES, &sizes, &bytes, error));
  for (size_t i = 0; i < 3; i++)
    facts->max_item_sizes[i] = i < bytes / sizeof *sizes ? sizes[i] : 1;
  free(sizes);
  return CLOBJ_OK;
}

/* OpenCL 3.0 made optional what 2.x had required. If a query fails, the feature counts as
 * absent. */
static clobj_status load_abilities(clobj_device *device, clobj_error *error) {
  clobj_device_facts *facts = &device->facts;
  cl_device_id id = device->object.handle;
  bool is_version_2 = facts->version >= 200 && facts->version < 300;
  cl_bool images = CL_FALSE, pipes = is_version_2;
  /* Oclgrind is OpenCL 1.2, but has uneven groups in a program that is built as OpenCL C 2.0. */
  cl_bool uneven_groups = is_version_2 || facts->simulator;
  cl_uint sub_groups = 0;

  CLOBJ_TRY(ASK(device, CL_DEVICE_IMAGE_SUPPORT, images));
  if (facts->version >= 200)
    clGetDeviceInfo(id, CL_DEVICE_SVM_CAPABILITIES, sizeof facts->svm, &facts->svm, NULL);
  if (facts->version >= 210)
    clGetDeviceInfo(id, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof sub_groups, &sub_groups, NULL);
  if (facts->version >= 300) {
    clGetDeviceInfo(id, CL_DEVICE_PIPE_SUPPORT, sizeof pipes, &pipes, NULL);
    clGetDeviceInfo(id, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, sizeof uneven_groups,
                    &uneven_groups, NULL);
  }

  device->uneven_groups = uneven_groups;
  facts->dialect.images = images;
  facts->pipes = pipes;
  facts->sub_groups = sub_groups > 0;
  return CLOBJ_OK;
}

/* Adds the names of the device's OpenCL C features to its list of extensions. */
static clobj_status add_features(clobj_device *device, clobj_error *error) {
  cl_name_version *features;
  size_t bytes;
  CLOBJ_TRY(clobj_ask(NULL, device->object.handle, CL_DEVICE_OPENCL_C_FEATURES, &features, &bytes,
                      error));

  const char **extensions = &device->facts.dialect.extensions;
  char *longer = clobj_allocate(strlen(*extensions) + bytes + 1, 1, error);
  if (longer) {
    char *end = stpcpy(longer, *extensions);
    for (size_t i = 0; i < bytes / sizeof *features; i++)
      end += sprintf(end, " %.*s", (int)sizeof features->name, features[i].name);
    free((char *)*extensions);
    *extensions = longer;
  }
  free(features);
  return longer ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

/* Without -cl-std a compiler should use its highest OpenCL C 1.x, but POCL uses its highest. */
static clobj_status load_dialect(clobj_device *device, clobj_error *error) {
  clobj_dialect *dialect = &device->facts.dialect;
  dialect->language = 100;
  if (device->facts.version >= 110)
    CLOBJ_TRY(clobj_ask_version(NULL, device->object.handle, CL_DEVICE_OPENCL_C_VERSION,
                                &dialect->language, error));

  if (device->platform->is_pocl && device->facts.version >= 300)
    dialect->language = 300;
  else if (dialect->language > 120)
    dialect->language = 120;
  return device->facts.version >= 300 ? add_features(device, error) : CLOBJ_OK;
}

static clobj_status load_facts(clobj_device *device, clobj_error *error) {
  CLOBJ_TRY(load_identity(device, error));
  CLOBJ_TRY(load_limits(device, error));
  CLOBJ_TRY(load_abilities(device, error));
  return load_dialect(device, error);
}

static clobj_device *create(clobj_platform *platform, cl_device_id handle, size_t number,
                            clobj_error *error) {
  clobj_device *device = clobj_object_create(CLOBJ_CLASS_DEVICE, sizeof *device, destroy, error);
  if (device) {
    device->object.handle = handle;
    device->platform = platform;
    device->facts.number = number;
  }
  return device;
}

clobj_status clobj_device_load(clobj_platform *platform, cl_device_id handle, size_t number,
                               clobj_device **device, clobj_error *error) {
  clobj_device *self = create(platform, handle, number, error);
  return self ? clobj_object_finish(load_facts(self, error), self, device) : CLOBJ_ERROR_MEMORY;
}

static clobj_status load_sub_device(clobj_device *parent, cl_device_id handle,
                                    clobj_device **device, clobj_error *error) {
  clobj_device *self = create(parent->platform, handle, parent->facts.number, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  clobj_status status = CLOBJ_CALL(error, clRetainDevice, handle);
  if (status == CLOBJ_OK) {
    self->parent = clobj_retain(parent);
    status = load_facts(self, error);
  }
  return clobj_object_finish(status, self, device);
}

clobj_status clobj_device_wrap(cl_device_id handle, clobj_device **device, clobj_error *error) {
  clobj_device *const *roots;
  size_t count;
  CLOBJ_TRY(clobj_devices(&roots, &count, error));
  for (size_t i = 0; i < count; i++)
    if (roots[i]->object.handle == handle) {
      *device = roots[i];
      return CLOBJ_OK;
    }

  /* It is no root device, so it must be a sub-device. */
  cl_device_id parent_handle = NULL;
  if (handle)
    CLOBJ_TRY(CLOBJ_CALL(error, clGetDeviceInfo, handle, CL_DEVICE_PARENT_DEVICE,
                         sizeof(cl_device_id), &parent_handle, NULL));
  if (!parent_handle)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_DEVICE,
                           "this cl_device_id is not a device of an installed platform");

  clobj_device *parent;
  CLOBJ_TRY(clobj_device_wrap(parent_handle, &parent, error));
  clobj_status status = load_sub_device(parent, handle, device, error);
  clobj_release(parent);
  return status;
}

const clobj_device_facts *clobj_device_facts_of(const clobj_device *device) {
  return &device->facts;
}

clobj_platform *clobj_device_platform(const clobj_device *device) { return device->platform; }

clobj_device *clobj_device_parent(const clobj_device *device) { return device->parent; }

bool clobj_device_has_extension(const clobj_device *device, const char *extension) {
  return clobj_has_word(device->facts.dialect.extensions, extension);
}

/* Intel's older drivers have unified shared memory under the name of its preview. */
static bool has_extension_or_preview(const clobj_device *device, const char *extension) {
  if (clobj_device_has_extension(device, extension))
    return true;
  return strcmp(extension, "cl_intel_unified_shared_memory") == 0 &&
         clobj_device_has_extension(device, "cl_intel_unified_shared_memory_preview");
}

clobj_status clobj_device_require(const clobj_device *device, unsigned version,
                                  const char *extension, const char *feature, clobj_error *error) {
  const clobj_device_facts *facts = &device->facts;
  if (version && facts->version >= version)
    return CLOBJ_OK;
  if (extension && has_extension_or_preview(device, extension))
    return CLOBJ_OK;

  if (!version)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "%s needs %s, which device '%s' lacks",
                      feature, extension ? extension : "support", facts->name);
  return CLOBJ_FAIL(
      error, CLOBJ_ERROR_UNSUPPORTED, "%s needs OpenCL %u.%u%s%s, but device '%s' has OpenCL %u.%u",
      feature, version / 100, version / 10 % 10, extension ? " or " : "",
      extension ? extension : "", facts->name, facts->version / 100, facts->version / 10 % 10);
}

static clobj_status require_partition(const clobj_device *device,
                                      cl_device_partition_property scheme, clobj_error *error) {
  CLOBJ_TRY(clobj_device_require(device, 120, NULL, "making sub-devices", error));
  cl_device_partition_property *offered;
  size_t bytes;
  CLOBJ_TRY(clobj_ask(NULL, device->object.handle, CL_DEVICE_PARTITION_PROPERTIES, &offered, &bytes,
                      error));

  bool found = false;
  for (size_t i = 0; i < bytes / sizeof *offered; i++)
    found |= scheme && offered[i] == scheme;
  free(offered);
  if (found)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "device '%s' cannot be divided in that way; its partition_properties "
                    "list the ways of OpenCL 1.2 that it has",
                    device->facts.name);
}

/* Makes an object for each handle, or none if one fails. Either way it releases the handles. */
static clobj_status load_sub_devices(clobj_device *parent, const cl_device_id *handles,
                                     size_t count, clobj_device **devices, clobj_error *error) {
  clobj_status status = CLOBJ_OK;
  for (size_t i = 0; i < count; i++) {
    if (status == CLOBJ_OK)
      status = load_sub_device(parent, handles[i], &devices[i], error);
    clReleaseDevice(handles[i]);
  }

  if (status != CLOBJ_OK) {
    for (size_t i = 0; i < count; i++)
      clobj_release(devices[i]);
  }
  return status;
}

clobj_status clobj_device_partition(clobj_device *device,
                                    const cl_device_partition_property *properties,
                                    clobj_device ***devices, size_t *count, clobj_error *error) {
  cl_device_id id = device->object.handle;
  cl_uint created = 0;
  CLOBJ_TRY(require_partition(device, properties[0], error));
  CLOBJ_TRY(CLOBJ_CALL(error, clCreateSubDevices, id, properties, 0, NULL, &created));

  cl_device_id *handles = clobj_allocate(created, sizeof(cl_device_id), error);
  clobj_device **list = handles ? clobj_allocate(created, sizeof(clobj_device *), error) : NULL;
  clobj_status status = CLOBJ_ERROR_MEMORY;
  if (list)
    status = CLOBJ_CALL(error, clCreateSubDevices, id, properties, created, handles, NULL);
  if (status == CLOBJ_OK)
    status = load_sub_devices(device, handles, created, list, error);
  free(handles);
  if (status != CLOBJ_OK) {
    free(list);
    return status;
  }

  *devices = list;
  *count = created;
  return CLOBJ_OK;
}

clobj_status clobj_device_timers(const clobj_device *device, cl_ulong *device_time,
                                 cl_ulong *host_time, clobj_error *error) {
  CLOBJ_TRY(clobj_device_require(device, 210, NULL, "reading the timers", error));
  cl_ulong resolution = 0;
  CLOBJ_TRY(CLOBJ_CALL(error, clGetPlatformInfo, device->platform->object.handle,
                       CL_PLATFORM_HOST_TIMER_RESOLUTION, sizeof resolution, &resolution, NULL));
  if (!resolution)
    return clobj_device_require(device, 0, "the timer synchronization of OpenCL 2.1",
                                "reading the timers", error);

  cl_device_id id = device->object.handle;
  if (device_time)
    return CLOBJ_CALL(error, clGetDeviceAndHostTimer, id, device_time, host_time);
  return CLOBJ_CALL(error, clGetHostTimer, id, host_time);
}
