#include "tracking/waitable.h"

cl_int clobj_reported_status(cl_event handle) {
  cl_int status = CL_COMPLETE;
  clobj_status asked =
      CLOBJ_QUERY(NULL, clGetEventInfo, &status, handle, CL_EVENT_COMMAND_EXECUTION_STATUS);
  return asked == CLOBJ_OK ? status : CLOBJ_STATUS_UNKNOWN;
}

cl_int clobj_waitable_status(clobj_waitable waitable) {
  cl_int status = clobj_reported_status(waitable.handle);
  if (status != CL_COMPLETE || !waitable.hides_failure)
    return status;

  /* On such a driver only a wait shows the failure. The command has ended, so it does not block. */
  cl_int code = clobj_waitable_block(waitable);
  return code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? code : CL_COMPLETE;
}

cl_int clobj_waitable_block(clobj_waitable waitable) {
  return CLOBJ_WITH_SIMULATOR_LOCK(waitable.simulated, clWaitForEvents(1, &waitable.handle));
}

void clobj_waitable_simulate(const clobj_owner *owner, clobj_waitable waitable) {
  if (waitable.simulated && !clobj_owner_still_open(owner, waitable.waits_for))
    clobj_waitable_block(waitable);
}

clobj_status clobj_check_final_status(cl_int status, clobj_error *error) {
  if (status >= CL_COMPLETE)
    return CLOBJ_OK;

  const char *name = clobj_code_name(status);
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_OPENCL, status,
                         "the command, or an event that it waited for, failed with status %d (%s)",
                         status, name ? name : "not one of OpenCL's");
}
