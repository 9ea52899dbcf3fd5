/* Pipes: queues of packets from one kernel to another, which the host cannot read or write. */
#ifndef CLOBJ_PIPE_H
#define CLOBJ_PIPE_H

#include <clobj/memory.h>

CLOBJ_BEGIN_API

/* A packet is one `type`, or where that is NULL, `packet_size` raw bytes. */
clobj_status clobj_pipe_create(clobj_context *context, const clobj_type *type, size_t packet_size,
                               size_t max_packets, clobj_memory **pipe, clobj_error *error);
clobj_status clobj_pipe_wrap(clobj_owner *owner, cl_mem handle, clobj_memory **pipe,
                             clobj_error *error);

CLOBJ_END_API
#endif
