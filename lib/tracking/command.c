#include "tracking/command.h"
#include "discovery/platform.h"
#include "tracking/owner.h"

/* On rusticl an event keeps those that it waited for, and such a chain is freed by recursion. */
#define LONGEST_RUSTICL_CHAIN 2048

/* Waits for the last command of a chain, so that the next one need not name it. */
static clobj_status end_chain(const clobj_event *event, clobj_error *error) {
  const clobj_owner *owner = event->child.context->owner;
  if (clobj_gates_open(owner, event->gates))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "on rusticl, a chain of wait lists behind an open user event is limited to "
                      "%d commands; set the event's status first",
                      LONGEST_RUSTICL_CHAIN);
  clobj_event_flush(event);
  return clobj_driver_status(clobj_progress_block(clobj_event_progress(event)), "clWaitForEvents",
                             error);
}

static clobj_status add_to_wait_list(clobj_command *command, const clobj_event *event,
                                     clobj_error *error) {
  clobj_queue *queue = command->queue;
  CLOBJ_TRY(clobj_child_check(queue->child.context, event, CLOBJ_CLASS_EVENT, error));
  cl_int status = clobj_event_status(event);
  /* POCL would run the command, or leave it queued for ever. */
  if (status < CL_COMPLETE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_OPENCL, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                           "an event in the wait list has failed");

  /* A host may be about to end a user event of its own, so nothing can be waited for then. */
  bool may_wait = status == CL_COMPLETE || !queue->child.context->owner->has_unknown_waits;
  if (event->chain_length >= LONGEST_RUSTICL_CHAIN && queue->child.device->platform->is_rusticl &&
      may_wait)
    return end_chain(event, error);

  /* Nothing else would make the driver start a command of another queue. */
  if (event->queue != queue && status >= CL_QUEUED)
    clobj_event_flush(event);
  if (event->chain_length >= command->chain_length)
    command->chain_length = event->chain_length + 1;
  queue->handles[command->wait_count++] = clobj_handle(event);
  command->wait_list = queue->handles;
  return CLOBJ_OK;
}

static clobj_status read_wait_list(clobj_command *command, clobj_error *error) {
  clobj_queue *queue = command->queue;
  const clobj_enqueue *how = command->how;
  CLOBJ_TRY(clobj_reserve(&queue->handles, &queue->handle_capacity, how->wait_count,
                          sizeof *queue->handles, error));
  for (size_t i = 0; i < how->wait_count; i++)
    CLOBJ_TRY(add_to_wait_list(command, how->wait_list[i], error));
  return CLOBJ_OK;
}

