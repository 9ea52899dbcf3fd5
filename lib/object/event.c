#include "tracking/owner.h"

#include "discovery/platform.h"

#include <pthread.h>

/* POCL and Intel's runtime fail the commands behind a user event by recursion, a level for each. */
#define STACK_FOR_A_COMMAND ((size_t)2 << 10)
#define STACK_BASE ((size_t)1 << 20)
#define MOST_COMMANDS_ON_CALLERS_STACK 64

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
  if (~owner->open_gates == 0) {
    owner->has_unknown_waits = true;
    return;
  }
  int bit = __builtin_ctzll(~owner->open_gates);
  owner->gate_epochs[bit] = ++owner->epoch;
  self->gates = (clobj_gates){(uint64_t)1 << bit, owner->epoch};
  owner->open_gates |= self->gates.bits;
}

static void close_gate(clobj_event *event) {
  if (!event->open)
    return;
  clobj_owner *owner = event->child.context->owner;
  event->open = false;
  LIST_REMOVE(event, link);
  owner->open_gates &= ~event->gates.bits;
  if (LIST_EMPTY(&owner->user_events))
    owner->commands_while_open = 0;
}

void clobj_event_share(clobj_event *event) {
  if (event->open)
    event->child.context->owner->has_unknown_waits = true;
  close_gate(event);
}

clobj_status clobj_event_create_user(clobj_context *context, clobj_event **event,
                                     clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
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
  self->child.context->owner->has_unknown_waits = true;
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

cl_int clobj_event_status(const clobj_event *event) {
  cl_int status = clobj_progress_status(clobj_event_progress(event));
  bool has_ended = event->number && event->number <= event->queue->ended;
  if (status <= CL_COMPLETE || !has_ended || !event->child.device->platform->is_rusticl)
    return status;

  /* rusticl ends a wait for a command before it has marked the earlier ones as complete. */
  clobj_progress_block(clobj_event_progress(event));
  return clobj_status_of(clobj_handle(event));
}

/* Oclgrind's flush would run the commands, and it needs none: its waits reach into other queues. */
void clobj_event_flush(const clobj_event *event) {
  if (event->queue && !event->queue->simulated && clobj_status_of(clobj_handle(event)) >= CL_QUEUED)
    CLOBJ_CALL(NULL, clFlush, clobj_handle(event->queue));
}

void clobj_event_advance(const clobj_event *event) {
  const clobj_owner *owner = event->child.context->owner;
  if (!event->queue || clobj_event_status(event) <= CL_COMPLETE)
    return;

  /* Oclgrind works only inside a wait, which would never end behind an open user event. */
  if (!event->queue->simulated)
    clobj_event_flush(event);
  else if (!owner->has_unknown_waits && !clobj_gates_open(owner, event->gates))
    clobj_progress_block(clobj_event_progress(event));
}

clobj_status clobj_event_wait(clobj_event *event, clobj_error *error) {
  clobj_owner *owner = event->child.context->owner;
  cl_int status;
  clobj_event_flush(event);
  CLOBJ_TRY(clobj_progress_wait(owner, clobj_event_progress(event), &status, error));
  if (event->queue && status == CL_COMPLETE)
    clobj_queue_note_end(event->queue, event->number);
  clobj_work_sweep(owner, false);
  CLOBJ_TRY(clobj_callbacks_run(owner, error));
  return clobj_command_outcome(status, error);
}

typedef struct ending {
  cl_event handle;
  cl_int status, code;
} ending;

static void *end_event(void *data) {
  ending *it = data;
  it->code = clSetUserEventStatus(it->handle, it->status);
  return NULL;
}

/* Returns false where no thread with that much stack can be started. */
static bool end_on_own_stack(ending *it, size_t stack_size) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0)
    return false;

  pthread_t thread;
  bool started = pthread_attr_setstacksize(&attributes, stack_size) == 0 &&
                 pthread_create(&thread, &attributes, end_event, it) == 0;
  pthread_attr_destroy(&attributes);
  if (started)
    pthread_join(thread, NULL);
  return started;
}

static clobj_status end_user_event(clobj_event *event, cl_int status, clobj_error *error) {
  ending it = {.handle = clobj_handle(event), .status = status};
  size_t commands = event->child.context->owner->commands_while_open;
  bool is_deep = status < CL_COMPLETE && commands > MOST_COMMANDS_ON_CALLERS_STACK;
  if (!is_deep || !end_on_own_stack(&it, STACK_BASE + commands * STACK_FOR_A_COMMAND))
    end_event(&it);
  return clobj_driver_status(it.code, "clSetUserEventStatus", error);
}

clobj_status clobj_event_set_status(clobj_event *event, cl_int status, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  if (event->queue)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_EVENT,
                           "only a user event's status can be set");
  if (status > CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a user event ends as complete, or with a negative code");
  if (!event->open && clobj_status_of(clobj_handle(event)) <= CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_OPERATION,
                           "this user event has ended already");

  clobj_owner *owner = event->child.context->owner;
  bool has_backlog = owner->commands_while_open > CLOBJ_MOST_SIMULATED_BACKLOG;
  CLOBJ_TRY(end_user_event(event, status, error));
  close_gate(event);
  if (has_backlog && !owner->has_unknown_waits)
    clobj_work_run_simulated(owner);
  return CLOBJ_OK;
}

void clobj_event_abandon(clobj_event *event) {
  clobj_event_set_status(event, CL_INVALID_EVENT, NULL);
  close_gate(event);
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
