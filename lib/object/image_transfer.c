/* The commands that move an image's pixels. */
#include "discovery/platform.h"
#include "object/image.h"

#include <string.h>

/* A region that lies inside its image, and how it lies in host memory. */
typedef struct part {
  const clobj_pixels *image;
  cl_mem handle;
  size_t origin[3], size[3];
  size_t row_pitch, slice_pitch; /* as the driver takes them */
  size_t span;                   /* the bytes from the first pixel to the end of the last */
} part;

static clobj_status locate(part *it, const clobj_memory *image, const clobj_region *region,
                           clobj_error *error) {
  static const clobj_region whole;
  CLOBJ_TRY(clobj_child_check(clobj_context_of(image), image, CLOBJ_CLASS_IMAGE, error));
  region = region ? region : &whole;
  *it = (part){.image = (const clobj_pixels *)image, .handle = clobj_handle(image)};
  it->span = it->image->pixel_size;
  for (size_t i = 0; i < 3; i++) {
    size_t extent = it->image->extent[i], origin = region->origin[i], size = region->size[i];
    if (origin >= extent || size > extent - origin)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                             "in %c the image has %zu pixels, so %zu from %zu on lie outside it",
                             "xyz"[i], extent, size ? size : 1, origin);
    it->origin[i] = origin;
    it->size[i] = size ? size : extent - origin;
    it->span *= it->size[i];
  }
  return CLOBJ_OK;
}

static clobj_status check_pitch(size_t *pitch, size_t least, size_t pixel_size, const char *name,
                                clobj_error *error) {
  *pitch = *pitch ? *pitch : least;
  if (*pitch >= least && *pitch % pixel_size == 0)
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                         "the %s must be a multiple of %zu bytes and at least %zu, not %zu", name,
                         pixel_size, least, *pitch);
}

static clobj_status lay_out(part *it, const clobj_pitch *given, clobj_error *error) {
  clobj_pitch pitch = given ? *given : (clobj_pitch){0};
  cl_mem_object_type kind = it->image->memory.kind;
  size_t pixel_size = it->image->pixel_size, row = it->size[0] * pixel_size, slice, all;
  /* The layers of a 1D array are its rows, and drivers differ on which pitch they go by. */
  bool layered_rows = kind == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (layered_rows && pitch.slice)
    pitch = (clobj_pitch){.row = pitch.slice};
  CLOBJ_TRY(check_pitch(&pitch.row, row, pixel_size, "row pitch", error));
  bool overflow = __builtin_mul_overflow(pitch.row, it->size[1], &slice);
  if (!overflow)
    CLOBJ_TRY(check_pitch(&pitch.slice, slice, pixel_size, "slice pitch", error));
  if (overflow || __builtin_mul_overflow(pitch.slice, it->size[2], &all))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "these pitches reach beyond any memory");
  it->span = all - (pitch.slice - slice) - (pitch.row - row);
  it->row_pitch = pitch.row;
  bool has_slices = kind == CL_MEM_OBJECT_IMAGE3D || kind == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  it->slice_pitch = layered_rows ? pitch.row : has_slices ? pitch.slice : 0;
  return CLOBJ_OK;
}

static const clobj_type *element_type(const part *it) {
  return it->image->memory.type ? it->image->memory.type : clobj_type_builtin(CLOBJ_UCHAR, 1);
}

static size_t element_count(const part *it) { return it->span / clobj_type_size(element_type(it)); }

clobj_status clobj_image_create_array(const clobj_memory *image, const clobj_region *region,
                                      const clobj_pitch *pitch, clobj_array **array,
                                      clobj_error *error) {
  part it;
  CLOBJ_TRY(locate(&it, image, region, error));
  CLOBJ_TRY(lay_out(&it, pitch, error));
  return clobj_array_create(element_type(&it), element_count(&it), array, error);
}

static clobj_status locate_for(part *it, const clobj_queue *queue, const clobj_memory *image,
                               const clobj_region *region, clobj_error *error) {
  CLOBJ_TRY(clobj_child_check(clobj_context_of(queue), image, CLOBJ_CLASS_IMAGE, error));
  return locate(it, image, region, error);
}

