/* Making images. */
#include "object/image.h"

#include <clobj/names.h>

#include "discovery/platform.h"

/* Which size of a shape a coordinate runs along, and the device query that limits it. */
typedef struct axis {
  const char *name;
  size_t offset;
  cl_device_info limit;
} axis;

#define AXIS(member, limit)                                                                        \
  { #member, offsetof(clobj_image_shape, member), limit }

/* The axes of each type of image. The rows are in the order of OpenCL's constants: 2D, 3D, 2D
 * array, 1D, 1D array, 1D buffer. */
static const axis axes_of_type[][3] = {
    {AXIS(width, CL_DEVICE_IMAGE2D_MAX_WIDTH), AXIS(height, CL_DEVICE_IMAGE2D_MAX_HEIGHT)},
    {AXIS(width, CL_DEVICE_IMAGE3D_MAX_WIDTH), AXIS(height, CL_DEVICE_IMAGE3D_MAX_HEIGHT),
     AXIS(depth, CL_DEVICE_IMAGE3D_MAX_DEPTH)},
    {AXIS(width, CL_DEVICE_IMAGE2D_MAX_WIDTH), AXIS(height, CL_DEVICE_IMAGE2D_MAX_HEIGHT),
     AXIS(array_size, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)},
    {AXIS(width, CL_DEVICE_IMAGE2D_MAX_WIDTH)},
    {AXIS(width, CL_DEVICE_IMAGE2D_MAX_WIDTH), AXIS(array_size, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)},
    {AXIS(width, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)}};

static const axis *axes_of(const clobj_image_shape *shape) {
  return axes_of_type[shape->type - CL_MEM_OBJECT_IMAGE2D];
}

static size_t *size_along(clobj_image_shape *shape, const axis *along) {
  return (size_t *)((char *)shape + along->offset);
}

static const char *type_name(const clobj_image_shape *shape) {
  return clobj_name_of(CLOBJ_NAMES_MEM_TYPE, shape->type);
}

static clobj_status check_format(clobj_context *context, const clobj_image_shape *shape,
                                 cl_mem_flags flags, clobj_error *error) {
  cl_image_format *formats, wanted = shape->format;
  size_t count;
  CLOBJ_TRY(clobj_image_formats(context, shape->type, flags, &formats, &count, error));

  bool found = false;
  for (size_t i = 0; i < count; i++)
    found |= formats[i].image_channel_order == wanted.image_channel_order &&
             formats[i].image_channel_data_type == wanted.image_channel_data_type;
  free(formats);
  if (found)
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(
      error, CLOBJ_ERROR_UNSUPPORTED, CL_IMAGE_FORMAT_NOT_SUPPORTED,
      "device '%s' has no %s in the format %s, %s; the context lists its supported image formats",
      clobj_device_facts_of(context->devices[0])->name, type_name(shape),
      clobj_name_of(CLOBJ_NAMES_CHANNEL_ORDER, wanted.image_channel_order),
      clobj_name_of(CLOBJ_NAMES_CHANNEL_TYPE, wanted.image_channel_data_type));
}

static clobj_status check_axis(const clobj_context *context, const clobj_image_shape *shape,
                               const axis *along, size_t size, clobj_error *error) {
  for (size_t i = 0; i < context->device_count; i++) {
    size_t limit = 0;
    CLOBJ_TRY(CLOBJ_CALL(error, clGetDeviceInfo, clobj_handle(context->devices[i]), along->limit,
                         sizeof limit, &limit, NULL));
    if (size < 1 || size > limit)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_IMAGE_SIZE,
                             "the %s of an %s must be from 1 to %zu on this device, not %zu",
                             along->name, type_name(shape), limit, size);
  }
  return CLOBJ_OK;
}

/* Copies the sizes that the image's type uses to `extent`, and zeroes them in `shape`. Any size
 * that is left in `shape` is then one that the type does not have. */
static void take_extent(clobj_image_shape *shape, size_t extent[3]) {
  const axis *axes = axes_of(shape);
  for (size_t i = 0; i < 3; i++) {
    extent[i] = axes[i].name ? *size_along(shape, &axes[i]) : 1;
    if (axes[i].name)
      *size_along(shape, &axes[i]) = 0;
  }
}

/* After take_extent: the name of a size that was given although the type has none, or NULL. */
static const char *unused_size(const clobj_image_shape *shape) {
  if (shape->height > 1)
    return "height";
  if (shape->depth > 1)
    return "depth";
  if (shape->array_size > 1)
    return "array_size";
  return NULL;
}

