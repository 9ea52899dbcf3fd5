/* Tells a problem of the machine, such as a limit or a full disk, from a fault of the kernel or its
 * source. A driver that meets a limit usually aborts or fails the build, as it would for a bad
 * kernel. */
#ifndef CLOBJ_ISOLATION_MACHINE_H
#define CLOBJ_ISOLATION_MACHINE_H

#include "isolation/message.h"

/* The lines that a worker writes to stderr when it notices such a problem itself. The parent
 * searches for them, together with the driver's own messages. */
#define CLOBJ_SIGN_MEMORY "worker: little memory is left"
#define CLOBJ_SIGN_STACK "worker: a stack of reduced size has overflowed"
#define CLOBJ_SIGN_FILES "worker: Too many open files"
#define CLOBJ_SIGN_FILE_SIZE "worker: File too large"
#define CLOBJ_SIGN_NOEXEC "worker: the driver's folder is on a noexec mount"
#define CLOBJ_SIGN_KILLED "worker: another process sent the signal"

/* The start of the line that says where a worker crashed, as in "libLLVM.so+0x1f2e". */
#define CLOBJ_SIGN_FRAME "worker: crashed in "

/* The lower of `ulimit -v` and `ulimit -d` in bytes, or UINT64_MAX where neither is set. */
uint64_t clobj_memory_limit(void);

/* If the machine is why a request failed, makes `error` one of kind CLOBJ_ERROR_IO that says so.
 * `stage` is what the worker was doing, and `diagnostics` what it wrote to stderr. */
void clobj_machine_explain(clobj_error *error, const char *stage, const clobj_bytes *diagnostics);

#endif
