#include "layer/user_events.h"

static atomic_long unset_count;
static atomic_bool has_failed_user_event;

bool user_events_any_unset(void) { return unset_count > 0; }

cl_int user_events_status_of(cl_event event) {
  cl_int status;
  cl_int code =
      driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  if (code != CL_SUCCESS)
    return code;

  /* Intel's runtime calls a command complete that a user event has failed. Only a wait tells, and
   * that returns at once. */
  if (status == CL_COMPLETE && has_failed_user_event)
    return driver.clWaitForEvents(1, &event);
  return status;
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *code) {
  cl_event event = driver.clCreateUserEvent(context, code);
  if (event)
    unset_count++;
  return event;
}

static cl_int CL_API_CALL set_user_event(cl_event event, cl_int status) {
  if (status < 0)
    has_failed_user_event = true;
  cl_int code = driver.clSetUserEventStatus(event, status);
  if (code == CL_SUCCESS)
    unset_count--;
  return code;
}

void user_events_install(cl_icd_dispatch *functions) {
  functions->clCreateUserEvent = create_user_event;
  functions->clSetUserEventStatus = set_user_event;
}
