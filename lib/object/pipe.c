/* The Pipe class. */
#include <clobj/pipe.h>

#include "object/memory.h"

static clobj_status check_device(const clobj_device *device, size_t packet_size,
                                 clobj_error *error) {
  CLOBJ_TRY(clobj_device_require(device, 200, NULL, "a pipe", error));
  if (!clobj_device_facts_of(device)->pipes)
    return clobj_device_require(device, 0, "__opencl_c_pipes", "a pipe", error);

  cl_uint largest;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetDeviceInfo, &largest, clobj_handle(device),
                        CL_DEVICE_PIPE_MAX_PACKET_SIZE));
  if (packet_size < 1 || packet_size > largest)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PIPE_SIZE,
                           "a packet must have from 1 to %u bytes on this device, not %zu", largest,
                           packet_size);
  return CLOBJ_OK;
}

static cl_int call_driver(clobj_memory *self, size_t packet_size, size_t max_packets) {
  cl_int code;
  self->child.object.handle = clCreatePipe(clobj_handle(self->child.context), self->flags,
                                           (cl_uint)packet_size, (cl_uint)max_packets, NULL, &code);
  return code;
}

clobj_status clobj_pipe_create(clobj_context *context, const clobj_type *type, size_t packet_size,
                               size_t max_packets, clobj_memory **pipe, clobj_error *error) {
  const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
  if (type)
    packet_size = clobj_type_size(type);
  for (size_t i = 0; i < context->device_count; i++)
    CLOBJ_TRY(check_device(context->devices[i], packet_size, error));

  size_t bytes;
  if (max_packets < 1 || max_packets > CL_UINT_MAX ||
      __builtin_mul_overflow(packet_size, max_packets, &bytes))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PIPE_SIZE,
                           "a pipe cannot hold %zu packets", max_packets);

  clobj_memory *self;
  CLOBJ_TRY(
      clobj_memory_allocate(context, CLOBJ_CLASS_PIPE, sizeof *self, flags, bytes, &self, error));
  self->kind = CL_MEM_OBJECT_PIPE;
  self->type = clobj_retain(type);
  self->size = bytes;

  cl_int code = call_driver(self, packet_size, max_packets);
  if (clobj_context_reclaim(context, code))
    code = call_driver(self, packet_size, max_packets);
  return clobj_object_finish(clobj_driver_status(code, "clCreatePipe", error), self, pipe);
}

clobj_status clobj_pipe_wrap(clobj_owner *owner, cl_mem handle, clobj_memory **pipe,
                             clobj_error *error) {
  return clobj_memory_wrap(owner, handle, CLOBJ_CLASS_PIPE, sizeof **pipe, pipe, error);
}
