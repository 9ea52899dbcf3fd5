/* The commands that move an image's pixels. */
#include "discovery/platform.h"
#include "object/image.h"

#include <string.h>

/* A region that has been checked to lie inside its image, and its layout in host memory. */
typedef struct image_part {
  const clobj_image_object *image;
  cl_mem handle;
  size_t origin[3], size[3];
  size_t row_pitch, slice_pitch; /* as the driver takes them */
  size_t span;                   /* the bytes from the first pixel to the end of the last */
} image_part;

/* Checks the region against the image, and fills `it` as if the pixels were packed on the host. */
static clobj_status resolve_region(image_part *it, const clobj_memory *image,
                                   const clobj_region *region, clobj_error *error) {
  static const clobj_region whole;
  CLOBJ_TRY(clobj_child_check(clobj_context_of(image), image, CLOBJ_CLASS_IMAGE, error));
  if (!region)
    region = &whole;

  *it = (image_part){.image = (const clobj_image_object *)image, .handle = clobj_handle(image)};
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

static clobj_status check_pitch(size_t *pitch, size_t minimum, size_t pixel_size, const char *name,
                                clobj_error *error) {
  if (!*pitch)
    *pitch = minimum;
  if (*pitch >= minimum && *pitch % pixel_size == 0)
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                         "the %s must be a multiple of %zu bytes and at least %zu, not %zu", name,
                         pixel_size, minimum, *pitch);
}

/* Checks the host's pitches, which may be NULL, and stores them and the span that they give. */
static clobj_status apply_pitches(image_part *it, const clobj_pitch *given, clobj_error *error) {
  clobj_pitch pitch = given ? *given : (clobj_pitch){0};
  cl_mem_object_type kind = it->image->memory.kind;
  size_t pixel_size = it->image->pixel_size, row = it->size[0] * pixel_size, slice, all;

  /* The layers of a 1D array are its rows. Drivers differ on which pitch they use for them, so both
   * are made equal. */
  bool layered_rows = kind == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (layered_rows && pitch.slice)
    pitch = (clobj_pitch){.row = pitch.slice};
  CLOBJ_TRY(check_pitch(&pitch.row, row, pixel_size, "row pitch", error));
  bool overflow = __builtin_mul_overflow(pitch.row, it->size[1], &slice);
  if (!overflow)
    CLOBJ_TRY(check_pitch(&pitch.slice, slice, pixel_size, "slice pitch", error));
  if (overflow || __builtin_mul_overflow(pitch.slice, it->size[2], &all))
    return CLOBJ_FAIL(
        error, CLOBJ_ERROR_VALUE,
        "the row pitch or the slice pitch is so large that the size in bytes overflows");

  /* The span does not include the gaps after the last slice and the last row. */
  it->span = all - (pitch.slice - slice) - (pitch.row - row);
  it->row_pitch = pitch.row;
  bool has_slices = kind == CL_MEM_OBJECT_IMAGE3D || kind == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  if (layered_rows)
    it->slice_pitch = pitch.row;
  else if (has_slices)
    it->slice_pitch = pitch.slice;
  else
    it->slice_pitch = 0;
  return CLOBJ_OK;
}

static const clobj_type *element_type(const image_part *it) {
  return it->image->memory.type ? it->image->memory.type : clobj_type_builtin(CLOBJ_UCHAR, 1);
}

static size_t element_count(const image_part *it) {
  return it->span / clobj_type_size(element_type(it));
}

clobj_status clobj_image_create_array(const clobj_memory *image, const clobj_region *region,
                                      const clobj_pitch *pitch, clobj_array **array,
                                      clobj_error *error) {
  image_part it;
  CLOBJ_TRY(resolve_region(&it, image, region, error));
  CLOBJ_TRY(apply_pitches(&it, pitch, error));
  return clobj_array_create(element_type(&it), element_count(&it), array, error);
}

static clobj_status resolve_for_queue(image_part *it, const clobj_queue *queue,
                                      const clobj_memory *image, const clobj_region *region,
                                      clobj_error *error) {
  CLOBJ_TRY(clobj_child_check(clobj_context_of(queue), image, CLOBJ_CLASS_IMAGE, error));
  return resolve_region(it, image, region, error);
}

/* A byte in a buffer. A NULL buffer means that the command uses the image itself. */
typedef struct buffer_place {
  cl_mem buffer;
  size_t offset;
} buffer_place;

