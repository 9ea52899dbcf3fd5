/* An image's insides. */
#ifndef CLOBJ_OBJECT_IMAGE_H
#define CLOBJ_OBJECT_IMAGE_H

#include <clobj/image.h>

#include "object/memory.h"

typedef struct clobj_pixels {
  clobj_memory memory;
  cl_image_format format;
  size_t extent[3]; /* in the coordinates of a region */
  size_t pixel_size;
  cl_mem storage; /* the buffer of an image that lies in one */
} clobj_pixels;

/* Fails where the driver would crash on a kernel with these parameters, given that image. */
clobj_status clobj_image_check_kernel(const clobj_memory *image, const clobj_signature *signature,
                                      clobj_error *error);

#endif
