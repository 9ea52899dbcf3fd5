/* Workers: processes that start the driver, build and run, so that the caller survives whatever a
 * kernel does. Requests and replies are json-c objects, whose members are those of
 * opencl.WorkerRequest and opencl.WorkerReply in the reference. Arrays travel beside them.
 *
 * A worker's process starts at the first request and stays warm. When it crashes, runs out of time
 * or may have damaged its memory, it is ended and the next request starts another. */
#ifndef CLOBJ_WORKER_H
#define CLOBJ_WORKER_H

#include <clobj/array.h>
#include <clobj/owner.h>
#include <clobj/source.h>

CLOBJ_BEGIN_API

/* How much is kept of what a kernel prints, and of what the driver writes to stderr. */
#define CLOBJ_MAX_OUTPUT_BYTES ((size_t)16 << 20)
#define CLOBJ_MAX_DIAGNOSTIC_BYTES ((size_t)64 << 10)
#define CLOBJ_MAX_RUNS 1000000
/* For a timeout: wait as long as it takes. */
#define CLOBJ_NO_TIMEOUT (-1.0)

/* Zero is a good default for every member. */
typedef struct clobj_worker_options {
  /* The worker's executable. Otherwise it is what CLOBJ_WORKER names in the environment, or
   * clobj/worker in the library's folder. */
  const char *program;
  bool no_cache;
} clobj_worker_options;

typedef struct clobj_reply {
  clobj_error error;          /* its kind is CLOBJ_OK unless the request failed */
  struct json_object *fields; /* the plain members; NULL only where memory ran out */
  clobj_source *source;       /* of a build */
  clobj_array **outputs;      /* of a run: one for each argument, NULL for those that have none */
  size_t output_count;
} clobj_reply;

/* `owner` and `options` may be NULL. Releasing a worker ends its process. */
clobj_status clobj_worker_create(clobj_owner *owner, const clobj_worker_options *options,
                                 clobj_worker **worker, clobj_error *error);

/* Starts the process ahead of a request, if there is none. */
clobj_status clobj_worker_start(clobj_worker *worker, clobj_error *error);

/* Ends the process and its children, and forgets any request that it was working on. */
void clobj_worker_stop(clobj_worker *worker);

/* Whether a request has been sent and its reply not yet received. */
bool clobj_worker_busy(const clobj_worker *worker);
/* How many processes it has started. */
size_t clobj_worker_starts(const clobj_worker *worker);

/* Sends a request without waiting. `arrays` has an item, which may be NULL, for each of its "args".
 * They are never changed, and must be left alone until the reply has been received. The reply is
 * CLOBJ_ERROR_TIMEOUT when a build's building, or a run's running, takes `timeout` seconds. What
 * has to come first, such as starting the process, may take 30 seconds more. */
clobj_status clobj_worker_send(clobj_worker *worker, struct json_object *request,
                               clobj_array *const *arrays, size_t array_count, double timeout,
                               clobj_error *error);

/* Waits until one of the busy workers has a reply to receive. `*ready` is lent, and is NULL when
 * `timeout` seconds have passed or none is busy. An interruption stops the busy ones. */
clobj_status clobj_worker_wait(clobj_worker *const *workers, size_t count, double timeout,
                               clobj_worker **ready, clobj_error *error);

/* Waits for the reply, and lends it until the worker is next used. A request that failed still has
 * one: this fails only when it is interrupted or nothing has been sent. */
clobj_status clobj_worker_receive(clobj_worker *worker, clobj_reply **reply, clobj_error *error);

/* Lets go of what a reply holds, sooner than its worker would. */
void clobj_reply_clear(clobj_reply *reply);

CLOBJ_END_API
#endif
