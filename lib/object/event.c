#include "object/owner.h"

static void destroy(void *object) {
  clobj_event *self = object;
  if (self->open)
    clobj_event_abandon(self);
  if (clobj_handle(self))
    clReleaseEvent(clobj_handle(self));
  clobj_release(self->queue);
  clobj_release(self->child.context);
}

clobj_event *clobj_event_allocate(clobj_error *error) {
  return clobj_object_create(CLOBJ_CLASS_EVENT, sizeof(clobj_event), destroy, error);
}

/* Beyond CLOBJ_GATE_COUNT open events, a new one has no gate: a wait for it just waits. */
static void open_gate(clobj_event *self, clobj_owner *owner) {
  self->open = true;
  LIST_INSERT_HEAD(&owner->user_events, self, link);
  if (~owner->open_gates == 0)
    return;
  int bit = __builtin_ctzll(~owner->open_gates);
  owner->gate_epochs[bit] = ++owner->epoch;
  self->gates = (clobj_gates){(uint64_t)1 << bit, owner->epoch};
  owner->open_gates |= self->gates.bits;
}

void clobj_event_share(clobj_event *event) {
  if (!event->open)
    return;
  event->open = false;
  LIST_REMOVE(event, link);
  event->child.context->owner->open_gates &= ~event->gates.bits;
}

clobj_status clobj_event_create_user(clobj_context *context, clobj_event **event,
                                     clobj_error *error) {
  clobj_event *self = clobj_child_create(context, CLOBJ_CLASS_EVENT, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  cl_int code;
  self->child.object.handle = clCreateUserEvent(clobj_handle(context), &code);
  if (code == CL_SUCCESS)
    open_gate(self, context->owner);
  return clobj_object_finish(clobj_driver_status(code, "clCreateUserEvent", error), self, event);
}

static clobj_status adopt(clobj_event *self, clobj_owner *owner, cl_event handle,
                          clobj_error *error) {
  cl_context context;
  cl_command_queue queue;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetEventInfo, &context, handle, CL_EVENT_CONTEXT));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetEventInfo, &queue, handle, CL_EVENT_COMMAND_QUEUE));
  CLOBJ_TRY(clobj_context_wrap(owner, context, &self->child.context, error));
  if (queue)
    CLOBJ_TRY(clobj_queue_wrap(self->child.context->owner, queue, &self->queue, error));
  self->child.device = queue ? self->queue->child.device : self->child.context->child.device;
  CLOBJ_TRY(CLOBJ_CALL(error, clRetainEvent, handle));
  self->child.object.handle = handle;
  return CLOBJ_OK;
}

clobj_status clobj_event_wrap(clobj_owner *owner, cl_event handle, clobj_event **event,
                              clobj_error *error) {
  clobj_event *self = clobj_event_allocate(error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  return clobj_object_finish(adopt(self, owner, handle, error), self, event);
}

clobj_queue *clobj_event_queue(const clobj_event *event) { return event->queue; }

clobj_status clobj_event_wait(clobj_event *event, clobj_error *error) {
  clobj_owner *owner = event->child.context->owner;
  cl_int status;
  CLOBJ_TRY(clobj_progress_wait(owner, clobj_event_progress(event), &status, error));
  clobj_work_sweep(owner, false);
  CLOBJ_TRY(clobj_callbacks_run(owner, error));
  return clobj_command_outcome(status, error);
}

clobj_status clobj_event_set_status(clobj_event *event, cl_int status, clobj_error *error) {
  if (event->queue)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_EVENT,
                           "only a user event's status can be set");
  if (status > CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a user event ends as complete, or with a negative code");
  if (!event->open && clobj_status_of(clobj_handle(event)) <= CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_OPERATION,
                           "this user event has ended already");
  CLOBJ_TRY(CLOBJ_CALL(error, clSetUserEventStatus, clobj_handle(event), status));
  clobj_event_share(event);
  return CLOBJ_OK;
}

void clobj_event_abandon(clobj_event *event) {
  clobj_event_set_status(event, CL_INVALID_EVENT, NULL);
  clobj_event_share(event);
}

clobj_status clobj_event_duration(clobj_event *event, cl_ulong *nanoseconds, clobj_error *error) {
  if (!event->queue || !event->queue->profiling)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_PROFILING_INFO_NOT_AVAILABLE,
                           "this event has no times; use a queue that was made with profiling");
  CLOBJ_TRY(clobj_event_wait(event, error));
  cl_event handle = clobj_handle(event);
  cl_ulong start, end;
  CLOBJ_TRY(
      CLOBJ_QUERY(error, clGetEventProfilingInfo, &start, handle, CL_PROFILING_COMMAND_START));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetEventProfilingInfo, &end, handle, CL_PROFILING_COMMAND_END));
  *nanoseconds = end - start;
  return CLOBJ_OK;
}
