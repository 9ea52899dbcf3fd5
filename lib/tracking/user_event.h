/* Opening and ending user events. The owner records which ones are open, so that the library never
 * blocks on a command that only the blocked thread could let start. */
#ifndef CLOBJ_TRACKING_USER_EVENT_H
#define CLOBJ_TRACKING_USER_EVENT_H

#include "tracking/objects.h"

/* Records a user event that the driver has just made as open. */
void clobj_user_event_open(clobj_event *event);

/* Fails a user event whose status nobody can set any more, so that its commands end. */
void clobj_user_event_abandon(clobj_event *event);

#endif
