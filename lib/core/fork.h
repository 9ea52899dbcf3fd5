/* A process that is forked after a driver has started gets none of that driver's threads, and
 * perhaps a lock that one of them held, so any call to the driver may hang. The library makes no
 * such call there: functions fail, and objects that hold a driver's handle are never destroyed. */
#ifndef CLOBJ_CORE_FORK_H
#define CLOBJ_CORE_FORK_H

#include <clobj/error.h>

/* True in a process that was forked after a driver had started. Every launch reads it, so it is a
 * variable and not a function. */
extern bool clobj_forked __attribute__((visibility("hidden")));

/* Arranges for clobj_forked to be set by a later fork. Call it before the first call to a
 * driver. */
void clobj_fork_watch(void);

/* Fails where the driver must not be called. */
static inline clobj_status clobj_fork_check(clobj_error *error) {
  if (!clobj_forked)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "OpenCL cannot be used in a process that was forked after the driver had "
                    "started; fork before the first use of OpenCL, or start a new program");
}

#endif
