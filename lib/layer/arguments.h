/* Describes a launch's arguments for the journal, and finds the memory that they refer to. The
 * layer does not know the parameters' types, so it writes down every meaning that an argument can
 * have. */
#ifndef CLOBJ_LAYER_ARGUMENTS_H
#define CLOBJ_LAYER_ARGUMENTS_H

#include "layer/kernels.h"

/* An image, or a range of a buffer. Arguments that overlap share one region, which covers them all.
 */
typedef struct memory_region {
  cl_mem memory; /* what to read */
  size_t offset, size;
  size_t start;     /* its offset in the buffer that owns the memory */
  size_t extent[3]; /* of an image; zeros for a buffer */
  bool is_readable; /* false if its flags forbid the host to read it */
} memory_region;

/* Adds "args" and "regions" to a journal's entry, and stores the regions, which the caller frees.
 * Returns why the launch cannot be captured, or NULL. */
const char *arguments_describe(const kernel_entry *kernel, json_object *entry,
                               memory_region **regions, size_t *count);

/* Adds what the driver says about each parameter to "args", for a program that has no source. */
void arguments_add_parameters(cl_kernel kernel, json_object *entry);

#endif
