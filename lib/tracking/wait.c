/* Waiting for a command, in a way that can be interrupted and that never waits for ever on the
 * owner's own user events. */
#include "tracking/owner.h"

#include <sched.h>
#include <time.h>

#define SPINS 200
#define LONGEST_SLEEP_NS 1000000L

uint64_t clobj_gates_open(const clobj_owner *owner, clobj_gates gates) {
  uint64_t open = gates.bits & owner->open_gates;
  for (uint64_t rest = open; rest; rest &= rest - 1) {
    int bit = __builtin_ctzll(rest);
    if (owner->gate_epochs[bit] > gates.epoch)
      open &= ~((uint64_t)1 << bit);
  }
  return open;
}

cl_int clobj_status_of(cl_event handle) {
  cl_int status = CL_COMPLETE;
  if (CLOBJ_QUERY(NULL, clGetEventInfo, &status, handle, CL_EVENT_COMMAND_EXECUTION_STATUS) !=
      CLOBJ_OK)
    return CLOBJ_STATUS_UNKNOWN;
  return status;
}

cl_int clobj_progress_status(clobj_progress progress) {
  cl_int status = clobj_status_of(progress.handle);
  /* Only a wait tells the truth there, and this one returns at once. */
  if (status == CL_COMPLETE && progress.hides_failure &&
      clobj_progress_block(progress) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  return status;
}

clobj_progress clobj_queue_progress(const clobj_queue *queue, cl_event handle, clobj_gates gates) {
  return (clobj_progress){handle, gates, queue->simulated, queue->hides_failure};
}

clobj_progress clobj_event_progress(const clobj_event *event) {
  if (!event->queue)
    return (clobj_progress){.handle = clobj_handle(event), .gates = event->gates};
  return clobj_queue_progress(event->queue, clobj_handle(event), event->gates);
}

cl_int clobj_progress_block(clobj_progress progress) {
  return CLOBJ_WITH_SIMULATOR_LOCK(progress.simulated, clWaitForEvents(1, &progress.handle));
}

bool clobj_wait_is_watched(const clobj_owner *owner, clobj_gates gates) {
  return owner->hooks.interrupted || clobj_gates_open(owner, gates);
}

clobj_status clobj_command_outcome(cl_int status, clobj_error *error) {
  if (status >= CL_COMPLETE)
    return CLOBJ_OK;
  const char *name = clobj_code_name(status);
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_OPENCL, status,
                         "the command, or an event that it waited for, failed with status %d (%s)",
                         status, name ? name : "not one of OpenCL's");
}

/* Sleeps an eighth of the time waited so far, so that a short wait stays short. */
static void pause_after(unsigned round, long *waited_ns) {
  if (round < SPINS) {
    sched_yield();
    return;
  }
  long sleep_ns = *waited_ns / 8 < LONGEST_SLEEP_NS ? *waited_ns / 8 : LONGEST_SLEEP_NS;
  nanosleep(&(struct timespec){.tv_nsec = sleep_ns}, NULL);
  *waited_ns += sleep_ns;
}

static clobj_status open_gates(clobj_owner *owner, clobj_gates gates, clobj_error *error) {
  clobj_callbacks_hasten(owner);
  CLOBJ_TRY(clobj_callbacks_run(owner, error));
  if (clobj_gates_open(owner, gates) && !clobj_callbacks_coming(owner))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "this would wait for ever on a user event that is still open; set its status "
                      "first, or do not block");
  return CLOBJ_OK;
}

static clobj_status watch(clobj_owner *owner, clobj_progress progress, clobj_error *error) {
  for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link))
    if (queue->dirty && !queue->simulated)
      clFlush(clobj_handle(queue));
  long waited_ns = 200000;
  cl_int status;
  for (unsigned round = 0; (status = clobj_status_of(progress.handle)) > CL_COMPLETE; round++) {
    if (clobj_gates_open(owner, progress.gates))
      CLOBJ_TRY(open_gates(owner, progress.gates, error));
    else if (progress.simulated || status == CLOBJ_STATUS_UNKNOWN || !owner->hooks.interrupted)
      break; /* Oclgrind works only inside a wait of its own. */
    if (clobj_owner_interrupted(owner))
      return CLOBJ_FAIL(error, CLOBJ_ERROR_INTERRUPTED, "interrupted; the queue is still busy");
    pause_after(round, &waited_ns);
  }
  return CLOBJ_OK;
}

clobj_status clobj_progress_wait(clobj_owner *owner, clobj_progress progress, cl_int *status,
                                 clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  if (clobj_wait_is_watched(owner, progress.gates))
    CLOBJ_TRY(watch(owner, progress, error));
  cl_int code = clobj_progress_block(progress);
  *status = clobj_progress_status(progress);
  if (*status < CL_COMPLETE)
    return CLOBJ_OK;
  return clobj_driver_status(code, "clWaitForEvents", error);
}
