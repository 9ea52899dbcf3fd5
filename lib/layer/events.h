/* The events of commands, and those that stand in for the events of captured launches. */
#ifndef CLOBJ_LAYER_EVENTS_H
#define CLOBJ_LAYER_EVENTS_H

#include "layer/layer.h"

void events_install(cl_icd_dispatch *functions);

/* Makes `stand_in` answer questions about its type and its times as `launch` would. */
void events_add_stand_in(cl_event stand_in, cl_event launch);

#endif
