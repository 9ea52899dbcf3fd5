/* Commands on a range of a buffer, or on a rectangular region of one. */
#include <clobj/buffer.h>

#include "object/memory.h"
#include "object/rect_copy.h"

#include <string.h>

/* The largest pattern that clEnqueueFillBuffer takes. */
#define MAX_PATTERN_BYTES 128

static clobj_status begin_on_buffer(clobj_command *command, clobj_queue *queue,
                                    const clobj_memory *buffer, const clobj_enqueue *how,
                                    clobj_error *error) {
  CLOBJ_TRY(clobj_child_check(clobj_context_of(queue), buffer, CLOBJ_CLASS_BUFFER, error));
  return clobj_command_begin(command, queue, how, error);
}

static clobj_status begin_transfer(clobj_command *command, clobj_queue *queue,
                                   const clobj_memory *buffer, clobj_array *array, bool reads,
                                   void **data, const clobj_enqueue *how, clobj_error *error) {
  CLOBJ_TRY(clobj_wait_for_array(array, how, error));
  CLOBJ_TRY(begin_on_buffer(command, queue, buffer, how, error));
  CLOBJ_TRY(clobj_check_elements(buffer->type, clobj_array_type(array), error));
  CLOBJ_TRY(clobj_memory_check_host(buffer, reads, !reads, error));
  return clobj_command_use(command, array, data, error);
}

static clobj_status begin_copy(clobj_command *command, clobj_queue *queue,
                               const clobj_memory *source, const clobj_memory *target,
                               const clobj_enqueue *how, clobj_error *error) {
  CLOBJ_TRY(begin_on_buffer(command, queue, source, how, error));
  CLOBJ_TRY(clobj_child_check(clobj_context_of(queue), target, CLOBJ_CLASS_BUFFER, error));
  return clobj_check_elements(target->type, source->type, error);
}

/* Fails if the offset or the size splits a scalar or a struct. Such a value is probably a count of
 * elements, given where bytes are meant. */
static clobj_status check_whole_scalars(const clobj_type *type, size_t offset, size_t size,
                                        clobj_error *error) {
  const clobj_layout *layout = type ? clobj_type_layout(type) : NULL;
  const clobj_type *unit = layout && layout->kind == CLOBJ_TYPE_VECTOR ? layout->element : type;
  size_t count;
  return clobj_count_elements(&unit, offset, size, &count, error);
}

static clobj_status check_range(const clobj_memory *buffer, size_t offset, size_t *size,
                                clobj_error *error) {
  CLOBJ_TRY(clobj_check_range(offset, size, buffer->size, "the buffer", error));
  return check_whole_scalars(buffer->type, offset, *size, error);
}

clobj_status clobj_buffer_create_array(const clobj_memory *buffer, size_t offset, size_t size,
                                       clobj_array **array, clobj_error *error) {
  const clobj_type *type = buffer->type;
  size_t count;
  CLOBJ_TRY(clobj_check_range(offset, &size, buffer->size, "the buffer", error));
  CLOBJ_TRY(clobj_count_elements(&type, offset, size, &count, error));
  return clobj_array_create(type, count, array, error);
}

static clobj_status transfer(clobj_queue *queue, clobj_memory *buffer, size_t offset, size_t size,
                             clobj_array *array, bool reads, const clobj_enqueue *how,
                             clobj_error *error) {
  clobj_command command;
  void *data;
  CLOBJ_TRY(begin_transfer(&command, queue, buffer, array, reads, &data, how, error));
  CLOBJ_TRY(clobj_check_range(0, &size, clobj_array_nbytes(array), "the array", error));
  CLOBJ_TRY(check_range(buffer, offset, &size, error));
  CLOBJ_TRY(clobj_memory_check_no_overlap(buffer, data, size, offset, error));

  cl_mem handle = clobj_handle(buffer);
  if (size == 0)
    return clobj_command_end_as_marker(&command, error);
  cl_bool blocks = clobj_command_driver_blocks(&command);
  if (reads)
    return CLOBJ_ENQUEUE(&command, error, clEnqueueReadBuffer, handle, blocks, offset, size, data);
  return CLOBJ_ENQUEUE(&command, error, clEnqueueWriteBuffer, handle, blocks, offset, size, data);
}

clobj_status clobj_queue_read_buffer(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                     size_t size, clobj_array *array, const clobj_enqueue *how,
                                     clobj_error *error) {
  return transfer(queue, buffer, offset, size, array, true, how, error);
}

clobj_status clobj_queue_write_buffer(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                      size_t size, clobj_array *array, const clobj_enqueue *how,
                                      clobj_error *error) {
  return transfer(queue, buffer, offset, size, array, false, how, error);
}

