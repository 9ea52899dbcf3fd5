#include "driver/simulator_lock.h"

/* The mutex is recursive, because the driver runs a host's own event callbacks inside its calls,
 * and such a callback may use the library. */
pthread_mutex_t clobj_simulator_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
