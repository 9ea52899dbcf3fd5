/* Buffers and their commands. Offsets and sizes count bytes. A NULL type means raw bytes, which are
 * compatible with every type. An array is retained until its transfer has ended. */
#ifndef CLOBJ_BUFFER_H
#define CLOBJ_BUFFER_H

#include <clobj/memory.h>

CLOBJ_BEGIN_API

/* Makes a zeroed buffer of `count` elements. */
clobj_status clobj_buffer_create(clobj_context *context, const clobj_type *type, size_t count,
                                 cl_mem_flags flags, clobj_memory **buffer, clobj_error *error);

/* Makes a buffer with a copy of `array`. With CL_MEM_USE_HOST_PTR the buffer uses the array's own
 * memory instead, and the array is retained until the buffer has been released and its commands
 * have ended. */
clobj_status clobj_buffer_create_from(clobj_context *context, clobj_array *array,
                                      cl_mem_flags flags, clobj_memory **buffer,
                                      clobj_error *error);

clobj_status clobj_buffer_create_sub(clobj_memory *parent, size_t origin, size_t size,
                                     cl_mem_flags flags, clobj_memory **buffer, clobj_error *error);

/* Makes a buffer that shares the memory of `buffer`, but has elements of another type. */
clobj_status clobj_buffer_as(clobj_memory *buffer, const clobj_type *type, clobj_memory **view,
                             clobj_error *error);

clobj_status clobj_buffer_wrap(clobj_owner *owner, cl_mem handle, const clobj_type *type,
                               clobj_memory **buffer, clobj_error *error);

/* Makes an array that a read of this range fills exactly. It has the buffer's type, or else
 * uchar. */
clobj_status clobj_buffer_create_array(const clobj_memory *buffer, size_t offset, size_t size,
                                       clobj_array **array, clobj_error *error);

/* For a read and a write, a size of CLOBJ_WHOLE means the size of the array. */
clobj_status clobj_queue_read_buffer(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                     size_t size, clobj_array *array, const clobj_enqueue *how,
                                     clobj_error *error);
clobj_status clobj_queue_write_buffer(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                      size_t size, clobj_array *array, const clobj_enqueue *how,
                                      clobj_error *error);

clobj_status clobj_queue_copy_buffer(clobj_queue *queue, clobj_memory *source, size_t source_offset,
                                     clobj_memory *target, size_t target_offset, size_t size,
                                     const clobj_enqueue *how, clobj_error *error);

/* Repeats all of `pattern`, which may have any size and is not needed after the call. */
clobj_status clobj_queue_fill_buffer(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                     size_t size, clobj_array *pattern, const clobj_enqueue *how,
                                     clobj_error *error);

/* Stores an array that shows the range. It is valid until clobj_queue_unmap is called for it. */
clobj_status clobj_queue_map_buffer(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                    size_t size, cl_map_flags flags, clobj_array **view,
                                    const clobj_enqueue *how, clobj_error *error);

/* Where a region of (bytes, rows, slices) lies. A pitch of 0 means tightly packed. */
typedef struct clobj_rect {
  size_t origin[3];
  size_t row_pitch, slice_pitch;
} clobj_rect;

clobj_status clobj_queue_read_buffer_rect(clobj_queue *queue, clobj_memory *buffer,
                                          clobj_rect in_buffer, clobj_array *array,
                                          clobj_rect in_array, const size_t region[3],
                                          const clobj_enqueue *how, clobj_error *error);
clobj_status clobj_queue_write_buffer_rect(clobj_queue *queue, clobj_memory *buffer,
                                           clobj_rect in_buffer, clobj_array *array,
                                           clobj_rect in_array, const size_t region[3],
                                           const clobj_enqueue *how, clobj_error *error);
clobj_status clobj_queue_copy_buffer_rect(clobj_queue *queue, clobj_memory *source,
                                          clobj_rect in_source, clobj_memory *target,
                                          clobj_rect in_target, const size_t region[3],
                                          const clobj_enqueue *how, clobj_error *error);

CLOBJ_END_API
#endif
