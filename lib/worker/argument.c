/* Maps an argument's array, creates its OpenCL object, and copies it to and from the device. */
#include "worker/argument.h"
#include "worker/guard_margins.h"

#include <clobj/buffer.h>
#include <clobj/image.h>
#include <clobj/names.h>
#include <clobj/sampler.h>

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The inaccessible range on each side of a buffer. It is large enough for any 32-bit index into an
 * array of float4, signed or not. The small size is for a limited address space. */
static const uint64_t RESERVE_BYTES = (uint64_t)1 << 36;
static const size_t SMALL_RESERVE_BYTES = (size_t)4 << 20;

/* A reserve that cannot be mapped is tried again, this many times smaller. */
enum { RESERVE_DIVISOR = 16 };

static size_t first_reserve(const worker_argument *self) {
  struct rlimit limit;
  bool unlimited = sizeof(size_t) >= sizeof RESERVE_BYTES && getrlimit(RLIMIT_AS, &limit) == 0 &&
                   limit.rlim_cur == RLIM_INFINITY;
  if (self->parameter->kind == CLOBJ_PARAMETER_VALUE)
    return 0;
  return unlimited ? (size_t)RESERVE_BYTES : SMALL_RESERVE_BYTES;
}

/* Reserves inaccessible addresses for the array and both its sides. Returns where the array
 * belongs, or NULL. */
static char *reserve_addresses(worker_argument *self) {
  for (self->reserve = first_reserve(self);; self->reserve /= RESERVE_DIVISOR) {
    char *start = mmap(NULL, 2 * self->reserve + clobj_pages(self->nbytes), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED)
      return start + self->reserve;
    if (self->reserve <= SMALL_RESERVE_BYTES)
      return NULL;
  }
}

clobj_status argument_open(worker_argument *self, const worker_job *job, clobj_error *error) {
  self->given = json_object_array_get_idx(clobj_member(job->request, "args"), self->index);
  json_object *place =
      json_object_array_get_idx(clobj_member(job->envelope, "places"), self->index);
  const char *type = clobj_member_text(place, "type");
  if (!type)
    return CLOBJ_OK;

  CLOBJ_TRY(clobj_type_from_json(type, strlen(type), &self->type, error));
  self->count = clobj_member_size(place, "count");
  CLOBJ_TRY(clobj_array_measure(self->type, self->count, &self->nbytes, error));
  if (self->count == 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "its array is empty");

  self->pages = reserve_addresses(self);
  self->data = self->pages;

  /* MAP_POPULATE keeps the cost of the first touch of each page out of the timed runs. */
  if (!self->pages ||
      mmap(self->pages, self->nbytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE,
           job->memory, (off_t)clobj_member_size(place, "offset")) == MAP_FAILED)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "cannot map its array: %s", strerror(errno));
  return CLOBJ_OK;
}

static void release_objects(worker_argument *self) {
  clobj_release(self->memory);
  clobj_release(self->with_margins);
  clobj_release(self->array);
  self->memory = self->with_margins = NULL;
  self->array = NULL;
}

void argument_close(worker_argument *self) {
  release_objects(self);
  if (self->pages)
    munmap(self->pages - self->reserve, 2 * self->reserve + clobj_pages(self->nbytes));
  clobj_release(self->type);
  free(self->saved_input);
}

void argument_move(worker_argument *self, size_t offset) {
  char *data = self->pages + offset;
  if (data != self->data) {
    release_objects(self);
    self->data = memmove(data, self->data, self->nbytes);
  }
  memset(self->pages, 0, offset);
  memset(data + self->nbytes, 0, clobj_pages(self->nbytes) - offset - self->nbytes);
}

void argument_rewind(worker_argument *self) {
  if (self->data != self->pages)
    release_objects(self);
  self->data = self->pages;
}

/* Reads the member `key` as the name of an OpenCL constant. `otherwise` is the default. */
static clobj_status read_name(const worker_argument *self, const char *key, clobj_names group,
                              cl_uint otherwise, cl_uint *result, clobj_error *error) {
  const char *name = clobj_member_text(self->given, key);
  cl_ulong value = otherwise;
  if (name)
    CLOBJ_TRY(clobj_name_value(group, name, key, &value, error));
  *result = (cl_uint)value;
  return CLOBJ_OK;
}

