#include "tracking/deferred.h"

#include "tracking/queue_state.h"
#include "tracking/work.h"

/* A counted object that runs an action when it is destroyed. Each command that the action must
 * follow holds a reference to it, so the action runs when the last of them has been retired. */
typedef struct deferred {
  clobj_object object;
  void (*action)(void *data);
  void *data;
} deferred;

static void run_action(void *object) {
  deferred *self = object;
  self->action(self->data);
}

/* Returns NULL if memory has run out. The functions below accept that. */
static deferred *create_deferred(void (*action)(void *data), void *data) {
  deferred *self = clobj_object_create(CLOBJ_CLASS_FENCE, sizeof *self, run_action, NULL);
  if (self) {
    self->action = action;
    self->data = data;
  }
  return self;
}

/* Holds the action back until `command` has ended, and returns the work that does so. If memory has
 * run out, it blocks on the command instead, where that is sure to end, and returns NULL. */
static clobj_work *hold_until(clobj_owner *owner, clobj_waitable command, deferred *self) {
  clobj_work *work = self ? clobj_work_create(NULL) : NULL;
  if (work) {
    work->retained[0] = clobj_retain(self);
    clobj_work_start(work, owner, command);
  } else if (!clobj_owner_still_open(owner, command.waits_for)) {
    clobj_waitable_block(command);
  }
  return work;
}

/* Drops the creator's reference. The action runs now, unless a command holds it back. */
static void release_deferred(deferred *self, void (*action)(void *data), void *data) {
  if (self)
    clobj_release(self);
  else
    action(data);
}

static void release_queue(void *handle) { clReleaseCommandQueue(handle); }

void clobj_defer_queue_release(clobj_owner *owner, cl_command_queue handle, clobj_waitable last) {
  deferred *self = create_deferred(release_queue, handle);
  clobj_work *work = hold_until(owner, last, self);
  if (work)
    work->last_of_queue = true;
  release_deferred(self, release_queue, handle);
}

void clobj_context_defer(clobj_context *context, void (*action)(void *data), void *data) {
  clobj_owner *owner = context->owner;
  deferred *self = create_deferred(action, data);

  /* A queue that has been released is on no list, but its last command is. */
  for (clobj_work *work = TAILQ_FIRST(&owner->work); work; work = TAILQ_NEXT(work, link))
    if (work->last_of_queue && !clobj_work_has_ended(work))
      hold_until(owner, work->waitable, self);

  clobj_waitable last;
  for (clobj_queue *queue = LIST_FIRST(&owner->queues); queue; queue = LIST_NEXT(queue, link))
    if (clobj_queue_busy(queue, &last))
      hold_until(owner, last, self);

  release_deferred(self, action, data);
}
