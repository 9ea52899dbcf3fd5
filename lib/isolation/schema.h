/* The shape of each message. A kernel can overwrite a worker's memory, so nothing that a worker
 * says is used before it has been checked. */
#ifndef CLOBJ_ISOLATION_SCHEMA_H
#define CLOBJ_ISOLATION_SCHEMA_H

#include "isolation/message.h"

typedef enum clobj_action {
  CLOBJ_ACTION_DEVICES,
  CLOBJ_ACTION_CHOOSE,
  CLOBJ_ACTION_BUILD,
  CLOBJ_ACTION_RUN,
  CLOBJ_ACTION_COUNT
} clobj_action;

/* How many timed runs a request asks for. */
static inline size_t clobj_request_runs(json_object *request) {
  return clobj_member(request, "runs") ? clobj_member_size(request, "runs") : 1;
}

/* Checks a caller's request, and stores its action. */
clobj_status clobj_schema_request(json_object *request, clobj_action *action, clobj_error *error);
clobj_status clobj_schema_progress(json_object *progress, clobj_error *error);
/* Checks a reply, also against the request that it answers. */
clobj_status clobj_schema_reply(json_object *reply, json_object *request, clobj_error *error);

#endif
