/* Requests and replies, between Lua and libclobj. */
#ifndef BIND_REQUEST_H
#define BIND_REQUEST_H

#include "support/bind.h"

#include <clobj/worker.h>

/* Sends the request at `index`. */
void bind_send_request(lua_State *L, clobj_worker *worker, int index, double timeout);
/* Pushes a reply, and clears it. */
void bind_push_reply(lua_State *L, clobj_reply *workers_reply);

#endif
