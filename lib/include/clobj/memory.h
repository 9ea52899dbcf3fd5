/* What buffers, images and pipes share. */
#ifndef CLOBJ_MEMORY_H
#define CLOBJ_MEMORY_H

#include <clobj/array.h>
#include <clobj/queue.h>

CLOBJ_BEGIN_API

/* A size that stands for all the bytes from the offset to the end. */
#define CLOBJ_WHOLE SIZE_MAX

/* The type of its elements; NULL for raw bytes. */
const clobj_type *clobj_memory_type(const clobj_memory *memory);
size_t clobj_memory_nbytes(const clobj_memory *memory);
/* The memory that this is a part or a view of, or NULL. */
clobj_memory *clobj_memory_parent(const clobj_memory *memory);

/* Ends a mapping, and revokes its view. Releasing the view ends it too. */
clobj_status clobj_queue_unmap(clobj_queue *queue, clobj_memory *memory, clobj_array *view,
                               const clobj_enqueue *how, clobj_error *error);

clobj_status clobj_queue_migrate(clobj_queue *queue, clobj_memory *const *memories, size_t count,
                                 cl_mem_migration_flags flags, const clobj_enqueue *how,
                                 clobj_error *error);

CLOBJ_END_API
#endif