clobj_status clobj_queue_copy_buffer(clobj_queue *queue, clobj_memory *source, size_t source_offset,
                                     clobj_memory *target, size_t target_offset, size_t size,
                                     const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(begin_copy(&command, queue, source, target, how, error));
  CLOBJ_TRY(check_range(source, source_offset, &size, error));
  CLOBJ_TRY(check_range(target, target_offset, &size, error));

  size_t from = source->origin + source_offset, to = target->origin + target_offset;
  if (clobj_memory_root(source) == clobj_memory_root(target) && from < to + size &&
      to < from + size)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MEM_COPY_OVERLAP,
                           "the two ranges overlap; copy through another buffer");

  if (size == 0)
    return clobj_command_end_as_marker(&command, error);
  return CLOBJ_ENQUEUE(&command, error, clEnqueueCopyBuffer, clobj_handle(source),
                       clobj_handle(target), source_offset, target_offset, size);
}

/* OpenCL fills only with small patterns whose size is a power of two; others are written out. */
static clobj_status fill_by_writing(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                    size_t size, const char *pattern, size_t length,
                                    const clobj_enqueue *how, clobj_error *error) {
  clobj_array *bytes;
  char *data;
  clobj_enqueue nonblocking = how ? *how : (clobj_enqueue){0};
  if (nonblocking.blocking == CLOBJ_BLOCK_DEFAULT)
    nonblocking.blocking = CLOBJ_BLOCK_NEVER;
  CLOBJ_TRY(clobj_memory_check_host(buffer, false, true, error));
  CLOBJ_TRY(clobj_array_create(clobj_type_builtin(CLOBJ_UCHAR, 1), size, &bytes, error));

  clobj_command command;
  clobj_status status = clobj_command_begin(&command, queue, &nonblocking, error);
  if (status == CLOBJ_OK)
    status = clobj_command_use(&command, bytes, (void **)&data, error);
  if (status == CLOBJ_OK) {
    for (size_t done = 0; done < size; done += length)
      memcpy(data + done, pattern, length);
    status = CLOBJ_ENQUEUE(&command, error, clEnqueueWriteBuffer, clobj_handle(buffer), CL_FALSE,
                           offset, size, data);
  }
  clobj_release(bytes);
  return status;
}

clobj_status clobj_queue_fill_buffer(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                     size_t size, clobj_array *pattern, const clobj_enqueue *how,
                                     clobj_error *error) {
  clobj_command command;
  void *data;
  size_t length = clobj_array_nbytes(pattern);
  CLOBJ_TRY(clobj_array_data(pattern, &data, error));
  CLOBJ_TRY(begin_on_buffer(&command, queue, buffer, how, error));
  CLOBJ_TRY(clobj_check_elements(buffer->type, clobj_array_type(pattern), error));
  CLOBJ_TRY(check_range(buffer, offset, &size, error));

  if (length == 0 || size % length)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a pattern of %zu bytes does not divide %zu bytes", length, size);
  if (size == 0)
    return clobj_command_end_as_marker(&command, error);

  bool is_power_of_two = (length & (length - 1)) == 0;
  if (length > MAX_PATTERN_BYTES || !is_power_of_two || offset % length)
    return fill_by_writing(queue, buffer, offset, size, data, length, how, error);
  return CLOBJ_ENQUEUE(&command, error, clEnqueueFillBuffer, clobj_handle(buffer), data, length,
                       offset, size);
}

clobj_status clobj_queue_map_buffer(clobj_queue *queue, clobj_memory *buffer, size_t offset,
                                    size_t size, cl_map_flags flags, clobj_array **view,
                                    const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(begin_on_buffer(&command, queue, buffer, how, error));

  const clobj_type *type = buffer->type;
  size_t count;
  CLOBJ_TRY(clobj_check_range(offset, &size, buffer->size, "the buffer", error));
  CLOBJ_TRY(clobj_count_elements(&type, offset, size, &count, error));
  if (size == 0)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE, "a mapping cannot be empty");

  CLOBJ_TRY(clobj_mapping_begin(&command, buffer, flags, error));
  cl_int code;
  clobj_simulator_lock(queue->simulated);
  void *address = clEnqueueMapBuffer(command.handle, clobj_handle(buffer), CL_FALSE, flags, offset,
                                     size, CLOBJ_EVENT_ARGUMENTS(&command), &code);
  clobj_simulator_unlock(queue->simulated, code);
  return clobj_mapping_end(&command, code, "clEnqueueMapBuffer", buffer,
                           (clobj_mapped){clobj_handle(buffer), address, 0}, type, count, view,
                           error);
}

