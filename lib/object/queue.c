#include "discovery/platform.h"
#include "tracking/command.h"
#include "tracking/owner.h"

void clobj_queue_mark(clobj_queue *queue, bool dirty) {
  queue->dirty = dirty;
  if (queue->tail)
    clReleaseEvent(queue->tail);
  queue->tail = NULL;
}

void clobj_queue_note_end(clobj_queue *queue, uint64_t number) {
  if (queue->in_order && number > queue->ended)
    queue->ended = number;
}

bool clobj_queue_busy(clobj_queue *queue, clobj_progress *last) {
  cl_command_queue handle = clobj_handle(queue);
  cl_event known = queue->tail;
  if (queue->dirty && !queue->tail) {
    if (CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated,
                                  clEnqueueMarkerWithWaitList(handle, 0, NULL, &queue->tail)) !=
        CL_SUCCESS) {
      /* With no marker to watch, the only safe answer is to make it idle. */
      queue->tail = NULL;
      if (!clobj_gates_open(queue->child.context->owner, queue->gates))
        CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated, clFinish(clobj_handle(queue)));
    } else if (!queue->simulated) {
      clFlush(handle);
    }
  }
  if (!queue->tail || clobj_status_of(queue->tail) <= CL_COMPLETE)
    clobj_queue_mark(queue, false);
  *last = clobj_queue_progress(queue, queue->tail, queue->gates);
  /* Kept for the same reason as any command behind a user event: see clobj_command_end. */
  clobj_owner *owner = queue->child.context->owner;
  clobj_work *work = queue->dirty && queue->tail != known && clobj_gates_open(owner, queue->gates)
                         ? clobj_work_create(NULL)
                         : NULL;
  if (work)
    clobj_work_start(work, owner, *last);
  return queue->dirty;
}

static void destroy(void *object) {
  clobj_queue *self = object;
  cl_command_queue handle = clobj_handle(self);
  if (handle) {
    LIST_REMOVE(self, link);
    /* Oclgrind's release blocks until the queue's work is done. */
    clobj_progress last;
    if (clobj_queue_busy(self, &last))
      clobj_work_linger(self->child.context->owner, handle, last);
    else
      clReleaseCommandQueue(handle);
    clobj_queue_mark(self, false);
  }
  clobj_release(self->spare_event);
  clobj_release(self->spare_work);
  free(self->handles);
  clobj_release(self->child.context);
}

static void enrol(clobj_queue *self, cl_command_queue handle, cl_device_id device,
                  cl_command_queue_properties properties) {
  clobj_device *own = clobj_context_find_device(self->child.context, device);
  self->child.object.handle = handle;
  self->child.device = own ? own : self->child.device;
  self->in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  self->profiling = properties & CL_QUEUE_PROFILING_ENABLE;
  self->simulated = clobj_device_facts_of(self->child.device)->simulator;
  self->hides_failure = self->child.device->platform->is_intel_cpu;
  LIST_INSERT_HEAD(&self->child.context->owner->queues, self, link);
}

static clobj_status check_properties(cl_device_id device, cl_command_queue_properties properties,
                                     clobj_error *error) {
  /* POCL exits on an on-device queue. */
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
  device = device ? device : context->child.device;
  CLOBJ_TRY(clobj_context_check_device(context, device, error));
  CLOBJ_TRY(check_properties(clobj_handle(device), properties, error));
  /* Out of order, Oclgrind ignores barriers. In order is one of the orders that are allowed. */
  if (clobj_device_facts_of(device)->simulator)
    properties &= ~(cl_bitfield)CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  clobj_work_sweep(context->owner, false);
  clobj_queue *self = clobj_child_create(context, CLOBJ_CLASS_QUEUE, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  cl_int code;
  cl_command_queue handle =
      clCreateCommandQueue(clobj_handle(context), clobj_handle(device), properties, &code);
  if (code == CL_SUCCESS)
    enrol(self, handle, clobj_handle(device), properties);
  return clobj_object_finish(clobj_driver_status(code, "clCreateCommandQueue", error), self, queue);
}

static clobj_status adopt(clobj_queue *self, clobj_owner *owner, cl_command_queue handle,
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
  enrol(self, handle, device, properties);
  self->child.context->owner->has_unknown_waits = true;
  return CLOBJ_OK;
}

clobj_status clobj_queue_wrap(clobj_owner *owner, cl_command_queue handle, clobj_queue **queue,
                              clobj_error *error) {
  clobj_queue *self = owner ? LIST_FIRST(&owner->queues) : NULL;
  for (; self; self = LIST_NEXT(self, link))
    if (clobj_handle(self) == handle)
      return clobj_object_finish(CLOBJ_OK, clobj_retain(self), queue);
  self = clobj_object_create(CLOBJ_CLASS_QUEUE, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  return clobj_object_finish(adopt(self, owner, handle, error), self, queue);
}

clobj_status clobj_queue_flush(clobj_queue *queue, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  /* Oclgrind's flush runs every command, and so would spin on an open user event. */
  if (queue->simulated && clobj_gates_open(queue->child.context->owner, queue->gates))
    return CLOBJ_OK;
  return clobj_driver_status(
      CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated, clFlush(clobj_handle(queue))), "clFlush", error);
}

clobj_status clobj_queue_finish(clobj_queue *queue, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  clobj_owner *owner = queue->child.context->owner;
  clobj_progress last;
  /* A callback that runs during the wait may enqueue more. */
  while (clobj_wait_is_watched(owner, queue->gates) && clobj_queue_busy(queue, &last)) {
    cl_int ended;
    clRetainEvent(last.handle);
    clobj_status status = clobj_progress_wait(owner, last, &ended, error);
    clReleaseEvent(last.handle);
    CLOBJ_TRY(status);
  }
  CLOBJ_TRY(clobj_driver_status(
      CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated, clFinish(clobj_handle(queue))), "clFinish",
      error));
  clobj_queue_mark(queue, false);
  queue->ended = queue->enqueued;
  return clobj_owner_catch_up(owner, error);
}

clobj_status clobj_queue_marker(clobj_queue *queue, const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  command.after_all = command.wait_count == 0;
  return clobj_command_skip(&command, error);
}

clobj_status clobj_queue_barrier(clobj_queue *queue, const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  command.barrier = true;
  command.after_all = command.wait_count == 0;
  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(
      queue->simulated, clEnqueueBarrierWithWaitList(command.handle, CLOBJ_COMMAND_TAIL(&command)));
  return clobj_command_end(&command, code, "clEnqueueBarrierWithWaitList", error);
}