/* A place in a buffer; the buffer is NULL where a command goes through an image instead. */
typedef struct linear {
  cl_mem buffer;
  size_t offset;
} linear;

static bool is_rusticl(const clobj_queue *queue) {
  return clobj_device_of(queue)->platform->is_rusticl;
}

/* POCL 3.1 crashes on copying between an image and a sub-buffer, and rusticl ignores where that
 * starts, so on those two the root buffer is named. */
static linear linear_in(const clobj_queue *queue, const clobj_memory *buffer, size_t offset) {
  if (!clobj_device_of(queue)->is_old_pocl && !is_rusticl(queue))
    return (linear){clobj_handle(buffer), offset};
  return (linear){clobj_memory_root(buffer), buffer->origin + offset};
}

/* POCL 3.1 crashes on copying or filling an image that lies in a buffer, and rusticl takes its
 * origin for a number of bytes. On those two, commands go through the buffer. */
static linear storage_of(const clobj_queue *queue, const part *it) {
  const clobj_device *device = clobj_device_of(queue);
  if (!it->image->storage || !(device->is_old_pocl || device->platform->is_rusticl))
    return (linear){0};

  size_t offset = it->origin[0] * it->image->pixel_size;
  if (it->image->memory.parent)
    return linear_in(queue, it->image->memory.parent, offset);
  return (linear){it->image->storage, offset};
}

static clobj_status transfer_storage(clobj_command *command, linear storage, size_t size,
                                     void *data, bool reads, clobj_error *error) {
  if (reads)
    return CLOBJ_ENQUEUE(command, error, clEnqueueReadBuffer, storage.buffer, CL_FALSE,
                         storage.offset, size, data);
  return CLOBJ_ENQUEUE(command, error, clEnqueueWriteBuffer, storage.buffer, CL_FALSE,
                       storage.offset, size, data);
}

static clobj_status transfer(clobj_queue *queue, clobj_memory *image, const clobj_region *region,
                             clobj_array *array, const clobj_pitch *pitch, bool reads,
                             const clobj_enqueue *how, clobj_error *error) {
  part it;
  CLOBJ_TRY(locate_for(&it, queue, image, region, error));
  size_t packed = it.span, given = clobj_array_nbytes(array);
  CLOBJ_TRY(lay_out(&it, pitch, error));
  CLOBJ_TRY(clobj_memory_check_host(image, reads, !reads, error));
  CLOBJ_TRY(clobj_check_elements(image->type, clobj_array_type(array), error));
  bool exact = !reads && !(pitch && (pitch->row || pitch->slice));
  if (given < it.span || (exact && given != packed))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "%zu x %zu x %zu pixels take %zu bytes, but the array has %zu",
                           it.size[0], it.size[1], it.size[2], it.span, given);
  clobj_command command;
  void *data;
  CLOBJ_TRY(clobj_wait_for_array(array, how, error));
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  CLOBJ_TRY(clobj_command_use(&command, array, &data, error));
  CLOBJ_TRY(clobj_memory_check_apart(image, data, it.span, CLOBJ_WHOLE, error));
  if (it.image->storage && is_rusticl(queue))
    return transfer_storage(&command, storage_of(queue, &it), it.span, data, reads, error);
  if (reads)
    return CLOBJ_ENQUEUE(&command, error, clEnqueueReadImage, it.handle, CL_FALSE, it.origin,
                         it.size, it.row_pitch, it.slice_pitch, data);
  return CLOBJ_ENQUEUE(&command, error, clEnqueueWriteImage, it.handle, CL_FALSE, it.origin,
                       it.size, it.row_pitch, it.slice_pitch, data);
}

clobj_status clobj_queue_read_image(clobj_queue *queue, clobj_memory *image,
                                    const clobj_region *region, clobj_array *array,
                                    const clobj_pitch *pitch, const clobj_enqueue *how,
                                    clobj_error *error) {
  return transfer(queue, image, region, array, pitch, true, how, error);
}

