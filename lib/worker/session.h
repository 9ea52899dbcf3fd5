/* A device, with the context and the queue that the worker keeps for it. A session lasts as long as
 * the process. */
#ifndef CLOBJ_WORKER_SESSION_H
#define CLOBJ_WORKER_SESSION_H

#include "worker/job.h"
#include "worker/sanitizer.h"

#include <clobj/queue.h>

typedef struct worker_session {
  struct worker_session *next;
  clobj_device *device;
  const clobj_device_facts *facts;
  json_object *description; /* the device, as replies describe it */
  bool sanitize;            /* whether its requests have "sanitize" */
  sanitizer_mode mode;
  sanitizer sanitizer; /* on Oclgrind */
  clobj_context *context;
  clobj_queue *queue;
  cl_command_queue serial; /* see session_serial_queue */
  bool has_false_timer;    /* see timer.h */
} worker_session;

/* Finds or starts the session of the device that the request chooses, and adds that device to the
 * reply. */
clobj_status session_open(worker_job *job, worker_session **result, clobj_error *error);

/* A queue on which a CPU runs one work-group after another; NULL where the driver offers none. */
cl_command_queue session_serial_queue(worker_session *self);

#endif
