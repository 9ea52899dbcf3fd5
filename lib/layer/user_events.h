/* The application's user events, which can hold up or fail the commands behind them. */
#ifndef CLOBJ_LAYER_USER_EVENTS_H
#define CLOBJ_LAYER_USER_EVENTS_H

#include "layer/layer.h"

void user_events_install(cl_icd_dispatch *functions);

/* Whether the application has a user event that it has not set. If it has none, every command that
 * is enqueued already can end without its help. */
bool user_events_any_unset(void);

/* Any command's execution status. It is negative if the command has failed, as by a user event, or
 * if the driver does not say. */
cl_int user_events_status_of(cl_event event);

#endif
