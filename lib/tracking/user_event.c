#include "tracking/user_event.h"

#include "tracking/work.h"

#include <pthread.h>

/* POCL and Intel's runtime fail the commands behind a user event by recursion, with a level for
 * each. When there are many, that is done on a thread whose stack has these sizes, in bytes. */
#define STACK_PER_COMMAND ((size_t)2 << 10)
#define STACK_BASE ((size_t)1 << 20)
#define MAX_COMMANDS_ON_CALLERS_STACK 64

void clobj_user_event_open(clobj_event *event) {
  clobj_owner *owner = event->child.context->owner;
  event->open = true;
  LIST_INSERT_HEAD(&owner->user_events, event, link);

  /* When every bit is taken, the library cannot tell which commands wait for this event. */
  uint64_t free_bits = ~owner->open_bits;
  if (free_bits == 0) {
    owner->has_unknown_waits = true;
    return;
  }

  int bit = __builtin_ctzll(free_bits);
  owner->epoch++;
  owner->bit_epochs[bit] = owner->epoch;
  event->waits_for = (clobj_user_events){(uint64_t)1 << bit, owner->epoch};
  owner->open_bits |= event->waits_for.bits;
}

static void mark_closed(clobj_event *event) {
  if (!event->open)
    return;

  clobj_owner *owner = event->child.context->owner;
  event->open = false;
  LIST_REMOVE(event, link);
  owner->open_bits &= ~event->waits_for.bits;
  if (LIST_EMPTY(&owner->user_events))
    owner->commands_while_open = 0;
}

void clobj_event_share(clobj_event *event) {
  if (event->open)
    event->child.context->owner->has_unknown_waits = true;
  mark_closed(event);
}

/* The arguments and the result of one call to clSetUserEventStatus. */
typedef struct status_call {
  cl_event handle;
  cl_int status, code;
} status_call;

static void *call_driver(void *data) {
  status_call *call = data;
  call->code = clSetUserEventStatus(call->handle, call->status);
  return NULL;
}

/* Returns false if no thread with that much stack can be started. */
static bool call_driver_on_thread(status_call *call, size_t stack_size) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0)
    return false;

  pthread_t thread;
  bool started = pthread_attr_setstacksize(&attributes, stack_size) == 0 &&
                 pthread_create(&thread, &attributes, call_driver, call) == 0;
  pthread_attr_destroy(&attributes);
  if (started)
    pthread_join(thread, NULL);
  return started;
}

static clobj_status set_status_in_driver(clobj_event *event, cl_int status, clobj_error *error) {
  status_call call = {.handle = clobj_handle(event), .status = status};
  size_t commands = event->child.context->owner->commands_while_open;

  bool called = false;
  if (status < CL_COMPLETE && commands > MAX_COMMANDS_ON_CALLERS_STACK)
    called = call_driver_on_thread(&call, STACK_BASE + commands * STACK_PER_COMMAND);
  if (!called)
    call_driver(&call);
  return clobj_driver_status(call.code, "clSetUserEventStatus", error);
}

clobj_status clobj_event_set_status(clobj_event *event, cl_int status, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  if (event->queue)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_EVENT,
                           "only a user event's status can be set");
  if (status > CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a user event ends as complete, or with a negative code");
  if (!event->open && clobj_reported_status(clobj_handle(event)) <= CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_OPERATION,
                           "this user event has ended already");

  clobj_owner *owner = event->child.context->owner;
  bool has_backlog = owner->commands_while_open > CLOBJ_MAX_SIMULATED_BACKLOG;
  CLOBJ_TRY(set_status_in_driver(event, status, error));
  mark_closed(event);

  /* Oclgrind fails a command without running those before it, so they are run oldest first. */
  bool failed = status < CL_COMPLETE;
  if ((has_backlog || failed) && !owner->has_unknown_waits)
    clobj_work_simulate(owner);
  return CLOBJ_OK;
}

void clobj_user_event_abandon(clobj_event *event) {
  clobj_event_set_status(event, CL_INVALID_EVENT, NULL);
  mark_closed(event); /* even if the driver has refused */
}
