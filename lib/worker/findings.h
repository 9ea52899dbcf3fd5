/* Parses Oclgrind's log into findings. Describes them, and a checked kernel's fault, for the reply.
 */
#ifndef CLOBJ_WORKER_FINDINGS_H
#define CLOBJ_WORKER_FINDINGS_H

#include "worker/job.h"

#include <clobj/checks.h>

typedef enum finding_kind {
  FINDING_INVALID_ACCESS,
  FINDING_BARRIER_DIVERGENCE,
  FINDING_DATA_RACE,
  FINDING_UNINITIALIZED,
  FINDING_OTHER
} finding_kind;

typedef struct finding_place {
  const char *file; /* NULL where it is not known */
  unsigned long line;
} finding_place;

typedef struct finding {
  finding_kind kind;
  const char *what, *space; /* "Invalid write of size 4", and "global" or "" */
  finding_place places[2];  /* a race has two */
  /* These describe an invalid access to a buffer. For any other finding, `size` is 0. */
  uint64_t address, size;
  bool write;
  /* Oclgrind also reports this for correct code, so it is sorted after the others of its kind. */
  bool doubtful;
} finding;

typedef struct findings {
  finding *items; /* for free() */
  size_t count, capacity;
} findings;

/* Parses and sorts the findings. They point into `log`, which is changed and must outlive them.
 * Fails with CLOBJ_ERROR_UNSUPPORTED if Oclgrind could not run the kernel. */
clobj_status findings_parse(char *log, findings *found, clobj_error *error);

/* Adds each distinct finding to `list`. `source` is the text that was built. */
void findings_describe(const findings *found, const char *source, json_object *list);

/* Adds the fault of a checked launch to `list`. */
void findings_describe_fault(const clobj_fault *fault, const char *message, const char *source,
                             json_object *list);

#endif