/* Checks the shape's sizes, stores them in `extent`, and multiplies `*bytes` by each. */
static clobj_status check_and_measure(const clobj_context *context, clobj_image_shape shape,
                                      size_t extent[3], size_t *bytes, clobj_error *error) {
  take_extent(&shape, extent);
  if (unused_size(&shape))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_IMAGE_DESCRIPTOR, "an %s has no %s",
                           type_name(&shape), unused_size(&shape));

  for (size_t i = 0; i < 3 && axes_of(&shape)[i].name; i++) {
    CLOBJ_TRY(check_axis(context, &shape, &axes_of(&shape)[i], extent[i], error));
    if (__builtin_mul_overflow(*bytes, extent[i], bytes))
      return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY,
                        "this image is so large that its size in bytes overflows");
  }
  return CLOBJ_OK;
}

clobj_image_shape clobj_image_shape_of(const clobj_memory *image) {
  const clobj_image_object *self = (const clobj_image_object *)image;
  clobj_image_shape shape = {.type = image->kind, .format = self->format, .buffer = image->parent};
  for (size_t i = 0; i < 3 && axes_of(&shape)[i].name; i++)
    *size_along(&shape, &axes_of(&shape)[i]) = self->extent[i];
  return shape;
}

static clobj_status check_buffer(const clobj_image_object *image, const clobj_memory *buffer,
                                 const clobj_array *pixels, clobj_error *error) {
  if ((image->memory.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER) != (buffer != NULL))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_IMAGE_DESCRIPTOR,
                           "an image1d_buffer needs a buffer, and no other image takes one");
  if (!buffer)
    return CLOBJ_OK;
  if (pixels)
    return CLOBJ_FAIL(
        error, CLOBJ_ERROR_VALUE,
        "an image in a buffer takes its pixels from that buffer; leave out the array");

  size_t size = image->memory.size;
  CLOBJ_TRY(clobj_child_check(image->memory.child.context, buffer, CLOBJ_CLASS_BUFFER, error));
  CLOBJ_TRY(clobj_check_elements(image->memory.type, buffer->type, error));
  return clobj_check_range(0, &size, buffer->size, "the buffer", error);
}

static clobj_status check_pixels(const clobj_image_object *image, cl_mem_flags flags,
                                 const clobj_array *pixels, clobj_error *error) {
  if (!pixels && flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_HOST_PTR,
                           "use_host_ptr and copy_host_ptr need an array of pixels");
  if (!pixels)
    return CLOBJ_OK;

  if (flags & CL_MEM_USE_HOST_PTR)
    CLOBJ_TRY(clobj_array_check_lasting(pixels, error));
  CLOBJ_TRY(clobj_check_elements(image->memory.type, clobj_array_type(pixels), error));
  if (clobj_array_nbytes(pixels) == image->memory.size)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                    "the image has %zu pixels in %zu bytes, but the array has %zu bytes",
                    image->memory.size / image->pixel_size, image->memory.size,
                    clobj_array_nbytes(pixels));
}

/* Creates the image's handle. Mip levels are never asked for, because POCL would end the
 * process. */
static clobj_status call_driver(clobj_image_object *image, cl_mem_flags flags, void *data,
                                clobj_error *error) {
  clobj_context *context = image->memory.child.context;
  clobj_image_shape shape = clobj_image_shape_of(&image->memory);
  cl_image_desc description = {.image_type = shape.type,
                               .image_width = shape.width,
                               .image_height = shape.height,
                               .image_depth = shape.depth,
                               .image_array_size = shape.array_size,
                               .buffer = shape.buffer ? clobj_handle(shape.buffer) : NULL};

  cl_context parent = clobj_handle(context);
  cl_int code;
  cl_mem handle = clCreateImage(parent, flags, &shape.format, &description, data, &code);
  if (clobj_context_reclaim(context, code))
    handle = clCreateImage(parent, flags, &shape.format, &description, data, &code);

  image->memory.child.object.handle = handle;
  return clobj_driver_status(code, "clCreateImage", error);
}

static clobj_status allocate(clobj_image_object *image, const clobj_image_shape *shape,
                             cl_mem_flags flags, clobj_array *pixels, clobj_error *error) {
  CLOBJ_TRY(check_buffer(image, shape->buffer, pixels, error));
  CLOBJ_TRY(check_pixels(image, flags, pixels, error));

  if (shape->buffer) {
    image->memory.parent = clobj_retain(shape->buffer);
    image->storage = clobj_handle(shape->buffer);
    image->memory.flags |= shape->buffer->flags;
    return call_driver(image, flags, NULL, error);
  }

  /* Without pixels, the image starts as a copy of zeros. */
  void *data;
  if (pixels) {
    CLOBJ_TRY(clobj_array_data(pixels, &data, error));
  } else {
    data = clobj_allocate(image->memory.size, 1, error);
    if (!data)
      return CLOBJ_ERROR_MEMORY;
  }

  if (flags & CL_MEM_USE_HOST_PTR)
    image->memory.host = clobj_retain(pixels);
  else
    flags |= CL_MEM_COPY_HOST_PTR;
  clobj_status status = call_driver(image, flags, data, error);
  if (!pixels)
    free(data);
  return status;
}

