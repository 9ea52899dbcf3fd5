/* The reply to a "build" request. */
#ifndef CLOBJ_WORKER_BUILD_REPLY_H
#define CLOBJ_WORKER_BUILD_REPLY_H

#include "worker/build.h"

clobj_status build_reply_fill(const worker_build *self, json_object *reply, clobj_error *error);

/* Adds the syntax trees of the source's functions, unless they cannot be had. */
void build_reply_add_listing(const worker_build *self, json_object *reply);

clobj_status build_reply_add_binary(const worker_build *self, json_object *reply,
                                    clobj_error *error);

#endif
