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
} clobj_pixels;

#endif
