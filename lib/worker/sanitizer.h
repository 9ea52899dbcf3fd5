/* Sets Oclgrind up, and reads what it finds. Oclgrind writes its findings only to a log: the OpenCL
 * calls still succeed. */
#ifndef CLOBJ_WORKER_SANITIZER_H
#define CLOBJ_WORKER_SANITIZER_H

#include "worker/job.h"

#include <clobj/kernel.h>

struct worker_argument;
struct worker_session;

typedef struct sanitizer {
  int log;              /* a file in memory, to which Oclgrind writes */
  off_t read;           /* how much of the log is from earlier runs */
  clobj_kernel *locate; /* a kernel that returns a buffer's address; made on first use */
} sanitizer;

/* What a context looks for, besides invalid accesses and barrier divergence. */
typedef enum sanitizer_mode {
  SANITIZER_ACCESSES,
  SANITIZER_RACES,
  SANITIZER_TRACE /* the uses of uninitialized values */
} sanitizer_mode;

sanitizer_mode sanitizer_mode_of(json_object *request);

/* Raises Oclgrind's limits and adds the checks of images. Call it before the ICD loader starts. */
clobj_status sanitizer_prepare(clobj_error *error);

/* Makes the log and sets Oclgrind's variables. Call it just before the context is made. */
clobj_status sanitizer_open(sanitizer *self, sanitizer_mode mode, clobj_error *error);

/* Applies a request's `fill` and `serial`. */
void sanitizer_begin(worker_job *job);

/* Reads what a run of `source` added to the log, and fails if Oclgrind could not run the kernel. If
 * `wanted` is set, it adds the findings to the reply and the overruns to the arguments. */
clobj_status sanitizer_report(struct worker_session *session, worker_job *job, const char *source,
                              struct worker_argument *arguments, size_t count, bool wanted,
                              clobj_error *error);

#endif
