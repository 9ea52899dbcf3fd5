/* Whether a queue has commands left. Most commands have no event, so this is found out only when it
 * is asked for, with a marker behind the last command. */
#ifndef CLOBJ_TRACKING_QUEUE_STATE_H
#define CLOBJ_TRACKING_QUEUE_STATE_H

#include "tracking/objects.h"

/* Records that the driver has taken a new command. */
void clobj_queue_note_command(clobj_queue *queue);

/* Records that all the queue's commands have ended. */
void clobj_queue_note_idle(clobj_queue *queue);

/* Records that the command with this number has completed. */
void clobj_queue_note_completed(clobj_queue *queue, uint64_t number);

/* Whether the queue has commands that have not ended. If so, `last` ends after all of them. */
bool clobj_queue_busy(clobj_queue *queue, clobj_waitable *last);

/* Calls clFinish, and returns its code. */
cl_int clobj_queue_block(clobj_queue *queue);

#endif
