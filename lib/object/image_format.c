/* Image formats: how the host holds their pixels, and which ones a context has. */
#include <clobj/names.h>

#include "object/image.h"

static const struct {
  cl_channel_type channel;
  clobj_scalar scalar;
  bool packed; /* one scalar holds all the channels */
} channel_types[] = {
    {CL_SNORM_INT8, CLOBJ_CHAR, false},       {CL_SNORM_INT16, CLOBJ_SHORT, false},
    {CL_UNORM_INT8, CLOBJ_UCHAR, false},      {CL_UNORM_INT16, CLOBJ_USHORT, false},
    {CL_SIGNED_INT8, CLOBJ_CHAR, false},      {CL_SIGNED_INT16, CLOBJ_SHORT, false},
    {CL_SIGNED_INT32, CLOBJ_INT, false},      {CL_UNSIGNED_INT8, CLOBJ_UCHAR, false},
    {CL_UNSIGNED_INT16, CLOBJ_USHORT, false}, {CL_UNSIGNED_INT32, CLOBJ_UINT, false},
    {CL_HALF_FLOAT, CLOBJ_HALF, false},       {CL_FLOAT, CLOBJ_FLOAT, false},
    {CL_UNORM_SHORT_565, CLOBJ_USHORT, true}, {CL_UNORM_SHORT_555, CLOBJ_USHORT, true},
    {CL_UNORM_INT_101010, CLOBJ_UINT, true},  {CL_UNORM_INT_101010_2, CLOBJ_UINT, true}};

/* Drivers disagree on whether the ignored channel of CL_Rx and CL_RGx takes room. Here it takes
 * none, and clobj_image_check_size refuses a driver that thinks otherwise. */
static const struct {
  cl_channel_order order;
  unsigned channels; /* 0 for an order that is only ever packed */
} channel_orders[] = {{CL_R, 1},     {CL_A, 1},    {CL_INTENSITY, 1}, {CL_LUMINANCE, 1},
                      {CL_DEPTH, 1}, {CL_RG, 2},   {CL_RA, 2},        {CL_RGB, 0},
                      {CL_RGBx, 0},  {CL_sRGB, 3}, {CL_RGBA, 4},      {CL_BGRA, 4},
                      {CL_ARGB, 4},  {CL_ABGR, 4}, {CL_sRGBA, 4},     {CL_sBGRA, 4},
                      {CL_Rx, 1},    {CL_RGx, 2},  {CL_sRGBx, 4}};

clobj_status clobj_image_pixel(cl_image_format format, const clobj_type **type, size_t *size,
                               clobj_error *error) {
  size_t order = 0, kind = 0;
  while (order < COUNT_OF(channel_orders) &&
         channel_orders[order].order != format.image_channel_order)
    order++;
  while (kind < COUNT_OF(channel_types) &&
         channel_types[kind].channel != format.image_channel_data_type)
    kind++;

  size_t lanes = 0;
  if (order < COUNT_OF(channel_orders) && kind < COUNT_OF(channel_types))
    lanes = channel_types[kind].packed ? 1 : channel_orders[order].channels;
  if (!lanes) {
    const char *first = clobj_name_of(CLOBJ_NAMES_CHANNEL_ORDER, format.image_channel_order);
    const char *second = clobj_name_of(CLOBJ_NAMES_CHANNEL_TYPE, format.image_channel_data_type);
    return CLOBJ_FAIL_CODE(
        error, CLOBJ_ERROR_UNSUPPORTED, CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "no image can have the format %s, %s; the context lists its supported image formats",
        first ? first : "(unknown)", second ? second : "(unknown)");
  }

  clobj_scalar scalar = channel_types[kind].scalar;
  /* A vector of three is padded and a pixel of three is not, so such pixels are held as scalars. */
  *type = clobj_type_builtin(scalar, lanes == 3 ? 1 : lanes);
  *size = lanes * clobj_type_size(clobj_type_builtin(scalar, 1));
  return CLOBJ_OK;
}

/* The driver is asked about an image of one pixel, because the real one is created from pixels of
 * the size that is in question. */
clobj_status clobj_image_check_size(clobj_context *context, cl_image_format format, size_t size,
                                    clobj_error *error) {
  cl_channel_order order = format.image_channel_order;
  if (order != CL_Rx && order != CL_RGx && order != CL_sRGBx)
    return CLOBJ_OK;

  cl_int code;
  cl_image_desc one_pixel = {CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
  cl_mem probe =
      clCreateImage(clobj_handle(context), CL_MEM_READ_ONLY, &format, &one_pixel, NULL, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateImage", error));

  size_t actual = 0;
  clobj_status status = CLOBJ_QUERY(error, clGetImageInfo, &actual, probe, CL_IMAGE_ELEMENT_SIZE);
  clReleaseMemObject(probe);
  if (status != CLOBJ_OK || actual == size)
    return status;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_UNSUPPORTED, CL_IMAGE_FORMAT_NOT_SUPPORTED,
                         "this driver's pixels of the order %s have %zu bytes, and not %zu",
                         clobj_name_of(CLOBJ_NAMES_CHANNEL_ORDER, order), actual, size);
}

/* Drops the formats whose pixels have no known layout. */
static size_t keep_known(cl_image_format *formats, size_t count) {
  const clobj_type *type;
  size_t size, kept = 0;
  for (size_t i = 0; i < count; i++)
    if (clobj_image_pixel(formats[i], &type, &size, NULL) == CLOBJ_OK)
      formats[kept++] = formats[i];
  return kept;
}

static clobj_status require_images(const clobj_context *context, cl_mem_flags flags,
                                   clobj_error *error) {
  for (size_t i = 0; i < context->device_count; i++)
    if (!clobj_device_facts_of(context->devices[i])->dialect.images)
      return clobj_device_require(context->devices[i], 0, "image support", "an image", error);
  if (flags & CL_MEM_KERNEL_READ_AND_WRITE)
    return clobj_context_require(context, 200, NULL, "kernel_read_and_write", error);
  return CLOBJ_OK;
}

clobj_status clobj_image_formats(clobj_context *context, cl_mem_object_type type,
                                 cl_mem_flags flags, cl_image_format **formats, size_t *count,
                                 clobj_error *error) {
  if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    const char *name = clobj_name_of(CLOBJ_NAMES_MEM_TYPE, type);
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_IMAGE_DESCRIPTOR,
                           "%s is not a type of image", name ? name : "this");
  }
  CLOBJ_TRY(require_images(context, flags, error));

  flags &= CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_KERNEL_READ_AND_WRITE;
  if (!flags)
    flags = CL_MEM_READ_WRITE;

  cl_context handle = clobj_handle(context);
  cl_uint found = 0;
  CLOBJ_TRY(CLOBJ_CALL(error, clGetSupportedImageFormats, handle, flags, type, 0, NULL, &found));
  cl_image_format *list = clobj_allocate(found, sizeof *list, error);
  if (!list)
    return CLOBJ_ERROR_MEMORY;

  clobj_status status =
      found ? CLOBJ_CALL(error, clGetSupportedImageFormats, handle, flags, type, found, list, NULL)
            : CLOBJ_OK;
  if (status != CLOBJ_OK) {
    free(list);
    return status;
  }

  *formats = list;
  *count = keep_known(list, found);
  return CLOBJ_OK;
}
