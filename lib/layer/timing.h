/* Adds up the device's times. It keeps each command's event until that has ended, and never waits.
 */
#ifndef CLOBJ_LAYER_TIMING_H
#define CLOBJ_LAYER_TIMING_H

#include "layer/store.h"

typedef struct timed_command {
  char name[CLOBJ_DIGEST_TEXT]; /* for the trace: a kernel's key, or a word such as "read" */
  kernel_counters *counters;    /* NULL for a transfer */
  cl_command_queue queue;
  uint64_t enqueued_ns; /* for the trace */
  unsigned weight;      /* how many commands its time stands for */
  cl_event event;
  cl_event *application_event; /* where the application wants the event, or NULL */
} timed_command;

/* Timing a short launch costs a large part of the launch itself. So of a kernel that has had very
 * many short ones, only a sample is timed. Returns how many launches this one is to stand for, or 0
 * if it is not to be timed. */
unsigned timing_weight(const kernel_counters *counters, uint64_t number);

/* Call this before a command is enqueued. Returns the pointer to give the driver for its event. */
cl_event *timing_begin(timed_command *command, const char *name, kernel_counters *counters,
                       cl_command_queue queue, cl_event *application_event);
/* Call this if the driver has accepted the command. */
void timing_add(timed_command *command);

/* Whether a launch can have begun and ended at these times on the device's clock. */
bool timing_is_possible(cl_ulong start, cl_ulong end);

/* Counts the commands that have ended, up to the first that has not. */
void timing_collect(void);

/* Counts a build that began at this time on the layer's clock, and has just ended. */
void timing_add_build(uint64_t start_ns);

/* For the child of a fork. */
void timing_forget(void);

#endif
