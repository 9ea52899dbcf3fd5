/* A compiler recurses once for each level of nesting in a source, and a usual stack overflows after
 * a few thousand levels. So we limit the nesting, and run compilers on a stack that is much larger.
 */
#ifndef CLOBJ_SOURCE_DEPTH_H
#define CLOBJ_SOURCE_DEPTH_H

#include <clobj/error.h>

/* Refuses a source whose statements nest too deep. It does not see what macros expand to. */
clobj_status clobj_depth_check(const char *text, clobj_error *error);

/* Calls `work` on a thread with such a stack, and waits for it. */
void clobj_on_deep_stack(void *(*work)(void *), void *data);

/* From now on, that work is done on the calling thread, whose own stack must be deep enough. */
void clobj_stay_on_this_stack(void);

#endif
