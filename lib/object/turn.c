/* The calls in which a driver may run kernels. Oclgrind runs them nowhere else, and hands out their
 * work-groups from one counter for the whole process, so there threads take turns. */
#include "object/owner.h"

#include <pthread.h>

/* Recursive, as a host's own event callback runs inside these calls. */
static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void begin(bool simulated) {
  if (simulated)
    pthread_mutex_lock(&turn);
}

static cl_int end(bool simulated, cl_int code) {
  if (simulated)
    pthread_mutex_unlock(&turn);
  return code;
}

cl_int clobj_turn_flush(const clobj_queue *queue) {
  begin(queue->simulated);
  return end(queue->simulated, clFlush(clobj_handle(queue)));
}

cl_int clobj_turn_finish(const clobj_queue *queue) {
  begin(queue->simulated);
  return end(queue->simulated, clFinish(clobj_handle(queue)));
}

cl_int clobj_turn_wait(clobj_progress progress) {
  begin(progress.simulated);
  return end(progress.simulated, clWaitForEvents(1, &progress.handle));
}
