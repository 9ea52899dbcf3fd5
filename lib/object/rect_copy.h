/* Copying a rectangular region between two buffers, which may be parts of the same one. */
#ifndef CLOBJ_OBJECT_RECT_COPY_H
#define CLOBJ_OBJECT_RECT_COPY_H

#include <clobj/buffer.h>

#include "object/memory.h"

/* One side of a copy. Its region lies inside the buffer, and neither pitch is 0. */
typedef struct clobj_rect_side {
  const clobj_memory *buffer;
  clobj_rect rect;
} clobj_rect_side;

/* Enqueues and ends a command that has begun. */
clobj_status clobj_rect_copy(clobj_command *command, clobj_rect_side source, clobj_rect_side target,
                             const size_t region[3], clobj_error *error);

#endif
