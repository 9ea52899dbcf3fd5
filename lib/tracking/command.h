/* The steps of every enqueued command:
 *
 *   clobj_command command;
 *   CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
 *   CLOBJ_TRY(clobj_command_use(&command, array, &data, error));
 *   return CLOBJ_ENQUEUE(&command, error, clEnqueueReadBuffer, mem, CL_FALSE, offset, size, data);
 *
 * Nothing needs undoing if a check fails in between. The driver need not be asked to block:
 * clobj_command_end waits, in a way that can be interrupted. */
#ifndef CLOBJ_TRACKING_COMMAND_H
#define CLOBJ_TRACKING_COMMAND_H

#include <clobj/array.h>

#include "tracking/objects.h"
#include "tracking/work.h"

typedef struct clobj_command {
  clobj_queue *queue;
  const clobj_enqueue *how; /* never NULL */

  /* The arguments that every clEnqueue routine takes. */
  cl_command_queue handle;
  cl_uint wait_count;
  const cl_event *wait_list;
  cl_event *event; /* points to `stored_event`, or is NULL if nobody needs an event */

  cl_event stored_event;
  clobj_array *arrays[CLOBJ_MAX_COMMAND_ARRAYS]; /* those that it reads or writes */
  unsigned chain_length;                         /* as in clobj_event */
  bool blocks;                                   /* clobj_command_end waits for it */
  bool barrier;   /* later commands wait for it, even on an out-of-order queue */
  bool after_all; /* it waits for all earlier commands, even on an out-of-order queue */
} clobj_command;

/* Checks the wait list, and allocates all that clobj_command_end will need. `how` may be NULL. */
clobj_status clobj_command_begin(clobj_command *command, clobj_queue *queue,
                                 const clobj_enqueue *how, clobj_error *error);

/* Declares that the command reads or writes an array, and stores the array's address. The command
 * then blocks by default. Until it ends, the array is retained, and any other use of it waits. */
clobj_status clobj_command_use(clobj_command *command, clobj_array *array, void **data,
                               clobj_error *error);

/* If the transfer is going to block, this waits for the array's earlier transfers, which may be on
 * another queue. Call it before clobj_command_begin, because the wait may run callbacks. */
static inline clobj_status clobj_wait_for_array(clobj_array *array, const clobj_enqueue *how,
                                                clobj_error *error) {
  if (how && how->blocking == CLOBJ_BLOCK_NEVER)
    return CLOBJ_OK;

  void *data;
  return clobj_array_data(array, &data, error);
}

/* A map's array exists only after the driver's call. So a map calls this before the driver, and
 * clobj_command_use after it. */
clobj_status clobj_command_expect_array(clobj_command *command, clobj_error *error);

/* Whether the driver's own call may be asked to block. NVIDIA's driver copies pageable memory
 * faster then. */
cl_bool clobj_command_driver_blocks(const clobj_command *command);

/* Takes the code that the driver's `routine` returned. If that is a success, it records the
 * command, waits if the command blocks, and gives the caller the event that `how` asks for. */
clobj_status clobj_command_end(clobj_command *command, cl_int code, const char *routine,
                               clobj_error *error);

/* For a command that takes several calls to the driver: releases the event of an earlier call. */
void clobj_command_release_step(const clobj_command *command, cl_event step);

/* Ends a command that has nothing to do, such as a transfer of no bytes, by enqueueing a marker. */
clobj_status clobj_command_end_as_marker(clobj_command *command, clobj_error *error);

/* The last three arguments of a clEnqueue routine. */
#define CLOBJ_EVENT_ARGUMENTS(command) (command)->wait_count, (command)->wait_list, (command)->event

/* Calls a clEnqueue routine and ends the command. The macro adds the queue and the events to the
 * arguments that follow `routine`. */
#define CLOBJ_ENQUEUE(command, error, routine, ...)                                                \
  clobj_command_end(command,                                                                       \
                    CLOBJ_WITH_SIMULATOR_LOCK(                                                     \
                        (command)->queue->simulated,                                               \
                        routine((command)->handle, __VA_ARGS__, CLOBJ_EVENT_ARGUMENTS(command))),  \
                    #routine, error)

#endif
