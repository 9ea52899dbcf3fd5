/* Waits for snapshots without ever blocking the application for good.
 *
 * A snapshot is usually waited for where it is taken. But its reads may depend on something that
 * the application has yet to do, such as setting a user event. Then a thread of the layer waits,
 * and the commands that follow wait for a "gate": a user event that this thread sets. */
#ifndef CLOBJ_LAYER_WATCHER_H
#define CLOBJ_LAYER_WATCHER_H

#include "layer/snapshot.h"

/* What later commands must wait for. The events are retained. */
typedef struct event_list {
  cl_uint count;
  cl_event events[2]; /* the snapshot's last command, and the gate */
  bool has_read; /* whether the first is a read, and so ends after all that the reads wait for */
} event_list;

/* Takes over a snapshot, and sees to it that it is finished. The result is empty if that has
 * happened already. `waits` are the events that its reads wait for. */
event_list watcher_settle(snapshot *taken, cl_command_queue queue, cl_uint wait_count,
                          const cl_event *waits);
void event_list_clear(event_list *list);

/* For the child of a fork. */
void watcher_forget(void);

#endif
