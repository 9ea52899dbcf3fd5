/* Calling a driver's routines, and turning their codes into errors. */
#ifndef CLOBJ_DRIVER_DRIVER_H
#define CLOBJ_DRIVER_DRIVER_H

#include "core/fork.h"
#include "core/object.h"
#include "driver/simulator_lock.h"

#include <CL/cl_ext.h>

/* Turns the code that `routine` returned into a status, with a message that names both. */
static inline clobj_status clobj_driver_status(cl_int code, const char *routine,
                                               clobj_error *error) {
  if (code == CL_SUCCESS)
    return CLOBJ_OK;

  bool out_of_memory = code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  clobj_status kind = out_of_memory ? CLOBJ_ERROR_MEMORY : CLOBJ_ERROR_OPENCL;
  const char *name = clobj_code_name(code);
  return CLOBJ_FAIL_CODE(error, kind, code, "%s failed: %s (%d)", routine,
                         name ? name : "unknown error", code);
}

/* Calls a routine that returns an OpenCL code, and evaluates to a clobj_status. A call that goes
 * through neither this macro nor clobj_command_begin needs a clobj_fork_check before it. */
#define CLOBJ_CALL(error, routine, ...)                                                            \
  (clobj_forked ? clobj_fork_check(error)                                                          \
                : clobj_driver_status(routine(__VA_ARGS__), #routine, error))

/* Asks an info routine for a value of fixed size. The routine's first arguments come last:
 *
 *   CLOBJ_QUERY(error, clGetEventInfo, &queue, event, CL_EVENT_COMMAND_QUEUE) */
#define CLOBJ_QUERY(error, routine, result, ...)                                                   \
  CLOBJ_CALL(error, routine, __VA_ARGS__, sizeof *(result), result, NULL)

#endif
