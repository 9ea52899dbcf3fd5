/* The idle memory of each queue's pool. clobj_pool_has_idle and clobj_pool_clear are here too. */
#ifndef CLOBJ_TRACKING_IDLE_H
#define CLOBJ_TRACKING_IDLE_H

#include <clobj/pool.h>

#include "tracking/objects.h"

/* Takes over a buffer's handle. Its bytes stay in the owner's use of memory until it is freed. */
void clobj_idle_add(clobj_queue *queue, cl_mem handle, size_t bytes);
/* Hands over a handle of exactly that size with its counted bytes, or returns NULL. */
cl_mem clobj_idle_take(clobj_queue *queue, size_t bytes);
/* Frees the idle memory of all the owner's queues. */
void clobj_idle_free_all(clobj_owner *owner);

#endif
