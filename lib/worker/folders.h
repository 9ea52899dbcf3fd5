/* The folders in which a worker and its driver write: a scratch folder, and the cache. */
#ifndef CLOBJ_WORKER_FOLDERS_H
#define CLOBJ_WORKER_FOLDERS_H

#include <clobj/error.h>

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The prefix of unfinished files, relative to the cache. It is the one that POCL uses, so that the
 * same cleanup removes POCL's and the worker's. */
#define FOLDERS_TEMPORARY "driver/tempfile_"

/* Makes a scratch folder and, if `wants_cache` is set and that is possible, the cache. Sets the
 * environment so that the driver uses them. */
void folders_open(bool wants_cache);
/* Removes the scratch folder. The last worker to leave the cache tidies that too. */
void folders_close(void);

/* Makes the scratch folder the current one. Returns what `folders_leave_scratch` takes to go back.
 */
int folders_enter_scratch(void);
void folders_leave_scratch(int previous);

/* Whether the driver's folder has no room left, in which case a driver fails as if the kernel were
 * at fault. If so, the true cause replaces `error`, which must be filled or all zeros. */
bool folders_are_full(clobj_error *error);

/* NULL where there is no cache. */
const char *folders_cache(void);

/* False where the path would be too long. */
bool folders_join(char path[PATH_MAX], const char *folder, const char *name);

/* Removes a folder's oldest entries, until at most `count` are left and they take at most `bytes`.
 * */
void folders_prune(const char *folder, size_t count, size_t bytes);

#endif
