/* Checks of image coordinates on Oclgrind, which by itself sees only an access that leaves the
 * image's memory, and not one that lands in the next row. */
#ifndef CLOBJ_WORKER_OCLGRIND_IMAGE_CHECKS_H
#define CLOBJ_WORKER_OCLGRIND_IMAGE_CHECKS_H

#include <clobj/error.h>

/* Has Oclgrind put the checks before every source that this process builds. */
clobj_status image_checks_install(clobj_error *error);

/* A check that fails makes an invalid access, which Oclgrind logs with the kernel's line. If
 * `address` is that of such an access, this says what went wrong and returns true. */
bool image_checks_explain(uint64_t address, bool write, char *text, size_t size);

#endif
