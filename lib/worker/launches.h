/* The state of one "run" request, and its launches. */
#ifndef CLOBJ_WORKER_LAUNCHES_H
#define CLOBJ_WORKER_LAUNCHES_H

#include "worker/guard_pages.h"
#include "worker/run.h"
#include "worker/timer.h"

typedef struct run {
  page_watch watch; /* first, so that give_up can cast it to the run */
  worker_job *job;
  worker_build *build;
  worker_session *session;
  const clobj_signature *signature;
  clobj_kernel *kernel;
  clobj_ndrange range;
  worker_placement placement;
  bool guard;
  size_t bytes;     /* of all the buffers and images */
  size_t alignment; /* of a buffer that is moved to the end of its pages */
  size_t launches;  /* how many have finished */
  bool at_end;      /* whether the buffers are at the end of their pages */
  int stdout_copy;  /* the real stdout while that is silenced, or 0 */
  worker_time upload_time, kernel_time, download_time;
} run;

/* Loops in which `argument` is each argument, or each buffer and image. */
#define EACH_ARGUMENT(run)                                                                         \
  for (worker_argument *argument = (run)->watch.arguments;                                         \
       argument < (run)->watch.arguments + (run)->watch.count; argument++)
#define EACH_MEMORY(run) EACH_ARGUMENT(run) if (argument_is_memory(argument))

/* Makes every launch that the request needs, and puts their times in the reply. */
clobj_status run_launch_all(run *self, clobj_error *error);

/* Uploads or downloads an argument, and notes how long that took. */
clobj_status run_transfer_timed(run *self, worker_argument *argument, bool upload,
                                clobj_error *error);

/* Whether the kernel must run with its buffers at each end of their pages. */
bool run_needs_both_ends(const run *self);

bool run_has_overrun(const run *self);
void run_forget_overruns(run *self);

#endif
