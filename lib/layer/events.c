#include "layer/events.h"
#include "layer/queues.h"
#include "layer/table.h"
#include "layer/timing.h"

/* Stand-ins are rare, so the table is not searched while there are none. */
static atomic_long stand_in_count;

void events_add_stand_in(cl_event stand_in, cl_event launch) {
  cl_event *entry = table_add(HANDLE_STAND_IN, stand_in, sizeof(cl_event));
  if (!entry)
    return;
  driver.clRetainEvent(launch);
  *entry = launch;
  stand_in_count++;
}

static void clear_stand_in(void *entry) {
  driver.clReleaseEvent(*(cl_event *)entry);
  stand_in_count--;
}

/* The launch's own event for a stand-in, and any other event as it is. */
static cl_event original_of(cl_event event) {
  const cl_event *entry = stand_in_count > 0 ? table_find(HANDLE_STAND_IN, event) : NULL;
  return entry ? *entry : event;
}

static cl_int CL_API_CALL retain_event(cl_event event) {
  if (stand_in_count > 0)
    table_retain(HANDLE_STAND_IN, event);
  return driver.clRetainEvent(event);
}

static cl_int CL_API_CALL release_event(cl_event event) {
  if (stand_in_count > 0)
    table_release(HANDLE_STAND_IN, event, clear_stand_in);
  return driver.clReleaseEvent(event);
}

static cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info name, size_t size,
                                         void *value, size_t *size_ret) {
  if (name == CL_EVENT_COMMAND_TYPE)
    event = original_of(event);
  return driver.clGetEventInfo(event, name, size, value, size_ret);
}

static cl_int CL_API_CALL get_profiling_info(cl_event event, cl_profiling_info name, size_t size,
                                             void *value, size_t *size_ret) {
  cl_command_queue queue;
  if (driver.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue,
                            NULL) == CL_SUCCESS &&
      queues_hides_profiling(queue))
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  return driver.clGetEventProfilingInfo(original_of(event), name, size, value, size_ret);
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events) {
  cl_int code = driver.clWaitForEvents(count, events);
  timing_collect();
  return code;
}

void events_install(cl_icd_dispatch *functions) {
  functions->clRetainEvent = retain_event;
  functions->clReleaseEvent = release_event;
  functions->clGetEventInfo = get_event_info;
  functions->clGetEventProfilingInfo = get_profiling_info;
  functions->clWaitForEvents = wait_for_events;
}
