#include "tracking/work.h"

/* No full scan is made of a list that is shorter than this. */
#define MIN_FULL_SCAN_COUNT 16

/* Retiring the work has released all that it held. */
static void destroy(void *object) { (void)object; }

clobj_work *clobj_work_create(clobj_error *error) {
  return clobj_object_create(CLOBJ_CLASS_FENCE, sizeof(clobj_work), destroy, error);
}

/* Oclgrind's events do not keep their queue alive, and its queue can be freed with commands left: a
 * command that fails ends before those in front of it. A wait for one of them would then crash. */
static void retain_simulated_queue(clobj_work *work) {
  cl_command_queue queue;
  if (CLOBJ_QUERY(NULL, clGetEventInfo, &queue, work->waitable.handle, CL_EVENT_COMMAND_QUEUE) !=
      CLOBJ_OK)
    return;
  if (clRetainCommandQueue(queue) == CL_SUCCESS)
    work->simulated_queue = queue;
}

void clobj_work_start(clobj_work *work, clobj_owner *owner, clobj_waitable waitable) {
  work->owner = clobj_retain(owner);
  work->waitable = waitable;
  clRetainEvent(waitable.handle);
  if (waitable.simulated)
    retain_simulated_queue(work);

  TAILQ_INSERT_TAIL(&owner->work, work, link);
  owner->work_count++;
}

void clobj_work_retain_event(clobj_owner *owner, clobj_waitable waitable) {
  clobj_work *work = clobj_work_create(NULL);
  if (work)
    clobj_work_start(work, owner, waitable);
}

bool clobj_work_has_ended(const clobj_work *work) {
  return !work->owner || clobj_reported_status(work->waitable.handle) <= CL_COMPLETE;
}

void clobj_work_retire(clobj_work *work, cl_int final_status) {
  clobj_owner *owner = work->owner;
  if (!owner)
    return;

  TAILQ_REMOVE(&owner->work, work, link);
  owner->work_count--;
  work->owner = NULL;
  work->final_status = final_status;

  clReleaseEvent(work->waitable.handle);
  if (work->simulated_queue)
    clReleaseCommandQueue(work->simulated_queue);
  for (size_t i = 0; i < COUNT_OF(work->retained); i++)
    clobj_release(work->retained[i]);
  clobj_release(work);
  clobj_release(owner);
}

/* Retires work that has ended. Without `full_scan` it stops at the first that has not. */
static void scan(clobj_owner *owner, bool full_scan) {
  clobj_work *work = TAILQ_FIRST(&owner->work);
  while (work) {
    cl_int status = clobj_waitable_status(work->waitable);
    if (status > CL_COMPLETE && !full_scan)
      return;

    /* Retiring this work may retire the next one too. The scan then starts again. */
    clobj_work *next = clobj_retain(TAILQ_NEXT(work, link));
    if (status <= CL_COMPLETE)
      clobj_work_retire(work, status);
    bool next_was_retired = next && !next->owner;
    work = next_was_retired ? TAILQ_FIRST(&owner->work) : next;
    clobj_release(next);
  }

  /* The next full scan comes when the list has doubled, so the cost per command is constant. */
  owner->full_scan_count = 2 * owner->work_count + MIN_FULL_SCAN_COUNT;
}

void clobj_work_retire_ended(clobj_owner *owner) { scan(owner, true); }

void clobj_work_retire_oldest(clobj_owner *owner) {
  scan(owner, owner->work_count >= owner->full_scan_count);
}

void clobj_work_simulate(clobj_owner *owner) {
  for (clobj_work *work = TAILQ_FIRST(&owner->work); work; work = TAILQ_NEXT(work, link))
    clobj_waitable_simulate(owner, work->waitable);
}

void clobj_work_drain(clobj_owner *owner) {
  while (!TAILQ_EMPTY(&owner->work)) {
    clobj_work *work = TAILQ_FIRST(&owner->work);
    clobj_waitable_block(work->waitable);
    clobj_work_retire(work, clobj_waitable_status(work->waitable));
  }
}
