/* What the files for buffers, images and pipes share. */
#ifndef CLOBJ_OBJECT_MEMORY_H
#define CLOBJ_OBJECT_MEMORY_H

#include <clobj/memory.h>

#include "object/context.h"
#include "tracking/budget.h"
#include "tracking/command.h"
#include "tracking/deferred.h"

/* A buffer, an image or a pipe. It retains the objects that it points to. */
struct clobj_memory {
  clobj_child child;
  cl_mem_object_type kind;
  cl_mem_flags flags;
  const clobj_type *type; /* of its elements; NULL for raw bytes */
  size_t size;            /* in bytes */
  size_t counted_bytes;   /* how much it has added to the owner's use of memory */

  /* For a sub-buffer or a view, the root buffer, and the byte there at which this one starts. For
   * an image1d_buffer, the buffer that holds its pixels. */
  clobj_memory *parent;
  size_t origin;

  clobj_queue *pool; /* the queue whose pool gets its memory back, or NULL */

  clobj_array *host;     /* the array that holds the data, under CL_MEM_USE_HOST_PTR */
  const void *host_data; /* the address of that array, for a buffer */

  LIST_HEAD(, clobj_mapping) mappings; /* those of its sub-buffers and views are listed here too */
};

/* The handle of the root buffer, which is the buffer itself unless it is a part of another. */
static inline cl_mem clobj_memory_root(const clobj_memory *buffer) {
  return clobj_handle(buffer->parent ? buffer->parent : buffer);
}

/* Makes an object of `struct_size` bytes that begins with a clobj_memory and has no handle yet, and
 * stores it in the pointer that `memory` points to. It checks `flags`, and adds `counted_bytes` to
 * the owner's use of memory. */
clobj_status clobj_memory_allocate(clobj_context *context, clobj_class id, size_t struct_size,
                                   cl_mem_flags flags, size_t counted_bytes, void *memory,
                                   clobj_error *error);
/* Makes such an object for the host's handle, which it retains and asks for its kind, flags and
 * size. */
clobj_status clobj_memory_wrap(clobj_owner *owner, cl_mem handle, clobj_class id,
                               size_t struct_size, void *memory, clobj_error *error);

/* Fails unless it is a buffer or an image of the queue's context. */
clobj_status clobj_memory_check(const clobj_queue *queue, const clobj_memory *memory,
                                clobj_error *error);
/* Fails where the memory's flags keep the host from reading, or from writing. */
clobj_status clobj_memory_check_host(const clobj_memory *memory, bool reads, bool writes,
                                     clobj_error *error);
/* Fails unless the range lies inside `total` bytes. A size of CLOBJ_WHOLE is replaced by the bytes
 * from `offset` to the end. `what` is for the message, such as "the buffer". */
clobj_status clobj_check_range(size_t offset, size_t *size, size_t total, const char *what,
                               clobj_error *error);

/* Fails unless data of type `given` may go into, or come from, memory of type `held`. */
clobj_status clobj_check_elements(const clobj_type *held, const clobj_type *given,
                                  clobj_error *error);

/* Stores how many elements the range holds, and fails if it splits one. A NULL `*type` is replaced
 * by uchar. */
clobj_status clobj_count_elements(const clobj_type **type, size_t offset, size_t size,
                                  size_t *count, clobj_error *error);

clobj_status clobj_check_map_flags(cl_map_flags flags, clobj_error *error);
/* Fails if `data`, the host's side of a transfer, is a part of the memory itself: a mapping of it,
 * or its host array. `offset` is where in the memory the transfer starts, or CLOBJ_WHOLE if the
 * transfer is not one range of bytes. */
clobj_status clobj_memory_check_no_overlap(const clobj_memory *memory, const void *data,
                                           size_t size, size_t offset, clobj_error *error);

/* Checks the flags of a map. Call it after clobj_command_begin and before the driver. */
clobj_status clobj_mapping_begin(clobj_command *command, const clobj_memory *memory,
                                 cl_map_flags flags, clobj_error *error);

/* What the driver has mapped, which may be more than the view shows. */
typedef struct clobj_mapped {
  cl_mem handle;
  void *address;
  size_t skip; /* the bytes before the view */
} clobj_mapped;

/* Ends a map's command in place of clobj_command_end, and makes a view of `count` elements. */
clobj_status clobj_mapping_end(clobj_command *command, cl_int code, const char *routine,
                               clobj_memory *memory, clobj_mapped mapped, const clobj_type *type,
                               size_t count, clobj_array **view, clobj_error *error);

#endif
