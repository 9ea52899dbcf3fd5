#include "object/rect_copy.h"

#include "discovery/platform.h"

/* Where a row of the region starts in the root buffer. Rows are counted through all slices. */
static size_t row_start(const clobj_rect_side *side, const size_t region[3], size_t row) {
  const clobj_rect *rect = &side->rect;
  return side->buffer->origin + rect->origin[0] +
         (rect->origin[1] + row % region[1]) * rect->row_pitch +
         (rect->origin[2] + row / region[1]) * rect->slice_pitch;
}

/* Each side's rows are in ascending order, so one pass over both finds any two that overlap. */
static bool overlap(const clobj_rect_side *a, const clobj_rect_side *b, const size_t region[3]) {
  size_t rows = region[1] * region[2];
  for (size_t i = 0, j = 0; i < rows && j < rows;) {
    size_t in_a = row_start(a, region, i), in_b = row_start(b, region, j);
    if (in_a + region[0] <= in_b)
      i++;
    else if (in_b + region[0] <= in_a)
      j++;
    else
      return true;
  }
  return false;
}

/* Describes the same region by its place in the root buffer. */
static clobj_rect in_root(const clobj_rect_side *side, const size_t region[3]) {
  clobj_rect rect = side->rect;
  size_t offset = row_start(side, region, 0);
  rect.origin[0] = offset % rect.row_pitch;
  rect.origin[1] = offset % rect.slice_pitch / rect.row_pitch;
  rect.origin[2] = offset / rect.slice_pitch;
  return rect;
}

static cl_int enqueue(const clobj_command *command, cl_mem source, clobj_rect from, cl_mem target,
                      clobj_rect to, const size_t region[3]) {
  return CLOBJ_WITH_SIMULATOR_LOCK(
      command->queue->simulated,
      clEnqueueCopyBufferRect(command->handle, source, target, from.origin, to.origin, region,
                              from.row_pitch, from.slice_pitch, to.row_pitch, to.slice_pitch,
                              CLOBJ_EVENT_ARGUMENTS(command)));
}

/* OpenCL refuses a copy within one buffer that changes the pitches, so this goes through a
 * temporary buffer. */
static clobj_status copy_in_two_steps(clobj_command *command, cl_mem root, clobj_rect from,
                                      clobj_rect to, const size_t region[3], clobj_error *error) {
  clobj_rect packed = {.row_pitch = region[0], .slice_pitch = region[0] * region[1]};
  cl_int code;
  cl_mem scratch = clCreateBuffer(clobj_handle(clobj_context_of(command->queue)), CL_MEM_READ_WRITE,
                                  packed.slice_pitch * region[2], NULL, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateBuffer", error));

  cl_event gathered;
  clobj_command first = *command, second = *command;
  first.event = &gathered;
  second.wait_count = 1;
  second.wait_list = &gathered;
  code = enqueue(&first, root, from, scratch, packed, region);
  if (code == CL_SUCCESS) {
    code = enqueue(&second, scratch, packed, root, to, region);
    clobj_command_release_step(command, gathered);
  }

  clReleaseMemObject(scratch);
  return clobj_command_end(command, code, "clEnqueueCopyBufferRect", error);
}

clobj_status clobj_rect_copy(clobj_command *command, clobj_rect_side source, clobj_rect_side target,
                             const size_t region[3], clobj_error *error) {
  cl_mem from = clobj_handle(source.buffer), to = clobj_handle(target.buffer);
  bool same_root = clobj_memory_root(source.buffer) == clobj_memory_root(target.buffer);
  bool rows_differ = source.rect.row_pitch != target.rect.row_pitch;
  bool slices_differ = source.rect.slice_pitch != target.rect.slice_pitch;
  if (from == to && rows_differ && slices_differ)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a copy within one buffer cannot change both pitches; copy through "
                           "another buffer");
  if (same_root && overlap(&source, &target, region))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_MEM_COPY_OVERLAP,
                           "the two regions overlap; copy through another buffer");

  /* POCL 3.1 crashes on copying a region of a sub-buffer, so there the root buffer is named. */
  if (clobj_device_of(command->queue)->is_old_pocl) {
    from = clobj_memory_root(source.buffer);
    to = clobj_memory_root(target.buffer);
    source.rect = in_root(&source, region);
    target.rect = in_root(&target, region);
    if (same_root && (rows_differ || slices_differ))
      return copy_in_two_steps(command, from, source.rect, target.rect, region, error);
  }

  cl_int code = enqueue(command, from, source.rect, to, target.rect, region);
  return clobj_command_end(command, code, "clEnqueueCopyBufferRect", error);
}
