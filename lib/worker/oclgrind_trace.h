/* What Oclgrind needs in order to trace uninitialized values. */
#ifndef CLOBJ_WORKER_OCLGRIND_TRACE_H
#define CLOBJ_WORKER_OCLGRIND_TRACE_H

#include <clobj/error.h>

/* Call this before the context is made, on the same thread. Afterwards the process can be used only
 * for tracing. */
clobj_status trace_prepare(clobj_error *error);

#endif
