/* Polling and closing an owner. The public functions are declared in <clobj/owner.h>. */
#ifndef CLOBJ_TRACKING_POLL_H
#define CLOBJ_TRACKING_POLL_H

#include "tracking/owner.h"

/* Retires the work that has ended, and runs the callbacks that are due. */
clobj_status clobj_owner_catch_up(clobj_owner *owner, clobj_error *error);

#endif
