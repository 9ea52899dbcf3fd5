#include "tracking/callback.h"

#include "tracking/event_state.h"
#include "tracking/user_event.h"

typedef struct clobj_pending_callback {
  clobj_event *event; /* retained */
  cl_int status;      /* the status that it waits for */
  clobj_callback callback;
  TAILQ_ENTRY(clobj_pending_callback) link;
} pending_callback;

clobj_status clobj_event_set_callback(clobj_event *event, cl_int status, clobj_callback callback,
                                      clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  if (status != CL_SUBMITTED && status != CL_RUNNING && status != CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a callback waits for the status submitted, running or complete");

  pending_callback *pending = clobj_allocate(1, sizeof *pending, error);
  if (!pending)
    return CLOBJ_ERROR_MEMORY;
  *pending =
      (pending_callback){.event = clobj_retain(event), .status = status, .callback = callback};
  event->callback_count++;
  TAILQ_INSERT_TAIL(&event->child.context->owner->callbacks, pending, link);

  clobj_event_flush(event);
  return CLOBJ_OK;
}

static void drop(clobj_owner *owner, pending_callback *pending) {
  TAILQ_REMOVE(&owner->callbacks, pending, link);
  if (pending->callback.drop)
    pending->callback.drop(pending->callback.data);

  pending->event->callback_count--;
  clobj_release(pending->event);
  free(pending);
}

static clobj_status run_if_due(clobj_owner *owner, pending_callback *pending, clobj_error *error) {
  clobj_event *event = pending->event;

  /* If only callbacks refer to an open user event, nobody can ever set its status. */
  if (event->open && event->child.object.references == event->callback_count)
    clobj_user_event_abandon(event);

  cl_int status = clobj_event_status(event);
  if (status > pending->status)
    return CLOBJ_OK;

  /* As in OpenCL, the callback is given the status that it asked for, or else the failure. */
  cl_int reported = status < CL_COMPLETE ? status : pending->status;
  clobj_status result = pending->callback.run(pending->callback.data, event, reported, error);
  drop(owner, pending);
  return result;
}

clobj_status clobj_callbacks_run(clobj_owner *owner, clobj_error *error) {
  if (owner->running_callbacks || TAILQ_EMPTY(&owner->callbacks))
    return CLOBJ_OK;

  /* A running callback can only add to the end of the list. Those it adds wait for a later call. */
  pending_callback *last = TAILQ_LAST(&owner->callbacks, clobj_pending_callbacks);
  pending_callback *next = TAILQ_FIRST(&owner->callbacks);
  clobj_status result = CLOBJ_OK;

  owner->running_callbacks = true;
  while (next && result == CLOBJ_OK) {
    pending_callback *pending = next;
    next = pending == last ? NULL : TAILQ_NEXT(pending, link);
    result = run_if_due(owner, pending, error);
  }
  owner->running_callbacks = false;
  return result;
}

void clobj_callbacks_simulate(clobj_owner *owner) {
  for (pending_callback *it = TAILQ_FIRST(&owner->callbacks); it; it = TAILQ_NEXT(it, link))
    clobj_waitable_simulate(owner, clobj_event_waitable(it->event));
}

bool clobj_callbacks_expected(const clobj_owner *owner) {
  if (owner->running_callbacks)
    return false;

  for (const pending_callback *it = TAILQ_FIRST(&owner->callbacks); it; it = TAILQ_NEXT(it, link))
    if (!clobj_owner_still_open(owner, it->event->waits_for))
      return true;
  return false;
}

void clobj_callbacks_drop(clobj_owner *owner) {
  pending_callback *next = TAILQ_FIRST(&owner->callbacks);
  while (next) {
    pending_callback *pending = next;
    next = TAILQ_NEXT(pending, link);
    drop(owner, pending);
  }
}
