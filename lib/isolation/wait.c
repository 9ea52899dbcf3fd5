/* Waits for one or several workers, and steps each one that has data or has reached its deadline.
 * */
#include "isolation/worker.h"

#include <math.h>
#include <poll.h>

/* The longest sleep between two checks for an interruption. A signal ends a sleep at once. */
static const double POLL_SECONDS = 0.05;

static void fill_poll_entries(const clobj_worker *worker, struct pollfd fds[CLOBJ_CHANNEL_COUNT]) {
  for (int i = 0; i < CLOBJ_CHANNEL_COUNT; i++)
    fds[i] = (struct pollfd){worker->job.request ? worker->process.fds[i] : -1, POLLIN, 0};
  if (worker->job.outgoing.length > 0)
    fds[CLOBJ_CHANNEL_MESSAGES].events |= POLLOUT;
}

static bool needs_step(const clobj_worker *worker, const struct pollfd fds[CLOBJ_CHANNEL_COUNT]) {
  bool has_event = false;
  for (int i = 0; i < CLOBJ_CHANNEL_COUNT; i++)
    has_event |= fds[i].revents != 0;
  return worker->job.request && (has_event || clobj_seconds() >= worker->job.deadline);
}

/* Moves a job's deadline by the time for which its worker, or this process, has been suspended.
 * `overslept` is how much longer than intended the last sleep took. */
static void discount_suspension(clobj_worker *worker, double now, double overslept) {
  clobj_job *job = &worker->job;
  double seconds = 0;
  if (overslept > POLL_SECONDS) {
    seconds = overslept;
    job->state_checked = now;
  } else if (now - job->state_checked >= POLL_SECONDS) {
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
    fill_poll_entries(workers[i], fds + i * CLOBJ_CHANNEL_COUNT);
    if (workers[i]->job.request)
      wake = fmin(wake, workers[i]->job.deadline);
    if (workers[i]->ready)
      wake = 0;
  }

  double before = clobj_seconds(), sleep_seconds = fmax(0, fmin(POLL_SECONDS, wake - before));
  poll(fds, count * CLOBJ_CHANNEL_COUNT, (int)ceil(sleep_seconds * 1e3));
  double now = clobj_seconds();

  /* Every deadline is corrected before any worker is stepped, because a step may end a process,
   * which takes a while. */
  for (size_t i = 0; i < count; i++)
    if (workers[i]->job.request)
      discount_suspension(workers[i], now, now - before - sleep_seconds);
  for (size_t i = 0; i < count; i++)
    if (needs_step(workers[i], fds + i * CLOBJ_CHANNEL_COUNT))
      clobj_worker_step(workers[i]);
}

/* Returns the first worker that has a reply, or else the last busy one, or else NULL. */
static clobj_worker *find_busy(clobj_worker *const *workers, size_t count) {
  clobj_worker *busy = NULL;
  for (size_t i = 0; i < count; i++) {
    if (workers[i]->ready)
      return workers[i];
    if (clobj_worker_busy(workers[i]))
      busy = workers[i];
  }
  return busy;
}

static clobj_status stop_interrupted(clobj_worker *const *workers, size_t count,
                                     clobj_error *error) {
  for (size_t i = 0; i < count; i++)
    if (clobj_worker_busy(workers[i]))
      clobj_worker_stop(workers[i]);
  return CLOBJ_FAIL(error, CLOBJ_ERROR_INTERRUPTED, "interrupted");
}

/* The workers are stepped at least once, so that a wait with a timeout of 0 makes progress too. */
static clobj_status wait_until(clobj_worker *const *workers, size_t count, struct pollfd *fds,
                               double deadline, clobj_worker **ready, clobj_error *error) {
  for (bool stepped = false;; stepped = true) {
    clobj_worker *busy = find_busy(workers, count);
    if (!busy) {
      *ready = NULL;
      return CLOBJ_OK;
    }
    if (clobj_owner_interrupted(busy->owner))
      return stop_interrupted(workers, count, error);
    if (stepped && (busy->ready || clobj_seconds() >= deadline)) {
      *ready = busy->ready ? busy : NULL;
      return CLOBJ_OK;
    }

    step_all(workers, count, fds, deadline);
  }
}

clobj_status clobj_worker_wait(clobj_worker *const *workers, size_t count, double timeout,
                               clobj_worker **ready, clobj_error *error) {
  struct pollfd one_worker[CLOBJ_CHANNEL_COUNT];
  struct pollfd *fds = count > 1 ? clobj_allocate(count, sizeof one_worker, error) : one_worker;
  if (!fds)
    return CLOBJ_ERROR_MEMORY;

  double deadline = timeout >= 0 ? clobj_seconds() + timeout : INFINITY;
  clobj_status status = wait_until(workers, count, fds, deadline, ready, error);
  if (fds != one_worker)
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
