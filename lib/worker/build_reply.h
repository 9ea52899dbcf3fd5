/* The reply to a "build" request. */
#ifndef CLOBJ_WORKER_BUILD_REPLY_H
#define CLOBJ_WORKER_BUILD_REPLY_H

#include "worker/build.h"

clobj_status build_reply_fill(const worker_build *self, json_object *reply, clobj_error *error);

#endif
