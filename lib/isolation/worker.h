/* A worker's insides. */
#ifndef CLOBJ_ISOLATION_WORKER_H
#define CLOBJ_ISOLATION_WORKER_H

#include "isolation/process.h"
#include "isolation/schema.h"
#include "isolation/share.h"

#include <clobj/worker.h>

/* A request that has not been answered. All zeros is none. */
typedef struct clobj_job {
  json_object *request;
  json_object *envelope; /* what is sent: the request, with what the worker needs beside it */
  json_object *progress;
  clobj_share share;
  clobj_action action;
  double timeout, deadline; /* both may be infinite */
  double suspended;         /* seconds by which a suspension has moved the deadline */
  double state_checked;     /* when the worker was last found running or stopped */
  unsigned restarts, stages;
  bool launched; /* whether the worker has got as far as running the kernel */
  int unsent_fd;
  clobj_bytes outgoing, incoming, output, diagnostics;
  bool truncated, out_of_memory; /* in capturing those */
} clobj_job;

struct clobj_worker {
  clobj_object object;
  clobj_owner *owner;
  char *program;
  bool cache;
  clobj_process process;
  size_t starts;
  bool answered; /* whether this process has replied to anything */
  bool has_run;  /* whether a kernel has had the chance to damage its memory */
  clobj_job job;
  bool ready; /* whether `reply` is yet to be received */
  clobj_reply reply;
};

/* Does all that needs no waiting for a worker that has a job, which may make it ready. */
void clobj_worker_step(clobj_worker *worker);

#endif
