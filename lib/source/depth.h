/* A compiler recurses once for each level of a source, and a usual stack holds a few thousand. So
 * the depth has a limit, and compilers run on a stack that holds several times as much. */
#ifndef CLOBJ_SOURCE_DEPTH_H
#define CLOBJ_SOURCE_DEPTH_H

#include <clobj/error.h>

/* Refuses cleaned text that is written too deep. It does not see what macros expand to. */
clobj_status clobj_depth_check(const char *text, clobj_error *error);

/* Calls `work` on a thread with such a stack, and waits for it. */
void clobj_on_deep_stack(void *(*work)(void *), void *data);

/* From now on, that work is done on the calling thread, whose own stack must be deep enough. */
void clobj_stay_on_this_stack(void);

#endif
