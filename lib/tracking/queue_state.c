#include "tracking/queue_state.h"

#include "tracking/work.h"

static void release_end_marker(clobj_queue *queue) {
  if (queue->end_marker)
    clReleaseEvent(queue->end_marker);
  queue->end_marker = NULL;
}

void clobj_queue_note_command(clobj_queue *queue) {
  queue->has_pending = true;
  queue->enqueued++;
  release_end_marker(queue);
}

void clobj_queue_note_idle(clobj_queue *queue) {
  queue->has_pending = false;
  release_end_marker(queue);
}

void clobj_queue_note_completed(clobj_queue *queue, uint64_t number) {
  if (queue->in_order && number > queue->ended)
    queue->ended = number;
}

cl_int clobj_queue_block(clobj_queue *queue) {
  return CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated, clFinish(clobj_handle(queue)));
}

static bool waits_for_user_event(const clobj_queue *queue) {
  return clobj_owner_still_open(queue->child.context->owner, queue->any_waits_for) != 0;
}

static void enqueue_end_marker(clobj_queue *queue) {
  cl_command_queue handle = clobj_handle(queue);
  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(
      queue->simulated, clEnqueueMarkerWithWaitList(handle, 0, NULL, &queue->end_marker));
  if (code == CL_SUCCESS) {
    if (!queue->simulated)
      clFlush(handle);
    return;
  }

  /* Without a marker the queue will be reported as idle, so that must be made true. */
  queue->end_marker = NULL;
  if (!waits_for_user_event(queue))
    clobj_queue_block(queue);
}

bool clobj_queue_busy(clobj_queue *queue, clobj_waitable *last) {
  bool needs_marker = queue->has_pending && !queue->end_marker;
  if (needs_marker)
    enqueue_end_marker(queue);
  if (!queue->end_marker || clobj_reported_status(queue->end_marker) <= CL_COMPLETE)
    clobj_queue_note_idle(queue);

  *last = clobj_queue_waitable(queue, queue->end_marker, queue->any_waits_for);
  if (queue->has_pending && needs_marker && waits_for_user_event(queue))
    clobj_work_retain_event(queue->child.context->owner, *last);
  return queue->has_pending;
}

clobj_status clobj_queue_flush(clobj_queue *queue, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));

  /* Oclgrind's flush runs every command, so an open user event would keep it from returning. */
  if (queue->simulated && waits_for_user_event(queue))
    return CLOBJ_OK;

  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated, clFlush(clobj_handle(queue)));
  return clobj_driver_status(code, "clFlush", error);
}
