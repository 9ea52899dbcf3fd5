#include "tracking/checked_launch.h"

#include "checks/counts.h"

#include <clobj/device.h>

#include <string.h>

/* A driver uses the host's memory in place only if that is aligned to a page. */
enum { PAGE_BYTES = 4096 };

_Static_assert(sizeof(clobj_report) <= CLOBJ_SCRATCH_OFFSET, "the scratch memory follows it");

static void destroy(void *object) {
  clobj_checked_launch *launch = object;
  if (launch->ran.handle)
    clReleaseEvent(launch->ran.handle);
  if (launch->read.handle)
    clReleaseEvent(launch->read.handle);
  if (launch->buffer)
    clReleaseMemObject(launch->buffer);
  if (launch->shadow)
    clReleaseMemObject(launch->shadow);
  free(launch->result.report);
  clobj_release(launch->build);
  clobj_release(launch->owner);
}

/* Launches on an in-order queue run one after another, so they can all use the same memory. */
static clobj_status find_shadow(clobj_queue *queue, size_t bytes, clobj_error *error) {
  if (queue->shadow && queue->in_order && queue->shadow_bytes >= bytes)
    return CLOBJ_OK;
  if (queue->shadow)
    clReleaseMemObject(queue->shadow);

  cl_int code;
  queue->shadow =
      clCreateBuffer(clobj_handle(queue->child.context), CL_MEM_READ_WRITE, bytes, NULL, &code);
  queue->shadow_bytes = bytes;
  return clobj_driver_status(code, "making the memory for finding races", error);
}

static cl_int clear_shadow(const clobj_queue *queue, size_t bytes) {
  static const cl_ulong zero;
  cl_event cleared;
  cl_int code = clEnqueueFillBuffer(clobj_handle(queue), queue->shadow, &zero, sizeof zero, 0,
                                    bytes, 0, NULL, queue->in_order ? NULL : &cleared);
  if (code != CL_SUCCESS || queue->in_order)
    return code;
  code = clEnqueueBarrierWithWaitList(clobj_handle(queue), 1, &cleared, NULL);
  clReleaseEvent(cleared);
  return code;
}

static clobj_status prepare_races(clobj_checked_launch *launch, clobj_queue *queue,
                                  const clobj_extent *extents, clobj_error *error) {
  const clobj_kernel_layout *layout = &launch->result.kernel->layout;
  clobj_race_report *plan = (void *)((char *)launch->result.report + layout->races_offset);
  plan->first_item = CLOBJ_NO_ITEM;
  size_t bytes;
  CLOBJ_TRY(clobj_plan_shadow(layout, extents, &launch->result.range, queue->child.device, plan,
                              &bytes, error));

  CLOBJ_TRY(find_shadow(queue, bytes, error));
  CLOBJ_TRY(CLOBJ_CALL(error, clRetainMemObject, queue->shadow));
  launch->shadow = queue->shadow;
  cl_int code = CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated, clear_shadow(queue, bytes));
  return clobj_driver_status(code, "clearing the memory for finding races", error);
}

