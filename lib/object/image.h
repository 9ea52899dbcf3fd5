/* An image's struct. */
#ifndef CLOBJ_OBJECT_IMAGE_H
#define CLOBJ_OBJECT_IMAGE_H

#include <clobj/image.h>

#include "object/memory.h"

typedef struct clobj_image_object {
  clobj_memory memory;
  cl_image_format format;
  size_t extent[3];  /* its pixels or layers in x, y and z; 1 for an axis that it lacks */
  size_t pixel_size; /* in bytes */
  cl_mem storage;    /* for an image1d_buffer, the buffer that holds its pixels; otherwise NULL */
} clobj_image_object;

/* Fails if the driver's pixels of this format do not have the size that clobj_image_pixel gave. */
clobj_status clobj_image_check_size(clobj_context *context, cl_image_format format, size_t size,
                                    clobj_error *error);

/* Fails where the driver would crash on a kernel with these parameters, given that image. */
clobj_status clobj_image_check_kernel(const clobj_memory *image, const clobj_signature *signature,
                                      clobj_error *error);

#endif
