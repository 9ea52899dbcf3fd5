/* A kernel's argument during one run. */
#ifndef CLOBJ_WORKER_ARGUMENT_H
#define CLOBJ_WORKER_ARGUMENT_H

#include "worker/overrun.h"
#include "worker/session.h"

#include <clobj/kernel.h>

typedef struct worker_argument {
  size_t index;
  const clobj_parameter *parameter;
  json_object *given;
  /* Its array, if it has one: shared pages, in the middle of addresses that nothing else uses. */
  const clobj_type *type;
  size_t count, nbytes;
  char *pages;
  size_t reserve; /* on each side */
  char *data;     /* where in the pages it is now */
  void *pristine; /* a copy of the input, or NULL */
  clobj_array *array;
  clobj_memory *memory;
  clobj_memory *with_margins; /* what `memory` is a part of, or NULL */
  overrun overrun;
} worker_argument;

/* Whether it is a buffer or an image, which are the outputs. */
static inline bool argument_is_memory(const worker_argument *self) {
  return self->pages && self->parameter->kind != CLOBJ_PARAMETER_VALUE;
}

/* Maps the array of an argument whose first two members are set. */
clobj_status argument_open(worker_argument *self, const worker_job *job, clobj_error *error);
void argument_close(worker_argument *self);

/* Moves the data to `offset` in its pages, and zeroes the rest of them. */
void argument_move(worker_argument *self, size_t offset);
/* Says that the data is about to be written afresh at the start of its pages. */
void argument_rewind(worker_argument *self);

typedef enum worker_placement {
  PLACE_SHARED, /* the device works in the shared pages themselves */
  PLACE_COPY,
  PLACE_MARGINS
} worker_placement;

/* Gives it to the kernel, unless that has been done since it last moved. */
clobj_status argument_set(worker_argument *self, worker_session *session, clobj_kernel *kernel,
                          worker_placement placement, clobj_error *error);

/* Copies a buffer or an image, and adds the time that it took. */
clobj_status argument_transfer(worker_argument *self, worker_session *session, bool upload,
                               cl_ulong *nanoseconds, clobj_error *error);

#endif
