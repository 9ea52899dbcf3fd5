/* Waiting for workers. */
#include "isolation/worker.h"

#include <math.h>
#include <poll.h>

/* How often the owner is asked whether it has been interrupted. A signal ends a sleep at once. */
static const double NAP_SECONDS = 0.05;

static void watch(const clobj_worker *worker, struct pollfd fds[CLOBJ_CHANNEL_COUNT]) {
  for (int i = 0; i < CLOBJ_CHANNEL_COUNT; i++)
    fds[i] = (struct pollfd){worker->job.request ? worker->process.fds[i] : -1, POLLIN, 0};
  if (worker->job.outgoing.length > 0)
    fds[CLOBJ_CHANNEL_MESSAGES].events |= POLLOUT;
}

static bool needs_step(const clobj_worker *worker, const struct pollfd fds[CLOBJ_CHANNEL_COUNT]) {
  bool stirred = false;
  for (int i = 0; i < CLOBJ_CHANNEL_COUNT; i++)
    stirred |= fds[i].revents != 0;
  return worker->job.request && (stirred || clobj_seconds() >= worker->job.deadline);
}

/* Moves a job's deadline by the time for which its worker, or this process, has been suspended.
 * `overslept` is how much longer than intended the last sleep took. */
static void discount_suspension(clobj_worker *worker, double now, double overslept) {
  clobj_job *job = &worker->job;
  double seconds = 0;
  if (overslept > NAP_SECONDS) {
    seconds = overslept;
    job->state_checked = now;
  } else if (now - job->state_checked >= NAP_SECONDS) {
    if (clobj_process_is_stopped(&worker->process))
      seconds = now - job->state_checked;
    job->state_checked = now;
  }

  job->deadline += seconds;
  job->suspended += seconds;
}

/* Sleeps until `wake` at the latest, then steps each worker that has something to do. */
static void step_all(clobj_worker *const *workers, size_t count, struct pollfd *fds, double wake) {
  for (size_t i = 0; i < count; i++) {
    watch(workers[i], fds + i * CLOBJ_CHANNEL_COUNT);
    if (workers[i]->job.request)
      wake = fmin(wake, workers[i]->job.deadline);
    if (workers[i]->ready)
      wake = 0;
  }

  double before = clobj_seconds(), nap = fmax(0, fmin(NAP_SECONDS, wake - before));
  poll(fds, count * CLOBJ_CHANNEL_COUNT, (int)ceil(nap * 1e3));
  double now = clobj_seconds();

  /* All are done before any is stepped, since ending one worker may take a while. */
  for (size_t i = 0; i < count; i++)
    if (workers[i]->job.request)
      discount_suspension(workers[i], now, now - before - nap);
  for (size_t i = 0; i < count; i++)
    if (needs_step(workers[i], fds + i * CLOBJ_CHANNEL_COUNT))
      clobj_worker_step(workers[i]);
}

static clobj_status wait_until(clobj_worker *const *workers, size_t count, struct pollfd *fds,
                               double deadline, clobj_worker **ready, clobj_error *error) {
  for (bool first = true;; first = false) {
    clobj_worker *busy = NULL;
    for (size_t i = 0; i < count; i++)
      if (clobj_worker_busy(workers[i]) && !(busy && busy->ready))
        busy = workers[i];
    if (busy && clobj_owner_interrupted(busy->owner))
      break;
    if (!busy || (!first && (busy->ready || clobj_seconds() >= deadline))) {
      *ready = busy && busy->ready ? busy : NULL;
      return CLOBJ_OK;
    }
    step_all(workers, count, fds, deadline);
  }
  for (size_t i = 0; i < count; i++)
    if (clobj_worker_busy(workers[i]))
      clobj_worker_stop(workers[i]);
  return CLOBJ_FAIL(error, CLOBJ_ERROR_INTERRUPTED, "interrupted");
}

clobj_status clobj_worker_wait(clobj_worker *const *workers, size_t count, double timeout,
                               clobj_worker **ready, clobj_error *error) {
  struct pollfd few[CLOBJ_CHANNEL_COUNT];
  struct pollfd *fds = count > 1 ? clobj_allocate(count, sizeof few, error) : few;
  if (!fds)
    return CLOBJ_ERROR_MEMORY;
  double deadline = timeout >= 0 ? clobj_seconds() + timeout : INFINITY;
  clobj_status status = wait_until(workers, count, fds, deadline, ready, error);
  if (fds != few)
    free(fds);
  return status;
}

clobj_status clobj_worker_receive(clobj_worker *worker, clobj_reply **reply, clobj_error *error) {
  clobj_worker *ready = worker;
  if (!worker->ready)
    CLOBJ_TRY(clobj_worker_wait(&worker, 1, CLOBJ_NO_TIMEOUT, &ready, error));
  if (!ready)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "this worker has no request to answer");
  worker->ready = false;
  *reply = &worker->reply;
  return CLOBJ_OK;
}
