/* Oclgrind keeps its commands, and hands out work-groups, in variables that the whole process
 * shares without a lock. So on a simulator, every call that enqueues or runs a command is made
 * under this one lock. On other devices these functions do nothing. */
#ifndef CLOBJ_DRIVER_SIMULATOR_LOCK_H
#define CLOBJ_DRIVER_SIMULATOR_LOCK_H

#include <clobj/base.h>

#include <pthread.h>

extern pthread_mutex_t clobj_simulator_mutex __attribute__((visibility("hidden")));

static inline void clobj_simulator_lock(bool simulated) {
  if (simulated)
    pthread_mutex_lock(&clobj_simulator_mutex);
}

/* Returns `code` unchanged, so that the locked call can be written as its argument. */
static inline cl_int clobj_simulator_unlock(bool simulated, cl_int code) {
  if (simulated)
    pthread_mutex_unlock(&clobj_simulator_mutex);
  return code;
}

/* Makes `call`, which returns an OpenCL error code, under the lock, and evaluates to that code. */
#define CLOBJ_WITH_SIMULATOR_LOCK(simulated, call)                                                 \
  (clobj_simulator_lock(simulated), clobj_simulator_unlock(simulated, call))

#endif
