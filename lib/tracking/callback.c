/* Event callbacks. The driver's own run on its threads, and POCL skips them for a command that a
 * user event has failed, so the owner looks at each event's status instead. */
#include "tracking/owner.h"

typedef struct clobj_listener {
  clobj_event *event;
  cl_int status;
  clobj_callback callback;
  TAILQ_ENTRY(clobj_listener) link;
} clobj_listener;

clobj_status clobj_event_set_callback(clobj_event *event, cl_int status, clobj_callback callback,
                                      clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  if (status != CL_SUBMITTED && status != CL_RUNNING && status != CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a callback waits for the status submitted, running or complete");
  clobj_listener *listener = clobj_allocate(1, sizeof *listener, error);
  if (!listener)
    return CLOBJ_ERROR_MEMORY;
  *listener =
      (clobj_listener){.event = clobj_retain(event), .status = status, .callback = callback};
  event->listeners++;
  TAILQ_INSERT_TAIL(&event->child.context->owner->listeners, listener, link);
  clobj_event_flush(event);
  return CLOBJ_OK;
}

static void drop(clobj_owner *owner, clobj_listener *listener) {
  TAILQ_REMOVE(&owner->listeners, listener, link);
  if (listener->callback.drop)
    listener->callback.drop(listener->callback.data);
  listener->event->listeners--;
  clobj_release(listener->event);
  free(listener);
}

/* Callbacks do not nest, so a running one can only add to the list. */
clobj_status clobj_callbacks_run(clobj_owner *owner, clobj_error *error) {
  if (owner->dispatching || TAILQ_EMPTY(&owner->listeners))
    return CLOBJ_OK;
  owner->dispatching = true;
  clobj_status result = CLOBJ_OK;
  clobj_listener *last = TAILQ_LAST(&owner->listeners, clobj_listeners);
  for (clobj_listener *next = TAILQ_FIRST(&owner->listeners); next && result == CLOBJ_OK;) {
    clobj_listener *listener = next;
    next = listener == last ? NULL : TAILQ_NEXT(listener, link);
    /* Only its callbacks hold it, so nobody can end it. */
    if (listener->event->open &&
        listener->event->child.object.references == listener->event->listeners)
      clobj_event_abandon(listener->event);
    cl_int status = clobj_event_status(listener->event);
    if (status > listener->status)
      continue;
    result = listener->callback.run(listener->callback.data, listener->event,
                                    status < 0 ? status : listener->status, error);
    drop(owner, listener);
  }
  owner->dispatching = false;
  return result;
}

void clobj_callbacks_hasten(clobj_owner *owner) {
  clobj_listener *listener;
  TAILQ_FOREACH(listener, &owner->listeners, link) {
    clobj_progress progress = clobj_event_progress(listener->event);
    if (progress.simulated && !clobj_gates_open(owner, progress.gates))
      clobj_progress_block(progress);
  }
}

bool clobj_callbacks_coming(const clobj_owner *owner) {
  const clobj_listener *listener = owner->dispatching ? NULL : TAILQ_FIRST(&owner->listeners);
  while (listener && clobj_gates_open(owner, listener->event->gates))
    listener = TAILQ_NEXT(listener, link);
  return listener;
}

void clobj_callbacks_drop(clobj_owner *owner) {
  for (clobj_listener *next = TAILQ_FIRST(&owner->listeners); next;) {
    clobj_listener *listener = next;
    next = TAILQ_NEXT(listener, link);
    drop(owner, listener);
  }
}