clobj_status clobj_queue_write_image(clobj_queue *queue, clobj_memory *image,
                                     const clobj_region *region, clobj_array *array,
                                     const clobj_pitch *pitch, const clobj_enqueue *how,
                                     clobj_error *error) {
  return transfer(queue, image, region, array, pitch, false, how, error);
}

static cl_int enqueue_with_buffer(clobj_command *command, const part *it, linear other,
                                  bool to_image) {
  if (to_image)
    return clEnqueueCopyBufferToImage(command->handle, other.buffer, it->handle, other.offset,
                                      it->origin, it->size, CLOBJ_EVENT_ARGUMENTS(command));
  return clEnqueueCopyImageToBuffer(command->handle, it->handle, other.buffer, it->origin, it->size,
                                    other.offset, CLOBJ_EVENT_ARGUMENTS(command));
}

static cl_int enqueue_between(clobj_command *command, const part *from, const part *to) {
  return clEnqueueCopyImage(command->handle, from->handle, to->handle, from->origin, to->origin,
                            from->size, CLOBJ_EVENT_ARGUMENTS(command));
}

/* Each layer takes two steps through `line`, a 1D image. A step waits for the one before, and the
 * last has the command's event. */
static cl_int enqueue_by_layers(const clobj_command *command, const part *it, cl_mem line,
                                linear other, bool to_image) {
  const part scratch = {.handle = line, .size = {it->size[0], 1, 1}};
  clobj_command step = *command;
  cl_event before = NULL, done = NULL;
  cl_int code = CL_SUCCESS;
  for (size_t i = 0, steps = 2 * it->size[1]; i < steps && code == CL_SUCCESS; i++) {
    part layer = {.handle = it->handle, .origin = {it->origin[0], it->origin[1] + i / 2}};
    memcpy(layer.size, scratch.size, sizeof layer.size);
    linear row = {other.buffer, other.offset + i / 2 * (it->span / it->size[1])};
    step.event = i + 1 < steps ? &done : command->event;
    if (to_image == (i % 2 == 0))
      code = enqueue_with_buffer(&step, &scratch, row, to_image);
    else
      code = enqueue_between(&step, to_image ? &scratch : &layer, to_image ? &layer : &scratch);
    if (before)
      clReleaseEvent(before);
    before = code == CL_SUCCESS ? done : NULL;
    step.wait_count = 1;
    step.wait_list = &before;
  }
  return code;
}

static clobj_status copy_with_buffer(clobj_command *command, const part *it, linear other,
                                     bool to_image, clobj_error *error) {
  cl_int code = enqueue_with_buffer(command, it, other, to_image);
  /* NVIDIA's driver refuses any layer but the first, though the arguments are sound. */
  if (code == CL_INVALID_VALUE && it->image->memory.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = it->size[0]};
    cl_mem line = clCreateImage(clobj_handle(clobj_context_of(command->queue)), CL_MEM_READ_WRITE,
                                &it->image->format, &shape, NULL, &code);
    CLOBJ_TRY(clobj_driver_status(code, "clCreateImage", error));
    code = enqueue_by_layers(command, it, line, other, to_image);
    clReleaseMemObject(line);
  }
  return clobj_command_end(
      command, code, to_image ? "clEnqueueCopyBufferToImage" : "clEnqueueCopyImageToBuffer", error);
}

static clobj_status copy(clobj_queue *queue, const part *from, linear source, const part *to,
                         linear target, const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  if (source.buffer && target.buffer)
    return CLOBJ_ENQUEUE(&command, error, clEnqueueCopyBuffer, source.buffer, target.buffer,
                         source.offset, target.offset, from->span);
  if (source.buffer)
    return copy_with_buffer(&command, to, source, true, error);
  if (target.buffer)
    return copy_with_buffer(&command, from, target, false, error);
  return CLOBJ_ENQUEUE(&command, error, clEnqueueCopyImage, from->handle, to->handle, from->origin,
                       to->origin, from->size);
}

static bool overlap(const part *a, const part *b) {
  bool shared = a->handle == b->handle;
  for (size_t i = 0; i < 3; i++)
    shared &= a->origin[i] < b->origin[i] + b->size[i] && b->origin[i] < a->origin[i] + a->size[i];
  return shared;
}

