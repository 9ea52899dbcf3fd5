/* Makes a clobj_reply from a worker's message, or an error from the way in which the worker ended.
 * */
#ifndef CLOBJ_ISOLATION_REPLY_H
#define CLOBJ_ISOLATION_REPLY_H

#include "isolation/share.h"

#include <clobj/worker.h>

/* Fills an empty reply from the body of a frame, which it retains. Fails, leaving the reply empty,
 * where that is no proper answer to `request`. */
clobj_status clobj_reply_read(clobj_reply *reply, json_object *body, json_object *request,
                              const clobj_share *share, clobj_error *error);

/* These describe a request that got no reply. `progress` is the worker's last progress message, or
 * NULL. `status` is the exit status, or minus the signal. */
void clobj_reply_crash(clobj_error *error, json_object *request, json_object *progress, int status,
                       const clobj_bytes *diagnostics);
void clobj_reply_timeout(clobj_error *error, json_object *request, json_object *progress,
                         double seconds);

#endif
