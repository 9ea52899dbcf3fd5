/* Loads each registered driver as the ICD loader does, and reports the first step that fails. */
#include "worker/driver_problems.h"
#include "discovery/icd.h"
#include "discovery/platform.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_SENTENCE = 1024 };

typedef void *function_finder(const char *name);
typedef cl_int platform_lister(cl_uint room, cl_platform_id *platforms, cl_uint *count);

__attribute__((format(printf, 2, 3))) static void add_problem(json_object *problems,
                                                              const char *format, ...) {
  char sentence[MAX_SENTENCE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(sentence, sizeof sentence, format, arguments);
  va_end(arguments);
  PUT(problems, NULL, string, sentence);
}

/* The entry point of cl_khr_icd, found as the loader finds it; NULL where there is none. */
static platform_lister *find_lister(void *library) {
  void *address = dlsym(library, "clGetExtensionFunctionAddress");
  if (!address)
    return NULL;

  function_finder *find;
  memcpy(&find, &address, sizeof find);
  address = find("clIcdGetPlatformIDsKHR");

  platform_lister *list;
  memcpy(&list, &address, sizeof list);
  return list;
}

static void diagnose_library(const char *origin, const char *path, void *problems) {
  if (!path) {
    add_problem(problems, "%s cannot be read: %s", origin, strerror(errno));
    return;
  }
  if (!*path) {
    add_problem(problems, "%s names no library", origin);
    return;
  }

  /* The loader has tried the same in this process, so a clash between two drivers shows again. */
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library) {
    add_problem(problems, "the driver in %s does not load: %s", origin, dlerror());
    return;
  }

  platform_lister *list = find_lister(library);
  cl_platform_id ids[MAX_PLATFORMS];
  cl_uint count = 0;
  clobj_platform *platform;
  if (!list)
    add_problem(problems, "%s names %s, which is no OpenCL driver", origin, path);
  else if (list(MAX_PLATFORMS, ids, &count) != CL_SUCCESS || count == 0)
    add_problem(
        problems,
        "the driver in %s, %s, has no platform; its hardware or kernel module may be absent",
        origin, path);
  else if (clobj_platform_wrap(ids[0], &platform, NULL) != CLOBJ_OK)
    add_problem(problems, "the driver in %s, %s, loads, but the ICD loader does not offer it",
                origin, path);
}

static const char *advice_for(const clobj_platform *platform) {
  if (platform->is_pocl)
    return "check POCL_DEVICES, and that POCL_CACHE_DIR is a folder that it can write to";
  if (strcmp(platform->facts.name, "rusticl") == 0)
    return "name a Mesa driver in RUSTICL_ENABLE, such as llvmpipe or radeonsi";
  return "its hardware may be absent, or you may lack access to it";
}

static void diagnose_platform(const clobj_platform *platform, json_object *problems) {
  cl_uint count = 0;
  cl_int code = clGetDeviceIDs(platform->object.handle, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
  if (code == CL_SUCCESS && count > 0)
    return;

  clobj_error answer = {0};
  bool failed = code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND;
  if (failed)
    clobj_driver_status(code, "clGetDeviceIDs", &answer);
  add_problem(problems, "platform %zu, %s, has no device; %s", platform->facts.number,
              platform->facts.name, failed ? answer.message : advice_for(platform));
  clobj_error_clear(&answer);
}

void diagnose_drivers(json_object *problems) {
  clobj_icd_each(diagnose_library, problems);

  clobj_platform *const *platforms;
  size_t count;
  if (clobj_platforms(&platforms, &count, NULL) != CLOBJ_OK)
    return;
  for (size_t i = 0; i < count; i++)
    if (platforms[i]->facts.device_count == 0)
      diagnose_platform(platforms[i], problems);
}
