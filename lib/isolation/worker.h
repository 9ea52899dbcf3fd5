/* The private members of a clobj_worker, which worker.c and wait.c share. */
#ifndef CLOBJ_ISOLATION_WORKER_H
#define CLOBJ_ISOLATION_WORKER_H

#include "isolation/process.h"
#include "isolation/schema.h"
#include "isolation/share.h"

#include <clobj/worker.h>

/* A request that has not been answered yet. If `request` is NULL, there is none. */
typedef struct clobj_job {
  json_object *request;
  json_object *envelope; /* what is sent: the request, with what the worker needs beside it */
  json_object *progress; /* the worker's last progress message, or NULL */
  clobj_share share;
  clobj_action action;
  double timeout, deadline; /* both may be infinite */
  double suspended;         /* seconds by which a suspension has moved the deadline */
  double state_checked;     /* when the worker was last found running or stopped */
  unsigned restarts;        /* how often the worker has asked for a new process */
  unsigned progress_count;  /* how many progress messages this process has sent for the request */
  bool launched;            /* whether the worker has got as far as running the kernel */
  int unsent_fd;            /* the shared memory's descriptor until it has been sent, then -1 */
  clobj_bytes outgoing, incoming;  /* frames that are not yet sent, or not yet handled */
  clobj_bytes output, diagnostics; /* the worker's stdout and stderr */
  bool truncated;                  /* whether `output` has reached its limit */
  bool out_of_memory;              /* whether some of the two streams was lost for lack of memory */
} clobj_job;

struct clobj_worker {
  clobj_object object;
  clobj_owner *owner;
  char *program; /* the executable that the caller chose, or NULL */
  bool cache;
  clobj_strings variables; /* NAME=VALUE, for the environment of its processes */
  clobj_process process;
  size_t starts; /* how many processes have been started */
  bool answered; /* whether this process has replied to anything */
  bool has_run;  /* whether a kernel has had the chance to damage its memory */
  clobj_job job;
  bool ready; /* whether `reply` is yet to be received */
  clobj_reply reply;
};

/* Sends, receives and handles whatever it can without blocking. The worker must have a job, and
 * becomes `ready` if that ends. */
void clobj_worker_step(clobj_worker *worker);

#endif
