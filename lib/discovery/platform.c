/* The platforms and their root devices, found once for the whole process. */
#include "discovery/platform.h"

#include "discovery/host.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* All the platforms, and all their root devices in the order of the platforms. */
typedef struct inventory {
  clobj_platform **platforms;
  clobj_device **devices;
  size_t platform_count, device_count, device_capacity;
  clobj_error fault; /* why the first platform or device that was skipped is unusable */
} inventory;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static inventory known;

static void destroy(void *object) {
  clobj_platform_facts *facts = &((clobj_platform *)object)->facts;
  free((char *)facts->name);
  free((char *)facts->vendor);
  free((char *)facts->extensions);
}

/* A platform or device that its driver fails to describe is skipped, and the others keep their
 * numbers. A failure of the library's own has no OpenCL code, and ends the search. */
static clobj_status skip_if_unusable(inventory *all, clobj_status status, const char *what,
                                     clobj_error *error) {
  if (status == CLOBJ_OK || !error->code)
    return status;

  if (!all->fault.kind)
    clobj_error_set(&all->fault, CLOBJ_ERROR_LOOKUP, error->code, "%s is unusable: %s", what,
                    error->message);
  return CLOBJ_OK;
}

static clobj_status load_devices(inventory *all, clobj_platform *platform, clobj_error *error) {
  cl_platform_id id = platform->object.handle;
  cl_uint count = 0;
  /* Drivers return various codes when their hardware is absent, so any failure means no devices. */
  if (clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS || count == 0)
    return CLOBJ_OK;

  CLOBJ_TRY(clobj_reserve(&all->devices, &all->device_capacity, all->device_count + count,
                          sizeof(clobj_device *), error));
  cl_device_id *handles = clobj_allocate(count, sizeof(cl_device_id), error);
  if (!handles)
    return CLOBJ_ERROR_MEMORY;

  clobj_status status =
      CLOBJ_CALL(error, clGetDeviceIDs, id, CL_DEVICE_TYPE_ALL, count, handles, NULL);
  for (size_t i = 0; status == CLOBJ_OK && i < count; i++) {
    char what[128];
    snprintf(what, sizeof what, "device %zu:%zu of '%.60s'", platform->facts.number, i,
             platform->facts.name);
    status = clobj_device_load(platform, handles[i], i, &all->devices[all->device_count], error);
    if (status == CLOBJ_OK) {
      all->device_count++;
      platform->facts.device_count++;
    }
    status = skip_if_unusable(all, status, what, error);
  }
  free(handles);
  return status;
}

static clobj_status load_facts(clobj_platform *platform, clobj_error *error) {
  cl_platform_id id = platform->object.handle;
  clobj_platform_facts *facts = &platform->facts;
  CLOBJ_TRY(clobj_ask(id, NULL, CL_PLATFORM_NAME, &facts->name, NULL, error));
  CLOBJ_TRY(clobj_ask(id, NULL, CL_PLATFORM_VENDOR, &facts->vendor, NULL, error));
  CLOBJ_TRY(clobj_ask(id, NULL, CL_PLATFORM_EXTENSIONS, &facts->extensions, NULL, error));

  platform->is_pocl = strcmp(facts->name, "Portable Computing Language") == 0;
  platform->is_rusticl = strcmp(facts->name, "rusticl") == 0;
  platform->is_intel_cpu = strcmp(facts->name, "Intel(R) OpenCL") == 0;
  return clobj_ask_version(id, NULL, CL_PLATFORM_VERSION, &facts->version, error);
}

static clobj_status load_platform(inventory *all, cl_platform_id id, size_t number,
                                  clobj_error *error) {
  clobj_platform *platform =
      clobj_object_create(CLOBJ_CLASS_PLATFORM, sizeof *platform, destroy, error);
  if (!platform)
    return CLOBJ_ERROR_MEMORY;
  platform->object.handle = id;
  platform->facts.number = number;

  clobj_status status = clobj_object_finish(load_facts(platform, error), platform,
                                            &all->platforms[all->platform_count]);
  if (status == CLOBJ_OK)
    status = load_devices(all, all->platforms[all->platform_count++], error);

  char what[32];
  snprintf(what, sizeof what, "platform %zu", number);
  return skip_if_unusable(all, status, what, error);
}

static clobj_status fail_without_platform(clobj_error *error) {
  const char *vendors = getenv("OCL_ICD_VENDORS");
  const char *advice = "install your GPU's OpenCL driver, or POCL to run on the CPU (apt install "
                       "pocl-opencl-icd)";
  if (vendors)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_LOOKUP, CL_PLATFORM_NOT_FOUND_KHR,
                           "no OpenCL platform was found (OCL_ICD_VENDORS is '%s'); %s", vendors,
                           advice);
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_LOOKUP, CL_PLATFORM_NOT_FOUND_KHR,
                         "no OpenCL platform was found; %s", advice);
}

