/* Starts the ICD loader with the drivers that a request needs, and finds and describes devices. */
#include "worker/devices.h"
#include "discovery/icd.h"
#include "discovery/match.h"
#include "discovery/oclgrind.h"
#include "worker/build_environment.h"
#include "worker/driver_problems.h"
#include "worker/sanitizer.h"

#include <clobj/info.h>
#include <clobj/match.h>
#include <clobj/names.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* Which drivers the ICD loader was started with: the registered ones, or Oclgrind alone, or
 * Oclgrind alone after sanitizer_prepare. */
typedef enum driver_set { NOT_STARTED, REGISTERED, OCLGRIND, SANITIZER } driver_set;
static driver_set loaded;

/* The loader reads its list of drivers once, so another list needs another process. */
static clobj_status start_loader(driver_set wanted, clobj_error *error) {
  if (loaded == wanted)
    return CLOBJ_OK;

  char library[PATH_MAX];
  if (wanted != REGISTERED)
    CLOBJ_TRY(clobj_oclgrind_find(library, error));
  if (loaded != NOT_STARTED)
    job_restart(0);

  if (wanted == SANITIZER)
    CLOBJ_TRY(sanitizer_prepare(error));
  if (wanted != REGISTERED)
    clobj_icd_start_with(library);
  loaded = wanted;
  return CLOBJ_OK;
}

static const char *type_name(cl_device_type type) {
  static const cl_device_type types[] = {CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
                                         CL_DEVICE_TYPE_ACCELERATOR};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (type & types[i])
      return clobj_name_of(CLOBJ_NAMES_DEVICE_TYPE, types[i]);
  return "custom";
}

static clobj_status describe_versions(const clobj_device *device, json_object *description,
                                      clobj_error *error) {
  char *text;
  CLOBJ_TRY(clobj_device_get_version(device, &text, error));
  PUT(description, "version", string, text);
  free(text);
  CLOBJ_TRY(clobj_platform_get_version(clobj_device_platform(device), &text, error));
  PUT(description, "platform_version", string, text);
  free(text);
  PUT(description, "driver_version", string, clobj_device_facts_of(device)->driver_version);
  return CLOBJ_OK;
}

clobj_status devices_describe(const clobj_device *device, json_object *description,
                              clobj_error *error) {
  const clobj_device_facts *facts = clobj_device_facts_of(device);
  clobj_description place = clobj_device_describe(device);
  char id[48];
  snprintf(id, sizeof id, "%zu:%zu", place.platform_number, place.number);
  PUT(description, "id", string, loaded == REGISTERED ? id : "oclgrind");
  PUT_SIZE(description, "platform_index", place.platform_number);
  PUT_SIZE(description, "device_index", place.number);
  PUT(description, "name", string, place.name);
  PUT(description, "platform", string, place.platform);
  PUT(description, "type", string, type_name(facts->type));
  PUT(description, "simulator", boolean, facts->simulator);
  PUT(description, "image_support", boolean, facts->dialect.images);
  PUT_SIZE(description, "max_work_group_size", facts->max_group_size);

  json_object *sizes = PUT_LIST(description, "max_work_item_sizes");
  for (int i = 0; i < 3; i++)
    PUT_SIZE(sizes, NULL, facts->max_item_sizes[i]);
  PUT_SIZE(description, "local_mem_size", facts->local_memory);
  PUT_SIZE(description, "max_mem_alloc_size", facts->max_allocation);
  PUT_SIZE(description, "max_constant_buffer_size", facts->max_constant_size);
  if (environment_text())
    PUT(description, "build_environment", string, environment_text());

  cl_ulong memory;
  CLOBJ_TRY(clobj_device_get_global_mem_size(device, &memory, error));
  PUT_SIZE(description, "global_mem_size", memory);

  cl_uint compute_units;
  CLOBJ_TRY(clobj_device_get_max_compute_units(device, &compute_units, error));
  PUT(description, "compute_units", int64, compute_units);
  return describe_versions(device, description, error);
}

clobj_status devices_list(worker_job *job, clobj_error *error) {
  clobj_device *const *devices;
  size_t count = 0;
  CLOBJ_TRY(start_loader(REGISTERED, error));

  /* Having no device is not an error here. The list of problems says why there is none. */
  clobj_status status = clobj_devices(&devices, &count, error);
  if (status != CLOBJ_OK && status != CLOBJ_ERROR_LOOKUP)
    return status;
  diagnose_drivers(PUT_LIST(job->reply, "problems"));

  json_object *list = PUT_LIST(job->reply, "devices");
  for (size_t i = 0; i < count; i++)
    CLOBJ_TRY(devices_describe(devices[i], PUT_RECORD(list, NULL), error));
  return CLOBJ_OK;
}

static clobj_status read_selector(json_object *choice, clobj_selector *selector,
                                  clobj_error *error) {
  *selector = (clobj_selector){.name = clobj_member_text(choice, "name"),
                               .platform = clobj_member_text(choice, "platform"),
                               .device = clobj_member_text(choice, "device")};
  const char *type = clobj_member_text(choice, "type");
  if (!type)
    return CLOBJ_OK;
  return clobj_name_value(CLOBJ_NAMES_DEVICE_TYPE, type, "a device's type", &selector->type, error);
}

/* The device that the user wants may belong to a driver that failed. */
static void add_driver_problems(clobj_error *error) {
  json_object *problems = job_need(json_object_new_array());
  diagnose_drivers(problems);
  for (size_t i = 0; i < clobj_list_length(problems); i++) {
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "\n  %s",
             json_object_get_string(json_object_array_get_idx(problems, i)));
  }
  json_object_put(problems);
}

/* Says why the loader, which was shown Oclgrind alone, has no platform. */
static clobj_status explain_oclgrind(clobj_error *error) {
  char library[PATH_MAX];
  CLOBJ_TRY(clobj_oclgrind_find(library, error));
  const char *cause = dlopen(library, RTLD_LAZY) ? "the ICD loader does not take it" : dlerror();
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_LOOKUP, CL_DEVICE_NOT_FOUND,
                         "Oclgrind's driver %s does not start: %s", library, cause);
}

clobj_status devices_choose(json_object *request, clobj_selector *selector, clobj_device **device,
                            clobj_error *error) {
  driver_set wanted = SANITIZER;
  *selector = (clobj_selector){.name = "oclgrind"};
  if (!clobj_member_flag(request, "sanitize")) {
    CLOBJ_TRY(read_selector(clobj_member(request, "device"), selector, error));
    /* A driver that the parent has named stays, even if it is another build of Oclgrind. */
    bool is_named = getenv("CLOBJ_DRIVER_IS_NAMED") != NULL;
    wanted = !is_named && clobj_selector_mentions(selector, "oclgrind") ? OCLGRIND : REGISTERED;
  }
  CLOBJ_TRY(start_loader(wanted, error));

  clobj_status status = clobj_device_find(selector, device, error);
  if (status != CLOBJ_ERROR_LOOKUP)
    return status;
  if (wanted == REGISTERED) {
    add_driver_problems(error);
    return status;
  }

  clobj_device *const *devices;
  size_t count;
  if (clobj_devices(&devices, &count, NULL) == CLOBJ_OK)
    return status;
  return explain_oclgrind(error);
}
