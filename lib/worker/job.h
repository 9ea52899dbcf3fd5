/* One request, and the worker's side of the talk about it. The parent has checked its shape. */
#ifndef CLOBJ_WORKER_JOB_H
#define CLOBJ_WORKER_JOB_H

#include "isolation/message.h"

typedef struct worker_job {
  json_object *envelope, *request;
  int memory; /* the descriptor of the arrays, or -1 */
  json_object *reply;
} worker_job;

/* Waits for a request. Like the rest, it ends the process where the parent has gone. */
void job_begin(worker_job *self);
/* Sends the reply, or in its place `error`, unless that is NULL. */
void job_end(worker_job *self, const clobj_error *error);
/* Replies in place of a worker that has ended. */
void job_fail(const clobj_error *error);

/* Says what the worker is about to do, which starts the parent's clock again. */
void job_progress(const char *stage, json_object *device);
/* Returns once the shared memory holds the inputs again. */
void job_refill(void);
/* Has a new process take the request, with its buffers aligned so, unless that is 0. */
_Noreturn void job_restart(size_t alignment);

/* Returns `value`, and ends the process where memory ran out for it: a reply with a part missing
 * could pass for a good one. */
json_object *job_need(json_object *value);
#define PUT(container, key, type, ...)                                                             \
  job_need(clobj_put(container, key, json_object_new_##type(__VA_ARGS__)))
#define PUT_SIZE(container, key, size)                                                             \
  PUT(container, key, int64, (uint64_t)(size) > INT64_MAX ? INT64_MAX : (int64_t)(size))
#define PUT_LIST(container, key) job_need(clobj_put(container, key, json_object_new_array()))
#define PUT_RECORD(container, key) job_need(clobj_put(container, key, json_object_new_object()))

#endif
