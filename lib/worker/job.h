/* One request, and the messages that the worker exchanges with its parent about it. Each function
 * ends the process if the parent has gone. */
#ifndef CLOBJ_WORKER_JOB_H
#define CLOBJ_WORKER_JOB_H

#include "isolation/message.h"

typedef struct worker_job {
  json_object *envelope; /* the request, with the arrays' places, the folder and the timeout */
  json_object *request;  /* its shape has been checked by the parent */
  int memory;            /* the descriptor of the arrays, or -1 */
  json_object *reply;
} worker_job;

/* Waits for the next request. */
void job_begin(worker_job *self);
/* Sends `error` as the reply, or `self->reply` if `error` is NULL, and frees the job. */
void job_end(worker_job *self, const clobj_error *error);
/* Sends an error as the reply. The supervisor uses this after the worker has ended. */
void job_fail(const clobj_error *error);

/* Tells the parent what the worker is about to do. The parent then starts the timeout again. */
void job_progress(const char *stage, json_object *device);
/* Has the parent write the inputs into the shared memory again, and waits for that. */
void job_refill(void);
/* Ends this process, and has the parent send the request to a new one. Unless `alignment` is 0, the
 * new one aligns the buffers to that many bytes. */
_Noreturn void job_restart(size_t alignment);

/* Has the parent replace this process after the reply, because its state cannot be trusted. */
void job_mark_damaged(worker_job *self);

/* Writes the reason to stderr, and ends the process with a failure. */
_Noreturn void job_abandon(const char *reason);

/* Returns `value`. If that is NULL because memory ran out, it ends the process, since a reply with
 * a part missing could be taken for a good one. */
json_object *job_need(json_object *value);

/* These add a member to a JSON object, or an item to a list if `key` is NULL, and return it. `type`
 * completes the name of a json_object_new_ function. */
#define PUT(container, key, type, ...)                                                             \
  job_need(clobj_put(container, key, json_object_new_##type(__VA_ARGS__)))
#define PUT_SIZE(container, key, size)                                                             \
  PUT(container, key, int64, (uint64_t)(size) > INT64_MAX ? INT64_MAX : (int64_t)(size))
#define PUT_LIST(container, key) job_need(clobj_put(container, key, json_object_new_array()))
#define PUT_RECORD(container, key) job_need(clobj_put(container, key, json_object_new_object()))

#endif