clobj_status clobj_queue_copy_image(clobj_queue *queue, clobj_memory *source,
                                    const clobj_region *region, clobj_memory *target,
                                    const size_t target_origin[3], const clobj_enqueue *how,
                                    clobj_error *error) {
  part from, to;
  CLOBJ_TRY(locate_for(&from, queue, source, region, error));
  clobj_region landing = {0};
  for (size_t i = 0; i < 3; i++) {
    landing.origin[i] = target_origin ? target_origin[i] : 0;
    landing.size[i] = from.size[i];
  }
  CLOBJ_TRY(locate_for(&to, queue, target, &landing, error));
  if (from.image->format.image_channel_order != to.image->format.image_channel_order ||
      from.image->format.image_channel_data_type != to.image->format.image_channel_data_type)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_IMAGE_FORMAT_MISMATCH,
                           "a copy needs two images of the same format");
  if (overlap(&from, &to))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MEM_COPY_OVERLAP,
                           "the source and the target of the copy overlap");
  return copy(queue, &from, storage_of(queue, &from), &to, storage_of(queue, &to), how, error);
}

static clobj_status locate_with_buffer(part *it, const clobj_queue *queue,
                                       const clobj_memory *image, const clobj_region *region,
                                       const clobj_memory *buffer, size_t offset,
                                       clobj_error *error) {
  CLOBJ_TRY(locate_for(it, queue, image, region, error));
  CLOBJ_TRY(clobj_child_check(clobj_context_of(queue), buffer, CLOBJ_CLASS_BUFFER, error));
  CLOBJ_TRY(clobj_check_elements(image->type, buffer->type, error));
  if (it->image->storage == clobj_handle(buffer))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MEM_COPY_OVERLAP,
                           "the image lies in this very buffer");
  return clobj_check_range(offset, &it->span, buffer->size, "the buffer", error);
}

clobj_status clobj_queue_copy_image_to_buffer(clobj_queue *queue, clobj_memory *image,
                                              const clobj_region *region, clobj_memory *buffer,
                                              size_t offset, const clobj_enqueue *how,
                                              clobj_error *error) {
  part it;
  CLOBJ_TRY(locate_with_buffer(&it, queue, image, region, buffer, offset, error));
  return copy(queue, &it, storage_of(queue, &it), &it, linear_in(queue, buffer, offset), how,
              error);
}

clobj_status clobj_queue_copy_buffer_to_image(clobj_queue *queue, clobj_memory *buffer,
                                              size_t offset, clobj_memory *image,
                                              const clobj_region *region, const clobj_enqueue *how,
                                              clobj_error *error) {
  part it;
  CLOBJ_TRY(locate_with_buffer(&it, queue, image, region, buffer, offset, error));
  return copy(queue, &it, linear_in(queue, buffer, offset), &it, storage_of(queue, &it), how,
              error);
}

static clobj_scalar color_scalar(cl_channel_type channel) {
  if (channel >= CL_SIGNED_INT8 && channel <= CL_SIGNED_INT32)
    return CLOBJ_INT;
  return channel >= CL_UNSIGNED_INT8 && channel <= CL_UNSIGNED_INT32 ? CLOBJ_UINT : CLOBJ_FLOAT;
}

/* Has the driver turn a color into a pixel, in an image of one. */
static clobj_status encode(const clobj_pixels *like, cl_uint4 *color, clobj_error *error) {
  static const size_t origin[3], one[3] = {1, 1, 1};
  clobj_context *context = like->memory.child.context;
  clobj_image_shape shape = {.type = CL_MEM_OBJECT_IMAGE1D, .format = like->format, .width = 1};
  cl_command_queue service;
  clobj_memory *image;
  CLOBJ_TRY(clobj_context_internal_queue(context, &service, error));
  CLOBJ_TRY(clobj_image_create(context, &shape, 0, NULL, &image, error));
  clobj_status status = CLOBJ_CALL(error, clEnqueueFillImage, service, clobj_handle(image), color,
                                   origin, one, 0, NULL, NULL);
  if (status == CLOBJ_OK)
    status = CLOBJ_CALL(error, clEnqueueReadImage, service, clobj_handle(image), CL_TRUE, origin,
                        one, 0, 0, color, 0, NULL, NULL);
  clobj_release(image);
  return status;
}

