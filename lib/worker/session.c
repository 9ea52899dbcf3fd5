/* Keeps a context and a queue for each device and sanitizer mode that requests have used. */
#include "worker/session.h"
#include "discovery/match.h"
#include "worker/devices.h"

#include <clobj/checks.h>

static worker_session *sessions;

/* Different selectors can choose the same session, so the note about ambiguity is made anew for
 * each request. */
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
  CLOBJ_TRY(devices_describe(self->device, self->description, error));
  if (self->facts->simulator)
    CLOBJ_TRY(sanitizer_open(&self->sanitizer, self->mode, error));
  CLOBJ_TRY(clobj_context_create(NULL, &self->device, 1, &self->context, error));
  /* CLOBJ_CHECK_BOUNDS is meant for the host. A worker has its own guards. */
  clobj_owner_set_checks(clobj_context_owner(self->context), 0);
  return clobj_queue_create(self->context, NULL, CL_QUEUE_PROFILING_ENABLE, &self->queue, error);
}

static worker_session *find_session(const clobj_device *device, sanitizer_mode mode) {
  for (worker_session *session = sessions; session; session = session->next)
    if (session->device == device && session->mode == mode)
      return session;
  return NULL;
}

clobj_status session_open(worker_job *job, worker_session **result, clobj_error *error) {
  clobj_device *device;
  clobj_selector selector;
  CLOBJ_TRY(devices_choose(job->request, &selector, &device, error));

  sanitizer_mode mode = sanitizer_mode_of(job->request);
  worker_session *self = find_session(device, mode);
  if (!self) {
    self = clobj_allocate(1, sizeof *self, error);
    if (!self)
      return CLOBJ_ERROR_MEMORY;
    *self = (worker_session){
        .next = sessions, .device = device, .sanitize = mode != SANITIZER_ACCESSES, .mode = mode};
    sessions = self;

    /* A session that is only partly started must not be used, so the process is then replaced. */
    if (start(self, error) != CLOBJ_OK) {
      job_mark_damaged(job);
      return error->kind;
    }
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
  if (self->serial)
    return self->serial;

  cl_device_id part;
  if (clCreateSubDevices(clobj_handle(self->device), one_unit, 1, &part, NULL) != CL_SUCCESS)
    return NULL;

  /* POCL lets a sub-device use its parent's context and programs. Other drivers refuse the queue.
   */
  self->serial = clCreateCommandQueue(clobj_handle(self->context), part, 0, NULL);
  if (!self->serial)
    clReleaseDevice(part);
  return self->serial;
}
