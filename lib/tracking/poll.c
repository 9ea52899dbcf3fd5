#include "tracking/poll.h"

#include "tracking/callback.h"
#include "tracking/checked_launch.h"
#include "tracking/queue_state.h"
#include "tracking/user_event.h"
#include "tracking/work.h"

clobj_status clobj_owner_catch_up(clobj_owner *owner, clobj_error *error) {
  if (clobj_forked)
    return CLOBJ_OK;

  /* Nobody can wait for a queue that has been released, so on a simulator it would never end. */
  for (clobj_work *work = TAILQ_FIRST(&owner->work); work; work = TAILQ_NEXT(work, link))
    if (work->last_of_queue)
      clobj_waitable_simulate(owner, work->waitable);

  clobj_work_retire_ended(owner);
  return clobj_callbacks_run(owner, error);
}

clobj_status clobj_owner_poll(clobj_owner *owner, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  clobj_callbacks_simulate(owner);
  return clobj_owner_catch_up(owner, error);
}

bool clobj_owner_busy(clobj_owner *owner) {
  if (clobj_forked)
    return false;

  clobj_work_retire_ended(owner);
  clobj_waitable last;
  for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link))
    if (clobj_queue_busy(queue, &last))
      return true;
  return owner->work_count > 0;
}

static void finish_queues(clobj_owner *owner) {
  for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link)) {
    if (queue->has_pending)
      clobj_queue_block(queue);
    clobj_queue_note_idle(queue);
  }
}

void clobj_owner_close(clobj_owner *owner) {
  owner->hooks = (clobj_hooks){0};

  /* After a fork the work in flight is the parent process's, and it never ends in this one. */
  if (clobj_forked) {
    clobj_callbacks_drop(owner);
    return;
  }

  while (!LIST_EMPTY(&owner->user_events))
    clobj_user_event_abandon(LIST_FIRST(&owner->user_events));
  clobj_callbacks_drop(owner);

  /* Retiring work can enqueue more: releasing the array of a mapping enqueues its unmap. */
  do {
    finish_queues(owner);
    clobj_work_drain(owner);
  } while (clobj_owner_busy(owner));
  clobj_checked_launches_drop(owner);
}
