/* The CommandQueue class. The commands on memory and kernels are in the files of those classes. */
#include "discovery/platform.h"
#include "object/context.h"
#include "tracking/checked_launch.h"
#include "tracking/command.h"
#include "tracking/deferred.h"
#include "tracking/idle.h"
#include "tracking/poll.h"
#include "tracking/queue_state.h"
#include "tracking/wait.h"

static void destroy(void *object) {
  clobj_queue *self = object;
  cl_command_queue handle = clobj_handle(self);
  if (handle) {
    LIST_REMOVE(self, link);
    clobj_pool_clear(self);

    /* Oclgrind's release blocks until the queue's commands have ended, so it is put off. */
    clobj_waitable last;
    if (clobj_queue_busy(self, &last))
      clobj_defer_queue_release(self->child.context->owner, handle, last);
    else
      clReleaseCommandQueue(handle);
    clobj_queue_note_idle(self);
  }

  if (self->shadow)
    clReleaseMemObject(self->shadow);
  clobj_release(self->spare_event);
  clobj_release(self->spare_work);
  free(self->wait_list);
  free(self->idle);
  clobj_release(self->child.context);
}

/* Gives the queue its handle, and puts it on its owner's list. */
static void attach_handle(clobj_queue *self, cl_command_queue handle, cl_device_id device,
                          cl_command_queue_properties properties) {
  clobj_device *found = clobj_context_find_device(self->child.context, device);
  self->child.object.handle = handle;
  if (found)
    self->child.device = found;

  self->in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  self->profiling = properties & CL_QUEUE_PROFILING_ENABLE;
  self->simulated = clobj_device_facts_of(self->child.device)->simulator;
  self->hides_failure = self->child.device->platform->is_intel_cpu;
  LIST_INSERT_HEAD(&self->child.context->owner->queues, self, link);
}

static clobj_status check_properties(cl_device_id device, cl_command_queue_properties properties,
                                     clobj_error *error) {
  /* POCL ends the process when it is asked for an on-device queue. */
  if (properties &
      ~(cl_bitfield)(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "a queue can have profiling and out-of-order execution, and nothing else");

  cl_command_queue_properties offered;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetDeviceInfo, &offered, device, CL_DEVICE_QUEUE_PROPERTIES));
  if (properties & ~offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_UNSUPPORTED, CL_INVALID_QUEUE_PROPERTIES,
                           "this device has no out-of-order queues");
  return CLOBJ_OK;
}

clobj_status clobj_queue_create(clobj_context *context, clobj_device *device,
                                cl_command_queue_properties properties, clobj_queue **queue,
                                clobj_error *error) {
  if (!device)
    device = context->child.device;
  CLOBJ_TRY(clobj_context_check_device(context, device, error));
  CLOBJ_TRY(check_properties(clobj_handle(device), properties, error));

  /* Oclgrind ignores barriers on an out-of-order queue. An in-order queue is a correct
   * substitute. */
  if (clobj_device_facts_of(device)->simulator)
    properties &= ~(cl_bitfield)CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

  clobj_work_retire_oldest(context->owner);
  clobj_queue *self = clobj_child_create(context, CLOBJ_CLASS_QUEUE, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  cl_int code;
  cl_command_queue handle =
      clCreateCommandQueue(clobj_handle(context), clobj_handle(device), properties, &code);
  if (code == CL_SUCCESS)
    attach_handle(self, handle, clobj_handle(device), properties);
  return clobj_object_finish(clobj_driver_status(code, "clCreateCommandQueue", error), self, queue);
}

static clobj_status wrap_handle(clobj_queue *self, clobj_owner *owner, cl_command_queue handle,
                                clobj_error *error) {
  cl_context context;
  cl_device_id device;
  cl_command_queue_properties properties;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetCommandQueueInfo, &context, handle, CL_QUEUE_CONTEXT));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetCommandQueueInfo, &device, handle, CL_QUEUE_DEVICE));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetCommandQueueInfo, &properties, handle, CL_QUEUE_PROPERTIES));

  CLOBJ_TRY(clobj_context_wrap(owner, context, &self->child.context, error));
  self->child.device = self->child.context->child.device;

  CLOBJ_TRY(CLOBJ_CALL(error, clRetainCommandQueue, handle));
  attach_handle(self, handle, device, properties);
  self->child.context->owner->has_unknown_waits = true;
  return CLOBJ_OK;
}

clobj_status clobj_queue_wrap(clobj_owner *owner, cl_command_queue handle, clobj_queue **queue,
                              clobj_error *error) {
  /* An owner has one object for each queue, since that object tracks the queue's commands. */
  if (owner) {
    for (clobj_queue *known = LIST_FIRST(&owner->queues); known; known = LIST_NEXT(known, link))
      if (clobj_handle(known) == handle)
        return clobj_object_finish(CLOBJ_OK, clobj_retain(known), queue);
  }

  clobj_queue *self = clobj_object_create(CLOBJ_CLASS_QUEUE, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  return clobj_object_finish(wrap_handle(self, owner, handle, error), self, queue);
}

clobj_queue *clobj_owner_queue(const clobj_owner *owner, size_t index) {
  clobj_queue *queue = LIST_FIRST(&owner->queues);
  for (; queue && index > 0; index--)
    queue = LIST_NEXT(queue, link);
  return queue;
}

clobj_status clobj_queue_finish(clobj_queue *queue, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  clobj_owner *owner = queue->child.context->owner;

  /* This is a loop because a callback that runs during the wait may enqueue more commands. */
  clobj_waitable last;
  while (clobj_wait_must_poll(owner, queue->any_waits_for) && clobj_queue_busy(queue, &last)) {
    cl_int final_status;
    clRetainEvent(last.handle);
    clobj_status status = clobj_wait(owner, last, &final_status, error);
    clReleaseEvent(last.handle);
    CLOBJ_TRY(status);
  }

  CLOBJ_TRY(clobj_driver_status(clobj_queue_block(queue), "clFinish", error));
  clobj_queue_note_idle(queue);
  queue->ended = queue->enqueued;
  CLOBJ_TRY(clobj_checked_launches_collect(owner, error));
  return clobj_owner_catch_up(owner, error);
}

clobj_status clobj_queue_marker(clobj_queue *queue, const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  command.after_all = command.wait_count == 0;
  return clobj_command_end_as_marker(&command, error);
}

clobj_status clobj_queue_barrier(clobj_queue *queue, const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  command.barrier = true;
  command.after_all = command.wait_count == 0;

  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(
      queue->simulated,
      clEnqueueBarrierWithWaitList(command.handle, CLOBJ_EVENT_ARGUMENTS(&command)));
  return clobj_command_end(&command, code, "clEnqueueBarrierWithWaitList", error);
}