static clobj_status load_platforms(inventory *all, clobj_error *error) {
  cl_uint count = 0;
  cl_int code = clGetPlatformIDs(0, NULL, &count);
  if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && count == 0))
    return fail_without_platform(error);
  CLOBJ_TRY(clobj_driver_status(code, "clGetPlatformIDs", error));

  all->platforms = clobj_allocate(count, sizeof(clobj_platform *), error);
  if (!all->platforms)
    return CLOBJ_ERROR_MEMORY;
  cl_platform_id *ids = clobj_allocate(count, sizeof(cl_platform_id), error);
  if (!ids)
    return CLOBJ_ERROR_MEMORY;

  clobj_status status = CLOBJ_CALL(error, clGetPlatformIDs, count, ids, NULL);
  for (size_t i = 0; status == CLOBJ_OK && i < count; i++)
    status = load_platform(all, ids[i], i, error);
  free(ids);

  if (status != CLOBJ_OK || all->device_count || !all->fault.kind)
    return status;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_LOOKUP, all->fault.code,
                         "no OpenCL device was found; %s", all->fault.message);
}

static void discard(inventory *all) {
  for (size_t i = 0; i < all->device_count; i++)
    clobj_release(all->devices[i]);
  for (size_t i = 0; i < all->platform_count; i++)
    clobj_release(all->platforms[i]);
  free(all->devices);
  free(all->platforms);
}

/* Makes the platforms and devices permanent, and gives each platform its part of the device
 * list. */
static void publish(inventory *all) {
  size_t first = 0;
  for (size_t i = 0; i < all->platform_count; i++) {
    clobj_platform *platform = all->platforms[i];
    platform->object.destroy = NULL;
    platform->facts.devices = all->devices ? all->devices + first : NULL;
    first += platform->facts.device_count;
  }
  for (size_t i = 0; all->devices && i < all->device_count; i++)
    all->devices[i]->object.destroy = NULL;
  known = *all;
}

/* Fills `known` if that has not been done. After a failure, the next call tries again. */
/* Drivers start their threads here, with this thread's signal mask, and pass that on to the
 * programs that they run. POCL aborts if Ctrl-C ends its linker, so those are kept from it. */
static clobj_status start_drivers(inventory *all, clobj_error *error) {
  sigset_t interrupt, old_mask;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, &old_mask);
  clobj_signals_save();

  clobj_status status = load_platforms(all, error);

  clobj_signals_restore();
  pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
  return status;
}

static clobj_status load_once(clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  clobj_fork_watch();

  clobj_status status = CLOBJ_OK;
  pthread_mutex_lock(&lock);
  if (!known.platforms) {
    inventory all = {0};
    clobj_error local_error;
    status = start_drivers(&all, error ? error : &local_error);
    if (status == CLOBJ_OK)
      publish(&all);
    else
      discard(&all);
  }
  pthread_mutex_unlock(&lock);
  return status;
}

clobj_status clobj_platforms(clobj_platform *const **platforms, size_t *count, clobj_error *error) {
  CLOBJ_TRY(load_once(error));
  *platforms = known.platforms;
  *count = known.platform_count;
  return CLOBJ_OK;
}

clobj_status clobj_devices(clobj_device *const **devices, size_t *count, clobj_error *error) {
  CLOBJ_TRY(load_once(error));
  *devices = known.devices;
  *count = known.device_count;
  return CLOBJ_OK;
}

const char *clobj_discovery_fault(void) { return known.fault.kind ? known.fault.message : NULL; }

const clobj_platform_facts *clobj_platform_facts_of(const clobj_platform *platform) {
  return &platform->facts;
}

clobj_status clobj_platform_wrap(cl_platform_id handle, clobj_platform **platform,
                                 clobj_error *error) {
  CLOBJ_TRY(load_once(error));
  for (size_t i = 0; i < known.platform_count; i++)
    if (known.platforms[i]->object.handle == handle) {
      *platform = known.platforms[i];
      return CLOBJ_OK;
    }
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PLATFORM,
                         "this cl_platform_id is not one of the installed platforms");
}

bool clobj_platform_has_extension(const clobj_platform *platform, const char *extension) {
  return clobj_has_word(platform->facts.extensions, extension);
}

clobj_status clobj_platform_function(const clobj_platform *platform, const char *name,
                                     void *function, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  void *address;
  if (platform->facts.version >= 120)
    address = clGetExtensionFunctionAddressForPlatform(platform->object.handle, name);
  else
    address = clGetExtensionFunctionAddress(name);

  if (!address)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "platform '%s' has no function %s",
                      platform->facts.name, name);
  memcpy(function, &address, sizeof address);
  return CLOBJ_OK;
}
