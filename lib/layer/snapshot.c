#include "layer/snapshot.h"
#include "layer/timing.h"
#include "layer/user_events.h"

#include <errno.h>

/* Of the copies that are not on disk yet. The limit on disk use bounds these too. */
static counter bytes_in_flight;

static const size_t CORNER[3] = {0, 0, 0};

static bool is_image(const memory_region *region) { return region->extent[0] > 0; }

/* Memory that the host may not read is copied to a buffer that it may. */
static cl_int read_through_copy(cl_command_queue queue, const memory_region *region, void *copy,
                                cl_uint wait_count, const cl_event *waits, cl_event *read) {
  cl_context context;
  cl_int code =
      driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
  if (code != CL_SUCCESS)
    return code;
  cl_mem buffer = driver.clCreateBuffer(context, CL_MEM_READ_WRITE, region->size, NULL, &code);
  if (!buffer)
    return code;

  cl_event copied;
  if (is_image(region))
    code = driver.clEnqueueCopyImageToBuffer(queue, region->memory, buffer, CORNER, region->extent,
                                             0, wait_count, waits, &copied);
  else
    code = driver.clEnqueueCopyBuffer(queue, region->memory, buffer, region->offset, 0,
                                      region->size, wait_count, waits, &copied);
  if (code == CL_SUCCESS) {
    code = driver.clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, region->size, copy, 1, &copied,
                                      read);
    driver.clReleaseEvent(copied);
  }
  driver.clReleaseMemObject(buffer);
  return code;
}

static cl_int read_region(cl_command_queue queue, const memory_region *region, void *copy,
                          cl_uint wait_count, const cl_event *waits, cl_event *read) {
  if (!region->is_readable)
    return read_through_copy(queue, region, copy, wait_count, waits, read);
  if (is_image(region))
    return driver.clEnqueueReadImage(queue, region->memory, CL_FALSE, CORNER, region->extent, 0, 0,
                                     copy, wait_count, waits, read);
  return driver.clEnqueueReadBuffer(queue, region->memory, CL_FALSE, region->offset, region->size,
                                    copy, wait_count, waits, read);
}

/* `sizes` ends with a 0. */
static void destroy(snapshot *self) {
  for (size_t i = 0; i < self->count; i++)
    driver.clReleaseEvent(self->reads[i]);
  for (size_t i = 0; self->sizes && self->sizes[i] > 0; i++) {
    bytes_in_flight -= self->sizes[i];
    free(self->copies[i]);
  }
  if (self->launch)
    driver.clReleaseEvent(self->launch);

  json_object_put(self->entry);
  free(self->reads);
  free(self->copies);
  free(self->sizes);
  free(self);
}

/* Returns 0, or a reason for store_stop. */
static uint64_t allocate_copies(snapshot *self, const memory_region *regions, size_t count) {
  self->reads = calloc(count + 1, sizeof(cl_event));
  self->copies = calloc(count + 1, sizeof *self->copies);
  self->sizes = calloc(count + 1, sizeof *self->sizes);
  if (!self->reads || !self->copies || !self->sizes)
    return ENOMEM;

  for (size_t i = 0; i < count; i++) {
    /* The copy from after a launch is never refused, since the launch would be lost without it. */
    bool is_too_much = store_exceeds_limit(regions[i].size) || store_exceeds_limit(bytes_in_flight);
    if (is_too_much && !self->launch)
      return STOPPED_BY_LIMIT;

    self->copies[i] = malloc(regions[i].size);
    if (!self->copies[i])
      return ENOMEM;
    self->sizes[i] = regions[i].size;
    bytes_in_flight += regions[i].size;
  }
  return 0;
}

snapshot *snapshot_begin(cl_command_queue queue, const memory_region *regions, size_t count,
                         cl_uint wait_count, const cl_event *waits, cl_event launch,
                         json_object *entry) {
  snapshot *self = calloc(1, sizeof *self);
  if (!self) {
    json_object_put(entry);
    store_stop(ENOMEM);
    return NULL;
  }
  self->entry = entry;
  self->launch = launch;
  if (launch)
    driver.clRetainEvent(launch);

  uint64_t failure = allocate_copies(self, regions, count);
  if (failure) {
    store_stop(failure);
    destroy(self);
    return NULL;
  }

  for (size_t i = 0; i < count && self->code == CL_SUCCESS; i++) {
    self->code =
        read_region(queue, &regions[i], self->copies[i], wait_count, waits, &self->reads[i]);
    self->count += self->code == CL_SUCCESS;
    wait_count = 1;
    waits = &self->reads[i];
  }
  return self;
}

cl_int snapshot_progress(const snapshot *self) {
  cl_int furthest = self->launch ? user_events_status_of(self->launch) : CL_COMPLETE;
  for (size_t i = 0; i < self->count; i++) {
    cl_int status = user_events_status_of(self->reads[i]);
    if (status > furthest)
      furthest = status;
  }
  return furthest > CL_COMPLETE ? furthest : CL_COMPLETE;
}

/* Adds the launch's time to the entry, or the code with which it failed. */
static void describe_launch(snapshot *self) {
  cl_ulong start, end;
  cl_int status = user_events_status_of(self->launch);
  if (status != CL_COMPLETE)
    clobj_put_integer(self->entry, "launch_error", status);
  else if (QUERY(clGetEventProfilingInfo, &start, self->launch, CL_PROFILING_COMMAND_START) &&
           QUERY(clGetEventProfilingInfo, &end, self->launch, CL_PROFILING_COMMAND_END) &&
           timing_is_possible(start, end))
    clobj_put_integer(self->entry, "kernel_ns", (int64_t)(end - start));
}

/* Returns false if there was no room for the inputs. Of the results, the digests can be enough. */
static bool store_copies(snapshot *self) {
  json_object *digests = clobj_put(self->entry, "data", json_object_new_array());
  for (size_t i = 0; i < self->count; i++) {
    char digest[CLOBJ_DIGEST_TEXT];
    uint64_t failure = store_data(self->copies[i], self->sizes[i], digest);
    if (failure && !self->launch) {
      store_stop(failure);
      return false;
    }
    clobj_put_text(digests, NULL, digest);
  }
  return true;
}

void snapshot_finish(snapshot *self) {
  for (size_t i = 0; i < self->count && self->code == CL_SUCCESS; i++)
    self->code = user_events_status_of(self->reads[i]);

  if (self->launch)
    describe_launch(self);
  if (self->code != CL_SUCCESS)
    clobj_put_integer(self->entry, "read_error", self->code);
  if (self->code != CL_SUCCESS || store_copies(self)) {
    store_entry(self->entry);
    self->entry = NULL;
  }
  destroy(self);
}
