/* Integer divisions that the processor traps. In OpenCL C they give an unspecified value. */
#ifndef CLOBJ_WORKER_DIVISION_H
#define CLOBJ_WORKER_DIVISION_H

#include <clobj/unit.h>

#include <stdbool.h>
#include <stdint.h>

typedef struct division_watch {
  bool by_zero, overflow; /* what has been trapped */
  /* Unless it is 0, a trapped division gives this as its quotient and its remainder. */
  int64_t substitute;
} division_watch;

/* For the handler of SIGFPE: notes why the instruction at which `context` stands has trapped, and
 * moves past it. Returns false where that is no division, or the processor is not x86-64. */
bool division_skip(division_watch *watch, void *context);

/* Returns false only if the source certainly has no vectors, so that all its divisions are of
 * scalars. */
bool division_may_be_of_vectors(const clobj_unit *unit);

#endif
