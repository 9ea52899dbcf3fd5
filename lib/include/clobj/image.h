/* Images and their commands. Coordinates count pixels from 0. In an image array, the next
 * coordinate after the image's own is the layer: y for a 1D array, and z for a 2D array. */
#ifndef CLOBJ_IMAGE_H
#define CLOBJ_IMAGE_H

#include <clobj/memory.h>
#include <clobj/number.h>

CLOBJ_BEGIN_API

/* Sizes that the type does not use are 0 or 1. */
typedef struct clobj_image_shape {
  cl_mem_object_type type;
  cl_image_format format;
  size_t width, height, depth, array_size;
  clobj_memory *buffer; /* holds the pixels of a CL_MEM_OBJECT_IMAGE1D_BUFFER */
} clobj_image_shape;

/* The type in which the host holds a format's pixels, such as uchar4 for CL_RGBA and
 * CL_UNORM_INT8; it is an image's clobj_memory_type. `size` receives the bytes of a pixel. */
clobj_status clobj_image_pixel(cl_image_format format, const clobj_type **type, size_t *size,
                               clobj_error *error);

/* The formats that all of a context's devices have, as memory for free(). */
clobj_status clobj_image_formats(clobj_context *context, cl_mem_object_type type,
                                 cl_mem_flags flags, cl_image_format **formats, size_t *count,
                                 clobj_error *error);

/* Makes an image with a copy of `pixels`, or one that uses the array's own memory if the flags have
 * CL_MEM_USE_HOST_PTR. If `pixels` is NULL the image is zeroed, unless a buffer holds its
 * pixels. */
clobj_status clobj_image_create(clobj_context *context, const clobj_image_shape *shape,
                                cl_mem_flags flags, clobj_array *pixels, clobj_memory **image,
                                clobj_error *error);
clobj_status clobj_image_wrap(clobj_owner *owner, cl_mem handle, clobj_memory **image,
                              clobj_error *error);

/* Sizes that its type does not use are 0. */
clobj_image_shape clobj_image_shape_of(const clobj_memory *image);

/* A part of an image. A size of 0 reaches to the edge, and a NULL region is the whole image. */
typedef struct clobj_region {
  size_t origin[3], size[3];
} clobj_region;

/* The distance in bytes, in host memory, from one row to the next and from one slice or layer to
 * the next. A pitch of 0 means that there are no gaps. */
typedef struct clobj_pitch {
  size_t row, slice;
} clobj_pitch;

/* Makes the array that a read of this region fills. `pitch` may be NULL here and below. */
clobj_status clobj_image_create_array(const clobj_memory *image, const clobj_region *region,
                                      const clobj_pitch *pitch, clobj_array **array,
                                      clobj_error *error);

clobj_status clobj_queue_read_image(clobj_queue *queue, clobj_memory *image,
                                    const clobj_region *region, clobj_array *array,
                                    const clobj_pitch *pitch, const clobj_enqueue *how,
                                    clobj_error *error);
clobj_status clobj_queue_write_image(clobj_queue *queue, clobj_memory *image,
                                     const clobj_region *region, clobj_array *array,
                                     const clobj_pitch *pitch, const clobj_enqueue *how,
                                     clobj_error *error);

/* A NULL `target_origin` is the target's corner. */
clobj_status clobj_queue_copy_image(clobj_queue *queue, clobj_memory *source,
                                    const clobj_region *region, clobj_memory *target,
                                    const size_t target_origin[3], const clobj_enqueue *how,
                                    clobj_error *error);

/* `offset` counts the buffer's bytes. */
clobj_status clobj_queue_copy_image_to_buffer(clobj_queue *queue, clobj_memory *image,
                                              const clobj_region *region, clobj_memory *buffer,
                                              size_t offset, const clobj_enqueue *how,
                                              clobj_error *error);
clobj_status clobj_queue_copy_buffer_to_image(clobj_queue *queue, clobj_memory *buffer,
                                              size_t offset, clobj_memory *image,
                                              const clobj_region *region, const clobj_enqueue *how,
                                              clobj_error *error);

/* `color` is red, green, blue and alpha, as a kernel would write them. */
clobj_status clobj_queue_fill_image(clobj_queue *queue, clobj_memory *image,
                                    const clobj_region *region, const clobj_number color[4],
                                    const clobj_enqueue *how, clobj_error *error);

/* Stores an array that shows the region, and in `pitch`, unless that is NULL, how its rows are laid
 * out. The array is valid until clobj_queue_unmap is called for it. */
clobj_status clobj_queue_map_image(clobj_queue *queue, clobj_memory *image,
                                   const clobj_region *region, cl_map_flags flags,
                                   clobj_array **view, clobj_pitch *pitch, const clobj_enqueue *how,
                                   clobj_error *error);

CLOBJ_END_API
#endif
