/* Where a worker and its driver may write. */
#ifndef CLOBJ_WORKER_FOLDERS_H
#define CLOBJ_WORKER_FOLDERS_H

#include <clobj/error.h>

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* What begins the names of unfinished files in the driver's folder: POCL's, and ours too. */
#define FOLDERS_TEMPORARY "driver/tempfile_"

/* Makes a scratch folder and, if it can and should, the cache. Points the driver at them. */
void folders_open(bool cache);
/* Removes the scratch folder. The last worker to leave the cache tidies that too. */
void folders_close(void);

/* A driver that has no room for its files fails or aborts as if the kernel were at fault. If that
 * is so, this puts the true cause in `error`, which is filled or all zeros. */
bool folders_are_full(clobj_error *error);

/* NULL where there is no cache. */
const char *folders_cache(void);

/* False where the path would be too long. */
bool folders_join(char path[PATH_MAX], const char *folder, const char *name);

/* Removes a folder's oldest entries, until no more than `count` are left, and `bytes` in them. */
void folders_prune(const char *folder, size_t count, size_t bytes);

#endif
