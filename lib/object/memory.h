/* What the files for buffers, images and pipes share. */
#ifndef CLOBJ_OBJECT_MEMORY_H
#define CLOBJ_OBJECT_MEMORY_H

#include <clobj/memory.h>

#include "object/context.h"
#include "tracking/budget.h"
#include "tracking/command.h"
#include "tracking/deferred.h"

/* All that the pointers lead to is retained, and released with the memory. */
struct clobj_memory {
  clobj_child child;
  cl_mem_object_type kind;
  cl_mem_flags flags;
  const clobj_type *type;
  size_t size;
  size_t origin;  /* of a sub-buffer within its root */
  size_t charged; /* refunded on release */
  clobj_memory *parent;
  clobj_array *host;                   /* under CL_MEM_USE_HOST_PTR */
  const void *host_data;               /* where that array of a buffer lies */
  LIST_HEAD(, clobj_mapping) mappings; /* of all its parts and views too */
};

/* The buffer in which a buffer's `origin` counts. */
static inline cl_mem clobj_memory_root(const clobj_memory *buffer) {
  return clobj_handle(buffer->parent ? buffer->parent : buffer);
}

/* Makes an object of `struct_size` bytes that begins with a clobj_memory and has no handle yet. It
 * checks `flags`, and charges `charge` bytes. */
clobj_status clobj_memory_begin(clobj_context *context, clobj_class id, size_t struct_size,
                                cl_mem_flags flags, size_t charge, void *memory,
                                clobj_error *error);
/* The same around a handle, which it retains and asks for its kind, flags and size. */
clobj_status clobj_memory_adopt(clobj_owner *owner, cl_mem handle, clobj_class id,
                                size_t struct_size, void *memory, clobj_error *error);

/* Fails unless it is a buffer or an image of the queue's context. */
clobj_status clobj_memory_check(const clobj_queue *queue, const clobj_memory *memory,
                                clobj_error *error);
/* Fails where the memory's flags keep the host from reading, or from writing. */
clobj_status clobj_memory_check_host(const clobj_memory *memory, bool reads, bool writes,
                                     clobj_error *error);
/* Fails unless the range lies inside `total` bytes of `what`; resolves CLOBJ_WHOLE. */
clobj_status clobj_check_range(size_t offset, size_t *size, size_t total, const char *what,
                               clobj_error *error);

/* Fails unless data of type `given` may go into, or come from, memory of type `held`. */
clobj_status clobj_check_elements(const clobj_type *held, const clobj_type *given,
                                  clobj_error *error);
/* As clobj_type_serves, but a vector of three goes only with one of three or four: packed numbers
 * would land in its gap. */
bool clobj_elements_match(const clobj_type *a, const clobj_type *b);
/* Stores how many elements of `type`, or of uchar for NULL, the range holds; none may be split. */
clobj_status clobj_count_elements(const clobj_type **type, size_t offset, size_t size,
                                  size_t *count, clobj_error *error);

clobj_status clobj_check_map_flags(cl_map_flags flags, clobj_error *error);
/* Fails where a transfer would copy memory over itself. `offset` is where in the memory it starts,
 * or CLOBJ_WHOLE where it is no plain range. */
clobj_status clobj_memory_check_apart(const clobj_memory *memory, const void *data, size_t size,
                                      size_t offset, clobj_error *error);

/* Between clobj_command_begin and the driver's map call: checks the flags. */
clobj_status clobj_mapping_begin(clobj_command *command, const clobj_memory *memory,
                                 cl_map_flags flags, clobj_error *error);

/* What the driver has mapped, which may be more than the view shows. */
typedef struct clobj_mapped {
  cl_mem handle;
  void *address;
  size_t skip; /* the bytes before the view */
} clobj_mapped;

/* In place of clobj_command_end: makes the view, of `count` elements. */
clobj_status clobj_mapping_end(clobj_command *command, cl_int code, const char *routine,
                               clobj_memory *memory, clobj_mapped mapped, const clobj_type *type,
                               size_t count, clobj_array **view, clobj_error *error);

#endif
