/* Buffers whose memory is used again. Each queue has a pool. A pooled buffer's memory goes back to
 * it when the buffer is destroyed, even if commands still use it, since those run before the
 * commands of its next user. So use such a buffer only on its queue, and keep those commands in
 * order.
 *
 * Idle memory counts towards the owner's limit, and is freed whenever memory runs short, or when
 * requests have long been for other sizes. */
#ifndef CLOBJ_POOL_H
#define CLOBJ_POOL_H

#include <clobj/kernel.h>

CLOBJ_BEGIN_API

/* Makes a pooled buffer of `count` elements, whose content is undefined. */
clobj_status clobj_pool_allocate(clobj_queue *queue, const clobj_type *type, size_t count,
                                 clobj_memory **buffer, clobj_error *error);
/* Whether a buffer of exactly this size would reuse idle memory. */
bool clobj_pool_has_idle(const clobj_queue *queue, size_t bytes);
/* Frees the pool's idle memory. */
void clobj_pool_clear(clobj_queue *queue);

/* The queue to whose pool the buffer's memory will go back, or NULL. */
clobj_queue *clobj_pool_queue_of(const clobj_memory *buffer);
/* Makes a pooled buffer an ordinary one, which may be used on any queue. */
void clobj_pool_detach(clobj_memory *buffer);

/* The buffer that is argument `index` of a kernel, or NULL. */
clobj_memory *clobj_kernel_buffer_at(const clobj_kernel *kernel, size_t index);
/* Unsets a kernel's buffer arguments, so that it does not keep their memory from being used again.
 */
void clobj_kernel_unset_buffers(clobj_kernel *kernel);
/* A mark for the caller's use, which clones inherit. The bindings mark a kernel that has been given
 * pooled memory, and look at its arguments before each launch. */
void clobj_kernel_mark(clobj_kernel *kernel);
bool clobj_kernel_is_marked(const clobj_kernel *kernel);

CLOBJ_END_API
#endif
