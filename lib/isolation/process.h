/* The parent's hold on a worker's process. */
#ifndef CLOBJ_ISOLATION_PROCESS_H
#define CLOBJ_ISOLATION_PROCESS_H

#include "core/object.h"

#include <sys/types.h>

/* In the order of the worker's descriptors 1 to 4. */
typedef enum clobj_channel {
  CLOBJ_CHANNEL_OUTPUT,
  CLOBJ_CHANNEL_DIAGNOSTICS,
  CLOBJ_CHANNEL_MESSAGES,
  CLOBJ_CHANNEL_LIFELINE,
  CLOBJ_CHANNEL_COUNT
} clobj_channel;

typedef struct clobj_process {
  pid_t pid; /* 0 when there is none */
  pid_t parent;
  pid_t worker;                 /* the child of `pid` that does the work; 0 until it has said so */
  int fds[CLOBJ_CHANNEL_COUNT]; /* none of them blocks */
} clobj_process;

/* `program` may be NULL for the usual one. */
clobj_status clobj_process_start(clobj_process *process, const char *program, bool cache,
                                 clobj_error *error);

/* Ends the worker and its children, if they have not ended. Returns its exit status, or minus the
 * signal. What it wrote can be read until clobj_process_close. */
int clobj_process_end(clobj_process *process);
void clobj_process_close(clobj_process *process);

/* Whether a signal or a debugger has stopped the worker. */
bool clobj_process_is_stopped(const clobj_process *process);

/* Moves a new descriptor above those that a worker inherits. Where the host has closed a standard
 * one, the host's own output would otherwise land in it. -1 stays -1. */
int clobj_descriptor_raise(int fd);

#endif
