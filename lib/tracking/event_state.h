/* Allocating event objects, and reading their status in a way that is right on every driver. */
#ifndef CLOBJ_TRACKING_EVENT_STATE_H
#define CLOBJ_TRACKING_EVENT_STATE_H

#include "tracking/objects.h"

/* Makes an event that has no handle and no context yet. */
clobj_event *clobj_event_allocate(clobj_error *error);

/* As clobj_waitable_status, but a command that a wait has shown to be over is never "running". */
cl_int clobj_event_status(const clobj_event *event);

/* Sends the event's command to the device, if it is still queued. This never waits. */
void clobj_event_flush(const clobj_event *event);

/* Makes sure that the event's command makes progress. Call it before a user reads the status, so
 * that a loop which polls the status comes to an end. */
void clobj_event_advance(const clobj_event *event);

#endif