static clobj_status create_sampler(const worker_argument *self, worker_session *session,
                                   clobj_sampler **sampler, clobj_error *error) {
  cl_uint addressing, filter;
  CLOBJ_TRY(read_name(self, "addressing_mode", CLOBJ_NAMES_ADDRESSING_MODE,
                      CL_ADDRESS_CLAMP_TO_EDGE, &addressing, error));
  CLOBJ_TRY(
      read_name(self, "filter_mode", CLOBJ_NAMES_FILTER_MODE, CL_FILTER_NEAREST, &filter, error));
  return clobj_sampler_create(session->context, clobj_member_flag(self->given, "normalized_coords"),
                              addressing, filter, sampler, error);
}

/* A device may have some formats, such as sRGB, only for reading. */
static clobj_status create_plain_image(worker_argument *self, worker_session *session,
                                       const clobj_image_shape *shape, cl_mem_flags flags,
                                       clobj_error *error) {
  clobj_context *context = session->context;
  clobj_status status =
      clobj_image_create(context, shape, flags, self->array, &self->memory, error);
  if (status != CLOBJ_ERROR_UNSUPPORTED ||
      self->parameter->access != CL_KERNEL_ARG_ACCESS_READ_ONLY)
    return status;

  flags = (flags & ~(cl_mem_flags)CL_MEM_READ_WRITE) | CL_MEM_READ_ONLY;
  return clobj_image_create(context, shape, flags, self->array, &self->memory, error);
}

static clobj_status create_image(worker_argument *self, worker_session *session, cl_mem_flags flags,
                                 clobj_error *error) {
  clobj_image_shape shape = {.type = self->parameter->image_type,
                             .width = clobj_member_size(self->given, "width"),
                             .height = clobj_member_size(self->given, "height"),
                             .depth = clobj_member_size(self->given, "depth"),
                             .array_size = clobj_member_size(self->given, "array_size")};
  CLOBJ_TRY(read_name(self, "channel_order", CLOBJ_NAMES_CHANNEL_ORDER, CL_RGBA,
                      &shape.format.image_channel_order, error));
  CLOBJ_TRY(read_name(self, "channel_type", CLOBJ_NAMES_CHANNEL_TYPE, CL_FLOAT,
                      &shape.format.image_channel_data_type, error));
  if (shape.type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
    return create_plain_image(self, session, &shape, flags, error);

  /* The buffer never lies in the shared pages. rusticl makes no image from such a buffer, and on
   * other drivers the image could not be copied to those same pages. */
  CLOBJ_TRY(clobj_buffer_create(session->context, self->type, self->count, CL_MEM_READ_WRITE,
                                &shape.buffer, error));
  clobj_status status =
      clobj_image_create(session->context, &shape, CL_MEM_READ_WRITE, NULL, &self->memory, error);
  clobj_release(shape.buffer);
  return status;
}

static clobj_status create_memory(worker_argument *self, worker_session *session,
                                  worker_placement placement, clobj_error *error) {
  CLOBJ_TRY(clobj_array_wrap(self->type, self->count, self->data, NULL, NULL, &self->array, error));
  cl_mem_flags flags = CL_MEM_READ_WRITE | (placement == PLACE_SHARED ? CL_MEM_USE_HOST_PTR : 0);

  if (self->parameter->kind == CLOBJ_PARAMETER_IMAGE)
    return create_image(self, session, flags, error);
  if (placement == PLACE_SHARED)
    return clobj_buffer_create_from(session->context, self->array, flags, &self->memory, error);
  if (placement == PLACE_MARGINS && margins_fit(self, session))
    return margins_create(self, session, error);
  return clobj_buffer_create(session->context, self->type, self->count, flags, &self->memory,
                             error);
}

/* Returns `status`. If that is a failure, the message is made to name the kernel and the argument.
 * */
static clobj_status name_argument(clobj_status status, const worker_argument *self,
                                  const clobj_kernel *kernel, clobj_error *error) {
  if (status != CLOBJ_OK)
    clobj_kernel_blame(kernel, self->index, error);
  return status;
}

static clobj_status set_sampler(const worker_argument *self, worker_session *session,
                                clobj_kernel *kernel, clobj_error *error) {
  clobj_sampler *sampler;
  CLOBJ_TRY(name_argument(create_sampler(self, session, &sampler, error), self, kernel, error));
  clobj_status status = clobj_kernel_set_object(kernel, self->index, sampler, error);
  clobj_release(sampler);
  return status;
}

/* Sets a buffer without its type: the whole of it, or if `part` is not NULL, the range in that. */
static clobj_status set_untyped(const worker_argument *self, clobj_memory *buffer,
                                json_object *part, clobj_kernel *kernel, clobj_error *error) {
  clobj_memory *whole, *given = NULL;
  CLOBJ_TRY(clobj_buffer_as(buffer, NULL, &whole, error));
  clobj_status status = CLOBJ_OK;
  if (part)
    status =
        name_argument(clobj_buffer_create_sub(whole, clobj_member_size(part, "origin"),
                                              clobj_member_size(part, "bytes"), 0, &given, error),
                      self, kernel, error);

  if (status == CLOBJ_OK)
    status = clobj_kernel_set_object(kernel, self->index, given ? given : whole, error);
  clobj_release(given);
  clobj_release(whole);
  return status;
}

clobj_status argument_set_alias(const worker_argument *self, const worker_argument *owner,
                                clobj_kernel *kernel, clobj_error *error) {
  if (!owner || !owner->memory)
    return name_argument(
        CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "'same_as' names no buffer or image with an array"),
        self, kernel, error);

  if (owner->parameter->kind == CLOBJ_PARAMETER_IMAGE)
    return clobj_kernel_set_object(kernel, self->index, owner->memory, error);
  json_object *part = clobj_member(self->given, "bytes") ? self->given : NULL;
  return set_untyped(self, owner->memory, part, kernel, error);
}