static bool is_rusticl(const clobj_queue *queue) {
  return clobj_device_of(queue)->platform->is_rusticl;
}

/* POCL 3.1 crashes on a copy between an image and a sub-buffer, and rusticl ignores the
 * sub-buffer's offset. So those two drivers are given the root buffer. */
static buffer_place place_in_buffer(const clobj_queue *queue, const clobj_memory *buffer,
                                    size_t offset) {
  if (!clobj_device_of(queue)->is_old_pocl && !is_rusticl(queue))
    return (buffer_place){clobj_handle(buffer), offset};
  return (buffer_place){clobj_memory_root(buffer), buffer->origin + offset};
}

/* For an image1d_buffer, the place in its buffer that a command must use instead of the image. POCL
 * 3.1 crashes on copying or filling such an image, and rusticl takes its origin for a number of
 * bytes. Other drivers and other images get a NULL buffer. */
static buffer_place storage_of(const clobj_queue *queue, const image_part *it) {
  const clobj_device *device = clobj_device_of(queue);
  if (!it->image->storage || !(device->is_old_pocl || device->platform->is_rusticl))
    return (buffer_place){0};

  size_t offset = it->origin[0] * it->image->pixel_size;
  if (it->image->memory.parent)
    return place_in_buffer(queue, it->image->memory.parent, offset);
  return (buffer_place){it->image->storage, offset};
}

static clobj_status transfer_storage(clobj_command *command, buffer_place storage, size_t size,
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
  image_part it;
  CLOBJ_TRY(resolve_for_queue(&it, queue, image, region, error));
  size_t packed = it.span, given = clobj_array_nbytes(array);
  CLOBJ_TRY(apply_pitches(&it, pitch, error));
  CLOBJ_TRY(clobj_memory_check_host(image, reads, !reads, error));
  CLOBJ_TRY(clobj_check_elements(image->type, clobj_array_type(array), error));

  /* A write without pitches must be given exactly the region's pixels, and no more. */
  bool has_pitches = pitch && (pitch->row || pitch->slice);
  bool exact = !reads && !has_pitches;
  if (given < it.span || (exact && given != packed))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "%zu x %zu x %zu pixels take %zu bytes, but the array has %zu",
                           it.size[0], it.size[1], it.size[2], it.span, given);

  clobj_command command;
  void *data;
  CLOBJ_TRY(clobj_wait_for_array(array, how, error));
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  CLOBJ_TRY(clobj_command_use(&command, array, &data, error));
  CLOBJ_TRY(clobj_memory_check_no_overlap(image, data, it.span, CLOBJ_WHOLE, error));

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

static cl_int enqueue_with_buffer(clobj_command *command, const image_part *it, buffer_place other,
                                  bool to_image) {
  if (to_image)
    return clEnqueueCopyBufferToImage(command->handle, other.buffer, it->handle, other.offset,
                                      it->origin, it->size, CLOBJ_EVENT_ARGUMENTS(command));
  return clEnqueueCopyImageToBuffer(command->handle, it->handle, other.buffer, it->origin, it->size,
                                    other.offset, CLOBJ_EVENT_ARGUMENTS(command));
}

static cl_int enqueue_between(clobj_command *command, const image_part *from,
                              const image_part *to) {
  return clEnqueueCopyImage(command->handle, from->handle, to->handle, from->origin, to->origin,
                            from->size, CLOBJ_EVENT_ARGUMENTS(command));
}

/* Copies between a 1D array and a buffer layer by layer. Each layer takes two steps: into `line`, a
 * temporary 1D image, and out of it. A step waits for the one before, and the last has the
 * command's event. */
static cl_int enqueue_by_layers(const clobj_command *command, const image_part *it, cl_mem line,
                                buffer_place other, bool to_image) {
  const image_part scratch = {.handle = line, .size = {it->size[0], 1, 1}};
  clobj_command step = *command;
  cl_event before = NULL, done = NULL;
  cl_int code = CL_SUCCESS;
  for (size_t i = 0, steps = 2 * it->size[1]; i < steps && code == CL_SUCCESS; i++) {
    image_part layer = {.handle = it->handle, .origin = {it->origin[0], it->origin[1] + i / 2}};
    memcpy(layer.size, scratch.size, sizeof layer.size);
    buffer_place row = {other.buffer, other.offset + i / 2 * (it->span / it->size[1])};
    step.event = i + 1 < steps ? &done : command->event;

    bool into_line = i % 2 == 0;
    if (to_image == into_line)
      code = enqueue_with_buffer(&step, &scratch, row, to_image);
    else if (to_image)
      code = enqueue_between(&step, &scratch, &layer);
    else
      code = enqueue_between(&step, &layer, &scratch);

    if (before)
      clReleaseEvent(before);
    before = code == CL_SUCCESS ? done : NULL;
    step.wait_count = 1;
    step.wait_list = &before;
  }
  return code;
}