static clobj_status expect_work(clobj_command *command, clobj_error *error) {
  clobj_queue *queue = command->queue;
  command->event = &command->stored;
  if (!queue->spare_work)
    queue->spare_work = clobj_work_create(error);
  return queue->spare_work ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

clobj_status clobj_command_begin(clobj_command *command, clobj_queue *queue,
                                 const clobj_enqueue *how, clobj_error *error) {
  static const clobj_enqueue plain;
  CLOBJ_TRY(clobj_fork_check(error));
  how = how ? how : &plain;
  *command = (clobj_command){.queue = queue,
                             .how = how,
                             .handle = queue->child.object.handle,
                             .blocks = how->blocking == CLOBJ_BLOCK_ALWAYS};
  if (how->event || command->blocks)
    command->event = &command->stored;
  if (how->event && !queue->spare_event) {
    queue->spare_event = clobj_event_allocate(error);
    if (!queue->spare_event)
      return CLOBJ_ERROR_MEMORY;
  }
  if (queue->child.context->owner->open_gates)
    CLOBJ_TRY(expect_work(command, error));
  return how->wait_count ? read_wait_list(command, error) : CLOBJ_OK;
}

/* The open user events that the command would wait for. */
static clobj_gates gates_of(const clobj_command *command) {
  const clobj_queue *queue = command->queue;
  const clobj_owner *owner = queue->child.context->owner;
  if (!owner->open_gates)
    return (clobj_gates){0};
  uint64_t bits = clobj_gates_open(owner, command->after_all ? queue->gates : queue->blocking);
  for (size_t i = 0; i < command->how->wait_count; i++)
    bits |= clobj_gates_open(owner, command->how->wait_list[i]->gates);
  return (clobj_gates){bits, owner->epoch};
}

clobj_status clobj_command_expect_array(clobj_command *command, clobj_error *error) {
  command->blocks = command->how->blocking != CLOBJ_BLOCK_NEVER;
  return expect_work(command, error);
}

clobj_status clobj_command_use(clobj_command *command, clobj_array *array, void **data,
                               clobj_error *error) {
  CLOBJ_TRY(clobj_command_expect_array(command, error));
  CLOBJ_TRY(clobj_array_prepare_transfer(array, data, error));
  command->arrays[command->arrays[0] != NULL] = array;
  return CLOBJ_OK;
}

/* Only where the wait would be a plain sleep. POCL blocks by finishing the whole queue. */
cl_bool clobj_command_driver_blocks(const clobj_command *command) {
  const clobj_owner *owner = command->queue->child.context->owner;
  return command->blocks && command->queue->in_order && !command->wait_count &&
         !owner->open_gates && !owner->hooks.interrupted;
}

static clobj_gates record_gates(const clobj_command *command) {
  clobj_queue *queue = command->queue;
  clobj_gates gates = gates_of(command);
  if (gates.bits) {
    uint64_t earlier = clobj_gates_open(queue->child.context->owner, queue->gates);
    queue->gates = (clobj_gates){gates.bits | earlier, gates.epoch};
    if (queue->in_order || command->barrier)
      queue->blocking = gates;
  }
  return gates;
}

static clobj_event *make_event(const clobj_command *command, clobj_progress progress) {
  clobj_queue *queue = command->queue;
  clobj_event *event = queue->spare_event;
  queue->spare_event = NULL;
  event->child.object.handle = progress.handle;
  event->child.context = clobj_retain(queue->child.context);
  event->child.device = queue->child.device;
  event->queue = clobj_retain(queue);
  event->gates = progress.gates;
  event->chain_length = command->chain_length;
  event->number = queue->enqueued;
  return event;
}

/* Returns a reference to the work that now keeps the command's event and arrays. */
static clobj_work *start_work(const clobj_command *command, clobj_progress progress) {
  clobj_queue *queue = command->queue;
  clobj_work *work = clobj_retain(queue->spare_work);
  queue->spare_work = NULL;
  for (size_t i = 0; i < COUNT_OF(command->arrays) && command->arrays[i]; i++) {
    void *data;
    work->kept[i] = clobj_retain(command->arrays[i]);
    /* Two views of one array share the room for a fence that each was promised. */
    if (clobj_array_prepare_transfer(command->arrays[i], &data, NULL) == CLOBJ_OK)
      clobj_array_add_fence(command->arrays[i], &work->fence);
  }
  clobj_work_start(work, queue->child.context->owner, progress);
  return work;
}

static clobj_status block(clobj_queue *queue, clobj_progress progress, clobj_work *work,
                          clobj_error *error) {
  clobj_owner *owner = queue->child.context->owner;
  /* Only a wait behind a gate runs callbacks, which may enqueue more. */
  bool is_last = queue->in_order && !progress.gates.bits;
  uint64_t number = queue->enqueued;
  cl_int ended = CL_COMPLETE;
  CLOBJ_TRY(work ? work->fence.wait(&work->fence, error)
                 : clobj_progress_wait(owner, progress, &ended, error));
  CLOBJ_TRY(clobj_command_outcome(ended, error));
  clobj_queue_note_end(queue, number);
  if (is_last)
    clobj_queue_mark(queue, false);
  return clobj_callbacks_run(owner, error);
}

clobj_status clobj_command_end(clobj_command *command, cl_int code, const char *routine,
                               clobj_error *error) {
  CLOBJ_TRY(clobj_driver_status(code, routine, error));
  clobj_queue *queue = command->queue;
  clobj_owner *owner = queue->child.context->owner;
  clobj_queue_mark(queue, true);
  queue->enqueued++;
  if (!LIST_EMPTY(&owner->user_events))
    owner->commands_while_open++;

  clobj_progress progress = clobj_queue_progress(queue, command->stored, record_gates(command));
  clobj_event *event = command->how->event ? make_event(command, progress) : NULL;
  /* When a user event fails a command, POCL 3.1 goes on using that command's event after its own
   * last release, so one that could fail that way is kept. */
  clobj_work *work =
      command->arrays[0] || progress.gates.bits ? start_work(command, progress) : NULL;
  clobj_status status = command->blocks ? block(queue, progress, work, error) : CLOBJ_OK;
  if (work) {
    clobj_release(work);
    clobj_work_sweep(owner, false);
  }
  if (queue->simulated && queue->enqueued % CLOBJ_MOST_SIMULATED_BACKLOG == 0 &&
      !owner->has_unknown_waits)
    clobj_queue_flush(queue, NULL);
  if (event)
    return clobj_object_finish(status, event, command->how->event);
  if (command->stored)
    clReleaseEvent(command->stored);
  return status;
}

void clobj_command_release_step(const clobj_command *command, cl_event step) {
  /* Kept for the same reason as any command behind a user event: see clobj_command_end. */
  clobj_queue *queue = command->queue;
  clobj_progress progress = clobj_queue_progress(queue, step, gates_of(command));
  clobj_work *work = progress.gates.bits ? clobj_work_create(NULL) : NULL;
  if (work)
    clobj_work_start(work, queue->child.context->owner, progress);
  clReleaseEvent(step);
}

clobj_status clobj_command_skip(clobj_command *command, clobj_error *error) {
  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(
      command->queue->simulated,
      clEnqueueMarkerWithWaitList(command->handle, CLOBJ_COMMAND_TAIL(command)));
  return clobj_command_end(command, code, "clEnqueueMarkerWithWaitList", error);
}
