#include "layer/transfers.h"
#include "layer/order.h"
#include "layer/timing.h"
#include "layer/user_events.h"

static const char WRITE[] = "write";

/* One call that enqueues a transfer. */
typedef struct transfer {
  timed_command command;
  bool is_blocking, holds_order;
} transfer;

/* Returns the pointer that the driver is to store the event in. */
static cl_event *begin(transfer *self, const char *name, cl_command_queue queue, bool is_blocking,
                       cl_event *event) {
  self->is_blocking = is_blocking;
  self->holds_order = order_share();

  /* A blocking call may take any time, so most only wait for their turn. A write must hold it, or
   * it could land between a snapshot and its launch; unless it may be waiting for another thread.
   */
  if (is_blocking && (name != WRITE || user_events_any_unset())) {
    order_end(self->holds_order);
    self->holds_order = false;
  }
  return timing_begin(&self->command, name, NULL, queue, event);
}

/* Takes the driver's code, and returns it. */
static cl_int end(transfer *self, cl_int code) {
  order_end(self->holds_order);
  if (code == CL_SUCCESS)
    timing_add(&self->command);
  if (self->is_blocking)
    timing_collect();
  return code;
}

/* As `end`, for a call that returns the mapped memory. */
static void *end_map(transfer *self, void *host, cl_int code, cl_int *code_ret) {
  end(self, code);
  if (code_ret)
    *code_ret = code;
  return host;
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      size_t offset, size_t size, void *host, cl_uint wait_count,
                                      const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "read", queue, blocking, event);
  return end(&self, driver.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host,
                                               wait_count, waits, event));
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       size_t offset, size_t size, const void *host,
                                       cl_uint wait_count, const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, WRITE, queue, blocking, event);
  return end(&self, driver.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host,
                                                wait_count, waits, event));
}

static cl_int CL_API_CALL read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    const size_t *origin, const size_t *host_origin,
                                    const size_t *region, size_t row_pitch, size_t slice_pitch,
                                    size_t host_row_pitch, size_t host_slice_pitch, void *host,
                                    cl_uint wait_count, const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "read", queue, blocking, event);
  return end(&self,
             driver.clEnqueueReadBufferRect(queue, buffer, blocking, origin, host_origin, region,
                                            row_pitch, slice_pitch, host_row_pitch,
                                            host_slice_pitch, host, wait_count, waits, event));
}

static cl_int CL_API_CALL write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     const size_t *origin, const size_t *host_origin,
                                     const size_t *region, size_t row_pitch, size_t slice_pitch,
                                     size_t host_row_pitch, size_t host_slice_pitch,
                                     const void *host, cl_uint wait_count, const cl_event *waits,
                                     cl_event *event) {
  transfer self;
  event = begin(&self, WRITE, queue, blocking, event);
  return end(&self,
             driver.clEnqueueWriteBufferRect(queue, buffer, blocking, origin, host_origin, region,
                                             row_pitch, slice_pitch, host_row_pitch,
                                             host_slice_pitch, host, wait_count, waits, event));
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, void *host, cl_uint wait_count,
                                     const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "read", queue, blocking, event);
  return end(&self, driver.clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch,
                                              slice_pitch, host, wait_count, waits, event));
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row_pitch,
                                      size_t slice_pitch, const void *host, cl_uint wait_count,
                                      const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, WRITE, queue, blocking, event);
  return end(&self, driver.clEnqueueWriteImage(queue, image, blocking, origin, region, row_pitch,
                                               slice_pitch, host, wait_count, waits, event));
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target,
                                      size_t source_offset, size_t target_offset, size_t size,
                                      cl_uint wait_count, const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "copy", queue, false, event);
  return end(&self, driver.clEnqueueCopyBuffer(queue, source, target, source_offset, target_offset,
                                               size, wait_count, waits, event));
}

