#include "tracking/wait.h"

#include "tracking/callback.h"
#include "tracking/checked_launch.h"

#include <clobj/checks.h>

#include <sched.h>
#include <time.h>

/* Between its first polls a wait only yields the processor. After that it sleeps for a fraction of
 * the time that it has waited so far, so that a short wait stays short. */
#define POLLS_WITHOUT_SLEEP 200
#define TIME_WITHOUT_SLEEP_NS 200000L /* about how long those polls take */
#define SLEEP_DIVISOR 8
#define MAX_SLEEP_NS 1000000L
#define POLLS_AFTER_INTERRUPT 500

static void pause_between_polls(unsigned polls, long *waited_ns) {
  if (polls < POLLS_WITHOUT_SLEEP) {
    sched_yield();
    return;
  }

  long sleep_ns = *waited_ns / SLEEP_DIVISOR;
  if (sleep_ns > MAX_SLEEP_NS)
    sleep_ns = MAX_SLEEP_NS;
  nanosleep(&(struct timespec){.tv_nsec = sleep_ns}, NULL);
  *waited_ns += sleep_ns;
}

/* While this thread waits, only a callback can end a user event. So this runs the callbacks, and
 * fails if an event stays open and there is no callback left that could end it. */
static clobj_status let_callbacks_end(clobj_owner *owner, clobj_user_events events,
                                      clobj_error *error) {
  clobj_callbacks_simulate(owner);
  CLOBJ_TRY(clobj_callbacks_run(owner, error));

  if (clobj_owner_still_open(owner, events) && !clobj_callbacks_expected(owner))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "this would wait for ever on a user event that is still open; set its status "
                      "first, or do not block");
  return CLOBJ_OK;
}

/* A blocking wait flushes by itself, but polling does not. */
static void flush_queues(const clobj_owner *owner) {
  for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link))
    if (queue->has_pending && !queue->simulated)
      clFlush(clobj_handle(queue));
}

static clobj_status interrupt(clobj_owner *owner, clobj_waitable waitable, clobj_error *error) {
  if (!clobj_checked_launches_interrupt(owner))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_INTERRUPTED, "interrupted; the queue is still busy");

  /* They usually end at once, but the wait is limited, since an unchecked kernel may be before
   * them. */
  for (int polls = 0; polls < POLLS_AFTER_INTERRUPT; polls++) {
    if (clobj_reported_status(waitable.handle) <= CL_COMPLETE)
      break;
    nanosleep(&(struct timespec){.tv_nsec = MAX_SLEEP_NS}, NULL);
  }
  return CLOBJ_FAIL(error, CLOBJ_ERROR_INTERRUPTED,
                    "interrupted; the loops of checked kernels were stopped, so their results are "
                    "incomplete");
}

/* Polls until the command has ended, or until the rest of the wait can be left to the driver. */
static clobj_status poll_command(clobj_owner *owner, clobj_waitable waitable, clobj_error *error) {
  flush_queues(owner);

  long waited_ns = TIME_WITHOUT_SLEEP_NS;
  for (unsigned polls = 0;; polls++) {
    cl_int status = clobj_reported_status(waitable.handle);
    if (status <= CL_COMPLETE)
      return CLOBJ_OK;

    /* Polling never sees the end on Oclgrind, which runs commands only inside its own wait. */
    bool can_see_end = !waitable.simulated && status != CLOBJ_STATUS_UNKNOWN;
    if (clobj_owner_still_open(owner, waitable.waits_for))
      CLOBJ_TRY(let_callbacks_end(owner, waitable.waits_for, error));
    else if (!can_see_end || !owner->hooks.interrupted)
      return CLOBJ_OK;

    if (clobj_owner_interrupted(owner))
      return interrupt(owner, waitable, error);
    pause_between_polls(polls, &waited_ns);
  }
}

bool clobj_wait_must_poll(const clobj_owner *owner, clobj_user_events waits_for) {
  return owner->hooks.interrupted || clobj_owner_still_open(owner, waits_for);
}

clobj_status clobj_wait_leaving_faults(clobj_owner *owner, clobj_waitable waitable,
                                       cl_int *final_status, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  if (clobj_wait_must_poll(owner, waitable.waits_for))
    CLOBJ_TRY(poll_command(owner, waitable, error));

  cl_int code = clobj_waitable_block(waitable);
  *final_status = clobj_waitable_status(waitable);

  /* The driver's wait also fails when the command has, but the caller reports that case. */
  if (*final_status < CL_COMPLETE)
    return CLOBJ_OK;
  return clobj_driver_status(code, "clWaitForEvents", error);
}

clobj_status clobj_wait(clobj_owner *owner, clobj_waitable waitable, cl_int *final_status,
                        clobj_error *error) {
  CLOBJ_TRY(clobj_wait_leaving_faults(owner, waitable, final_status, error));
  return *final_status < CL_COMPLETE ? CLOBJ_OK : clobj_checked_launches_collect(owner, error);
}

clobj_status clobj_owner_wait_for_checks(clobj_owner *owner, clobj_error *error) {
  if (clobj_forked || !LIST_EMPTY(&owner->user_events))
    return CLOBJ_OK;
  while (!TAILQ_EMPTY(&owner->checked_launches)) {
    cl_int final_status;
    CLOBJ_TRY(clobj_wait(owner, clobj_checked_launches_oldest(owner), &final_status, error));
    CLOBJ_TRY(clobj_checked_launches_collect(owner, error));
  }
  return CLOBJ_OK;
}

clobj_status clobj_wait_for_work(clobj_work *work, clobj_error *error) {
  if (work->owner) {
    CLOBJ_TRY(clobj_fork_check(error));

    /* A callback may retire the work during the wait, which would release its event. */
    clobj_waitable waitable = work->waitable;
    cl_int ended = CL_COMPLETE;
    clRetainEvent(waitable.handle);
    clobj_status status = clobj_wait(work->owner, waitable, &ended, error);
    clReleaseEvent(waitable.handle);
    CLOBJ_TRY(status);
    clobj_work_retire(work, ended);
  }

  cl_int final_status = work->final_status;
  work->final_status = CL_COMPLETE;
  return clobj_check_final_status(final_status, error);
}

static clobj_status wait_for_fence(clobj_fence *fence, clobj_error *error) {
  return clobj_wait_for_work((clobj_work *)fence, error);
}

static bool fence_has_ended(clobj_fence *fence) {
  return clobj_work_has_ended((clobj_work *)fence);
}

clobj_fence *clobj_work_as_fence(clobj_work *work) {
  work->fence.wait = wait_for_fence;
  work->fence.ended = fence_has_ended;
  return &work->fence;
}
