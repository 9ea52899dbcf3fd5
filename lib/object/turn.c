#include "object/turn.h"

#include <pthread.h>

/* Recursive, as a host's own event callback runs inside the driver's calls. */
static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void clobj_turn_take(void) { pthread_mutex_lock(&turn); }
void clobj_turn_yield(void) { pthread_mutex_unlock(&turn); }
