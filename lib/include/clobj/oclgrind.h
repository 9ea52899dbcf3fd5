/* Using the simulator Oclgrind, which is usually installed without being a registered driver. */
#ifndef CLOBJ_OCLGRIND_H
#define CLOBJ_OCLGRIND_H

#include <clobj/error.h>

CLOBJ_BEGIN_API

/* Makes Oclgrind a platform: the only one, unless it is registered beside others. Also has it build
 * without optimization, since it cannot run all of its own optimized code. This changes the
 * environment, so call it before starting threads, and before any other use of OpenCL. Fails with
 * CLOBJ_ERROR_LOOKUP, and says what to do, where Oclgrind is not found. */
clobj_status clobj_oclgrind_load(clobj_error *error);

CLOBJ_END_API
#endif