clobj_status argument_set(worker_argument *self, worker_session *session, clobj_kernel *kernel,
                          worker_placement placement, clobj_error *error) {
  if (self->memory || clobj_member(self->given, "same_as"))
    return CLOBJ_OK;

  if (argument_is_memory(self)) {
    CLOBJ_TRY(name_argument(create_memory(self, session, placement, error), self, kernel, error));
    if (self->is_untyped && self->parameter->kind == CLOBJ_PARAMETER_POINTER)
      return set_untyped(self, self->memory, NULL, kernel, error);
    return clobj_kernel_set_object(kernel, self->index, self->memory, error);
  }
  if (self->count == 1 && self->is_untyped)
    return clobj_kernel_set_bytes(kernel, self->index, self->data, self->nbytes, error);
  if (self->count == 1)
    return clobj_kernel_set_value(kernel, self->index, self->type, self->data, error);
  if (self->count > 1)
    return name_argument(
        CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "it takes one value, not %zu", self->count), self,
        kernel, error);
  if (clobj_member(self->given, "bytes"))
    return clobj_kernel_set_local(kernel, self->index, clobj_member_size(self->given, "bytes"),
                                  error);
  if (self->parameter->kind == CLOBJ_PARAMETER_SAMPLER)
    return set_sampler(self, session, kernel, error);

  /* An argument with nothing in it is a null pointer. */
  return clobj_kernel_set_object(kernel, self->index, NULL, error);
}

static clobj_status enqueue_transfer(worker_argument *self, clobj_queue *queue, bool upload,
                                     clobj_event **event, clobj_error *error) {
  clobj_enqueue how = {.event = event};
  if (self->parameter->kind == CLOBJ_PARAMETER_IMAGE) {
    if (upload)
      return clobj_queue_write_image(queue, self->memory, NULL, self->array, NULL, &how, error);
    return clobj_queue_read_image(queue, self->memory, NULL, self->array, NULL, &how, error);
  }

  if (upload)
    return clobj_queue_write_buffer(queue, self->memory, 0, CLOBJ_WHOLE, self->array, &how, error);
  return clobj_queue_read_buffer(queue, self->memory, 0, CLOBJ_WHOLE, self->array, &how, error);
}

clobj_status argument_transfer(worker_argument *self, worker_session *session, bool upload,
                               cl_ulong *nanoseconds, clobj_error *error) {
  clobj_event *event;
  CLOBJ_TRY(enqueue_transfer(self, session->queue, upload, &event, error));

  cl_ulong duration = 0;
  clobj_status status = clobj_event_duration(event, &duration, error);
  clobj_release(event);
  *nanoseconds += duration;
  return status;
}
