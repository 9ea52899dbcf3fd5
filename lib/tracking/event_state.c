#include "tracking/event_state.h"

#include "discovery/platform.h"
#include "tracking/user_event.h"

static void destroy(void *object) {
  clobj_event *self = object;
  if (self->open)
    clobj_user_event_abandon(self);
  if (clobj_handle(self))
    clReleaseEvent(clobj_handle(self));
  clobj_release(self->queue);
  clobj_release(self->child.context);
}

clobj_event *clobj_event_allocate(clobj_error *error) {
  return clobj_object_create(CLOBJ_CLASS_EVENT, sizeof(clobj_event), destroy, error);
}

cl_int clobj_event_status(const clobj_event *event) {
  cl_int status = clobj_waitable_status(clobj_event_waitable(event));
  bool has_ended = event->number && event->number <= event->queue->ended;
  if (status <= CL_COMPLETE || !has_ended || !event->child.device->platform->is_rusticl)
    return status;

  /* rusticl ends a wait for a command before it has marked the earlier ones as complete. */
  clobj_waitable_block(clobj_event_waitable(event));
  return clobj_reported_status(clobj_handle(event));
}

void clobj_event_flush(const clobj_event *event) {
  /* Oclgrind's flush would run the commands. It needs none, as a wait there also runs the commands
   * of other queues. */
  if (!event->queue || event->queue->simulated)
    return;

  if (clobj_reported_status(clobj_handle(event)) >= CL_QUEUED)
    CLOBJ_CALL(NULL, clFlush, clobj_handle(event->queue));
}

void clobj_event_advance(const clobj_event *event) {
  if (!event->queue || clobj_event_status(event) <= CL_COMPLETE)
    return;

  const clobj_owner *owner = event->child.context->owner;
  if (!event->queue->simulated)
    clobj_event_flush(event);
  else if (!owner->has_unknown_waits)
    clobj_waitable_simulate(owner, clobj_event_waitable(event));
}
