#include "worker/session.h"
#include "discovery/icd.h"
#include "discovery/match.h"
#include "discovery/oclgrind.h"
#include "worker/diagnosis.h"
#include "worker/environment.h"

#include <clobj/info.h>
#include <clobj/match.h>
#include <clobj/names.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static worker_session *sessions;

/* Which drivers the loader was shown. The last two are Oclgrind alone, as it is or as
 * sanitizer_prepare leaves it. */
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

static clobj_status describe(const clobj_device *device, json_object *description,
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
  return describe_versions(device, description, error);
}

clobj_status session_list_devices(worker_job *job, clobj_error *error) {
  clobj_device *const *devices;
  size_t count = 0;
  CLOBJ_TRY(start_loader(REGISTERED, error));

  /* To find no device is an answer, and the problems say why. */
  clobj_status status = clobj_devices(&devices, &count, error);
  if (status != CLOBJ_OK && status != CLOBJ_ERROR_LOOKUP)
    return status;
  diagnose_drivers(PUT_LIST(job->reply, "problems"));

  json_object *list = PUT_LIST(job->reply, "devices");
  for (size_t i = 0; i < count; i++)
    CLOBJ_TRY(describe(devices[i], PUT_RECORD(list, NULL), error));
  return CLOBJ_OK;
}

static clobj_status read_selector(json_object *choice, clobj_selector *selector,
                                  clobj_error *error) {
  *selector = (clobj_selector){.name = clobj_member_text(choice, "name"),
                               .platform = clobj_member_text(choice, "platform"),
                               .device = clobj_member_text(choice, "device")};
  const char *type = clobj_member_text(choice, "type");
  return type ? clobj_name_value(CLOBJ_NAMES_DEVICE_TYPE, type, "a device's type", &selector->type,
                                 error)
              : CLOBJ_OK;
}

/* The device that the user wants may belong to a driver that failed. */
static void add_problems(clobj_error *error) {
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

static clobj_status choose(json_object *request, clobj_selector *selector, clobj_device **device,
                           clobj_error *error) {
  driver_set wanted = SANITIZER;
  *selector = (clobj_selector){.name = "oclgrind"};
  if (!clobj_member_flag(request, "sanitize")) {
    CLOBJ_TRY(read_selector(clobj_member(request, "device"), selector, error));
    wanted = clobj_selector_mentions(selector, "oclgrind") ? OCLGRIND : REGISTERED;
  }
  CLOBJ_TRY(start_loader(wanted, error));

  clobj_status status = clobj_device_find(selector, device, error);
  if (status != CLOBJ_ERROR_LOOKUP)
    return status;
  if (wanted == REGISTERED) {
    add_problems(error);
    return status;
  }

  clobj_device *const *devices;
  size_t count;
  if (clobj_devices(&devices, &count, NULL) == CLOBJ_OK)
    return status;
  return explain_oclgrind(error);
}

/* Many selectors lead to one session, so the note in its description is that of the latest. */
static void put_device(worker_job *job, worker_session *session, const clobj_selector *selector) {
  char *note = clobj_device_ambiguity(selector, session->device);
  json_object_object_del(session->description, "note");
  if (note)
    PUT(session->description, "note", string, note);
  free(note);
  job_need(clobj_put(job->reply, "device", json_object_get(session->description)));
}

static clobj_status start(worker_session *self, clobj_error *error) {
  self->facts = clobj_device_facts_of(self->device);
  self->description = job_need(json_object_new_object());
  CLOBJ_TRY(describe(self->device, self->description, error));
  if (self->facts->simulator)
    CLOBJ_TRY(sanitizer_open(&self->sanitizer, self->mode, error));
  CLOBJ_TRY(clobj_context_create(NULL, &self->device, 1, &self->context, error));
  return clobj_queue_create(self->context, NULL, CL_QUEUE_PROFILING_ENABLE, &self->queue, error);
}

clobj_status session_open(worker_job *job, worker_session **result, clobj_error *error) {
  clobj_device *device;
  clobj_selector selector;
  CLOBJ_TRY(choose(job->request, &selector, &device, error));

  sanitizer_mode mode = sanitizer_mode_of(job->request);
  worker_session *self = sessions;
  while (self && !(self->device == device && self->mode == mode))
    self = self->next;
  if (!self) {
    if (!(self = clobj_allocate(1, sizeof *self, error)))
      return CLOBJ_ERROR_MEMORY;
    *self = (worker_session){
        .next = sessions, .device = device, .sanitize = mode != SANITIZER_ACCESSES, .mode = mode};
    sessions = self;
    /* The process is replaced rather than go on with half a session. */
    PUT(job->reply, "damaged", boolean, true);
    CLOBJ_TRY(start(self, error));
    json_object_object_del(job->reply, "damaged");
  }

  put_device(job, self, &selector);
  if (self->sanitize)
    sanitizer_begin(job);
  *result = self;
  return CLOBJ_OK;
}

cl_command_queue session_serial_queue(worker_session *self) {
  static const cl_device_partition_property one_unit[] = {
      CL_DEVICE_PARTITION_BY_COUNTS, 1, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  cl_device_id part;
  /* POCL lets a sub-device use its parent's context and programs; others refuse the queue. */
  if (!self->serial &&
      clCreateSubDevices(clobj_handle(self->device), one_unit, 1, &part, NULL) == CL_SUCCESS &&
      !(self->serial = clCreateCommandQueue(clobj_handle(self->context), part, 0, NULL)))
    clReleaseDevice(part);
  return self->serial;
}
