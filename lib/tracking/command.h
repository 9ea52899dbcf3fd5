/* The steps of every enqueued command:
 *
 *   clobj_command command;
 *   CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
 *   CLOBJ_TRY(clobj_command_use(&command, array, &data, error));
 *   return CLOBJ_ENQUEUE(&command, error, clEnqueueReadBuffer, mem, CL_FALSE, offset, size, data);
 *
 * Nothing needs undoing where a check fails in between. The driver need not be asked to block:
 * clobj_command_end waits, in a way that can be interrupted. */
#ifndef CLOBJ_TRACKING_COMMAND_H
#define CLOBJ_TRACKING_COMMAND_H

#include <clobj/array.h>
#include <clobj/queue.h>

#include "tracking/owner.h"

typedef struct clobj_command {
  clobj_queue *queue;
  const clobj_enqueue *how;
  cl_command_queue handle;
  cl_uint wait_count;
  const cl_event *wait_list;
  cl_event *event; /* where the driver stores it; NULL where nobody needs one */
  cl_event stored;
  clobj_array *arrays[2];
  unsigned chain_length; /* for its event */
  bool blocks;
  bool barrier;   /* holds back later commands, also on an out-of-order queue */
  bool after_all; /* waits for all earlier ones, likewise */
} clobj_command;

clobj_status clobj_command_begin(clobj_command *command, clobj_queue *queue,
                                 const clobj_enqueue *how, clobj_error *error);

/* Says that the command reads or writes an array, of which it may have two. It then blocks by
 * default, and the array is kept and fenced until it ends. */
clobj_status clobj_command_use(clobj_command *command, clobj_array *array, void **data,
                               clobj_error *error);

/* Comes before clobj_command_begin, as it may run callbacks. A transfer that blocks waits for the
 * array's earlier ones, which may be on another queue. */
static inline clobj_status clobj_command_await(clobj_array *array, const clobj_enqueue *how,
                                               clobj_error *error) {
  void *data;
  return how && how->blocking == CLOBJ_BLOCK_NEVER ? CLOBJ_OK
                                                   : clobj_array_data(array, &data, error);
}

/* For a map, whose array exists only after the driver's call: this comes before that call, and
 * clobj_command_use after it. */
clobj_status clobj_command_expect_array(clobj_command *command, clobj_error *error);

/* Whether the command's wait may be left to the driver's own call. NVIDIA's copies pageable memory
 * faster then. */
cl_bool clobj_command_driver_blocks(const clobj_command *command);

/* Takes what the driver returned; hands out the event, and waits if the command blocks. */
clobj_status clobj_command_end(clobj_command *command, cl_int code, const char *routine,
                               clobj_error *error);

/* Lets go of the event of an earlier step of a command that takes several. */
void clobj_command_release_step(const clobj_command *command, cl_event step);

/* Ends a command that has nothing to do, such as a transfer of no bytes, as a marker. */
clobj_status clobj_command_skip(clobj_command *command, clobj_error *error);

#define CLOBJ_COMMAND_TAIL(command) (command)->wait_count, (command)->wait_list, (command)->event
#define CLOBJ_ENQUEUE(command, error, routine, ...)                                                \
  clobj_command_end(command,                                                                       \
                    CLOBJ_WITH_SIMULATOR_LOCK(                                                     \
                        (command)->queue->simulated,                                               \
                        routine((command)->handle, __VA_ARGS__, CLOBJ_COMMAND_TAIL(command))),     \
                    #routine, error)

#endif
