#include "tracking/owner.h"

static void destroy(void *object) { (void)object; }

clobj_status clobj_owner_create(clobj_owner **owner, clobj_error *error) {
  clobj_owner *self = clobj_object_create(CLOBJ_CLASS_OWNER, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  TAILQ_INIT(&self->work);
  TAILQ_INIT(&self->listeners);
  *owner = self;
  return CLOBJ_OK;
}

clobj_hooks *clobj_owner_hooks(clobj_owner *owner) { return &owner->hooks; }

void clobj_owner_print(clobj_owner *owner, clobj_stream stream, const char *text, size_t length) {
  if (owner && owner->hooks.print)
    owner->hooks.print(owner->hooks.print_data, stream, text, length);
}

bool clobj_owner_interrupted(clobj_owner *owner) {
  return owner && owner->hooks.interrupted &&
         owner->hooks.interrupted(owner->hooks.interrupted_data);
}

void clobj_owner_limit_memory(clobj_owner *owner, size_t bytes) { owner->memory_limit = bytes; }
size_t clobj_owner_memory_used(const clobj_owner *owner) { return owner->memory_used; }

clobj_status clobj_owner_catch_up(clobj_owner *owner, clobj_error *error) {
  if (clobj_forked)
    return CLOBJ_OK;

  /* Oclgrind works only inside a wait, so a released queue would never end. */
  for (clobj_work *work = TAILQ_FIRST(&owner->work); work; work = TAILQ_NEXT(work, link))
    if (work->last_of_queue && work->progress.simulated &&
        !clobj_gates_open(owner, work->progress.gates))
      clobj_progress_block(work->progress);
  clobj_work_sweep(owner, true);
  return clobj_callbacks_run(owner, error);
}

clobj_status clobj_owner_poll(clobj_owner *owner, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  clobj_callbacks_hasten(owner);
  return clobj_owner_catch_up(owner, error);
}

bool clobj_owner_busy(clobj_owner *owner) {
  if (clobj_forked)
    return false;

  clobj_work_sweep(owner, true);
  clobj_progress last;
  for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link))
    if (clobj_queue_busy(queue, &last))
      return true;
  return owner->work_count > 0;
}

void clobj_owner_close(clobj_owner *owner) {
  owner->hooks = (clobj_hooks){0};
  /* The work in flight is the parent process's, and never ends here. */
  if (clobj_forked) {
    clobj_callbacks_drop(owner);
    return;
  }

  while (!LIST_EMPTY(&owner->user_events))
    clobj_event_abandon(LIST_FIRST(&owner->user_events));
  clobj_callbacks_drop(owner);
  /* Letting go of work can enqueue more: a dropped view is unmapped. */
  do {
    for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link)) {
      if (queue->dirty)
        CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated, clFinish(clobj_handle(queue)));
      clobj_queue_mark(queue, false);
    }
    clobj_work_drain(owner);
  } while (clobj_owner_busy(owner));
}
