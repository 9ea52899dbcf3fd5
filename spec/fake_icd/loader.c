/* What the OpenCL loader looks for in a driver. */
#include "fake.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef void *(*lookup_function)(const char *name);

static cl_platform_id platform;

static cl_icd_dispatch *table(void) { return *(cl_icd_dispatch **)platform; }

static cl_int false_times(cl_event event, cl_profiling_info query, size_t room, void *value,
                          size_t *size) {
  enum { START_NS = 1000 };
  (void)event;
  cl_ulong time = START_NS;
  const char *duration = getenv("FAKE_ICD_DURATION");
  if (query == CL_PROFILING_COMMAND_END && duration)
    time += (cl_ulong)strtoll(duration, NULL, 10);

  if (value && room >= sizeof time)
    memcpy(value, &time, sizeof time);
  if (size)
    *size = sizeof time;
  return CL_SUCCESS;
}

static void start(void) {
  const char *driver = getenv("FAKE_ICD_DRIVER");
  void *library = driver ? dlopen(driver, RTLD_NOW | RTLD_LOCAL) : NULL;
  lookup_function lookup =
      library ? (lookup_function)dlsym(library, "clGetExtensionFunctionAddress") : NULL;
  clIcdGetPlatformIDsKHR_fn list =
      lookup ? (clIcdGetPlatformIDsKHR_fn)lookup("clIcdGetPlatformIDsKHR") : NULL;
  if (!list || list(1, &platform, NULL) != CL_SUCCESS)
    return;
  if (!getenv("FAKE_ICD_PLAIN"))
    fake_disguise(table(), platform);
  if (getenv("FAKE_ICD_DURATION"))
    table()->clGetEventProfilingInfo = false_times;
  if (getenv("FAKE_ICD_PLANTED"))
    fake_plant(table());
  fake_watch(table());
}

static cl_int list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  if (!platform)
    start();
  if (count)
    *count = platform != NULL;
  if (room && platforms)
    *platforms = platform;
  return platform ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int platform_info(cl_platform_id id, cl_platform_info query, size_t room, void *value,
                            size_t *size) {
  return table()->clGetPlatformInfo(id, query, room, value, size);
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *func_name) {
  if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
    return (void *)list_platforms;
  return strcmp(func_name, "clGetPlatformInfo") == 0 ? (void *)platform_info : NULL;
}
