#include "tracking/checked_launch.h"

#include "checks/fault.h"

#include <clobj/device.h>

#include <string.h>

/* A driver uses the host's memory in place only if that is aligned to a page. */
enum { PAGE_BYTES = 4096 };

_Static_assert(sizeof(clobj_report) <= CLOBJ_SCRATCH_OFFSET, "the scratch memory follows it");

struct clobj_checked_launch {
  clobj_owner *owner;         /* retained */
  clobj_checked_build *build; /* retained */
  char *kernel;
  unsigned dimensions;
  clobj_report *report; /* the host's copy, with the scratch memory after it */
  cl_mem buffer;
  bool in_place; /* the kernel works in the host's copy, and so sees what the host writes there */
  bool interrupted; /* its loops were cut short, so a fault may not be the kernel's own */
  clobj_waitable ran, read;
  TAILQ_ENTRY(clobj_checked_launch) link;
};

void clobj_checked_launch_free(clobj_checked_launch *launch) {
  if (!launch)
    return;
  if (launch->ran.handle)
    clReleaseEvent(launch->ran.handle);
  if (launch->read.handle)
    clReleaseEvent(launch->read.handle);
  if (launch->buffer)
    clReleaseMemObject(launch->buffer);
  free(launch->report);
  free(launch->kernel);
  clobj_release(launch->build);
  clobj_release(launch->owner);
  free(launch);
}

static clobj_status create_report(clobj_checked_launch *launch, clobj_queue *queue,
                                  clobj_error *error) {
  size_t size = CLOBJ_SCRATCH_OFFSET + 2 * launch->build->source.global_scratch;
  size = (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  launch->report = aligned_alloc(PAGE_BYTES, size);
  if (!launch->report)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  memset(launch->report, 0, size);
  launch->report->header.first_item = launch->report->header.first_endless = CLOBJ_NO_ITEM;

  const clobj_device_facts *facts = clobj_device_facts_of(queue->child.device);
  launch->in_place = facts->type & CL_DEVICE_TYPE_CPU && !facts->simulator;
  cl_mem_flags flags = launch->in_place ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
  cl_int code;
  launch->buffer =
      clCreateBuffer(clobj_handle(queue->child.context), flags, size, launch->report, &code);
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
  return launch->report->header.entry_count > 0 && !launch->interrupted;
}

static void retire(clobj_owner *owner, clobj_checked_launch *launch) {
  TAILQ_REMOVE(&owner->checked_launches, launch, link);
  clobj_checked_launch_free(launch);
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
                                         const char *kernel, unsigned dimensions,
                                         clobj_checked_launch **result, cl_mem *report,
                                         clobj_error *error) {
  clobj_owner *owner = queue->child.context->owner;
  retire_ended(owner);

  clobj_checked_launch *launch = clobj_allocate(1, sizeof *launch, error);
  if (!launch)
    return CLOBJ_ERROR_MEMORY;
  launch->owner = clobj_retain(owner);
  launch->build = clobj_retain(build);
  launch->dimensions = dimensions;
  launch->kernel = clobj_copy_text(kernel, error);
  clobj_status status = launch->kernel ? create_report(launch, queue, error) : CLOBJ_ERROR_MEMORY;
  if (status != CLOBJ_OK) {
    clobj_checked_launch_free(launch);
    return status;
  }
  *result = launch;
  *report = launch->buffer;
  return CLOBJ_OK;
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
      clEnqueueReadBuffer(clobj_handle(queue), launch->buffer, CL_FALSE, 0, sizeof *launch->report,
                          launch->report, 1, &kernel, &launch->read.handle));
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
        status = clobj_report_fault(launch->build, launch->kernel, launch->dimensions,
                                    launch->report, error);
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
      *(volatile unsigned *)&launch->report->header.interrupted = 1;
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
