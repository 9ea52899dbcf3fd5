/* Oclgrind: finding it, and reading what it finds. Its findings leave every call successful, and
 * are only written to a log. */
#ifndef CLOBJ_WORKER_SANITIZER_H
#define CLOBJ_WORKER_SANITIZER_H

#include "worker/job.h"

#include <clobj/kernel.h>

struct worker_argument;
struct worker_session;

typedef struct sanitizer {
  int log;
  off_t read;           /* how much of the log is from earlier runs */
  clobj_kernel *locate; /* made on first use */
} sanitizer;

/* The path of Oclgrind's driver, or NULL. */
const char *sanitizer_library(void);

/* Comes just before the context is made. */
clobj_status sanitizer_open(sanitizer *self, bool races, clobj_error *error);

/* Reads what a run of `source` added to the log. Fails where Oclgrind gave the kernel up. If they
 * are `wanted`, adds the findings to the reply, and the overruns to the arguments. */
clobj_status sanitizer_report(struct worker_session *session, worker_job *job, const char *source,
                              struct worker_argument *arguments, size_t count, bool wanted,
                              clobj_error *error);

#endif