static clobj_status copy_with_buffer(clobj_command *command, const image_part *it,
                                     buffer_place other, bool to_image, clobj_error *error) {
  cl_int code = enqueue_with_buffer(command, it, other, to_image);

  /* NVIDIA's driver refuses to copy any layer of a 1D array but the first, although that is
   * valid. */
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

/* Each side of the copy is its place in a buffer if it has one, and otherwise its part of an
 * image. */
static clobj_status copy(clobj_queue *queue, const image_part *from, buffer_place source,
                         const image_part *to, buffer_place target, const clobj_enqueue *how,
                         clobj_error *error) {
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

static bool overlap(const image_part *a, const image_part *b) {
  bool shared = a->handle == b->handle;
  for (size_t i = 0; i < 3; i++)
    shared &= a->origin[i] < b->origin[i] + b->size[i] && b->origin[i] < a->origin[i] + a->size[i];
  return shared;
}

clobj_status clobj_queue_copy_image(clobj_queue *queue, clobj_memory *source,
                                    const clobj_region *region, clobj_memory *target,
                                    const size_t target_origin[3], const clobj_enqueue *how,
                                    clobj_error *error) {
  image_part from, to;
  CLOBJ_TRY(resolve_for_queue(&from, queue, source, region, error));

  clobj_region target_region = {0};
  for (size_t i = 0; i < 3; i++) {
    target_region.origin[i] = target_origin ? target_origin[i] : 0;
    target_region.size[i] = from.size[i];
  }
  CLOBJ_TRY(resolve_for_queue(&to, queue, target, &target_region, error));

  if (from.image->format.image_channel_order != to.image->format.image_channel_order ||
      from.image->format.image_channel_data_type != to.image->format.image_channel_data_type)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_IMAGE_FORMAT_MISMATCH,
                           "a copy needs two images of the same format");
  if (overlap(&from, &to))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MEM_COPY_OVERLAP,
                           "the source and the target of the copy overlap");
  return copy(queue, &from, storage_of(queue, &from), &to, storage_of(queue, &to), how, error);
}

static clobj_status resolve_with_buffer(image_part *it, const clobj_queue *queue,
                                        const clobj_memory *image, const clobj_region *region,
                                        const clobj_memory *buffer, size_t offset,
                                        clobj_error *error) {
  CLOBJ_TRY(resolve_for_queue(it, queue, image, region, error));
  CLOBJ_TRY(clobj_child_check(clobj_context_of(queue), buffer, CLOBJ_CLASS_BUFFER, error));
  CLOBJ_TRY(clobj_check_elements(image->type, buffer->type, error));
  if (it->image->storage == clobj_handle(buffer))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MEM_COPY_OVERLAP,
                           "this buffer holds the image's own pixels; copy with another buffer");
  return clobj_check_range(offset, &it->span, buffer->size, "the buffer", error);
}

clobj_status clobj_queue_copy_image_to_buffer(clobj_queue *queue, clobj_memory *image,
                                              const clobj_region *region, clobj_memory *buffer,
                                              size_t offset, const clobj_enqueue *how,
                                              clobj_error *error) {
  image_part it;
  CLOBJ_TRY(resolve_with_buffer(&it, queue, image, region, buffer, offset, error));
  return copy(queue, &it, storage_of(queue, &it), &it, place_in_buffer(queue, buffer, offset), how,
              error);
}

clobj_status clobj_queue_copy_buffer_to_image(clobj_queue *queue, clobj_memory *buffer,
                                              size_t offset, clobj_memory *image,
                                              const clobj_region *region, const clobj_enqueue *how,
                                              clobj_error *error) {
  image_part it;
  CLOBJ_TRY(resolve_with_buffer(&it, queue, image, region, buffer, offset, error));
  return copy(queue, &it, place_in_buffer(queue, buffer, offset), &it, storage_of(queue, &it), how,
              error);
}

