#include <clobj/info.h>
#include <clobj/pipe.h>

#include "object/memory.h"

static clobj_status check_device(const clobj_device *device, size_t packet_size,
                                 clobj_error *error) {
  CLOBJ_TRY(clobj_device_require(device, 200, NULL, "a pipe", error));
  if (!clobj_device_facts_of(device)->pipes)
    return clobj_device_require(device, 0, "__opencl_c_pipes", "a pipe", error);
  cl_uint largest;
  CLOBJ_TRY(clobj_device_get_pipe_max_packet_size(device, &largest, error));
  if (packet_size < 1 || packet_size > largest)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PIPE_SIZE,
                           "a packet must have from 1 to %u bytes on this device, not %zu", largest,
                           packet_size);
  return CLOBJ_OK;
}

clobj_status clobj_pipe_create(clobj_context *context, const clobj_type *type, size_t packet_size,
                               size_t max_packets, clobj_memory **pipe, clobj_error *error) {
  const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
  packet_size = type ? clobj_type_size(type) : packet_size;
  for (size_t i = 0; i < context->device_count; i++)
    CLOBJ_TRY(check_device(context->devices[i], packet_size, error));
  size_t bytes;
  if (max_packets < 1 || max_packets > CL_UINT_MAX ||
      __builtin_mul_overflow(packet_size, max_packets, &bytes))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PIPE_SIZE,
                           "a pipe cannot hold %zu packets", max_packets);
  clobj_memory *self;
  CLOBJ_TRY(
      clobj_memory_begin(context, CLOBJ_CLASS_PIPE, sizeof *self, flags, bytes, &self, error));
  self->kind = CL_MEM_OBJECT_PIPE;
  self->type = clobj_retain(type);
  self->size = bytes;
  cl_int code = CL_SUCCESS;
  for (int tries = 0; tries == 0 || (tries == 1 && clobj_context_reclaim(context, code)); tries++)
    self->child.object.handle = clCreatePipe(clobj_handle(context), flags, (cl_uint)packet_size,
                                             (cl_uint)max_packets, NULL, &code);
  return clobj_object_finish(clobj_driver_status(code, "clCreatePipe", error), self, pipe);
}

clobj_status clobj_pipe_wrap(clobj_owner *owner, cl_mem handle, clobj_memory **pipe,
                             clobj_error *error) {
  return clobj_memory_adopt(owner, handle, CLOBJ_CLASS_PIPE, sizeof **pipe, pipe, error);
}