clobj_status clobj_image_create(clobj_context *context, const clobj_image_shape *shape,
                                cl_mem_flags flags, clobj_array *pixels, clobj_memory **image,
                                clobj_error *error) {
  const clobj_type *type;
  size_t pixel_size, extent[3];
  CLOBJ_TRY(clobj_image_pixel(shape->format, &type, &pixel_size, error));
  CLOBJ_TRY(check_format(context, shape, flags, error));
  CLOBJ_TRY(clobj_image_check_size(context, shape->format, pixel_size, error));
  size_t bytes = pixel_size;
  CLOBJ_TRY(check_and_measure(context, *shape, extent, &bytes, error));

  clobj_image_object *self;
  CLOBJ_TRY(clobj_memory_allocate(context, CLOBJ_CLASS_IMAGE, sizeof *self, flags,
                                  shape->buffer ? 0 : bytes, &self, error));

  self->memory.kind = shape->type;
  self->memory.type = type;
  self->memory.size = bytes;
  self->format = shape->format;
  self->pixel_size = pixel_size;
  for (size_t i = 0; i < 3; i++)
    self->extent[i] = extent[i];
  return clobj_object_finish(allocate(self, shape, flags, pixels, error), self, image);
}

static clobj_status read_shape(clobj_image_object *image, clobj_error *error) {
  clobj_memory *memory = &image->memory;
  clobj_image_shape shape = {.type = memory->kind};
  cl_mem handle = clobj_handle(memory);
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetImageInfo, &image->format, handle, CL_IMAGE_FORMAT));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetImageInfo, &shape.width, handle, CL_IMAGE_WIDTH));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetImageInfo, &shape.height, handle, CL_IMAGE_HEIGHT));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetImageInfo, &shape.depth, handle, CL_IMAGE_DEPTH));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetImageInfo, &shape.array_size, handle, CL_IMAGE_ARRAY_SIZE));

  take_extent(&shape, image->extent);
  if (shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
    CLOBJ_TRY(CLOBJ_QUERY(error, clGetImageInfo, &image->storage, handle, CL_IMAGE_BUFFER));

  /* The pixels of a format that the library does not know are treated as raw bytes. */
  const clobj_type *type;
  if (clobj_image_pixel(image->format, &type, &image->pixel_size, NULL) == CLOBJ_OK &&
      clobj_image_check_size(memory->child.context, image->format, image->pixel_size, NULL) ==
          CLOBJ_OK)
    memory->type = type;
  else
    CLOBJ_TRY(
        CLOBJ_QUERY(error, clGetImageInfo, &image->pixel_size, handle, CL_IMAGE_ELEMENT_SIZE));
  memory->size = image->pixel_size * image->extent[0] * image->extent[1] * image->extent[2];
  return CLOBJ_OK;
}

clobj_status clobj_image_wrap(clobj_owner *owner, cl_mem handle, clobj_memory **image,
                              clobj_error *error) {
  clobj_image_object *self;
  CLOBJ_TRY(clobj_memory_wrap(owner, handle, CLOBJ_CLASS_IMAGE, sizeof *self, &self, error));
  return clobj_object_finish(read_shape(self, error), self, image);
}

clobj_status clobj_image_check_kernel(const clobj_memory *image, const clobj_signature *signature,
                                      clobj_error *error) {
  if (image->kind != CL_MEM_OBJECT_IMAGE1D_BUFFER || !image->child.device->is_old_pocl)
    return CLOBJ_OK;

  size_t memories = 0;
  for (size_t i = 0; i < signature->count; i++) {
    const clobj_parameter *it = &signature->parameters[i];
    bool is_buffer = it->kind == CLOBJ_PARAMETER_POINTER && it->space != CLOBJ_SPACE_LOCAL;
    if (is_buffer || it->kind == CLOBJ_PARAMETER_IMAGE)
      memories++;
  }
  if (memories > 1)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "POCL %s crashes on a kernel whose only memory is an image1d_buffer; give "
                    "kernel %s a buffer too, or use POCL 7",
                    image->child.device->facts.driver_version, signature->name);
}