/* The type in which clEnqueueFillImage takes the color for this channel type. */
static clobj_scalar color_scalar(cl_channel_type channel) {
  if (channel >= CL_SIGNED_INT8 && channel <= CL_SIGNED_INT32)
    return CLOBJ_INT;
  if (channel >= CL_UNSIGNED_INT8 && channel <= CL_UNSIGNED_INT32)
    return CLOBJ_UINT;
  return CLOBJ_FLOAT;
}

/* Replaces a color by the bytes of a pixel in the format of `like`. The driver does the conversion,
 * by filling a temporary image of one pixel. */
static clobj_status encode_color(const clobj_image_object *like, cl_uint4 *color,
                                 clobj_error *error) {
  static const size_t origin[3], one[3] = {1, 1, 1};
  clobj_context *context = like->memory.child.context;
  clobj_image_shape shape = {.type = CL_MEM_OBJECT_IMAGE1D, .format = like->format, .width = 1};
  cl_command_queue queue;
  clobj_memory *image;
  CLOBJ_TRY(clobj_context_internal_queue(context, &queue, error));
  CLOBJ_TRY(clobj_image_create(context, &shape, 0, NULL, &image, error));

  clobj_status status = CLOBJ_CALL(error, clEnqueueFillImage, queue, clobj_handle(image), color,
                                   origin, one, 0, NULL, NULL);
  if (status == CLOBJ_OK)
    status = CLOBJ_CALL(error, clEnqueueReadImage, queue, clobj_handle(image), CL_TRUE, origin, one,
                        0, 0, color, 0, NULL, NULL);
  clobj_release(image);
  return status;
}

clobj_status clobj_queue_fill_image(clobj_queue *queue, clobj_memory *image,
                                    const clobj_region *region, const clobj_number color[4],
                                    const clobj_enqueue *how, clobj_error *error) {
  image_part it;
  CLOBJ_TRY(resolve_for_queue(&it, queue, image, region, error));

  clobj_scalar scalar = color_scalar(it.image->format.image_channel_data_type);
  cl_uint4 stored;
  for (size_t i = 0; i < 4; i++)
    CLOBJ_TRY(clobj_number_store(color[i], scalar, &stored.s[i], error));

  buffer_place storage = storage_of(queue, &it);
  if (storage.buffer)
    CLOBJ_TRY(encode_color(it.image, &stored, error));

  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  if (storage.buffer)
    return CLOBJ_ENQUEUE(&command, error, clEnqueueFillBuffer, storage.buffer, &stored,
                         it.image->pixel_size, storage.offset, it.span);
  return CLOBJ_ENQUEUE(&command, error, clEnqueueFillImage, it.handle, &stored, it.origin, it.size);
}

static clobj_status map_storage(clobj_command *command, clobj_memory *image, const image_part *it,
                                cl_map_flags flags, clobj_array **view, clobj_pitch *pitch,
                                clobj_error *error) {
  buffer_place storage = storage_of(command->queue, it);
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
  image_part it;

  clobj_command command;
  CLOBJ_TRY(resolve_for_queue(&it, queue, image, region, error));
  CLOBJ_TRY(clobj_command_begin(&command, queue, how, error));
  CLOBJ_TRY(clobj_mapping_begin(&command, image, flags, error));

  if (it.image->storage && is_rusticl(queue))
    return map_storage(&command, image, &it, flags, view, pitch, error);

  /* rusticl ignores the first layer of a 1D array's region, so there all of the array is mapped. */
  image_part mapped = it;
  bool from_start = is_rusticl(queue) && image->kind == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (from_start) {
    CLOBJ_TRY(resolve_region(&mapped, image, NULL, error));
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

  /* If the driver's pitches are invalid, the span stays that of packed pixels, which is sure to be
   * mapped. */
  if (code == CL_SUCCESS && apply_pitches(&it, &found, NULL) == CLOBJ_OK)
    found = (clobj_pitch){it.row_pitch, it.slice_pitch};
  if (pitch)
    *pitch = found;

  size_t skipped_bytes = 0;
  if (from_start)
    skipped_bytes = it.origin[0] * it.image->pixel_size + it.origin[1] * it.row_pitch;
  return clobj_mapping_end(&command, code, "clEnqueueMapImage", image,
                           (clobj_mapped){it.handle, address, skipped_bytes}, element_type(&it),
                           element_count(&it), view, error);
}