clobj_status clobj_queue_fill_image(clobj_queue *queue, clobj_memory *image,
                                    const clobj_region *region, const clobj_number color[4],
                                    const clobj_enqueue *how, clobj_error *error) {
  part it;
  CLOBJ_TRY(locate_for(&it, queue, image, region, error));
  clobj_scalar scalar = color_scalar(it.image->format.image_channel_data_type);
  cl_uint4 stored;
  for (size_t i = 0; i < 4; i++)
    CLOBJ_TRY(clobj_number_store(color[i], scalar, &stored.s[i], error));
  linear storage = storage_of(queue, &it);
  if (storage.buffer)
    CLOBJ_TRY(encode(it.image, &stored, error));
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  if (storage.buffer)
    return CLOBJ_ENQUEUE(&command, error, clEnqueueFillBuffer, storage.buffer, &stored,
                         it.image->pixel_size, storage.offset, it.span);
  return CLOBJ_ENQUEUE(&command, error, clEnqueueFillImage, it.handle, &stored, it.origin, it.size);
}

static clobj_status map_storage(clobj_command *command, clobj_memory *image, const part *it,
                                cl_map_flags flags, clobj_array **view, clobj_pitch *pitch,
                                clobj_error *error) {
  linear storage = storage_of(command->queue, it);
  cl_int code;
  void *address =
      clEnqueueMapBuffer(command->handle, storage.buffer, CL_FALSE, flags, storage.offset, it->span,
                         CLOBJ_EVENT_ARGUMENTS(command), &code);
  if (pitch)
    *pitch = (clobj_pitch){.row = it->span};
  return clobj_mapping_end(command, code, "clEnqueueMapBuffer", image,
                           (clobj_mapped){storage.buffer, address, 0}, element_type(it),
                           element_count(it), view, error);
}

clobj_status clobj_queue_map_image(clobj_queue *queue, clobj_memory *image,
                                   const clobj_region *region, cl_map_flags flags,
                                   clobj_array **view, clobj_pitch *pitch, const clobj_enqueue *how,
                                   clobj_error *error) {
  part it;
  clobj_command command;
  CLOBJ_TRY(locate_for(&it, queue, image, region, error));
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  CLOBJ_TRY(clobj_mapping_begin(&command, image, flags, error));
  if (it.image->storage && is_rusticl(queue))
    return map_storage(&command, image, &it, flags, view, pitch, error);

  /* rusticl ignores the first layer of a 1D array's region, so there all of the array is mapped. */
  part mapped = it;
  bool from_start = is_rusticl(queue) && image->kind == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (from_start) {
    CLOBJ_TRY(locate(&mapped, image, NULL, error));
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
      flags = CL_MAP_WRITE;
  }

  cl_int code;
  clobj_pitch found = {0};
  clobj_simulator_lock(queue->simulated);
  void *address =
      clEnqueueMapImage(command.handle, it.handle, CL_FALSE, flags, mapped.origin, mapped.size,
                        &found.row, &found.slice, CLOBJ_EVENT_ARGUMENTS(&command), &code);
  clobj_simulator_unlock(queue->simulated, code);
  /* Pitches that make no sense leave the span as it was, which is the least that is mapped. */
  if (code == CL_SUCCESS && lay_out(&it, &found, NULL) == CLOBJ_OK)
    found = (clobj_pitch){it.row_pitch, it.slice_pitch};
  if (pitch)
    *pitch = found;
  size_t skip = from_start ? it.origin[0] * it.image->pixel_size + it.origin[1] * it.row_pitch : 0;
  return clobj_mapping_end(&command, code, "clEnqueueMapImage", image,
                           (clobj_mapped){it.handle, address, skip}, element_type(&it),
                           element_count(&it), view, error);
}
