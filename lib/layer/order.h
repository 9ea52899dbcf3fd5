/* A captured launch is three steps on its queue: read the memory, launch, and read it again. This
 * lock keeps the commands of other threads from coming between them. */
#ifndef CLOBJ_LAYER_ORDER_H
#define CLOBJ_LAYER_ORDER_H

#include "layer/layer.h"

/* Take the lock for an ordinary command, and for a captured launch. Each returns false without it
 * if this thread has it already, as in a callback, or if the wait has taken too long. */
bool order_share(void);
bool order_own(void);
/* `is_held` is what one of those returned. */
void order_end(bool is_held);

/* How often a thread has given up waiting, and gone on without the lock. */
uint64_t order_timeouts(void);

/* For the child of a fork. */
void order_forget(void);

#endif
