/* The Event class. lib/tracking has the functions that set a status or a callback. */
#include "tracking/callback.h"
#include "tracking/event_state.h"
#include "tracking/queue_state.h"
#include "tracking/user_event.h"
#include "tracking/wait.h"

clobj_status clobj_event_create_user(clobj_context *context, clobj_event **event,
                                     clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  clobj_event *self = clobj_event_allocate(error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  self->child.context = clobj_retain(context);
  self->child.device = context->child.device;

  cl_int code;
  self->child.object.handle = clCreateUserEvent(clobj_handle(context), &code);
  if (code == CL_SUCCESS)
    clobj_user_event_open(self);
  return clobj_object_finish(clobj_driver_status(code, "clCreateUserEvent", error), self, event);
}

static clobj_status wrap_handle(clobj_event *self, clobj_owner *owner, cl_event handle,
                                clobj_error *error) {
  cl_context context;
  cl_command_queue queue;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetEventInfo, &context, handle, CL_EVENT_CONTEXT));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetEventInfo, &queue, handle, CL_EVENT_COMMAND_QUEUE));

  CLOBJ_TRY(clobj_context_wrap(owner, context, &self->child.context, error));
  self->child.device = self->child.context->child.device;
  if (queue) {
    CLOBJ_TRY(clobj_queue_wrap(self->child.context->owner, queue, &self->queue, error));
    self->child.device = self->queue->child.device;
  }

  CLOBJ_TRY(CLOBJ_CALL(error, clRetainEvent, handle));
  self->child.object.handle = handle;
  self->child.context->owner->has_unknown_waits = true;
  return CLOBJ_OK;
}

clobj_status clobj_event_wrap(clobj_owner *owner, cl_event handle, clobj_event **event,
                              clobj_error *error) {
  clobj_event *self = clobj_event_allocate(error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  return clobj_object_finish(wrap_handle(self, owner, handle, error), self, event);
}

clobj_queue *clobj_event_queue(const clobj_event *event) { return event->queue; }

clobj_status clobj_event_wait(clobj_event *event, clobj_error *error) {
  clobj_owner *owner = event->child.context->owner;
  cl_int final_status;
  clobj_event_flush(event);
  CLOBJ_TRY(clobj_wait(owner, clobj_event_waitable(event), &final_status, error));

  if (event->queue && final_status == CL_COMPLETE)
    clobj_queue_note_completed(event->queue, event->number);
  clobj_work_retire_oldest(owner);
  CLOBJ_TRY(clobj_callbacks_run(owner, error));
  return clobj_check_final_status(final_status, error);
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
