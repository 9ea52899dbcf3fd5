/* Keeping things alive until the commands that use them have ended. */
#include "tracking/owner.h"

static void destroy_work(void *object) { (void)object; }

/* Releasing what the work kept can start or end other work. */
static void retire(clobj_work *work, cl_int status) {
  clobj_owner *owner = work->owner;
  if (!owner)
    return;
  TAILQ_REMOVE(&owner->work, work, link);
  owner->work_count--;
  work->owner = NULL;
  work->failure = status;
  clReleaseEvent(work->progress.handle);
  clobj_release(work->kept[0]);
  clobj_release(work->kept[1]);
  clobj_release(work);
  clobj_release(owner);
}

/* A failure is reported once, so that a half-filled array is not taken for a result. */
static clobj_status wait_for_work(clobj_fence *fence, clobj_error *error) {
  clobj_work *work = (clobj_work *)fence;
  if (work->owner) {
    CLOBJ_TRY(clobj_fork_check(error));
    clobj_progress progress = work->progress;
    cl_int ended = CL_COMPLETE;
    clRetainEvent(progress.handle);
    clobj_status status = clobj_progress_wait(work->owner, progress, &ended, error);
    clReleaseEvent(progress.handle);
    CLOBJ_TRY(status);
    retire(work, ended);
  }
  cl_int failure = work->failure;
  work->failure = CL_COMPLETE;
  return clobj_command_outcome(failure, error);
}

static bool work_ended(clobj_fence *fence) {
  clobj_work *work = (clobj_work *)fence;
  return !work->owner || clobj_status_of(work->progress.handle) <= CL_COMPLETE;
}

clobj_work *clobj_work_create(clobj_error *error) {
  clobj_work *work = clobj_object_create(CLOBJ_CLASS_FENCE, sizeof *work, destroy_work, error);
  if (work) {
    work->fence.wait = wait_for_work;
    work->fence.ended = work_ended;
  }
  return work;
}

void clobj_work_start(clobj_work *work, clobj_owner *owner, clobj_progress progress) {
  work->owner = clobj_retain(owner);
  work->progress = progress;
  clRetainEvent(progress.handle);
  TAILQ_INSERT_TAIL(&owner->work, work, link);
  owner->work_count++;
}

void clobj_work_sweep(clobj_owner *owner, bool all) {
  bool thorough = all || owner->work_count >= owner->sweep_at;
  for (clobj_work *work = TAILQ_FIRST(&owner->work); work;) {
    cl_int status = clobj_progress_status(work->progress);
    if (status > CL_COMPLETE && !thorough)
      return;
    clobj_work *next = clobj_retain(TAILQ_NEXT(work, link));
    if (status <= CL_COMPLETE)
      retire(work, status);
    work = next && !next->owner ? TAILQ_FIRST(&owner->work) : next;
    clobj_release(next);
  }
  owner->sweep_at = 2 * owner->work_count + 16;
}

void clobj_work_run_simulated(clobj_owner *owner) {
  for (clobj_work *work = TAILQ_FIRST(&owner->work); work; work = TAILQ_NEXT(work, link))
    if (work->progress.simulated && !clobj_gates_open(owner, work->progress.gates))
      clobj_progress_block(work->progress);
}

void clobj_work_drain(clobj_owner *owner) {
  for (clobj_work *work; (work = TAILQ_FIRST(&owner->work));) {
    clobj_progress_block(work->progress);
    retire(work, clobj_progress_status(work->progress));
  }
}

/* An action that is taken when the last piece of work that keeps it has ended. */
typedef struct deferred {
  clobj_object object;
  void (*action)(void *data);
  void *data;
} deferred;

static void take_action(void *object) {
  deferred *self = object;
  self->action(self->data);
}

static deferred *create_deferred(void (*action)(void *data), void *data) {
  deferred *self = clobj_object_create(CLOBJ_CLASS_FENCE, sizeof *self, take_action, NULL);
  if (self) {
    self->action = action;
    self->data = data;
  }
  return self;
}

/* With no memory left for the bookkeeping, the choice is between blocking and a leak. */
static clobj_work *outlast(clobj_owner *owner, clobj_progress progress, deferred *action) {
  clobj_work *work = action ? clobj_work_create(NULL) : NULL;
  if (work) {
    work->kept[0] = clobj_retain(action);
    clobj_work_start(work, owner, progress);
  } else if (!clobj_gates_open(owner, progress.gates)) {
    clobj_progress_block(progress);
  }
  return work;
}

static void finish_deferring(deferred *self, void (*action)(void *data), void *data) {
  if (self)
    clobj_release(self);
  else
    action(data);
}

static void release_queue(void *handle) { clReleaseCommandQueue(handle); }

void clobj_work_linger(clobj_owner *owner, cl_command_queue handle, clobj_progress last) {
  deferred *release = create_deferred(release_queue, handle);
  clobj_work *work = outlast(owner, last, release);
  if (work)
    work->last_of_queue = true;
  finish_deferring(release, release_queue, handle);
}

void clobj_context_defer(clobj_context *context, void (*action)(void *data), void *data) {
  clobj_owner *owner = context->owner;
  deferred *later = create_deferred(action, data);
  clobj_progress last;
  for (clobj_work *work = TAILQ_FIRST(&owner->work); work; work = TAILQ_NEXT(work, link))
    if (work->last_of_queue && !work_ended(&work->fence))
      outlast(owner, work->progress, later);
  for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link))
    if (clobj_queue_busy(queue, &last))
      outlast(owner, last, later);
  finish_deferring(later, action, data);
}
