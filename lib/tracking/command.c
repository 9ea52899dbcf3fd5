#include "tracking/command.h"

#include "discovery/platform.h"
#include "tracking/callback.h"
#include "tracking/event_state.h"
#include "tracking/queue_state.h"
#include "tracking/wait.h"

/* On rusticl an event retains those that it waited for, and such a chain is freed by recursion. A
 * longer chain than this could overflow the stack. */
#define MAX_RUSTICL_CHAIN 2048

/* Waits for the last command of a chain, so that the next command can leave it off its list. */
static clobj_status end_chain(const clobj_event *event, clobj_error *error) {
  if (clobj_owner_still_open(event->child.context->owner, event->waits_for))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "on rusticl, a chain of wait lists behind an open user event is limited to "
                      "%d commands; set the event's status first",
                      MAX_RUSTICL_CHAIN);

  clobj_event_flush(event);
  cl_int code = clobj_waitable_block(clobj_event_waitable(event));
  return clobj_driver_status(code, "clWaitForEvents", error);
}

static clobj_status add_to_wait_list(clobj_command *command, const clobj_event *event,
                                     clobj_error *error) {
  clobj_queue *queue = command->queue;
  CLOBJ_TRY(clobj_child_check(queue->child.context, event, CLOBJ_CLASS_EVENT, error));

  /* Given a failed event, POCL would run the command, or leave it queued for ever. */
  cl_int status = clobj_event_status(event);
  if (status < CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_OPENCL, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                           "an event in the wait list has failed");

  /* The host may be about to end a user event of its own, and a wait here would then never end. */
  bool may_wait = status == CL_COMPLETE || !queue->child.context->owner->has_unknown_waits;
  bool chain_too_long =
      event->chain_length >= MAX_RUSTICL_CHAIN && queue->child.device->platform->is_rusticl;
  if (chain_too_long && may_wait)
    return end_chain(event, error);

  /* Nothing else would make the driver start a command of another queue. */
  if (event->queue != queue && status >= CL_QUEUED)
    clobj_event_flush(event);

  if (event->chain_length >= command->chain_length)
    command->chain_length = event->chain_length + 1;
  queue->wait_list[command->wait_count++] = clobj_handle(event);
  command->wait_list = queue->wait_list;
  return CLOBJ_OK;
}

static clobj_status read_wait_list(clobj_command *command, clobj_error *error) {
  clobj_queue *queue = command->queue;
  const clobj_enqueue *how = command->how;
  CLOBJ_TRY(clobj_reserve(&queue->wait_list, &queue->wait_list_capacity, how->wait_count,
                          sizeof *queue->wait_list, error));

  for (size_t i = 0; i < how->wait_count; i++)
    CLOBJ_TRY(add_to_wait_list(command, how->wait_list[i], error));
  return CLOBJ_OK;
}