static clobj_status create_report(clobj_checked_launch *launch, clobj_queue *queue,
                                  const clobj_extent *extents, clobj_error *error) {
  const clobj_kernel_layout *layout = &launch->result.kernel->layout;
  const clobj_checked_source *source = layout->source;
  clobj_report_header header = {.first_item = CLOBJ_NO_ITEM, .first_endless = CLOBJ_NO_ITEM};
  size_t size = layout->sums_offset;
  if (source->counts)
    size = clobj_plan_counts(layout, &launch->result.range, &header);
  launch->reported_bytes = source->counts || source->finds_races ? size : sizeof(clobj_report);

  size = (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  clobj_report *report = launch->result.report = aligned_alloc(PAGE_BYTES, size);
  if (!report)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  memset(report, 0, size);
  report->header = header;
  if (source->finds_races)
    CLOBJ_TRY(prepare_races(launch, queue, extents, error));

  const clobj_device_facts *facts = clobj_device_facts_of(queue->child.device);
  launch->in_place = facts->type & CL_DEVICE_TYPE_CPU && !facts->simulator;
  cl_mem_flags flags = launch->in_place ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
  cl_int code;
  launch->buffer = clCreateBuffer(clobj_handle(queue->child.context), flags, size, report, &code);
  return clobj_driver_status(code, "clCreateBuffer", error);
}

/* Whether the kernel has ended. If so, this waits for its report, which is the next thing to be
 * read.
 */
static bool has_ended(clobj_checked_launch *launch) {
  if (clobj_reported_status(launch->ran.handle) > CL_COMPLETE)
    return false;
  if (launch->read.handle)
    clobj_waitable_block(launch->read);
  return true;
}

static bool has_fault(const clobj_checked_launch *launch) {
  return clobj_has_fault(&launch->result) && !launch->interrupted;
}

static void retire(clobj_owner *owner, clobj_checked_launch *launch) {
  TAILQ_REMOVE(&owner->checked_launches, launch, link);
  clobj_release(launch);
}

/* Keeps a program that launches and never waits from using ever more memory. Only the earliest
 * fault is reported, so that is the only one to keep. */
static void retire_ended(clobj_owner *owner) {
  clobj_checked_launch *launch = TAILQ_FIRST(&owner->checked_launches);
  bool fault_kept = false;
  while (launch && has_ended(launch)) {
    clobj_checked_launch *next = TAILQ_NEXT(launch, link);
    if (has_fault(launch) && !fault_kept)
      fault_kept = true;
    else
      retire(owner, launch);
    launch = next;
  }
}

clobj_status clobj_checked_launch_create(clobj_queue *queue, clobj_checked_build *build,
                                         const clobj_launch_result *wanted,
                                         const clobj_extent *extents, clobj_checked_launch **launch,
                                         clobj_error *error) {
  clobj_owner *owner = queue->child.context->owner;
  retire_ended(owner);

  clobj_checked_launch *self = clobj_object_create(CLOBJ_CLASS_FENCE, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;
  self->owner = clobj_retain(owner);
  self->build = clobj_retain(build);
  self->result = *wanted;
  return clobj_object_finish(create_report(self, queue, extents, error), self, launch);
}

cl_int clobj_checked_launch_start(clobj_checked_launch *launch, clobj_queue *queue,
                                  cl_event kernel) {
  static const clobj_user_events none;
  clRetainEvent(kernel);
  launch->ran = clobj_queue_waitable(queue, kernel, none);
  launch->read = clobj_queue_waitable(queue, NULL, none);
  TAILQ_INSERT_TAIL(&launch->owner->checked_launches, launch, link);

  return CLOBJ_WITH_SIMULATOR_LOCK(
      queue->simulated,
      clEnqueueReadBuffer(clobj_handle(queue), launch->buffer, CL_FALSE, 0, launch->reported_bytes,
                          launch->result.report, 1, &kernel, &launch->read.handle));
}

clobj_waitable clobj_checked_launches_oldest(const clobj_owner *owner) {
  return TAILQ_FIRST(&owner->checked_launches)->ran;
}

clobj_status clobj_checked_launches_collect(clobj_owner *owner, clobj_error *error) {
  clobj_status status = CLOBJ_OK;
  clobj_checked_launch *launch = TAILQ_FIRST(&owner->checked_launches);
  while (launch) {
    clobj_checked_launch *next = TAILQ_NEXT(launch, link);
    if (has_ended(launch)) {
      if (status == CLOBJ_OK && has_fault(launch))
        status = clobj_report_fault(&launch->result, error);
      retire(owner, launch);
    }
    launch = next;
  }
  return status;
}

bool clobj_checked_launches_interrupt(clobj_owner *owner) {
  bool any = false;
  clobj_checked_launch *launch;
  TAILQ_FOREACH(launch, &owner->checked_launches, link) {
    if (launch->in_place && clobj_reported_status(launch->ran.handle) > CL_COMPLETE) {
      *(volatile unsigned *)&launch->result.report->header.interrupted = 1;
      launch->interrupted = any = true;
    }
  }
  return any;
}

void clobj_checked_launches_drop(clobj_owner *owner) {
  clobj_checked_launch *launch = TAILQ_FIRST(&owner->checked_launches);
  while (launch) {
    clobj_checked_launch *next = TAILQ_NEXT(launch, link);
    clobj_waitable_block(launch->read.handle ? launch->read : launch->ran);
    retire(owner, launch);
    launch = next;
  }
}