/* Replaces a pitch of 0 by that of packed data. Fails unless the region lies inside `total` bytes
 * and splits no scalar. */
static clobj_status check_rect(clobj_rect *rect, const size_t region[3], const clobj_type *type,
                               size_t total, const char *what, clobj_error *error) {
  if (!region[0] || !region[1] || !region[2])
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE, "a region cannot be empty");

  if (!rect->row_pitch)
    rect->row_pitch = region[0];
  size_t slice;
  bool outside = __builtin_mul_overflow(rect->row_pitch, region[1], &slice);
  if (!rect->slice_pitch)
    rect->slice_pitch = slice;
  if (rect->row_pitch < region[0] || rect->slice_pitch < slice ||
      rect->slice_pitch % rect->row_pitch)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "in %s, the row pitch must hold a row of the region, and the slice "
                           "pitch must be whole rows and hold all of them",
                           what);

  /* This finds the offset of the region's last byte. An overflow means that it lies outside. */
  const size_t pitches[3] = {1, rect->row_pitch, rect->slice_pitch};
  size_t last = 0;
  for (int i = 0; i < 3; i++) {
    size_t step;
    outside |= __builtin_add_overflow(rect->origin[i], region[i] - 1, &step);
    outside |= __builtin_mul_overflow(step, pitches[i], &step);
    outside |= __builtin_add_overflow(last, step, &last);
  }
  if (outside || last >= total)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "the region does not fit in the %zu bytes of %s", total, what);
  CLOBJ_TRY(check_whole_scalars(type, rect->origin[0], region[0], error));
  return check_whole_scalars(type, 0, rect->row_pitch, error);
}

#define RECT_ARGUMENTS(a, b, region)                                                               \
  (a).origin, (b).origin, region, (a).row_pitch, (a).slice_pitch, (b).row_pitch, (b).slice_pitch

static clobj_status transfer_rect(clobj_queue *queue, clobj_memory *buffer, clobj_rect in_buffer,
                                  clobj_array *array, clobj_rect in_array, const size_t region[3],
                                  bool reads, const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  void *data;
  CLOBJ_TRY(begin_transfer(&command, queue, buffer, array, reads, &data, how, error));
  CLOBJ_TRY(check_rect(&in_buffer, region, buffer->type, buffer->size, "the buffer", error));
  CLOBJ_TRY(
      check_rect(&in_array, region, buffer->type, clobj_array_nbytes(array), "the array", error));
  CLOBJ_TRY(
      clobj_memory_check_no_overlap(buffer, data, clobj_array_nbytes(array), CLOBJ_WHOLE, error));

  if (reads)
    return CLOBJ_ENQUEUE(&command, error, clEnqueueReadBufferRect, clobj_handle(buffer), CL_FALSE,
                         RECT_ARGUMENTS(in_buffer, in_array, region), data);
  return CLOBJ_ENQUEUE(&command, error, clEnqueueWriteBufferRect, clobj_handle(buffer), CL_FALSE,
                       RECT_ARGUMENTS(in_buffer, in_array, region), data);
}

clobj_status clobj_queue_read_buffer_rect(clobj_queue *queue, clobj_memory *buffer,
                                          clobj_rect in_buffer, clobj_array *array,
                                          clobj_rect in_array, const size_t region[3],
                                          const clobj_enqueue *how, clobj_error *error) {
  return transfer_rect(queue, buffer, in_buffer, array, in_array, region, true, how, error);
}

clobj_status clobj_queue_write_buffer_rect(clobj_queue *queue, clobj_memory *buffer,
                                           clobj_rect in_buffer, clobj_array *array,
                                           clobj_rect in_array, const size_t region[3],
                                           const clobj_enqueue *how, clobj_error *error) {
  return transfer_rect(queue, buffer, in_buffer, array, in_array, region, false, how, error);
}

clobj_status clobj_queue_copy_buffer_rect(clobj_queue *queue, clobj_memory *source,
                                          clobj_rect in_source, clobj_memory *target,
                                          clobj_rect in_target, const size_t region[3],
                                          const clobj_enqueue *how, clobj_error *error) {
  clobj_command command;
  CLOBJ_TRY(begin_copy(&command, queue, source, target, how, error));
  CLOBJ_TRY(check_rect(&in_source, region, source->type, source->size, "the source", error));
  CLOBJ_TRY(check_rect(&in_target, region, target->type, target->size, "the target", error));
  return clobj_rect_copy(&command, (clobj_rect_side){source, in_source},
                         (clobj_rect_side){target, in_target}, region, error);
}