static cl_int CL_API_CALL copy_rect(cl_command_queue queue, cl_mem source, cl_mem target,
                                    const size_t *source_origin, const size_t *target_origin,
                                    const size_t *region, size_t source_row_pitch,
                                    size_t source_slice_pitch, size_t target_row_pitch,
                                    size_t target_slice_pitch, cl_uint wait_count,
                                    const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "copy", queue, false, event);
  return end(&self, driver.clEnqueueCopyBufferRect(queue, source, target, source_origin,
                                                   target_origin, region, source_row_pitch,
                                                   source_slice_pitch, target_row_pitch,
                                                   target_slice_pitch, wait_count, waits, event));
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem source, cl_mem target,
                                     const size_t *source_origin, const size_t *target_origin,
                                     const size_t *region, cl_uint wait_count,
                                     const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "copy", queue, false, event);
  return end(&self, driver.clEnqueueCopyImage(queue, source, target, source_origin, target_origin,
                                              region, wait_count, waits, event));
}

static cl_int CL_API_CALL copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                               const size_t *origin, const size_t *region,
                                               size_t offset, cl_uint wait_count,
                                               const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "copy", queue, false, event);
  return end(&self, driver.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset,
                                                      wait_count, waits, event));
}

static cl_int CL_API_CALL copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                               size_t offset, const size_t *origin,
                                               const size_t *region, cl_uint wait_count,
                                               const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "copy", queue, false, event);
  return end(&self, driver.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region,
                                                      wait_count, waits, event));
}

static cl_int CL_API_CALL copy_shared(cl_command_queue queue, cl_bool blocking, void *target,
                                      const void *source, size_t size, cl_uint wait_count,
                                      const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "copy", queue, blocking, event);
  return end(&self, driver.clEnqueueSVMMemcpy(queue, blocking, target, source, size, wait_count,
                                              waits, event));
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                      size_t pattern_size, size_t offset, size_t size,
                                      cl_uint wait_count, const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "fill", queue, false, event);
  return end(&self, driver.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size,
                                               wait_count, waits, event));
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem image, const void *color,
                                     const size_t *origin, const size_t *region, cl_uint wait_count,
                                     const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "fill", queue, false, event);
  return end(&self, driver.clEnqueueFillImage(queue, image, color, origin, region, wait_count,
                                              waits, event));
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem memory, void *host,
                                cl_uint wait_count, const cl_event *waits, cl_event *event) {
  transfer self;
  event = begin(&self, "unmap", queue, false, event);
  return end(&self, driver.clEnqueueUnmapMemObject(queue, memory, host, wait_count, waits, event));
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t size,
                                    cl_uint wait_count, const cl_event *waits, cl_event *event,
                                    cl_int *code_ret) {
  transfer self;
  cl_int code;
  event = begin(&self, "map", queue, blocking, event);
  void *host = driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count,
                                         waits, event, &code);
  return end_map(&self, host, code, code_ret);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row_pitch, size_t *slice_pitch, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event, cl_int *code_ret) {
  transfer self;
  cl_int code;
  event = begin(&self, "map", queue, blocking, event);
  void *host = driver.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                        slice_pitch, wait_count, waits, event, &code);
  return end_map(&self, host, code, code_ret);
}

void transfers_install(cl_icd_dispatch *functions) {
  functions->clEnqueueReadBuffer = read_buffer;
  functions->clEnqueueWriteBuffer = write_buffer;
  functions->clEnqueueReadBufferRect = read_rect;
  functions->clEnqueueWriteBufferRect = write_rect;
  functions->clEnqueueReadImage = read_image;
  functions->clEnqueueWriteImage = write_image;
  functions->clEnqueueCopyBuffer = copy_buffer;
  functions->clEnqueueCopyBufferRect = copy_rect;
  functions->clEnqueueCopyImage = copy_image;
  functions->clEnqueueCopyImageToBuffer = copy_image_to_buffer;
  functions->clEnqueueCopyBufferToImage = copy_buffer_to_image;
  functions->clEnqueueSVMMemcpy = copy_shared;
  functions->clEnqueueFillBuffer = fill_buffer;
  functions->clEnqueueFillImage = fill_image;
  functions->clEnqueueUnmapMemObject = unmap;
  functions->clEnqueueMapBuffer = map_buffer;
  functions->clEnqueueMapImage = map_image;
}
