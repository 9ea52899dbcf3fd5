/* A kernel's argument during one run: its array in the shared memory, and its OpenCL object. */
#ifndef CLOBJ_WORKER_ARGUMENT_H
#define CLOBJ_WORKER_ARGUMENT_H

#include "worker/overrun.h"
#include "worker/session.h"

#include <clobj/kernel.h>

typedef struct worker_argument {
  size_t index; /* from 0 */
  const clobj_parameter *parameter;
  bool is_untyped;    /* its type is a guess, so the kernel is given only its bytes */
  json_object *given; /* its item in the request's "args" */
  /* Its array, if it has one. That lies in shared pages, with a range of inaccessible addresses on
   * each side. */
  const clobj_type *type;
  size_t count, nbytes;
  char *pages;          /* the first shared page, or NULL if there is no array */
  size_t reserve;       /* the size of each inaccessible range */
  char *data;           /* where the array begins now, within the pages */
  void *saved_input;    /* a copy of the input, to restore before another launch; may be NULL */
  clobj_array *array;   /* wraps `data` */
  clobj_memory *memory; /* NULL until argument_set */
  clobj_memory *with_margins; /* the larger buffer of which `memory` is a sub-buffer, or NULL */
  overrun overrun;
} worker_argument;

/* Whether it is a buffer or an image, which are the outputs. */
static inline bool argument_is_memory(const worker_argument *self) {
  return self->pages && self->parameter->kind != CLOBJ_PARAMETER_VALUE;
}

/* Maps the argument's array, if it has one. `index` and `parameter` must be set already. */
clobj_status argument_open(worker_argument *self, const worker_job *job, clobj_error *error);
void argument_close(worker_argument *self);

/* Moves the data to `offset` in its pages, and zeroes the rest of them. */
void argument_move(worker_argument *self, size_t offset);
/* Points `data` back at the start of the pages, without moving any bytes. The caller then writes
 * the input there again. */
void argument_rewind(worker_argument *self);

/* Where a buffer's memory is while the kernel runs. */
typedef enum worker_placement {
  PLACE_SHARED, /* the device works in the shared pages themselves */
  PLACE_COPY,   /* in a buffer that the driver allocates */
  PLACE_MARGINS /* likewise, with a margin on each side */
} worker_placement;

/* Creates the OpenCL object and sets it as the kernel's argument. For a buffer or an image this
 * does nothing if it is already set and has not moved. */
clobj_status argument_set(worker_argument *self, worker_session *session, clobj_kernel *kernel,
                          worker_placement placement, clobj_error *error);

/* Gives the kernel the memory of `owner`, which has been set, or the part of it that `self` names.
 */
clobj_status argument_set_alias(const worker_argument *self, const worker_argument *owner,
                                clobj_kernel *kernel, clobj_error *error);

/* Copies a buffer or an image to or from the device, and adds the time to `*nanoseconds`. */
clobj_status argument_transfer(worker_argument *self, worker_session *session, bool upload,
                               cl_ulong *nanoseconds, clobj_error *error);

#endif
