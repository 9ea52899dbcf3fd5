/* The application's user events, and the events that stand in for those of captured launches. */
#ifndef CLOBJ_LAYER_EVENTS_H
#define CLOBJ_LAYER_EVENTS_H

#include "layer/layer.h"

void events_install(cl_icd_dispatch *functions);

/* Whether the application has a user event that it has not set. If it has none, every command that
 * is enqueued already can end without its help. */
bool events_has_unset(void);

/* Makes `stand_in` answer questions about its type and its times as `launch` would. */
void events_add_stand_in(cl_event stand_in, cl_event launch);

#endif