/* Prepares for the command to be tracked as a clobj_work, which needs the driver's event. */
static clobj_status prepare_work(clobj_command *command, clobj_error *error) {
  clobj_queue *queue = command->queue;
  command->event = &command->stored_event;
  if (!queue->spare_work)
    queue->spare_work = clobj_work_create(error);
  return queue->spare_work ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

clobj_status clobj_command_begin(clobj_command *command, clobj_queue *queue,
                                 const clobj_enqueue *how, clobj_error *error) {
  static const clobj_enqueue defaults;
  CLOBJ_TRY(clobj_fork_check(error));
  if (!how)
    how = &defaults;

  *command = (clobj_command){.queue = queue,
                             .how = how,
                             .handle = queue->child.object.handle,
                             .blocks = how->blocking == CLOBJ_BLOCK_ALWAYS};
  if (how->event || command->blocks)
    command->event = &command->stored_event;

  if (how->event && !queue->spare_event) {
    queue->spare_event = clobj_event_allocate(error);
    if (!queue->spare_event)
      return CLOBJ_ERROR_MEMORY;
  }
  if (queue->child.context->owner->open_bits)
    CLOBJ_TRY(prepare_work(command, error));

  return how->wait_count ? read_wait_list(command, error) : CLOBJ_OK;
}

clobj_status clobj_command_expect_array(clobj_command *command, clobj_error *error) {
  command->blocks = command->how->blocking != CLOBJ_BLOCK_NEVER;
  return prepare_work(command, error);
}

clobj_status clobj_command_use(clobj_command *command, clobj_array *array, void **data,
                               clobj_error *error) {
  CLOBJ_TRY(clobj_command_expect_array(command, error));
  CLOBJ_TRY(clobj_array_prepare_transfer(array, data, error));

  size_t free_slot = command->arrays[0] ? 1 : 0;
  command->arrays[free_slot] = array;
  return CLOBJ_OK;
}

cl_bool clobj_command_driver_blocks(const clobj_command *command) {
  const clobj_owner *owner = command->queue->child.context->owner;
  bool must_poll = owner->open_bits || owner->hooks.interrupted;

  /* POCL blocks by finishing the whole queue, which is too much if that is out of order. */
  return command->blocks && command->queue->in_order && !command->wait_count && !must_poll;
}

/* The open user events that the command waits for, through its queue or through its wait list. */
static clobj_user_events user_events_of(const clobj_command *command) {
  const clobj_queue *queue = command->queue;
  const clobj_owner *owner = queue->child.context->owner;
  if (!owner->open_bits)
    return (clobj_user_events){0};

  clobj_user_events inherited = command->after_all ? queue->any_waits_for : queue->next_waits_for;
  uint64_t bits = clobj_owner_still_open(owner, inherited);
  for (size_t i = 0; i < command->how->wait_count; i++)
    bits |= clobj_owner_still_open(owner, command->how->wait_list[i]->waits_for);
  return (clobj_user_events){bits, owner->epoch};
}

/* Records the command on its queue and its owner. */
static clobj_waitable record(const clobj_command *command) {
  clobj_queue *queue = command->queue;
  clobj_owner *owner = queue->child.context->owner;
  clobj_queue_note_command(queue);
  if (!LIST_EMPTY(&owner->user_events))
    owner->commands_while_open++;

  clobj_user_events waits_for = user_events_of(command);
  if (waits_for.bits) {
    uint64_t earlier = clobj_owner_still_open(owner, queue->any_waits_for);
    queue->any_waits_for = (clobj_user_events){waits_for.bits | earlier, waits_for.epoch};
    if (queue->in_order || command->barrier)
      queue->next_waits_for = waits_for;
  }
  return clobj_queue_waitable(queue, command->stored_event, waits_for);
}

/* Turns the queue's spare event into the command's. It takes over the driver's event. */
static clobj_event *make_event(const clobj_command *command, clobj_waitable waitable) {
  clobj_queue *queue = command->queue;
  clobj_event *event = queue->spare_event;
  queue->spare_event = NULL;

  event->child.object.handle = waitable.handle;
  event->child.context = clobj_retain(queue->child.context);
  event->child.device = queue->child.device;
  event->queue = clobj_retain(queue);
  event->waits_for = waitable.waits_for;
  event->chain_length = command->chain_length;
  event->number = queue->enqueued;
  return event;
}

/* Returns a reference to the work that now retains the command's event and arrays. */
static clobj_work *start_work(const clobj_command *command, clobj_waitable waitable) {
  clobj_queue *queue = command->queue;
  clobj_work *work = clobj_retain(queue->spare_work);
  queue->spare_work = NULL;

  for (size_t i = 0; i < COUNT_OF(command->arrays) && command->arrays[i]; i++) {
    clobj_array *array = command->arrays[i];
    work->retained[i] = clobj_retain(array);

    /* Two views of one array share a list of fences, so the first may have used up the room that
     * clobj_command_use made. That is why room is made again. */
    void *data;
    if (clobj_array_prepare_transfer(array, &data, NULL) == CLOBJ_OK)
      clobj_array_add_fence(array, clobj_work_as_fence(work));
  }

  clobj_work_start(work, queue->child.context->owner, waitable);
  return work;
}

/* Waits for the command that has just been enqueued. `work` is NULL if the command has none. */
static clobj_status wait_for_command(clobj_queue *queue, clobj_waitable waitable, clobj_work *work,
                                     clobj_error *error) {
  clobj_owner *owner = queue->child.context->owner;
  uint64_t number = queue->enqueued;

  if (work) {
    CLOBJ_TRY(clobj_wait_for_work(work, error));
  } else {
    cl_int final_status = CL_COMPLETE;
    CLOBJ_TRY(clobj_wait(owner, waitable, &final_status, error));
    CLOBJ_TRY(clobj_check_final_status(final_status, error));
  }
  clobj_queue_note_completed(queue, number);

  /* A wait behind a user event runs callbacks, which may have enqueued more commands. */
  if (queue->in_order && !waitable.waits_for.bits)
    clobj_queue_note_idle(queue);
  return clobj_callbacks_run(owner, error);
}

clobj_status clobj_command_end(clobj_command *command, cl_int code, const char *routine,
                               clobj_error *error) {
  CLOBJ_TRY(clobj_driver_status(code, routine, error));
  clobj_queue *queue = command->queue;
  clobj_owner *owner = queue->child.context->owner;
  clobj_waitable waitable = record(command);

  clobj_event *event = NULL;
  if (command->how->event)
    event = make_event(command, waitable);

  /* clobj_work_retain_event says why a command behind a user event is tracked too. */
  clobj_work *work = NULL;
  if (command->arrays[0] || waitable.waits_for.bits)
    work = start_work(command, waitable);

  clobj_status status = CLOBJ_OK;
  if (command->blocks)
    status = wait_for_command(queue, waitable, work, error);
  if (work) {
    clobj_release(work);
    clobj_work_retire_oldest(owner);
  }

  bool backlog_is_full = queue->simulated && queue->enqueued % CLOBJ_MAX_SIMULATED_BACKLOG == 0;
  if (backlog_is_full && !owner->has_unknown_waits)
    clobj_queue_flush(queue, NULL);

  if (event)
    return clobj_object_finish(status, event, command->how->event);
  if (command->stored_event)
    clReleaseEvent(command->stored_event);
  return status;
}

void clobj_command_release_step(const clobj_command *command, cl_event step) {
  clobj_queue *queue = command->queue;
  clobj_waitable waitable = clobj_queue_waitable(queue, step, user_events_of(command));
  if (waitable.waits_for.bits)
    clobj_work_retain_event(queue->child.context->owner, waitable);
  clReleaseEvent(step);
}

clobj_status clobj_command_end_as_marker(clobj_command *command, clobj_error *error) {
  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(
      command->queue->simulated,
      clEnqueueMarkerWithWaitList(command->handle, CLOBJ_EVENT_ARGUMENTS(command)));
  return clobj_command_end(command, code, "clEnqueueMarkerWithWaitList", error);
}
