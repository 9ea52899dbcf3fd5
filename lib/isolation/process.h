/* Starts and ends a worker's process, from the parent's side. */
#ifndef CLOBJ_ISOLATION_PROCESS_H
#define CLOBJ_ISOLATION_PROCESS_H

#include "core/object.h"
#include "source/string_list.h"

#include <sys/types.h>

/* The connections to a worker, in the order of its descriptors 1 to 4. */
typedef enum clobj_channel {
  CLOBJ_CHANNEL_OUTPUT,
  CLOBJ_CHANNEL_DIAGNOSTICS,
  CLOBJ_CHANNEL_MESSAGES,
  CLOBJ_CHANNEL_LIFELINE,
  CLOBJ_CHANNEL_COUNT
} clobj_channel;

typedef struct clobj_process {
  pid_t pid;                    /* the supervisor, or 0 if no process is running */
  pid_t parent;                 /* the process that started it */
  pid_t worker;                 /* the supervisor's child; 0 until its first progress message */
  int fds[CLOBJ_CHANNEL_COUNT]; /* the parent's ends, all non-blocking */
} clobj_process;

/* If `program` is NULL, the worker's executable is searched for as clobj/worker.h describes.
 * `variables` are texts NAME=VALUE, which take the place of the caller's own of those names. */
clobj_status clobj_process_start(clobj_process *process, const char *program, bool cache,
                                 const clobj_strings *variables, clobj_error *error);

/* Ends the worker and its children, if they have not ended. Returns its exit status, or minus the
 * signal. What it wrote can be read until clobj_process_close. */
int clobj_process_end(clobj_process *process);
void clobj_process_close(clobj_process *process);

/* Whether a signal or a debugger has stopped the worker. */
bool clobj_process_is_stopped(const clobj_process *process);

/* Moves a new descriptor to a number above those that a worker inherits, and returns that number.
 * If the host has closed stdout, for example, the new descriptor would otherwise be 1 and receive
 * the host's output. An `fd` of -1 is returned unchanged. */
int clobj_descriptor_raise(int fd);

#endif
