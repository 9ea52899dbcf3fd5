/* Times by the device's timer and by the host's clock. The host's is used where the device's is
 * plainly false: rusticl says that every command takes 1 ns. */
#ifndef CLOBJ_WORKER_TIMER_H
#define CLOBJ_WORKER_TIMER_H

#include "worker/session.h"

typedef struct worker_time {
  cl_ulong device_ns;
  cl_ulong host_ns; /* from before the commands were enqueued until they had ended */
} worker_time;

/* The nanoseconds since a reading of clobj_seconds. */
static inline cl_ulong timer_since(double started) {
  return (cl_ulong)((clobj_seconds() - started) * 1e9);
}

/* Stops trusting a session's timer if no kernel can have taken this time. A transfer would prove
 * nothing, since one that copies nothing may take no time. */
static inline void timer_judge(worker_session *session, worker_time kernel) {
  enum { SHORTEST_KERNEL_NS = 10, MAX_CLOCK_RATIO = 2, MAX_CLOCK_ERROR_NS = 1000 * 1000 };
  if (kernel.device_ns < SHORTEST_KERNEL_NS ||
      kernel.device_ns > MAX_CLOCK_RATIO * kernel.host_ns + MAX_CLOCK_ERROR_NS)
    session->has_false_timer = true;
}

static inline cl_ulong timer_read(const worker_session *session, worker_time time) {
  return session->has_false_timer ? time.host_ns : time.device_ns;
}

#endif
