/* What Oclgrind needs in order to trace uninitialized values. */
#ifndef CLOBJ_WORKER_TRACE_H
#define CLOBJ_WORKER_TRACE_H

#include <clobj/error.h>

/* Comes before the context is made, on the same thread. The process is then good for nothing else.
 */
clobj_status trace_prepare(clobj_error *error);

#endif
